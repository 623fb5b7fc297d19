"""Files of captions can be pipes, and one from a later release is refused."""

import json
import os

import pytest

from clevr_change import UsageError, evaluate_predictions
from clevr_change.evaluation.caption_files import require_replaceable
from clevr_change.storage.folder import NewerFormatError

ROWS = [{"image_id": 1, "caption": "the cube moved"}]


@pytest.fixture
def pipe():
    """Gives the path of a new pipe that holds some JSON."""
    opened = []

    def make(content):
        reading, writing = os.pipe()
        opened.append(reading)
        os.write(writing, json.dumps(content).encode())
        os.close(writing)
        return f"/dev/fd/{reading}"

    yield make
    for descriptor in opened:
        os.close(descriptor)


def test_references_and_predictions_come_through_pipes(pipe):
    references = pipe({"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": ROWS})
    predictions = pipe({"a.jpg": "the cube moved"})
    result = evaluate_predictions(None, predictions, references=references, metrics="none")
    assert result.subsets["all"]["pairs"] == 1


def test_a_pipes_info_is_checked_too(pipe):
    predictions = pipe({"info": {"reversed": True}, "annotations": ROWS})
    with pytest.raises(UsageError, match="pairs in reversed order"):
        evaluate_predictions(None, predictions, references=pipe(ROWS))


def test_a_later_format_is_neither_scored_nor_replaced(pipe, tmp_path):
    path = tmp_path / "later.json"
    path.write_text(json.dumps({"format_version": 99, "info": {"model": "m"}, "annotations": ROWS}))
    with pytest.raises(NewerFormatError, match="format version 99"):
        evaluate_predictions(None, path, references=pipe(ROWS))
    with pytest.raises(NewerFormatError, match="format version 99"):
        require_replaceable(path, {"model": "m"})
