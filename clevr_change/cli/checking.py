"""The commands that look at a dataset or at the machine."""

import json
import sys
from dataclasses import asdict
from typing import Any

import click

import clevr_change
from clevr_change.cli import options
from clevr_change.cli.options import given


@click.command()
@options.folder
@options.context
@click.option(
    "--against",
    metavar="OTHER",
    multiple=True,
    help="A dataset that must share no scene with DIR. It can be given several times.",
)
@options.as_json
def verify(folder: str, context: str | None, against: tuple[str, ...], as_json: bool) -> None:
    """Check balance, difficulty, labels, files and exports. Exits with 1 on an error."""
    from clevr_change.verify import text

    verification = clevr_change.verify_dataset(folder, context=context, against=against)
    blocks = text.BLOCKS if sys.stdout.encoding.lower().startswith("utf") else text.ASCII_BLOCKS
    click.echo(
        json.dumps(verification.to_json()) if as_json else text.full_text(verification, blocks)
    )
    sys.exit(0 if verification.ok else 1)


@click.command()
@options.folder
@click.option("--to", metavar="FILE", help="Where to write it (DIR/report.html).")
def report(folder: str, to: str | None) -> None:
    """Write one HTML page with the verdict, statistics and a gallery."""
    click.echo(clevr_change.write_report(folder, to=to))


@click.command()
@options.folder
@options.as_json
def status(folder: str, as_json: bool) -> None:
    """Show how far a run is, by shard."""
    from clevr_change.plumbing.terminal import duration, table_text

    state = clevr_change.dataset_status(folder)
    if as_json:
        click.echo(json.dumps(asdict(state)))
        return
    click.echo(
        f"{state.samples:,} samples: {state.planned:,} planned, {state.rendered:,} rendered."
    )
    rows: list[list[object]] = [["shard", "rendered", "of", "state", "left", "host", "device"]]
    for shard in state.shards:
        left = duration(shard.seconds_left) if shard.seconds_left else ""
        where = shard.host or "", "; ".join(shard.devices)
        rows.append([shard.shard, shard.rendered, shard.samples, shard.state, left, *where])
    if state.shards:
        click.echo(table_text(rows))
    if failed := sorted(index for shard in state.shards for index in shard.failed_samples):
        click.echo(f"Failed samples: {', '.join(map(str, failed))}")


@click.command()
@click.argument("folder", metavar="[DIR]", default=".")
@click.option("--scenes", type=int, help="Samples to estimate for (39803, the paper's size).")
@options.picture
@options.device
@options.workers
def doctor(folder: str, **values: Any) -> None:
    """Check this machine, and estimate the time and space for a dataset in DIR."""
    found = clevr_change.diagnose(folder, **given(values))
    for entry in found:
        click.echo(f"{'ok' if entry.ok else 'PROBLEM':<8} {entry.subject}: {entry.detail}")
    sys.exit(0 if all(entry.ok for entry in found) else 1)


COMMANDS = [verify, report, status, doctor]
