"""A verification as text for a terminal."""

import math

from clevr_change.core.scene import Json
from clevr_change.plumbing.terminal import printable, table_text
from clevr_change.split.table import split_text
from clevr_change.verify.findings import Verification, grouped
from clevr_change.verify.statistics import IOU_BINS

_EXAMPLES = 5
BLOCKS = " ▁▂▃▄▅▆▇█"
ASCII_BLOCKS = " .:-=+*#@"


def verdict_text(verification: Verification) -> str:
    errors = sum(finding.severity == "error" for finding in verification.findings)
    count = {
        s: sum(c.status == s for c in verification.checks) for s in ("passed", "failed", "skipped")
    }
    verdict = f"FAILED with {errors:,} error{'s' * (errors > 1)}" if errors else "OK"
    checks = ", ".join(f"{number} {status}" for status, number in count.items() if number)
    return f"{verdict}: {verification.samples:,} samples; checks: {checks}."


def findings_text(verification: Verification) -> str:
    lines = []
    for group in grouped(verification.findings):
        first, times = group[0], f", {len(group):,} times" if len(group) > 1 else ""
        lines.append(f"{first.severity}: {first.kind.replace('_', ' ')}{times}")
        lines += [f"  {finding.file}: {finding.cause}" for finding in group[:_EXAMPLES]]
        if len(group) > _EXAMPLES:
            lines.append(f"  and {len(group) - _EXAMPLES:,} more (`verify --json` lists them all)")
        lines.append(f"  Remedy: {first.remedy}")
    return "\n".join(map(printable, lines))


def full_text(verification: Verification, blocks: str) -> str:
    figures = verification.statistics
    checks = "\n".join(
        f"{'FAILED' if c.status == 'failed' else c.status:<8} {c.title}"
        + (f" ({c.note})" if c.note else "")
        for c in verification.checks
    )
    parts = [
        figures["types_by_split"] and split_text(figures["types_by_split"]),
        figures["iou"] and _difficulty_text(figures["iou"], blocks),
        checks,
        findings_text(verification),
        verdict_text(verification),
    ]
    return "\n\n".join(filter(None, parts))


def _difficulty_text(iou: Json, blocks: str) -> str:
    axis = "0 (hard)" + "1 (easy)".rjust(IOU_BINS - 6)
    rows: list[list[object]] = [["IoU", "pairs", "mean", "sd", axis]]
    for name, group in iou["groups"].items():
        peak = max(group["histogram"])
        bars = "".join(blocks[math.ceil(n / peak * (len(blocks) - 1))] for n in group["histogram"])
        rows.append(
            [name, group["count"], f"{group['mean']:.3f}", f"{group['sd']:.3f}", f"|{bars}|"]
        )
    lines = [table_text(rows)]
    if between := ", ".join(f"{pair} {gap:.3f}" for pair, gap in iou["ks_between_splits"].items()):
        lines.append(f"KS distance between splits: {between}")
    lines.append(f"KS distance to the release: {iou['ks_to_release']:.3f} (for information)")
    return "\n".join(lines)
