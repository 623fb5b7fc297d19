"""What can be told about labels with no records: whether they fit the sample's change type."""

from collections.abc import Iterator, Mapping
from typing import Any

from clevr_change.captions import CaptionEngine
from clevr_change.core.changes import CHANGE_TYPES, NO_CHANGE, reverse_of
from clevr_change.storage import folder as names
from clevr_change.storage.folder import Folder
from clevr_change.verify.findings import Fault


def label_faults(
    folder: Folder, types: Mapping[int, str], files: Mapping[str, Any]
) -> Iterator[Fault]:
    engine = CaptionEngine()
    for index, kind in types.items():
        if (boxes := files.get(names.BOXES, {}).get(str(index))) and kind in CHANGE_TYPES:
            for view, key in (("before", "bbox_before"), ("after", "bbox_after")):
                if (boxes[key] is None) == (view in CHANGE_TYPES[kind].boxed_views):
                    cause = f"{key} of sample {index} is {boxes[key]}, for a change of type {kind}"
                    yield Fault("box_against_type", folder.root / names.BOXES, cause, index)
        for name, due in (
            (names.CAPTIONS, kind),
            (names.NO_CHANGE_CAPTIONS, NO_CHANGE),
            (names.REVERSE_CAPTIONS, reverse_of(kind)),
        ):
            for caption in files.get(name, {}).get(names.image_name(index), ()):
                if not (claim := engine.parse(caption)).allows(due) and claim.type != "unread":
                    cause = f"{caption!r} of sample {index} says {claim.type}, not {due}"
                    yield Fault("caption_against_type", folder.root / name, cause, index)
