"""The commands that train and run the paper's models."""

from typing import Any

from click import UsageError, argument, command, echo, option

import clevr_change
from clevr_change.cli import options

_device = option("--device", metavar="NAME", help="auto, cpu, cuda or cuda:N. Default: auto.")
_features = option(
    "--features", metavar="FOLDER", help="Where the features are. Default: DIR/feature_store."
)


@command()
@options.folder
@option("--backbone", metavar="NAME", help="A ResNet from timm. Default: resnet101.tv_in1k.")
@option("--to", metavar="FOLDER", help="Where to store the features. Default: DIR/feature_store.")
@option("--released", is_flag=True, help="Also write them into DIR as DUDA's own code reads them.")
@_device
def features(**values: Any) -> None:
    """Extract each picture's ResNet features, for train and predict.

    Example:

    \b
        clevr-change features data
    """
    echo(clevr_change.extract_features(**options.given(values)))


@command()
@options.folder
@option("--to", metavar="FOLDER", required=True, help="Folder of the run, new or to continue.")
@option(
    "--model",
    metavar="NAME",
    help="One of duda, capt-dual-att, capt-att, capt-rep-diff, capt-pix-diff. Default: duda.",
)
@_features
@_device
@option("--seed", type=int, help="Seed of the first weights, the order and dropout. Default: 0.")
@option("--epochs", type=int, help="Epochs in all, with those of earlier runs. Default: 40.")
@option("--batch-size", type=int, help="Samples in a batch, each with two pairs. Default: 128.")
@option("--learning-rate", type=float, help="Adam's learning rate at the start. Default: 0.001.")
@option("--decay-every", type=int, help="Epochs between tenfold cuts of that rate. Default: 15.")
@option("--l1-weight", type=float, help="Weight of the attention maps' L1 loss. Default: 0.0025.")
@option("--entropy-weight", type=float, help="Weight of the attention's entropy. Default: 0.0001.")
@option("--hidden-size", type=int, help="Size of each LSTM's hidden state. Default: 512.")
@option("--word-size", type=int, help="Size of a word's embedding. Default: 300.")
@option("--attention-size", type=int, help="Attention channels, a multiple of 32. Default: 128.")
@option("--dropout", type=float, help="Share of the activations that is dropped. Default: 0.5.")
@option("--both-orders", is_flag=True, default=None, help="Also learn from reversed pairs.")
def train(**values: Any) -> None:
    """Train DUDA or one of the paper's baselines.

    Run `features` first. The same command continues a run that was stopped. Example:

    \b
        clevr-change train data --model duda --to runs/duda
    """
    result = clevr_change.train_model(**options.given(values))
    echo(f"{result.checkpoint}: epoch {result.best_epoch} of {len(result.history)}.")


@command()
@argument("run")
@argument("inputs", metavar="DIR | BEFORE AFTER", nargs=-1, required=True)
@option("--to", metavar="FILE", help="The .json file for DIR, or a .png figure for two pictures.")
@options.split
@option("--reversed", is_flag=True, help="Swap the two pictures of each pair.")
@option("--draw", type=int, metavar="N", help="Draw the attention on the first N pairs.")
@_features
@option("--backbone", metavar="NAME", help="For two pictures: the model's ResNet, if it has moved.")
@_device
def predict(run: str, inputs: tuple[str, ...], **values: Any) -> None:
    """Caption a split, or two picture files, with a trained model.

    RUN is the folder that `train` wrote, or a checkpoint in it. Example:

    \b
        clevr-change predict runs/duda data --draw 2
    """
    arguments, is_pair = options.given(values), len(inputs) == 2
    if len(inputs) > 2:
        raise UsageError("Name one dataset folder, or two pictures.")
    if unfit := arguments.keys() & ({"split", "draw", "features"} if is_pair else {"backbone"}):
        raise UsageError(f"--{min(unfit)} does not go with {'two pictures' if is_pair else 'DIR'}.")
    if is_pair:
        echo(clevr_change.predict_pair(run, *inputs, **arguments))
        return
    result = clevr_change.predict_split(run, inputs[0], **arguments)
    maps = f", and attention maps in {result.attention}" if result.attention else ""
    echo(f"{len(result.captions):,} captions in {result.path}{maps}")


COMMANDS = [features, train, predict]
