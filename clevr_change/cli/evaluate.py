"""The command that scores any model's captions."""

import json
from typing import Any

from click import argument, command, echo, option

import clevr_change
from clevr_change.cli import options


@command()
@argument("files", metavar="DIR PREDICTIONS...", nargs=-1, required=True)
@options.split
@option("--references", metavar="FILE", help="Score against these captions, in place of DIR.")
@options.id_field
@options.caption_field
@option("--reference-id-field", metavar="PATH", help="The field with the id in --references.")
@option("--reference-caption-field", metavar="PATH", help="The field with their captions.")
@options.context
@option("--partial", is_flag=True, help="Score only the pairs that every model has captioned.")
@option("--choices", metavar="EXPORT", help="The multiple-choice export that the letters answer.")
@option("--reversed", metavar="FILE", multiple=True, help="Swapped pairs' captions, one per model.")
@option(
    "--attention", metavar="FOLDER", multiple=True, help="Attention maps, or none; one per model."
)
@option("--metrics", metavar="LIST", help="Any of bleu,meteor,rouge,cider,spice, or none.")
@options.as_json
@option("--markdown", metavar="FILE", help="Also write the tables as Markdown.")
@option("--latex", metavar="FILE", help="Also write the tables as LaTeX.")
@option("--html", metavar="FILE", help="Also write a page with curves and failures.")
@option("--plot", metavar="FILE", help="Also draw a sweep's curves, as .svg, .pdf or .png.")
@option("--verdicts", metavar="FILE", help="Also write how each caption was read, as .jsonl.")
@option("--reading", metavar="NAME", help="free, or strict for the templates alone. Default: free.")
@option("--reader-endpoint", metavar="URL", help="An API whose model restates unread captions.")
@option("--reader-model", metavar="NAME", help="That model's name at the endpoint.")
@option(
    "--reader-key-variable", metavar="NAME", help="Its key's variable. Default: OPENAI_API_KEY."
)
def evaluate(files: tuple[str, ...], as_json: bool, **values: Any) -> None:
    """Score captions: the usual metrics, and whether each is true.

    Each PREDICTIONS file holds one model's caption for each pair, as `predict`, `ask`, lmms-eval,
    VLMEvalKit, LLaVA, C3-Bench and OpenAI's batch API write them. By default, every metric that can
    run here is computed. Example:

    \b
        clevr-change evaluate data answers.json --html scores.html
    """
    from clevr_change.evaluation.formats import terminal

    folder, predictions = (None, files) if values["references"] else (files[0], files[1:])
    result = clevr_change.evaluate_predictions(folder, *predictions, **options.given(values))
    echo(json.dumps(result.to_json()) if as_json else terminal(result))


COMMANDS = [evaluate]
