"""`report`: verifies a dataset and writes what was found as one HTML file."""

from pathlib import Path

from clevr_change._version import __version__
from clevr_change.core.changes import CHANGE_TYPES, table_types
from clevr_change.core.release import release
from clevr_change.core.scene import Json
from clevr_change.errors import UsageError
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.report import charts
from clevr_change.report.gallery import DIFFICULTIES, build_cards, parts_of
from clevr_change.report.templating import render_page
from clevr_change.report.thumbnails import data_uri
from clevr_change.split import SPLIT_NAMES
from clevr_change.storage import atomic, permissions
from clevr_change.storage.folder import REPORT, Folder
from clevr_change.verify.findings import group_findings
from clevr_change.verify.run import Examination, examine
from clevr_change.verify.text import verdict_text


def write_report(folder: PathLike, *, to: PathLike | None = None) -> Path:
    """Verifies a dataset, and writes the findings, statistics and a gallery as one HTML file.

    The page needs no other file. It is written whether or not the dataset passes.

    Args:
        folder: The dataset, planned or rendered, or one in the released layout.
        to: The `.html` file to write. The default is `report.html` in the dataset.

    Returns:
        The path of the page.

    Raises:
        UsageError: The folder is no dataset, or `to` is not the name of an HTML file.
        ClevrChangeError: The page cannot be written, or the dataset is from a later release.

    Example:
        >>> from clevr_change import write_report
        >>> write_report("data").name
        'report.html'
    """
    dataset = Folder.existing(folder)
    path = page_path(dataset, to)
    permissions.require_writable(path.parent, "Give --to a file where you can write.")
    return write_page(dataset, examine(dataset), path)


def page_path(folder: Folder, to: PathLike | None = None) -> Path:
    """Returns where the report goes: `to`, which must name an HTML file, or else the dataset."""
    path = folder.root / REPORT if to is None else user_path(to)
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise UsageError(f"--to: {path} has to be the name of an .html file.")
    return path


def write_page(folder: Folder, examination: Examination, path: Path | None = None) -> Path:
    """Writes the report on a dataset that has been examined, and returns the file's path.

    With no `path`, that is `report.html` in the dataset.
    """
    verification, evidence = examination
    parts = list(dict.fromkeys(parts_of(evidence).values()))
    page = render_page(
        Path(__file__).with_name("report.html"),
        name=folder.root.resolve().name,
        version=__version__,
        manifest=evidence.manifest,
        verification=verification,
        verdict=verdict_text(verification),
        groups=group_findings(verification.findings),
        figures=verification.statistics,
        release=release(),
        paper_names={t.name: t.paper_name for t in CHANGE_TYPES.values() if t.paper_name},
        charts=_charts(verification.statistics),
        cards=build_cards(evidence),
        filters={
            "type": table_types(evidence.types.values()),
            "split": SPLIT_NAMES,
            "difficulty": DIFFICULTIES,
            **({"part": parts} if parts else {}),
        },
    )
    path = path or page_path(folder)
    atomic.write_bytes(path, page.encode(errors="replace"))
    return path


def _charts(statistics: Json) -> dict[str, str]:
    """Returns each chart that the verification's statistics allow, as a data URI by name."""
    drawn = {}
    if statistics["iou"]:
        groups = statistics["iou"]["groups"]
        types = (*table_types(statistics["table"].keys() - {"distractor"}), "distractor")
        panels = [[name for name in names if name in groups] for names in (SPLIT_NAMES, types)]
        drawn["iou"] = charts.iou_against_release(groups)
        drawn["groups"] = charts.iou_by_group(groups, [panel for panel in panels if panel])
    if statistics["attributes"]:
        drawn["attributes"] = charts.attribute_bars(statistics["attributes"])
    return {name: data_uri(svg, "svg+xml") for name, svg in drawn.items()}
