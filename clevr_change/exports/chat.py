"""Two-image conversations as JSON Lines, for fine-tuning a vision-language model."""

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
_IN_CONTEXT = (
    "The first image shows a scene before, and the second shows it after. Say what changed, by "
    "these criteria, or that nothing did.\n\n"
)
_NESTED = ("before_box", "after_box", "changes", "ignored")


def write(job: ExportJob, target: Path) -> None:
    # Every part has the same keys, since Arrow-based loaders need one type for a list's items.
    image = {"type": "image", "text": None}
    context = job.source.context
    prompt = _IN_CONTEXT + context.criteria.text() if context else PROMPT
    question = {"role": "user", "content": [image, image, {"type": "text", "text": prompt}]}
    for split, pairs in job.splits():
        with (target / f"{split}.jsonl").open("wb") as file:
            for pair in pairs:
                answer = {
                    "role": "assistant",
                    "content": [{"type": "text", "text": pair.captions[0]}],
                }
                images = [job.relative(pair, pair.before), job.relative(pair, pair.after)]
                labels = labels_of(pair)
                # As text, since no loader can infer the type of a box that is null throughout.
                boxes = json.dumps({key: labels.pop(key) for key in _NESTED if key in labels})
                row = {"messages": [question, answer], "images": images, **labels, "boxes": boxes}
                file.write(encode_json(row))
