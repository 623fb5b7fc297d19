"""Every check that needs one sample only, and the summary that the other checks need of it."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from clevr_change.core import studio
from clevr_change.core.record import Record
from clevr_change.core.scene import VIEWS, Scene, Vector, vector
from clevr_change.core.world import TABLES
from clevr_change.errors import CaptionError, ClevrChangeError
from clevr_change.geometry.annotation import annotate, pair_ious
from clevr_change.geometry.visibility import Visibility, find_visibility
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.derived import SampleLabels
from clevr_change.storage.folder import Folder, NewerFormatError, image_name, views_of_pass
from clevr_change.storage.manifest import Manifest, digest
from clevr_change.storage.passes import pass_stamp, read_pass
from clevr_change.storage.records import read_record_file
from clevr_change.verify import pictures
from clevr_change.verify import scenes as rules
from clevr_change.verify.changes import change_faults
from clevr_change.verify.findings import Fault


@dataclass(frozen=True, slots=True)
class SampleSummary:
    labels: SampleLabels
    shifts: Mapping[str, Vector]
    """The before camera from the studio's, and the other two from the before camera."""
    looks: tuple[tuple[str, ...], ...]
    """Of the before scene's objects, in the order of `TABLES`."""


@dataclass(slots=True)
class SampleResult:
    faults: list[Fault] = field(default_factory=list)
    summary: SampleSummary | None = None
    layout: str | None = None
    """The same for two samples with the same before scene."""
    complete: bool = False
    """Whether the record was sound enough for every check to run."""


def check_sample(
    folder: Folder, manifest: Manifest, captioner: Captioner | None, rendered: bool, index: int
) -> SampleResult:
    outcome, path, settings = SampleResult(), folder.records[index], manifest.settings

    def note(kind: str, causes: Iterator[str]) -> bool:
        """The first cause stands for the rest, which mostly follow from it."""
        if cause := next(causes, None):
            outcome.faults.append(Fault(kind, path, cause, index))
        return cause is not None

    if not path.exists():
        note("missing_record", iter(["is missing"]))
        return outcome
    try:
        record = read_record_file(path, settings.world)
    except NewerFormatError:
        raise
    except ClevrChangeError as error:
        outcome.faults.append(Fault.from_error("bad_record", path, error, index))
        return outcome
    scenes = record.scenes
    outcome.layout = _layout(scenes["before"])
    if note("bad_record", _identity_faults(record, manifest, index)):
        return outcome
    if note("bad_record", rules.unusable(scenes)):
        return outcome
    outcome.summary = _summary(record)
    if note("wrong_change", change_faults(record, settings)):
        return outcome

    outcome.complete, size = True, (settings.width, settings.height)
    visibilities = {
        view: find_visibility(scene.objects, scene.camera, size) for view, scene in scenes.items()
    }
    note("broken_rule", rules.rule_faults(record, settings))
    note("wrong_geometry", _geometry_faults(record, visibilities))
    if captioner:
        try:
            note("false_caption", captioner.faults(record))
        except CaptionError as error:
            outcome.faults.append(Fault.from_error("wrong_change", path, error, index))
    for view in VIEWS if rendered else ():
        other = scenes["before" if view == "after" else "after"].objects
        for kind, file, check in (
            ("bad_image", folder.images(view)[index], partial(pictures.check_image, other=other)),
            ("bad_mask", folder.masks(view)[index], pictures.check_mask),
        ):
            try:
                if file.exists():  # the listing names what is missing
                    check(file, scenes[view], visibilities[view], settings)
            except ClevrChangeError as error:
                outcome.faults.append(Fault.from_error(kind, file, error, index))
    outcome.faults += _pass_faults(folder, manifest, scenes, index)
    return outcome


def _pass_faults(
    folder: Folder, manifest: Manifest, scenes: Mapping[str, Scene], index: int
) -> Iterator[Fault]:
    for name in manifest.passes:
        for view in views_of_pass(name):
            file = folder.passes(name, view)[index]
            try:
                if file.exists():
                    read_pass(file, pass_stamp(name, scenes[view], scenes["before"]))
            except ClevrChangeError as error:
                yield Fault.from_error("bad_pass", file, error, index)


def check_released_sample(folder: Folder, size: tuple[int, int] | None, index: int) -> SampleResult:
    """With no record, an image can only be checked for being a picture, and not its neighbour."""
    outcome, seen = SampleResult(), {}
    for view in VIEWS:
        file = folder.images(view)[index]
        try:
            if file.exists():
                seen[view] = hashlib.sha256(pictures.decoded(file, size)[0].tobytes()).hexdigest()
        except ClevrChangeError as error:
            outcome.faults.append(Fault.from_error("bad_image", file, error, index))
    if "after" in seen and seen["after"] in (seen.get("before"), seen.get("distractor")):
        cause = "is the same picture as one without the change"
        outcome.faults.append(Fault("bad_image", folder.images("after")[index], cause, index))
    outcome.layout = seen.get("before")
    return outcome


def _identity_faults(record: Record, manifest: Manifest, index: int) -> Iterator[str]:
    if record.index != index:
        yield f"is the record of sample {record.index}"
    if record.plan_id != manifest.plan_id:
        yield "was planned with other settings or another seed than this folder"


def _geometry_faults(record: Record, visibilities: Mapping[str, Visibility]) -> Iterator[str]:
    for name, view in record.views.items():
        expected = replace(
            annotate(view.scene, visibilities[name]),
            image_index=record.index,
            image_filename=image_name(record.index, name),
        )
        if view != expected:
            yield from _differences(view.to_json(), expected.to_json(), name)
    ious = pair_ious(visibilities, record.changed_ids)
    yield from _differences(record.iou._asdict(), ious._asdict(), "iou")


def _differences(found: Any, expected: Any, where: str) -> Iterator[str]:
    if found == expected:
        return
    if isinstance(expected, dict):
        for key, value in expected.items():
            yield from _differences(found.get(key), value, f"{where}.{key}")
    elif (
        isinstance(expected, list) and found and len(found) == len(expected) and "bbox" not in where
    ):
        for number, (a, b) in enumerate(zip(found, expected, strict=True)):
            yield from _differences(a, b, f"{where}[{number}]")
    elif not (
        isinstance(expected, float)
        and found is not None
        and math.isclose(found, expected, abs_tol=2e-5)
    ):
        yield f"{where} is {found}, but the geometry gives {expected}"


def _layout(scene: Scene) -> str:
    return digest(sorted((o.shape, o.size, o.color, o.material, o.position) for o in scene.objects))


def _summary(record: Record) -> SampleSummary:
    scenes = record.scenes
    before = scenes["before"]
    origins = dict.fromkeys(VIEWS, before.camera) | {"before": studio.CAMERA["position"]}
    shifts = {
        view: vector([a - b for a, b in zip(scenes[view].camera, origin, strict=True)])
        for view, origin in origins.items()
    }
    looks = tuple(tuple(getattr(o, name) for name in TABLES) for o in before.objects)
    return SampleSummary(SampleLabels.of(record), shifts, looks)
