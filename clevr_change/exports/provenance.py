"""The columns by which `evaluate` knows which pair an exported question was about."""

import json

from clevr_change.captions.contexts import Context
from clevr_change.core.scene import Json
from clevr_change.reader.pair import Pair, grading_of
from clevr_change.reader.source import LabelSource
from clevr_change.storage.manifest import digest


def provenance(source: LabelSource, pair: Pair) -> Json:
    """Returns a pair's id and type, the name of its context, and hashes of that and its scenes.

    Its `grading_columns` come last.
    """
    context = source.stated_context
    names = {"pair_id": pair.id, "type": pair.type, "context": context.name}
    hashes = {"criteria": context_digest(context), "scenes": scenes_digest(source, pair)}
    return names | hashes | grading_columns(pair)


def grading_columns(pair: Pair) -> Json:
    """Returns a pair's `part`, and its `magnitudes` as JSON text, if its dataset stores them."""
    return {k: v if k == "part" else json.dumps(v) for k, v in grading_of(pair).items()}


def context_digest(context: Context) -> str:
    """Returns a hash of a context's content, since two files can have one name."""
    return f"c{digest(context.data)}"  # the letter keeps a spreadsheet from reading a number


def scenes_digest(source: LabelSource, pair: Pair) -> str:
    """Returns a hash of what a pair's two pictures show, in their order, whatever their size.

    Results that people have stored hold it, so the same scenes have to go on giving the same hash.
    """
    record = source.record(pair.sample)
    assert record
    scenes = [record.views[view.name].scene for view in (pair.before, pair.after)]
    shown = [[s.camera, [[o.attributes, o.position] for o in s.objects]] for s in scenes]
    if any(change.type in ("rotation", "shade") for change in record.changes):
        # With a still camera, nothing else tells such a pair from its reverse or its distractor.
        shown += [[[o.rotation, o.shade] for o in s.objects] for s in scenes]
    return f"s{digest(shown)}"
