"""Lists Cycles' devices and turns one on. Left alone, Cycles falls back to the CPU in silence."""

from typing import Any

import bpy

from clevr_change.errors import ClevrChangeError


def version() -> str:
    """Returns Blender's version, such as `4.5.3`."""
    return ".".join(map(str, bpy.app.version))


def list_gpus(backend: str) -> list[tuple[str, str]]:
    """Returns the id and the name of each GPU of one backend. Asking all can crash a driver."""
    return [(device.id, device.name) for device in _gpus(_preferences(), backend)]


def use_gpu(scene: Any, backend: str, gpu_id: str | None) -> str:
    """Sets a Blender scene to render on one GPU, and returns its name, such as `CUDA A100`.

    A `gpu_id` of None means the backend's first. Raises `ClevrChangeError` if Cycles cannot turn it
    on.
    """
    preferences = _preferences()
    matching = [gpu for gpu in _gpus(preferences, backend) if gpu_id in (None, gpu.id)]
    chosen = (matching[0].id, backend, matching[0].name) if matching else None
    for device in preferences.devices:
        device.use = (device.id, device.type, device.name) == chosen
    if chosen is None or not preferences.has_active_device():
        raise ClevrChangeError(
            f"Cycles could not turn on the {backend} device. Check the driver with "
            "`clevr-change doctor`, or pass --device cpu."
        )
    scene.cycles.device = "GPU"
    scene.cycles.denoising_use_gpu = preferences.has_oidn_gpu_devices()
    return f"{backend} {chosen[2]}"


def _preferences() -> Any:
    """Returns the preferences of Blender's Cycles add-on."""
    return bpy.context.preferences.addons["cycles"].preferences


def _gpus(preferences: Any, backend: str) -> list[Any]:
    """Switches the preferences to the backend, and returns its GPUs: none if Blender lacks it."""
    try:
        preferences.compute_device_type = backend
    except TypeError:  # this build of Blender lacks the backend
        return []
    return [gpu for gpu in preferences.get_devices_for_type(backend) if gpu.type == backend]
