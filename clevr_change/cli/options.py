"""Options that several commands share, and the step from option values to keyword arguments.

No option has a default here. What is not given is not passed, so the function's default applies.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from click import argument, option

from clevr_change.config.presets import PRESETS
from clevr_change.config.qualities import QUALITIES
from clevr_change.errors import UsageError

Command = TypeVar("Command", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Returns one decorator that gives a command all these options, in this order."""

    def decorate(command: Command) -> Command:
        """Returns the command with the options added."""
        for add_option in reversed(options):
            command = add_option(command)
        return command

    return decorate


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Returns the options that the user gave as keyword arguments, with each `--set` among them."""
    arguments = {name: value for name, value in values.items() if value is not None}
    if assignments := arguments.pop("set", ()):
        from clevr_change.config.assignments import read_assignments

        arguments |= read_assignments(assignments, values)
    return arguments


def given_for_picture(values: dict[str, Any]) -> dict[str, Any]:
    """Returns what `given` does, but refuses a setting that is neither an option nor `render`."""
    arguments = given(values)
    if others := arguments.keys() - {*values, "render"}:
        raise UsageError(f"--set: {min(others)} has no effect here. It is for plan and render.")
    return arguments


folder = argument("folder", metavar="DIR")
id_field = option("--id-field", metavar="PATH", help="The field with the id, such as meta.pair.")
caption_field = option(
    "--caption-field", metavar="PATH", help="The field with the caption, such as choices.0.text."
)
templates = option("--templates", metavar="FOLDER", help="Caption with the templates in FOLDER.")
split = option("--split", metavar="NAME", help="The pairs: train, val, test or all. Default: test.")
context = option(
    "--context",
    metavar="NAME",
    help="Which changes to report and which to ignore: objects, everything, inventory, appearance, "
    "layout, conditions, left-half, spheres, or a context file.",
)
picture = together(
    option("--quality", metavar="NAME", help=f"One of {', '.join(QUALITIES)}. Default: standard."),
    option("--width", type=int, help="Picture width in pixels. Default: 480, or 3/2 of --height."),
    option("--height", type=int, help="Picture height in pixels. Default: 2/3 of the width."),
)
set_render = option(
    "--set", metavar="KEY=VALUE", multiple=True, help="Set a render parameter: render.samples=8."
)
settings = together(
    option(
        "--scenes",
        type=int,
        help="Number of samples, each with two pairs. Default: 10, or all of a benchmark.",
    ),
    option("--seed", type=int, help="Seed of all random choices. Default: 0."),
    option("--rules", type=int, help="Generator version; 1 repeats older datasets. Default: 2."),
    option("--preset", metavar="NAME", help=f"One of {', '.join(PRESETS)}. Default: clevr-change."),
    option(
        "--camera", metavar="NAME", help="How it moves: jitter, still or orbit. Default: jitter."
    ),
    option(
        "--floors",
        metavar="LIST",
        help="Floor textures: any of wood,tiles,concrete,carpet, all, or images or folders.",
    ),
    option(
        "--environments",
        metavar="LIST",
        help="Light from environment maps: all of Blender's, some such as city,forest, or .hdr or "
        ".exr files or folders.",
    ),
    option("--iou", metavar="TARGET", help="Difficulty: a range like 0.1-0.3, uniform or release."),
    option("--sweep", metavar="FACTOR=LEVELS", help="Vary one factor: objects=5,10,20,40."),
    option(
        "--ratios", metavar="A/B/C", help="The first split; 0/0/100 is all test. Default: 85/5/10."
    ),
    picture,
    option("--objects", metavar="FOLDER", help="Use the glTF, GLB and OBJ models in FOLDER."),
    templates,
    option("--config", metavar="FILE", help="Read settings from a TOML or JSON file."),
    option(
        "--set",
        metavar="KEY=VALUE",
        multiple=True,
        help="Give any setting, such as max_objects=5, changes=add,drop or render.samples=8. VALUE "
        "is TOML, and a bare word is text. Repeat it for more settings. Options go over --config.",
    ),
)
DEVICE_HELP = "Where to render: auto, cpu, gpu, optix, cuda, hip, oneapi or metal."
device = option("--device", metavar="NAME", help=f"{DEVICE_HELP} Default: auto.")
workers = option(
    "--workers",
    type=int,
    help="Render processes. Default: up to 4 per GPU, or 1 per CPU core up to 8.",
)
passes = option("--passes", metavar="LIST", help="Add ground truth: any of depth,normal,flow.")
as_json = option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
