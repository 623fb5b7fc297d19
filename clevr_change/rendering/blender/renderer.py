"""One scene in, arrays out."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from numpy.typing import NDArray

from clevr_change.config.qualities import RenderParams
from clevr_change.core.scene import Scene
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.flow import Surface
from clevr_change.rendering.blender import cycles, devices, readback
from clevr_change.rendering.blender.denoiser import Denoiser
from clevr_change.rendering.blender.scene import BlenderScene
from clevr_change.rendering.regions import Average, Image, focus


class Renderer:
    """A process can hold one at a time, since Blender has one scene."""

    def __init__(
        self, params: RenderParams, size: tuple[int, int], threads: int, scratch: Path
    ) -> None:
        self.stage, self.params = BlenderScene(size), params
        self._result = scratch / "result.exr"
        cycles.configure(self.stage.scene, params, size, threads)
        readback.write_results_to(self.stage.scene, self._result)
        self._make_denoiser = partial(Denoiser, params, size, threads)
        denoised_here = params.focused and params.denoiser != "none"
        self._denoiser = self._make_denoiser() if denoised_here else None

    def use_gpu(self, backend: str, gpu_id: str | None) -> str:
        """Returns what to call the device."""
        name = devices.use_gpu(self.stage.scene, backend, gpu_id)
        on_gpu = self.stage.scene.cycles.denoising_use_gpu
        if on_gpu and self._denoiser:
            try:
                self._denoiser = self._make_denoiser(backend, gpu_id)
            except ClevrChangeError:
                on_gpu = False
        return name if on_gpu or self.params.denoiser == "none" else f"{name}, denoising on the CPU"

    def render(self, scene: Scene) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
        """(height, width, 3) linear colour, and (height, width) ids at the pixels' centres."""
        result = self._render(scene)
        ids = result.ids()
        if not self.params.focused:
            return result.stacked("Combined", "RGB"), ids
        layers = self._focused(scene, result.layers(), ids)
        return np.stack(
            list(self._denoiser(layers) if self._denoiser else layers[:3]), axis=-1
        ), ids

    def _focused(self, scene: Scene, layers: Image, ids: NDArray[np.uint8]) -> Image:
        """Averages further renders of the objects into a first one of the whole frame."""
        params = self.params
        average = Average(layers, params.ranges[0])
        try:
            for region, samples in focus(ids, scene, params):
                cycles.limit_to(self.stage.scene, region, samples)
                average.add(region, self._call().layers(), samples)
        finally:
            cycles.limit_to(self.stage.scene, None, params.ranges[0])
        return average.layers

    def render_surface(self, scene: Scene) -> Surface:
        """For a renderer with one sample and no denoiser: the first ray is the centre one."""
        layer = self.stage.scene.view_layers[0]
        layer.use_pass_z = layer.use_pass_normal = True
        self.stage.scene.cycles.max_bounces = 0
        result = self._render(scene)
        depth, normal = result.stacked("Depth", "Z")[..., 0], result.stacked("Normal", "XYZ")
        return Surface(scene, result.ids(), depth, normal)

    def _render(self, scene: Scene) -> readback.RenderResult:
        self.stage.show(scene)
        self.stage.scene.cycles.seed = scene.noise_seed
        return self._call()

    def _call(self) -> readback.RenderResult:
        bpy.ops.render.render(write_still=True)
        return readback.RenderResult(self._result)

    def save_blend(self, path: Path) -> None:
        """The scene rendered last, for opening in Blender."""
        scene, params = self.stage.scene, self.params
        scene.render.filepath = "//render"
        self.stage.free_camera()
        # Blender renders the frame in one go, so all of it gets the samples of our focus.
        samples = params.samples + params.object_samples + params.metal_samples
        cycles.sample(scene, replace(params, samples=samples, object_samples=0, metal_samples=0))
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)
        cycles.sample(scene, params)
        scene.render.filepath = str(self._result)
