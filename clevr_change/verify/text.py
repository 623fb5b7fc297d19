"""Formats a verification as text for a terminal."""

import math
from collections import Counter

from clevr_change.core.scene import Json
from clevr_change.plumbing.terminal import printable, table_text
from clevr_change.split.table import split_text
from clevr_change.verify.findings import Verification, group_findings
from clevr_change.verify.statistics import IOU_BINS

_EXAMPLES = 5
BLOCKS = " ▁▂▃▄▅▆▇█"
ASCII_BLOCKS = " .:-=+*#@"


def verdict_text(verification: Verification) -> str:
    """Returns one line that says OK or FAILED, with the numbers of samples and checks."""
    errors = sum(finding.severity == "error" for finding in verification.findings)
    counts = Counter(check.status for check in verification.checks)
    verdict = f"FAILED with {errors:,} error{'s' * (errors > 1)}" if errors else "OK"
    checks = ", ".join(f"{counts[s]} {s}" for s in ("passed", "failed", "skipped") if counts[s])
    return f"{verdict}: {verification.samples:,} samples; checks: {checks}."


def findings_text(verification: Verification) -> str:
    """Returns the findings grouped by kind, each group with a few examples and its remedy."""
    lines = []
    for group in group_findings(verification.findings):
        first, times = group[0], f", {len(group):,} times" if len(group) > 1 else ""
        lines.append(f"{first.severity}: {first.kind.replace('_', ' ')}{times}")
        lines += [f"  {finding.file}: {finding.cause}" for finding in group[:_EXAMPLES]]
        if len(group) > _EXAMPLES:
            lines.append(f"  and {len(group) - _EXAMPLES:,} more (`verify --json` lists them all)")
        lines.append(f"  Remedy: {first.remedy}")
    return "\n".join(map(printable, lines))


def full_text(verification: Verification, blocks: str) -> str:
    """Returns all that `verify` prints: splits, difficulty, checks, findings and the verdict.

    `blocks` are the characters that draw a histogram's bars, from empty to full.
    """
    figures = verification.statistics
    checks = "\n".join(
        f"{'FAILED' if c.status == 'failed' else c.status:<8} {c.title}"
        + (f" ({c.note})" if c.note else "")
        for c in verification.checks
    )
    parts = [
        figures["types_by_split"] and split_text(figures["types_by_split"]),
        figures["iou"] and _difficulty_text(figures["iou"], blocks),
        shortcuts_text(figures["shortcuts"]) if "shortcuts" in figures else "",
        checks,
        findings_text(verification),
        verdict_text(verification),
    ]
    return "\n\n".join(filter(None, parts))


def shortcuts_text(scores: list[Json]) -> str:
    """Returns the scores of the classifiers that look for shortcuts, with a row for each."""
    rows: list[list[object]] = [["Shortcuts", "sees", "tells", "pairs", "right", "95%", "chance"]]
    for score in scores:
        low, high = score["interval"]
        figures = f"{score['accuracy']:.1%}", f"{low:.1%}-{high:.1%}", f"{score['chance']:.1%}"
        rows.append([*(score[key] for key in ("tier", "sees", "tells", "pairs")), *figures])
    return table_text(rows)


def _difficulty_text(iou: Json, blocks: str) -> str:
    """Returns the IoU statistics as a table, with histograms drawn in the characters `blocks`."""
    axis = "0 (hard)" + "1 (easy)".rjust(IOU_BINS - 6)
    rows: list[list[object]] = [["IoU", "pairs", "mean", "sd", axis]]
    for name, group in iou["groups"].items():
        peak = max(group["histogram"])
        bars = "".join(blocks[math.ceil(n / peak * (len(blocks) - 1))] for n in group["histogram"])
        mean, sd = f"{group['mean']:.3f}", f"{group['sd']:.3f}"
        rows.append([name, group["count"], mean, sd, f"|{bars}|"])
    lines = [table_text(rows)]
    if between := ", ".join(f"{pair} {gap:.3f}" for pair, gap in iou["ks_between_splits"].items()):
        lines.append(f"KS distance between splits: {between}")
    lines.append(f"KS distance to the release: {iou['ks_to_release']:.3f} (for information)")
    return "\n".join(lines)
