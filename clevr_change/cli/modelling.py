"""The commands that train and run the paper's models."""

from typing import Any

import click

import clevr_change
from clevr_change.cli import options
from clevr_change.cli.options import given

_device = click.option("--device", metavar="NAME", help="auto (default), cpu, cuda or cuda:N.")
_features = click.option("--features", metavar="FOLDER", help="If not DIR/feature_store.")


@click.command()
@options.folder
@click.option("--backbone", metavar="NAME", help="A ResNet of timm's (resnet101.tv_in1k).")
@click.option("--to", metavar="FOLDER", help="Where to store them (DIR/feature_store).")
@click.option("--released", is_flag=True, help="Also write features/ and its twins into DIR.")
@_device
def features(folder: str, **values: Any) -> None:
    """Extract each picture's ResNet features, for train and predict."""
    click.echo(clevr_change.extract_features(folder, **given(values)))


@click.command()
@options.folder
@click.option("--to", metavar="FOLDER", required=True, help="The run's folder, new or to continue.")
@click.option(
    "--model",
    metavar="NAME",
    help="duda (default), capt-dual-att, capt-att, capt-rep-diff or capt-pix-diff.",
)
@_features
@_device
@click.option("--seed", type=int, help="Decides the weights, the order and the dropout (0).")
@click.option("--epochs", type=int, help="In all (40).")
@click.option("--batch-size", type=int, help="In samples, each with two pairs (128).")
@click.option("--learning-rate", type=float, help="Adam's (0.001).")
@click.option("--decay-every", type=int, help="Epochs after which it falls tenfold (15).")
@click.option("--l1-weight", type=float, help="On the attention maps (0.0025).")
@click.option("--entropy-weight", type=float, help="On the dynamic attention (0.0001).")
@click.option("--hidden-size", type=int, help="Of the LSTMs (512).")
@click.option("--word-size", type=int, help="Of a word's embedding (300).")
@click.option("--attention-size", type=int, help="Channels, a multiple of 32 (128).")
@click.option("--dropout", type=float, help="The share that is dropped (0.5).")
@click.option("--both-orders", is_flag=True, default=None, help="Also learn from reversed pairs.")
def train(folder: str, **values: Any) -> None:
    """Train DUDA or one of the paper's baselines."""
    result = clevr_change.train_model(folder, **given(values))
    click.echo(f"{result.checkpoint}: epoch {result.best_epoch} of {len(result.history)}.")


@click.command()
@click.argument("run")
@click.argument("inputs", metavar="DIR | BEFORE AFTER", nargs=-1, required=True)
@click.option(
    "--to", metavar="FILE", help="For DIR the .json file; for two pictures a .png figure."
)
@options.split
@click.option("--reversed", is_flag=True, help="Swap each pair.")
@click.option("--draw", type=int, metavar="N", help="Draw the attention on the first N pairs.")
@_features
@click.option("--backbone", metavar="NAME", help="For two pictures: where the model's own is now.")
@_device
def predict(run: str, inputs: tuple[str, ...], **values: Any) -> None:
    """Caption a split, or two picture files, with a trained model.

    RUN is the folder that train wrote, or a checkpoint in it.
    """
    chosen, of_pair = given(values), len(inputs) == 2
    if len(inputs) > 2:
        raise click.UsageError("Name one dataset folder, or two pictures.")
    for name in chosen.keys() & ({"split", "draw", "features"} if of_pair else {"backbone"}):
        raise click.UsageError(f"--{name} does not go with {'two pictures' if of_pair else 'DIR'}.")
    if of_pair:
        click.echo(clevr_change.predict_pair(run, *inputs, **chosen))
        return
    result = clevr_change.predict_split(run, inputs[0], **chosen)
    maps = f", and attention maps in {result.attention}" if result.attention else ""
    click.echo(f"{len(result.captions):,} captions in {result.path}{maps}")


COMMANDS = [features, train, predict]
