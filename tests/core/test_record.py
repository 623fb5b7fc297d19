"""A record is the same after a round trip through its typed form."""

import json
from dataclasses import FrozenInstanceError

import pytest

from clevr_change import ClevrChangeError
from clevr_change.core.record import Record
from tests.support.files import records
from tests.support.running import ROOT

STORED = ROOT / "tests" / "storage" / "rules-1"


def test_a_round_trip_keeps_every_key_value_and_their_order(planned):
    for folder in (planned, *STORED.iterdir()):
        for data in records(folder):
            again = {"format_version": 1} | Record.from_json(data).to_json()
            assert json.dumps(again) == json.dumps(data)
            assert again == data  # lists stay lists


def test_a_record_gives_the_boxes_of_its_file_and_cannot_be_changed():
    for data in records(STORED / "multi-change"):
        record = Record.from_json(data)
        for change, boxes in zip(data["changes"], record.boxes, strict=True):
            ids = {"before": change["object"], "after": change.get("by", change["object"])}
            for view, wanted in ids.items():
                found = [tuple(o["bbox"]) for o in data[view]["objects"] if o["id"] == wanted]
                assert [boxes.in_view(view)] == (found or [None])
    with pytest.raises(FrozenInstanceError):
        record.index = 0


def test_a_type_that_is_not_in_the_table_is_refused():
    data = next(records(STORED / "context"))
    data["changes"][0]["type"] = "colour"
    with pytest.raises(ClevrChangeError, match="Did you mean 'color'"):
        Record.from_json(data)
