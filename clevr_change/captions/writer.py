"""Writes a pair's captions: decides how many it gets and in which forms, and fills templates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from random import Random

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.moves import clear_directions
from clevr_change.captions.referents import Anchor, anchors, plain_selections, statable_selections
from clevr_change.captions.scenes import CaptionObject
from clevr_change.captions.templates import Pattern, Templates
from clevr_change.captions.tones import Tone
from clevr_change.captions.word_limit import WordLimitError, raise_the_limit, word_count
from clevr_change.core.changes import attribute_of
from clevr_change.core.rules import CaptionStyle
from clevr_change.core.scene import RELATION_MARGIN
from clevr_change.errors import CaptionError

Chooser = Callable[[Sequence[int]], int]
"""Picks one of several selections of attributes, which run from short to full."""

_TRIES_PER_CAPTION = 12
_SHAPE = 1 << ATTRIBUTES.index("shape")


@dataclass(frozen=True)
class Writer:
    """Writes the captions of one pair of scenes, with one stream of random numbers."""

    templates: Templates
    tone: Tone
    style: CaptionStyle | None
    rng: Random
    directions: bool = False
    """Whether a move is told with its direction, where it has a clear one."""
    joined: bool = False
    """Whether the sentences become clauses of a longer caption."""

    def captions(self, changes: Sequence[ObservedChange]) -> list[str]:
        """Returns distinct captions, each with a clause for every change, in random order."""
        return [self.tone.framed(caption, self.rng) for caption in self._unframed(changes)]

    def _unframed(self, changes: Sequence[ObservedChange]) -> list[str]:
        """Returns the pair's captions before the tone's words are put around them."""
        if not changes:
            return self._fixed_sentences("no_change", "captions_per_distractor")
        writer = replace(self, joined=True) if len(changes) > 1 else self
        options = [
            writer._clauses(change)
            if change.objects
            else self._fixed_sentences(_condition_role(change), "captions_per_change")
            for change in changes
        ]
        if len(options) == 1:
            return options[0]
        # Where counts vary, the largest of several would nearly always be the style's largest.
        count = len(options[0]) if self.style else max(map(len, options))
        return [
            self.rng.choice(self.templates.written.joiners).join(
                clauses[number % len(clauses)] for clauses in self.rng.sample(options, len(options))
            )
            for number in range(count)
        ]

    def _fixed_sentences(self, role: str, limit: str) -> list[str]:
        """Returns random fixed sentences of a role, as many as the named limit allows."""
        stock = dict.fromkeys(pattern.fill({}) for pattern in self.templates.written.patterns[role])
        count = min(len(stock), self.templates.limits.get(limit, len(stock)))
        return self.rng.sample(list(stock), count)

    def _clauses(self, change: ObservedChange) -> list[str]:
        """Returns distinct sentences that tell one object's change, in random order."""
        twins = [side for side in change.sides if not plain_selections(side)]
        for side in twins:
            if not next(anchors(side), None):
                raise CaptionError(
                    f"No phrase singles out the {side.objects[side.target]} ({side.type}): another "
                    "object looks the same, and no relation to a third tells them apart from every "
                    "camera."
                )
        if change.partner is not None:
            # Only the target gets a relation that it does not need, so a twin has to be the target.
            change = self.rng.choice(twins or change.sides)
        plain, relational = plain_selections(change), list(anchors(change))
        if plain and not self.tone.detail[1]:  # a relation only where nothing shorter will do
            relational = []
        if self.style:
            counts = self._counts(self.style, bool(plain), bool(relational))
            captions = self._in_style(change, plain, relational, self.style, counts)
            # The word limit goes before the style.
            captions = captions or self._short_to_full(change, plain, relational, sum(counts))
        else:
            wanted = self.templates.limits["captions_per_change"]
            captions = self._short_to_full(change, plain, relational, wanted)
        captions = captions or [self._briefest(change)]
        self.rng.shuffle(captions)  # code that takes the first should not always get one form
        return captions

    def _briefest(self, change: ObservedChange) -> str:
        """Returns the shortest sentence for a change, for when no random one was short enough.

        Raises `WordLimitError` if even that is over the limit.
        """
        brief = _BriefWriter(**vars(self))
        if not self._within_word_limit(sentence := min(brief.sentences(change), key=word_count)):
            raise WordLimitError(
                f"The shortest caption, {sentence!r}, needs {word_count(sentence)} words, and "
                f"max_words is {self.templates.limits['max_words']}.\n"
                f"{raise_the_limit(self.templates)}"
            )
        return sentence

    def _counts(self, style: CaptionStyle, plain: bool, relational: bool) -> tuple[int, int]:
        """Returns how many plain and relational captions to write, given which forms are true."""
        if wanted := self.templates.limits.get("captions_per_change"):
            return wanted - wanted // 2, wanted // 2
        options = [n for n in style.counts if (n[0] > 0, n[1] > 0) == (plain, relational)]
        return self.rng.choices(options, [style.counts[n] for n in options])[0]

    def _in_style(
        self,
        change: ObservedChange,
        plain: Sequence[int],
        relational: Sequence[Anchor],
        style: CaptionStyle,
        counts: tuple[int, int],
    ) -> list[str]:
        """Writes that many plain and relational sentences. Either form fills in for the other."""
        rng, by_relation = self.rng, dict[str, list[Anchor]]()
        for anchor in relational:
            by_relation.setdefault(anchor.relation, []).append(anchor)
        choose_plain = self._chooser(style.plain_lengths)
        choose_other = self._chooser(style.landmark_lengths)

        def write_plain() -> str:
            """Returns a random sentence that names the object by attributes alone."""
            return self._sentence(change, choose_plain(plain), None, choose_other)

        def write_relational() -> str:
            """Returns a random sentence with all attributes and a landmark."""
            anchor = rng.choice(rng.choice(list(by_relation.values())))
            return self._sentence(change, anchor.selections[-1], anchor, choose_other)

        captions: dict[str, None] = {}
        for write, possible, total in (
            (write_relational, relational, counts[1]),
            (write_plain, plain, sum(counts)),
            (write_relational, relational, sum(counts)),
        ):
            for _ in range(total * _TRIES_PER_CAPTION):
                if not possible or len(captions) >= total:
                    break
                if self._within_word_limit(caption := write()):
                    captions[caption] = None
        return list(captions)

    def _chooser(self, weights: Sequence[float]) -> Chooser:
        """Returns a function that picks which attributes a phrase states, one at the least.

        `weights` are for one to four attributes. A tone that fixes the detail goes before them.
        """
        least, most = self.tone.detail

        def choose(selections: Sequence[int]) -> int:
            """Picks one of the selections, which run from the shortest to the fullest."""
            stating = [selection for selection in selections if selection]
            if least == most:
                return self._with_detail(least, stating)
            lengths = range(stating[0].bit_count(), stating[-1].bit_count() + 1)
            (length,) = self.rng.choices(lengths, [weights[n - 1] for n in lengths])
            return self._of_length(length, stating)

        return choose

    def _short_to_full(
        self,
        change: ObservedChange,
        plain: Sequence[int],
        relational: Sequence[Anchor],
        wanted: int,
    ) -> list[str]:
        """Writes plain and relational sentences in turn, each from the shortest to the fullest."""
        rng, (least, most) = self.rng, self.tone.detail
        captions: dict[str, None] = {}
        for attempt in range(wanted * _TRIES_PER_CAPTION):
            detail = attempt // 2 / max((wanted - 1) // 2, 1)
            if attempt >= wanted:  # a repeat or an overlong caption left a gap; short ones fit best
                detail = rng.random() ** 3
            if attempt < wanted or captions:  # the word limit goes before the tone
                detail = least + detail * (most - least)
            anchor = rng.choice(relational) if relational and (attempt % 2 or not plain) else None
            choose = partial(self._with_detail, detail)
            selection = choose(anchor.selections if anchor else plain)
            caption = self._sentence(change, selection, anchor, choose)
            if self._within_word_limit(caption):
                captions[caption] = None
                if len(captions) == wanted:
                    break
        return list(captions)

    def _with_detail(self, detail: float, selections: Sequence[int]) -> int:
        """Picks a selection whose length is `detail` of the way from shortest to fullest."""
        shortest, fullest = selections[0].bit_count(), selections[-1].bit_count()
        return self._of_length(round(shortest + detail * (fullest - shortest)), selections)

    def _of_length(self, length: int, selections: Sequence[int]) -> int:
        """Picks at random one of the selections that state `length` attributes."""
        return self.rng.choice([each for each in selections if each.bit_count() == length])

    def _sentence(
        self, change: ObservedChange, selection: int, anchor: Anchor | None, choose: Chooser
    ) -> str:
        """Returns a sentence for a change, whose referent states the attributes in `selection`.

        With an `anchor` the referent is relational. `choose` picks the attributes of the other
        phrases: the landmark, a replacement, and the partner in a swap.
        """
        slots = {"referent": self._referent(change, selection, anchor, choose)}
        if change.partner is not None:
            return self._swap_sentence(slots["referent"], bool(anchor), change.sides[1], choose)
        if (attribute := attribute_of(change.type)) and change.afterwards:
            slots["value"] = self._word(attribute, change.afterwards.value(attribute))
        if change.type == "replace" and change.afterwards:
            with_shape = [each for each in statable_selections(change.afterwards) if each & _SHAPE]
            slots["result"] = self._noun_phrase(change.afterwards, choose(with_shape))
        patterns = self.templates.written.patterns
        return self._one_of(
            [each for role in self._roles(change) for each in patterns[role]], slots
        )

    def _roles(self, change: ObservedChange) -> list[str]:
        """Returns the roles of the templates that tell a change truly."""
        if self.directions and (ways := clear_directions(change)):
            return [f"move_{way}" for way in ways]
        if not (comparative := change.comparative):
            return [change.type]
        roles = [f"{change.type}_{comparative}"]
        assert change.afterwards
        renamed = change.afterwards.value("size") != change.objects[change.target].value("size")
        # Of two sizes, the comparative already says which the new one is.
        if renamed and sum(kind == "size" for kind, _ in self.templates.written.words) > 2:
            roles.append("size")
        return roles

    def _swap_sentence(
        self, referent: str, relational: bool, partner: ObservedChange, choose: Chooser
    ) -> str:
        """Returns a sentence in which `referent` trades places with the target of `partner`.

        Beside a relation or another clause, "X and Y" would be hard to follow, and is avoided.
        """
        plain = plain_selections(partner)
        anchor = None if plain else self._anchor(list(anchors(partner)))
        other = self._referent(
            partner, choose(anchor.selections if anchor else plain), anchor, choose
        )
        patterns = self.templates.written.patterns["swap"]
        if self.joined or relational or anchor:
            joiners = {joiner.strip() for joiner in self.templates.written.joiners}
            patterns = [
                each for each in patterns if each.parts[2].strip() not in joiners
            ] or patterns
        first, second = self.rng.sample([referent, other], 2)
        return self._one_of(patterns, {"referent": first, "partner": second})

    def _anchor(self, options: Sequence[Anchor]) -> Anchor:
        """Picks one of several relations to a landmark at random."""
        return self.rng.choice(options)

    def _referent(
        self, change: ObservedChange, selection: int, anchor: Anchor | None, choose: Chooser
    ) -> str:
        """Returns a phrase for the changed object, which with an `anchor` has a landmark."""
        referent = self._noun_phrase(change.objects[change.target], selection)
        if anchor:
            stated = choose(anchor.landmark_selections)
            relation = self._word("relation", anchor.relation)
            landmark = self._noun_phrase(anchor.landmark, stated)
            parts = {"phrase": referent, "relation": relation, "landmark": landmark}
            referent = self._fill("relational", parts)
        return referent

    def _noun_phrase(self, item: CaptionObject, selection: int) -> str:
        """Returns a noun phrase for the object that states the attributes in `selection`."""
        choice, words = self.rng.choice, self.templates.words
        slots = {
            name: choice(words(name, item.attributes[bit])) if selection >> bit & 1 else ""
            for bit, name in enumerate(ATTRIBUTES)
        }
        slots["shape"] = slots["shape"] or self._word("shape", None)
        return self._fill("phrase", slots)

    def _word(self, kind: str, value: str | None) -> str:
        """Returns a random synonym for a value of an attribute or relation. None is any shape."""
        return self.rng.choice(self.templates.words(kind, value))

    def _fill(self, role: str, slots: Mapping[str, str]) -> str:
        """Returns a random template of that role, with its slots filled."""
        return self._one_of(self.templates.written.patterns[role], slots)

    def _one_of(self, patterns: Sequence[Pattern], slots: Mapping[str, str]) -> str:
        """Returns a random one of the templates, with its slots filled."""
        return self.rng.choice(patterns).fill(slots)

    def _within_word_limit(self, caption: str) -> bool:
        """Tells whether the caption is within the templates' word limit."""
        return caption.count(" ") < self.templates.limits["max_words"]


class _BriefWriter(Writer):
    """A writer that takes the shortest word and the shortest template, and draws nothing."""

    def sentences(self, change: ObservedChange) -> Iterator[str]:
        """Yields a sentence for each way to single the changed object out."""
        choosers: list[Chooser] = [itemgetter(0)]
        if change.partner is not None:  # "the cube" is shorter than "the large thing"
            choosers.append(partial(min, key=lambda each: (each & ~_SHAPE).bit_count()))
        for choose in choosers:
            for selection in plain_selections(change):
                yield self._sentence(change, selection, None, choose)
            for anchor in anchors(change):
                for selection in anchor.selections:
                    yield self._sentence(change, selection, anchor, choose)

    def _word(self, kind: str, value: str | None) -> str:
        """Returns the shortest synonym for a value."""
        return min(self.templates.words(kind, value), key=word_count)

    def _anchor(self, options: Sequence[Anchor]) -> Anchor:
        """Picks the relation with which the two phrases state the fewest attributes."""
        return min(
            options,
            key=lambda a: a.selections[0].bit_count() + a.landmark_selections[0].bit_count(),
        )

    def _one_of(self, patterns: Sequence[Pattern], slots: Mapping[str, str]) -> str:
        """Returns the shortest of the templates, with its slots filled."""
        return min((pattern.fill(slots) for pattern in patterns), key=word_count)


def _condition_role(condition: ObservedChange) -> str:
    """Returns the templates' role for a change of camera or light, with any clear direction."""
    way = max(condition.shift, key=condition.shift.__getitem__, default=None)
    return f"camera_{way}" if way and condition.shift[way] > RELATION_MARGIN else condition.type
