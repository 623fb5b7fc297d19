"""What a dataset with the later types of change, or with directions, stores and asks."""

import pytest

import clevr_change
from clevr_change.captions import DEFAULT_TEMPLATES, CaptionEngine
from clevr_change.exports.questions import whole_question
from clevr_change.llm.prompt import grammar_request
from clevr_change.reader.source import LabelSource
from tests.support.files import load, records, save

pytestmark = pytest.mark.usefixtures("unprobed")
TYPES = ["move", "size", "rotation", "swap", "shade"]
MORE = "templates/more_changes.json"


@pytest.fixture
def later(tmp_path):
    clevr_change.plan_dataset(tmp_path / "later", scenes=5, changes=TYPES, move_directions=True)
    return tmp_path / "later"


def test_a_dataset_keeps_the_sentences_and_asks_for_its_types(later, planned):
    assert load(later / MORE) == load(DEFAULT_TEMPLATES / "more_changes.json")
    assert not (planned / MORE).exists()
    engine = CaptionEngine(later / "templates", several=True, reading="strict")
    for record in records(later):
        before, after, also = record["before"], record["after"], [record["distractor"]]
        for kind, pair in (("change", (before, after)), ("reverse", (after, before))):
            for caption in record["captions"][kind]:
                verdict = engine.check(caption, *pair, also_from=also, margin=0.2)
                assert verdict.ok, caption
                assert bool(verdict.claim.direction) == (verdict.claim.type == "move")
    for folder, named in ((later, True), (planned, False)):
        source = LabelSource(folder)
        assert ("traded places" in source.stated_context.criteria.text()) == named
        assert ("traded places" in whole_question(source, None, None)) == named
        assert ("traded places" in grammar_request(source.captioner.templates)) == named
    clevr_change.caption_dataset(later, context="layout")
    stored = load(later / "contexts" / "layout" / "context.json")
    assert stored["detect"]["rules"] == [{"changes": ["move", "rotation", "swap"]}]
    assert clevr_change.verify_dataset(later).ok


def test_own_sentences_are_stored_and_can_be_taken_back(later, tmp_path):
    default, own = load(later / MORE), tmp_path / "own"
    own.mkdir()
    save(own / "more_changes.json", default | {"rotation": ["{referent} spun"]})
    clevr_change.caption_dataset(later, templates=own)
    assert " spun" in (later / "change_captions.json").read_text()
    assert clevr_change.verify_dataset(later).ok
    clevr_change.caption_dataset(later, templates="default")
    assert load(later / MORE) == default


def test_each_sample_of_a_merge_keeps_its_directions(tmp_path):
    folders, merged = [tmp_path / "plain", tmp_path / "directed"], tmp_path / "merged"
    for seed, folder in enumerate(folders):
        clevr_change.plan_dataset(
            folder, scenes=2, seed=seed, changes=["move"], move_directions=bool(seed)
        )
    clevr_change.merge_datasets(folders, merged)
    copied = [record["captions"] for record in records(merged)]
    clevr_change.caption_dataset(merged, templates="default")
    assert [record["captions"] for record in records(merged)] == copied
    engine = CaptionEngine(move_directions=True, reading="strict")
    directed = [bool(engine.parse(each["change"][0]).direction) for each in copied]
    assert directed == [False, False, True, True]


def test_english_sentences_among_german_ones_are_warned_of(tmp_path, capsys):
    sentences = {"color": "wurde {value}", "material": "wurde {value}", "add": "erschien"}
    sentences |= {"drop": "verschwand", "move": "wanderte"}
    changes = {name: [f"{{referent}} {text}"] for name, text in sentences.items()}
    (own := tmp_path / "own").mkdir()
    save(own / "changes.json", changes | {"no_change": ["nichts geschah"]})
    for kind, warned in (("drop", False), ("size", True)):
        clevr_change.plan_dataset(tmp_path / kind, scenes=1, changes=[kind], templates=own)
        assert ("more_changes.json" in capsys.readouterr().err) == warned
