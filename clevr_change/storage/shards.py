"""Which samples a shard owns, and the one file in which it reports on itself."""

import re
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.plumbing.terminal import notice
from clevr_change.storage.folder import FORMAT_VERSION, Folder, read_stored
from clevr_change.storage.manifest import Manifest, RenderedBy

MAX_SHARDS = 10_000


@dataclass(frozen=True, order=True)
class Shard:
    number: int = 1
    of: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", str(text))
        if not match or not 1 <= int(match[1]) <= int(match[2]) <= MAX_SHARDS:
            raise UsageError(
                f"--shard takes I/N, such as 2/8, with I from 1 to N and N up to {MAX_SHARDS:,}. "
                f"It was {text!r}."
            )
        return cls(int(match[1]), int(match[2]))

    def samples(self, count: int, round_length: int) -> list[int]:
        """Returns the shard's sample indices. They are dealt in whole rounds of the types."""
        starts = range((self.number - 1) * round_length, count, self.of * round_length)
        return [k for start in starts for k in range(start, min(start + round_length, count))]

    @property
    def name(self) -> str:
        return f"{self.number}-of-{self.of}"

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"


@dataclass
class Status:
    shard: Shard
    plan_id: str
    state: str = "running"
    host: str = field(default_factory=socket.gethostname)
    updated: float = 0.0
    """Unix time."""
    seconds_per_image: float | None = None
    failed: list[int] = field(default_factory=list)
    rendered_by: frozenset[RenderedBy] = frozenset()

    def write(self, folder: Folder) -> None:
        self.updated = round(time.time(), 1)
        data = {"format_version": FORMAT_VERSION} | vars(self)
        data |= {
            "shard": [self.shard.number, self.shard.of],
            "rendered_by": [vars(entry) for entry in sorted(self.rendered_by)],
        }
        folder.write(folder.statuses / f"{self.shard.name}.json", data, indent=2)


def read_statuses(folder: Folder, plan_id: str) -> Iterator[Status]:
    for path in sorted(folder.statuses.glob("*-of-*.json")):
        try:
            status = _read_status(path)
        except ClevrChangeError as cause:
            notice(f"Ignoring a status file: {cause}")
            continue
        if status.plan_id == plan_id:
            yield status


def _read_status(path: Path) -> Status:
    data = read_stored(path, "folder#status")
    del data["format_version"]
    data["shard"] = Shard(*map(int, data["shard"]))
    data["rendered_by"] = frozenset(RenderedBy(**entry) for entry in data["rendered_by"])
    return Status(**data)


def with_shards_renderers(folder: Folder, manifest: Manifest) -> Manifest:
    """Shards do not write to the manifest, so what rendered for them is in their statuses."""
    theirs = (status.rendered_by for status in read_statuses(folder, manifest.plan_id))
    return replace(manifest, rendered_by=manifest.rendered_by.union(*theirs))
