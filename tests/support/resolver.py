"""A brute-force judge of the default grammar. It shares no code and no data with the engine."""

import re

WORDS = {
    "size": {"large": "large", "big": "large", "small": "small", "tiny": "small"},
    "color": {c: c for c in "gray red blue green brown purple cyan yellow".split(" ")},  # noqa: SIM905
    "material": {
        "metal": "metal",
        "metallic": "metal",
        "shiny": "metal",
        "rubber": "rubber",
        "matte": "rubber",
    },
    "shape": {
        "cube": "cube",
        "block": "cube",
        "sphere": "sphere",
        "ball": "sphere",
        "cylinder": "cylinder",
        "thing": None,
        "object": None,
    },
}
ENDINGS = {
    "has appeared|has been newly placed|has been added": "add",
    "has disappeared|is missing|is gone|is no longer there": "drop",
    "moved|is in a different location|changed its location": "move",
    f"(?:changed to|turned|became) ({'|'.join(WORDS['color'])})": "color",
    f"(?:changed to|turned|became) ({'|'.join(WORDS['material'])})": "material",
}
NO_CHANGE = {
    "no change was made",
    "there is no change",
    "the two scenes seem identical",
    "the scene is the same as before",
    "the scene remains the same",
    "nothing has changed",
    "nothing was modified",
    "no change has occurred",
    "there is no difference",
}
RELATION = (
    r" (?:that is )?(?:(?:to the )?(left|right) of|on the (left|right) side of"
    r"|in (front) of|(behind)) "
)
PHRASE = "the (?:({}) )?(?:({}) )?(?:({}) )?({})".format(*("|".join(w) for w in WORDS.values()))


def fitting(phrase, objects):
    words = re.fullmatch(PHRASE, phrase).groups()
    wanted = {name: WORDS[name].get(word) for name, word in zip(WORDS, words, strict=True)}
    return [o for o in objects if all(v in (None, o[name]) for name, v in wanted.items())]


def along(item, landmark, view, relation):
    steps = zip(item["3d_coords"], landmark["3d_coords"], view["directions"][relation], strict=True)
    return sum((a - b) * d for a, b, d in steps)


def is_true(caption, kind, target, afterwards, views):
    """`target` is the changed object in `views[0]`; every view shows that same scene."""
    for ending, claimed in ENDINGS.items():
        if match := re.fullmatch(f"(.*) (?:{ending})", caption):
            if claimed != kind:
                return False
            if kind in WORDS and WORDS[kind][match[2]] != afterwards[kind]:
                return False
            return _points_at(match[1], target, views)
    return False


def _points_at(referent, target, views):
    objects = views[0]["objects"]
    first, *rest = [part for part in re.split(RELATION, referent) if part]
    candidates = fitting(first, objects)
    if not rest:
        return candidates == [target]
    relation, second = rest
    landmarks = fitting(second, objects)
    if len(landmarks) != 1 or target not in candidates:
        return False
    for view in views:
        if along(target, landmarks[0], view, relation) <= 0.2:
            return False
        if any(along(o, landmarks[0], view, relation) > 0 for o in candidates if o is not target):
            return False
    return True


def can_be_named(target, views):
    """By trying the fullest description alone, and with each relation to each other object."""
    objects = views[0]["objects"]

    def full(item):
        return "the " + " ".join(item[name] for name in WORDS)

    referents = [full(target)] + [
        f"{full(target)} {relation} {full(other)}"
        for other in objects
        for relation in ("left of", "right of", "in front of", "behind")
    ]
    return any(_points_at(referent, target, views) for referent in referents)


def vocabulary():
    """Every word of the grammar."""
    texts = [*NO_CHANGE, *ENDINGS, RELATION, PHRASE]
    return set(re.findall("[a-z]+", " ".join(texts)))
