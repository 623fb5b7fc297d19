"""The render parameters, and the qualities, which are named sets of them."""

from dataclasses import dataclass

from clevr_change.core.scene import Json


@dataclass(frozen=True)
class RenderParams:
    """How Cycles samples and denoises a picture. A sample here is one light path in one pixel."""

    samples: int
    """The samples that every pixel gets."""
    denoiser: str = "fast"
    """OpenImageDenoise's quality, or `none`."""
    prefilter: str = "fast"
    """How the denoiser's albedo and normal inputs are cleaned: `none`, `fast` or `accurate`."""
    light_tree: bool = False
    """Whether Cycles' light tree is on. At few samples, the denoiser hides what it gains."""
    adaptive_threshold: float = 0.0
    """The noise level at which Cycles stops sampling a pixel. 0 turns adaptive sampling off."""
    object_samples: int = 0
    """Further samples on each object."""
    metal_samples: int = 0
    """Further samples still on each object that mirrors."""
    margin: float = 0.0
    """How far `object_samples` reach past an object, for its shadow: a share of its height."""
    clip: bool = False
    """Whether a focused picture is cut off at white before it is denoised."""
    coarse_floor: bool = False
    """Whether `samples` go to the floor alone, at half the width and height."""

    @property
    def focused(self) -> bool:
        """Whether objects get more samples than the rest of the picture."""
        return bool(self.object_samples or self.metal_samples)

    @property
    def ranges(self) -> list[range]:
        """The three ranges of sample numbers that the whole frame, objects and metal take.

        They are parts of each pixel's one Sobol sequence. Each starts at a multiple of its length,
        where that sequence is evenly spread. A coarse floor has other pixels, so the objects then
        start at 0 too.
        """
        ranges, taken = [range(self.samples)], 0 if self.coarse_floor else self.samples
        for count in (self.object_samples, self.metal_samples):
            start = taken + -taken % (count or 1)
            taken = start + count
            ranges.append(range(start, taken))
        return ranges

    def stamped(self) -> Json:
        """Returns the parameters that affect a picture, by name, for the stamp in its PNG file."""
        unused = [] if self.focused else ["object_samples", "metal_samples", "margin", "clip"]
        if not self.coarse_floor:  # which keeps the stamps of earlier releases valid
            unused.append("coarse_floor")
        return {name: value for name, value in vars(self).items() if name not in unused}


# Powers of two: with blue-noise sampling, the counts in between are barely better, or worse.
QUALITIES = {
    "draft": RenderParams(samples=2),
    "fast": RenderParams(
        4, "balanced", object_samples=8, metal_samples=8, margin=0.1, coarse_floor=True
    ),
    "standard": RenderParams(
        4, "balanced", object_samples=8, metal_samples=16, margin=0.04, clip=True
    ),
    "high": RenderParams(16, "high", "none", object_samples=64, metal_samples=256, margin=0.15),
    "classic": RenderParams(samples=512, denoiser="none", light_tree=True),
}

GPU_QUALITIES = QUALITIES | {
    "fast": RenderParams(16, "high", "none"),
    "standard": RenderParams(32, "high", "none"),
}
"""The qualities under the recipe `gpu`, each at least as accurate as its namesake.

On a GPU, a render call costs more than its samples. So these take one call for a picture.
"""


TEXTURED_QUALITIES = QUALITIES | {
    "fast": RenderParams(4, "balanced", object_samples=8, margin=0.04),
    "standard": RenderParams(8, "balanced", object_samples=16, metal_samples=16, margin=0.04),
    "high": RenderParams(64, "high", "none", object_samples=64, metal_samples=128, margin=0.15),
}
"""The qualities on a CPU for scenes with a floor texture or an environment map.

Such a floor has detail and noise all over, so it gets more samples, and is never coarse. Nothing is
clipped: the noise on a pale floor reaches past white, and cutting it off would darken the floor.
"""


def quality_params(quality: str, recipe: str, textured: bool = False) -> RenderParams:
    """Returns the render parameters that a quality has under the recipe `auto`, `cpu` or `gpu`.

    `textured` is `Settings.textured`. The recipe `gpu` samples the whole frame evenly anyway.
    """
    if recipe == "gpu" and GPU_QUALITIES[quality] != QUALITIES[quality]:
        return GPU_QUALITIES[quality]
    return (TEXTURED_QUALITIES if textured else QUALITIES)[quality]
