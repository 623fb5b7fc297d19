"""Decides samples, with no Blender. A sample depends on the settings and its index alone."""
