"""The ground truth that travels in a dataset's row: two scenes, and the words for their world."""

import json
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clevr_change import schemas
from clevr_change.captions.checking.judgement import Judgement
from clevr_change.captions.claims import ATTRIBUTES, Verdict
from clevr_change.captions.contexts import context_of
from clevr_change.captions.language import CaptionLanguage
from clevr_change.captions.scenes import SceneLike
from clevr_change.captions.special_tokens import TokenRemover
from clevr_change.captions.templates import load_templates
from clevr_change.core.record import AnnotatedScene
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError, UsageError

if TYPE_CHECKING:
    from clevr_change.reader.pair import Pair

FORMAT_VERSION = 1
_MAX_CHARACTERS = 1_000_000
_SOURCE = "The ground truth"
_FACTORS = ("size_factor", "shade")

GivenTruth = str | Mapping[str, Any]


def ground_truth(pair: "Pair") -> str:
    """Returns all that `reward` needs to know of a pair, as a JSON text of about 1 kB.

    Args:
        pair: An item of a `Dataset`. It may be reversed, or in a context.

    Returns:
        The text, to store in a column of the training data. It does not depend on the dataset's
        folder, and later releases go on reading it.

    Raises:
        ClevrChangeError: The dataset has no scene records, as the released CLEVR-Change has none.

    Example:
        >>> from clevr_change import Dataset
        >>> from clevr_change.rewards import ground_truth
        >>> ground_truth(Dataset("data")[0])
        '{"format_version":1,"objects":[[...'
    """
    from clevr_change.reader.pair import Pair, language_of

    if not isinstance(pair, Pair):
        raise UsageError(f"ground_truth takes an item of a Dataset, not {type(pair).__name__}.")
    before, after = pair.before.scene, pair.after.scene
    if before is None or after is None:
        raise ClevrChangeError("A ground truth needs scene records, and this dataset has none.")
    return truth_text(language_of(pair), before, after)


def truth_text(language: CaptionLanguage, before: SceneLike, after: SceneLike) -> str:
    """Returns the ground truth of two scenes of a record, with the world and context of `language`.

    Objects that both scenes share are listed once. Of the templates, only those that differ from
    the defaults are kept.
    """
    scenes = [s.scene.to_json() if isinstance(s, AnnotatedScene) else s for s in (before, after)]
    rows = [[_row(item) for item in scene["objects"]] for scene in scenes]
    shared = [row for row in rows[0] if row in rows[1]]
    truth: Json = {"format_version": FORMAT_VERSION, "objects": shared}
    for name, scene, own in zip(("before", "after"), scenes, rows, strict=True):
        truth[name] = {
            "objects": [row for row in own if row not in shared],
            "camera": list(scene["camera"]["position"]),
        }
        if language.context:
            truth[name] |= {
                key: scene[key]
                for key in ("lights", "light_factors", "environment")
                if key in scene
            }
    if world := _world_of(language):
        truth["world"] = world
    return json.dumps(truth, separators=(",", ":"), ensure_ascii=False)


def judge_answer(answer: str, truth: GivenTruth) -> Verdict:
    """Returns the verdict on an answer, the same that `evaluate` gives with the dataset at hand."""
    return judgement_of(answer, truth).verdict


def judgement_of(answer: str, truth: GivenTruth) -> Judgement:
    """Judges an answer against a ground truth, and raises `UsageError` if that is not one."""
    if not isinstance(truth, str):
        try:
            truth = json.dumps(dict(truth))
        except (TypeError, ValueError, RecursionError):
            raise UsageError(f"{_SOURCE} is a JSON text, not {type(truth).__name__}.") from None
    language, before, after = _opened(truth)
    return language.judge(TokenRemover().clean(answer), before, after)


def _row(item: Mapping[str, Any]) -> list[Any]:
    """Returns an object as its four attributes, its three coordinates and its rotation.

    Its `_FACTORS` follow, unless both are 1.
    """
    factors = [item.get(name, 1) for name in _FACTORS]
    row = [*(item[name] for name in ATTRIBUTES), *item["3d_coords"], item.get("rotation", 0)]
    return row if factors == [1, 1] else row + factors


@lru_cache(maxsize=16)
def _world_of(language: CaptionLanguage) -> Json:
    """Returns how a language differs from the default one, as far as that matters for reading."""
    defaults, context = _default_templates(), language.context
    world = {
        "types": list(language.templates.extra_types),
        "finishes": language.finishes,
        "templates": {
            name: content
            for name, content in language.templates.data.items()
            if name != "limits" and content != defaults.get(name)
        },
        "context": context
        and {
            "name": context.name,
            "detect": context.data["detect"]["rules"],
            "ignore": context.data["ignore"]["rules"],
            "frames": context.data["tone"].get("frames", ["{caption}"]),
        },
    }
    return {key: value for key, value in world.items() if value}


@cache
def _default_templates() -> Mapping[str, Any]:
    """Returns the content of each default template file."""
    return load_templates(None).data


@lru_cache(maxsize=256)  # a trainer scores many answers to each question
def _opened(text: str) -> tuple[CaptionLanguage, Json, Json]:
    """Checks the text of a ground truth, and returns its language and its two scenes."""
    if len(text) > _MAX_CHARACTERS:
        raise UsageError(f"{_SOURCE} has more than {_MAX_CHARACTERS:,} characters.")
    try:
        truth = json.loads(text)
    except (ValueError, RecursionError):
        raise UsageError(
            f"{_SOURCE} is not JSON: {text[:60]!r}. Pass the answer first, and then the text that "
            "`ground_truth` or an export gave."
        ) from None
    version = truth.get("format_version") if isinstance(truth, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ClevrChangeError(
            f"{_SOURCE} is of format {version}. Upgrade clevr-change to read it."
        )
    schemas.require(truth, "reward", _SOURCE, UsageError)
    before, after = (_scene(truth["objects"], truth[name]) for name in ("before", "after"))
    return _language(json.dumps(truth.get("world", {}))), before, after


def _scene(shared: list[Any], view: Json) -> Json:
    """Returns one scene of a ground truth in CLEVR's format."""
    objects = [
        dict(zip(ATTRIBUTES, row, strict=False))
        | {"3d_coords": row[4:7], "rotation": row[7]}
        | dict(zip(_FACTORS, row[8:], strict=False))
        for row in (*shared, *view["objects"])
    ]
    return view | {"objects": objects, "camera": {"position": view["camera"]}}


@lru_cache(maxsize=16)
def _language(world_text: str) -> CaptionLanguage:
    """Builds the language that a ground truth's `world` describes."""
    world = json.loads(world_text)
    context = None
    if given := world.get("context"):
        # Only a prompt needs a context's prose, so a ground truth leaves it out.
        data = {part: {"rules": given[part], "prose": ["-"]} for part in ("detect", "ignore")}
        tone = {"frames": given["frames"], "prose": "-"}
        context = context_of(given["name"], Path(_SOURCE), data | {"tone": tone})
    templates = load_templates(
        world.get("templates", {}), world.get("types", ()), in_context=context is not None
    )
    return CaptionLanguage(templates, context, finishes=world.get("finishes"))
