"""Stands in for a graphics card, in a worker process. Everything else in it is real."""

import os

from clevr_change.rendering.worker import serve


def serve_as_gpu(connection, slot, *rest):
    from clevr_change.rendering.blender import devices

    seen = os.environ["CUDA_VISIBLE_DEVICES"]
    devices.use_gpu = lambda *_: f"CUDA stand-in {seen}"
    serve(connection, slot, *rest)


def serve_on_a_broken_gpu(connection, slot, *rest):
    from clevr_change.rendering.blender import devices, renderer

    def fail(*_):
        raise RuntimeError("Error: CUDA error: out of memory")

    devices.use_gpu = lambda *_: "CUDA stand-in"
    renderer.Renderer.render = fail
    serve(connection, slot, *rest)


def serve_with_one_broken_gpu(connection, slot, *rest):
    broken = os.environ["CUDA_VISIBLE_DEVICES"] == "98"
    (serve_on_a_broken_gpu if broken else serve_as_gpu)(connection, slot, *rest)
