"""`report`: verifies a dataset and writes what was found as one HTML file."""

from pathlib import Path

from clevr_change._version import __version__
from clevr_change.core.changes import CHANGE_TYPES, table_types
from clevr_change.core.release import release
from clevr_change.core.scene import Json
from clevr_change.errors import UsageError
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.report import charts
from clevr_change.report.gallery import DIFFICULTIES, build_cards
from clevr_change.report.templating import render_page
from clevr_change.report.thumbnails import data_uri
from clevr_change.split import SPLIT_NAMES
from clevr_change.storage import atomic
from clevr_change.storage.folder import REPORT, Folder
from clevr_change.verify.findings import grouped
from clevr_change.verify.run import Examination, examine
from clevr_change.verify.text import verdict_text


def write_report(folder: PathLike, *, to: PathLike | None = None) -> Path:
    """Writes `report.html` into the dataset, or the `.html` file `to`, whatever the verdict."""
    dataset = Folder.existing(folder)
    return write_page(dataset, examine(dataset), page_path(dataset, to))


def page_path(folder: Folder, to: PathLike | None = None) -> Path:
    path = folder.root / REPORT if to is None else user_path(to)
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise UsageError(f"--to: {path} has to be the name of an .html file.")
    return path


def write_page(folder: Folder, examination: Examination, path: Path | None = None) -> Path:
    verification, evidence = examination
    page = render_page(
        Path(__file__).with_name("report.html"),
        name=folder.root.resolve().name,
        version=__version__,
        manifest=evidence.manifest,
        verification=verification,
        verdict=verdict_text(verification),
        groups=grouped(verification.findings),
        figures=verification.statistics,
        release=release(),
        paper_names={
            name: each.paper_name for name, each in CHANGE_TYPES.items() if each.paper_name
        },
        charts=_charts(verification.statistics),
        cards=build_cards(evidence),
        filters={
            "type": table_types(evidence.types.values()),
            "split": SPLIT_NAMES,
            "difficulty": DIFFICULTIES,
        },
    )
    path = path or page_path(folder)
    atomic.write_bytes(path, page.encode(errors="replace"))
    return path


def _charts(figures: Json) -> dict[str, str]:
    drawn = {}
    if figures["iou"]:
        groups = figures["iou"]["groups"]
        panels = [
            [n for n in names if n in groups]
            for names in (
                SPLIT_NAMES,
                (*table_types(figures["table"].keys() - {"distractor"}), "distractor"),
            )
        ]
        drawn["iou"] = charts.iou_against_release(groups)
        drawn["groups"] = charts.iou_by_group(groups, [panel for panel in panels if panel])
    if figures["attributes"]:
        drawn["attributes"] = charts.attribute_bars(figures["attributes"])
    return {name: data_uri(svg, "svg+xml") for name, svg in drawn.items()}
