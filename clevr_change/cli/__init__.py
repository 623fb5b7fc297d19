"""The command line: it parses, calls and prints. Results go to stdout, progress to stderr."""

import io
import signal
import sys
from types import FrameType

import click

from clevr_change._version import __version__
from clevr_change.cli import asking, checking, making, modelling, scoring
from clevr_change.errors import ClevrChangeError, UsageError


class _Stopped(BaseException):
    """A signal, raised so that workers are ended and files closed on the way out."""


@click.group(
    commands=[
        *making.COMMANDS,
        *checking.COMMANDS,
        *scoring.COMMANDS,
        *asking.COMMANDS,
        *modelling.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="clevr-change")
def _commands() -> None:
    """Generates change-captioning datasets in the layout of CLEVR-Change.

    Start with: clevr-change render data --scenes 10
    """


def _stop(number: int, _: FrameType | None) -> None:
    raise _Stopped(number)


def main() -> None:
    """Exits with 0 when done, 1 if the data or the run is at fault, and 2 if the call is."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _commands.main(prog_name="clevr-change")
    except _Stopped as stop:
        click.echo("Stopped. What is finished is kept: the same command continues.", err=True)
        sys.exit(128 + stop.args[0])
    except (ClevrChangeError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
