"""A 3D model as a world knows it: a few figures, and where its stored files are."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

LEAST_ALPHA = 0.1
"""A surface with a lower alpha is cut away, in the picture, in the mask and in the plan alike."""


@dataclass(frozen=True)
class Model:
    """One imported model. Its files stay on disk, so that a world is quick to hash and to send."""

    copy: str
    """The digest of its self-contained GLB file, which Blender renders."""
    mesh: str
    """The digest of the file with the planner's mesh."""
    exact: bool
    """Whether the planner's mesh has the very surface that is rendered, and is not simplified."""
    folder: Path = field(compare=False)

    @classmethod
    def of(cls, entry: Mapping[str, Any], folders: Mapping[str, bytes]) -> "Model":
        """Builds a model from its entry in the settings. `folders` has its folder, by `copy`."""
        folder = Path(os.fsdecode(folders[entry["copy"]]))
        return cls(entry["copy"], entry["mesh"], entry["exact"], folder)

    @property
    def copy_file(self) -> Path:
        """The GLB file, in which the model is upright, centred and at unit size."""
        return self.folder / f"{self.copy}.glb"

    @property
    def mesh_file(self) -> Path:
        """The file with the `vertices` and `triangles` of the planner's mesh."""
        return self.folder / f"{self.mesh}.npz"

    @property
    def credit_file(self) -> Path:
        """The JSON file that says where the model came from, and under which licence."""
        return self.folder / f"{self.copy}.json"
