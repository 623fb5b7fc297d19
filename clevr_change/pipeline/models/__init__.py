"""Turns a folder of 3D models into the shapes of a world.

`finding`, `table` and `nouns` decide which models there are and what they are called. `gltf` and
`obj` read one into a `Source`, with no Blender. `baking` makes its stored files in a child process,
and `world` puts the results into the settings.

The message of a `UsageError` about one model is worded to follow its file's name.
"""
