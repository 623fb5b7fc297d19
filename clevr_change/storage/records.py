"""A sample's record: the one source of every label."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from clevr_change.core.changes import Change
from clevr_change.core.scene import Json, Scene
from clevr_change.geometry.annotation import annotate
from clevr_change.geometry.visibility import Visibility, find_visibility, mean_iou
from clevr_change.storage.folder import FORMAT_VERSION, image_name, read_stored
from clevr_change.storage.manifest import Manifest


def read_record(path: Path) -> Json:
    record: Json = read_stored(path, "record#record")
    return record


def build_record(
    index: int, changes: Sequence[Change], scenes: Mapping[str, Scene], manifest: Manifest
) -> Json:
    """All but the captions."""
    size = manifest.settings.width, manifest.settings.height
    visibilities = {
        view: find_visibility(scene.objects, scene.camera, size) for view, scene in scenes.items()
    }
    return {
        "format_version": FORMAT_VERSION,
        "plan_id": manifest.plan_id,
        "index": index,
        "changes": [change.to_json() for change in changes],
        "iou": pair_ious(visibilities, {change.object for change in changes}),
    } | {
        view: {"image_index": index, "image_filename": image_name(index, view)}
        | annotate(scene, visibilities[view])
        for view, scene in scenes.items()
    }


def pair_ious(visibilities: Mapping[str, Visibility], changed: set[int]) -> dict[str, float]:
    before, ids = visibilities["before"], sorted(visibilities["before"].silhouettes)
    return {
        "change": mean_iou(before, visibilities["after"], [k for k in ids if k not in changed]),
        "distractor": mean_iou(before, visibilities["distractor"], ids),
    }


def changed_ids(record: Json) -> set[int]:
    return {c[key] for c in record["changes"] for key in ("object", "by") if key in c}


def changes_with_boxes(record: Json) -> list[Json]:
    """Each change's `type`, `bbox_before` and `bbox_after`. A box is None where it is absent."""
    before, after = (
        {item["id"]: item["bbox"] for item in record[view]["objects"]}
        for view in ("before", "after")
    )
    return [
        {
            "type": change["type"],
            "bbox_before": before.get(change["object"]),
            "bbox_after": after.get(change.get("by", change["object"])),
        }
        for change in record["changes"]
    ]
