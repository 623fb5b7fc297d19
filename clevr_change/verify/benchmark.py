"""Checks that a benchmark's samples are the published ones, and notes the benchmark's hash."""

from clevr_change.config.benchmarks import PUBLIC_SEED, published_hashes
from clevr_change.storage.benchmark import is_benchmark, label_of
from clevr_change.verify.evidence import Evidence

BENCHMARK = "truth.benchmark"


def holds_benchmark(evidence: Evidence) -> bool:
    """Tells whether the folder is a benchmark, or a subset of one."""
    return evidence.manifest is not None and is_benchmark(evidence.manifest)


def check_benchmark(evidence: Evidence) -> None:
    """Reports each sample of a public benchmark whose hash is not the published one.

    A private twin has no published hashes. Its owners compare the label that is noted here.
    """
    if not (manifest := evidence.manifest) or not holds_benchmark(evidence):
        return
    if len(evidence.summaries) < len(evidence.samples):
        evidence.skip([BENCHMARK], "some records are missing or unreadable")
    else:
        hashes = [summary.hash for summary in evidence.summaries.values()]
        evidence.note(BENCHMARK, label_of(manifest.settings, hashes))
    compared = 0
    for index, summary in evidence.summaries.items():
        settings = manifest.settings_of(summary.origin)
        planned = summary.origin.index if summary.origin else index
        published = published_hashes(settings.benchmark)
        if settings.seed == PUBLIC_SEED and planned < len(published):
            compared += 1
            if summary.hash != published[planned]:
                cause = f"its scenes or captions are not those of {settings.benchmark}"
                evidence.fault("other_benchmark", evidence.folder.records[index], cause, index)
    if not compared:
        evidence.skip([BENCHMARK], f"a twin has no published hash: {evidence.notes.get(BENCHMARK)}")
