"""The form of our captions, beside that of 1,450 captions of the released CLEVR-Change."""

import re
from collections import Counter, defaultdict

import pytest

from clevr_change import plan_dataset
from clevr_change.captions import DEFAULT_TEMPLATES
from tests.support import resolver
from tests.support.files import load, records, save

RELEASE = {
    "captions for a pair": {3: 8, 4: 14, 5: 12, 6: 19, 7: 36, 8: 55, 9: 56},
    "relational": {True: 708, False: 742},
    "with that is": {True: 1, False: 1},
    "relation": dict.fromkeys(("left", "right", "front", "behind"), 1),
    "attributes, plain": {1: 112, 2: 360, 3: 244, 4: 26},
    "attributes, referent": {4: 708},
    "attributes, landmark": {1: 67, 2: 281, 3: 296, 4: 64},
}
VERBS = {
    "repaint": ["changed to", "turned", "became"],
    **{kind: ends.split("|") for ends, kind in resolver.ENDINGS.items() if "(" not in ends},
}


def attributes(text):
    words = re.match(resolver.PHRASE, text).groups()
    return sum(word not in (None, "thing", "object") for word in words)


def rows_of(pairs):
    rows = defaultdict(Counter)
    for captions in pairs:
        rows["captions for a pair"][len(captions)] += 1
        for caption in captions:
            first, *rest = [part for part in re.split(resolver.RELATION, caption) if part]
            rows["relational"][bool(rest)] += 1
            rows["attributes, referent" if rest else "attributes, plain"][attributes(first)] += 1
            if rest:
                rows["with that is"][" that is " in caption] += 1
                rows["relation"][rest[0]] += 1
                rows["attributes, landmark"][attributes(rest[1])] += 1
            for kind, verbs in VERBS.items():
                rows[kind].update(verb for verb in verbs if f" {verb}" in caption)
    return rows


def shares(counts):
    return {key: 100 * count / sum(counts.values()) for key, count in counts.items()}


def test_each_row_is_within_five_points_of_the_release(many):
    pairs = [r["captions"][kind] for r in records(many) for kind in ("change", "reverse")]
    rows = rows_of(pairs)
    for name, counts in (RELEASE | {k: dict.fromkeys(v, 1) for k, v in VERBS.items()}).items():
        theirs, ours = shares(counts), shares(rows[name])
        print(name, *(f"{key}: {ours[key]:.1f} ({theirs[key]:.1f})" for key in theirs), sep="; ")
        assert ours == pytest.approx(theirs, abs=5), name
    for captions in pairs:
        relational = sum(bool(re.search(resolver.RELATION, caption)) for caption in captions)
        assert (relational <= 4, len(captions) - relational <= 5) == (True, True)


def test_the_releases_captions_give_those_rows(shared):
    rows = rows_of(load(shared / "release" / "captions_200.json").values())
    for name, counts in RELEASE.items():
        assert shares(rows[name]) == pytest.approx(shares(counts), abs=3), name


@pytest.mark.usefixtures("unprobed")
@pytest.mark.parametrize(
    ("limits", "counts"),
    [
        ({"captions_per_change": 8}, {8}),
        ({"captions_per_change": 1}, {1}),
        ({"captions_per_change": " Auto", "max_words": 18}, set(range(3, 10))),
    ],
)
def test_the_templates_limits_go_before_the_style(tmp_path, limits, counts):
    limits = load(DEFAULT_TEMPLATES / "limits.json") | limits
    templates = save(tmp_path / "mine" / "limits.json", limits).parent
    folder = plan_dataset(tmp_path / "data", scenes=10, templates=templates).folder
    found = [record["captions"]["change"] for record in records(folder)]
    assert min(len(counts), 3) <= len(set(map(len, found)))
    assert set(map(len, found)) <= counts
    assert max(len(c.split()) for captions in found for c in captions) <= limits["max_words"]
