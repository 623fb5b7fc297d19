"""Has a child process import the models that a dataset does not have yet."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from clevr_change.config.settings import Settings
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.model_meshes import is_intact
from clevr_change.pipeline.models import baking
from clevr_change.pipeline.models.catalogue import Listed, refuse
from clevr_change.plumbing.processes.parent import Child
from clevr_change.plumbing.terminal import Progress
from clevr_change.rendering.system import bpy_problem, library_problem
from clevr_change.storage.atomic import storage_errors

_TIMEOUT_S = 900


def import_models(listed: Sequence[Listed], stored: Settings | None, target: Path) -> list[Json]:
    """Puts the files of each model into the folder `target`, and returns the figures of each.

    A model that the dataset with the `stored` settings has is linked to, and not imported again.
    """
    figures = _link_stored(stored, target) if stored else {}
    if missing := [each for each in listed if each.source not in figures]:
        figures |= _import(missing, target)
    for each in listed:
        each.credit.write(target / f"{figures[each.source]['copy']}.json")
    return [figures[each.source] for each in listed]


def stored_figures(shapes: Mapping[str, Mapping[str, list[Json]]]) -> dict[str, Json]:
    """Returns the figures of each model of the setting `shapes`, by the digest of its source."""
    return {each["source"]: each for entry in shapes.values() for each in entry.get("models", ())}


def _link_stored(stored: Settings, target: Path) -> dict[str, Json]:
    """Links to a dataset's intact models from `target`, and returns their figures by source."""
    intact = set()
    for _, model in stored.world.models:
        if all(map(is_intact, files := (model.copy_file, model.mesh_file))):
            intact.add(model.copy)
            for file in (file for file in files if not (target / file.name).exists()):
                with storage_errors(target):
                    (target / file.name).symlink_to(file)
    return {
        key: each for key, each in stored_figures(stored.shapes).items() if each["copy"] in intact
    }


def _import(listed: Sequence[Listed], target: Path) -> dict[str, Json]:
    """Imports the models and returns their figures by source, or raises with all their faults."""
    if problem := bpy_problem() or library_problem():
        raise ClevrChangeError(f"Importing the models of `objects` takes Blender. {problem}")
    figures, faults, child = {}, [], None
    with ExitStack() as children, Progress("Importing", len(listed), "models") as progress:
        for each in listed:
            if child is None:
                child = Child(baking.serve, target, log=Path(os.devnull))
                children.callback(child.stop)
            child.send(each.job)
            answered = child.connection.poll(_TIMEOUT_S)
            tag, content = child.receive() if answered else ("died", f"took over {_TIMEOUT_S} s")
            if tag == "done":
                figures[each.source] = content | {"source": each.source}
            elif tag == "fault":
                faults.append(f"{each.file} {content}")
            elif isinstance(content, ClevrChangeError | OSError):
                raise content
            else:
                cause = str(content).splitlines()[-1]
                faults.append(f"{each.file} cannot be imported: Blender {cause}")
                children.close()
                child = None
            progress.advance()
    refuse(listed[0].job.root, faults)
    return figures
