"""The numbered rules that turn a seed into samples and captions.

People publish seeds and store datasets, so a released entry of `RULES` never changes. Whatever
would make a seed give something else goes into a new entry, and code asks an entry for a field
and never for its number.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class CaptionStyle:
    """How often each form of caption is written, as relative weights."""

    counts: Mapping[tuple[int, int], int]
    """The weight of each number of plain and of relational captions for a pair."""
    plain_lengths: tuple[float, ...]
    """The weight of stating one, two, three and four attributes in a plain caption."""
    landmark_lengths: tuple[float, ...]
    """The same weights for the landmark of a relational caption."""


@dataclass(frozen=True)
class Rules:
    """Everything that differs between two versions of the generator."""

    number: int
    shape_scales: Mapping[str, float]
    """A factor on the size of CLEVR's shapes, for those that are not drawn at their full size."""
    captions_per_change: int | None
    """The number of captions where the templates say `auto`. With None, the style picks it."""
    caption_style: CaptionStyle | None
    """Without a style, captions are plain and relational in turn, from shortest to fullest."""
    true_in_picture: bool
    """Whether left and right also have to hold in the picture, and a landmark has to show there."""
    shows_empty_places: bool
    """Whether the place of an added or dropped object has to be in sight where it is empty."""


# The counts are those of 200 pairs of the released CLEVR-Change (Park, Darrell and Rohrbach,
# 2019). Short phrases often fit two objects and are then not on offer, so the lengths' weights
# were fitted until default scenes gave that sample's shares.
_RELEASE_STYLE = CaptionStyle(
    counts={
        **{(0, 3): 3, (0, 4): 10, (1, 2): 4, (1, 3): 3, (2, 1): 1, (2, 2): 1, (2, 3): 5},
        **{(2, 4): 1, (3, 2): 4, (3, 3): 18, (3, 4): 10, (4, 1): 1, (4, 3): 26, (4, 4): 50},
        **{(5, 0): 2, (5, 3): 5, (5, 4): 56},
    },
    plain_lengths=(27, 43, 27, 3),
    landmark_lengths=(15, 38, 39, 8),
)

RULES = {
    1: Rules(
        number=1,
        shape_scales={"cube": math.sqrt(0.5)},
        captions_per_change=8,
        caption_style=None,
        true_in_picture=False,
        shows_empty_places=False,
    ),
    2: Rules(
        number=2,
        shape_scales={},
        captions_per_change=None,
        caption_style=_RELEASE_STYLE,
        true_in_picture=True,
        shows_empty_places=True,
    ),
}

LATEST_RULES = max(RULES)
"""The rules of a new dataset."""
UNSTATED_RULES = 1
"""The rules of a dataset or a scene that names none."""
