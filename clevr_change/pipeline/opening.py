"""Makes a dataset folder, or checks that a request can continue the one that is there."""

from dataclasses import replace

from clevr_change.captions.misleading import warn_of_misleading
from clevr_change.config.benchmarks import usual_count
from clevr_change.config.parts import parts
from clevr_change.config.request import RequestedSettings, templates_folder
from clevr_change.config.resolving import resolve, with_recipe_for
from clevr_change.config.settings import Settings
from clevr_change.errors import UsageError
from clevr_change.geometry.model_meshes import require_intact
from clevr_change.pipeline.word_limit import check_word_limit
from clevr_change.planning.feasibility import probe
from clevr_change.plumbing.terminal import notice
from clevr_change.split.choice import SplitChoice
from clevr_change.split.files import read_choice, write_split
from clevr_change.split.ratios import as_text
from clevr_change.split.store import first_choice
from clevr_change.storage import atomic
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.folder import MANIFEST, SPLITS, Folder
from clevr_change.storage.manifest import Manifest, read_manifest, write_manifest, write_meshes
from clevr_change.storage.models import write_models
from clevr_change.storage.origins import read_origins
from clevr_change.storage.shards import add_shard_renderers


def is_new(folder: Folder) -> bool:
    """Tells whether the folder is absent or empty, and refuses one with files but no dataset."""
    if not folder.root.exists():
        return True
    if not folder.root.is_dir():
        raise UsageError(f"{folder.root} is a file. A dataset needs a folder.")
    with atomic.storage_errors(folder.root):
        names = sorted(path.name for path in folder.root.iterdir())
    # In this order, so that a folder which another shard is just making is never refused.
    if any(folder.work.glob("commit-*")):
        return False
    if folder.has(MANIFEST):
        read_manifest(folder)  # another tool's file of that name is refused here
        return False
    if foreign := [name for name in names if not name.startswith(".") and name != "lost+found"]:
        raise UsageError(
            f"{folder.root} holds files that clevr-change did not make ({', '.join(foreign[:3])}), "
            f"and no {MANIFEST}. Name a new or empty folder."
        )
    return True


def check_new(request: RequestedSettings) -> None:
    """Raises `UsageError` if the request cannot make a dataset, before a folder is made for it.

    It checks the settings and the templates, and tries out whether samples can be planned.
    """
    settings = resolve(request.values, None, request.meshes)
    if settings.benchmark and request.templates not in (None, templates_folder("default")):
        raise UsageError(
            f"{settings.benchmark} is frozen, and so are its captions. Leave templates out."
        )
    captioner = Captioner(request.templates, settings)
    warn_of_misleading(captioner.templates)
    if request.ratios is not None:
        first_choice(settings, request.ratios)
    if not settings.benchmark:  # its frozen settings are known to be met
        for part in parts(settings):
            try:
                probe(part.settings)
            except UsageError as cause:
                where = f"sweep: at the level {part.name}: " if part.name else ""
                raise UsageError(f"{where}{cause}") from None
    manifest = Manifest.new(settings, request.scenes or usual_count(settings))
    check_word_limit(manifest, captioner, range(manifest.count))


def open_dataset(folder: Folder, request: RequestedSettings, alone: bool) -> Manifest:
    """Creates the dataset, or applies the request to the existing one, and returns its manifest.

    Call it inside `Locks.entering`, which also gives `alone`: whether no other run is using the
    folder. Raises `UsageError` if the request would change samples or captions that exist.
    """
    if not folder.has(MANIFEST):
        settings = resolve(request.values, None, request.meshes)
        manifest = Manifest.new(settings, request.scenes or usual_count(settings))
        manifest = manifest.with_passes(request.passes)
        with atomic.transaction(folder.root, folder.work) as draft:
            Captioner(request.templates, manifest.settings).store_templates(Folder(draft))
            write_meshes(Folder(draft), manifest.settings)
            atomic.write_bytes(draft / MANIFEST, atomic.encode_json(manifest.to_json(), indent=2))
            if request.ratios is not None:
                write_split(Folder(draft), first_choice(settings, request.ratios), {})
        return _with_own_files(folder, manifest)

    stored = read_manifest(folder)
    if request.objects:
        from clevr_change.pipeline.models.world import as_stored  # late, since few runs need it

        request = as_stored(request, stored.settings)
    settings = _continuing_settings(folder, stored.settings, request, alone)
    captioner = request.templates and Captioner(request.templates, settings)
    if captioner and not captioner.same_templates(Captioner.of(folder, settings)):
        raise UsageError(
            f"{folder.root} was captioned with other templates than {request.templates}. "
            f"Switch to them with {folder.command('caption', '--templates FOLDER')}, or leave "
            f"them out to go on with those in {folder.templates}."
        )
    count = request.scenes or stored.count
    if stored.plans:
        read_origins(folder, stored)
        if count != stored.count:
            raise UsageError(
                f"{folder.root} is a subset or a merge, and keeps its {stored.count:,} samples. "
                "For more, make a dataset with another --seed, and `clevr-change merge` the two."
            )
    if request.ratios is not None:
        _start_split(folder, first_choice(settings, request.ratios))
    if count < stored.count:
        planned = max(folder.records.present(), default=-1) + 1 if alone else stored.count
        count = max(count, min(planned, stored.count))
        if count != request.scenes:
            notice(f"{folder.root} already has {count:,} samples, and keeps them all.")
    manifest = replace(stored, settings=settings, count=count).with_passes(request.passes)
    if settings != stored.settings:
        manifest = manifest.with_quality(settings)
    if count > stored.count:
        added = range(stored.count, count)
        check_word_limit(manifest, Captioner.of(folder, settings), added, folder)
    if count < stored.count:
        notice(f"{folder.root} is now to have {count:,} samples, not {stored.count:,}.")
    if settings != stored.settings:
        recipe = "" if settings.recipe == stored.settings.recipe else f", recipe {settings.recipe}"
        quality = f"{settings.quality}{recipe}"
        notice(f"{folder.root} has no picture yet, and takes the new quality ({quality}).")
    if request.objects:  # which renews the credits, and restores a copy that is damaged
        write_models(folder, replace(settings, meshes={**settings.meshes, **request.meshes}).world)
    for _, model in stored.settings.world.models:
        require_intact(model.copy_file)
        require_intact(model.mesh_file)
    if manifest != stored:
        write_manifest(folder, manifest)
    return _with_own_files(folder, manifest)


def _with_own_files(folder: Folder, manifest: Manifest) -> Manifest:
    """Returns the manifest that was just written, with the dataset's own copies of any models."""
    return read_manifest(folder) if manifest.settings.world.models else manifest


def _start_split(folder: Folder, choice: SplitChoice) -> None:
    """Stores the choice for a dataset's first split, and refuses to change a split that it has."""
    stored = read_choice(folder)
    if not (stored or folder.has(SPLITS)):
        with atomic.transaction(folder.root, folder.work) as draft:
            write_split(Folder(draft), choice, {})
    elif not stored or replace(stored, seed=choice.seed) != choice:
        option = f"--ratios {as_text(choice.ratios)}"
        raise UsageError(
            f"{folder.root} has another split already. Leave --ratios out to continue it, or "
            f"change the split with {folder.command('split', option)}."
        )


def _continuing_settings(
    folder: Folder, stored: Settings, request: RequestedSettings, alone: bool
) -> Settings:
    """Returns the settings with which a request continues a folder that has `stored` ones.

    Only the quality, recipe and render parameters may change, and only while the folder has no
    picture and no other run uses it (`alone`). Any other change raises `UsageError`.
    """
    settings = _laid_over(folder, stored, request)
    if settings == stored:
        return stored
    same_plan = settings.plan_json() == stored.plan_json()
    if same_plan and alone and not has_pictures(folder):
        return settings
    if settings.same_dataset(stored):
        return stored
    # Earlier releases let --quality drop the file's [render] table. Their folders go on as begun.
    without_table = replace(settings, render=settings.quality_params(settings.recipe))
    if request.file_over_quality and stored == without_table:
        notice(f"{folder.root} was begun without the file's [render] table, and goes on without.")
        return stored
    old, new = _flattened(stored), _flattened(settings)
    differences = [f"{k} {old[k]} (asked for: {new[k]})" for k in old if old[k] != new[k]]
    if stored.shapes != settings.shapes and (stored.world.models or settings.world.models):
        names = sorted(stored.shapes.keys() | settings.shapes.keys())
        unequal = [name for name in names if stored.shapes.get(name) != settings.shapes.get(name)]
        differences = [f"other objects (these are new, gone or altered: {', '.join(unequal[:20])})"]
    raise UsageError(
        f"{folder.root} was begun with {', '.join(differences)}. Other settings would change its "
        "samples: leave them out to continue it, or name a new folder."
    )


def _laid_over(folder: Folder, stored: Settings, request: RequestedSettings) -> Settings:
    """Returns the stored settings with the request's laid over them, or raises `UsageError`.

    A request that is sound by itself conflicts with the folder's settings, and the error says so.
    """
    try:
        return resolve(request.values, stored, request.meshes)
    except UsageError as conflict:
        try:
            resolve({"preset": stored.preset, **request.values}, None, request.meshes)
        except UsageError:
            raise conflict from None
        raise UsageError(
            f"{folder.root} keeps the settings that it was begun with, and with those: {conflict}\n"
            "For other settings, name a new folder."
        ) from None


def has_pictures(folder: Folder) -> bool:
    """Tells whether any image or mask has been rendered into the folder."""
    return any(series.present() for series in folder.picture_series())


def lacks_recipe(folder: Folder, manifest: Manifest) -> bool:
    """Tells whether the folder's recipe is still to be chosen.

    That is not so for a folder with pictures from a release that knew no recipes.
    """
    return manifest.settings.recipe == "auto" and not has_pictures(folder)


def settle_recipe(folder: Folder, request: RequestedSettings, *, gpu: bool) -> Manifest:
    """Stores the recipe for a GPU or the CPU unless the folder has one, and returns the manifest.

    Call it inside `Locks.entering` or `Locks.one_at_a_time`, so that of several shards the first
    decides for all.
    """
    manifest = read_manifest(folder)
    if not lacks_recipe(folder, manifest):
        return manifest
    # What the user gave has to hold, even if it is what the recipe `cpu` has anyway.
    chosen = request.values.get("render") or request.values.get("recipe") == "cpu"
    manifest = manifest.with_quality(with_recipe_for(manifest.settings, gpu=gpu and not chosen))
    write_manifest(folder, manifest)
    return manifest


def _flattened(settings: Settings) -> dict[str, object]:
    """Returns the settings as one table, with keys such as `render.samples`, the preset first."""
    values = settings.to_json()
    render = values.pop("render")
    values |= {f"render.{name}": value for name, value in render.items()}
    return {"preset": settings.preset, **values}


def refuse_other_blender(folder: Folder, manifest: Manifest, blender: str) -> None:
    """Raises `UsageError` if the dataset has pictures, but none from this Blender's release line.

    `blender` is a version such as `4.5.3`, whose release line is 4.5.
    """
    used = add_shard_renderers(folder, manifest).rendered_by
    if used and not any(f"{blender}.".startswith(f"{by.release_line}.") for by in used):
        raise UsageError(
            f"{folder.root} was rendered with Blender {min(used).blender}, and this is {blender}, "
            "whose pixels differ slightly. Continue with the same release line, or add --force to "
            "mix them."
        )
