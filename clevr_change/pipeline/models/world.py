"""Puts the models of the setting `objects` into a request, as its `shapes` and its `changes`."""

import itertools
import math
import os
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from clevr_change.captions.templates import load_templates
from clevr_change.config import sweeps
from clevr_change.config.presets import PRESETS
from clevr_change.config.request import RequestedSettings
from clevr_change.config.settings import Settings
from clevr_change.config.world_tables import SIZE_RATIO, canonical_table
from clevr_change.core import studio
from clevr_change.core.changes import unaliased
from clevr_change.core.scene import Json
from clevr_change.core.world import TABLES, World
from clevr_change.errors import UsageError
from clevr_change.geometry.symmetry import widest_turn
from clevr_change.pipeline.models.catalogue import Listed, list_models, refuse, twin_fault
from clevr_change.pipeline.models.importing import import_models, stored_figures
from clevr_change.pipeline.models.table import TABLE
from clevr_change.plumbing.terminal import notice
from clevr_change.storage.scratch import scratch_folder

USUAL_CHANGES = ("add", "drop", "move", "replace", "size", "rotation")
_PAINT_CHANGES = ("color", "material", "shade")
_SCALE = 1.2  # few models fill the cylinder that they are fitted to, so they would look small
_LEAST_FULLNESS = 0.1


class _Folders(dict[str, bytes]):
    """A request's `meshes`. The scratch folder with its models' files lasts as long as it does."""

    def __init__(self, meshes: Mapping[str, bytes]) -> None:
        super().__init__(meshes)
        held = ExitStack()
        self.scratch = held.enter_context(scratch_folder())
        weakref.finalize(self, held.close)


def with_models(request: RequestedSettings, stored: Settings | None) -> RequestedSettings:
    """Returns the request with the models of its folder `objects` imported, and among its shapes.

    `stored` are the settings of the dataset that it continues, if any.
    """
    assert request.objects
    values, base = dict(request.values), stored or Settings()
    preset = PRESETS[values.get("preset", base.preset)]
    if preset.get("benchmark") or values.get("benchmark"):
        raise UsageError("A benchmark is frozen, and so are its objects. Leave objects out.")
    given = (base.tables if stored else preset) | values
    tables = {name: canonical_table(kind, given.get(name) or {}) for kind, name in TABLES.items()}
    others = tables["shapes"] or {name: {} for name in studio.SHAPES if "shapes" in values}
    if "shapes" not in values:
        others = {name: dict(e) for name, e in base.shapes.items() if "models" not in e}

    listed = list_models(request.objects, _attribute_words(tables))
    sizes = World.of({"sizes": tables["sizes"]}, {}).sizes.values()
    refuse(request.objects, [*_name_faults(listed, others), *_size_faults(listed, sizes)])
    folders = _Folders(request.meshes)
    figures = import_models(listed, stored, folders.scratch)
    folders |= {each["copy"]: os.fsencode(folders.scratch) for each in figures}

    asked = values.get("changes") or sweeps.graded_types(values.get("sweep", base.sweep))[:1]
    asked = _wanted(asked or (stored.changes if stored else ()))
    recolored = [name for name in _PAINT_CHANGES if name in asked]
    shapes = _entries(listed, figures, plain_too=bool(recolored))
    refuse(request.objects, list(_painted_twin_faults(listed, figures, shapes)))
    values["shapes"] = others | shapes
    world = World.of(tables | {"shapes": values["shapes"]}, {**base.meshes, **folders})
    if recolored and not any(shape.painted for shape in world.shapes.values()):
        raise UsageError(
            f"A {recolored[0]} change needs a model of one plain colour, and each in "
            f"{request.objects} has textures or several colours, which no word names. Leave "
            f"{recolored[0]} out, or set `paint` to yes for some models in its {TABLE}."
        )
    if not asked:
        values["changes"] = _usual_changes(preset, world)
    elif stored and "changes" not in values:
        values["changes"] = stored.changes
    if not stored:
        values |= _fewer_objects(preset, values, world)
        nouns = ", ".join(entry["words"][0] for entry in list(shapes.values())[:20])
        notice(f"Models ({len(listed):,}): {nouns}{', ...' * (len(shapes) > 20)}")
    return replace(request, values=values, meshes=folders)


def as_stored(request: RequestedSettings, stored: Settings) -> RequestedSettings:
    """Returns the request with a dataset's own copy in place of each that has the same source.

    Shards that start at once each import the models, and another processor may round otherwise.
    """
    if not request.objects:
        return request
    known, shapes = stored_figures(stored.shapes), dict(request.values["shapes"])
    for name, entry in shapes.items():
        if "models" in entry:
            models = [_sized(known.get(m["source"], m), m["scale"]) for m in entry["models"]]
            shapes[name] = entry | {"models": models}
    return replace(request, values={**request.values, "shapes": shapes})


def _wanted(changes: Mapping[str, int] | Collection[str]) -> list[str]:
    """Returns the types of the setting `changes` that occur, each under its own name."""
    names = [n for n in changes if not isinstance(changes, Mapping) or changes[n]]
    return [unaliased(name) for name in names] or list(changes)


def _attribute_words(tables: Mapping[str, Json]) -> set[str]:
    """Returns the words by which captions state a size, a colour or a material."""
    written = load_templates(None).written.words.items()
    words = {
        word for (kind, _), each in written if kind in TABLES and kind != "shape" for word in each
    }
    entries = (
        entry for name, table in tables.items() if name != "shapes" for entry in table.values()
    )
    return words | {word for entry in entries for word in entry.get("words", ())}


def _shape_of(model: Listed) -> str:
    """Returns the name of a model's shape. CLEVR's three names stand for its own shapes alone."""
    return f"{model.name}_model" if model.name in studio.SHAPES else model.name


def _name_faults(listed: Sequence[Listed], others: Collection[str]) -> Iterator[str]:
    """Yields a message for each model that is called like another of the world's shapes."""
    for each in listed:
        if each.name in others:
            yield f"{each.file} has the noun {each.words[0]!r}, as has one of the setting shapes"


def _size_faults(listed: Sequence[Listed], sizes: Collection[float]) -> Iterator[str]:
    """Yields a message if the table makes one model so much larger that "small" would mislead."""
    least, *_, most = sorted([*listed, *listed], key=lambda each: each.row.size)
    room = min((b / a for a, b in itertools.pairwise(sorted(sizes))), default=math.inf) / SIZE_RATIO
    if most.row.size > least.row.size * max(room, 1):
        yield (
            f"{most.file} has the size {most.row.size:g} and {least.file} {least.row.size:g}. One "
            f"may be at most {room:.3g} times the other, or small would look like large"
        )


def _entries(listed: Sequence[Listed], figures: Sequence[Json], plain_too: bool) -> dict[str, Json]:
    """Returns the entry in `shapes` of each noun.

    Models with no material are painted, and with `plain_too` those of one plain colour as well.
    """
    by_shape: dict[str, list[tuple[Listed, Json]]] = defaultdict(list)
    for each, own in zip(listed, figures, strict=True):
        by_shape[_shape_of(each)].append((each, _sized(own, round(_SCALE * each.row.size, 4))))
    looks = ("bare", "plain") if plain_too else ("bare",)
    return {
        name: {
            "models": sorted((own for _, own in models), key=lambda own: own["source"]),
            "painted": all(own["look"] in looks and m.row.paint is not False for m, own in models),
            "words": list(models[0][0].words),
        }
        for name, models in sorted(by_shape.items())
    }


def _sized(figures: Json, scale: float) -> Json:
    """Returns a model's figures with its scale, and the share of a sphere that it then covers."""
    fullness = min(max(round(figures["area"] * scale**2, 3), _LEAST_FULLNESS), 1.0)
    return dict(sorted((figures | {"scale": scale, "fullness": fullness}).items()))


def _painted_twin_faults(
    listed: Sequence[Listed], figures: Sequence[Json], shapes: Mapping[str, Json]
) -> Iterator[str]:
    """Yields a message for each two nouns whose models look the same once imported and painted."""
    firsts: dict[str, Listed] = {}
    for each, own in zip(listed, figures, strict=True):
        first = firsts.setdefault(
            own["mesh" if shapes[_shape_of(each)]["painted"] else "copy"], each
        )
        if first.name != each.name:
            yield twin_fault(first, each)


def _usual_changes(preset: Mapping[str, Any], world: World) -> dict[str, int]:
    """Returns the changes for a world of models where the user names none.

    They are the preset's, unless it has none or chose them for shapes of its own. A type that no
    model allows is left out.
    """
    usual = dict.fromkeys(USUAL_CHANGES, 1)
    changes: dict[str, int] = usual if "shapes" in preset else preset.get("changes", usual)
    shapes = [each for shape in world.shapes.values() for each in shape.variants]
    reasons: dict[str, str] = {}
    if not any(shape.painted for shape in shapes):
        reasons |= dict.fromkeys(_PAINT_CHANGES, "the models keep their own materials")
    if len(world.shapes) < 2:
        reasons["replace"] = "there is only one noun"
    if len(world.sizes) < 2:
        reasons["size"] = "there is only one size"
    if "rotation" in changes and not any(map(widest_turn, shapes)):
        reasons["rotation"] = "every model is round"
    for name in (name for name in changes if name in reasons):
        notice(f"The changes leave out {name}, since {reasons[name]}.")
    return {name: weight for name, weight in changes.items() if name not in reasons}


def _fewer_objects(preset: Mapping[str, Any], given: Collection[str], world: World) -> Json:
    """Returns a lower `max_objects` if the world has so few kinds that most would have a twin.

    Nothing is lowered that the user gave, or that the rest of the settings may rely on.
    """
    paints = len(world.colors) * len(world.materials)
    kinds = len(world.sizes) * sum(paints if s.painted else 1 for s in world.shapes.values())
    most = min(kinds + 2, max(3 * kinds // 2, Settings.min_objects))
    settled = {"min_objects", "max_objects", "max_changes", "layout", "sweep"}.intersection(given)
    least, usual = (preset.get(k, getattr(Settings, k)) for k in ("min_objects", "max_objects"))
    if settled or not least <= most < usual:
        return {}
    notice(f"A scene has at most {most} objects, since captions have only {kinds} kinds to name.")
    return {"max_objects": most}
