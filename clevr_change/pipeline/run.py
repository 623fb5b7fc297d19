"""`plan` and `render`: everything that a folder still lacks, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.pipeline import opening, stages
from clevr_change.pipeline.meshes import full_request
from clevr_change.pipeline.render_stage import missing_work, render_stage
from clevr_change.planning.schedule import round_length
from clevr_change.plumbing.reading import PathLike
from clevr_change.plumbing.terminal import notice
from clevr_change.rendering import devices
from clevr_change.report.page import write_page
from clevr_change.storage import atomic
from clevr_change.storage.folder import Folder
from clevr_change.storage.locks import Locks
from clevr_change.storage.manifest import Manifest, write_manifest
from clevr_change.storage.shards import Shard, with_shards_renderers
from clevr_change.verify.findings import RepairScope
from clevr_change.verify.run import examine, find_damage
from clevr_change.verify.text import findings_text


@dataclass(frozen=True, kw_only=True)
class RunResult:
    folder: Path
    samples: int
    """In the whole dataset."""
    images_rendered: int = 0
    """By this call."""
    seed: int
    rules: int
    """With the other settings, the seed and the rules decide every sample."""


def plan_dataset(
    folder: PathLike,
    *,
    scenes: int | None = None,
    seed: int | None = None,
    rules: int | None = None,
    preset: str | None = None,
    camera: str | None = None,
    iou: str | None = None,
    quality: str | None = None,
    width: int | None = None,
    height: int | None = None,
    templates: PathLike | None = None,
    config: PathLike | None = None,
) -> RunResult:
    """Writes records, captions, boxes, IoU and splits, with no Blender.

    What is left as None comes from `config`, then from the folder, then from the defaults.
    """
    request = full_request(
        config,
        scenes=scenes,
        seed=seed,
        rules=rules,
        preset=preset,
        camera=camera,
        iou=iou,
        quality=quality,
        width=width,
        height=height,
        templates=templates,
    )
    dataset = Folder.at(folder)
    if opening.is_new(dataset):
        opening.check_new(request)
    with Locks(dataset) as locks:
        with locks.entering() as alone:
            manifest = opening.open_dataset(dataset, request, alone)
        stages.plan_missing(dataset, manifest, range(manifest.count))
        stages.write_index(dataset, manifest)
    return _result(dataset, manifest, 0)


def render_dataset(
    folder: PathLike,
    *,
    scenes: int | None = None,
    seed: int | None = None,
    rules: int | None = None,
    preset: str | None = None,
    camera: str | None = None,
    iou: str | None = None,
    quality: str | None = None,
    width: int | None = None,
    height: int | None = None,
    templates: PathLike | None = None,
    config: PathLike | None = None,
    passes: str | Sequence[str] | None = None,
    device: str = "auto",
    workers: int | None = None,
    shard: str | None = None,
    repair: bool = False,
    force: bool = False,
) -> RunResult:
    """Does all that is still missing in the folder, through to a verified dataset and its report.

    With `shard` ("2/8") it plans and renders that shard's samples, and nothing else. `repair`
    first discards damaged samples. `force` continues under another Blender release line.
    `passes` adds `depth`, `normal` or `flow`, also to a finished dataset.
    Raises `ClevrChangeError` unless every sample is complete and verified.
    """
    request = full_request(
        config,
        scenes=scenes,
        seed=seed,
        rules=rules,
        preset=preset,
        camera=camera,
        iou=iou,
        quality=quality,
        width=width,
        height=height,
        templates=templates,
        passes=passes,
    )
    find_hardware = cache(partial(devices.find_hardware, devices.check_options(device, workers)))
    part = Shard() if shard is None else Shard.parse(shard)
    if repair and shard is not None:
        raise UsageError("--repair works on the whole folder. Leave --shard out.")
    dataset = Folder.at(folder)
    if opening.is_new(dataset):
        opening.check_new(request)
        find_hardware()

    with Locks(dataset) as locks:
        with locks.entering(None if shard is None else part.name) as alone:
            manifest = opening.open_dataset(dataset, request, alone)
        samples = part.samples(manifest.count, round_length(manifest.settings))
        damage = find_damage(dataset, manifest) if repair else {}
        work = missing_work(dataset, manifest, samples)
        if any(stage.keys for stage in work) or RepairScope.SAMPLE in damage.values():
            blender = find_hardware().blender
            if not force:
                opening.refuse_other_blender(dataset, manifest, blender)
        if damage:
            _discard(dataset, manifest, damage)
            work = missing_work(dataset, manifest, samples)
        stages.plan_missing(dataset, manifest, samples)
        for stage in work:
            if stage.keys:
                render_stage(dataset, manifest, part, stage, find_hardware(), workers)
        if shard is None:
            _finish(dataset, manifest)
    return _result(dataset, manifest, len(work[0].keys))


def _result(folder: Folder, manifest: Manifest, images_rendered: int) -> RunResult:
    return RunResult(
        folder=folder.root,
        samples=manifest.count,
        images_rendered=images_rendered,
        seed=manifest.settings.seed,
        rules=manifest.settings.rules,
    )


def _discard(folder: Folder, manifest: Manifest, damage: dict[int, RepairScope]) -> None:
    shown = ", ".join(map(str, sorted(damage)[:10])) + (", ..." if len(damage) > 10 else "")
    notice(f"Repairing {len(damage):,} of the samples: {shown}")
    for index, extent in damage.items():
        pictures = folder.picture_series(manifest.passes) if extent is RepairScope.SAMPLE else []
        for series in (*pictures, folder.records):
            with atomic.storage_errors(series[index]):
                series[index].unlink(missing_ok=True)


def _finish(folder: Folder, manifest: Manifest) -> None:
    write_manifest(folder, with_shards_renderers(folder, manifest))
    stages.update_index(folder, manifest)
    # Growing or repairing a dataset outdates its exports, which is no failure of the run.
    examination = examine(folder, exports_may_lag=True)
    write_page(folder, examination)
    verification = examination.verification
    if not verification.ok:
        raise ClevrChangeError(f"{folder.root} fails verification.\n{findings_text(verification)}")
    if verification.findings:
        notice(findings_text(verification))
