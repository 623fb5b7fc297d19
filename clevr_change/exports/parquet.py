"""The `parquet` format: Parquet files with the images inside, and a Hugging Face dataset card."""

import itertools
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from clevr_change.core.changes import Magnitude
from clevr_change.core.scene import Json
from clevr_change.exports import parquet_files
from clevr_change.exports.job import ExportJob
from clevr_change.plumbing.extras import import_extra
from clevr_change.reader.pair import Pair

_FILE_BYTES = 450_000_000
_MULTI_CHANGE_NOTE = (
    "`type` can also be {types}, or `2_changes` and so on. `changes` lists each change with its\n"
    "boxes; with more than one, `before_box` and `after_box` are null.\n"
)
_SWAP_NOTE = (
    "They are null for a swap too. Its entry in `changes` has the boxes of one object, and those\n"
    "of the other as `partner_before_box` and `partner_after_box`.\n"
)
_PART_NOTE = "`part` is the pair's level in a sweep, or its tier in a benchmark.\n"
_MAGNITUDES_NOTE = (
    "`magnitudes` says how large each change is: `distance` in scene units, `angle` in degrees,\n"
    "`size_ratio`, `color_difference` (CIEDE2000), and the `pixels` that it affects at a width of\n"
    "480. A measure that does not apply is null.\n"
)


def write(job: ExportJob, target: Path) -> None:
    """Writes each split's Parquet files into `target/data`, and the dataset card `README.md`."""
    arrow = import_extra("pyarrow")
    schema = _schema(arrow, job)
    (target / "data").mkdir()
    counts = {}
    for split, pairs in job.splits():
        groups, counts[split] = parquet_files.row_groups(_row(job, pair) for pair in pairs), 0
        for number, first in enumerate(groups):
            path = target / "data" / f"{split}-{number:05d}.parquet"
            with parquet_files.open_writer(path, schema) as file:
                for rows in itertools.chain([first], groups):
                    file.write_table(arrow.Table.from_pylist(rows, schema))
                    counts[split] += len(rows)
                    if path.stat().st_size > _FILE_BYTES:
                        break
    files = {split: f"data/{split}-*.parquet" for split in counts}
    parquet_files.write_card(job, target, files, _description(job, counts))


def _schema(arrow: Any, job: ExportJob) -> Any:
    """Returns the Arrow schema of a row, which is one pair. `arrow` is the module `pyarrow`."""
    with_records = job.source.manifest is not None
    text, box = arrow.string(), arrow.list_(arrow.int32())
    pictures = ["before", "after"] + (["before_mask", "after_mask"] if with_records else [])
    columns = {"id": text, "sample": arrow.int32(), "type": text}
    columns |= dict.fromkeys(pictures, parquet_files.image_type(arrow))
    columns |= {"captions": arrow.list_(text), "iou": arrow.float64()}
    columns |= {"before_box": box, "after_box": box}
    if with_records:
        columns["reverse_captions"] = arrow.list_(text)
        columns |= {"before_scene": text, "after_scene": text}
    if job.source.multi_change:
        change = {"type": text, "before_box": box, "after_box": box}
        if job.source.has_swaps:
            change |= {"partner_before_box": box, "partner_after_box": box}
        columns["changes"] = arrow.list_(arrow.struct(change))
    if job.source.part_of:
        columns["part"] = text
    if job.source.stores_magnitudes:
        measures = dict.fromkeys(Magnitude._fields, arrow.float64()) | {"pixels": arrow.int32()}
        columns["magnitudes"] = arrow.list_(arrow.struct(measures))
    if job.source.context:
        columns["ignored"] = arrow.list_(text)
    if job.options.order != "forward":
        columns["reversed"] = arrow.bool_()
    return parquet_files.schema_of(arrow, columns)


def _row(job: ExportJob, pair: Pair) -> tuple[Json, Iterable[bytes]]:
    """Returns a pair's row, and the pictures that are in it."""
    pictures = job.pictures(pair)
    row = {k: json.dumps(v) if k.endswith("_scene") else v for k, v in job.labels(pair).items()}
    row |= {name: parquet_files.image_cell(png) for name, png in pictures.items()}
    return row, pictures.values()


def _description(job: ExportJob, counts: dict[str, int]) -> str:
    """Returns what the card says of the rows. `counts` has the number of pairs in each split."""
    sizes = ", ".join(f"{count:,} in `{split}`" for split, count in counts.items())
    source = job.source
    types = source.manifest.settings.extra_types if source.manifest else ()
    notes = {
        _MULTI_CHANGE_NOTE.format(types=", ".join(f"`{t}`" for t in types)): source.multi_change,
        _SWAP_NOTE: source.has_swaps,
        _PART_NOTE: bool(source.part_of),
        _MAGNITUDES_NOTE: source.stores_magnitudes,
    }
    return f"""Each row is a pair of pictures: {sizes}.

`type` is `color`, `material`, `add`, `drop` or `move`, or `no_change` where no object changed.
A box is the changed object's `[x, y, width, height]`, or null where it is absent. A low `iou` means
a large camera shift. Where present, masks hold object ids, and scenes are CLEVR scenes as JSON.
{"".join(note for note, applies in notes.items() if applies)}"""
