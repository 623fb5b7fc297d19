"""The training loop. An epoch depends only on the checkpoint before it and on the seed."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor

from clevr_change.baselines.backbone import Rows
from clevr_change.baselines.checkpoint import BEST, LAST, Checkpoint
from clevr_change.baselines.examples import Draw, Example, batches, draw, gather
from clevr_change.baselines.models import Terms, objective
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError
from clevr_change.plumbing.seeds import stream, subseed
from clevr_change.plumbing.terminal import Progress, notice


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Leaves the caller's random state as it was."""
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
    """From 1: the first with the lowest validation loss, or with no validation the last."""
    losses = [entry["val_loss"] for entry in history]
    return len(losses) if losses[-1] is None else losses.index(min(losses)) + 1


def fit(
    run: Checkpoint,
    array: Rows,
    train: Sequence[Example],
    val: Sequence[Example],
    home: Path,
    device: torch.device,
) -> None:
    recipe, model = run.recipe, run.model.to(device)
    parameters = dict(model.named_parameters())
    optimiser = torch.optim.Adam(parameters.values(), fused=True)
    state = {k: run.adam[name] for k, name in enumerate(parameters) if name in run.adam}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    rng = stream(recipe.seed, 0, "validation")
    validation = [draw(example, rng, swap=False, both_orders=False) for example in val]

    for epoch in range(len(run.history), recipe.epochs):
        label, rng = f"Epoch {epoch + 1}/{recipe.epochs}", stream(recipe.seed, epoch, "epoch")
        draws = [draw(train[k], rng, True, recipe.both_orders) for k in rng.permutation(len(train))]
        optimiser.param_groups[0]["lr"] = recipe.rate(epoch)
        model.train()
        total = 0.0
        with (
            seeded(subseed(recipe.seed, epoch, "dropout"), device),
            Progress(label, len(draws), "samples") as progress,
        ):
            for batch in batches(draws, recipe.batch_size):
                loss, cross_entropy = _losses(run, array, batch, device)
                if not math.isfinite(loss.item()):
                    raise ClevrChangeError(
                        f"{label}: the loss is no longer a number. Earlier epochs are kept. "
                        "Train anew with a lower --learning-rate."
                    )
                optimiser.zero_grad()
                torch.autograd.backward(loss)
                optimiser.step()
                total += cross_entropy.item() * len(batch)
                progress.advance(len(batch))

        entry = {
            "train_loss": total / len(draws),
            "val_loss": _validate(run, array, validation, device),
        }
        run.history.append(entry)
        run.adam = {name: optimiser.state[values] for name, values in parameters.items()}
        # In this order a stop between the two only repeats the epoch.
        if best := best_epoch(run.history) == epoch + 1:
            run.write(home / BEST)
        run.write(home / LAST, to_resume=True)
        checked = f", validation {entry['val_loss']:.3f}{' (best)' * best}" if validation else ""
        notice(f"{label}: loss {entry['train_loss']:.3f}{checked}")


def _validate(
    run: Checkpoint, array: Rows, validation: Sequence[Draw], device: torch.device
) -> float | None:
    run.model.eval()
    with torch.no_grad():
        parts = batches(validation, run.recipe.batch_size)
        total = sum(_losses(run, array, part, device)[1].item() * len(part) for part in parts)
    return total / len(validation) if validation else None


def _losses(
    run: Checkpoint, array: Rows, batch: Sequence[Draw], device: torch.device
) -> tuple[Tensor, Tensor]:
    def terms(pairs: Sequence[tuple[int, int, str]]) -> Terms:
        first, second, captions = zip(*pairs, strict=True)
        views = (run.model.inputs(gather(array, rows, device)) for rows in (first, second))
        found: Terms = run.model(*views, run.vocabulary.encode(captions).to(device))
        return found

    change = terms([each.change for each in batch])
    distractors = [each.distractor for each in batch if each.distractor]
    return objective(change, terms(distractors) if distractors else None, run.recipe)
