"""Reads the colours, materials and sizes in a clause, and whether each is the old or the new."""

from dataclasses import replace

from clevr_change.captions.reading.meaning.doubts import has_unknown_predicate
from clevr_change.captions.reading.meaning.entities import Entity, Force
from clevr_change.captions.reading.meaning.statements import Statement
from clevr_change.captions.reading.meaning.timing import BOTH, OTHER_TIME
from clevr_change.captions.reading.syntax.phrases import Phrase
from clevr_change.captions.reading.told import AFTER, BEFORE, COMPARATIVES, TINTS
from clevr_change.captions.reading.vocabulary import Sense

_TURNING = (
    "become",
    "replace",
    "arrow",
    "event.change",
    "event.color",
    "event.material",
    "event.size",
    "event.move",
    "event.add",
)


def note_values(statement: Statement, gleam: Sense) -> None:
    """Notes each value of the clause on the entity. `gleam` is what highlights say of an object."""
    clause, entity = statement.clause, statement.entity
    for k, phrase in enumerate(clause.phrases):
        if not phrase.is_a("value", "gleam") or _is_beside_the_point(statement, phrase):
            continue
        sense = replace(gleam, faint=True) if phrase.tag == "gleam" else phrase.sense
        time, force = _time_and_force(statement, k)
        if COMPARATIVES.keys() & sense.degrees:
            sense = _without_comparatives(sense)
            if _only_names_the_color(entity, phrase.sense, force):
                time, force = None, Force.NONE
        # One highlight more or less says little of a material.
        most = Force.STATED if phrase.tag == "value" else Force.IMPLIED
        most = Force.FAINT if phrase.tag == "gleam" and "a" in phrase.marks else most
        force = min(force, most)
        if _is_lost(statement, phrase):
            note_lost(entity, sense, AFTER, most)
        elif not phrase.end and time == BEFORE and not clause.has("event", "become"):
            # "All are shiny now. Before, the cube was not."
            if clause.negated:
                note_lost(entity, sense, BEFORE, Force.IMPLIED)
            else:
                entity.note(sense, BEFORE, Force.IMPLIED)
        elif "no" in phrase.marks or _is_negated(statement, k):
            if time in OTHER_TIME and (phrase.tag == "value" or not clause.has("value")):
                lacking = Sense(sense.opposite, faint=sense.faint)
                entity.note(lacking, time, min(force, Force.IMPLIED))
        elif time in OTHER_TIME and _is_only_then(statement):
            note_lost(entity, sense, OTHER_TIME[time], Force.STATED)
        elif time == BOTH or clause.has("still", "remain") or "same" in phrase.marks:
            entity.note(sense, None)
        elif phrase.tag == "value" or not clause.has("value"):
            entity.note(sense, time, force)


def note_lost(entity: Entity, sense: Sense, time: str, force: Force) -> None:
    """Notes that an object has a value in one picture, and lacks it in that of `time`."""
    if force > Force.FAINT:
        entity.note(sense, OTHER_TIME[time])
    entity.note(Sense(sense.opposite, faint=sense.faint), time, force)
    for name in sense.attributes.keys() & {"color", "material"}:
        entity.tell(name, force)


def _without_comparatives(sense: Sense) -> Sense:
    """Returns what "a darker red" says besides "darker", which `note_degrees` reads."""
    tints = [tint for tint, degree in TINTS.items() if degree in sense.degrees]
    degrees = tuple(tints) if "color" in sense.attributes else ()
    hints = {name: values for name, values in sense.hints.items() if name != "size"}
    return replace(sense, hints=hints, degrees=degrees)


def _only_names_the_color(entity: Entity, sense: Sense, force: Force) -> bool:
    """Tells whether the "red" of "a darker red" is the colour that the object had before too."""
    if sense.attributes.keys() != {"color"} or set(TINTS.values()).isdisjoint(sense.degrees):
        return False
    old = entity.states()[0].get("color")
    return not old.isdisjoint(sense.attributes["color"]) if old else force < Force.IMPLIED


def _is_beside_the_point(statement: Statement, phrase: Phrase) -> bool:
    """Tells whether a value is only a comparison ("like gold"), or how large a thing looks."""
    sense = phrase.sense
    if phrase.role == "like":
        return "material" not in sense.attributes
    is_size = phrase.tag == "value" and {*sense.attributes, *sense.hints} == {"size"}
    is_size &= not (statement.graded and statement.clause.has("event", "become"))
    return is_size and statement.clause.has("seem", "appear", "aspect.move")


def _is_lost(statement: Statement, phrase: Phrase) -> bool:
    """Tells "it lost its shine", "it is no longer red" and "its shine is gone"."""
    clause = statement.clause
    goes = statement.is_of_value and clause.has("absent", "event.drop", "noun.drop")
    has_ended = clause.has("lose", "no_longer") or (clause.negated and clause.has("now", "same"))
    is_not_kept = clause.negated and clause.verb_at is None and "its" in phrase.marks
    return (goes or has_ended or is_not_kept) and phrase.role not in ("to", "with")


def _is_only_then(statement: Statement) -> bool:
    """Tells "it is shiny only in the first picture"."""
    phrases = statement.clause.phrases
    at = statement.clause.position("only")
    return at is not None and at + 1 < len(phrases) and phrases[at + 1].tag == "time"


def _is_negated(statement: Statement, position: int) -> bool:
    """Tells whether a negation reaches the value at `position`."""
    clause = statement.clause
    at = clause.position("not")
    return clause.negated and (at is None or at < position)


def _time_and_force(statement: Statement, k: int) -> tuple[str | None, Force]:
    """Returns when the object has the value at position `k`, and how firmly that is a change."""
    clause, phrase = statement.clause, statement.clause.phrases[k]
    time, later = statement.timeline.of(k), clause.phrases[k + 1 :]
    if phrase.role == "instead_of":
        return OTHER_TIME[time if time in OTHER_TIME else AFTER], Force.IMPLIED
    if phrase.role == "from":
        return BEFORE, Force.IMPLIED
    goals = (p for p in later if p.tag == "value" and p.role == "to" and not p.sense.faint)
    leads_on = any(goals) or any(p.tag == "arrow" for p in later)
    if "old" in phrase.marks or (leads_on and phrase.role != "to"):
        return BEFORE, Force.NONE
    is_announced = clause.marked("new", "aspect") and len(clause.find("value")) == 1
    is_announced &= phrase.role == ""  # "it has a new color: blue"
    if phrase.role == "to" or "new" in phrase.marks or is_announced:
        return AFTER, Force.STATED
    if clause.has(*_TURNING) and statement.timeline.stated != BEFORE:
        return _beside_a_verb_of_change(statement, k)
    if k > statement.verb_at and clause.has("have", "be.past") and has_unknown_predicate(clause):
        return AFTER, Force.IMPLIED  # "it has been redone in blue"
    if time != BEFORE and any(p.text == "instead" for p in later):
        return AFTER, Force.IMPLIED
    if time is None and any(p.role == "instead_of" for p in later):
        return AFTER, Force.IMPLIED
    return time, _force_of_state(statement, time)


def _beside_a_verb_of_change(statement: Statement, k: int) -> tuple[str | None, Force]:
    """Returns the time and force of a value that has no preposition: "it turned blue"."""
    clause, phrase = statement.clause, statement.clause.phrases[k]
    is_subject = k < statement.verb_at
    if clause.has("replace"):  # "red was replaced with blue", "blue has replaced red"
        has_agent = any(p.role == "with" for p in clause.find("value"))
        is_new = phrase.role == "with" if has_agent else is_subject and not clause.has("be")
        return (AFTER, Force.STATED) if is_new else (BEFORE, Force.NONE)
    if clause.has("event.add", "event.move") and not statement.is_of_value:
        return None, Force.NONE
    if is_subject and phrase.marks & {"its", "the"} and clause.has("event", "become"):
        return BEFORE, Force.NONE
    return AFTER, Force.NONE if phrase.role == "with" else Force.STATED


def _force_of_state(statement: Statement, time: str | None) -> Force:
    """Returns how firmly "it is blue" tells a change, by the words of time around it."""
    clause = statement.clause
    if clause.has("formerly") or (time == AFTER and (clause.has("now") or statement.contrasted)):
        return Force.IMPLIED
    if time == statement.timeline.stated == AFTER and not statement.indefinite:
        # "It is blue in the second image" stresses the picture more than the other order does.
        return Force.IMPLIED if statement.after_verb("time") else Force.FAINT
    return Force.NONE
