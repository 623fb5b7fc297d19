"""Finds the level or the tier of each of a dataset's samples, without reading a record."""

from clevr_change.config.parts import part_of
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import Manifest
from clevr_change.storage.origins import read_origins


def read_sample_parts(folder: Folder, manifest: Manifest | None) -> dict[int, str]:
    """Returns the name of each sample's part, by index, or nothing if no sample has a part.

    It is the name that `verify` requires of the sample's record. In a merge, it is "" for the
    samples of a dataset that has no parts.
    """
    plans = (manifest.plans or [manifest]) if manifest else []
    if not (manifest and any(plan.settings.sweep or plan.settings.benchmark for plan in plans)):
        return {}
    return {
        index: part_of(manifest.settings_of(origin), origin.index)[0].name
        for index, origin in enumerate(read_origins(folder, manifest))
    }
