"""Settings, presets and qualities: reading them, and refusing those that conflict."""
