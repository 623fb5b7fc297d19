"""DUDA and the baselines of its paper. This is the only package that imports torch."""

from clevr_change.plumbing.extras import import_extra

import_extra("torch", "Training and running the baselines")
import_extra("safetensors", "Training and running the baselines")
