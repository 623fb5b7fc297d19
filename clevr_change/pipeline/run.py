"""The commands `plan` and `render`, which make everything that a folder still lacks, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.pipeline import opening, stages
from clevr_change.pipeline.meshes import read_request_with_meshes
from clevr_change.pipeline.render_stage import missing_work, note_other_recipe, run_stage
from clevr_change.planning.schedule import round_length
from clevr_change.plumbing.reading import PathLike
from clevr_change.plumbing.terminal import notice
from clevr_change.rendering import devices
from clevr_change.storage import atomic
from clevr_change.storage.folder import Folder
from clevr_change.storage.locks import Locks
from clevr_change.storage.manifest import Manifest, write_manifest
from clevr_change.storage.shards import Shard, add_shard_renderers
from clevr_change.verify.findings import RepairScope


@dataclass(frozen=True, kw_only=True)
class RunResult:
    """What `plan_dataset` and `render_dataset` return: the dataset's folder and its key figures."""

    folder: Path
    """The dataset's folder."""
    samples: int
    """The number of samples in the whole dataset. Each makes two pairs."""
    images_rendered: int = 0
    """The number of pictures that this call rendered. A sample has three."""
    seed: int
    """The seed. With the rules and the other settings, it decides every sample."""
    rules: int
    """The version of the generator that the dataset is made with."""


def _run_result(folder: Folder, manifest: Manifest, images: int) -> RunResult:
    """Returns the `RunResult` of a call that rendered that many images into the dataset."""
    seed, rules = manifest.settings.seed, manifest.settings.rules
    return RunResult(
        folder=folder.root, samples=manifest.count, images_rendered=images, seed=seed, rules=rules
    )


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
    objects: PathLike | None = None,
    templates: PathLike | None = None,
    config: PathLike | None = None,
    **settings: Any,
) -> RunResult:
    """Plans a dataset: writes its records, captions, boxes, IoU and splits, with no Blender.

    `render_dataset` can add the pictures later.

    A setting that is left as None comes from `config`, then from the folder if that holds a dataset
    already, and then from the preset and the defaults, which are in brackets below.

    Args:
        folder: A new or empty folder, or a dataset to continue.
        scenes: The number of samples in the whole dataset (10 in a new folder, or all of a
            benchmark). A larger number extends the dataset, and a smaller one deletes nothing.
        seed: The seed of all random choices (0).
        rules: The version of the generator (2 in a new folder). 1 makes older datasets again.
        preset: A named group of settings: `clevr-change` (the default), `multi-change`,
            `extreme-view`, `lighting`, `cogent`, `dense`, `subtle`, `realistic` or `bench-1`.
        camera: How the camera moves between pictures: `jitter` (the default), `still` or `orbit`.
        iou: The difficulty to aim at, as the overlap of the objects' boxes in a pair's pictures:
            a range such as `"0.1-0.3"`, `uniform` or `release`. Lower is harder.
        quality: `draft`, `fast`, `standard` (the default), `high` or `classic`. It can change until
            the first picture exists.
        width: The pictures' width in pixels (480). Given alone, it keeps the 3:2 frame.
        height: The pictures' height in pixels (320). Given alone, it keeps the 3:2 frame.
        objects: A folder of glTF, GLB and OBJ models to take the place of CLEVR's shapes. Importing
            them takes Blender.
        templates: A folder of caption templates that replace the default ones.
        config: A TOML or JSON file of settings.
        **settings: Any other setting, as in a settings file: `max_objects=5`, `ratios="0/0/100"`,
            `changes=["add", "drop"]` or `render={"samples": 8}`. A table is merged with that of
            `config` key by key, and a path is relative to the working folder.

    Returns:
        The dataset's folder, number of samples, seed and rules.

    Raises:
        UsageError: A setting is unknown, out of range, cannot be met or differs from the folder's
            own, or the folder holds other files.
        ClevrChangeError: The folder is damaged, is in use or cannot be written.

    Example:
        >>> from clevr_change import plan_dataset
        >>> plan_dataset("few-objects", scenes=5, max_objects=5, render={"samples": 8}).samples
        5
    """
    settings |= {"scenes": scenes, "seed": seed, "rules": rules, "preset": preset}
    settings |= {"objects": objects}
    settings |= {"camera": camera, "iou": iou, "quality": quality, "width": width, "height": height}
    request = read_request_with_meshes(config, folder, templates=templates, **settings)
    dataset = Folder.at(folder)
    if opening.is_new(dataset):
        opening.check_new(request)
    with Locks(dataset) as locks:
        with locks.entering() as alone:
            manifest = opening.open_dataset(dataset, request, alone)
        planned = stages.plan_missing(dataset, manifest, range(manifest.count))
        stages.write_index(dataset, manifest, planned)
    return _run_result(dataset, manifest, 0)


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
    objects: PathLike | None = None,
    templates: PathLike | None = None,
    config: PathLike | None = None,
    passes: str | Sequence[str] | None = None,
    device: str = "auto",
    workers: int | None = None,
    shard: str | None = None,
    repair: bool = False,
    force: bool = False,
    **settings: Any,
) -> RunResult:
    """Makes or continues a dataset: plans, captions, renders, splits and verifies it.

    Each sample has three pictures: a scene (before), the same scene from another camera
    (distractor), and the scene after a change (after). The call does only what the folder still
    lacks, so repeat it to continue a run that was stopped. Progress goes to stderr. Afterwards,
    read the data with `Dataset(folder)`, or look at `report.html` in the folder.

    A setting that is left as None comes from `config`, then from the folder if that holds a dataset
    already, and then from the preset and the defaults, which are in brackets below.

    Args:
        folder: A new or empty folder, or a dataset to continue.
        scenes: The number of samples in the whole dataset (10 in a new folder, or all of a
            benchmark). A larger number extends the dataset, and a smaller one deletes nothing.
        seed: The seed of all random choices (0).
        rules: The version of the generator (2 in a new folder). 1 makes older datasets again.
        preset: A named group of settings: `clevr-change` (the default), `multi-change`,
            `extreme-view`, `lighting`, `cogent`, `dense`, `subtle`, `realistic` or `bench-1`.
        camera: How the camera moves between pictures: `jitter` (the default), `still` or `orbit`.
        iou: The difficulty to aim at, as the overlap of the objects' boxes in a pair's pictures:
            a range such as `"0.1-0.3"`, `uniform` or `release`. Lower is harder.
        quality: `draft`, `fast`, `standard` (the default), `high` or `classic`. It can change until
            the first picture exists.
        width: The pictures' width in pixels (480). Given alone, it keeps the 3:2 frame.
        height: The pictures' height in pixels (320). Given alone, it keeps the 3:2 frame.
        objects: A folder of glTF, GLB and OBJ models to take the place of CLEVR's shapes. Importing
            them takes Blender.
        templates: A folder of caption templates that replace the default ones.
        config: A TOML or JSON file of settings.
        passes: More ground truth for each pixel: any of `depth`, `normal` and `flow`, as a list or
            as `"depth,flow"`. They can also be added to a finished dataset.
        device: `auto` (a GPU if there is one), `cpu`, `gpu`, or one of Cycles' backends: `optix`,
            `cuda`, `hip`, `oneapi` or `metal`.
        workers: The number of render processes. None means up to four for each GPU, as cores
            and memory allow, or one for each CPU core up to 8.
        shard: A text such as `"2/8"`, to plan and render only the second of eight parts. When all
            parts are done, a call without `shard` finishes and verifies the dataset.
        repair: Whether to discard the samples that fail verification first, and make them again.
        force: Whether to continue a folder that was begun with another release line of Blender.
        **settings: Any other setting, as in a settings file: `max_objects=5`, `ratios="0/0/100"`,
            `changes=["add", "drop"]` or `render={"samples": 8}`. A table is merged with that of
            `config` key by key, and a path is relative to the working folder.

    Returns:
        The dataset's folder, number of samples, seed and rules, and how many pictures this call
        rendered. Unless `shard` was given, every sample is then complete and verified.

    Raises:
        UsageError: A setting is unknown, out of range, cannot be met or differs from the folder's
            own, or the folder holds other files.
        ClevrChangeError: Blender or the device is missing, a sample could not be rendered, the
            dataset fails verification, or the folder is in use or cannot be written.

    Example:
        >>> from clevr_change import Dataset, render_dataset
        >>> result = render_dataset("new", scenes=2, width=96, max_objects=5)  # doctest: +SKIP
        >>> Dataset(result.folder)[0].before.image.shape  # doctest: +SKIP
        (64, 96, 3)
    """
    settings |= {"scenes": scenes, "seed": seed, "rules": rules, "preset": preset}
    settings |= {"objects": objects}
    settings |= {"camera": camera, "iou": iou, "quality": quality, "width": width, "height": height}
    request = read_request_with_meshes(
        config, folder, templates=templates, passes=passes, **settings
    )
    find_hardware = cache(partial(devices.find_hardware, devices.check_options(device, workers)))
    own_shard = Shard() if shard is None else Shard.parse(shard)
    if repair and shard is not None:
        raise UsageError("--repair works on the whole folder. Leave --shard out.")
    dataset = Folder.at(folder)
    if opening.is_new(dataset):
        opening.check_new(request)
        find_hardware()

    with Locks(dataset) as locks:
        with locks.entering(None if shard is None else own_shard.name) as alone:
            manifest = opening.open_dataset(dataset, request, alone)
        if opening.lacks_recipe(dataset, manifest):
            on_gpu = bool(find_hardware().gpus)  # it can take minutes, so no shard waits for it
            with locks.one_at_a_time():
                manifest = opening.settle_recipe(dataset, request, gpu=on_gpu)
        samples = own_shard.samples(manifest.count, round_length(manifest.settings))
        damage = _find_damage(dataset, manifest) if repair else {}
        work = missing_work(dataset, manifest, samples)
        if any(stage.keys for stage in work) or RepairScope.SAMPLE in damage.values():
            blender = find_hardware().blender
            if not force:
                opening.refuse_other_blender(dataset, manifest, blender)
            note_other_recipe(manifest.settings, find_hardware())
        if damage:
            _discard_damaged(dataset, manifest, damage)
            work = missing_work(dataset, manifest, samples)
        stages.plan_missing(dataset, manifest, samples)
        for stage in work:
            if stage.keys:
                run_stage(dataset, manifest, own_shard, stage, find_hardware(), workers)
        if shard is None:
            _finish(dataset, manifest)
    return _run_result(dataset, manifest, sum(len(stage.keys) for stage in work[:-1]))


def _find_damage(folder: Folder, manifest: Manifest) -> dict[int, RepairScope]:
    """Returns how much of each damaged sample a repair has to make again, by its index."""
    from clevr_change.verify.run import find_damage  # late, as in `_finish`

    return find_damage(folder, manifest)


def _discard_damaged(folder: Folder, manifest: Manifest, damage: dict[int, RepairScope]) -> None:
    """Deletes each damaged sample's record, and its pictures too if its scope says so.

    `damage` has the scope for each such sample's index.
    """
    shown = ", ".join(map(str, sorted(damage)[:10])) + (", ..." if len(damage) > 10 else "")
    notice(f"Repairing {len(damage):,} of the samples: {shown}")
    for index, scope in damage.items():
        pictures = folder.picture_series(manifest.passes) if scope is RepairScope.SAMPLE else []
        for series in (*pictures, folder.records):
            with atomic.storage_errors(series[index]):
                series[index].unlink(missing_ok=True)


def _finish(folder: Folder, manifest: Manifest) -> None:
    """Writes the index, the split and the report of a rendered dataset, and verifies it.

    It also notes in the manifest what rendered the shards. Raises `ClevrChangeError` if
    verification fails.
    """
    # These load scipy and matplotlib, which takes a second that `plan` and a shard need not spend.
    from clevr_change.report.page import write_page
    from clevr_change.verify.run import examine
    from clevr_change.verify.text import findings_text

    write_manifest(folder, add_shard_renderers(folder, manifest))
    stages.update_index(folder, manifest)
    # Growing or repairing a dataset outdates its exports, which is no failure of the run.
    examination = examine(folder, exports_may_lag=True)
    write_page(folder, examination)
    verification = examination.verification
    if not verification.ok:
        raise ClevrChangeError(f"{folder.root} fails verification.\n{findings_text(verification)}")
    if verification.findings:
        notice(findings_text(verification))
