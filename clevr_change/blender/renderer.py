"""One scene in, arrays out."""

from pathlib import Path

import bpy
import numpy as np
from numpy.typing import NDArray

from clevr_change.blender import cycles, readback
from clevr_change.blender.stage import Stage
from clevr_change.scene import Scene
from clevr_change.settings import RenderParams


class Renderer:
    """A process can hold one at a time, since Blender has one scene."""

    def __init__(
        self, params: RenderParams, size: tuple[int, int], threads: int, scratch: Path
    ) -> None:
        self.stage = Stage()
        self._result = scratch / "result.exr"
        cycles.configure(self.stage.scene, params, size, threads)
        readback.write_results_to(self.stage.scene, self._result)

    def render(self, scene: Scene) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
        """(height, width, 3) linear colour, and (height, width) ids at the pixels' centres."""
        self.stage.show(scene)
        self.stage.scene.cycles.seed = scene.noise_seed
        bpy.ops.render.render(write_still=True)
        return readback.read_result(self._result)

    def save_blend(self, path: Path) -> None:
        """The scene rendered last, for opening in Blender."""
        self.stage.scene.render.filepath = "//render"
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)
        self.stage.scene.render.filepath = str(self._result)
