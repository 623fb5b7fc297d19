"""A worker's job for the optional ground truth. It needs one ray a pixel, and no picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from clevr_change.dataset import atomic
from clevr_change.dataset.derived import own_record
from clevr_change.dataset.folder import Folder, views_of_pass
from clevr_change.dataset.manifest import Manifest
from clevr_change.dataset.passes import Arrays, encode_pass, pass_stamp
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.flow import Surface, correspondence
from clevr_change.pipeline.supervisor import Key
from clevr_change.pipeline.worker import Writing
from clevr_change.qualities import RenderParams
from clevr_change.scene import VIEWS, Scene

if TYPE_CHECKING:
    from clevr_change.blender.renderer import Renderer

ONE_RAY = RenderParams(samples=1, denoiser="none")


@dataclass(frozen=True)
class Survey:
    scene: Scene
    before: Scene
    files: Mapping[str, Path]
    """By pass."""
    staging: Path

    def render(self, renderer: "Renderer") -> Writing:
        source = renderer.survey(self.before) if "flow" in self.files else None
        return partial(self._write, renderer.survey(self.scene), source)

    def _write(self, surface: Surface, source: Surface | None) -> None:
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


def missing_surveys(folder: Folder, manifest: Manifest, samples: Sequence[int]) -> list[Key]:
    done = {
        view: [
            folder.passes(n, view).present() for n in manifest.passes if view in views_of_pass(n)
        ]
        for view in VIEWS
    }
    return [(k, view) for k in samples for view in VIEWS if any(k not in d for d in done[view])]


def survey_of(folder: Folder, manifest: Manifest, key: Key) -> Survey:
    index, view = key
    record, world = own_record(folder, manifest.plan_id, index), manifest.settings.world
    wanted = {n: folder.passes(n, view)[index] for n in manifest.passes if view in views_of_pass(n)}
    files = {name: path for name, path in wanted.items() if not path.exists()}
    return Survey(
        Scene.from_json(record[view], world),
        Scene.from_json(record["before"], world),
        files,
        folder.work,
    )
