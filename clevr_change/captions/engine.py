"""The public caption engine."""

from collections.abc import Iterable, Mapping
from typing import Any

from clevr_change.captions.claims import Claim, Verdict, is_strict
from clevr_change.captions.clauses import judge_all
from clevr_change.captions.contexts import load_context
from clevr_change.captions.language import CaptionLanguage
from clevr_change.captions.misleading import warn_of_english_tone, warn_of_misleading
from clevr_change.captions.scenes import SceneLike
from clevr_change.captions.templates import load_templates
from clevr_change.core.changes import EXTRA_TYPES
from clevr_change.core.rules import RULES
from clevr_change.errors import UsageError
from clevr_change.plumbing.reading import PathLike, user_path


class CaptionEngine:
    """Writes, reads and judges change captions. It needs neither Blender nor a dataset.

    A scene is a dict in CLEVR's format, such as `pair.before.scene` of a `Dataset`. Each of its
    `objects` needs `size`, `color`, `material`, `shape` and `3d_coords`. Relations such as "left
    of" also need the scene's `directions` or `camera`. An object may have a `rotation`, a
    `size_factor` and a `shade`. One whose `color` and `material` are empty keeps a model's own.

    Args:
        templates: A folder whose files replace the default templates of the same name, or a dict
            from such names (`"lexicon"`, `"changes"`, ...) to the content of those files.
        several: Whether a pair may hold any number of changes, and of any type: `replace`, `size`,
            `rotation`, `swap` and `shade` too.
        context: The name or file of a context, which says which changes to tell, which to ignore,
            and in what tone.
        rules: The version of the captions' style and truth. By default the scenes decide: those of
            a dataset name its rules, and plain CLEVR scenes have rules 1.
        reading: With `free`, `parse` and `check` read any English, of any number of sentences, and
            the JSON answer. With `strict`, they read only the sentences of the templates.
        move_directions: Whether `describe` says which way an object moved, as a dataset with that
            setting does.

    Raises:
        TemplateError: A template or the context is wrong. The message names the file and entry.
        UsageError: `rules` is not a known version, or `reading` is neither of those.

    Example:
        >>> cube = {"size": "large", "color": "red", "material": "metal", "shape": "cube"}
        >>> before = {"objects": [cube | {"3d_coords": [0, 0, 0.7]}]}
        >>> after = {"objects": [before["objects"][0] | {"color": "blue"}]}
        >>> CaptionEngine().check("the red cube turned blue", before, after).ok
        True
    """

    def __init__(
        self,
        templates: PathLike | Mapping[str, Any] | None = None,
        *,
        several: bool = False,
        context: PathLike | None = None,
        rules: int | None = None,
        reading: str = "free",
        move_directions: bool = False,
    ) -> None:
        self._strict, self._move_directions = is_strict(reading), move_directions
        if rules not in (None, *RULES):
            raise UsageError(f"rules takes one of {', '.join(map(str, RULES))}, not {rules!r}.")
        in_context = context is not None
        loaded = load_templates(
            templates if isinstance(templates, Mapping | None) else user_path(templates),
            EXTRA_TYPES if several or in_context else (),
            in_context=in_context,
            directions=move_directions or None,
        )
        wanted = None if context is None else load_context(context)
        self._language = CaptionLanguage(loaded, wanted, rules)
        if templates is not None:
            warn_of_misleading(loaded, for_dataset=False)
            warn_of_english_tone(loaded, self._language.context)

    def describe(
        self,
        before: SceneLike,
        after: SceneLike,
        seed: int = 0,
        *,
        also_from: Iterable[SceneLike] = (),
        relations: bool = True,
    ) -> list[str]:
        """Writes captions for a pair of scenes. Swap the scenes to get reverse captions.

        Args:
            before: The first scene.
            after: The second scene. The order and the ids of its objects do not matter.
            seed: Decides the wording. The same seed gives the same captions.
            also_from: Further views of either scene, from which a relation has to hold too.
            relations: With False, only attributes pick an object out, and a move has no direction.

        Returns:
            Distinct captions, each of which is true and fits the changed object alone.

        Raises:
            CaptionError: The scenes do not tell what changed, or no phrase singles it out.
            TemplateError: The templates have no word for a value in the scenes.

        Example:
            >>> cube = {"size": "large", "color": "red", "material": "metal", "shape": "cube"}
            >>> before = {"objects": [cube | {"3d_coords": [0, 0, 0.7]}]}
            >>> max(CaptionEngine().describe(before, {"objects": []}), key=len)
            'the large red metallic thing is no longer there'
        """
        directions = self._move_directions
        return self._language.describe(before, after, seed, also_from, relations, directions)

    def parse(self, caption: str) -> Claim:
        """Reads what a caption claims, without looking at any scene.

        Args:
            caption: A caption, or a chat model's whole answer.

        Returns:
            The claim. Its `type` is `"no_claim"` if the text only describes, and `"unread"` if a
            part of it may hold a claim that was not understood.

        Raises:
            UsageError: The caption is not text.

        Example:
            >>> claim = CaptionEngine().parse("The red ball is now blue.")
            >>> claim.type, claim.referent.stated(), claim.value
            ('color', {'color': 'red', 'shape': 'sphere'}, 'blue')
        """
        if self._strict:
            return self._language.parse(caption)
        return self._language.read(caption).claim()

    def check(
        self,
        caption: str,
        before: SceneLike,
        after: SceneLike,
        *,
        also_from: Iterable[SceneLike] = (),
        margin: float = 0.0,
    ) -> Verdict:
        """Judges whether a caption is true of a pair, and points at the changed object alone.

        It is right if all its claims of change are true, and together they cover what changed. The
        defaults judge a model's answer. `also_from` and `margin` hold a sentence of the templates
        to the standard of a label, and a dataset's own captions pass with `also_from=[distractor],
        margin=0.2`. They do not apply to other wording.

        Args:
            caption: A caption, or a chat model's whole answer.
            before: The first scene.
            after: The second scene.
            also_from: Further views of either scene, from which a relation has to hold too.
            margin: By how much a relation has to hold, in scene units.

        Returns:
            A verdict with `ok`, a `reason` such as `"wrong_object"`, an `explanation`, and the
            `claims` as they were understood.

        Raises:
            CaptionError: The scenes do not tell what changed.
            UsageError: The caption is not text.

        Example:
            >>> empty = {"objects": []}
            >>> CaptionEngine().check("the cube moved", empty, empty).reason
            'wrong_type'
        """
        if self._strict or also_from or margin:
            changes, ignored = self._language.changes(before, after, also_from)
            claim = self._language.parse(caption)
            if self._strict or claim.type != "unread":
                return judge_all(claim, changes, margin, ignored)
        return self._language.check(caption, before, after)
