"""Reads a folder of models with no Blender, and names every fault in one message."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from clevr_change.errors import UsageError
from clevr_change.pipeline.models.baking import ImportJob
from clevr_change.pipeline.models.finding import MAX_MODELS, READERS, find_models, read_source
from clevr_change.pipeline.models.licences import credit_of
from clevr_change.pipeline.models.nouns import noun_from, shape_name, without_format
from clevr_change.pipeline.models.table import TABLE, Row, read_table
from clevr_change.plumbing.terminal import Progress, notice, printable
from clevr_change.storage.models import Credit

_SHOWN_FAULTS = 200


@dataclass(frozen=True)
class Listed:
    """One model of the folder, checked but not yet imported."""

    job: ImportJob
    row: Row
    words: tuple[str, ...]
    """Its noun and any synonyms. It is empty if it has none."""
    source: str
    """The digest of all that its stored files follow from. It is empty if it has a fault."""
    triangles: int
    credit: Credit

    @property
    def file(self) -> str:
        """Its path within the folder."""
        return self.credit.file

    @property
    def name(self) -> str:
        """The name of its shape."""
        return shape_name(self.words[0])


def list_models(root: Path, attributes: Collection[str]) -> list[Listed]:
    """Returns the models of a folder, each once, or raises one `UsageError` with all their faults.

    `attributes` are the world's words for sizes, colours and materials.
    """
    faults: list[str] = []
    paths = find_models(root)
    rows = read_table(root, paths, faults)
    wanted = [path for path in paths if not rows.get(path, Row()).skip]
    formats: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for path in sorted(wanted, key=_rank):
        formats[without_format(path.relative_to(root))].append(path)
    if not 0 < len(formats) <= MAX_MODELS:
        raise UsageError(f"objects takes 1 to {MAX_MODELS:,} models; {root} has {len(formats):,}.")
    listed: list[Listed] = []
    with Progress("Checking", len(formats), "models") as progress:
        for versions in formats.values():
            # The table says which format to take, by the one that it has a row for.
            chosen = [path for path in versions if path in rows] or versions
            for each, fault in (
                _listed(path, root, rows, attributes) for path in _taken(chosen, rows)
            ):
                if not any(_is_same(each, other) for other in listed):
                    listed.append(each)
                    faults += fault
            progress.advance()
    listed.sort(key=lambda each: each.file)
    refuse(root, [*faults, *_noun_faults(listed), *_twin_faults(listed)])
    if others := sorted(set(wanted).difference(each.job.path for each in listed)):
        notice(
            f"{len(others):,} files are further formats or copies of a model, and are left out, "
            f"such as {others[0]}."
        )
    return listed


def refuse(root: Path, faults: Sequence[str]) -> None:
    """Raises `UsageError` with a line for each fault of the models in `root`, if there is any."""
    if not faults:
        return
    lines = [f"  {printable(fault)}." for fault in faults[:_SHOWN_FAULTS]]
    lines += [f"  ... and {len(faults) - len(lines):,} more."] * (len(faults) > len(lines))
    remedy = (
        f"Mend the files, or list them in {root / TABLE}, under a header such as "
        "file,noun,paint,skip. There, `noun` names a model, `paint` = yes does without its "
        "materials and textures, and `skip` = yes leaves it out."
    )
    raise UsageError(
        "\n".join([f"objects: the models in {root} cannot be used yet.", *lines, remedy])
    )


def _rank(path: Path) -> tuple[int, int, Path]:
    """Returns the key by which the first of a model's formats is the one to take."""
    return list(READERS).index(path.suffix.lower()), len(str(path)), path


def _taken(versions: Sequence[Path], rows: dict[Path, Row]) -> list[Path]:
    """Returns the first of a model's formats, and any other that the table gives another noun."""
    firsts: dict[tuple[str, ...], Path] = {}
    for path in versions:
        firsts.setdefault(rows.get(path, Row()).noun, path)
    return list(firsts.values())


def _listed(
    path: Path, root: Path, rows: dict[Path, Row], attributes: Collection[str]
) -> tuple[Listed, list[str]]:
    """Reads one model, and returns it with its faults."""
    row, relative = rows.get(path, Row()), path.relative_to(root)
    job, source, faults = ImportJob(path, root, row.up, bare=bool(row.paint)), None, []
    try:
        source = read_source(path, root, bare=job.bare)
    except UsageError as cause:
        faults.append(f"{relative} {cause}")
    within = PurePath(root.resolve().name, relative)
    noun = noun_from(within, source.names if source else (), attributes)
    words = row.noun or ((noun,) if shape_name(noun) else ())
    credit = credit_of(path, root, source.stated if source else {}, row)
    digest, triangles = (source.digest(row.up), source.triangles) if source else ("", 0)
    return Listed(job, row, words, digest, triangles, credit), faults


def _is_same(model: Listed, other: Listed) -> bool:
    """Tells whether a model is a copy of another, or that one in another format and folder."""
    if not (model.source and other.source and model.words == other.words):
        return False
    a, b = (PurePath(each.file.lower()) for each in (model, other))
    converted = a.stem == b.stem and a.suffix != b.suffix and model.triangles == other.triangles
    return model.source == other.source or (converted and not model.row.noun)


def _noun_faults(listed: Sequence[Listed]) -> Iterator[str]:
    """Yields a message for each model with no noun, and each noun that is shared by accident.

    Models share one on purpose if the table gives each of them the very same words.
    """
    sharing: dict[str, list[Listed]] = defaultdict(list)
    for each in listed:
        if not each.words:
            yield f"{each.file} has a name that gives no noun"
        for word in dict.fromkeys(shape_name(word) or word for word in each.words):
            sharing[word].append(each)
    for word, models in sharing.items():
        if len(models) > 1 and not all(each.row.noun == models[0].words for each in models):
            files = ", ".join(each.file for each in models[:-1])
            yield (
                f"{files} and {models[-1].file} share the noun {word.replace('_', ' ')!r}. Give "
                "each its own, or all the same one in the table if that is meant"
            )


def _twin_faults(listed: Sequence[Listed]) -> Iterator[str]:
    """Yields a message for each model that is there under two nouns."""
    by_source = sorted((each for each in listed if each.source), key=lambda each: each.source)
    for first, second in itertools.pairwise(by_source):
        if first.source == second.source:
            yield twin_fault(first, second)


def twin_fault(first: Listed, second: Listed) -> str:
    """Returns the message for two models with different nouns that look the same."""
    return (
        f"{first.file} and {second.file} look the same, so no picture could tell their nouns apart"
    )
