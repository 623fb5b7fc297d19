"""The `chat` format: two-image conversations as JSON Lines, to fine-tune a model on."""

import json
from pathlib import Path

from clevr_change.core.scene import Json
from clevr_change.exports.job import Example, ExportJob
from clevr_change.exports.provenance import grading_columns
from clevr_change.reader.pair import labels_of
from clevr_change.storage.atomic import encode_json

_NESTED_KEYS = ("before_box", "after_box", "changes", "ignored")


def write(job: ExportJob, target: Path) -> None:
    """Writes `SPLIT.jsonl` for each split into `target`, with a conversation for each example."""
    for split, examples in job.examples():
        with (target / f"{split}.jsonl").open("wb") as file:
            for example in examples:
                pair = example.pair
                images = [job.image_path(pair, pair.before), job.image_path(pair, pair.after)]
                labels = labels_of(pair) | grading_columns(pair) | job.direction(pair)
                # As text, since no loader can infer the type of a box that is null throughout.
                boxes = json.dumps({key: labels.pop(key) for key in _NESTED_KEYS if key in labels})
                row = {"messages": messages_of(example), "images": images, **labels, "boxes": boxes}
                file.write(encode_json(row))


def messages_of(example: Example) -> list[Json]:
    """Returns the user's message, with two image parts and the question, and the assistant's."""
    # Every part has the same keys, since Arrow-based loaders need one type for a list's items.
    image = {"type": "image", "text": None}
    return [
        {"role": "user", "content": [image, image, {"type": "text", "text": example.question}]},
        {"role": "assistant", "content": [{"type": "text", "text": example.answer}]},
    ]
