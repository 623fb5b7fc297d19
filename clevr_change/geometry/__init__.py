"""Cameras, meshes and silhouettes in numpy: what a picture will show, known without Blender."""
