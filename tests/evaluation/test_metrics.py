"""The field's metrics against plain runs of pycocoevalcap, and the pointing game against torch."""

import base64
import re
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

from clevr_change import Dataset, UsageError, evaluate_predictions
from clevr_change.evaluation.metrics import package, spice
from clevr_change.evaluation.metrics.tokenizer import plain_words, tokenize
from clevr_change.evaluation.pointing import peak
from tests.support.files import load
from tests.support.running import program


@pytest.fixture(scope="module")
def plain():
    program("java")
    meteor = Meteor()

    def run(references, said):
        truth, guess = (
            PTBTokenizer().tokenize({k: [{"caption": c} for c in table[k]] for k in said})
            for table in (references, {k: [c] for k, c in said.items()})
        )
        bleu = Bleu(4).compute_score(truth, guess, verbose=0)[0]
        scorers = {"meteor": meteor, "rouge_l": Rouge(), "cider": Cider()}
        scores = {name: s.compute_score(truth, guess)[0] for name, s in scorers.items()}
        return scores | {f"bleu_{n}": value for n, value in enumerate(bleu, start=1)}

    return run


def same(scores, expected):
    assert {n: scores[n].value for n in expected} == pytest.approx(expected, abs=1e-6)
    assert all(scores[n].low <= scores[n].value <= scores[n].high for n in expected)


@pytest.mark.java
def test_spot_the_diff(shared, plain):
    files = [shared / "spot-the-diff" / f"{name}.json" for name in ("references", "predictions")]
    references = {}
    for row in load(files[0])["annotations"]:
        references.setdefault(row["image_id"], []).append(row["caption"])
    scores = evaluate_predictions(None, files[1], references=files[0]).models[0].scores["all"]
    same(scores, plain(references, {row["image_id"]: row["caption"] for row in load(files[1])}))
    published = {"bleu_4": 0.0757, "meteor": 0.1091, "rouge_l": 0.2797, "cider": 0.3506}
    assert {name: round(scores[name].value, 4) for name in published} == published


@pytest.mark.java
def test_each_subset_is_scored_alone(planned, plain):
    pairs = list(Dataset(planned))
    said = {p.id: pairs[k if k % 3 else k - 10].captions[0] for k, p in enumerate(pairs)}
    said |= {
        "000001.png": "The (red) cube's gone, isn't it?",
        "000002.png": "",
        "000003.png": "é ||| x",
    }
    scores = evaluate_predictions(planned, said, split="all").models[0].scores
    for subset, types in (("all", None), ("distractors", "no_change"), ("add", "add")):
        own = Dataset(planned, types=types)
        same(
            scores[subset], plain({p.id: p.captions for p in own}, {p.id: said[p.id] for p in own})
        )


@pytest.mark.java
def test_no_line_break_shifts_a_caption_to_another_pair():
    program("java")
    texts = [f"A{c}bee." for c in "\r\n\x0b\x0c\x85\u2028\u2029"] + [
        "",
        "\x00 \U0001f600",
        "Last",
        "",
    ]
    assert tokenize(texts) == ["a bee"] * 7 + ["", "", "last", ""]


@pytest.mark.java
def test_the_tokenizer_leaves_our_words_alone():
    program("java")
    words = sorted(plain_words())
    assert len(words) >= 72
    assert tokenize([*words, " ".join(words), "X"])[:-1] == [*words, " ".join(words)]


def test_what_cannot_run_is_named_with_its_remedy(planned, truthful, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = evaluate_predictions(planned, truthful, split="all")
    assert result.models[0].scores["all"]["bleu_4"].value == pytest.approx(1)
    assert "default-jre" in result.not_run["meteor"]
    assert "Java 8" in result.not_run["spice"]
    result = evaluate_predictions(planned, truthful, truthful | {"000000.png": "Hm."}, split="all")
    assert "tokenizer" in result.not_run["cider"]
    assert "cider" not in result.models[0].scores["all"]

    java = tmp_path / "java"
    java.write_text("#!/bin/sh\necho no heap >&2\nexit 1\n")
    java.chmod(0o755)
    assert "no heap" in evaluate_predictions(planned, truthful, split="all").not_run["meteor"]

    monkeypatch.setitem(sys.modules, "pycocoevalcap.tokenizer.ptbtokenizer", None)
    result = evaluate_predictions(planned, truthful, split="all")
    assert "pip install pycocoevalcap" in result.not_run["bleu_1"]
    assert result.models[0].scores["all"]["all_right"].value == 1


def test_spice_is_read_from_its_program_once_the_parser_is_there(monkeypatch, tmp_path):
    """The parser cannot be had offline, so a stand-in takes the place of SPICE itself."""
    home = tmp_path / "pycocoevalcap" / "spice"
    (home / "lib").mkdir(parents=True)
    (home / "lib" / "stanford-corenlp-3.6.0.jar").touch()
    (home.parent / "__init__.py").touch()
    (home / "spice.py").write_text(
        "class Spice:\n def compute_score(self, gts, res):\n  print('chatter', end='')\n"
        "  return 0, [{'All': {'f': float(res[k][0] in gts[k])}} for k in sorted(gts)]"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(package, "folder_of", lambda _: home)
    measure = spice.measure([["a", "b"], ["c"]], ["b", "d"])
    assert measure.statistics([0, 1]).tolist() == [[1, 1], [0, 1]]


@pytest.mark.torch
@given(st.integers(0, 10**6), st.integers(2, 20), st.integers(2, 20))
def test_the_peak_is_that_of_bilinear_upsampling(seed, rows, columns):
    import torch

    attention = np.random.default_rng(seed).random((rows, columns))
    large = torch.nn.functional.interpolate(
        torch.tensor(attention)[None, None], (320, 480), mode="bilinear"
    )[0, 0]
    assert large[peak(attention * 1e-60, (480, 320))] > large.max() - 1e-6


@pytest.fixture
def maps(planned, tmp_path):
    """On the box in before pictures, and far from it in after pictures."""
    for pair in Dataset(planned):
        for side in ("before", "after"):
            if box := getattr(pair, side).box:
                x, y = box[0] + box[2] // 2, box[1] + box[3] // 2
                attention = np.zeros((1, 64, 96), np.float16)
                attention[0, (y if side == "before" else y + 160) % 320 // 5, x // 5] = 1
                np.save(tmp_path / f"{pair.sample:06d}_{side}.npy", attention)
    return tmp_path


def test_pointing_counts_by_box(planned, truthful, maps):
    result = evaluate_predictions(planned, truthful, split="all", metrics="none", attention=maps)
    scores = result.models[0].scores
    assert [scores[s]["pointing"].value for s in ("all", "add", "drop", "move")] == [0.5, 0, 1, 0.5]
    assert "pointing" not in scores["distractors"]
    assert 0.005 < scores["all"]["pointing_chance"].value < 0.05
    assert "480x320" in result.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "lacks 1 attention maps: '000000_before.npy'"),
        (np.full((14, 14), np.nan), "NaN"),
        (np.zeros((2, 14, 14)), r"\(2, 14, 14\)"),
        (np.array([{}]), "not a NumPy array"),
        (b"", "not a NumPy array"),
    ],
)
def test_a_bad_map_is_named(planned, truthful, maps, content, message):
    (path := maps / "000000_before.npy").unlink()
    if content is not None:
        path.write_bytes(content) if isinstance(content, bytes) else np.save(path, content)
    with pytest.raises(UsageError, match=message):
        evaluate_predictions(planned, truthful, split="all", metrics="none", attention=maps)


def test_models_with_and_without_attention_share_a_page(planned, truthful, maps, tmp_path):
    options = {"split": "all", "metrics": "none", "html": tmp_path / "page.html"}
    result = evaluate_predictions(
        planned, *[truthful] * 3, attention=["none", maps, None], **options
    )
    assert ["pointing" in model.scores["all"] for model in result.models] == [False, True, False]
    chart = re.search(r"svg\+xml;base64,([^\"]+)", options["html"].read_text())[1]
    assert b"Pointing, changes" in base64.b64decode(chart)
