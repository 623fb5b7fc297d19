"""Works out the labels that follow from a scene's geometry: boxes, relations and difficulty."""

from collections.abc import Collection, Mapping

import numpy as np

from clevr_change.config.settings import judging_size
from clevr_change.core.record import AnnotatedScene, ObjectAnnotation, PairIous, as_tuples
from clevr_change.core.rules import RULES
from clevr_change.core.scene import RELATION_MARGIN, RELATIONS, Scene, Vector, directions, offset
from clevr_change.geometry.camera import Camera
from clevr_change.geometry.visibility import Visibility, find_visibility, mean_iou


def annotate(scene: Scene, visibility: Visibility) -> AnnotatedScene:
    """Returns the scene with its annotations, for a picture of the same size as `visibility`."""
    height, width = visibility.ids.shape
    camera, axes = Camera.at(scene.camera, width, height), directions(scene.camera)
    positions = [item.position for item in scene.objects]
    pixels, depths = camera.project(np.array(positions))
    judged = None
    if RULES[scene.world.rules].true_in_picture:
        judged = find_visibility(scene.objects, scene.camera, judging_size(width, height))
    annotations = tuple(
        ObjectAnnotation(
            judged.visible_share(item.id) if judged else None,
            (round(x), round(y), round(depth, 5)),
            visibility.whole_box(item.id),
            visibility.visible_box(item.id),
        )
        for item, (x, y), depth in zip(scene.objects, pixels.tolist(), depths.tolist(), strict=True)
    )

    def beyond(origin: Vector, axis: Vector) -> tuple[int, ...]:
        """Returns the indices of the objects that lie clearly past `origin` along the axis."""
        offsets = [offset(position, origin, axis) for position in positions]
        return tuple(k for k, distance in enumerate(offsets) if distance > RELATION_MARGIN)

    relationships = {name: tuple(beyond(p, axes[name]) for p in positions) for name in RELATIONS}
    matrices = {name: as_tuples(getattr(camera, name).round(9).tolist()) for name in "KRt"}
    return AnnotatedScene(scene, annotations, matrices, axes, relationships)


def pair_ious(visibilities: Mapping[str, Visibility], changed_ids: Collection[int]) -> PairIous:
    """Returns the mean box IoU of a sample's change pair and of its distractor pair.

    `visibilities` has one entry for each view. The changed objects are left out of the first IoU.
    """
    before, ids = visibilities["before"], sorted(visibilities["before"].silhouettes)
    return PairIous(
        mean_iou(before, visibilities["after"], [k for k in ids if k not in changed_ids]),
        mean_iou(before, visibilities["distractor"], ids),
    )
