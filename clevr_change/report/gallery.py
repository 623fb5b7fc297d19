"""Picks the samples that the page shows, and shrinks their pictures to fit its size limit."""

import base64
import io
import itertools
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from PIL import Image

from clevr_change import studio
from clevr_change.dataset import folder as names
from clevr_change.dataset.pictures import Pixels, read_png, to_srgb
from clevr_change.dataset.records import read_record
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.sight import Box, look
from clevr_change.scene import VIEWS, Json, Scene
from clevr_change.verify.balance import split_of
from clevr_change.verify.evidence import Evidence

DIFFICULTIES = ("hard", "fairly hard", "fairly easy", "easy")
"""This dataset's IoU quartiles."""

_MAX_SAMPLES = 120
_MAX_BYTES = 12_000_000
_MAX_SIDE = 480
_MAX_CAPTIONS, _MAX_CAPTION_LENGTH = 10, 300


@dataclass(frozen=True)
class Picture:
    view: str
    size: tuple[int, int]
    """Of the original, which is what `box` refers to."""
    image: str
    mask: str | None
    box: Box | None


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


def data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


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
        captions, boxes = dict(summary.labels.captions), dict(summary.labels.boxes)
    else:
        sources = {"change": names.CAPTIONS, "distractor": names.NO_CHANGE_CAPTIONS}
        captions = {
            k: files.get(f, {}).get(names.image_name(index), []) for k, f in sources.items()
        }
        boxes = files.get(names.BOXES, {}).get(str(index), {})
    record = None if pictured else read_record(folder.records[index])
    pictures = []
    for view in VIEWS:
        if record and evidence.manifest:
            settings = evidence.manifest.settings
            size = settings.width, settings.height
            pixels, ids = _sketch(record[view], settings.judging_size)
        else:
            pixels, mask = read_png(folder.images(view)[index])[0], folder.masks(view)[index]
            size, ids = (
                (pixels.shape[1], pixels.shape[0]),
                read_png(mask)[0] if mask.exists() else None,
            )
        box = boxes.get(f"bbox_{view}")
        pictures.append(Picture(view, size, _photo(pixels), _overlay(ids), box))
    shown = {
        k: [c[:_MAX_CAPTION_LENGTH] for c in v[:_MAX_CAPTIONS]] for k, v in captions.items() if v
    }
    return pictures, shown


def _sketch(data: Json, size: tuple[int, int]) -> tuple[Pixels, Pixels | None]:
    """A planned view in flat colours. Metal is striped."""
    scene = Scene.from_json(data)
    ids = look(scene.objects, scene.camera, size).ids
    colors = np.full((2, 256, 3), 0.2, dtype=np.float32)
    for item in scene.objects:
        colors[:, item.id] = studio.COLORS[item.color]
        colors[1, item.id] *= 0.45 if item.material == "metal" else 1
    rows, columns = np.indices(ids.shape)
    return to_srgb(colors)[(rows + columns) // 5 % 2, ids], ids


def _photo(pixels: Pixels) -> str:
    image = Image.fromarray(pixels).convert("RGB")
    image.thumbnail((_MAX_SIDE, _MAX_SIDE))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=88, subsampling=0)
    return data_uri(buffer.getvalue(), "jpeg")


def _overlay(ids: Pixels | None) -> str | None:
    """The mask with a hue for each id, the same in all three views, and a clear floor."""
    if ids is None or ids.ndim != 2 or ids.dtype != np.uint8:
        return None
    hues = np.full((1, 256, 3), 255, dtype=np.uint8)
    hues[..., 0] = np.arange(256) * 97 % 256
    image = Image.fromarray(ids)
    image.putpalette(Image.frombytes("HSV", (256, 1), hues.tobytes()).convert("RGB").tobytes())
    image.thumbnail((_MAX_SIDE, _MAX_SIDE), Image.Resampling.NEAREST)
    buffer = io.BytesIO()
    image.save(buffer, "PNG", transparency=0)
    return data_uri(buffer.getvalue(), "png")
