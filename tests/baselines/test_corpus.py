"""Reading a corpus for training."""

from pathlib import Path

from clevr_change.baselines.corpus import Corpus
from clevr_change.reader import source

STORED = Path(__file__).parents[1] / "storage" / "rules-1" / "own-world"


def test_a_scan_reads_each_record_once(monkeypatch):
    indices, read_record = [], source.read_record

    def counting(folder, manifest, index):
        indices.append(index)
        return read_record(folder, manifest, index)

    monkeypatch.setattr(source, "read_record", counting)
    corpus = Corpus.at(STORED)
    scan = corpus.scan(corpus.samples, with_captions=True)
    assert indices == [0, 1, 2]
    assert (len(scan.hashes), len(set(scan.identities.values()))) == (9, 3)
    assert list(scan.captions["000002"]) == ["change", "distractor", "reverse"]
