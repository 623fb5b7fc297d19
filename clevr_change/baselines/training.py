"""The training loop. An epoch depends only on the checkpoint before it and on the seed."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor

from clevr_change.baselines.backbone import Rows
from clevr_change.baselines.checkpoint import BEST, LAST, Checkpoint
from clevr_change.baselines.examples import Example, TrainingPairs, batches, draw, load_features
from clevr_change.baselines.models import LossTerms, objective
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError
from clevr_change.plumbing.seeds import stream, subseed
from clevr_change.plumbing.terminal import Progress, notice


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seeds PyTorch for the block, and restores the caller's random state afterwards."""
    with (
        torch.random.fork_rng(devices=[device] if device.type == "cuda" else []),
        torch.backends.cudnn.flags(enabled=True, deterministic=True),
    ):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        yield


def best_epoch(history: Sequence[Json]) -> int:
    """Returns the first epoch with the lowest validation loss, from 1. With none, the last."""
    losses = [entry["val_loss"] for entry in history]
    return len(losses) if losses[-1] is None else losses.index(min(losses)) + 1


def fit(
    run: Checkpoint,
    features: Rows,
    train: Sequence[Example],
    val: Sequence[Example],
    run_dir: Path,
    device: torch.device,
) -> None:
    """Trains the run's model for its remaining epochs, and saves checkpoints in `run_dir`.

    After each epoch it validates, writes the last checkpoint, and the best one if the loss fell.
    """
    recipe, model = run.recipe, run.model.to(device)
    parameters = dict(model.named_parameters())
    optimizer = torch.optim.Adam(parameters.values(), fused=True)
    saved = run.optimizer_state
    state = {k: saved[name] for k, name in enumerate(parameters) if name in saved}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    rng = stream(recipe.seed, 0, "validation")
    val_pairs = [draw(example, rng, swap=False, both_orders=False) for example in val]

    for epoch in range(len(run.history), recipe.epochs):
        label, rng = f"Epoch {epoch + 1}/{recipe.epochs}", stream(recipe.seed, epoch, "epoch")
        shuffled = [train[k] for k in rng.permutation(len(train))]
        pairs = [draw(each, rng, swap=True, both_orders=recipe.both_orders) for each in shuffled]
        optimizer.param_groups[0]["lr"] = recipe.rate(epoch)
        model.train()
        total_loss = 0.0
        dropout_seed = subseed(recipe.seed, epoch, "dropout")
        with seeded(dropout_seed, device), Progress(label, len(pairs), "samples") as progress:
            for batch in batches(pairs, recipe.batch_size):
                loss, cross_entropy = _batch_loss(run, features, batch, device)
                if not math.isfinite(loss.item()):
                    raise ClevrChangeError(
                        f"{label}: the loss is no longer a number. Earlier epochs are kept. "
                        "Train anew with a lower --learning-rate."
                    )
                optimizer.zero_grad()
                torch.autograd.backward(loss)
                optimizer.step()
                total_loss += cross_entropy.item() * len(batch)
                progress.advance(len(batch))

        train_loss, val_loss = total_loss / len(pairs), _validate(run, features, val_pairs, device)
        run.history.append({"train_loss": train_loss, "val_loss": val_loss})
        run.optimizer_state = {name: optimizer.state[values] for name, values in parameters.items()}
        # In this order a stop between the two only repeats the epoch.
        if is_best := best_epoch(run.history) == epoch + 1:
            run.write(run_dir / BEST)
        run.write(run_dir / LAST, with_optimizer=True)
        val_text = f", validation {val_loss:.3f}{' (best)' if is_best else ''}" if val else ""
        notice(f"{label}: loss {train_loss:.3f}{val_text}")


@torch.no_grad()
def _validate(
    run: Checkpoint, features: Rows, pairs: Sequence[TrainingPairs], device: torch.device
) -> float | None:
    """Returns the mean cross-entropy on the validation samples, or None if there are none."""
    run.model.eval()
    parts = batches(pairs, run.recipe.batch_size)
    total = sum(_batch_loss(run, features, part, device)[1].item() * len(part) for part in parts)
    return total / len(pairs) if pairs else None


def _batch_loss(
    run: Checkpoint, features: Rows, batch: Sequence[TrainingPairs], device: torch.device
) -> tuple[Tensor, Tensor]:
    """Runs the model on a batch's change and distractor pairs. Returns loss and cross-entropy."""

    def forward(pairs: Sequence[tuple[int, int, str]]) -> LossTerms:
        """Returns the loss terms for pairs given as (first row, second row, target caption)."""
        first, second, captions = zip(*pairs, strict=True)
        inputs = (run.model.inputs(load_features(features, k, device)) for k in (first, second))
        terms: LossTerms = run.model(*inputs, run.vocabulary.encode(captions).to(device))
        return terms

    change = forward([each.change for each in batch])
    distractors = [each.distractor for each in batch if each.distractor]
    return objective(change, forward(distractors) if distractors else None, run.recipe)
