"""The commands that talk to a language model."""

import json
from typing import Any

import click

import clevr_change
from clevr_change.cli import options
from clevr_change.cli.options import given

_pairs = options.together(
    options.split,
    options.context,
    click.option("--criteria", metavar="FILE", help="For C3-Bench's data: each topic's criteria."),
)
_server = options.together(
    click.option(
        "--endpoint", metavar="URL", required=True, help="Such as http://localhost:8000/v1."
    ),
    click.option("--model", metavar="NAME", required=True, help="As the endpoint calls it."),
    click.option(
        "--key-variable", metavar="NAME", help="The variable that holds the key (OPENAI_API_KEY)."
    ),
    click.option("--max-tokens", type=int, help="For each reply (2048)."),
    click.option("--concurrency", type=int, help="Requests at a time (4)."),
    click.option("--timeout", type=float, help="Seconds to wait for a reply (300)."),
    click.option("--retries", type=int, help="For each request (5)."),
)


@click.command()
@click.argument("source")
@click.option("--to", metavar="FILE", required=True, help="The answers, a .json file.")
@_server
@_pairs
@click.option("--limit", type=int, help="Ask about the first pairs alone.")
@click.option("--reversed", is_flag=True, help="Swap each pair.")
@click.option("--grammar", is_flag=True, help="Ask for the forms that exact scoring reads.")
@click.option("--without", metavar="LIST", help="Any of criteria,detect,ignore,tone,tags.")
@click.option("--after-first", is_flag=True, help="Show the after picture first.")
@click.option("--temperature", type=float, help="For the model (0).")
def ask(source: str, **values: Any) -> None:
    """Have a vision-language model caption pairs.

    SOURCE is a dataset folder, or C3-Bench's JSON file.
    """
    result = clevr_change.ask_model(source, **given(values))
    kinds = ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in result.statuses.items())
    click.echo(f"{result.path}: {kinds}.")
    click.echo(f"Tokens: {result.tokens}. Of those now: {result.tokens_now}.")


@click.command()
@click.argument("source")
@click.argument("predictions")
@_server
@_pairs
@click.option("--reversed", metavar="FILE", help="Predictions for the swapped pairs.")
@click.option("--partial", is_flag=True, help="Judge only the pairs that have a prediction.")
@click.option("--runs", type=int, help="How often each is judged (3).")
@click.option("--temperature", type=float, help="For the judge (1).")
@options.as_json
def judge(source: str, predictions: str, as_json: bool, **values: Any) -> None:
    """Have a language model grade captions.

    SOURCE is a dataset folder, or C3-Bench's JSON file.
    """
    from clevr_change.llm.judgement import judgement_text

    result = clevr_change.judge_predictions(source, predictions, **given(values))
    click.echo(json.dumps(result.to_json()) if as_json else judgement_text(result))


COMMANDS = [ask, judge]
