"""Fills an HTML template. Every value is escaped."""

from pathlib import Path
from typing import Any

import jinja2


def render_page(template: Path, /, **values: Any) -> str:
    """Fills the Jinja template in a file with `values`, escapes each, and returns the HTML."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = lambda value: "n/a" if value is None else f"{value:,}"
    return environment.get_template(template.name).render(**values)
