"""`train`: starts a run, or continues one on the same data with the same settings."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch

from clevr_change.baselines.checkpoint import BEST, LAST, Checkpoint
from clevr_change.baselines.corpus import Corpus
from clevr_change.baselines.devices import torch_device
from clevr_change.baselines.examples import channel_statistics, examples_of
from clevr_change.baselines.models import Model
from clevr_change.baselines.recipe import Recipe
from clevr_change.baselines.store import Store
from clevr_change.baselines.training import best_epoch, fit, seeded
from clevr_change.baselines.vocabulary import Vocabulary
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.plumbing.seeds import subseed
from clevr_change.plumbing.terminal import notice
from clevr_change.storage import locks
from clevr_change.storage.manifest import digest


@dataclass(frozen=True, kw_only=True)
class Training:
    checkpoint: Path
    best_epoch: int
    history: list[Json]
    """Each epoch's `train_loss` and `val_loss`: the cross-entropy of a whole caption."""


def train_model(
    folder: PathLike,
    *,
    to: PathLike,
    model: str | None = None,
    features: PathLike | None = None,
    device: str = "auto",
    seed: int | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    decay_every: int | None = None,
    l1_weight: float | None = None,
    entropy_weight: float | None = None,
    hidden_size: int | None = None,
    word_size: int | None = None,
    attention_size: int | None = None,
    dropout: float | None = None,
    both_orders: bool | None = None,
) -> Training:
    """Trains into the folder `to`, and keeps the epoch with the lowest validation loss.

    What is left as None comes from the run in `to`, and then from the paper.
    """
    options: Json = {
        "model": model and model.strip().lower().replace("_", "-"),
        "seed": seed,
        "epochs": epochs,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "decay_every": decay_every,
        "l1_weight": l1_weight,
        "entropy_weight": entropy_weight,
        "hidden_size": hidden_size,
        "word_size": word_size,
        "attention_size": attention_size,
        "dropout": dropout,
        "both_orders": both_orders,
    }
    given = {name: value for name, value in options.items() if value is not None}
    recipe, where, home = Recipe(**given), torch_device(device), user_path(to)
    corpus = Corpus.at(folder)
    store = Store(corpus.root, features)
    origin = store.require_origin()
    splits = corpus.split("train"), corpus.split("val")
    with locks.own_folder(home):
        if run := _earlier(home, given):
            recipe = run.recipe
            store.require_origin(run.origin)
        hashes = corpus.fingerprints([*splits[0], *splits[1]])
        rows, array = store.find(hashes), store.array()
        train, val = (examples_of(corpus, samples, rows) for samples in splits)
        if not train:
            raise UsageError(f"{corpus.root} has no train split.")
        if recipe.both_orders and not all("reverse" in example.captions for example in train):
            raise UsageError(f"--both-orders needs reverse captions, which {corpus.root} lacks.")
        captions = [[example.captions for example in part] for part in (train, val)]
        data = digest([[key.hex() for key in hashes.values()], captions])
        if run is None:
            kinds = ("change", "distractor", *["reverse"] * recipe.both_orders)
            said = (c for each in captions[0] for kind in kinds for c in each.get(kind, ()))
            vocabulary = Vocabulary.of(said)
            with seeded(subseed(recipe.seed, 0, "weights"), torch.device("cpu")):
                network = Model(recipe, len(vocabulary))
            network.inputs.mean, network.inputs.std = channel_statistics(array, train)
            seen = [corpus.identity(sample, hashes) for sample in splits[0]]
            run = Checkpoint(network, recipe, vocabulary, origin, data, seen)
            _require_no_other(home, run)
        elif run.data != data:
            raise ClevrChangeError(
                f"{home} was begun on other pictures, captions or splits than {corpus.root} has "
                "now. Train into a new folder."
            )
        if not val:
            notice(f"{corpus.root} has no val split, so the last epoch counts as the best.")
        fit(run, array, train, val, home, where)
    return Training(checkpoint=home / BEST, best_epoch=best_epoch(run.history), history=run.history)


def _require_no_other(home: Path, run: Checkpoint) -> None:
    """The same run after one epoch is one that was stopped between writing its two files."""
    if (home / BEST).exists():
        other = Checkpoint.read(home / BEST)
        if (other.run_id, len(other.history)) != (run.run_id, 1):
            raise UsageError(
                f"{home} holds a model, but no {LAST} to go on from. Use a new folder."
            )


def _earlier(home: Path, given: Json) -> Checkpoint | None:
    if not (home / LAST).exists():
        return None
    if not (home / BEST).exists():
        raise UsageError(f"{home} has lost its {BEST}. Restore it, or train into a new folder.")
    run = Checkpoint.read(home / LAST)
    for name, value in given.items():
        if name != "epochs" and value != (stored := getattr(run.recipe, name)):
            raise UsageError(
                f"{home} was begun with {name} {stored}, not {value}. Only the number of epochs "
                "can change. Train into a new folder."
            )
    run.recipe = replace(run.recipe, epochs=given.get("epochs", run.recipe.epochs))
    return run
