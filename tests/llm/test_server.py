"""`ask`, `judge` and `evaluate` against a real server with a real model."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

from clevr_change import render_dataset
from tests.support.files import load, save
from tests.support.running import cli, wait_until

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    home = tmp_path_factory.mktemp("served")
    (model := home / "SmolVLM-256M-Instruct").mkdir()
    for file in Path(snapshot_download(MODEL, ignore_patterns="onnx/*")).iterdir():
        (model / file.name).symlink_to(file)
    # By default it enlarges a picture to 2,048 pixels and reads 13 tiles, which takes minutes.
    settings = load(path := model / "preprocessor_config.json")
    path.unlink()
    save(path, settings | {"do_image_splitting": False, "size": {"longest_edge": 512}})
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", model.name]
    command += ["--host=127.0.0.1", f"--port={port}", "--device=cpu", "--dtype=float32"]

    def listening():
        assert process.poll() is None, (home / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (home / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=home, stdout=log, stderr=log)
    try:
        wait_until(listening, 600)
        yield [f"--endpoint=http://127.0.0.1:{port}/v1", f"--model={model.name}", "--concurrency=1"]
    finally:
        process.kill()
        process.wait()


def protocol(folder, home, flags, context, pairs, runs, tokens):
    files = [home / f"{context}.json", home / f"{context}-reversed.json"]
    chosen = ["--split=all", f"--context={context}"]
    for file, order in zip(files, ([], ["--reversed"]), strict=True):
        more = ["--grammar", f"--limit={pairs}", f"--max-tokens={tokens}", "--to", file]
        print(cli("ask", folder, *flags, *chosen, *order, *more).stdout)
        answers = load(file)
        assert len(answers["annotations"]) == pairs
        assert answers["info"]["tokens"]["input"] > pairs * 2 * 64  # each picture is 64 tokens
        assert answers["info"]["tokens"]["output"] >= pairs
    scored = [folder, files[0], "--reversed", files[1], *chosen, "--partial"]
    judging = ["judge", *scored, *flags, f"--runs={runs}", f"--max-tokens={tokens}"]
    print(cli(*judging).stdout, cli("evaluate", *scored, "--metrics=cider").stdout)
    judgement = json.loads(cli(*judging, "--json").stdout)
    assert (judgement["tokens"]["output"] > 0, judgement["tokens_now"]["output"]) == (True, 0)
    for question, dimension in (("quality", "overall"), ("reversibility", "reversible")):
        counts = judgement["errors"][question]["all"]
        scores = judgement["scores"]["all"].get(dimension, {"replies": 0})
        assert (
            sum(counts.values())
            == scores["replies"] + counts["unread"] + counts["no_answer"]
            == pairs * runs
        )


def test_in_short(rendered, flags, tmp_path):
    protocol(rendered, tmp_path, flags, "inventory", pairs=1, runs=1, tokens=16)


@pytest.mark.acceptance
def test_twenty_pairs_in_both_orders_and_two_contexts(flags, tmp_path):
    folder = render_dataset(tmp_path / "data", scenes=10).folder
    for context in ("inventory", "appearance"):
        protocol(folder, tmp_path, flags, context, pairs=20, runs=3, tokens=64)
