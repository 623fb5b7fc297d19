"""Reads the clauses that say that something has not changed."""

from collections.abc import Sequence

from clevr_change.captions.reading.meaning.entities import Entity
from clevr_change.captions.reading.meaning.statements import TYPE_OF_ASPECT
from clevr_change.captions.reading.syntax.clauses import Clause
from clevr_change.captions.reading.told import COMPARATIVES, Denial

_TYPE_OF_TAG = {"new": "add", "absent": "drop", "replace": "replace", "trade_places": "move"}
_TYPE_OF_TAG |= {"different": "change", "elsewhere": "move"}
_SHADES = ("shade", "shades", "tone", "tones", "brightness", "lightness")
_TELLING = ("event", "noun", "become", "lose", "absent", "replace", "no_longer", "new", "arrow")


def denied_types(clause: Clause) -> frozenset[str] | None:
    """Returns the types of change that a clause denies (empty for all), or None if it has none."""
    named = _negated_changes(clause) if clause.negated else _things_kept(clause)
    if named is None:
        return None
    aspects = clause.find("aspect") or [p for p in clause.topic if p.tag == "aspect"]
    named |= {phrase.meaning for phrase in aspects}
    named |= {"shade" for phrase in aspects if phrase.text in _SHADES}
    joined = (TYPE_OF_ASPECT.get(name, name) for name in named - {"count", "change"})
    types = {change_type for each in joined for change_type in each.split("_or_")}
    return frozenset(types | ({"add", "drop"} if "count" in named else set()))


def _negated_changes(clause: Clause) -> set[str] | None:
    """Returns the changes that a negated clause names, or None if it names none."""
    named = {phrase.meaning for phrase in clause.find("event", "noun")}
    if not named and (clause.has("same") or clause.marked("same")):
        return None  # "not the same"
    named |= {meaning for tag, meaning in _TYPE_OF_TAG.items() if clause.has(tag)}
    if clause.has("trade_places.swap"):
        named = named - {"move"} | {"swap"}
    if degrees := _comparatives(clause):
        return named | {COMPARATIVES[degree] for degree in degrees}
    if any(m.new and not m.foreign for m in clause.mentions) and not clause.has("time.before"):
        named.add("add")  # but "the new cube was not there before" denies nothing
    if clause.marked("different") or clause.marked("new", "aspect"):
        named.add("change")
    if clause.has("take", "lose", "put") and not clause.has("value", "aspect"):
        named.add("drop" if clause.has("take.away", "lose") else "add")
    elif clause.has("become", "lose"):
        named |= {name for p in clause.find("value") for name in p.sense.attributes} or {"change"}
    return named if named or _is_bare_no(clause) else None


def _comparatives(clause: Clause) -> frozenset[str]:
    """Returns the ways, such as `larger`, in which a clause compares an object with what it was."""
    if any(phrase.role == "like" for phrase in clause.find("object")):
        return frozenset()
    return frozenset(d for p in clause.phrases for d in p.sense.degrees if d in COMPARATIVES)


def _things_kept(clause: Clause) -> set[str] | None:
    """Returns the aspects that a clause says stay the same, or None if it says no such thing."""
    values = {name for phrase in clause.find("value") for name in phrase.sense.attributes}
    if clause.has("arrow") and _leads_to_the_same(clause):
        return values or ({"drop"} if clause.has("there", "present") else set())
    if clause.has(*_TELLING, "different", "now", "trade_places.swap") or _comparatives(clause):
        return None
    if clause.has("remain", "still") and values and not clause.has("place"):
        return values
    if _is_still_there(clause):
        return {"drop"}
    if (
        clause.has("still")
        and clause.has("place")
        and clause.has_only("object", "be", "place", "away")
    ):
        return {"move"}
    if not clause.has("same"):
        marked = [phrase for phrase in clause.phrases if "same" in phrase.marks]
        if all(p.mention and p.mention.count == 1 for p in marked):
            return None  # "the same cube is blue"
        has_news = any("same" not in phrase.marks for phrase in clause.find("value"))
        if has_news or any(m.article == "a" and m.specific for m in clause.mentions):
            return None
    return values | {phrase.meaning for phrase in clause.find("same", "value") if phrase.meaning}


def _leads_to_the_same(clause: Clause) -> bool:
    """Tells "metal → metal" and "cube → unchanged"."""
    if clause.has("event", "now"):
        return False
    senses = [phrase.sense.attributes for phrase in clause.find("value")]
    return clause.has("same", "still") or (len(senses) == 2 and senses[0] == senses[1])


def _is_still_there(clause: Clause) -> bool:
    """Tells "it is still there" and "it is still present"."""
    stays = clause.has("still") and clause.has("there", "present")
    return stays and clause.has_only("object", "be", "there", "present", "time", "picture")


def _is_bare_no(clause: Clause) -> bool:
    """Tells whether a clause is just "nothing", or "Colors: no"."""
    if clause.names_an_object or clause.opener == "where":
        return False
    says_nothing = any(p.text == "nothing" or p.is_a("none", "object.else") for p in clause.phrases)
    is_bare = clause.has_only("object", "none", "no", "aspect", "show", "have", "someone")
    return is_bare and (says_nothing or clause.has("aspect"))


class Denials:
    """Collects an answer's denials, and tells whether they amount to "nothing changed"."""

    def __init__(self, *, graded: bool) -> None:
        """Without `graded`, no size can change, and so it says little that none did."""
        self._graded = graded
        self._firm_in = -1  # the sentence of the last denial, if that was firm
        self.firm: list[Denial] = []
        """Those that a told change would contradict."""
        self._overall = ""
        self._of_the_rest = ""
        self._latest = ""
        self._objects = 0
        self._of_some = False
        self._types: set[str] = set()
        self._of_all = False
        self._is_final = False

    def add(self, clause: Clause, types: frozenset[str], themes: Sequence[Entity]) -> None:
        """Notes a denial of some types of change, for its `themes` or else for all objects."""
        words = self._latest = clause.text
        mentions = [entity.mention for entity in themes]
        of_others = any(mention.other for mention in mentions)
        of_others |= clause.marked("other") or clause.marked("new", "noun")
        # "Nothing else differs either" follows no change, and "nothing about the cube" is general.
        self._of_all |= clause.has("either") or any(m.article == "no" for m in mentions[:-1])
        # "Nothing was rotated or resized" is as firm of the second as of the first.
        goes_on = self._graded and clause.opener == "or" and self._firm_in == clause.sentence
        firm = not of_others and (_is_firm(clause) or (goes_on and not clause.has_subject))
        self._firm_in = clause.sentence if firm else -1
        if specific := [entity for entity in themes if entity.specific]:
            self._objects += sum(entity.mention.count for entity in specific)
            self._of_some = True
            for entity in specific:
                entity.unchanged |= not types and firm
                entity.retract(types)
                if firm and entity.single:
                    self.firm.append(Denial(words, types, entity.phrase(), _comparatives(clause)))
        elif of_others:
            self._of_the_rest = words
        elif clause.has("place") or (clause.narrowed and not types):  # "no change at the back"
            self._of_all = True
        else:
            # "The colors are the same" leaves too much open, and "they have as many" describes.
            idle = set() if self._graded else {"size"}
            idle = {"add", "drop"} if clause.has("aspect.count") else idle
            self._types |= types - idle - ({"shade"} if "color" in types else set())
            self._of_all |= len(self._types) > 1 or clause.has("same.move")
            self._of_all |= clause.marked("same", "aspect.move")
            is_scene = clause.marked("same", "aspect.layout", "object", "picture")
            self._overall = words if not types or is_scene else self._overall
            self._is_final |= not (types or clause.qualified or clause.marked("same", "object"))
            if (
                firm
                and not clause.narrowed
                and not any(m.numbered or m.is_pronoun for m in mentions)
            ):
                self.firm.append(Denial(words, types, None, _comparatives(clause)))

    def in_both(self) -> None:
        """Notes that something is found in both pictures. That denies no change by itself."""
        self._of_all = True

    def explained(self, words: str) -> None:
        """Notes that something that looks like a change is put down to the camera or the light."""
        self._latest = self._latest or words

    def only_the_view(self, words: str) -> None:
        """Notes that the answer calls the camera or the light the only difference."""
        self._overall, self._is_final = self._overall or words, True

    @property
    def overall(self) -> bool:
        """Whether the answer says of the scene as a whole, firmly or not, that it is the same."""
        return bool(self._overall)

    @property
    def final(self) -> bool:
        """Whether it says so with no exception, and not just "they have the same objects"."""
        return self._is_final

    @property
    def outright(self) -> bool:
        """Whether the answer firmly says that no object has changed, or that none has moved."""
        return any(d.object is None and (not d.types or "move" in d.types) for d in self.firm)

    def no_change(self, remarked: bool) -> str:
        """Returns the words that say that nothing changed, if any.

        After a remark on the camera (`remarked`) or on an unchanged object, "everything else is the
        same" says so too.
        """
        if self._overall or (self._of_the_rest and (remarked or self._of_some)):
            return self._overall or self._of_the_rest
        return self._latest if self._of_all or self._objects >= 2 or remarked else ""


def _is_firm(clause: Clause) -> bool:
    """Tells whether a denial is meant in full, and is not just "they look much the same"."""
    if (
        clause.qualified
        or clause.explained
        or clause.has("seem", "appear", "aspect.layout", "aspect.count", "that", "scenery")
    ):
        return False
    if clause.opener in ("which", "where") or any(
        p.text in ("would", "could") for p in clause.phrases
    ):
        return False
    if clause.phrases[0].tag == "not" and not clause.phrases[0].end:  # "rather than a move"
        return False
    if clause.phrases[0].text == "without" or _is_still_there(clause):
        return clause.has("aspect", "still")
    is_about_something = clause.has("object", "picture", "time", "aspect", "noun", "there")
    return is_about_something and clause.has("same", "event", "noun", "different", "value")
