"""Copies chosen samples into a new dataset, and verifies it before it takes its place."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from clevr_change.assembly.source import Source, outdated_index
from clevr_change.assembly.target import drafting
from clevr_change.captions.contexts import Context
from clevr_change.captions.misleading import warn_of_misleading
from clevr_change.config.settings import PASSES
from clevr_change.core.scene import Json
from clevr_change.errors import CaptionError, ClevrChangeError, UsageError
from clevr_change.plumbing.processes.pool import map_samples
from clevr_change.plumbing.reading import read_bytes
from clevr_change.plumbing.terminal import notice, printable
from clevr_change.split.choice import COPIED, SplitChoice
from clevr_change.split.counts import sizes_of
from clevr_change.split.files import write_split
from clevr_change.storage import atomic
from clevr_change.storage.captioning import Captioner, plan_settings
from clevr_change.storage.contexts import find_context, stored_contexts, write_context
from clevr_change.storage.derived import SampleLabels, write_derived
from clevr_change.storage.folder import ORIGINS, Folder
from clevr_change.storage.manifest import (
    Manifest,
    assembled_id,
    common_settings,
    digest,
    write_manifest,
    write_meshes,
)
from clevr_change.storage.origins import CopiedSample, origins_json
from clevr_change.storage.records import read_record, renumbered, write_record
from clevr_change.verify.findings import Verification
from clevr_change.verify.run import examine
from clevr_change.verify.text import findings_text


class Selection(NamedTuple):
    """The samples to take from one source."""

    source: Source
    samples: Sequence[int]
    options: Json
    """The options that picked them, for `origins.json`. It is empty if all are taken."""


def assemble(
    selections: Sequence[Selection], target: Folder, templates: Path | None = None
) -> None:
    """Makes the dataset `target` from these samples, in their order.

    The sources have to be of one world, picture size and rules, and all rendered or none. Without
    `templates` to caption every sample anew, they also have to have the same ones.
    """
    sources = [selection.source for selection in selections]
    passes = _shared_passes(sources, target)
    for source, samples, _ in selections:
        source.require_whole(samples, passes)
    plans, copied = _trace(selections)
    described = [
        {
            "folder": str(source.folder.root),
            "plan_id": source.manifest.plan_id,
            "selection": options,
        }
        for source, _, options in selections
    ]
    origins = origins_json(described, copied)
    manifest = Manifest(
        common_settings(plans),
        len(copied),
        assembled_id(plans, [(each.origin.plan, each.origin.index) for each in copied]),
        frozenset().union(*(source.manifest.rendered_by for source in sources)),
        passes=passes,
        plans=tuple(plans),
        origins=digest(origins),
    )
    own = plan_settings(manifest)
    captioner = Captioner(templates, manifest.settings, plans=own) if templates else None
    if captioner:
        warn_of_misleading(captioner.templates)
    with drafting(target) as draft:
        folders = [(source.folder, source.manifest) for source in sources]
        rendered = sources[0].rendered
        copy = partial(_copy_sample, folders, copied, rendered, draft, manifest, captioner)
        labels = map_samples(copy, range(manifest.count), "Copying")
        for each, sample in zip(copied, labels, strict=True):
            if sources[each.source].ious[each.sample] != sample.iou.change:
                raise outdated_index(sources[each.source].folder)
        (captioner or sources[0].labels.captioner).store_templates(draft)
        write_meshes(draft, manifest.settings)
        write_derived(draft, labels, manifest.settings)
        assigned = [sources[each.source].assigned[each.sample] for each in copied]
        write_split(draft, _copied_choice(selections, assigned), dict(enumerate(assigned)))
        _carry_contexts(sources, draft, manifest)
        draft.write(ORIGINS, origins)
        write_manifest(draft, manifest)
        verification = examine(draft).verification
        if not verification.ok:
            raise _failure(verification, sources, copied, target)
    if verification.findings:
        notice(findings_text(verification).replace(str(draft.root), printable(str(target.root))))


def _shared_passes(sources: Sequence[Source], target: Folder) -> tuple[str, ...]:
    """Returns the passes that every source has, and tells the user how to get the others."""
    own = [set(source.manifest.passes) for source in sources]
    if lost := set.union(*own) - set.intersection(*own):
        names = ",".join(name for name in PASSES if name in lost)
        remedy = target.command("render", f"--passes {names}")
        notice(
            f"Not every source has the passes {names}, so they are left out. {remedy} adds them."
        )
    return tuple(name for name in PASSES if all(name in passes for passes in own))


def _trace(selections: Sequence[Selection]) -> tuple[list[Manifest], list[CopiedSample]]:
    """Returns the plans that the samples were first made from, and where each sample comes from.

    Samples with no pictures yet all get the quality of the first.
    """
    plans: list[Manifest] = []
    copied = []
    for position, (source, samples, _) in enumerate(selections):
        numbers: dict[int, int] = {}
        for index in samples:
            origin = source.origins[index]
            if origin.plan not in numbers:
                plan = source.plan_of(index)
                if plans and not source.rendered:
                    plan = plan.with_quality(plans[0].settings)
                known = [(each.plan_id, each.settings) for each in (*plans, plan)]
                numbers[origin.plan] = known.index((plan.plan_id, plan.settings))
                if numbers[origin.plan] == len(plans):
                    plans.append(plan)
            new = replace(origin, plan=numbers[origin.plan])
            copied.append(CopiedSample(position, index, new))
    return plans, copied


def _copy_sample(
    sources: Sequence[tuple[Folder, Manifest]],
    copied: Sequence[CopiedSample],
    rendered: bool,
    draft: Folder,
    manifest: Manifest,
    captioner: Captioner | None,
    index: int,
) -> SampleLabels:
    """Writes the record of the new dataset's sample `index`, and copies its pictures and passes.

    The files are copied and never linked, so no later write can reach a source. With a `captioner`
    the sample is captioned anew. Returns the sample's labels.
    """
    position, sample, origin = copied[index]
    folder, source_manifest = sources[position]
    record = read_record(folder, source_manifest, sample)
    record = renumbered(record, manifest, index, origin)
    write_record(draft, record := captioner.captioned(record) if captioner else record)
    if rendered:
        old, new = (each.picture_series(manifest.passes) for each in (folder, draft))
        for theirs, ours in zip(old, new, strict=True):
            content = read_bytes(theirs[sample], None, ClevrChangeError)
            atomic.write_bytes(ours[index], content, draft.work)
    return SampleLabels.of(record)


def _copied_choice(selections: Sequence[Selection], assigned: Sequence[int]) -> SplitChoice:
    """Returns the choice of a split that each sample has brought from its source.

    It counts as the user's if a source's does, or if the samples were picked by their split.
    """
    return SplitChoice(
        chosen_by_user=any(
            s.source.choice.chosen_by_user or "split" in s.options for s in selections
        ),
        counts=sizes_of(assigned),
        by_difficulty=len(selections) == 1 and selections[0].source.choice.by_difficulty,
        given=COPIED,
    )


def _carry_contexts(sources: Sequence[Source], draft: Folder, manifest: Manifest) -> None:
    """Captions the new dataset for each context that a source has stored.

    One that the sources define differently, or that does not fit every sample, is left out with a
    notice.
    """
    found: dict[str, list[Context]] = {}
    for source in sources:
        for name in stored_contexts(source.folder):
            found.setdefault(name, []).append(find_context(source.folder, name))
    for name, (context, *others) in found.items():
        if any(other.data != context.data for other in others):
            notice(
                f"The context {name} is left out: the sources define it differently. "
                "Add one of them with `clevr-change caption --context FILE`."
            )
            continue
        try:
            captioner = Captioner(
                draft.templates, manifest.settings, context, plan_settings(manifest)
            )
            write_context(draft, draft, manifest, captioner)
        except (CaptionError, UsageError) as cause:
            notice(f"The context {name} is left out, since it does not fit every sample. {cause}")


def _failure(
    verification: Verification,
    sources: Sequence[Source],
    copied: Sequence[CopiedSample],
    target: Folder,
) -> ClevrChangeError:
    """Returns the error for a new dataset that fails verification, in terms of its sources."""
    errors = [finding for finding in verification.findings if finding.severity == "error"]
    lines, suspects = [], {}
    for finding in errors[:5]:
        where = finding.file
        if finding.sample is not None:
            position, sample, _ = copied[finding.sample]
            suspects[position] = sources[position]
            where = f"sample {sample} of {sources[position].folder.root}"
        lines.append(printable(f"  {finding.kind.replace('_', ' ')}, {where}: {finding.cause}"))
    commands = [source.folder.command("verify") for source in suspects.values() or sources]
    return ClevrChangeError(
        "\n".join([f"{target.root} was not made, since it would fail verification:", *lines])
        + f"\n{' and '.join(commands)} will say how to mend the source."
    )
