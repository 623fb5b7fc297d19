"""The `clevr` format: scene files and metadata as CLEVR's question generator reads them."""

from contextlib import ExitStack
from pathlib import Path

from clevr_change._version import __version__
from clevr_change.core.scene import VIEWS
from clevr_change.exports import clevr_metadata
from clevr_change.exports.job import ExportJob
from clevr_change.exports.streaming import stream_json
from clevr_change.plumbing.terminal import notice
from clevr_change.storage.atomic import encode_json


def write(job: ExportJob, target: Path) -> None:
    """Writes `CLEVR_SPLIT_VIEW_scenes.json` for each split and view into `target`.

    `metadata.json` and `synonyms.json` go beside them.
    """
    world, most_objects = job.settings().world, 0
    keys: set[str] = set()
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
                        scene = job.record(pair).views[view].to_json()
                        most_objects = max(most_objects, len(scene["objects"]))
                        keys.update(*scene["objects"])
                        part = {"part": pair.part} if pair.part else {}
                        append("scenes", {"split": split} | part | scene)
    synonyms = clevr_metadata.synonyms(world, job.source.captioner.templates)
    (target / "metadata.json").write_bytes(encode_json(clevr_metadata.metadata(world), indent=2))
    (target / "synonyms.json").write_bytes(encode_json(synonyms, indent=2))
    for sentence in clevr_metadata.limits_broken(world, most_objects, keys):
        notice(f"Warning about CLEVR's question generator: {sentence}")
