"""A dict stands for a folder of templates."""

import copy

import pytest

from clevr_change.captions import DEFAULT_TEMPLATES, CaptionEngine, TemplateError
from tests.support.files import load, save
from tests.support.scenes import scene, thing

CUBE, BALL = thing("large red metal cube", 0, 0), thing("small blue rubber sphere", 2, 1)
CHANGES = load(DEFAULT_TEMPLATES / "changes.json") | {"drop": ("someone took {referent}",)}


@pytest.mark.parametrize("name", ["changes", "changes.json", " Changes"])
def test_a_dict_gives_the_captions_of_the_same_folder(tmp_path, name):
    given, pair = {name: CHANGES}, (scene(CUBE, BALL), scene(BALL))
    untouched = copy.deepcopy(given)
    captions = CaptionEngine(given).describe(*pair)
    folder = save(tmp_path / "changes.json", CHANGES).parent
    assert captions == CaptionEngine(folder).describe(*pair)
    assert all(caption.startswith("someone took") for caption in captions)
    assert given == untouched


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"change": CHANGES}, "Did you mean 'changes'"),
        ({"drop": ["{referent} left"]}, "unknown file 'drop'. Choose from: lexicon"),
        ({"changes": CHANGES | {"drop": ["it left"]}}, r"templates\['changes'\]: drop\[0\]"),
        ({"changes": CHANGES, "changes.json": CHANGES}, "twice"),
        ({"changes": {"drop": {1, 2}}}, "JSON cannot express"),
        ({"several": {"replace": ["{referent} is {result}"], "joiners": ["&"], "x": ["y"]}}, "'x'"),
    ],
)
def test_a_bad_dict_is_refused_with_its_entry(given, message):
    with pytest.raises(TemplateError, match=message):
        CaptionEngine(given, several=True)
