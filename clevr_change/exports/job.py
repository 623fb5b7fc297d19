"""`ExportJob`, through which every export format reads its dataset."""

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
    """Gives an export format a finished dataset's pairs by split, with labels and checked files."""

    def __init__(self, folder: Folder, context: PathLike | None = None) -> None:
        self.folder = folder
        self.source = LabelSource(folder.root, context)
        self._require_finished()
        if self.source.manifest is None and not folder.has(names.BOXES):
            notice(f"Warning: {folder.root} has no {names.BOXES}, so every box is null.")

    def _require_finished(self) -> None:
        """Raises if the dataset lacks any picture, record, caption file or its split."""
        folder, manifest = self.folder, self.source.manifest
        images = [folder.images(view) for view in VIEWS]
        series = [*folder.picture_series(), folder.records] if manifest else images
        lacking = [
            f"{len(missing):,} in {each.folder} (the first is {each[min(missing)].name})"
            for each in series
            if (missing := self.source.change_types.keys() - each.present())
        ]
        needed = names.SPLITS, names.CAPTIONS, names.NO_CHANGE_CAPTIONS
        lacking += [str(folder.root / name) for name in needed if not folder.has(name)]
        if lacking:
            remedy = f"\nRun {folder.command('render')}." if manifest else ""
            listed = "\n  ".join(lacking)
            raise ClevrChangeError(f"The dataset is not finished. Missing:\n  {listed}{remedy}")

    def splits(self) -> Iterator[tuple[str, Iterator[Pair]]]:
        """Yields the name and the pairs of each split that has samples.

        Go through a split's pairs before asking for the next split.
        """
        for name in SPLIT_NAMES:
            if samples := self.source.samples(name):
                yield name, self.pairs(f"Exporting {name}", samples)

    def pairs(self, label: str, samples: Sequence[int]) -> Iterator[Pair]:
        """Yields both pairs of each sample, under a progress bar with the title `label`.

        Raises `ClevrChangeError` at a pair that has no caption.
        """
        with Progress(label, 2 * len(samples), "pairs") as progress:
            for pair in pairs_of(self.source, samples):
                if not pair.captions:
                    raise ClevrChangeError(f"{self.folder.root} has no caption for {pair.id}.")
                yield pair
                progress.advance()

    def record(self, pair: Pair) -> Record:
        """Returns the record of a pair's sample, and raises if the dataset has no records."""
        if record := self.source.record(pair.sample):
            return record
        raise ClevrChangeError(f"This format needs scene records, and {self.folder.root} has none.")

    def image_path(self, pair: Pair, view: View) -> str:
        """Checks a view's image, and returns its path relative to the dataset folder."""
        self.read_checked(pair, view, view.path)
        return view.path.relative_to(self.source.folder.root).as_posix()

    def pictures(self, pair: Pair) -> dict[str, bytes]:
        """Returns the bytes of a pair's PNG files, under the keys `before` and `after`.

        If the dataset has masks, they are under `before_mask` and `after_mask`.
        """
        files = {}
        for side, view in (("before", pair.before), ("after", pair.after)):
            files[side] = self.read_checked(pair, view, view.path)
            if self.source.manifest:
                mask = self.folder.masks(view.name)[pair.sample]
                files[f"{side}_mask"] = self.read_checked(pair, view, mask)
        return files

    def read_checked(self, pair: Pair, view: View, path: Path) -> bytes:
        """Returns the bytes of a view's image or mask at `path`.

        Raises `ClevrChangeError` if the file is broken or shows another scene.
        """
        content, stamp = read_undecoded(path)
        if record := self.source.record(pair.sample):
            require_scene(path, stamp, record.views[view.name].scene)
        return content

    def labels(self, pair: Pair) -> Json:
        """Returns a pair's labels, with its reverse captions and scenes if there are records."""
        labels = labels_of(pair)
        if record := self.source.record(pair.sample):
            kind = "distractor" if pair.type == "no_change" else "reverse"
            labels["reverse_captions"] = list(record.captions[kind])
            labels |= {"before_scene": pair.before.scene, "after_scene": pair.after.scene}
        return labels
