"""The table of the factors that a sweep can vary."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from clevr_change.config.bounds import BOUND_SETTINGS
from clevr_change.core.changes import MAX_CHANGES
from clevr_change.core.scene import Json


@dataclass(frozen=True)
class Factor:
    """Something about a sample that makes it easy or hard, and the settings that bound it."""

    name: str
    title: str
    """Its name on the axis of a plot."""
    bounds: tuple[str, ...]
    """The settings for its least and its greatest value, or one setting that takes the range."""
    limits: tuple[float, float]
    """The lowest and the highest level that can be asked for."""
    whole: bool = False
    """Whether its levels are whole numbers."""
    high_is_hard: bool = False
    types: tuple[str, ...] = ()
    """The change types that have this magnitude, the usual one first. Empty if all types will do.
    """
    margin: float = 0.0
    """How far a sample may be from its level, where no value can be hit exactly."""
    margin_share: float = 0.0
    """The same, as a share of the level."""
    exact_for: tuple[str, ...] = ()
    """The change types that need no margin, since they come in any amount."""
    aliases: tuple[str, ...] = ()
    """Other names that users may type for it."""

    def for_types(self, types: Iterable[str]) -> "Factor":
        """Returns the factor with no margin if these change types need none, and else itself."""
        is_exact = set(types) <= set(self.exact_for)
        return replace(self, margin=0.0, margin_share=0.0) if is_exact else self

    def band(self, level: float) -> tuple[float, float]:
        """Returns the least and the greatest value that a sample of this level may have."""
        margin = self.margin + self.margin_share * level
        low, high = level - margin, min(level + margin, self.limits[1])
        return (round(low), round(high)) if self.whole else (round(low, 3), round(high, 3))

    def settings(self, lowest: float, highest: float) -> Json:
        """Returns the settings that allow just the samples from one level up to another."""
        low, high = self.band(lowest)[0], self.band(highest)[1]
        if len(self.bounds) == 1:
            return {self.bounds[0]: f"{low:g}-{high:g}"}
        return dict(zip(self.bounds, (low, high), strict=True))


FACTORS = {
    factor.name: factor
    for factor in (
        Factor(
            "objects",
            "Objects in the scene",
            ("min_objects", "max_objects"),
            (2, 60),
            whole=True,
            high_is_hard=True,
            aliases=("object_count", "num_objects", "number_of_objects"),
        ),
        Factor(
            "changes",
            "Changes in the pair",
            ("min_changes", "max_changes"),
            (1, MAX_CHANGES),
            whole=True,
            high_is_hard=True,
            aliases=("change_count", "num_changes", "number_of_changes"),
        ),
        Factor("iou", "IoU between the two views", ("iou",), (0.05, 1), margin=0.025),
        Factor(
            "distance",
            "Distance moved (scene units)",
            BOUND_SETTINGS["distance"],
            (0.1, 10),
            types=("move",),
            aliases=("move",),
        ),
        Factor(
            "angle",
            "Angle turned (degrees)",
            BOUND_SETTINGS["angle"],
            (1, 180),
            types=("rotation",),
            aliases=("turn", "rotation"),
        ),
        Factor(
            "size_ratio",
            "Ratio of the two sizes",
            BOUND_SETTINGS["size_ratio"],
            (1.01, 6),
            types=("size",),
            aliases=("size", "resize"),
        ),
        Factor(
            "color_difference",
            "Colour difference (\N{GREEK CAPITAL LETTER DELTA}E)",
            BOUND_SETTINGS["color_difference"],
            (1, 200),
            types=("shade", "color"),
            margin_share=0.05,
            exact_for=("shade",),
            aliases=("colour_difference", "delta_e", "\N{GREEK SMALL LETTER DELTA}e", "shade"),
        ),
        Factor(
            "pixels",
            "Pixels that the change affects",
            BOUND_SETTINGS["pixels"],
            (10, 100_000),
            whole=True,
            margin_share=0.1,
            aliases=("changed_pixels",),
        ),
    )
}
