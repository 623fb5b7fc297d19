"""Proposes the changes that come in any amount: short moves, resizes, turns and shades.

An amount is drawn within its bounds, and goes either way with equal chance. A step that leaves the
range of the jitter is given up, and is not turned round or cut short. A change is thus as likely as
its reverse, and the scenes after changes are distributed like those before.
"""

import math
from dataclasses import replace

from clevr_change.config import jitter
from clevr_change.config.bounds import bounds
from clevr_change.core.changes import Change
from clevr_change.core.scene import RELATIONS, VIEWS, SceneObject
from clevr_change.geometry.symmetry import widest_turn
from clevr_change.planning.clarity import heads
from clevr_change.planning.drafts import ChangeDraft, Proposals

_STEPS_DRAWN, _STEPS_PROPOSED = 400, 12


def steps(draft: ChangeDraft) -> Proposals:
    """Proposes a few moves of random targets, each by a distance within the bounds.

    If captions tell the direction, all go the same random way. Sideways moves show more easily, and
    would otherwise be most of the answers.
    """
    settings, found = draft.settings, 0
    _, low, high = bounds(settings, "distance")
    high = min(high, 2 * math.sqrt(2) * settings.extent)
    if not draft.targets or low > high:
        return
    obstacles = draft.obstacles()
    way = RELATIONS[draft.rng.integers(len(RELATIONS))] if settings.move_directions else None
    for which, length, heading in draft.rng.random((_STEPS_DRAWN, 3)).tolist():
        target, distance = (
            draft.targets[int(which * len(draft.targets))],
            low + length * (high - low),
        )
        step = distance * math.cos(heading * math.tau), distance * math.sin(heading * math.tau)
        x, y, z = start = target.position
        spot = round(x + step[0], 6), round(y + step[1], 6), z
        if max(abs(spot[0]), abs(spot[1])) > settings.extent:
            continue
        if way and not heads(way, start, spot, draft.cameras):
            continue
        if moved := draft.placer.put(target, spot, [o for o in obstacles if o is not target]):
            yield Change("move", moved.id, start, moved.position), draft.with_object(target, moved)
            if (found := found + 1) == _STEPS_PROPOSED:
                return


def resizes(draft: ChangeDraft) -> Proposals:
    """Proposes another size for each target in turn, where it then has room.

    It gets another size's name or another factor, or either with equal chance if both can be.
    """
    settings, rng = draft.settings, draft.rng
    named, slight = jitter.named_size_ratios(settings), jitter.slight_size_ratios(settings)
    for target in draft.targets:
        if slight and (not named or rng.random() < 0.5):
            ratio = rng.uniform(slight.low, slight.high) ** _either_way(draft)
            factor = round(target.size_factor * ratio, 6)
            in_range = max(factor, 1 / factor) <= jitter.size_jitter(settings)
            resized = replace(target, size_factor=factor) if in_range else None
            change = Change("size", target.id, target.size_factor, factor)
        elif resized := draft.attributes.with_other_value(target, "size", rng):
            change = Change("size", target.id, target.size, resized.size)
        if resized and (placed := _resized_in_place(target, resized, draft)):
            yield change, draft.with_object(target, placed)


def _resized_in_place(old: SceneObject, new: SceneObject, draft: ChangeDraft) -> SceneObject | None:
    """Returns the resized object on its spot, or None if the change is given up.

    An object can only grow if it has room. So that shrinking is not the more common, it is given up
    just as often: whenever a random spot for the smaller object would not hold the larger.
    """
    others = draft.obstacles(but=old)
    if new.scale < old.scale:
        elsewhere = draft.placer.place(new, others, VIEWS, draft.rng)
        if not elsewhere or not draft.placer.put(old, elsewhere.position, others):
            return None
    return draft.placer.put(new, old.position, others)


def turns(draft: ChangeDraft) -> Proposals:
    """Proposes turning each target whose shape lets a turn of `min_turn` show.

    The turn is never more than half the shape's period, so it is the one that a viewer sees.
    """
    _, low, high = bounds(draft.settings, "angle")
    for target in draft.targets:
        if (widest := widest_turn(target.solid)) >= low:
            angle = math.radians(draft.rng.uniform(low, min(high, widest))) * _either_way(draft)
            turned = replace(target, rotation=round((target.rotation + angle) % math.tau, 6))
            change = Change("rotation", target.id, target.rotation, turned.rotation)
            yield change, draft.with_object(target, turned)


def shades(draft: ChangeDraft) -> Proposals:
    """Proposes a darker or a lighter shade for each matte target that has a named colour.

    On a mirror, a shade is lost among the highlights, which are noisy and move with the camera.
    """
    settings = draft.settings
    ranges, wanted = jitter.shade_ranges(settings), jitter.shade_differences(settings)
    for target in draft.targets:
        if not wanted or not target.solid.painted or target.mirrors:
            continue
        limit = ranges[target.color][_either_way(draft) > 0]
        rgb, difference = (
            target.world.colors[target.color],
            draft.rng.uniform(wanted.low, wanted.high),
        )
        if shade := jitter.shade_towards(rgb, target.shade, limit, difference):
            shaded = replace(target, shade=shade)
            yield Change("shade", target.id, target.shade, shade), draft.with_object(target, shaded)


def _either_way(draft: ChangeDraft) -> int:
    """Returns 1 or -1, with equal chance."""
    return 1 if draft.rng.random() < 0.5 else -1
