"""Leads answers to an export's questions back to the pairs and the context that were asked."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

from clevr_change.captions.clauses import judge_all
from clevr_change.captions.contexts import Context
from clevr_change.captions.reading.markup import final_answer
from clevr_change.errors import TemplateError, UsageError
from clevr_change.evaluation.entries import Entry
from clevr_change.evaluation.truth import GroundTruth
from clevr_change.exports.c3 import DOMAIN
from clevr_change.exports.choice_prompt import LETTERS
from clevr_change.exports.provenance import context_digest, scenes_digest
from clevr_change.plumbing.terminal import notice
from clevr_change.reader.pair import Pair, is_distractor, make_pair
from clevr_change.reader.source import LabelSource
from clevr_change.storage.contexts import default_context, find_context
from clevr_change.storage.folder import Folder, pair_id

_INDEX = re.compile(r"([0-9]{1,9})(?:\.0)?")


class AskedContext(NamedTuple):
    """The context in which a question was asked: its name, and its hash if the entry has that."""

    name: str
    digest: str

    def means(self, context: Context) -> bool:
        """Tells whether it is this context, as far as the entry says."""
        return self.name == context.name and self.digest in ("", context_digest(context))


def has_c3_index(entry: Entry) -> bool:
    """Tells whether an entry says that its `index` is one of our `c3` export."""
    return entry.text("domain").lower() == DOMAIN and "index" in entry.fields


def _is_c3(entry: Entry) -> bool:
    """Tells whether an entry answers a list in C3-Bench's form, and has that list's `index`."""
    return entry.shape.numbering == "c3" or has_c3_index(entry)


def options_of(entry: Entry) -> dict[str, str]:
    """Returns the options by letter if the entry is one of our multiple-choice questions."""
    if entry.shape.provenance is None:
        return {}
    options = {letter: entry.text(letter.lower()) for letter in LETTERS}
    return options if any(options.values()) or entry.text("question_count") else {}


def answer_of(entry: Entry) -> str:
    """Returns the model's answer in an entry, without the tags that C3-Bench asks for."""
    return final_answer(entry.caption) if entry.shape.numbering == "c3" else entry.caption


def pair_names(entries: Sequence[Entry], truth: GroundTruth, source: str) -> list[str]:
    """Returns the name under which `truth` knows each entry's pair. `source` names the file.

    In a dataset, a plain number is a sample. So it raises UsageError for ids that may be the
    numbers of rows, and never takes an export's `index` for one.
    """
    if truth.source is None:
        in_full = any("/" in name for name in truth.ids)
        return [entry.full_id if in_full else entry.id for entry in entries]
    names = []
    are_numbers = all(_INDEX.fullmatch(entry.id) for entry in entries)
    for entry in entries:
        if _is_c3(entry):
            names.append(_name_of_index(entry, source))
        elif entry.shape.numbering == "pairs" or "id" in entry.named or not are_numbers:
            names.append(entry.id)
        else:
            raise UsageError(
                f"{source} does not say which of the dataset's pairs its {entry.shape.ids[0]!r} "
                "stands for. Keep the other columns of the export that was asked, or give each "
                "pair's id as 'image_id', or score it against --references. If these are numbers "
                f"of samples, say so with --id-field {entry.shape.ids[0]}."
            )
    return names


def _name_of_index(entry: Entry, source: str) -> str:
    """Returns the id of the pair that has the entry's `index` in a `c3` export."""
    if (domain := entry.text("domain")).lower() not in ("", DOMAIN):
        raise UsageError(
            f"{source} answers pairs of the domain {domain[:60]!r}, and not a dataset's c3 export. "
            "Score it against its own captions with --references."
        )
    if not (match := _INDEX.fullmatch(index := entry.text("index"))):
        raise UsageError(f"{source} has the index {index[:60]!r}, which no c3 export gives.")
    sample, distractor = divmod(int(match[1]), 2)
    return pair_id(sample, bool(distractor))


def _asked_contexts(entries: Iterable[Entry]) -> list[AskedContext]:
    """Returns each context in which the entries say that they were asked."""
    found = set()
    for entry in entries:
        if entry.shape.provenance is not None:
            found.add(AskedContext(entry.text("context").lower(), entry.text("criteria").lower()))
        elif has_c3_index(entry) or (_is_c3(entry) and not entry.text("domain")):
            found.add(AskedContext(entry.text("topic").lower(), ""))
    return sorted(asked for asked in found if asked.name)


def asked_context(entries: Iterable[Entry], folder: Folder) -> str | None:
    """Returns the name of the context that the entries answer, or None for the default one.

    Raises UsageError if they answer several, or one that the dataset does not know by its name.
    """
    found = _asked_contexts(entries)
    default = default_context(folder)
    if len(names := {asked.name for asked in found}) > 1:
        listed = " and ".join(repr(name[:60]) for name in sorted(names))
        raise UsageError(f"The answers are to the contexts {listed}. Score each one apart.")
    if all(asked.means(default) for asked in found):
        return None
    name = found[0].name
    try:
        # A name has neither dot nor slash, and a file's text must not choose a file to read.
        context = find_context(folder, name) if re.fullmatch(r"[\w-]+", name) else None
    except TemplateError:
        context = None
    if context is None or not all(asked.means(context) for asked in found):
        raise UsageError(
            f"The answers are to a context {name[:60]!r} that {folder.root} does not have. "
            "Name its file with --context."
        )
    return name


def require_same_pairs(
    entries: Mapping[str, Entry], truth: GroundTruth, reverse: bool, source: str
) -> None:
    """Raises UsageError if entries show that they answer other pictures than their pairs have.

    So it does for another context, unless the user has named the one to score in.
    """
    if (labels := truth.source) is None:
        return
    context = labels.stated_context
    others = [asked.name for asked in _asked_contexts(entries.values()) if not asked.means(context)]
    if others and labels.context is None:
        raise UsageError(f"{source} answers the context {others[0][:60]!r}. Give it as --context.")
    if others:
        scored = "another of that name" if others[0] == context.name else repr(context.name)
        notice(f"Warning: {source} answers the context {others[0]!r}, but is scored in {scored}.")
    for name, entry in entries.items():
        pair = truth.pairs[name]
        if entry.shape.provenance is not None:
            _require_same_scenes(entry, labels, pair, reverse, source)
        elif _is_c3(entry) and not (
            _has_pictures_of(entry, pair) and (others or _has_captions_of(entry, labels, pair))
        ):
            raise UsageError(
                f"{source}: the pictures or references of index {entry.text('index')} are not "
                f"those of {name} in {labels.folder.root}. It answers the c3 export of another "
                "dataset, or of other templates or another --context."
            )


def _require_same_scenes(
    entry: Entry, labels: LabelSource, pair: Pair, reverse: bool, source: str
) -> None:
    """Raises UsageError unless the entry's `scenes` are the pair's, in the order that is scored."""
    by_order = {}
    if labels.manifest:
        for backwards in (False, True):
            shown = make_pair(labels, pair.sample, is_distractor(pair), backwards)
            by_order[backwards] = scenes_digest(labels, shown)
    if (stated := entry.text("scenes").lower()) == by_order.get(reverse):
        return
    if stated == by_order.get(not reverse):
        order, usage = ("their own", "not") if reverse else ("reversed", "only")
        raise UsageError(
            f"{source} is for pairs in {order} order. It goes {usage} with --reversed."
        )
    raise UsageError(
        f"{source} answers an export of another dataset: {pair.id} has other scenes in "
        f"{labels.folder.root}."
    )


def _has_pictures_of(entry: Entry, pair: Pair) -> bool:
    """Tells whether the pictures that a row in C3-Bench's form names, if any, are the pair's."""
    paths = filter(None, (entry.text("image_t0_path"), entry.text("image_t1_path")))
    named = {PureWindowsPath(path).name.lower() for path in paths}
    return named <= {view.path.name.lower() for view in (pair.before, pair.after)}


def _has_captions_of(entry: Entry, labels: LabelSource, pair: Pair) -> bool:
    """Tells whether the references of a row in C3-Bench's form, if any, are true of the pair."""
    given = entry.fields.get("gt_captions", entry.fields.get("captions"))
    if type(given) is not list or not given or given[0] in pair.captions:
        return True
    if not (record := labels.record(pair.sample)):
        return False
    language = labels.captioner.language
    told, ignored = language.changes(record.views["before"], record.views[pair.after.name])
    return judge_all(language.parse(str(given[0])), told, 0.0, ignored).ok
