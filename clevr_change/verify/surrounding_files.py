"""Checks that the dataset's copies of floor images and environment maps are as they were stored."""

from clevr_change.errors import ClevrChangeError
from clevr_change.storage.surroundings import checked_file, own_files
from clevr_change.verify.evidence import Evidence


def check_surrounding_files(evidence: Evidence) -> None:
    """Reports each copy whose content no longer has the digest that the settings name."""
    if not (manifest := evidence.manifest):
        return
    files, plans = manifest.settings.files, manifest.plans or [manifest]
    for key in sorted({key for plan in plans for key in own_files(vars(plan.settings)).values()}):
        try:
            checked_file(files, key)
        except ClevrChangeError:
            evidence.fault("edited_surrounding", files[key], "was edited, or cannot be read")
