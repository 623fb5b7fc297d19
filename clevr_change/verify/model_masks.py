"""Allows for the planner's simpler mesh of a model, when a mask is compared with the plan."""

import numpy as np
from numpy.typing import NDArray

from clevr_change.core.scene import Scene
from clevr_change.storage.pictures import Pixels

_WIDTH_PER_PIXEL = 480
"""The picture width at which a simplified mesh is true to a pixel, even for a near object."""


def near_outlines(ids: Pixels, planned: Pixels, scene: Scene) -> NDArray[np.bool_]:
    """Returns the pixels where a mask may differ from the plan, because a model's mesh is inexact.

    Such a mesh is simplified, or follows a texture's cut-outs. The mask's id then has to be planned
    for a pixel next to it, and the planned id has to be in the mask next to it. All other objects
    get no allowance.
    """
    inexact = [item.id for item in scene.objects if item.solid.model and not item.solid.model.exact]
    allowed = np.zeros(ids.shape, dtype=bool)
    if not inexact:
        return allowed
    rows, columns = np.nonzero(
        (ids != planned) & (np.isin(ids, inexact) | np.isin(planned, inexact))
    )
    (height, width), reach = ids.shape, -(-ids.shape[1] // _WIDTH_PER_PIXEL)
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1, 1)
    around = (rows + down).clip(0, height - 1), (columns + across).clip(0, width - 1)
    seen_is_planned = (planned[around] == ids[rows, columns]).any(axis=0)
    planned_is_seen = (ids[around] == planned[rows, columns]).any(axis=0)
    allowed[rows, columns] = seen_is_planned & planned_is_seen
    return allowed
