"""Reads the changes that a clause names outright: "was removed", "changed its color", "is new"."""

from collections.abc import Callable

from clevr_change.captions.claims import UNSPECIFIED
from clevr_change.captions.reading.meaning.entities import Force
from clevr_change.captions.reading.meaning.statements import TYPE_OF_ASPECT, Statement
from clevr_change.captions.reading.meaning.timing import BOTH
from clevr_change.captions.reading.syntax.clauses import ADVERBS
from clevr_change.captions.reading.told import AFTER, BEFORE

_AFTER_APPEARING = (
    "place",
    "time",
    "picture",
    "scenery",
    "object",
    "in_its_place",
    "there",
    "away",
)


def note_events(statement: Statement) -> set[str]:
    """Notes on the entity each change that the clause names, and returns their types."""
    clause, entity = statement.clause, statement.entity
    named = _named_by_words(statement)
    changing = statement.changing or "change" in named or clause.has("replace", "lose")
    named |= _changed_aspects(statement, changing)
    named |= {change_type for change_type, rule in _CONSTRUCTIONS if rule(statement)}
    types = {TYPE_OF_ASPECT.get(name, name) for name in named - {"change", "count"}}
    if clause.has("seem", "aspect.move") and not (statement.graded and clause.has("event")):
        types -= {"size"}
    if clause.has("trade_places.swap"):  # which `note_swap` reads
        types, changing = types - {"move"}, False
    for change_type in sorted(types):
        entity.tell(change_type)
    if changing and not types and not clause.has("lose"):
        entity.tell(UNSPECIFIED)
    if (mention := statement.mention) and mention.new and not clause.negated:
        # "The first image has an extra cube" tells a drop.
        is_gone = statement.timeline.stated == BEFORE and statement.indefinite
        is_gone &= not clause.has("absent")
        entity.tell(
            "drop" if is_gone else "add", Force.STATED if statement.indefinite else Force.IMPLIED
        )
    _note_topic(statement)
    return types


def _named_by_words(statement: Statement) -> set[str]:
    """Returns what the clause's verbs and nouns of change say of its object."""
    clause = statement.clause
    named = {phrase.meaning for phrase in clause.find("event", "noun")} - {"change"}
    of_looks = clause.has("aspect.color", "aspect.material") or clause.has("value")
    values = clause.find("value")
    of_looks &= not values or any(p.role in ("from", "to") for p in values)
    if "move" in named and of_looks and not clause.has("place", "aspect.move"):
        named = named - {"move"} | {"change"}  # "its colour shifted to blue"
    if statement.is_of_value and named & {"add", "drop"}:
        named -= {"add", "drop"}
    return named


def _changed_aspects(statement: Statement, changing: bool) -> set[str]:
    """Returns the aspects that the clause calls new or different, or says to have changed."""
    clause, changed = statement.clause, set()
    for phrase in clause.find("aspect", "value"):
        if not phrase.meaning or phrase.role in ("like", "as"):
            continue
        if "same" in phrase.marks:
            differs = clause.negated
        elif phrase.marks & {"new", "different", "another"}:
            # "The balls each have a different color" compares them with each other.
            is_of_one = phrase.form != "plural" and statement.entity.single
            is_varied = phrase.role in ("of", "with")
            differs = is_of_one or (statement.timeline.stated == AFTER and not is_varied)
        else:
            differs = changing and phrase.tag == "aspect" and "old" not in phrase.marks
        if differs:
            changed.add(phrase.meaning)
    return changed


def _has_left_its_place(statement: Statement) -> bool:
    """Tells "it is not where it was", and "they traded places"."""
    clause = statement.clause
    has_left = clause.negated or clause.has("no_longer")
    return clause.has("trade_places") or (has_left and clause.has("same.move"))


def _is_called_new(statement: Statement) -> bool:
    """Tells "the cube is new"."""
    return statement.clause.has("new") and not statement.clause.has("value")


def _appears(statement: Statement) -> bool:
    """Tells whether "appear" means that the object comes, and not that it seems or is seen."""
    clause, entity = statement.clause, statement.entity
    at = clause.position("appear")
    if at is None or clause.negated or clause.has("no_longer"):
        return False
    verb, rest = clause.phrases[at], clause.phrases[at + 1 :]
    if verb.form == "past" and clause.has("have") and not clause.has("value", "seem", "same"):
        return True
    if statement.timeline.time in (BEFORE, BOTH):
        return False
    if not all(phrase.is_a(*_AFTER_APPEARING, *ADVERBS) for phrase in rest):
        return False
    if not rest and clause.line[verb.end : verb.end + 2].strip().isalpha():
        return statement.indefinite  # a word that was dropped follows, such as "darker"
    if statement.indefinite:
        return entity.single or verb.form == "past"
    return entity.single and not clause.has("place", "still")


def _is_put_there(statement: Statement) -> bool:
    """Tells whether "placed" tells of someone's act, and not just of where a thing is."""
    clause = statement.clause
    if not any(p.form != "ing" for p in clause.find("put")) or clause.has("show", "hidden"):
        return False
    by_someone = clause.has("someone") or (statement.follows_verb and not clause.has("be"))
    was_done = clause.has("have", "be.past") or any(p.text == "been" for p in clause.find("be"))
    was_done |= clause.opener == "and" and clause.phrases[0].text in ("put", "set")
    if not (by_someone or was_done) or statement.timeline.stated == BEFORE:
        return False
    is_further = statement.entity.mention.other and statement.entity.mention.article == "a"
    if statement.indefinite or is_further or not clause.has("place", "elsewhere", "aspect.move"):
        return statement.entity.events.keys() <= {UNSPECIFIED}
    statement.entity.tell("move", Force.IMPLIED)
    return False


def _is_gained(statement: Statement) -> bool:
    """Tells "the scene has gained a cube"."""
    return statement.follows_verb and statement.indefinite and statement.clause.has("become.gain")


def _is_lost(statement: Statement) -> bool:
    """Tells "the scene has lost a cube"."""
    clause = statement.clause
    is_object = statement.follows_verb or any(p.role == "of" for p in clause.find("object"))
    return is_object and clause.has("lose") and not clause.has("value", "aspect", "gleam")


def _is_taken_away(statement: Statement) -> bool:
    """Tells "someone took the cube away", with any verb of carrying, known or not."""
    clause = statement.clause
    if any(p.role in ("to", "toward") for p in clause.find("place")) or clause.has(
        "value", "aspect"
    ):
        return False
    is_carried = clause.has("take") or (clause.has("unknown") and _has_unknown_act(statement))
    goes_off = clause.has("away") or any(p.role == "from" for p in clause.find("picture", "time"))
    if clause.has("someone") and clause.has("take.away") and not goes_off:
        statement.entity.tell("drop", Force.IMPLIED)  # or it was taken and painted
    return is_carried and goes_off


def _has_unknown_act(statement: Statement) -> bool:
    """Tells whether the clause's main verb is an unknown one in the past."""
    clause = statement.clause
    if clause.has("event", "become", "stand", "show", "hidden", "seem", "same", "act"):
        return False
    return any(phrase.form == "past" for phrase in clause.find("unknown"))


def _travels(statement: Statement) -> bool:
    """Tells a move by its route: "it went from the left to the right", "it sidled toward it"."""
    clause = statement.clause
    places = statement.after_verb("place", "elsewhere")
    if not places or clause.has("value", "absent", "seem") or statement.indefinite:
        return False
    roles = {place.role for place in places}
    if clause.has("arrow") or {"from", "to"} <= roles:
        return statement.entity.single
    if clause.has("event.drop", "noun.drop"):
        return False
    routed = any(
        p.role in ("from", "toward") or (p.role == "to" and p.form != "relation") for p in places
    )
    if clause.has("become", "take") and not clause.has("become.make", "become.gain"):
        directed = "to" in roles or any(p.form == "bare" or p.tag == "elsewhere" for p in places)
        directed |= any(phrase.text == "brought" for phrase in clause.find("take"))
        return routed or directed or (clause.has("become.after") and clause.has("have"))
    return routed and (statement.changing or _has_unknown_act(statement))


def _turns_up(statement: Statement) -> bool:
    """Tells "a cube has sprouted on the left": an unknown act of a new object, at some place."""
    clause = statement.clause
    if not (statement.indefinite and _has_unknown_act(statement) and statement.entity.specific):
        return False
    places = clause.find("place")
    was_done = clause.has("have", "someone") and not clause.has("away", "show")
    return was_done and bool(places) and not any(p.role in ("from", "toward") for p in places)


_CONSTRUCTIONS: tuple[tuple[str, Callable[[Statement], bool]], ...] = (
    ("add", _is_called_new),
    ("add", _appears),
    ("add", _is_put_there),
    ("add", _is_gained),
    ("add", _turns_up),
    ("drop", _is_lost),
    ("drop", _is_taken_away),
    ("move", _has_left_its_place),
    ("move", _travels),
)
"""The ways to tell a type of change that take more than one word, each with its test."""

_TOPIC_TYPES = {"absent": "drop", "new": "add", "object": "add"}


def _note_topic(statement: Statement) -> None:
    """Notes the change that a label names, as in "Added: a cube sits on the left"."""
    topic = statement.clause.topic
    aspects = [TYPE_OF_ASPECT.get(p.meaning, p.meaning) for p in topic if p.tag == "aspect"]
    for phrase in topic if statement.entity.single else ():
        if phrase.is_a("event", "noun", "absent", "new") or (phrase.mention and phrase.mention.new):
            named = _TOPIC_TYPES.get(phrase.tag, phrase.meaning)
            named = aspects[0] if named == "change" and aspects else named
            if named not in ("change", "count"):
                statement.entity.tell(
                    named, Force.FAINT if phrase.form == "plural" else Force.IMPLIED
                )
