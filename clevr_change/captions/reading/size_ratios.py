"""Reads by how much an object is said to have grown or shrunk: "15% larger", "half its size"."""

import re

_NUMBER = r"\d{1,3}(?:\.\d{1,3})?"
_FACTORS = {"twice": 2, "double": 2, "doubled": 2, "triple": 3, "tripled": 3, "halved": 2}
_FACTORS |= {"half": 2, "third": 3, "quarter": 4, "two": 2, "three": 3, "four": 4, "five": 5}
_MEASURE = r"(?:size|width|height|length|diameter|scale)\b"
_AMOUNT = re.compile(
    rf"(?<![\w.])(?P<least>{_NUMBER})(?:%? ?(?:[-\u2013]|to) ?(?P<most>{_NUMBER}))? ?"
    r"(?:(?P<percent>%|percent\b)|times\b|x\b|\u00d7(?! ?\d))"
    rf"|\b(?P<word>{'|'.join(_FACTORS)})\b"
    rf"(?:(?<=ed)|(?= times\b| as \w| (?:of )?(?:its|the) (?:\w+ )?{_MEASURE}))"
)
_TO = re.compile(r"\b(?:to|at) (?:\w+ )?[~*]*$")  # of "to about 90%"
_OF_SOMETHING_ELSE = re.compile(
    r"\b(?:sure|certain\w*|confiden\w+|likely|chance|probab\w+|volume|area|pixels|visible|hidden"
    r"|thirds|quarters|of the (?:image|picture|frame|scene)"
    rf"|(?:than|as|{_MEASURE} of) (?:the|a) (?!original|first|before|earlier|previous|one\b))"
)


def ratios_in(text: str) -> list[float]:
    """Returns all that a passage's amounts can mean, each as the larger size over the smaller.

    There are none if it speaks of a volume, of another object or of how sure it is.
    """
    text, found = text.casefold(), list[float]()
    for amount in _AMOUNT.finditer(text):
        if amount["word"]:
            found.append(_FACTORS[amount["word"]])
            continue
        for number in map(float, filter(None, amount.group("least", "most"))):
            share = number / 100
            is_result = bool(_TO.search(text[max(0, amount.start() - 20) : amount.start()]))
            is_result |= (
                text[amount.end() : amount.end() + 8].lstrip("* ").startswith(("of ", "as "))
            )
            if not amount["percent"]:
                found.append(number)
            elif is_result:
                found.append(share)
            else:  # "200% larger" often means twice as large
                found += [1 + share, 1 - share if share < 1 else share]
    if not found or _OF_SOMETHING_ELSE.search(text):
        return []
    return [max(ratio, 1 / ratio) for ratio in found if ratio]
