"""Picks the samples that the page shows, as many as fit its size limit."""

import itertools
from collections import defaultdict
from dataclasses import dataclass

from clevr_change.core.record import ChangeBoxes
from clevr_change.core.scene import VIEWS
from clevr_change.errors import ClevrChangeError
from clevr_change.report.thumbnails import Picture, overlay, photo, sketch
from clevr_change.storage import folder as names
from clevr_change.storage.pictures import read_png
from clevr_change.storage.records import read_record
from clevr_change.verify.balance import split_of
from clevr_change.verify.evidence import Evidence

DIFFICULTIES = ("hard", "fairly hard", "fairly easy", "easy")
"""This dataset's IoU quartiles."""

_MAX_SAMPLES = 120
_MAX_BYTES = 12_000_000
_MAX_CAPTIONS, _MAX_CAPTION_LENGTH = 10, 800


@dataclass(frozen=True)
class Card:
    index: int
    type: str
    split: str
    iou: float | None
    difficulty: str
    sketch: bool
    pictures: list[Picture]
    captions: dict[str, list[str]]


def build_cards(evidence: Evidence) -> list[Card]:
    """One from each cell of type, split and difficulty in turn, so that every filter finds some."""
    split = split_of(evidence)
    ranked = sorted(evidence.ious, key=evidence.ious.__getitem__)
    level = {k: DIFFICULTIES[n * len(DIFFICULTIES) // len(ranked)] for n, k in enumerate(ranked)}
    pictured = set.intersection(*(evidence.folder.images(view).present() for view in VIEWS))
    cells = defaultdict(list)
    for index, kind in evidence.types.items():
        if index in pictured or evidence.ours:
            cells[kind, split.get(index), level.get(index)].append(index)
    turns = itertools.zip_longest(
        *(sorted(c, key=lambda k: k not in pictured) for c in cells.values())
    )
    order = [
        index
        for turn in itertools.islice(turns, _MAX_SAMPLES)
        for index in turn
        if index is not None
    ]
    cards, room = [], _MAX_BYTES
    for index in order[:_MAX_SAMPLES]:
        try:
            pictures, captions = _content(evidence, index, index in pictured)
        except ClevrChangeError:
            continue  # it is among the findings
        kind, iou = evidence.types[index], evidence.ious.get(index)
        card = Card(
            index,
            kind,
            split.get(index, ""),
            iou,
            level.get(index, ""),
            index not in pictured,
            pictures,
            captions,
        )
        room -= sum(len(p.image) + len(p.mask or "") for p in pictures) + 6 * len(str(captions))
        if room < 0:
            break
        cards.append(card)
    return sorted(cards, key=lambda card: card.index)


def _content(
    evidence: Evidence, index: int, pictured: bool
) -> tuple[list[Picture], dict[str, list[str]]]:
    folder, files = evidence.folder, evidence.files
    if summary := evidence.summaries.get(index):
        captions, boxes = dict(summary.labels.captions), summary.labels.boxes
    else:
        sources = {"change": names.CAPTIONS, "distractor": names.NO_CHANGE_CAPTIONS}
        captions = {
            k: files.get(f, {}).get(names.image_name(index), []) for k, f in sources.items()
        }
        boxes = (ChangeBoxes.from_json("", files.get(names.BOXES, {}).get(str(index), {})),)
    planned = None if pictured else evidence.manifest
    scenes = read_record(folder, planned, index).scenes if planned else {}
    pictures = []
    for view in VIEWS:
        if planned:
            settings = planned.settings
            size = settings.width, settings.height
            pixels, ids = sketch(scenes[view], settings)
        else:
            pixels, mask = read_png(folder.images(view)[index])[0], folder.masks(view)[index]
            size, ids = (
                (pixels.shape[1], pixels.shape[0]),
                read_png(mask)[0] if mask.exists() else None,
            )
        own = [box for change in boxes if (box := change.in_view(view))]
        pictures.append(Picture(view, size, photo(pixels), overlay(ids), own))
    shown = {
        k: [c[:_MAX_CAPTION_LENGTH] for c in v[:_MAX_CAPTIONS]] for k, v in captions.items() if v
    }
    return pictures, shown
