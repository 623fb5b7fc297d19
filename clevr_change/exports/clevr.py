"""CLEVR's scenes file, as its question generator reads it: one for each split and view."""

from contextlib import ExitStack
from pathlib import Path

from clevr_change._version import __version__
from clevr_change.core.scene import VIEWS
from clevr_change.exports.job import ExportJob
from clevr_change.exports.streaming import json_with_lists


def write(job: ExportJob, target: Path) -> None:
    for split, pairs in job.splits():
        head = {
            "info": {"split": split, "version": "1.0", "generator": f"clevr-change {__version__}"}
        }
        with ExitStack() as stack:
            paths = {view: target / f"CLEVR_{split}_{view}_scenes.json" for view in VIEWS}
            files = {
                v: stack.enter_context(json_with_lists(p, head, ["scenes"]))
                for v, p in paths.items()
            }
            for pair in pairs:
                for view, add in files.items() if pair.type != "no_change" else ():
                    add("scenes", {"split": split} | job.record(pair).views[view].to_json())
