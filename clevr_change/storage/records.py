"""Builds a sample's record from its scenes, and reads and writes the record's file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from clevr_change.config.parts import part_of
from clevr_change.core.changes import Change
from clevr_change.core.record import Origin, Record
from clevr_change.core.scene import Scene
from clevr_change.core.world import CLEVR, World
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.annotation import annotate, pair_ious
from clevr_change.geometry.magnitudes import measure
from clevr_change.geometry.visibility import find_visibility
from clevr_change.storage import folder as names
from clevr_change.storage.folder import FORMAT_VERSION, Folder, NewerFormatError, read_stored
from clevr_change.storage.manifest import Manifest


def build_record(
    index: int, changes: Sequence[Change], scenes: Mapping[str, Scene], manifest: Manifest
) -> Record:
    """Returns a sample's record with every label that follows from geometry, and no captions."""
    size = manifest.settings.width, manifest.settings.height
    visibilities, views = {}, {}
    for view, scene in scenes.items():
        visibilities[view] = find_visibility(scene.objects, scene.camera, size)
        annotated, filename = annotate(scene, visibilities[view]), names.image_name(index, view)
        views[view] = replace(annotated, image_index=index, image_filename=filename)
    iou = pair_ious(visibilities, {k for change in changes for k in change.object_ids})
    part, _ = part_of(manifest.settings, index)
    if part.settings.records_magnitudes:
        changes = [replace(change, magnitude=measure(change, scenes, size)) for change in changes]
    return Record(manifest.plan_id, index, tuple(changes), iou, views, part=part.name)


def renumbered(record: Record, manifest: Manifest, index: int, origin: Origin) -> Record:
    """Returns the record as the sample with that index in a subset or a merge."""
    views = {
        name: replace(view, image_index=index, image_filename=names.image_name(index, name))
        for name, view in record.views.items()
    }
    return replace(record, plan_id=manifest.plan_id, index=index, views=views, origin=origin)


def write_record(folder: Folder, record: Record) -> None:
    """Writes a record to its file in the dataset, atomically."""
    content = {"format_version": FORMAT_VERSION} | record.to_json()
    folder.write(folder.records[record.index], content)


def read_record_file(path: Path, world: World = CLEVR) -> Record:
    """Reads a record's file and checks it against the schema, whichever dataset it belongs to."""
    data = read_stored(path, "record#record")
    try:
        return Record.from_json(data, world)
    except ClevrChangeError as cause:
        raise ClevrChangeError(f"{path}: {cause}") from None


def read_record(folder: Folder, manifest: Manifest, index: int) -> Record:
    """Returns a sample's record. If it is missing, broken or foreign, the error has the remedy."""
    path = folder.records[index]
    try:
        record = read_record_file(path, manifest.settings.world)
        if record.index != index or not manifest.owns(record):
            raise ClevrChangeError(f"{path} belongs to another sample or to other settings.")
    except NewerFormatError:
        raise
    except ClevrChangeError as cause:
        remedy = folder.command("render", "--repair") if path.exists() else folder.command("plan")
        raise ClevrChangeError(f"{cause} Run {remedy}.") from None
    return record
