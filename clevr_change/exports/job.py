"""What every format gets: a finished dataset's pairs by split, and its files checked as they go."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from clevr_change.config.settings import PathLike
from clevr_change.core.scene import VIEWS, Json, Scene
from clevr_change.errors import ClevrChangeError
from clevr_change.plumbing.terminal import Progress, notice
from clevr_change.reader.dataset import Dataset
from clevr_change.reader.pair import Pair, View
from clevr_change.split import SPLIT_NAMES
from clevr_change.storage import folder as names
from clevr_change.storage.folder import Folder
from clevr_change.storage.pictures import read_undecoded, require_scene


class ExportJob:
    def __init__(self, folder: Folder, context: PathLike | None = None) -> None:
        self.folder = folder
        self.everything = Dataset(folder.root, context=context)
        self.source = self.everything._source
        self._require_finished()
        if self.source.manifest is None and not folder.has(names.BOXES):
            notice(f"Warning: {folder.root} has no {names.BOXES}, so every box is null.")

    def _require_finished(self) -> None:
        folder, ours = self.folder, self.source.manifest is not None
        series = [*folder.picture_series(), folder.records] if ours else map(folder.images, VIEWS)
        lacking = [
            f"{len(missing):,} in {each.folder} (the first is {each[min(missing)].name})"
            for each in series
            if (missing := self.source.types.keys() - each.present())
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
            if members := set(self.everything._members(name)):
                codes = [n for n, code in enumerate(self.everything._pairs) if code // 2 in members]
                yield name, self.counted(f"Exporting {name}", codes)

    def counted(self, label: str, positions: Sequence[int]) -> Iterator[Pair]:
        with Progress(label, len(positions), "pairs") as progress:
            for position in positions:
                if not (pair := self.everything[position]).captions:
                    raise ClevrChangeError(f"{self.folder.root} has no caption for {pair.id}.")
                yield pair
                progress.advance()

    def record(self, pair: Pair) -> Json:
        if (record := self.source.record(pair.sample)) is None:
            raise ClevrChangeError(
                f"This format needs scene records, and {self.folder.root} has none."
            )
        return record

    def relative(self, view: View) -> str:
        """The path of a checked image within the dataset folder."""
        self.checked(view, view.path)
        return view.path.relative_to(self.source.folder.root).as_posix()

    def pictures(self, pair: Pair) -> dict[str, bytes]:
        """The PNG files of `before` and `after`, and of their masks if the dataset has masks."""
        files = {}
        for side, view in (("before", pair.before), ("after", pair.after)):
            files[side] = self.checked(view, view.path)
            if self.source.manifest:
                files[f"{side}_mask"] = self.checked(
                    view, self.folder.masks(view._name)[pair.sample]
                )
        return files

    def checked(self, view: View, path: Path) -> bytes:
        content, stamp = read_undecoded(path)
        if record := self.source.record(view._index):
            require_scene(path, stamp, Scene.from_json(record[view._name]))
        return content

    def labels(self, pair: Pair) -> Json:
        labels = pair._labels()
        if record := self.source.record(pair.sample):
            kind = "distractor" if pair.type == "no_change" else "reverse"
            labels["reverse_captions"] = record["captions"][kind]
            labels |= {"before_scene": record["before"], "after_scene": record[pair.after._name]}
        return labels
