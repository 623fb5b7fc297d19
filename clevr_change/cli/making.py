"""The commands that make or change a dataset."""

from typing import Any

import click

import clevr_change
from clevr_change.cli import options
from clevr_change.cli.options import given


@click.command()
@options.folder
@options.settings
@options.passes
@options.device
@options.workers
@click.option("--shard", metavar="I/N", help="Do only part I of N. A run without it finishes DIR.")
@click.option("--repair", is_flag=True, help="First discard the samples that fail verification.")
@click.option("--force", is_flag=True, help="Continue under another Blender release line.")
def render(folder: str, **values: Any) -> None:
    """Make or continue a dataset, and verify it."""
    result = clevr_change.render_dataset(folder, **given(values))
    if values["shard"]:
        click.echo(
            f"Shard {values['shard']} is done ({result.images_rendered:,} images rendered now). "
            f"Seed {result.seed}, rules {result.rules}. "
            "When all shards are done, run the same command without --shard."
        )
    else:
        click.echo(
            f"{result.folder}: {result.samples:,} samples ({2 * result.samples:,} pairs), "
            f"verified; {result.images_rendered:,} images rendered now. "
            f"Seed {result.seed}, rules {result.rules}. "
            f"See {result.folder / 'report.html'}"
        )


@click.command()
@options.folder
@options.settings
def plan(folder: str, **values: Any) -> None:
    """Write records, captions, boxes and splits, with no Blender."""
    result = clevr_change.plan_dataset(folder, **given(values))
    click.echo(
        f"{result.folder}: {result.samples:,} samples ({2 * result.samples:,} pairs) planned. "
        f"Seed {result.seed}, rules {result.rules}."
    )


@click.command()
@click.argument("file")
@click.argument("output", metavar="OUT.png")
@click.option("--view", metavar="NAME", help="Of a record: before (default), distractor or after.")
@click.option("--index", type=int, help="Of a file of many scenes: which one, counting from 0.")
@options.picture
@options.device
@click.option("--blend", metavar="FILE", help="Also save the scene as a .blend file.")
def render_scene(file: str, output: str, **values: Any) -> None:
    """Draw one picture from a record or a scene file."""
    click.echo(clevr_change.render_scene(file, output, **given(values)))


@click.command()
@options.folder
@options.templates
@options.context
def caption(folder: str, **values: Any) -> None:
    """Write the captions again, with no rendering.

    Without --templates it uses DIR's own copy; `--templates default` goes back to the defaults.
    With --context it writes DIR/contexts/NAME, beside the usual captions.
    """
    count = clevr_change.caption_dataset(folder, **given(values))
    click.echo(f"{folder}: {count:,} captions written and checked.")


@click.command()
@options.folder
@click.option("--ratios", metavar="A/B/C", help="Train/val/test (85/5/10), or train/test (80/20).")
@click.option("--seed", type=int, help="Decides the split (0).")
@click.option("--fresh", is_flag=True, help="Split anew, even if the present split was chosen.")
def split(folder: str, **values: Any) -> None:
    """Divide the samples into train, val and test."""
    from clevr_change.split.table import split_text, types_by_split
    from clevr_change.storage.derived import read_types
    from clevr_change.storage.folder import Folder

    splits = clevr_change.split_dataset(folder, **given(values))
    click.echo(split_text(types_by_split(read_types(Folder.at(folder)), splits)))


@click.command()
@options.folder
@click.option("--jobs", type=int, required=True, help="Shards, each one job of the array.")
@options.settings
@options.passes
@click.option("--partition", metavar="NAME", help="Slurm's partition.")
@click.option("--account", metavar="NAME", help="Slurm's account.")
@click.option("--gpus", type=int, help="For each job (1). With 0 it renders on the CPU.")
@click.option("--cpus", type=int, help="Cores for each job (4).")
@click.option("--memory-gb", type=int, help="For each job (the cluster's default).")
@click.option("--time", metavar="TIME", help="For each job, which is then requeued (4:00:00).")
@click.option("--device", metavar="NAME", help="As for render (gpu; cpu with --gpus 0).")
@options.workers
@click.option("--wait", is_flag=True, help="Return only when the dataset is verified.")
def submit(folder: str, **values: Any) -> None:
    """Render on a Slurm cluster."""
    result = clevr_change.submit_dataset(folder, **given(values))
    if values["wait"]:
        click.echo(f"{folder} is rendered and verified. Logs: {result.logs}")
    else:
        click.echo(
            f"Submitted {len(result.shard_jobs):,} shards as job "
            f"{result.shard_jobs[0].partition('_')[0]}, and job {result.final_job} to finish and "
            f"verify. `clevr-change status` shows the progress. Logs: {result.logs}"
        )


@click.command()
@options.folder
@click.option(
    "--format",
    required=True,
    metavar="NAME",
    help="duda, parquet, webdataset, coco, chat, clevr or c3.",
)
@click.option("--to", metavar="FOLDER", help="Where to write it (DIR/exports/NAME).")
@options.context
def export(folder: str, format: str, **values: Any) -> None:
    """Write the dataset in another tool's format."""
    click.echo(clevr_change.export_dataset(folder, format, **given(values)))


COMMANDS = [render, plan, render_scene, caption, split, submit, export]
