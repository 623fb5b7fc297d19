"""What `evaluate` returns."""

from dataclasses import asdict, dataclass

from clevr_change.core.scene import Json
from clevr_change.storage.folder import FORMAT_VERSION


@dataclass(frozen=True, kw_only=True)
class Score:
    """A value with its 95% interval. Shares run from 0 to 1."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Difference(Score):
    p: float
    """Two-sided, from the paired resamples, and not corrected for the number of comparisons."""


@dataclass(frozen=True, kw_only=True)
class Failure:
    id: str
    caption: str
    reference: str
    reason: str
    explanation: str


@dataclass(frozen=True, kw_only=True)
class ModelResult:
    name: str
    scores: dict[str, dict[str, Score]]
    """By subset, then by measure."""
    differences: dict[str, dict[str, Difference]]
    """This model less the first one."""
    confusion: dict[str, dict[str, int]]
    """Pairs by their true type, then by the predicted one."""
    reasons: dict[str, int]
    """Pairs by the reason that `CaptionEngine.check` gives."""
    failures: tuple[Failure, ...]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    signature: str
    subsets: dict[str, Json]
    """The number of `pairs` in each, and their lowest and highest `iou`."""
    models: tuple[ModelResult, ...]
    not_run: dict[str, str]
    """For each measure that is absent: why, and the remedy."""
    notes: tuple[str, ...]

    def to_json(self) -> Json:
        return {"format_version": FORMAT_VERSION} | asdict(self)
