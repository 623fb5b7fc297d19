"""Blender's own OpenImageDenoise, called on our arrays.

Cycles denoises only what one render call made, and a focused picture is made of several.
"""

import ctypes
import re
from ctypes import c_char_p, c_size_t, c_void_p
from functools import cache
from pathlib import Path

import bpy
import numpy as np
from scipy.ndimage import uniform_filter

from clevr_change.config.qualities import RenderParams
from clevr_change.errors import ClevrChangeError
from clevr_change.rendering.regions import Image

_DEVICE_TYPES = {"CPU": 1, "ONEAPI": 2, "CUDA": 3, "OPTIX": 3, "HIP": 4, "METAL": 5}
_QUALITIES = {"fast": 4, "balanced": 5, "high": 6}
_FLOAT3 = 3
_INPUTS = ("color", "albedo", "normal")
_MIRRORED = 8  # pixels around the frame: the network sees black there otherwise, and it shows
_RIPPLE_PIXELS, _RIPPLE_HEIGHT = 9, 1e-3  # the height is about half a level of 255 on the floor


@cache
def _library() -> ctypes.CDLL:
    for folder in Path(bpy.__file__).parents[:5]:
        for path in sorted(folder.glob("lib/libOpenImageDenoise.*")):
            library = ctypes.CDLL(str(path))
            for made in ("Device", "DeviceByPCIAddress", "Buffer", "Filter"):
                getattr(library, f"oidnNew{made}").restype = c_void_p
            return library
    raise ClevrChangeError("This bpy has no OpenImageDenoise library. Use --quality classic.")


class Denoiser:
    def __init__(
        self,
        params: RenderParams,
        size: tuple[int, int],
        threads: int,
        backend: str = "CPU",
        gpu_id: str | None = None,
    ) -> None:
        self._oidn = oidn = _library()
        self._clip = params.clip
        # Cycles' id of a card ends in its PCI address.
        if pci := re.search(r"([0-9a-f]{4}):([0-9a-f]{2}):([0-9a-f]{2})", gpu_id or ""):
            made = oidn.oidnNewDeviceByPCIAddress(*(int(part, 16) for part in pci.groups()), 0)
        else:
            made = oidn.oidnNewDevice(_DEVICE_TYPES[backend])
        self._device = device = c_void_p(made)
        self._check()
        if backend == "CPU":
            oidn.oidnSetDeviceInt(device, b"numThreads", threads)
            oidn.oidnSetDeviceBool(device, b"setAffinity", False)
        oidn.oidnCommitDevice(device)
        self._check()

        self._size = width, height = tuple(side + 2 * _MIRRORED for side in size)
        self._image = np.zeros((height, width, 3), dtype=np.float32)
        self._bytes = c_size_t(self._image.nbytes)
        self._buffers = {
            name: c_void_p(oidn.oidnNewBuffer(device, self._bytes)) for name in (*_INPUTS, "output")
        }
        guides = _INPUTS[1:] if params.prefilter == "accurate" else ()
        self._filters = [self._filter(params, [guide], guide) for guide in guides]
        self._filters.append(self._filter(params, list(_INPUTS), "output"))
        self._check()

    def _filter(self, params: RenderParams, inputs: list[str], output: str) -> c_void_p:
        oidn, made = self._oidn, c_void_p(self._oidn.oidnNewFilter(self._device, b"RT"))
        layout = [c_size_t(number) for number in (*self._size, 0, 0, 0)]
        for role, name in {**{name: name for name in inputs}, "output": output}.items():
            oidn.oidnSetFilterImage(made, role.encode(), self._buffers[name], _FLOAT3, *layout)
        if "color" in inputs:
            oidn.oidnSetFilterBool(made, b"hdr", not params.clip)
            oidn.oidnSetFilterBool(made, b"cleanAux", params.prefilter != "fast")
        oidn.oidnSetFilterInt(made, b"quality", _QUALITIES[params.denoiser])
        oidn.oidnCommitFilter(made)
        return made

    def __call__(self, layers: Image) -> Image:
        """(9, height, width) colour, albedo and normal to (3, height, width) colour."""
        oidn, start, image, edge = self._oidn, c_size_t(0), self._image, _MIRRORED
        inside = image[edge:-edge, edge:-edge].transpose(2, 0, 1)
        for name, part in zip(_INPUTS, np.split(layers, 3), strict=True):
            for plane, values in zip(inside, part, strict=True):
                plane[:] = values.clip(0, 1) if self._clip and name == "color" else values
            for side in (image, image[::-1], image.swapaxes(0, 1), image.swapaxes(0, 1)[::-1]):
                side[:edge] = side[2 * edge : edge : -1]
            oidn.oidnWriteBuffer(self._buffers[name], start, self._bytes, image.ctypes)
        for step in self._filters:
            oidn.oidnExecuteFilter(step)
        oidn.oidnReadBuffer(self._buffers["output"], start, self._bytes, image.ctypes)
        self._check()
        return _without_ripples(np.ascontiguousarray(inside))

    def _check(self) -> None:
        message = c_char_p()
        if self._oidn.oidnGetDeviceError(self._device, ctypes.byref(message)) or not self._device:
            reason = (message.value or b"no such device").decode(errors="replace")
            raise ClevrChangeError(f"OpenImageDenoise failed: {reason}")


def _without_ripples(color: Image) -> Image:
    """The network leaves faint waves on bare floor. Anything stronger than those stays."""
    detail = color - uniform_filter(color, (0, _RIPPLE_PIXELS, _RIPPLE_PIXELS))
    power = uniform_filter(np.einsum("cyx,cyx->yx", detail, detail) / 3, _RIPPLE_PIXELS)
    flat = _RIPPLE_HEIGHT**2 / (_RIPPLE_HEIGHT**2 + np.abs(power))
    return np.asarray(color - flat * detail)
