"""Answers about models that keep their own colours, and about everyday objects."""

import pytest

from clevr_change.captions.language import CaptionLanguage
from clevr_change.captions.nouns import WorldShapes
from clevr_change.captions.templates import load_templates
from clevr_change.core.changes import EXTRA_TYPES
from clevr_change.core.everyday import EVERYDAY
from tests.support.answers import as_json, changed
from tests.support.scenes import thing


def language_of(nouns, unpainted=(), types=EXTRA_TYPES):
    shapes = WorldShapes([*nouns, "cube"], unpainted)
    return CaptionLanguage(load_templates(None, types, {"shape": nouns}, shapes=shapes))


def model(shape, x, y):
    return thing(f"large red metal {shape}", x, y) | {"color": "", "material": ""}


MODELS = ("fox", "cesium_milk_truck", "sofa", "orange", "boom_box", "knife")
FOX, TRUCK, SOFA = model("fox", -3, 0), model("cesium_milk_truck", 0, 2), model("sofa", 3, 0)
ORANGE, BOX, CUBE = (
    model("orange", 0, -2),
    model("boom_box", 2, -3),
    thing("small red metal cube", -2, -3),
)
OBJECTS = (FOX, TRUCK, SOFA, ORANGE, BOX, CUBE)
PAIRS = {
    "fox gone": changed(FOX, None, OBJECTS),
    "truck moved": changed(TRUCK, model("cesium_milk_truck", -2, 3), OBJECTS),
    "sofa replaced": changed(SOFA, model("knife", 3, 0), OBJECTS),
    "orange gone": changed(ORANGE, None, OBJECTS),
    "box gone": changed(BOX, None, OBJECTS),
    "second fox": changed(None, model("fox", 3, 3), OBJECTS),
    "one of two foxes gone": changed(FOX, None, (FOX, model("fox", 3, 3))),
    "only model gone": changed(FOX, None, (FOX, CUBE)),
    "cube orange": changed(CUBE, CUBE | {"color": "brown"}, OBJECTS),
    "none": changed(None, None, OBJECTS),
}


@pytest.fixture(scope="module", params=[EXTRA_TYPES, ("replace",)], ids=["graded", "classic"])
def models(request):
    return language_of({name: [name.replace("_", " ")] for name in MODELS}, MODELS, request.param)


@pytest.mark.parametrize(
    ("pair", "answer", "reason"),
    [
        ("fox gone", "The orange fox is gone.", "right"),
        ("fox gone", "The little wooden fox figurine has been taken away.", "no_such_object"),
        ("fox gone", "The wooden fox figurine has been taken away.", "right"),
        (
            "fox gone",
            "The low-poly, orange and white toy fox has vanished from the tiled floor.",
            "right",
        ),
        ("fox gone", as_json({"type": "drop", "object": "orange furry fox"}), "right"),
        ("fox gone", "The fox is gone. The floor is wooden, and the light is warmer now.", "right"),
        ("fox gone", "The fox is gone, and the sofa turned blue.", "wrong_type"),
        ("fox gone", "The orange is gone.", "wrong_object"),
        ("truck moved", "The green and white truck has moved.", "right"),
        ("truck moved", "The milk truck was moved to the left.", "right"),
        ("truck moved", "The lorry is green and white. It has moved.", "right"),
        ("truck moved", "The white truck with black wheels has moved.", "right"),
        ("truck moved", "The truck turned red.", "wrong_type"),
        ("sofa replaced", "The brown leather couch was replaced by a silver knife.", "right"),
        ("sofa replaced", "The couch was replaced by a silver fox.", "wrong_value"),
        ("sofa replaced", "The couch was replaced by something silver.", "incomplete"),
        ("sofa replaced", "Both knives are new.", "wrong_object"),
        ("orange gone", "I can see that the orange has disappeared.", "right"),
        ("box gone", "I can see that the black box has disappeared.", "right"),
        ("box gone", "The boombox has disappeared.", "right"),
        ("second fox", "A fox has been put in.", "right"),
        ("one of two foxes gone", "The orange fox has gone.", "ambiguous_object"),
        ("one of two foxes gone", "The orange fox on the left has gone.", "right"),
        ("only model gone", "The green thing has gone.", "ambiguous_object"),
        ("cube orange", "The red cube has turned orange.", "right"),
        ("cube orange", "The red cube has turned brown and green.", "wrong_value"),
        ("cube orange", "The red thing has turned brown.", "ambiguous_object"),
        ("none", "The fox became metallic.", "wrong_type"),
        ("none", "The fox is now green and white.", "wrong_type"),
        ("none", "Only the sunlight differs, so the carpet now looks yellow.", "right"),
        ("none", "The objects on the wooden floor are the same in both images.", "right"),
    ],
)
def test_words_for_what_is_unnamed_are_neither_wrong_nor_telling(models, pair, answer, reason):
    verdict = models.check(answer, *PAIRS[pair])
    assert verdict.reason == reason, verdict.claims


def test_a_camera_is_a_model_only_where_it_is_described_or_comes_or_goes():
    language = language_of({"antique_camera": ["antique camera"]}, ["antique_camera"])
    camera = model("antique_camera", 0, 0)
    gone, same = (changed(old, None, (camera, CUBE)) for old in (camera, None))
    assert language.check("The camera is gone.", *gone).ok
    assert language.check("Only the camera has moved.", *same).ok
    assert language.check("The black camera has moved.", *same).reason == "wrong_type"


@pytest.fixture(scope="module")
def everyday():
    return language_of({name: list(entry["words"]) for name, entry in EVERYDAY.items()})


NOUNS = {
    "airplane": ["plane", "toy plane", "jet"],
    "bottle": ["wine bottle", "water bottle"],
    "frying_pan": ["pan", "saucepan"],
    "goblet": ["wine glass", "glass", "cup"],
    "hat": ["top hat"],
    "lamp": ["table lamp", "desk light"],
    "mug": ["coffee mug", "coffee cup", "cup"],
    "teapot": ["kettle", "pot"],
    "vase": ["jar", "pot"],
}


@pytest.mark.parametrize(("shape", "noun"), [(s, n) for s, nouns in NOUNS.items() for n in nouns])
def test_an_everyday_object_has_its_common_names(everyday, shape, noun):
    item, book = thing(f"large blue metal {shape}", -2, 0), thing("large blue metal book", 2, 0)
    answer = f"Someone took the blue {noun} away."
    assert everyday.check(answer, *changed(item, None, (item, book))).ok
    assert everyday.check(answer, *changed(book, None, (item, book))).reason == "wrong_object"


def test_a_noun_that_fits_two_objects_singles_out_neither(everyday):
    vase, teapot = thing("large blue metal vase", -2, 0), thing("large blue metal teapot", 2, 0)
    for gone in (vase, teapot):
        verdict = everyday.check("The pot has gone.", *changed(gone, None, (vase, teapot)))
        assert verdict.reason == "ambiguous_object"
