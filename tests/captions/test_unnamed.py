"""Captions of models, which keep their own colours and materials, and whose nouns may be any."""

import random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from clevr_change.captions import CaptionEngine, TemplateError
from clevr_change.captions.clauses import judge_all
from clevr_change.captions.judge import states_unnamed
from clevr_change.captions.language import CaptionLanguage
from clevr_change.captions.nouns import WorldShapes
from clevr_change.captions.referents import can_single_out
from clevr_change.captions.templates import load_templates
from clevr_change.captions.word_limit import enough_words
from clevr_change.core.changes import EXTRA_TYPES
from tests.support.scenes import scene, thing

NOUNS = ("truck", "milk truck", "duck", "rubber duck", "red chair", "orange", "soccer ball")
NOUNS += ("salt and pepper", "axe", "left shoe")
RED = thing("large red metal cube", 0, 0)


def language_of(nouns, clevr=(), painted=(), names=None):
    words = {name.replace(" ", "_"): [name] for name in nouns} | (names or {})
    unpainted = [name for name in words if name not in painted]
    shapes = WorldShapes([*clevr, *words], list(words), unpainted)
    return CaptionLanguage(load_templates(None, EXTRA_TYPES, {"shape": words}, shapes=shapes))


def model(noun, x, y, size="large"):
    return thing(f"{size} - - {noun.replace(' ', '_')}", x, y) | {"color": "", "material": ""}


def reason(language, caption, before, after):
    return judge_all(language.parse(caption), language.changes(before, after)[0], 0.0).reason


@pytest.fixture(scope="module")
def mixed():
    return language_of(NOUNS, ("cube", "sphere"))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6), rules=st.sampled_from([1, 2]))
def test_a_caption_fits_one_object_and_gives_a_model_no_colour(mixed, seed, rules):
    rng = random.Random(seed)
    places = rng.sample([(x, y) for x in range(-3, 4) for y in range(-3, 4)], 6)
    objects = [model(rng.choice(NOUNS), *at, rng.choice(["small", "large"])) for at in places[:4]]
    objects += [
        thing("large red metal sphere", *places[4]),
        thing("small red rubber cube", *places[5]),
    ]
    rng.shuffle(objects)
    first, *others = objects
    later = rng.choice([[], [first | {"rotation": 1}], [model("axe", *first["3d_coords"][:2])]])
    before, after = (scene(*each) | {"rules": rules} for each in (objects, later + others))
    assume(first["shape"] not in ("axe", "sphere"))
    (change,), _ = mixed.changes(before, after)
    assume(can_single_out(change))
    for caption in mixed.describe(before, after, seed, (), True):
        claim = mixed.parse(caption)
        assert judge_all(claim, [change], 0.2).ok, caption
        assert not states_unnamed(claim, change), caption
        assert " ball" not in caption.replace("soccer ball", "")
        if not claim.relation:  # whoever looks at the picture finds no second object that may fit
            stated = claim.referent.stated().items()
            for item in others:
                assert any(item[key] and not item[key].endswith(value) for key, value in stated)


@pytest.mark.parametrize(
    ("other", "changed", "caption", "expected"),
    [
        (model("orange", 2, 0), RED, "the red thing is gone", "ambiguous_object"),
        (model("orange", 2, 0), RED, "the metal object is gone", "ambiguous_object"),
        (model("orange", 2, 0, "small"), RED, "the large red thing is gone", "right"),
        (model("orange", 2, 0), RED, "the red thing left of the orange is gone", "right"),
        (model("orange", 2, 0), RED, "the red cube is gone", "right"),
        (model("milk truck", 2, 0), model("truck", 0, 0), "the truck is gone", "ambiguous_object"),
        (model("truck", 2, 0), model("milk truck", 0, 0), "the milk truck is gone", "right"),
        (model("duck", 2, 0), model("rubber duck", 0, 0), "the rubber duck is gone", "right"),
        (model("duck", 2, 0), model("axe", 0, 0), "an axe is gone", "right"),
        (model("duck", 2, 0), model("axe", 0, 0), "the duck is gone", "wrong_object"),
    ],
)
def test_verdicts(mixed, other, changed, caption, expected):
    assert reason(mixed, caption, scene(changed, other), scene(other)) == expected


def test_a_model_may_say_a_colour_and_a_label_may_not(mixed):
    before, after = scene(model("duck", 2, 0), RED), scene(RED)
    assert reason(mixed, "the yellow duck is gone", before, after) == "right"
    (change,), _ = mixed.changes(before, after)
    assert states_unnamed(mixed.parse("the yellow duck is gone"), change)


def test_a_world_of_many_models_and_none_of_clevrs_shapes():
    nouns = ["ball", "block", "box", *(f"part {number}" for number in range(150))]
    templates = language_of(nouns).templates
    assert not {"cube", "sphere", "cylinder"} & templates.data["lexicon"]["shape"].keys()
    engine = CaptionEngine(templates.data, reading="strict")
    for noun in ("ball", "box", "part 149"):
        before, after = (
            scene(model(noun, 0, 0), model("part 1", 2, 0)),
            scene(model("part 1", 2, 0)),
        )
        assert all(engine.check(each, before, after).ok for each in engine.describe(before, after))


def test_a_model_needs_no_words_for_a_colour_and_a_material():
    assert enough_words(language_of(["old milk truck"]).templates) == enough_words(
        language_of(["axe"]).templates
    )
    assert enough_words(language_of(["very old milk truck"]).templates) > 22


@pytest.mark.parametrize(
    "world",
    [
        {"nouns": ["object"]},
        {"nouns": ["metal"]},
        {"nouns": ["table", "small table"]},
        {"nouns": ["ball"], "clevr": ["sphere"]},
        {"nouns": ["red cube"], "clevr": ["cube"]},
        {"nouns": ["red chair"], "painted": ["red_chair"]},
        {"nouns": ["truck", "milk truck"], "painted": ["truck", "milk_truck"]},
        {"nouns": ["truck"], "names": {"van": ["milk truck"]}},
    ],
)
def test_a_noun_that_would_mislead_is_refused_with_the_remedy(world):
    with pytest.raises(TemplateError, match=r"The noun .* Give the model another noun"):
        language_of(**world)
