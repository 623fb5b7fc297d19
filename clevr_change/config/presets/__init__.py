"""The presets: named groups of settings, each of which makes one kind of dataset.

Each is a JSON file in this folder, and is listed under `preset` in `schemas/settings.json`.
"""

import json
from pathlib import Path

from clevr_change.core.scene import Json

PRESETS: dict[str, Json] = {
    path.stem: json.loads(path.read_bytes())
    for path in sorted(Path(__file__).parent.glob("*.json"))
}
"""For each preset, the settings in which it differs from the defaults."""
