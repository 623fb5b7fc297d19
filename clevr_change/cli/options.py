"""Options that several commands share. None has a default here: what is not set is not passed."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


folder = click.argument("folder", metavar="DIR")
templates = click.option(
    "--templates", metavar="FOLDER", help="Caption templates that replace the default ones."
)
split = click.option("--split", metavar="NAME", help="train, val, test (default) or all.")
context = click.option(
    "--context",
    metavar="NAME",
    help="What to detect and to ignore: objects, everything, inventory, appearance, layout, "
    "conditions, left-half, spheres, or a file.",
)
picture = together(
    click.option("--quality", metavar="NAME", help="draft, standard (default), high or classic."),
    click.option("--width", type=int, help="In pixels (480). Alone, it keeps the 3:2 frame."),
    click.option("--height", type=int, help="In pixels (320). Alone, it keeps the 3:2 frame."),
)
settings = together(
    click.option(
        "--scenes", type=int, help="Samples in all, each with two pairs (10 if DIR is new)."
    ),
    click.option("--seed", type=int, help="Decides every sample (0)."),
    click.option(
        "--rules", type=int, help="The generator's version (2 if DIR is new). 1 repeats older data."
    ),
    click.option(
        "--preset",
        metavar="NAME",
        help="clevr-change (default), multi-change, extreme-view, lighting or cogent.",
    ),
    click.option(
        "--camera", metavar="NAME", help="Between pictures: jitter (default), still or orbit."
    ),
    click.option(
        "--iou", metavar="TARGET", help="Difficulty: a range (0.1-0.3), uniform or release."
    ),
    picture,
    templates,
    click.option("--config", metavar="FILE", help="A TOML or JSON file of settings."),
)
device = click.option(
    "--device", metavar="NAME", help="auto (default), cpu, gpu, optix, cuda, hip, oneapi or metal."
)
workers = click.option(
    "--workers",
    type=int,
    help="Render processes in all (one for each GPU, or for each core up to 8).",
)
passes = click.option(
    "--passes", metavar="LIST", help="More ground truth: any of depth,normal,flow."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
