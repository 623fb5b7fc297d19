"""`train`: starts a run, or continues one on the same data with the same settings."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

import torch

from clevr_change.baselines.checkpoint import BEST, LAST, Checkpoint
from clevr_change.baselines.corpus import Corpus
from clevr_change.baselines.devices import torch_device
from clevr_change.baselines.examples import channel_statistics, make_examples
from clevr_change.baselines.models import Model
from clevr_change.baselines.recipe import Recipe
from clevr_change.baselines.store import FeatureStore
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
    """The outcome of `train_model`."""

    checkpoint: Path
    """The checkpoint file of the best epoch."""
    best_epoch: int
    """The epoch with the lowest validation loss, counted from 1. With no val split, the last."""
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
    """Trains one of the paper's models, or resumes its training from the last whole epoch.

    A setting that is None comes from the run in `to`, and otherwise from the paper (the values in
    brackets). When resuming, only `epochs` may change.

    Args:
        folder: The dataset, with features from `extract_features`.
        to: The run's folder. It gets `best.safetensors` and `last.safetensors`.
        model: `duda` (the default), `capt-dual-att`, `capt-att`, `capt-rep-diff` or
            `capt-pix-diff`.
        features: The folder of the feature store, if it is not in the dataset.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        seed: The seed of the initial weights, the order of samples and the dropout (0).
        epochs: The number of epochs in all (40).
        batch_size: The number of samples in a batch, each with its two pairs (128).
        learning_rate: Adam's initial learning rate (0.001).
        decay_every: The number of epochs after which the learning rate falls tenfold (15).
        l1_weight: The weight of the L1 penalty on the attention maps (0.0025).
        entropy_weight: The weight of the entropy bonus on the Dynamic Speaker's attention (0.0001).
        hidden_size: The size of the LSTMs' hidden state (512).
        word_size: The size of a word embedding (300).
        attention_size: The encoder's number of hidden channels, a multiple of 32 (128).
        dropout: The dropout probability (0.5).
        both_orders: Shows half of the changes backwards, with their reverse captions (False).

    Returns:
        The best checkpoint, its epoch, and the losses of every epoch.

    Raises:
        UsageError: A setting is not valid, or differs from that of the run in `to`.
        ClevrChangeError: Features are missing or stale, the data has changed since the run began,
            or the loss is no longer finite.

    Example:
        >>> from clevr_change import train_model
        >>> train_model("data", to="runs/duda", epochs=2).checkpoint.name  # doctest: +SKIP
        'best.safetensors'
    """
    model = model and model.strip().lower().replace("_", "-")
    arguments = locals()  # each field of `Recipe` is an argument of the same name
    given = {f.name: arguments[f.name] for f in fields(Recipe) if arguments[f.name] is not None}
    recipe, target_device, run_dir = Recipe(**given), torch_device(device), user_path(to)
    corpus = Corpus.at(folder)
    store = FeatureStore(corpus.root, features)
    backbone_id = store.require_backbone()
    splits = corpus.split("train"), corpus.split("val")
    with locks.exclusive_directory(run_dir):
        if run := _load_for_resuming(run_dir, given):
            recipe = run.recipe
            store.require_backbone(run.backbone_id)
        scan = corpus.scan([*splits[0], *splits[1]], with_captions=True)
        rows, array = store.find(scan.hashes), store.array()
        train, val = (make_examples(samples, scan, rows) for samples in splits)
        if not train:
            raise UsageError(f"{corpus.root} has no train split.")
        if recipe.both_orders and not all("reverse" in example.captions for example in train):
            raise UsageError(f"--both-orders needs reverse captions, which {corpus.root} lacks.")
        captions = [[example.captions for example in part] for part in (train, val)]
        data_hash = digest([[key.hex() for key in scan.hashes.values()], captions])
        if run is None:
            kinds = ["change", "distractor"] + (["reverse"] if recipe.both_orders else [])
            targets = (c for each in captions[0] for kind in kinds for c in each.get(kind, ()))
            vocabulary = Vocabulary.of(targets)
            with seeded(subseed(recipe.seed, 0, "weights"), torch.device("cpu")):
                network = Model(recipe, len(vocabulary))
            network.inputs.mean, network.inputs.std = channel_statistics(array, train)
            identities = [scan.identities[sample.name] for sample in splits[0]]
            run = Checkpoint(network, recipe, vocabulary, backbone_id, data_hash, identities)
            _refuse_overwriting(run_dir, run)
        elif run.data_hash != data_hash:
            raise ClevrChangeError(
                f"{run_dir} was begun on other pictures, captions or splits than {corpus.root} "
                "has now. Train into a new folder."
            )
        if not val:
            notice(f"{corpus.root} has no val split, so the last epoch counts as the best.")
        fit(run, array, train, val, run_dir, target_device)
    best = best_epoch(run.history)
    return Training(checkpoint=run_dir / BEST, best_epoch=best, history=run.history)


def _refuse_overwriting(run_dir: Path, run: Checkpoint) -> None:
    """Raises if starting the new `run` would replace another run's best checkpoint in `run_dir`.

    The same run's first epoch may be replaced: it was stopped between writing its two files.
    """
    if not (run_dir / BEST).exists():
        return
    other = Checkpoint.read(run_dir / BEST)
    if (other.run_id, len(other.history)) != (run.run_id, 1):
        raise UsageError(f"{run_dir} holds a model, but no {LAST} to go on from. Use a new folder.")


def _load_for_resuming(run_dir: Path, given: Json) -> Checkpoint | None:
    """Loads the last checkpoint in `run_dir`, or returns None if there is none.

    `given` has the settings that the user asked for. It raises if any but `epochs` differs.
    """
    if not (run_dir / LAST).exists():
        return None
    if not (run_dir / BEST).exists():
        raise UsageError(f"{run_dir} has lost its {BEST}. Restore it, or train into a new folder.")
    run = Checkpoint.read(run_dir / LAST)
    for name, value in given.items():
        if name != "epochs" and value != (stored := getattr(run.recipe, name)):
            raise UsageError(
                f"{run_dir} was begun with {name} {stored}, not {value}. Only the number of "
                "epochs can change. Train into a new folder."
            )
    run.recipe = replace(run.recipe, epochs=given.get("epochs", run.recipe.epochs))
    return run
