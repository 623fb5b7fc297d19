"""The everyday objects: built-in shapes such as `mug`, which any world can name beside CLEVR's.

`blender_scenes/everyday.json` describes them, and `geometry.everyday` builds their meshes.
"""

import json
from typing import Any

from clevr_change.plumbing.resources import data_folder

EVERYDAY: dict[str, dict[str, Any]] = json.loads(
    (data_folder("blender_scenes") / "everyday.json").read_bytes()
)
"""The `words`, `scale`, `height` at unit size and `parts` of each object, by its name.

An object is slighter than CLEVR's solids. Its `scale` makes it look about as large as they do.
"""


def default_entry(name: str) -> dict[str, Any]:
    """Returns what an everyday object's entry in the setting `shapes` has, unless it says else."""
    return {"scale": 1.0, "words": list(EVERYDAY[name]["words"])}


def description(name: str) -> bytes:
    """Returns all that decides an everyday object's mesh, as JSON."""
    return json.dumps({key: EVERYDAY[name][key] for key in ("height", "parts")}).encode()
