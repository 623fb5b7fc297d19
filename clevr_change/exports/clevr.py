"""The `clevr` format: scene files as CLEVR's question generator reads them."""

from contextlib import ExitStack
from pathlib import Path

from clevr_change._version import __version__
from clevr_change.core.scene import VIEWS
from clevr_change.exports.job import ExportJob
from clevr_change.exports.streaming import stream_json


def write(job: ExportJob, target: Path) -> None:
    """Writes `CLEVR_SPLIT_VIEW_scenes.json` for each split and view into `target`."""
    for split, pairs in job.splits():
        info = {"split": split, "version": "1.0", "generator": f"clevr-change {__version__}"}
        with ExitStack() as stack:
            appenders = {}
            for view in VIEWS:
                path = target / f"CLEVR_{split}_{view}_scenes.json"
                appenders[view] = stack.enter_context(stream_json(path, {"info": info}, ["scenes"]))
            for pair in pairs:
                if pair.type != "no_change":
                    for view, append in appenders.items():
                        append("scenes", {"split": split} | job.record(pair).views[view].to_json())
