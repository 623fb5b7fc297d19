"""Keeps render workers busy, and replaces those that crash, hang or grow old."""

import os
import socket
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NamedTuple

from clevr_change.config.qualities import RenderParams
from clevr_change.errors import ClevrChangeError, StorageError
from clevr_change.plumbing.processes.parent import Child
from clevr_change.plumbing.terminal import notice
from clevr_change.rendering import worker
from clevr_change.rendering.devices import WorkerSlot, kernel_cache_env
from clevr_change.rendering.worker import WorkerJob
from clevr_change.storage.atomic import storage_errors
from clevr_change.storage.manifest import RenderedBy

ViewKey = tuple[int, str]
"""A sample's index and a view."""


@dataclass(frozen=True)
class Policy:
    tries_per_image: int = 3
    strikes_per_worker: int = 12
    """Samples failed in a row after which a worker is given up. A failed start counts as four."""
    images_per_process: int = 1000
    start_timeout_s: float = 600.0
    compile_timeout_s: float = 1800.0
    """For a GPU worker's first image, once the cache is warm. The warm-up itself has no limit."""
    least_timeout_s: float = 60.0
    timeout_factor: float = 10.0
    """An image may take this many times the slowest so far."""


class Event(NamedTuple):
    worker: int
    by: RenderedBy
    written: ViewKey | None
    """The image that is now on disk. None says that a worker is ready for its first."""


@dataclass
class _Worker:
    number: int
    slot: WorkerSlot
    log: Path
    scratch: Path
    child: Child | None = None
    by: RenderedBy | None = None
    """None until the process is ready."""
    rendering: ViewKey | None = None
    writing: list[ViewKey] = field(default_factory=list)
    images: int = 0
    silent_s: float = 0.0
    failed_starts: int = 0
    failed_samples: set[int] = field(default_factory=set)
    """Both since its last success."""

    @property
    def strikes(self) -> int:
        return 4 * self.failed_starts + len(self.failed_samples)


class Supervisor:
    def __init__(
        self,
        slots: Sequence[WorkerSlot],
        params: RenderParams,
        size: tuple[int, int],
        logs: Path,
        policy: Policy | None = None,
    ) -> None:
        self._slots, self._params, self._size, self._logs = slots, params, size, logs
        self._policy = policy or Policy()
        self._queue: deque[ViewKey] = deque()
        self._tries: Counter[ViewKey] = Counter()
        self._slowest_s: float | None = None
        self.failures: dict[int, str] = {}
        """Why each sample that was given up failed."""
        self.incidents: list[str] = []

    def run(
        self, keys: Sequence[ViewKey], job_of: Callable[[ViewKey], WorkerJob]
    ) -> Generator[Event | None, None, None]:
        """Yields events as they happen, and None at least once a second.

        Close the iterator to stop: no worker is left behind.
        """
        self._queue.extend(keys)
        with storage_errors(self._logs):
            self._logs.mkdir(parents=True, exist_ok=True)
            scratch = tempfile.TemporaryDirectory(
                prefix="clevr-change-", ignore_cleanup_errors=True
            )
        name = f"{socket.gethostname()}-{os.getpid()}"
        workers = [
            _Worker(n, slot, self._logs / f"blender-{name}-{n}.log", Path(scratch.name) / str(n))
            for n, slot in enumerate(self._slots, start=1)
        ]
        if self._warming():
            notice(
                "One worker goes first and compiles Cycles' GPU kernels. On a new machine that can "
                "take ten minutes; the others, and later runs, then use its cache."
            )
        try:
            while self._queue or any(one.rendering or one.writing for one in workers):
                fit = [one for one in workers if one.strikes < self._policy.strikes_per_worker]
                for one in [min(fit, key=lambda one: one.strikes)] if self._warming() else fit:
                    self._feed(one, job_of)
                yield from self._listen(fit)
                yield None
        finally:
            for one in workers:
                if one.child:
                    one.child.stop()
            scratch.cleanup()

    def _warming(self) -> bool:
        return self._slowest_s is None and any(slot.backend != "CPU" for slot in self._slots)

    def _feed(self, one: _Worker, job_of: Callable[[ViewKey], WorkerJob]) -> None:
        worn = one.images >= self._policy.images_per_process
        if worn and not one.writing:
            self._stop(one)
        if not self._queue:
            return
        if one.child is None:
            env = {"TMPDIR": str(one.scratch), **one.slot.env}
            with storage_errors(one.log):
                one.scratch.mkdir(exist_ok=True)
                env |= kernel_cache_env() if one.slot.backend != "CPU" else {}
                arguments = one.slot, self._params, self._size, one.scratch
                one.child = Child(worker.serve, *arguments, log=one.log, env=env)
        elif one.by and not one.rendering and not worn:
            one.rendering, one.silent_s = self._queue.popleft(), 0.0
            one.child.send((one.rendering, job_of(one.rendering)))

    def _listen(self, fit: list[_Worker]) -> Iterator[Event]:
        running = [(one, one.child) for one in fit if one.child]
        started = time.monotonic()
        readable = wait([child.connection for _, child in running], timeout=1.0)
        # Capped, so that a job that was suspended does not take its workers for hung.
        elapsed = min(time.monotonic() - started, 2.0)
        for one, child in running:
            one.silent_s += elapsed
            if child.connection in readable:
                yield from self._handle(one, *child.receive())
            elif one.silent_s > self._timeout_s(one):
                self._replace(one, f"gave no sign for {one.silent_s:.0f} s")
            if all(other.strikes >= self._policy.strikes_per_worker for other in fit):
                raise ClevrChangeError(
                    f"Rendering on {one.slot.backend} keeps failing, so the run stops; see "
                    f"{one.log}. What is rendered is kept. `clevr-change doctor` checks the "
                    "machine, and --device chooses another device."
                )

    def _handle(self, one: _Worker, kind: str, content: Any) -> Iterator[Event]:
        if kind == "ready":
            one.by = content
            yield Event(one.number, content, None)
        elif kind == "rendered":
            if one.images or one.slot.backend == "CPU":  # not one that may have compiled kernels
                self._slowest_s = max(self._slowest_s or 0.0, one.silent_s)
            self._slowest_s = self._slowest_s or 0.0
            one.rendering, one.silent_s, one.images = None, 0.0, one.images + 1
            one.writing.append(content)
        elif kind == "written" and one.by:
            one.writing.remove(content)
            one.failed_starts, one.failed_samples = 0, set()
            yield Event(one.number, one.by, content)
        elif isinstance(content, StorageError) or (
            isinstance(content, ClevrChangeError) and one.by is None
        ):
            raise content
        elif kind == "died":
            self._replace(one, content)
        else:
            with storage_errors(one.log), one.log.open("a") as log:
                print(content, file=log)
            self._replace(one, f"failed ({str(content).splitlines()[-1]})", writing_failed=True)

    def _timeout_s(self, one: _Worker) -> float:
        policy = self._policy
        if one.by is None:
            return policy.start_timeout_s
        if self._warming() or not (one.rendering or one.writing):
            return float("inf")
        paths = self._size[0] * self._size[1] * sum(map(len, self._params.ranges))
        unmeasured = policy.least_timeout_s + paths * 1e-4  # thirty times what a slow core needs
        if one.slot.backend != "CPU" and not one.images:  # another model of card compiles anew
            return unmeasured + policy.compile_timeout_s
        if self._slowest_s:
            return max(policy.least_timeout_s, policy.timeout_factor * self._slowest_s)
        return unmeasured

    def _replace(self, one: _Worker, what: str, writing_failed: bool = False) -> None:
        unfinished = [*one.writing, *([one.rendering] if one.rendering else [])]
        one.failed_starts += one.by is None
        self._stop(one)
        message = f"A worker {what}"
        if unfinished:
            # An error is about the oldest image, as a worker writes one before it reports the next.
            index, view = suspect = unfinished.pop(0 if writing_failed else -1)
            one.failed_samples.add(index)
            message += f" on sample {index} ({view})"
            self._tries[suspect] += 1
            self._queue.extendleft(unfinished)
            self._queue.append(suspect)  # last, so that a bad sample holds up no good one
            if self._tries[suspect] >= self._policy.tries_per_image:
                self.failures[index] = f"{message}; see {one.log}"
                self._queue = deque(key for key in self._queue if key[0] != index)
                message += f", {self._tries[suspect]} times now. The other samples go on"
        self.incidents.append(f"{message}; see {one.log}")
        retired = one.strikes >= self._policy.strikes_per_worker
        notice(
            f"{message}. " + ("It keeps failing and is given up." if retired else "Replacing it.")
        )

    def _stop(self, one: _Worker) -> None:
        if one.child:
            one.child.stop()
        one.child = one.by = one.rendering = None
        one.writing, one.images, one.silent_s = [], 0, 0.0
