"""Reads how far and which way an object is said to have turned."""

from clevr_change.captions.reading.meaning.reference import Entities
from clevr_change.captions.reading.meaning.statements import Statement
from clevr_change.captions.reading.told import Turn

_RECALLED = 8  # objects named earlier


def note_turn(statement: Statement, entities: Entities) -> None:
    """Notes "clockwise" and "by 30 degrees". If no object is named, they add to the last turn."""
    clause, entity = statement.clause, statement.entity
    if clause.negated or not clause.has("spin", "angle"):
        return
    if not entity.specific:
        turned = (e for e in entities.all[: -_RECALLED - 1 : -1] if "rotation" in e.events)
        entity = next((each for each in turned if each.specific), entity)
    angles = [float(phrase.meaning) for phrase in clause.find("angle")]
    if len(angles) == 2:  # "from 10 degrees to 40 degrees"
        angles = [abs(angles[1] - angles[0])]
    for phrase in clause.find("spin"):
        entity.turn(Turn(way=phrase.meaning))
    for angle in angles:
        entity.turn(Turn(degrees=angle))
    if clause.has("event.move", "event.change") and not clause.has("place"):
        entity.events.pop("move", None)  # "it shifted 30 degrees clockwise"
        entity.tell("rotation")
