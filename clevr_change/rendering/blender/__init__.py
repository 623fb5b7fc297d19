"""Turns a scene into pixels. The only package that imports bpy; it is loaded in workers alone."""
