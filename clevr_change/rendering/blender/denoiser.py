"""Calls the OpenImageDenoise library that ships inside Blender on our own arrays.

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
_RIPPLE_PIXELS, _RIPPLE_HEIGHT = 9, 1e-3  # the height is about half a level of 255 on the floor


@cache
def _library() -> ctypes.CDLL:
    """Loads and returns bpy's copy of OpenImageDenoise, or raises `ClevrChangeError`."""
    for folder in Path(bpy.__file__).parents[:5]:
        for path in sorted(folder.glob("lib/libOpenImageDenoise.*")):
            library = ctypes.CDLL(str(path))
            for name in ("Device", "DeviceByPCIAddress", "Buffer", "Filter"):
                getattr(library, f"oidnNew{name}").restype = c_void_p
            return library
    raise ClevrChangeError("This bpy has no OpenImageDenoise library. Use --quality classic.")


class Denoiser:
    """Removes the noise from pictures up to one size. Call it on each picture."""

    def __init__(
        self,
        params: RenderParams,
        size: tuple[int, int],
        threads: int,
        backend: str = "CPU",
        gpu_id: str | None = None,
        border: int = 8,
    ) -> None:
        """Sets up on the CPU or that GPU for `size` (width, height), or raises if it cannot.

        Each picture is mirrored for `border` pixels beyond its edges. The network sees black there
        otherwise, and it shows.
        """
        self._oidn = oidn = _library()
        self._params, self._border = params, border
        # Cycles' id of a card ends in its PCI address.
        if pci := re.search(r"([0-9a-f]{4}):([0-9a-f]{2}):([0-9a-f]{2})", gpu_id or ""):
            handle = oidn.oidnNewDeviceByPCIAddress(*(int(part, 16) for part in pci.groups()), 0)
        else:
            handle = oidn.oidnNewDevice(_DEVICE_TYPES[backend])
        self._device = device = c_void_p(handle)
        self._raise_on_error()
        if backend == "CPU":
            oidn.oidnSetDeviceInt(device, b"numThreads", threads)
            oidn.oidnSetDeviceBool(device, b"setAffinity", False)
        oidn.oidnCommitDevice(device)
        self._raise_on_error()

        most_bytes = c_size_t(_bordered(*size, border).nbytes)
        self._buffers = {
            name: c_void_p(oidn.oidnNewBuffer(device, most_bytes)) for name in (*_INPUTS, "output")
        }
        self._filters: list[c_void_p] = []
        self._prepare(*size)

    def _prepare(self, width: int, height: int) -> None:
        """Replaces the filters with ones for pictures of this size."""
        edge = self._border
        self._image = _bordered(width, height, edge)
        self._inside = self._image[edge:-edge, edge:-edge].transpose(2, 0, 1)
        self._bytes = c_size_t(self._image.nbytes)
        while self._filters:
            self._oidn.oidnReleaseFilter(self._filters.pop())
        guides = _INPUTS[1:] if self._params.prefilter == "accurate" else ()
        self._filters = [self._new_filter([guide], guide) for guide in guides]
        self._filters.append(self._new_filter(list(_INPUTS), "output"))
        self._raise_on_error()

    def _new_filter(self, inputs: list[str], output: str) -> c_void_p:
        """Returns a new filter that reads the buffers named `inputs` and writes `output`."""
        oidn, params, (height, width, _) = self._oidn, self._params, self._image.shape
        handle = c_void_p(oidn.oidnNewFilter(self._device, b"RT"))
        layout = [c_size_t(number) for number in (width, height, 0, 0, 0)]
        for role, name in {**{name: name for name in inputs}, "output": output}.items():
            oidn.oidnSetFilterImage(handle, role.encode(), self._buffers[name], _FLOAT3, *layout)
        if "color" in inputs:
            oidn.oidnSetFilterBool(handle, b"hdr", not params.clip)
            oidn.oidnSetFilterBool(handle, b"cleanAux", params.prefilter != "fast")
        oidn.oidnSetFilterInt(handle, b"quality", _QUALITIES[params.denoiser])
        oidn.oidnCommitFilter(handle)
        return handle

    def __call__(self, layers: Image) -> Image:
        """Returns the denoised (3, height, width) colour of a picture.

        `layers` is (9, height, width): its colour, albedo and normal.
        """
        if layers.shape[1:] != self._inside.shape[1:]:
            self._prepare(layers.shape[2], layers.shape[1])
        self._write_inputs(layers)
        for step in self._filters:
            self._oidn.oidnExecuteFilter(step)
        return self._read_output()

    def _write_inputs(self, layers: Image) -> None:
        """Copies the (9, height, width) layers to the device, each with a mirrored border."""
        image, edge = self._image, self._border
        for name, part in zip(_INPUTS, np.split(layers, 3), strict=True):
            for plane, values in zip(self._inside, part, strict=True):
                plane[:] = values.clip(0, 1) if self._params.clip and name == "color" else values
            for side in (image, image[::-1], image.swapaxes(0, 1), image.swapaxes(0, 1)[::-1]):
                side[:edge] = side[2 * edge : edge : -1]
            self._oidn.oidnWriteBuffer(self._buffers[name], c_size_t(0), self._bytes, image.ctypes)

    def _read_output(self) -> Image:
        """Returns the network's latest (3, height, width) result, with its ripples smoothed."""
        output = self._buffers["output"]
        self._oidn.oidnReadBuffer(output, c_size_t(0), self._bytes, self._image.ctypes)
        self._raise_on_error()
        return _without_ripples(np.ascontiguousarray(self._inside))

    def _raise_on_error(self) -> None:
        """Raises `ClevrChangeError` if there is no device, or it reports an error."""
        message = c_char_p()
        if self._oidn.oidnGetDeviceError(self._device, ctypes.byref(message)) or not self._device:
            reason = (message.value or b"no such device").decode(errors="replace")
            raise ClevrChangeError(f"OpenImageDenoise failed: {reason}")


def _bordered(width: int, height: int, border: int) -> Image:
    """Returns a black (rows, columns, 3) array for a picture of this size and its border."""
    return np.zeros((height + 2 * border, width + 2 * border, 3), dtype=np.float32)


def _without_ripples(color: Image) -> Image:
    """Returns (3, height, width) colour without the faint waves that denoising leaves on the floor.

    Any detail that is stronger than those stays.
    """
    detail = color - uniform_filter(color, (0, _RIPPLE_PIXELS, _RIPPLE_PIXELS))
    power = uniform_filter(np.einsum("cyx,cyx->yx", detail, detail) / 3, _RIPPLE_PIXELS)
    flat = _RIPPLE_HEIGHT**2 / (_RIPPLE_HEIGHT**2 + np.abs(power))
    return np.asarray(color - flat * detail)
