"""Finds the object that a mention refers back to, among those that an answer has named."""

from collections.abc import Sequence
from dataclasses import replace

from clevr_change.captions.reading.meaning.entities import Entity
from clevr_change.captions.reading.syntax.phrases import Mention
from clevr_change.captions.reading.told import AFTER, Attributes, Place
from clevr_change.captions.reading.vocabulary import Sense

_MEMBERS = 6  # objects among which a group and its members are looked for
_OTHER_SIZE: dict[tuple[str, ...], tuple[str, ...]] = {
    ("large",): ("small",),
    ("small",): ("large",),
}
_REMEMBERED = 40  # objects that a mention can refer back to


class Entities:
    """All that an answer has named so far."""

    def __init__(self) -> None:
        self.all: list[Entity] = []
        self.focus: Entity | None = None
        """The one that "it" would mean."""
        self._last_noun: Mention | None = None

    def new(self, mention: Mention, time: str | None = None) -> Entity:
        """Returns a new entity for a mention, whose attributes hold at `time`."""
        entity = Entity(mention)
        entity.note(self.sense_of(mention), time)
        entity.locate(mention.places, None)
        self.all.append(entity)
        return entity

    def sense_of(self, mention: Mention) -> Sense:
        """Returns a mention's attributes. "The red one" borrows from the last noun before it."""
        model, own = self._last_noun, mention.sense
        if "shape" in own.attributes and not mention.foreign:
            self._last_noun = mention
        if (
            not mention.elliptic
            or model is None
            or not (
                mention.specific or mention.other or mention.article == "the" or model.count > 1
            )
        ):
            return own
        borrowed = model.sense.attributes
        if model.count > 1:  # "two red cubes, a big one and ..."
            hints = {**self._told_of_group(), **borrowed, **own.hints}
            is_picked_by_place = mention.places and not own.attributes
            shared = borrowed if is_picked_by_place else {"shape": borrowed["shape"]}
            return Sense({**shared, **own.attributes}, hints, degrees=own.degrees)
        if mention.other and mention.article == "a":  # "another one", "a twin"
            kind = {name: borrowed[name] for name in ("color", "shape") if name in borrowed}
            return Sense({**kind, **own.attributes}, own.hints, degrees=own.degrees)
        hinted = {"shape": borrowed["shape"]} if own.attributes else borrowed
        return Sense(own.attributes, {**hinted, **own.hints}, degrees=own.degrees)

    def named(
        self,
        mention: Mention,
        places: Sequence[Place] = (),
        time: str | None = None,
        *,
        changing: bool = False,
    ) -> Entity:
        """Returns the entity that a mention means: an earlier one if just one fits, or a new one.

        `places` are those that pick its object out, and `time` is when its attributes hold. With
        `changing`, the mention opens a further change, so it is of an object that has none yet.
        """
        if mention.elliptic and mention.other and mention.article == "the" and mention.count == 1:
            return self.the_other(self.focus) or self.new(mention, time)
        entity = self._antecedent(mention, [*mention.places, *places])
        if entity is None or (changing and entity.is_told_of):
            return self.new(mention, time)
        sense = self.sense_of(mention)
        if time or not entity.agrees(sense.attributes, wholly=True):
            entity.note(sense, time)
        entity.locate(mention.places, None)
        return entity

    def the_other(self, one: Entity | None) -> Entity | None:
        """Returns what "the other" means beside `one`, after "two cubes, a red one and a blue one".

        It is None if the answer has not just spoken of a pair.
        """
        group, members = self._group()
        if one is None or group is None or group.mention.count != 2:
            return None
        kept = one.mention.sense
        others = [each for each in members if each is not one and not _may_be(each, kept)]
        if others:
            return others[0].current
        size = {**kept.hints, **kept.attributes}.get("size", ())
        other = {"size": _OTHER_SIZE[size]} if size in _OTHER_SIZE else {}
        sense = Sense(hints=self._told_of_group()).merged(group.mention.sense)
        return self.new(Mention(sense.merged(Sense(other)), article="the"))

    def _group(self) -> tuple[Entity | None, list[Entity]]:
        """Returns the latest group of objects, and those that were then named as its members."""
        recent = self.all[-_MEMBERS:]
        for k in reversed(range(len(recent))):
            if not recent[k].single and recent[k].specific:
                return recent[k], [each for each in recent[k + 1 :] if each.mention.article == "a"]
        return None, []

    def _told_of_group(self) -> Attributes:
        """Returns the attributes that all of the latest group had at first: "both were teal"."""
        group, _ = self._group()
        facts = [fact for fact in group.values if fact.time != AFTER] if group else []
        return {name: values for fact in facts for name, values in fact.sense.attributes.items()}

    def _antecedent(self, mention: Mention, places: Sequence[Place]) -> Entity | None:
        """Returns the earlier entity that a definite mention of one object refers to, if any."""
        if mention.count > 1 or mention.other or mention.article in ("a", "no", "what"):
            return None
        size = {name: values for name, values in mention.sense.hints.items() if name == "size"}
        if not (stated := {**size, **mention.sense.attributes}):
            return self._by_place(places) if places else None
        fitting = [
            entity
            for entity in self.all[-_REMEMBERED:]
            if entity.merged_into is None
            and entity.single
            and entity.mention.article != "no"
            and entity.agrees(stated, wholly=True)
        ]
        if usual := stated.get("color", ())[:1]:  # "the brown ball" is hardly "the gold ball"
            fitting = [e for e in fitting if e is self.focus or _is_usually(e, usual)]
        if "color" not in stated and not mention.new:  # "the shiny ball" is hardly the new one
            fitting = [e for e in fitting if "add" not in e.events or e is self.focus]
        if mention.places:  # "the left cube" sets one apart from a cube that had no place
            fitting = [entity for entity in fitting if entity.places or not entity.is_told_of]
        if places:
            fitting = [entity for entity in fitting if not _is_elsewhere(entity, places)]
        if self.focus and self.focus in fitting and not self.focus.unchanged:
            return self.focus
        changed = [entity for entity in fitting if entity.events]
        if len(changed) == 1 or (len(fitting) == 1 and not fitting[0].unchanged):
            return (changed or fitting)[0]
        return None

    def _by_place(self, places: Sequence[Place]) -> Entity | None:
        """Returns the entity in focus if it was picked out by these places too."""
        focus = self.focus
        return focus if focus and focus.places and not _is_elsewhere(focus, places) else None


def _may_be(entity: Entity, sense: Sense) -> bool:
    """Tells whether an entity fits what a mention says, if that says anything."""
    size = {name: values for name, values in sense.hints.items() if name == "size"}
    stated = {**size, **sense.attributes}
    return bool(stated) and entity.agrees(stated)


def _is_usually(entity: Entity, color: tuple[str, ...]) -> bool:
    """Tells whether a colour is the likeliest meaning of some word that is used of an entity."""
    return any(fact.sense.attributes.get("color", ())[:1] == color for fact in entity.values)


def _is_elsewhere(entity: Entity, places: Sequence[Place]) -> bool:
    """Tells whether the places that pick an object out may be those of another than this entity."""
    known = [replace(place, time=None) for place in entity.places]
    if any(place in known for place in places):
        return False
    return bool(known) or not any(fact.time for fact in entity.values)
