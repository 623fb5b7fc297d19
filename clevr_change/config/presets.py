"""The presets: named groups of settings, each of which makes one kind of dataset."""

import json
from pathlib import Path

from clevr_change.core.scene import Json

PRESETS: dict[str, Json] = json.loads(Path(__file__).with_name("presets.json").read_bytes())
"""For each preset, the settings in which it differs from the defaults."""
