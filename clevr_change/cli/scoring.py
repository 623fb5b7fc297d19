"""The commands that score models."""

import json
from typing import Any

import click

import clevr_change
from clevr_change.cli import options
from clevr_change.cli.options import given


@click.command()
@click.argument("files", metavar="DIR PREDICTIONS...", nargs=-1, required=True)
@options.split
@click.option("--references", metavar="FILE", help="COCO-style captions, in place of DIR.")
@options.context
@click.option("--partial", is_flag=True, help="Score only the pairs that every model has.")
@click.option(
    "--reversed", metavar="FILE", multiple=True, help="For the swapped pairs; once for each model."
)
@click.option(
    "--attention", metavar="FOLDER", multiple=True, help="Maps, or none; once for each model."
)
@click.option("--metrics", metavar="LIST", help="Any of bleu,meteor,rouge,cider,spice, or none.")
@options.as_json
@click.option("--markdown", metavar="FILE", help="Also write the tables as Markdown.")
@click.option("--latex", metavar="FILE", help="Also write the tables as LaTeX.")
@click.option("--html", metavar="FILE", help="Also write a page with curves and failures.")
def evaluate(files: tuple[str, ...], as_json: bool, **values: Any) -> None:
    """Score predictions: the field's metrics, and whether each caption is true."""
    from clevr_change.evaluation.formats import terminal

    folder, predictions = (None, files) if values["references"] else (files[0], files[1:])
    result = clevr_change.evaluate_predictions(folder, *predictions, **given(values))
    click.echo(json.dumps(result.to_json()) if as_json else terminal(result))


COMMANDS = [evaluate]
