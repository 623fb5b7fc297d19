"""`predict`: a trained model's captions and attention maps, for a split or for two pictures."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from clevr_change.baselines.backbone import GRID, Backbone, resized
from clevr_change.baselines.checkpoint import BEST, Checkpoint
from clevr_change.baselines.corpus import Corpus, Sample
from clevr_change.baselines.devices import torch_device
from clevr_change.baselines.examples import gather
from clevr_change.baselines.figure import Utterance, draw_figure, is_figure
from clevr_change.baselines.store import Store
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.evaluation.caption_files import require_replaceable, write_predictions
from clevr_change.evaluation.ids import some
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.plumbing.terminal import Progress
from clevr_change.storage import atomic

_BATCH = 32


@dataclass(frozen=True, kw_only=True)
class Predicted:
    path: Path
    attention: Path | None
    """None for a model with no attention."""
    captions: dict[str, str]


def predict_split(
    checkpoint: PathLike,
    folder: PathLike,
    *,
    to: PathLike | None = None,
    split: str = "test",
    reversed: bool = False,
    draw: int = 0,
    features: PathLike | None = None,
    device: str = "auto",
) -> Predicted:
    """Writes NAME.json, its maps to NAME-attention and the first `draw` figures to NAME-figures.

    NAME.json is `to`: by default the split's name, beside the checkpoint.
    """
    where = torch_device(device)
    source, run = _load(checkpoint, where)
    corpus, split = Corpus.at(folder), split.strip().lower()
    if not (samples := corpus.split(split)):
        raise UsageError(f"{corpus.root} has no {split} split. Choose another with --split.")
    if draw < 0:
        raise UsageError("--draw takes the number of pairs to draw.")
    prefix = "" if source.name == BEST else f"{source.stem}-"
    usual = source.with_name(f"{prefix}{split}{'-reversed' * reversed}.json")
    path = usual if to is None else user_path(to)
    info = {
        "model": run.recipe.model,
        "run": run.run_id,
        "source": corpus.root.resolve().name,
        "split": split,
        "reversed": reversed,
    }
    require_replaceable(path, info)
    store = Store(corpus.root, features)
    store.require_origin(run.origin)
    hashes = corpus.fingerprints(samples)
    rows, array = store.find(hashes), store.array()
    if split not in ("train", "all"):
        _require_unseen(run, corpus, samples, hashes)
    # A stop half-way must not leave old captions beside new maps.
    figures = path.with_name(f"{path.stem}-figures")
    for old in (path, *filter(is_figure, figures.glob("*.png"))):
        old.unlink(missing_ok=True)

    order, captions, attention = -1 if reversed else 1, {}, None
    pairs = [(s, view) for s in samples for view in ("after", "distractor") if view in s.paths]
    with Progress("Predicting", len(pairs), "pairs") as progress:
        for start in range(0, len(pairs), _BATCH):
            batch = pairs[start : start + _BATCH]
            shown = [
                (sample.paths["before"], sample.paths[view])[::order] for sample, view in batch
            ]
            first, second = (gather(array, [rows[two[k]] for two in shown], where) for k in (0, 1))
            for (sample, view), two, said in zip(
                batch, shown, _speak(run, first, second), strict=True
            ):
                captions[sample.pair_id(view)] = said.caption
                name = sample.name + "_n" * (view == "distractor")
                if said.maps is not None:
                    attention = path.with_name(f"{path.stem}-attention")
                    # Named after the picture that it lies on, in whichever order that was shown.
                    for side, values in zip(("before", "after")[::order], said.maps, strict=True):
                        np.save(buffer := io.BytesIO(), values)
                        atomic.write_bytes(attention / f"{name}_{side}.npy", buffer.getvalue())
                if len(captions) <= draw:
                    draw_figure(figures / f"{name}.png", two, said)
            progress.advance(len(batch))
    entries = [{"image_id": name, "caption": caption} for name, caption in captions.items()]
    write_predictions(path, info | {"epoch": len(run.history)}, entries)
    return Predicted(path=path, attention=attention, captions=captions)


def predict_pair(
    checkpoint: PathLike,
    before: PathLike,
    after: PathLike,
    *,
    to: PathLike | None = None,
    reversed: bool = False,
    backbone: str | None = None,
    device: str = "auto",
) -> str:
    """The caption for two picture files. `to` is a PNG file for its figure.

    `backbone` says where to load the checkpoint's own backbone from, if not by its name.
    """
    where, paths = (
        torch_device(device),
        [user_path(before), user_path(after)][:: -1 if reversed else 1],
    )
    figure = None if to is None else user_path(to)
    if figure and (figure.suffix.lower() != ".png" or (figure.exists() and not is_figure(figure))):
        raise UsageError(f"--to: {figure} has to be a new .png file, or an earlier figure.")
    _, run = _load(checkpoint, where)
    pictures = list(map(resized, paths))
    network = Backbone(backbone or run.origin.backbone, where)
    if network.origin.weights != run.origin.weights:
        raise ClevrChangeError(
            f"{network.origin.backbone} has other weights than the {run.origin.backbone} that the "
            "model was trained with."
        )
    rows = torch.from_numpy(network.rows(pictures)).to(where)
    (said,) = _speak(run, rows[:1], rows[1:])
    if figure:
        draw_figure(figure, paths, said)
    return said.caption


def _require_unseen(
    run: Checkpoint, corpus: Corpus, samples: list[Sample], hashes: dict[Path, bytes]
) -> None:
    seen = set(run.seen)
    if leaked := [sample.name for sample in samples if corpus.identity(sample, hashes) in seen]:
        raise ClevrChangeError(
            f"The model was trained on {len(leaked):,} of these {len(samples):,} samples: "
            f"{some(leaked)}. Restore the split that it was trained with, or use a dataset with "
            "another seed. `--split all` captions every sample, seen or not."
        )


def _load(checkpoint: PathLike, device: torch.device) -> tuple[Path, Checkpoint]:
    path = user_path(checkpoint)
    run = Checkpoint.read(path := path / BEST if path.is_dir() else path)
    run.model.to(device).eval()
    return path, run


def _speak(run: Checkpoint, first: Tensor, second: Tensor) -> Iterator[Utterance]:
    with torch.inference_mode():
        views = run.model.inputs(first), run.model.inputs(second)
        numbers, maps, weights = run.model.speak(*views, run.vocabulary.max_words)
    for k, words in enumerate(map(run.vocabulary.decode, numbers.tolist())):
        yield Utterance(
            words,
            None if maps is None else maps[k].reshape(2, GRID, GRID).cpu().numpy(),
            None if weights is None else weights[k, : len(words)].cpu().numpy(),
        )
