"""Checks a dataset from its files alone. Nothing here calls the planner or Blender."""
