"""Picks the samples that the report shows, as many as fit its size limit."""

import itertools
from collections import defaultdict
from dataclasses import dataclass

from clevr_change.core.record import ChangeBoxes
from clevr_change.core.scene import VIEWS
from clevr_change.errors import ClevrChangeError
from clevr_change.report.thumbnails import Picture, mask_overlay, photo, sketch
from clevr_change.storage import folder as names
from clevr_change.storage.folder import NewerFormatError
from clevr_change.storage.pictures import read_png
from clevr_change.storage.records import read_record
from clevr_change.verify.balance import split_of
from clevr_change.verify.evidence import Evidence

DIFFICULTIES = ("hard", "fairly hard", "fairly easy", "easy")
"""The names of the dataset's IoU quartiles, from the lowest."""

_MAX_SAMPLES = 120
_MAX_BYTES = 12_000_000
_MAX_CAPTIONS, _MAX_CAPTION_LENGTH = 10, 800
_MEASURES = {
    "distance": "{:.2f} units",
    "angle": "{:.0f}\N{DEGREE SIGN}",
    "size_ratio": "size ratio {:.2f}",
    "color_difference": "\N{GREEK CAPITAL LETTER DELTA}E {:.1f}",
    "pixels": "{:,} pixels",
}


@dataclass(frozen=True)
class Card:
    """One sample in the report's gallery: its labels, its three pictures and its captions."""

    index: int
    type: str
    split: str
    iou: float | None
    difficulty: str
    sketch: bool
    """Whether the pictures are sketches, because the sample is not rendered yet."""
    pictures: list[Picture]
    captions: dict[str, list[str]]
    part: str
    """Its level in a sweep or its tier in a benchmark, if it has one."""
    magnitudes: list[str]
    """A text for each change whose magnitude the record stores."""


def build_cards(evidence: Evidence) -> list[Card]:
    """Returns the gallery's cards, sorted by index. A damaged sample gets none."""
    split = split_of(evidence)
    ranked = sorted(evidence.ious, key=evidence.ious.__getitem__)
    level = {k: DIFFICULTIES[n * len(DIFFICULTIES) // len(ranked)] for n, k in enumerate(ranked)}
    rendered = set.intersection(*(evidence.folder.images(view).present() for view in VIEWS))
    groups, parts = defaultdict(list), parts_of(evidence)
    for index, change_type in evidence.types.items():
        if index in rendered or evidence.ours:
            groups[parts.get(index), change_type, split.get(index), level.get(index)].append(index)
    # One sample from each group in turn, rendered ones first, so that every filter finds some.
    queues = [sorted(group, key=lambda k: k not in rendered) for group in groups.values()]
    order = (k for turn in itertools.zip_longest(*queues) for k in turn if k is not None)
    cards, room = [], _MAX_BYTES
    for index in itertools.islice(order, _MAX_SAMPLES):
        try:
            pictures, captions = _card_content(evidence, index, index in rendered)
            magnitudes = _magnitude_texts(evidence, index)
        except NewerFormatError:
            raise
        except ClevrChangeError:
            continue  # it is among the findings
        room -= sum(len(p.image) + len(p.mask or "") for p in pictures) + 6 * len(str(captions))
        if room < 0:
            break
        labels = evidence.types[index], split.get(index, ""), evidence.ious.get(index)
        difficulty, sketched = level.get(index, ""), index not in rendered
        grading = parts.get(index, ""), magnitudes
        cards.append(Card(index, *labels, difficulty, sketched, pictures, captions, *grading))
    return sorted(cards, key=lambda card: card.index)


def parts_of(evidence: Evidence) -> dict[int, str]:
    """Returns the level or tier of each sample that has one, by index."""
    parts = {index: each.labels.part for index, each in sorted(evidence.summaries.items())}
    return {index: part for index, part in parts.items() if part}


def _magnitude_texts(evidence: Evidence, index: int) -> list[str]:
    """Returns a text such as `move: 0.31 units, 2,120 pixels` for each stored magnitude."""
    if not (evidence.manifest and index in evidence.summaries):
        return []
    texts = []
    for change in read_record(evidence.folder, evidence.manifest, index).changes:
        if change.magnitude:
            measures = (_MEASURES[k].format(v) for k, v in change.magnitude.to_json().items())
            texts.append(f"{change.type}: {', '.join(measures)}")
    return texts


def _card_content(
    evidence: Evidence, index: int, rendered: bool
) -> tuple[list[Picture], dict[str, list[str]]]:
    """Returns a sample's three thumbnails, sketched if not `rendered`, and its first captions."""
    folder, files = evidence.folder, evidence.files
    if summary := evidence.summaries.get(index):
        captions, boxes = dict(summary.labels.captions), summary.labels.boxes
    else:
        sources = {"change": names.CAPTIONS, "distractor": names.NO_CHANGE_CAPTIONS}
        key = names.image_name(index)
        captions = {kind: files.get(name, {}).get(key, []) for kind, name in sources.items()}
        boxes = (ChangeBoxes.from_json("", files.get(names.BOXES, {}).get(str(index), {})),)
    planned = None if rendered else evidence.manifest
    scenes = read_record(folder, planned, index).scenes if planned else {}
    pictures = []
    for view in VIEWS:
        if planned:
            settings = planned.settings
            size = settings.width, settings.height
            pixels, ids = sketch(scenes[view], settings)
        else:
            pixels, mask = read_png(folder.images(view)[index])[0], folder.masks(view)[index]
            size = pixels.shape[1], pixels.shape[0]
            ids = read_png(mask)[0] if mask.exists() else None
        view_boxes = [box for change in boxes for box in change.all_in_view(view)]
        pictures.append(Picture(view, size, photo(pixels), mask_overlay(ids), view_boxes))
    shown = {kind: texts[:_MAX_CAPTIONS] for kind, texts in captions.items() if texts}
    return pictures, {kind: [c[:_MAX_CAPTION_LENGTH] for c in shown[kind]] for kind in shown}
