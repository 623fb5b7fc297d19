"""Renders a scene to arrays with Cycles."""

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
from clevr_change.geometry.visibility import find_visibility
from clevr_change.rendering.blender import cycles, devices, readback
from clevr_change.rendering.blender.denoiser import Denoiser
from clevr_change.rendering.blender.scene import BlenderScene
from clevr_change.rendering.coarse_floor import paste_on_floor
from clevr_change.rendering.regions import Image, Region, RunningMean, focus


class Renderer:
    """Renders scenes to arrays, at one size and quality.

    A process can use one at a time, since Blender has one scene.
    """

    def __init__(
        self, params: RenderParams, size: tuple[int, int], threads: int, scratch: Path
    ) -> None:
        """Resets Blender to render at `size` (width, height), with its files in `scratch`."""
        self.blender_scene, self.params, self._size = BlenderScene(size), params, size
        self._bpy_scene, self._result_file = self.blender_scene.scene, scratch / "result.exr"
        cycles.configure(self._bpy_scene, params, size, threads)
        readback.write_results_to(self._bpy_scene, self._result_file)
        self._threads = threads
        self._denoiser: Denoiser | None = None
        self._floor_denoiser: Denoiser | None = None
        if params.focused and params.denoiser != "none":
            self._make_denoisers("CPU", None)

    def _make_denoisers(self, backend: str, gpu_id: str | None) -> None:
        """Sets our own denoising up on that device, or raises `ClevrChangeError` if it cannot."""
        make = partial(
            Denoiser, size=self._size, threads=self._threads, backend=backend, gpu_id=gpu_id
        )
        if not self.params.coarse_floor:
            self._denoiser = make(self.params)
            return
        # A box fades out at its edges, and the smallest network does as well on a bare floor.
        self._denoiser = make(self.params, border=4)
        self._floor_denoiser = make(replace(self.params, denoiser="fast", clip=True))

    @property
    def on_gpu(self) -> bool:
        """Whether a GPU does the rendering."""
        return bool(self._bpy_scene.cycles.device == "GPU")

    def use_gpu(self, backend: str, gpu_id: str | None) -> str:
        """Moves rendering, and denoising if it can, to a GPU, and returns words for that device."""
        name = devices.use_gpu(self._bpy_scene, backend, gpu_id)
        can_denoise = self._bpy_scene.cycles.denoising_use_gpu
        if can_denoise and self._denoiser:
            try:
                self._make_denoisers(backend, gpu_id)
            except ClevrChangeError:
                can_denoise = False
        if can_denoise or self.params.denoiser == "none":
            return name
        return f"{name}, denoising on the CPU"

    def render(self, scene: Scene) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
        """Returns the scene's (height, width, 3) linear colour and its (height, width) object ids.

        An id is that of the object at the pixel's centre.
        """
        if self.params.coarse_floor:
            return self._render_on_coarse_floor(scene)
        result = self._render_frame(scene)
        ids = result.ids()
        if not self.params.focused:
            return result.stacked("Combined", "RGB"), ids
        mean = RunningMean(result.layers(), self.params.ranges[0])
        for region, samples in focus(ids, scene, self.params):
            mean.add(region, self._render_region(region, samples).layers(), samples)
        return np.stack(list(_denoised(mean.layers, self._denoiser)), axis=-1), ids

    def _render_on_coarse_floor(self, scene: Scene) -> tuple[Image, NDArray[np.uint8]]:
        """Renders the floor at half size and the objects' boxes in full, and returns as `render`.

        The planned silhouettes say where the boxes are. The ids in them are still ray-traced.
        """
        self._arrange(scene)
        with cycles.at_half_size(self._bpy_scene), self.blender_scene.floor_alone():
            floor = _denoised(self._call_cycles().layers(), self._floor_denoiser)
        planned = find_visibility(scene.objects, scene.camera, self._size).ids
        mean = RunningMean(np.zeros((9, *planned.shape), dtype=np.float32), range(0))
        ids, boxes = np.zeros_like(planned), []
        for region, samples in focus(planned, scene, self.params):
            result = self._render_region(region, samples)
            mean.add(region, result.layers(), samples)
            if samples.start == 0:  # the sample at the pixel's centre, which alone gives ids
                ids[region.window] = result.ids()
                boxes.append(region)
        patches = {box: _denoised(mean.layers[:, *box.window], self._denoiser) for box in boxes}
        return np.stack(list(paste_on_floor(floor, patches, ids)), axis=-1), ids

    def _render_region(self, region: Region, samples: range) -> readback.RenderResult:
        """Renders these samples of one region of the present scene, and returns the result."""
        try:
            cycles.limit_to(self._bpy_scene, region, samples)
            return self._call_cycles()
        finally:
            cycles.limit_to(self._bpy_scene, None, self.params.ranges[0])

    def render_surface(self, scene: Scene) -> Surface:
        """Returns the object id, the depth and the normal at the centre of each pixel.

        It needs a renderer with one sample and no denoiser, since the first ray is the centre one.
        That renderer cannot make pictures afterwards.
        """
        layer = self._bpy_scene.view_layers[0]
        layer.use_pass_z = layer.use_pass_normal = True
        self._bpy_scene.cycles.max_bounces = 0
        result = self._render_frame(scene)
        depth, normal = result.stacked("Depth", "Z")[..., 0], result.stacked("Normal", "XYZ")
        return Surface(scene, result.ids(), depth, normal)

    def _render_frame(self, scene: Scene) -> readback.RenderResult:
        """Arranges Blender's scene as `scene`, and returns the first render of the whole frame."""
        self._arrange(scene)
        return self._call_cycles()

    def _arrange(self, scene: Scene) -> None:
        """Arranges Blender's scene as `scene`, with its seed for the noise."""
        self.blender_scene.show(scene)
        self._bpy_scene.cycles.seed = scene.noise_seed

    def _call_cycles(self) -> readback.RenderResult:
        """Renders Blender's scene once, as it is set up now, and returns the result."""
        bpy.ops.render.render(write_still=True)
        return readback.RenderResult(self._result_file)

    def save_blend(self, path: Path) -> None:
        """Saves the scene that was rendered last as a .blend file, to open in Blender."""
        scene, params = self._bpy_scene, self.params
        scene.render.filepath = "//render"
        self.blender_scene.show_whole_floor()
        self.blender_scene.pack_images()
        # Blender renders the frame in one go, so all of it gets the samples of our focus.
        samples = params.samples + params.object_samples + params.metal_samples
        unfocused = replace(params, samples=samples, object_samples=0, metal_samples=0)
        cycles.set_sampling(scene, unfocused)
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)
        cycles.set_sampling(scene, params)
        scene.render.filepath = str(self._result_file)


def _denoised(layers: Image, denoiser: Denoiser | None) -> Image:
    """Returns the (3, height, width) colour of the layers, denoised if there is a denoiser."""
    return denoiser(layers) if denoiser else layers[:3]
