"""The commands that prepare a generated dataset for use: from captions and splits to exports."""

import json
import sys
from pathlib import Path
from typing import Any

from click import argument, command, echo, option

import clevr_change
from clevr_change.cli import options


@command()
@options.folder
@options.templates
@options.context
def caption(folder: str, **values: Any) -> None:
    """Write the captions again, with no rendering.

    Without --templates it uses DIR's own copy of them, and `--templates default` goes back to the
    default ones. With --context it writes DIR/contexts/NAME, beside the usual captions. Example:

    \b
        clevr-change caption data --context layout
    """
    count = clevr_change.caption_dataset(folder, **options.given(values))
    echo(f"{folder}: {count:,} captions written and checked.")


@command()
@options.folder
@option("--ratios", metavar="A/B/C", help="Train/val/test shares, or train/test. Default: 85/5/10.")
@option("--counts", metavar="A/B/C", help="Train/val/test samples, such as rest/500/1000.")
@option("--folds", type=int, help="Make this many folds for cross-validation, in DIR/folds.json.")
@option("--fold", type=int, help="Which fold is test; the next one is val. Default: 1.")
@option("--by", metavar="ORDER", help="difficulty trains on easy, tests on hard. Default: chance.")
@option("--seed", type=int, help="Seed that decides which sample goes where. Default: 0.")
@option("--fresh", is_flag=True, help="Replace the present split, even if you chose it.")
@option("--dry-run", is_flag=True, help="Show the split and what would move, and write nothing.")
def split(folder: str, **values: Any) -> None:
    """Divide the samples into train, val and test.

    Change types and difficulty are spread evenly over the three, unless you split --by difficulty.
    A splits.json that you have edited counts as your choice. Examples:

    \b
        clevr-change split data --ratios 80/20
        clevr-change split data --counts rest/500/1000 --by difficulty --dry-run
        clevr-change split data --folds 5 --fold 2
    """
    _echo_split(folder, clevr_change.split_dataset(folder, **options.given(values)))


@command()
@options.folder
@option("--to", required=True, metavar="FOLDER", help="A new or empty folder for the subset.")
@option("--split", metavar="LIST", help="Keep the samples of these splits, such as val,test.")
@option("--types", metavar="LIST", help="Keep those with such a change, such as add,drop.")
@option("--parts", metavar="LIST", help="Keep those of these tiers or levels, such as dense.")
@option("--iou", metavar="RANGE", help="Keep those whose change pair has this IoU, such as 0-0.3.")
@option("--count", type=int, help="Keep this many, with the same mix of types and difficulty.")
@option("--seed", type=int, help="Seed with which --count draws. Default: 0.")
def subset(**values: Any) -> None:
    """Copy some of the samples into a new dataset.

    Nothing is rendered, and DIR is not changed. The samples keep their split, and are numbered
    from 0. Example:

    \b
        clevr-change subset data --to small --split test --types add,drop
    """
    _echo_assembled(clevr_change.subset_dataset(**options.given(values)))


@command()
@argument("folders", metavar="DIR DIR...", nargs=-1, required=True)
@option("--to", required=True, metavar="FOLDER", help="A new or empty folder for the merge.")
@options.templates
def merge(**values: Any) -> None:
    """Join datasets of one world and picture size into a new one.

    Nothing is rendered, and no DIR is changed. The samples keep their split, and are numbered from
    0. Datasets that share a scene are refused. Example:

    \b
        clevr-change merge data test-set --to both
    """
    _echo_assembled(clevr_change.merge_datasets(**options.given(values)))


def _echo_assembled(folder: Path) -> None:
    """Prints the split of a subset or a merge that has just been made, and its size."""
    from clevr_change.storage.folder import ORIGINS, Folder
    from clevr_change.storage.splits import read_splits

    _echo_split(folder, splits := read_splits(Folder(folder)))
    count = sum(map(len, splits.values()))
    echo(f"{folder}: {count:,} samples, verified. {ORIGINS} says where each came from.")


def _echo_split(folder: str | Path, splits: dict[str, list[int]]) -> None:
    """Prints how many of a dataset's samples of each change type are in each of the splits."""
    from clevr_change.split.table import split_text, types_by_split
    from clevr_change.storage.derived import read_types
    from clevr_change.storage.folder import Folder

    echo(split_text(types_by_split(read_types(Folder.at(folder)), splits)))


@command()
@options.folder
@options.context
@option(
    "--against",
    metavar="OTHER",
    multiple=True,
    help="Also check that DIR shares no scene with the dataset OTHER. It can be repeated.",
)
@options.as_json
def verify(as_json: bool, **values: Any) -> None:
    """Check a dataset's balance, difficulty, labels, files and exports.

    It exits with status 1 if it finds an error. Example:

    \b
        clevr-change verify data
    """
    from clevr_change.verify import text

    result = clevr_change.verify_dataset(**options.given(values))
    blocks = text.BLOCKS if sys.stdout.encoding.lower().startswith("utf") else text.ASCII_BLOCKS
    echo(json.dumps(result.to_json()) if as_json else text.full_text(result, blocks))
    sys.exit(0 if result.ok else 1)


@command()
@options.folder
@option("--to", metavar="FILE", help="Where to write the page. Default: DIR/report.html.")
def report(folder: str, to: str | None) -> None:
    """Write an HTML page with the checks, statistics and a gallery.

    Example:

    \b
        clevr-change report data --to report.html
    """
    echo(clevr_change.write_report(folder, to=to))


@command()
@options.folder
@option(
    "--format",
    required=True,
    metavar="NAME",
    help="The format to write: duda, parquet, webdataset, coco, chat, clevr or c3; or a "
    "trainer: trl, llama-factory, verl or easyr1; or a test: choices, lmms-eval or vlmevalkit.",
)
@option("--to", metavar="FOLDER", help="Where to write the export. Default: DIR/exports/NAME.")
@options.context
@option("--split", metavar="LIST", help="The splits to write, such as train,val. Default: all.")
@option("--order", metavar="NAME", help="Show pairs forward, reversed or both. Default: forward.")
@option("--no-distractors", is_flag=True, help="Leave out the distractor pairs.")
@option("--question", metavar="TEXT", help="Ask this in place of the default question.")
@option("--questions", metavar="FILE", help="Draw each question from FILE, which has one per line.")
@option("--caption", metavar="WHICH", help="The answer: first, random or all. Default: first.")
@option("--answer-format", metavar="NAME", help="Ask and answer in text or json. Default: text.")
def export(no_distractors: bool, **values: Any) -> None:
    """Write the dataset in another tool's format.

    A format refuses an option that means nothing for it. Example:

    \b
        clevr-change export data --format webdataset
    """
    echo(clevr_change.export_dataset(distractors=not no_distractors, **options.given(values)))


COMMANDS = [caption, split, subset, merge, verify, report, export]
