"""Checks that no picture or distractor is missing, in our own folders and the released layout."""

from collections.abc import Container

from clevr_change.core.scene import VIEWS
from clevr_change.storage.folder import MANIFEST, NO_CHANGE_CAPTIONS, Folder, image_name
from clevr_change.verify.evidence import Evidence

PICTURE_CHECKS = ["truth.masks", "files.images", "files.listing"]
"""The checks that cannot run without pictures."""


def has_records(folder: Folder) -> bool:
    """Tells whether the folder has a manifest or any record, unlike the released layout."""
    return folder.has(MANIFEST) or bool(folder.records.present())


def has_pictures(folder: Folder) -> bool:
    """Tells whether the folder has any image or mask."""
    return any(series.present() for series in folder.picture_series())


def check_listing(evidence: Evidence, count: int | None) -> None:
    """Reports each missing picture or pass, and each stray file in their folders.

    `count` is the number of samples. It is None for the released layout, where only the images
    are listed and those beyond the samples are allowed.
    """
    folder, passes = evidence.folder, evidence.manifest.passes if evidence.manifest else ()
    listed = folder.picture_series(passes) if count else [folder.images(view) for view in VIEWS]
    for series in listed:
        present, strays = series.scan()
        kind = "missing_picture" if series.suffix == ".png" else "missing_pass"
        # Readers number images by position, so even an id that is no sample must not be left out.
        for index in sorted(set(range(evidence.samples[-1] + 1)) - present):
            evidence.fault(kind, series[index], "is missing", index)
        beyond = [series[index].name for index in sorted(present) if count and index >= count]
        for name in strays + beyond:
            evidence.fault("stray_file", series.folder / name, "does not belong here")


def check_distractors(evidence: Evidence, captioned: Container[str]) -> None:
    """Reports each sample whose image name is not among those that have distractor captions."""
    for index in evidence.samples:
        if image_name(index) not in captioned:
            cause = f"has no distractor for sample {index}"
            evidence.fault("no_distractor", NO_CHANGE_CAPTIONS, cause, index)
