"""Runs every check that needs only one sample, and summarises the sample for the other checks."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

from clevr_change.config.layouts import home_camera
from clevr_change.config.parts import part_of
from clevr_change.core.record import Origin, Record
from clevr_change.core.scene import VIEWS, Scene, Vector, vector
from clevr_change.core.world import TABLES
from clevr_change.errors import CaptionError
from clevr_change.geometry.annotation import annotate, pair_ious
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.visibility import Visibility, find_visibility
from clevr_change.storage.benchmark import sample_hash
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.derived import SampleLabels
from clevr_change.storage.folder import Folder, image_name, views_of_pass
from clevr_change.storage.manifest import Manifest, digest
from clevr_change.storage.passes import pass_stamp, read_pass
from clevr_change.storage.records import read_record_file
from clevr_change.verify.changes import change_faults
from clevr_change.verify.features import sample_features
from clevr_change.verify.findings import Fault, errors_as_faults
from clevr_change.verify.pictures import check_image, check_mask
from clevr_change.verify.scenes import fatal_faults, rule_faults
from clevr_change.verify.surroundings import surrounding_faults


@dataclass(frozen=True, slots=True)
class SampleSummary:
    """The part of a sample's record that the checks across samples need."""

    labels: SampleLabels
    shifts: Mapping[str, Vector]
    """Each view's camera shift: from the layout's camera for `before`, else from the before camera.
    """
    attributes: tuple[tuple[str, ...], ...]
    """The shape, size, colour and material of each object of the before scene."""
    change_types: tuple[str, ...] = ()
    origin: Origin | None = None
    hash: str = ""
    """In a benchmark, the hash of its scenes, changes and captions."""
    features: Mapping[str, Floats] = field(default_factory=dict)
    """In a benchmark, what the classifiers see of each scene and of each pair's cameras."""


@dataclass(slots=True)
class SampleResult:
    """What checking one sample gave: its faults, and its summary if the record is usable."""

    faults: list[Fault] = field(default_factory=list)
    summary: SampleSummary | None = None
    scene_hash: str | None = None
    """A hash that is the same for two samples with the same before scene."""
    complete: bool = False
    """Whether the record was sound enough for every check to run."""


def check_sample(
    folder: Folder, manifest: Manifest, captioner: Captioner | None, rendered: bool, index: int
) -> SampleResult:
    """Checks one sample's record and passes, and its images and masks if it is `rendered`.

    It stops at a fault after which the rest makes no sense. With no captioner, captions are left
    unchecked.
    """
    result, path, settings = SampleResult(), folder.records[index], manifest.settings

    def report(kind: str, causes: Iterator[str]) -> bool:
        """Reports only the first cause, as the rest mostly follow, and tells if there was one."""
        if cause := next(causes, None):
            result.faults.append(Fault(kind, path, cause, index))
        return cause is not None

    if not path.exists():
        return SampleResult([Fault("missing_record", path, "is missing", index)])
    with errors_as_faults(result.faults, "bad_record", path, index):
        record = read_record_file(path, settings.world)
    if result.faults:
        return result
    scenes = record.scenes
    result.scene_hash = _scene_hash(scenes["before"])
    if report("bad_record", chain(_identity_faults(record, manifest, index), fatal_faults(scenes))):
        return result
    (_, settings), within = part_of(manifest.settings_of(record.origin), record.planned_index)
    result.summary = _summarize(record, home_camera(settings))
    if manifest.settings.benchmark:
        features = sample_features(record)
        result.summary = replace(result.summary, hash=sample_hash(record), features=features)
    as_planned = replace(record, index=within)  # the schedule goes by that index
    if report("wrong_change", change_faults(as_planned, settings)):
        return result

    result.complete, size = True, (settings.width, settings.height)
    visibilities = {view: find_visibility(s.objects, s.camera, size) for view, s in scenes.items()}
    report("broken_rule", rule_faults(as_planned, settings))
    report("broken_rule", surrounding_faults(as_planned, settings))
    report("wrong_geometry", _geometry_faults(record, visibilities))
    if captioner:
        try:
            report("false_caption", captioner.faults(record))
        except CaptionError as error:
            result.faults.append(Fault.from_error("wrong_change", path, error, index))
    if rendered:
        for view, scene in scenes.items():
            other = scenes["before" if view == "after" else "after"]
            for kind, file, check in (
                ("bad_image", folder.images(view)[index], partial(check_image, other=other)),
                ("bad_mask", folder.masks(view)[index], check_mask),
            ):
                if file.exists():  # the listing names what is missing
                    with errors_as_faults(result.faults, kind, file, index):
                        check(file, scene, visibilities[view], settings)
    for name in manifest.passes:
        for view in views_of_pass(name):
            if (file := folder.passes(name, view)[index]).exists():
                with errors_as_faults(result.faults, "bad_pass", file, index):
                    read_pass(file, pass_stamp(name, scenes[view], scenes["before"]))
    return result


def _identity_faults(record: Record, manifest: Manifest, index: int) -> Iterator[str]:
    """Yields a message if the record belongs to another index, or to other settings."""
    if record.index != index:
        yield f"is the record of sample {record.index}"
    if not manifest.owns(record):
        yield "was planned with other settings or another seed than this folder"
        return
    part, _ = part_of(manifest.settings_of(record.origin), record.planned_index)
    if record.part != part.name:
        yield f"says that it is of the part {record.part!r}, and its index is of {part.name!r}"


def _geometry_faults(record: Record, visibilities: Mapping[str, Visibility]) -> Iterator[str]:
    """Yields a message for each annotation or IoU in the record that its scenes do not give."""
    for name, view in record.views.items():
        filename = image_name(record.index, name)
        expected = annotate(view.scene, visibilities[name])
        expected = replace(expected, image_index=record.index, image_filename=filename)
        if view != expected:
            yield from _differences(view.to_json(), expected.to_json(), name)
    ious = pair_ious(visibilities, record.changed_ids)
    yield from _differences(record.iou._asdict(), ious._asdict(), "iou")


def _differences(found: Any, expected: Any, where: str) -> Iterator[str]:
    """Yields a message for each place where two JSON values differ by more than rounding.

    `where` is their path in the record. A box is reported whole, and not number by number.
    """
    if found == expected:
        return
    is_list = isinstance(expected, list) and "bbox" not in where
    is_number = isinstance(expected, float) and found is not None
    if isinstance(expected, dict):
        for key, value in expected.items():
            yield from _differences(found.get(key), value, f"{where}.{key}")
    elif is_list and found and len(found) == len(expected):
        for number, (a, b) in enumerate(zip(found, expected, strict=True)):
            yield from _differences(a, b, f"{where}[{number}]")
    elif not (is_number and math.isclose(found, expected, abs_tol=2e-5)):
        yield f"{where} is {found}, but the geometry gives {expected}"


def _scene_hash(scene: Scene) -> str:
    """Returns a hash of the attributes and positions of the scene's objects, in any order."""
    return digest(sorted((o.shape, o.size, o.color, o.material, o.position) for o in scene.objects))


def _summarize(record: Record, home: Vector) -> SampleSummary:
    """Returns a record's labels, camera shifts and objects' attributes."""
    scenes = record.scenes
    before = scenes["before"]
    origins = dict.fromkeys(VIEWS, before.camera) | {"before": home}
    shifts = {
        view: vector([a - b for a, b in zip(scenes[view].camera, origin, strict=True)])
        for view, origin in origins.items()
    }
    attributes = tuple(tuple(getattr(o, name) for name in TABLES) for o in before.objects)
    types = tuple(change.type for change in record.changes)
    return SampleSummary(SampleLabels.of(record), shifts, attributes, types, record.origin)
