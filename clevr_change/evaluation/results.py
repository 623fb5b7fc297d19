"""What `evaluate` returns."""

from dataclasses import asdict, dataclass, field

from clevr_change.captions.claims import JudgedClaim
from clevr_change.core.scene import Json
from clevr_change.storage.folder import FORMAT_VERSION


@dataclass(frozen=True, kw_only=True)
class Score:
    """A score with its 95% interval."""

    value: float
    """The score itself. Shares run from 0 to 1, and the printed tables show them times 100."""
    low: float
    """The lower end of the interval."""
    high: float
    """The upper end of the interval."""


@dataclass(frozen=True, kw_only=True)
class ScoreDifference(Score):
    """One model's score minus the first model's, with a paired interval and a p-value."""

    p: float
    """The two-sided p-value, not corrected for the number of comparisons."""


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A wrong caption, picked as an example of a model's mistakes."""

    id: str
    """The id of the pair."""
    caption: str
    """The model's caption, cut to 800 characters."""
    reference: str
    """The shortest reference caption, or "" if the pair has none."""
    reason: str
    """The kind of mistake, such as `wrong_type` or `unread`."""
    explanation: str
    """A sentence that says what is wrong."""
    claims: tuple[JudgedClaim, ...] = ()
    """The first few claims of change in the caption, as they were understood."""


@dataclass(frozen=True, kw_only=True)
class HalfLevel:
    """The level of a sweep at which a model's accuracy on change pairs falls to 50%."""

    outcome: str
    """`crosses` if that happens within the levels. Otherwise it is `above` or `below` if the
    accuracy is on that side at every level, and `unclear` if it is on both sides without falling.
    """
    value: float | None
    """The level, or None unless the accuracy crosses."""
    low: float | None
    """The lower end of its 95% interval, or None if that is not within the levels."""
    high: float | None
    """The upper end of its 95% interval, or None if that is not within the levels."""


@dataclass(frozen=True, kw_only=True)
class Curve:
    """A model's accuracy at each level of a sweep."""

    levels: tuple[float, ...]
    """The levels at which a change pair was scored, from the lowest."""
    pairs: tuple[int, ...]
    """The number of change pairs that were scored at each level."""
    accuracy: tuple[Score, ...]
    """The share of them that are all right, with its Wilson interval."""
    half: HalfLevel
    """The level at which the accuracy falls to half."""


@dataclass(frozen=True, kw_only=True)
class Tier:
    """A model's scores on one tier of a benchmark. A pair with no answer counts as wrong."""

    samples: int
    """The number of samples, each with a change pair and a distractor."""
    answered: int
    """The number of their pairs that the model has answered."""
    score: Score
    """The share of the samples for which both answers are all right."""
    changes: Score
    """The share of the change pairs that are all right."""
    distractors: Score
    """The share of the distractors that are all right."""


@dataclass(frozen=True, kw_only=True)
class BenchmarkResult:
    """A model's scores on a named benchmark."""

    label: str
    """The benchmark's name and hash, which also marks a twin, a part or a preview of it."""
    score: Score
    """The headline score: the mean of the tiers' scores."""
    tiers: dict[str, Tier]
    """The scores on each tier, by its name."""
    difference: ScoreDifference | None
    """This headline score minus the first model's. It is None for the first."""


@dataclass(frozen=True, kw_only=True)
class ModelResult:
    """The scores and mistakes of one model."""

    name: str
    """The model's name, taken from its file."""
    scores: dict[str, dict[str, Score]]
    """The scores by subset, then by measure: `scores["all"]["all_right"]`."""
    differences: dict[str, dict[str, ScoreDifference]]
    """This model's scores minus the first model's, keyed alike. It is empty for the first."""
    confusion: dict[str, dict[str, int]]
    """The number of pairs by true change type, then by predicted type."""
    reasons: dict[str, int]
    """The number of pairs for each reason that `CaptionEngine.check` gives."""
    failures: tuple[Failure, ...]
    """A few wrong captions of each kind, on the easiest pairs."""
    outcomes: dict[str, int] = field(default_factory=dict)
    """The number of claims that are a `hit`, a `wrong_detail` or `invented`, and of real changes
    that are `missed`. It is empty without scenes, and with the strict reader."""
    curves: dict[str, Curve] = field(default_factory=dict)
    """For a sweep, the accuracy at each level, under the factor's name. It is otherwise empty."""
    benchmark: BenchmarkResult | None = None
    """For a named benchmark, the headline score and those of the tiers. It is otherwise None."""


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The result of `evaluate_predictions`: each model's scores on the same pairs."""

    signature: str
    """A line that identifies the references, split, reader and versions, to quote with scores."""
    subsets: dict[str, Json]
    """For each subset, its number of `pairs`, and `iou` as [lowest, highest] or None."""
    models: tuple[ModelResult, ...]
    """The result of each model, in the order given."""
    not_run: dict[str, str]
    """For each measure that could not be computed, the reason and the remedy."""
    notes: tuple[str, ...]
    """Sentences on what limits these scores, such as too few samples."""

    def to_json(self) -> Json:
        """Returns the evaluation as a dict for `json.dumps`, as `evaluate --json` prints it."""
        data: Json = {"format_version": FORMAT_VERSION} | asdict(self)
        for model in data["models"]:
            for key in ("curves", "benchmark"):
                if not model[key]:
                    del model[key]
        return data
