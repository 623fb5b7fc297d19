"""Writes, reads and judges change captions. It needs neither Blender nor a dataset folder."""

from clevr_change.captions.claims import Claim, Description, Verdict
from clevr_change.captions.engine import CaptionEngine
from clevr_change.captions.templates import DEFAULT_TEMPLATES
from clevr_change.errors import CaptionError, TemplateError

__all__ = [
    "DEFAULT_TEMPLATES",
    "CaptionEngine",
    "CaptionError",
    "Claim",
    "Description",
    "TemplateError",
    "Verdict",
]
