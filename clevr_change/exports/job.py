"""What every format gets: a finished dataset's pairs by split, and its files checked as they go."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from clevr_change.core.record import Record
from clevr_change.core.scene import VIEWS, Json
from clevr_change.errors import ClevrChangeError
from clevr_change.plumbing.reading import PathLike
from clevr_change.plumbing.terminal import Progress, notice
from clevr_change.reader.pair import Pair, View, labels_of, pairs_of
from clevr_change.reader.source import LabelSource
from clevr_change.split import SPLIT_NAMES
from clevr_change.storage import folder as names
from clevr_change.storage.folder import Folder
from clevr_change.storage.pictures import read_undecoded, require_scene


class ExportJob:
    def __init__(self, folder: Folder, context: PathLike | None = None) -> None:
        self.folder = folder
        self.source = LabelSource(folder.root, context)
        self._require_finished()
        if self.source.manifest is None and not folder.has(names.BOXES):
            notice(f"Warning: {folder.root} has no {names.BOXES}, so every box is null.")

    def _require_finished(self) -> None:
        folder, ours = self.folder, self.source.manifest is not None
        series = [*folder.picture_series(), folder.records] if ours else map(folder.images, VIEWS)
        lacking = [
            f"{len(missing):,} in {each.folder} (the first is {each[min(missing)].name})"
            for each in series
            if (missing := self.source.change_types.keys() - each.present())
        ]
        needed = names.SPLITS, names.CAPTIONS, names.NO_CHANGE_CAPTIONS
        lacking += [str(folder.root / name) for name in needed if not folder.has(name)]
        if lacking:
            remedy = f"\nRun {folder.command('render')}." if ours else ""
            raise ClevrChangeError(
                "\n  ".join(["The dataset is not finished. Missing:", *lacking]) + remedy
            )

    def splits(self) -> Iterator[tuple[str, Iterator[Pair]]]:
        """Each split that has samples. Go through a split's pairs before asking for the next."""
        for name in SPLIT_NAMES:
            if samples := self.source.samples(name):
                yield name, self.counted(f"Exporting {name}", samples)

    def counted(self, label: str, samples: Sequence[int]) -> Iterator[Pair]:
        with Progress(label, 2 * len(samples), "pairs") as progress:
            for pair in pairs_of(self.source, samples):
                if not pair.captions:
                    raise ClevrChangeError(f"{self.folder.root} has no caption for {pair.id}.")
                yield pair
                progress.advance()

    def record(self, pair: Pair) -> Record:
        if (record := self.source.record(pair.sample)) is None:
            raise ClevrChangeError(
                f"This format needs scene records, and {self.folder.root} has none."
            )
        return record

    def relative(self, pair: Pair, view: View) -> str:
        """The path of a checked image within the dataset folder."""
        self.checked(pair, view, view.path)
        return view.path.relative_to(self.source.folder.root).as_posix()

    def pictures(self, pair: Pair) -> dict[str, bytes]:
        """The PNG files of `before` and `after`, and of their masks if the dataset has masks."""
        files = {}
        for side, view in (("before", pair.before), ("after", pair.after)):
            files[side] = self.checked(pair, view, view.path)
            if self.source.manifest:
                files[f"{side}_mask"] = self.checked(
                    pair, view, self.folder.masks(view.name)[pair.sample]
                )
        return files

    def checked(self, pair: Pair, view: View, path: Path) -> bytes:
        content, stamp = read_undecoded(path)
        if record := self.source.record(pair.sample):
            require_scene(path, stamp, record.views[view.name].scene)
        return content

    def labels(self, pair: Pair) -> Json:
        labels = labels_of(pair)
        if record := self.source.record(pair.sample):
            kind = "distractor" if pair.type == "no_change" else "reverse"
            labels["reverse_captions"] = list(record.captions[kind])
            labels |= {"before_scene": pair.before.scene, "after_scene": pair.after.scene}
        return labels
