"""A worker's job for the passes: depth, normals and optical flow, from one ray for each pixel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from clevr_change.config.qualities import RenderParams
from clevr_change.core.scene import VIEWS, Scene
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.flow import Surface, correspondence
from clevr_change.rendering.supervisor import ViewKey
from clevr_change.rendering.worker import WriteStep
from clevr_change.storage import atomic
from clevr_change.storage.folder import Folder, views_of_pass
from clevr_change.storage.manifest import Manifest
from clevr_change.storage.passes import Arrays, encode_pass, pass_stamp
from clevr_change.storage.records import read_record

if TYPE_CHECKING:
    from clevr_change.rendering.blender.renderer import Renderer

ONE_RAY = RenderParams(samples=1, denoiser="none")


@dataclass(frozen=True)
class PassJob:
    """The passes to compute for one view's `scene`, and where their files go."""

    scene: Scene
    before: Scene
    """The sample's before scene, from which the flow starts."""
    files: Mapping[str, Path]
    """The file to write for each pass, by the pass's name."""
    staging: Path
    """The folder in which a file is written before it is moved into place."""

    def render(self, renderer: "Renderer") -> WriteStep:
        """Renders the surfaces that the passes need, and returns the step that writes the files."""
        source = renderer.render_surface(self.before) if "flow" in self.files else None
        return partial(self._write, renderer.render_surface(self.scene), source)

    def _write(self, surface: Surface, source: Surface | None) -> None:
        """Writes each pass of `surface`. `source` is the before view's, or None without flow."""
        if not (np.isfinite(surface.depth).all() and surface.normal.any()):
            raise ClevrChangeError("Cycles returned invalid depth or normals")
        arrays: dict[str, Arrays] = {
            "depth": {"depth": surface.depth},
            "normal": {"normal": surface.normal.astype(np.float16)},
        }
        if source:
            flow, occluded = correspondence(source, surface)
            arrays["flow"] = {"flow": flow, "occluded": occluded}
        for name, path in self.files.items():
            content = encode_pass(arrays[name], pass_stamp(name, self.scene, self.before))
            atomic.write_bytes(path, content, self.staging)


def missing_passes(folder: Folder, manifest: Manifest, samples: Sequence[int]) -> list[ViewKey]:
    """Returns the (index, view) of each view of these samples that lacks one of its passes."""
    missing: set[ViewKey] = set()
    for name in manifest.passes:
        for view in views_of_pass(name):
            present = folder.passes(name, view).present()
            missing.update((index, view) for index in samples if index not in present)
    return [(index, view) for index in samples for view in VIEWS if (index, view) in missing]


def pass_job(folder: Folder, manifest: Manifest, key: ViewKey) -> PassJob:
    """Returns the job that writes the passes that one view of one sample still lacks."""
    index, view = key
    scenes = read_record(folder, manifest, index).scenes
    wanted = {n: folder.passes(n, view)[index] for n in manifest.passes if view in views_of_pass(n)}
    files = {name: path for name, path in wanted.items() if not path.exists()}
    return PassJob(scenes[view], scenes["before"], files, folder.work)
