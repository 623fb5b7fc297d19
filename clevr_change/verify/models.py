"""Checks a dataset's own copies of its models."""

from clevr_change.storage.models import damaged_files
from clevr_change.verify.evidence import Evidence


def check_models(evidence: Evidence) -> None:
    """Reports each stored file of a model that is missing or was edited."""
    if evidence.manifest:
        for _, model in evidence.manifest.settings.world.models:
            for path in damaged_files(model):
                evidence.fault("bad_model", path, "is missing or was edited")
