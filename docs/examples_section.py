"""A Griffe extension that makes the API reference show a docstring's `Example:` as code."""

import re
from typing import Any

import griffe


class ExampleAsCode(griffe.Extension):
    """Griffe reads `>>>` lines as code only under `Examples:`, and as prose under `Example:`."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        """Renames that section in the docstring of each object that Griffe loads."""
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^Example:$", "Examples:", obj.docstring.value)
