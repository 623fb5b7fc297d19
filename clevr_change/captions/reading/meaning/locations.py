"""Reads the places in a clause: as a start, an end, a direction, or just where the object is."""

from clevr_change.captions.reading.meaning.entities import Force
from clevr_change.captions.reading.meaning.statements import Statement
from clevr_change.captions.reading.meaning.timing import BOTH, OTHER_TIME
from clevr_change.captions.reading.syntax.phrases import Phrase
from clevr_change.captions.reading.told import AFTER, BEFORE, FORMER_SPOT, OPPOSITE_PLACES, Place
from clevr_change.core.scene import RELATIONS

_MOTIONS = ("event", "noun", "become", "take", "arrow", "put", "unknown")


def note_places(statement: Statement, moving: bool) -> None:
    """Notes each of the object's places. `moving` says that the clause tells a move."""
    clause, entity = statement.clause, statement.entity
    if clause.negated and not clause.has("same"):
        _note_left_behind(statement)
        return
    motion_at = clause.position(*_MOTIONS) or 0
    for k in statement.own:
        phrase = clause.phrases[k]
        if phrase.tag == "elsewhere" and _is_news(statement, statement.timeline.of(k), later=True):
            entity.tell("move", Force.IMPLIED)
        if phrase.tag != "place" or phrase.role == "like" or _is_of_another(statement, k):
            continue
        leads_on = any(p.tag == "arrow" for p in clause.phrases[k + 1 :])
        if any(place.relation == FORMER_SPOT for place in phrase.places):
            entity.locate(phrase.places, AFTER)
            entity.tell("move")
        elif not moving and _is_faced(statement, k):
            continue
        elif phrase.role == "instead_of":
            _note_former_place(statement, phrase, moving)
        elif _picks_out(statement, k, moving) and not leads_on:
            entity.locate(phrase.places, None)
        elif phrase.role == "from" or clause.has("no_longer") or leads_on:
            entity.locate(phrase.places, BEFORE)
        elif (moving and (k > motion_at or phrase.role)) or _adds_a_way(statement, phrase):
            _note_destination(statement, phrase)
        else:
            _note_state(statement, phrase, statement.timeline.of(k))


def _is_faced(statement: Statement, k: int) -> bool:
    """Tells whether the place at `k` is the way that an object turned: "rotated to the left"."""
    clause, phrase = statement.clause, statement.clause.phrases[k]
    is_way = phrase.role in ("to", "toward", "from") or phrase.form == "bare"
    faces = any(p.text in ("face", "faces", "facing") for p in clause.phrases[:k])
    return is_way and "rotation" in statement.entity.events and (faces or k > statement.verb_at)


def _adds_a_way(statement: Statement, phrase: Phrase) -> bool:
    """Tells whether "a bit back" or "and to the right" goes on about a move that has been told."""
    clause = statement.clause
    is_fragment = clause.opener in ("and", "comma") and statement.position < 0
    is_way = phrase.form == "bare" or (phrase.form == "plain" and phrase.role == "to")
    has_moved = "move" in statement.entity.events and statement.timeline.time != BEFORE
    return is_fragment and is_way and has_moved


def _note_former_place(statement: Statement, phrase: Phrase, moving: bool) -> None:
    """Notes the move in "it is on the left instead of on the right"."""
    if not moving and not statement.indefinite:
        time = BEFORE if statement.timeline.time == BEFORE else AFTER
        statement.entity.locate(phrase.places, OTHER_TIME[time])
        statement.entity.tell("move", Force.IMPLIED)


def _is_of_another(statement: Statement, k: int) -> bool:
    """Tells whether the place at `k` is that of another object: "it hides the cube on the left"."""
    clause = statement.clause
    last = clause.phrases[k - 1]
    if clause.has("trade_places.swap"):
        named = (j for j in reversed(range(k)) if clause.phrases[j].tag == "object")
        return next(named, statement.position) != statement.position
    if not k or last.tag != "object" or k - 1 == statement.position:
        return False
    return last.role in ("like", "as") or clause.has("hidden", "act", "have", "same", "unknown")


def _note_left_behind(statement: Statement) -> None:
    """Notes the places that pick out the object of a negated clause, and no others."""
    for k in statement.own:
        if statement.clause.phrases[k].tag == "place" and k < statement.verb_at:
            statement.entity.locate(statement.clause.phrases[k].places, None)


def _picks_out(statement: Statement, k: int, moving: bool) -> bool:
    """Tells whether the place at `k` says which object is meant: "the cube on the left moved"."""
    clause, position = statement.clause, statement.position
    if statement.indefinite or position < 0 or (moving and clause.phrases[k].role == "toward"):
        return False
    if position < k < statement.verb_at:
        return True
    if not statement.follows_verb or position != k - 1 or clause.phrases[k].role == "from":
        return False
    # In "someone moved the cube on the left to the right", only the last place is a goal.
    has_goal = any(phrase.tag == "place" for phrase in clause.phrases[k + 1 :])
    return not moving or has_goal or (clause.has("noun") and not clause.phrases[k].role)


def _note_destination(statement: Statement, phrase: Phrase) -> None:
    """Notes a place after a verb of motion. "To the left" is a way, and "to the left side" not."""
    entity = statement.entity
    is_side = all(place.relation in RELATIONS for place in phrase.places)
    is_way = phrase.form == "bare" or (phrase.form == "plain" and phrase.role == "to" and is_side)
    if phrase.role != "toward" and not is_way:
        entity.locate(phrase.places, AFTER)
        return
    entity.steer(phrase.places)
    starts = [p for p in statement.clause.find("place") if p.role == "from" and p.form != ""]
    for way in phrase.places if starts else ():  # "from left to right" gives no start
        start = Place(OPPOSITE_PLACES.get(way.relation, ""), time=BEFORE)
        entity.places = [place for place in entity.places if place != start]


def _note_state(statement: Statement, phrase: Phrase, time: str | None) -> None:
    """Notes where the object is said to be. Said of one picture alone, that can imply a move."""
    clause, entity = statement.clause, statement.entity
    if time == BOTH or clause.has("still", "remain"):
        time = None
    if phrase.role == "toward" and not phrase.text.startswith("toward"):  # "further left"
        if time == AFTER and not statement.indefinite:
            entity.steer(phrase.places)
            if not clause.has("seem", "appear", "hidden") or clause.has("now"):
                entity.tell("move", Force.IMPLIED if statement.timeline.stated else Force.FAINT)
        elif statement.timeline.stated == BEFORE and statement.position >= 0:
            entity.tell("move", Force.FAINT)  # "earlier it lay further back"
        elif time is None and clause.has("be") and not statement.indefinite:
            entity.steer(phrase.places if "move" in entity.events else ())
            if clause.topic or statement.contrasted:
                entity.tell("move", Force.IMPLIED)
        return
    entity.locate(phrase.places, time)
    if _is_news(statement, time):
        entity.tell("move", Force.IMPLIED)
    elif clause.has("formerly") and not statement.indefinite and clause.opener != "which":
        entity.tell("move", Force.FAINT)


def _is_news(statement: Statement, time: str | None, later: bool = False) -> bool:
    """Tells whether a place is given as news: "it is now on the left".

    With `later`, it is enough that the clause speaks of the later picture.
    """
    clause = statement.clause
    if time != AFTER or statement.indefinite or statement.entity.mention.new:
        return False
    stressed = later or clause.has("now", "become.after") or statement.contrasted
    return stressed and not clause.has(
        "hidden", "seem", "appear", "present", "value", "show", "act"
    )
