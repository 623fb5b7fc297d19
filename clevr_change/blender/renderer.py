"""One scene in, arrays out."""

from pathlib import Path

import bpy
import numpy as np
from numpy.typing import NDArray

from clevr_change.blender import cycles, readback
from clevr_change.blender.stage import Stage
from clevr_change.geometry.flow import Surface
from clevr_change.scene import Scene
from clevr_change.settings import RenderParams


class Renderer:
    """A process can hold one at a time, since Blender has one scene."""

    def __init__(
        self, params: RenderParams, size: tuple[int, int], threads: int, scratch: Path
    ) -> None:
        self.stage, self.params = Stage(), params
        self._result = scratch / "result.exr"
        cycles.configure(self.stage.scene, params, size, threads)
        readback.write_results_to(self.stage.scene, self._result)

    def render(self, scene: Scene) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
        """(height, width, 3) linear colour, and (height, width) ids at the pixels' centres."""
        result = self._render(scene)
        return result.stacked("Combined", "RGB"), result.ids()

    def survey(self, scene: Scene) -> Surface:
        """For a renderer with one sample and no denoiser: the first ray is the centre one."""
        layer = self.stage.scene.view_layers[0]
        layer.use_pass_z = layer.use_pass_normal = True
        self.stage.scene.cycles.max_bounces = 0
        result = self._render(scene)
        depth, normal = result.stacked("Depth", "Z")[..., 0], result.stacked("Normal", "XYZ")
        return Surface(scene, result.ids(), depth, normal)

    def _render(self, scene: Scene) -> readback.Result:
        self.stage.show(scene)
        self.stage.scene.cycles.seed = scene.noise_seed
        bpy.ops.render.render(write_still=True)
        return readback.Result(self._result)

    def save_blend(self, path: Path) -> None:
        """The scene rendered last, for opening in Blender."""
        self.stage.scene.render.filepath = "//render"
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)
        self.stage.scene.render.filepath = str(self._result)
