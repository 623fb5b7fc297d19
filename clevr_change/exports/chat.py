"""The `chat` format: two-image conversations as JSON Lines, to fine-tune a model on."""

import json
from pathlib import Path

from clevr_change.exports.job import ExportJob
from clevr_change.reader.pair import labels_of
from clevr_change.storage.atomic import encode_json

PROMPT = (
    "The first image shows a scene before, and the second shows it after. The camera may have "
    "moved, and the light may differ; ignore that. Say in one sentence what changed, or "
    "that nothing did."
)
_CONTEXT_PROMPT = (
    "The first image shows a scene before, and the second shows it after. Say what changed, by "
    "these criteria, or that nothing did.\n\n"
)
_NESTED_KEYS = ("before_box", "after_box", "changes", "ignored")


def write(job: ExportJob, target: Path) -> None:
    """Writes `SPLIT.jsonl` for each split into `target`, with one conversation for each pair."""
    # Every part has the same keys, since Arrow-based loaders need one type for a list's items.
    image = {"type": "image", "text": None}
    context = job.source.context
    prompt = _CONTEXT_PROMPT + context.criteria.text() if context else PROMPT
    question = {"role": "user", "content": [image, image, {"type": "text", "text": prompt}]}
    for split, pairs in job.splits():
        with (target / f"{split}.jsonl").open("wb") as file:
            for pair in pairs:
                caption = {"type": "text", "text": pair.captions[0]}
                answer = {"role": "assistant", "content": [caption]}
                images = [job.image_path(pair, pair.before), job.image_path(pair, pair.after)]
                labels = labels_of(pair)
                # As text, since no loader can infer the type of a box that is null throughout.
                boxes = json.dumps({key: labels.pop(key) for key in _NESTED_KEYS if key in labels})
                row = {"messages": [question, answer], "images": images, **labels, "boxes": boxes}
                file.write(encode_json(row))
