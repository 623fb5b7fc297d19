"""The paper's equations, worked out cell by cell in numpy, with none of the model's code."""

import math

import numpy as np
import pytest
import torch

from clevr_change.baselines.backbone import pyramid_reduce
from clevr_change.baselines.encoders import AttentionEncoder, EncodedPicture, Inputs
from clevr_change.baselines.examples import Example, draw
from clevr_change.baselines.models import LossTerms, Model, objective
from clevr_change.baselines.recipe import Recipe
from clevr_change.baselines.vocabulary import END, NULL, START

SMALL = {"hidden_size": 3, "word_size": 2, "attention_size": 64}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum()


def randomised(module):
    generator = torch.Generator().manual_seed(0)
    for values in module.double().eval().parameters():
        values.data = torch.randn(values.shape, generator=generator, dtype=torch.double) / 2
    return module, {name: values.detach().numpy() for name, values in module.named_parameters()}


def attention(w, picture, difference):
    """(2) and (3): one convolution on the joined channels, GroupNorm, ReLU, another, a sigmoid."""
    conv1 = np.hstack([w["on_picture.weight"], w["on_difference.weight"]])
    joined = np.hstack([picture, difference])
    hidden = np.array([conv1 @ cell + w["on_picture.bias"] for cell in joined])
    for group in np.split(hidden, 32, axis=1):
        group[:] = (group - group.mean()) / math.sqrt(group.var() + 1e-5)
    hidden = np.maximum(hidden * w["norm.weight"] + w["norm.bias"], 0)
    return sigmoid(hidden @ w["logit.weight"][0] + w["logit.bias"])


def lstm(w, name, x, state):
    h, c = state
    gates = w[f"{name}.weight_ih"] @ x + w[f"{name}.weight_hh"] @ h
    i, f, g, o = np.split(gates + w[f"{name}.bias_ih"] + w[f"{name}.bias_hh"], 4)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


def within(weights, prefix):
    return {name.removeprefix(prefix): values for name, values in weights.items()}


def views(*grids):
    return [EncodedPicture(torch.tensor(grid), None) for grid in grids]


@pytest.mark.parametrize("dual", [True, False])
def test_attention_and_pooling(dual):
    encoder, w = randomised(AttentionEncoder(5, 64, 0.5, dual=dual, three=False))
    before, after = np.random.default_rng(0).normal(size=(2, 1, 4, 5))
    vectors, maps = encoder(*views(before, after))
    before, after, w = before[0], after[0], within(w, "attention.")
    first = attention(w, before, after - before)
    second = attention(w, after, after - before) if dual else first
    assert np.allclose(maps[0].detach(), [first, second])
    assert np.allclose(
        vectors[0].detach(), sum(second[k] * after[k] - first[k] * before[k] for k in range(4))
    )


def test_duda_from_grids_to_its_loss_and_its_words():
    model, w = randomised(Model(Recipe(**SMALL), words=7))
    grids = np.random.default_rng(1).normal(size=(2, 2, 3, Inputs.width)) / 30
    targets = [[5, 4, 6, END], [6, END, NULL, NULL]]
    terms = model(*views(*grids), torch.tensor(targets))
    spoken = model.speak(*views(*grids), max_words=1)

    s, totals = within(w, "speaker."), np.zeros(3)
    for k, (before, after, target) in enumerate(zip(*grids, targets, strict=True)):
        maps = [
            attention(within(w, "encoder.attention."), x, after - before) for x in (before, after)
        ]
        old, new = maps[0] @ before, maps[1] @ after  # (5), (6)
        v = np.maximum(s["summarise.weight"] @ np.r_[old, new - old, new] + s["summarise.bias"], 0)
        dynamic = caption = (np.zeros(3), np.zeros(3))
        totals[1] += np.abs(maps).sum()
        for previous, word in zip([START, *target], [t for t in target if t != NULL], strict=False):
            dynamic = lstm(s, "dynamic", np.r_[v, caption[0]], dynamic)  # (9), (10)
            alpha = softmax(s["to_weights.weight"] @ dynamic[0] + s["to_weights.bias"])  # (11)
            seen = alpha[0] * old + alpha[1] * (new - old) + alpha[2] * new  # (7)
            caption = lstm(s, "caption", np.r_[s["embedding.weight"][previous], seen], caption)
            chances = softmax(s["to_word.weight"] @ caption[0] + s["to_word.bias"])  # (15)
            totals += -math.log(chances[word]), 0, -(alpha * np.log(alpha)).sum()  # (16)
            if previous == START:
                assert spoken.words[k, 0] == END + chances[END:].argmax()
                assert np.allclose(spoken.weights[k, 0].detach(), alpha)
    assert np.allclose([term.item() for term in terms], totals / 2)


def test_with_no_weights_everything_is_even():
    model = Model(Recipe(**SMALL), words=8)
    for values in model.parameters():
        values.data.zero_()
    view = model.inputs(torch.ones(1, 196, 1027))
    terms = model(view, view, torch.tensor([[4, 5, END]]))
    expected = [3 * math.log(8), 2 * 196 * 0.5, 3 * math.log(3)]
    assert [term.item() for term in terms] == pytest.approx(expected)


def test_the_objective_and_the_papers_settings():
    recipe, change = Recipe(), LossTerms(4.0, 200.0, 10.0)
    assert objective(change, LossTerms(2.0, 999.0, 999.0), recipe) == pytest.approx(
        (3 + 0.5 - 0.001, 3)
    )
    assert objective(change, None, recipe) == pytest.approx((4.499, 4))
    assert [recipe.rate(e) for e in (0, 14, 15, 39)] == pytest.approx([1e-3, 1e-3, 1e-4, 1e-5])
    assert (recipe.epochs, recipe.batch_size, recipe.hidden_size, recipe.word_size) == (
        40,
        128,
        512,
        300,
    )


def test_inputs_are_standardised_and_get_their_place():
    inputs, rows = Inputs(), torch.full((1, 196, 1027), 7.0)
    inputs.mean += 1
    inputs.std *= 2
    features, pixels = inputs(rows)
    assert (features[..., :1024].unique().tolist(), pixels.shape) == ([3], (1, 196, 3))
    assert features[0, [0, 13, 182], 1024:].tolist() == [[-1, -1], [1, -1], [-1, 1]]
    assert (rows == 7).all()


def test_the_pyramid_keeps_the_middle_of_each_cell():
    ramp = torch.arange(224.0).expand(1, 3, 224, 224)
    assert torch.allclose(pyramid_reduce(ramp)[0, :, :, 1:-1], torch.arange(1.0, 13) * 16 + 7.5)


def test_a_drawn_pair_always_has_its_own_caption():
    captions = {kind: [kind] for kind in ("change", "distractor", "reverse")}
    lesson, rng = (
        Example({"before": 0, "distractor": 1, "after": 2}, captions),
        np.random.default_rng(0),
    )

    def pairs(swap, both_orders):
        return {pair for _ in range(60) for pair in draw(lesson, rng, swap, both_orders)}

    assert pairs(False, False) == {(0, 2, "change"), (0, 1, "distractor")}
    assert pairs(True, False) - pairs(False, False) == {(1, 2, "change"), (1, 0, "distractor")}
    assert pairs(True, True) - pairs(True, False) == {(2, 0, "reverse"), (2, 1, "reverse")}
