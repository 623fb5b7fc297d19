"""Puts a change into words."""

from collections.abc import Mapping, Sequence
from random import Random

from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.pairs import Pair
from clevr_change.captions.referents import Anchor, anchors, plain_selections
from clevr_change.captions.templates import Templates
from clevr_change.captions.tones import Tone
from clevr_change.captions.views import Thing
from clevr_change.errors import CaptionError
from clevr_change.scene import RELATION_MARGIN

_TRIES_PER_CAPTION = 12
_WITH_SHAPE = sorted(range(1 << ATTRIBUTES.index("shape"), 1 << len(ATTRIBUTES)), key=int.bit_count)


def write(pairs: Sequence[Pair], templates: Templates, tone: Tone, rng: Random) -> list[str]:
    """Distinct captions, each with a clause for every change, in random order."""
    captions = _unframed(pairs, templates, tone, rng)
    return [tone.framed(caption, rng) for caption in captions]


def _stock(role: str, limit: str, templates: Templates, rng: Random) -> list[str]:
    stock = dict.fromkeys(pattern.fill({}) for pattern in templates.written.patterns[role])
    return rng.sample(list(stock), min(len(stock), templates.limits[limit]))


def _role(condition: Pair) -> str:
    """A camera's main direction, if it is a clear one."""
    way = max(condition.shift, key=condition.shift.__getitem__, default=None)
    return f"camera_{way}" if way and condition.shift[way] > RELATION_MARGIN else condition.type


def _unframed(pairs: Sequence[Pair], templates: Templates, tone: Tone, rng: Random) -> list[str]:
    if not pairs:
        return _stock("no_change", "captions_per_distractor", templates, rng)
    options = [
        _clauses(pair, templates, tone, rng)
        if pair.things
        else _stock(_role(pair), "captions_per_change", templates, rng)
        for pair in pairs
    ]
    if len(options) == 1:
        return options[0]
    return [
        rng.choice(templates.written.joiners).join(
            clauses[number % len(clauses)] for clauses in rng.sample(options, len(options))
        )
        for number in range(max(map(len, options)))
    ]


def _clauses(pair: Pair, templates: Templates, tone: Tone, rng: Random) -> list[str]:
    """Distinct sentences: plain and relational in turn, each from the shortest to the fullest."""
    limit = templates.limits["max_words"]
    target = pair.things[pair.target]
    plain, relational = plain_selections(pair), list(anchors(pair))
    if not plain and not relational:
        raise CaptionError(
            f"No phrase singles out the {target} ({pair.type}): another object looks the same, "
            "and no relation to a third tells them apart from every camera."
        )
    wanted, (least, most) = templates.limits["captions_per_change"], tone.detail
    if plain and not most:  # a relation only where nothing shorter will do
        relational = []
    captions: dict[str, None] = {}
    for attempt in range(wanted * _TRIES_PER_CAPTION):
        detail = attempt // 2 / max((wanted - 1) // 2, 1)
        if attempt >= wanted:  # a repeat or an overlong caption left a gap; short ones fit best
            detail = rng.random() ** 3
        if attempt < wanted or captions:  # the word limit goes before the tone
            detail = least + detail * (most - least)
        anchor = rng.choice(relational) if relational and (attempt % 2 or not plain) else None
        selection = _pick(anchor.selections if anchor else plain, detail, rng)
        caption = _sentence(pair, selection, anchor, detail, templates, rng)
        if caption.count(" ") < limit:
            captions[caption] = None
            if len(captions) == wanted:
                break
    if not captions:
        raise CaptionError(
            f"No caption was found for the {target} ({pair.type}) within {limit} words. "
            f"Raise max_words in {templates.paths['limits']}."
        )
    result = list(captions)
    rng.shuffle(result)  # code that takes the first caption should not always get the shortest
    return result


def _pick(selections: Sequence[int], detail: float, rng: Random) -> int:
    """One of the selections whose length is `detail` of the way from shortest to fullest."""
    shortest, fullest = selections[0].bit_count(), selections[-1].bit_count()
    length = round(shortest + detail * (fullest - shortest))
    return rng.choice([selection for selection in selections if selection.bit_count() == length])


def _sentence(
    pair: Pair,
    selection: int,
    anchor: Anchor | None,
    detail: float,
    templates: Templates,
    rng: Random,
) -> str:
    referent = _phrase(pair.things[pair.target], selection, templates, rng)
    if anchor:
        names = _pick(anchor.landmark_selections, detail, rng)
        parts = {
            "phrase": referent,
            "relation": rng.choice(templates.words("relation", anchor.relation)),
            "landmark": _phrase(anchor.landmark, names, templates, rng),
        }
        referent = _fill("relational", parts, templates, rng)
    slots = {"referent": referent}
    if pair.type in ATTRIBUTES and pair.afterwards:
        slots["value"] = rng.choice(templates.words(pair.type, pair.afterwards.value(pair.type)))
    if pair.type == "replace" and pair.afterwards:
        slots["result"] = _phrase(pair.afterwards, _pick(_WITH_SHAPE, detail, rng), templates, rng)
    return _fill(pair.type, slots, templates, rng)


def _phrase(thing: Thing, selection: int, templates: Templates, rng: Random) -> str:
    slots = {
        name: rng.choice(templates.words(name, thing.look[bit])) if selection >> bit & 1 else ""
        for bit, name in enumerate(ATTRIBUTES)
    }
    slots["shape"] = slots["shape"] or rng.choice(templates.words("shape", None))
    return _fill("phrase", slots, templates, rng)


def _fill(role: str, slots: Mapping[str, str], templates: Templates, rng: Random) -> str:
    return rng.choice(templates.written.patterns[role]).fill(slots)
