"""Makes a dataset folder, or checks that a request can continue the one that is there."""

from dataclasses import replace

from clevr_change.config.settings import DEFAULT_SCENES, RequestedSettings, Settings, resolve
from clevr_change.errors import UsageError
from clevr_change.planning.sampler import probe
from clevr_change.plumbing.terminal import notice
from clevr_change.storage import atomic
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.folder import MANIFEST, Folder
from clevr_change.storage.manifest import Manifest, read_manifest, write_manifest, write_meshes
from clevr_change.storage.shards import with_shards_renderers


def is_new(folder: Folder) -> bool:
    """Whether there is no dataset yet. Refuses a folder that holds anything else."""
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
    """Everything that can be wrong with a request, before a folder is made for it."""
    settings = resolve(request.values, None, request.meshes)
    Captioner(request.templates, settings)
    probe(settings)


def open_dataset(folder: Folder, request: RequestedSettings, alone: bool) -> Manifest:
    """For a caller inside `Locks.entering`."""
    if not folder.has(MANIFEST):
        manifest = Manifest.new(
            resolve(request.values, None, request.meshes), request.scenes or DEFAULT_SCENES
        )
        manifest = manifest.with_passes(request.passes)
        with atomic.transaction(folder.root, folder.work) as draft:
            Captioner(request.templates, manifest.settings).store_templates(Folder(draft))
            write_meshes(Folder(draft), manifest.settings)
            atomic.write_bytes(draft / MANIFEST, atomic.encode_json(manifest.to_json(), indent=2))
        return manifest

    stored = read_manifest(folder)
    settings = resolve(request.values, stored.settings, request.meshes)
    _refuse_changes(folder, stored, settings, alone)
    if request.templates and not Captioner(request.templates, settings).same_templates(
        Captioner.of(folder, settings)
    ):
        raise UsageError(
            f"{folder.root} was captioned with other templates than {request.templates}. "
            f"Switch to them with {folder.command('caption', '--templates FOLDER')}."
        )
    count = request.scenes or stored.count
    if count < stored.count:
        planned = max(folder.records.present(), default=-1) + 1 if alone else stored.count
        count = max(count, min(planned, stored.count))
        if count != request.scenes:
            notice(f"{folder.root} already has {count:,} samples, and keeps them all.")
    manifest = replace(stored, settings=settings, count=count).with_passes(request.passes)
    if count < stored.count:
        notice(f"{folder.root} is now to have {count:,} samples, not {stored.count:,}.")
    if settings != stored.settings:
        notice(f"{folder.root} has no picture yet, and takes the new quality ({settings.quality}).")
    if manifest != stored:
        write_manifest(folder, manifest)
    return manifest


def _refuse_changes(folder: Folder, stored: Manifest, settings: Settings, alone: bool) -> None:
    if settings == stored.settings:
        return
    old, new = _flat(stored.settings), _flat(settings)
    only_looks = settings.plan_json() == stored.settings.plan_json()
    if only_looks and alone and not any(series.present() for series in folder.picture_series()):
        return
    differences = [f"{k} {old[k]} (asked for: {new[k]})" for k in old if old[k] != new[k]]
    raise UsageError(
        f"{folder.root} was begun with {', '.join(differences)}. Other settings would change its "
        "samples: leave them out to continue it, or name a new folder."
    )


def _flat(settings: Settings) -> dict[str, object]:
    values = settings.to_json()
    render = values.pop("render")
    return values | {f"render.{name}": value for name, value in render.items()}


def refuse_other_blender(folder: Folder, manifest: Manifest, blender: str) -> None:
    used = {by.blender for by in with_shards_renderers(folder, manifest).rendered_by}
    if used and _release_line(blender) not in map(_release_line, used):
        raise UsageError(
            f"{folder.root} was rendered with Blender {min(used)}, and this is {blender}, whose "
            "pixels differ slightly. Continue with the same release line, or add --force to "
            "mix them."
        )


def _release_line(version: str) -> list[str]:
    return version.split(".")[:2]
