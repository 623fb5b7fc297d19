"""From nothing to the results table: renders, extracts features, trains, predicts and scores.

Every step continues where an earlier run stopped.
"""

import argparse
import io
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

import clevr_change
from clevr_change.baselines.backbone import Backbone
from clevr_change.baselines.devices import torch_device
from clevr_change.baselines.recipe import Recipe
from clevr_change.evaluation import tables
from clevr_change.plumbing.terminal import table_text
from clevr_change.reader.pair import picture_size
from clevr_change.storage import atomic

SCALES: dict[str, dict[str, Any]] = {
    "small": {
        "render": {"scenes": 4000, "quality": "draft", "width": 240},
        "backbone": "resnet50.a1_in1k",
        "models": "duda,capt-att",
        "train": {
            "epochs": 22,
            "learning_rate": 0.002,
            "dropout": 0.2,
            "decay_every": 16,
            "batch_size": 32,
            "hidden_size": 256,
            "word_size": 128,
            "both_orders": True,
        },
    },
    "paper": {
        "render": {"scenes": 39803},
        "backbone": "resnet101.tv_in1k",
        "models": "duda,capt-dual-att,capt-att,capt-rep-diff,capt-pix-diff",
        "train": {},
    },
}


def blind_model(data: Path, out: Path) -> tuple[Path, Path]:
    """Writes the captions and attention maps of a model that never looks, and returns both paths.

    It says the commonest caption, and points where changes are commonest.
    """
    train, test = (clevr_change.Dataset(data, split) for split in ("train", "test"))
    captions: Counter[str] = Counter()
    boxes = np.zeros(picture_size(train[0])[::-1])
    for pair in train:
        captions.update(pair.captions)
        for x, y, w, h in filter(None, (*pair.before.boxes, *pair.after.boxes)):
            boxes[y : y + h, x : x + w] += 1
    ((commonest, _),) = captions.most_common(1)
    path, maps = out / "test.json", out / "test-attention"
    atomic.write_bytes(path, atomic.encode_json({pair.id: commonest for pair in test}))
    np.save(buffer := io.BytesIO(), boxes[::8, ::8])
    for sample in {pair.sample for pair in test}:
        for side in ("before", "after"):
            atomic.write_bytes(maps / f"{sample:06d}_{side}.npy", buffer.getvalue())
    return path, maps


def random_object_score(data: Path) -> float:
    """Returns the pointing score of a model that picks the centre of a random object."""
    shares = []
    for pair in clevr_change.Dataset(data, "test"):
        for view in (pair.before, pair.after):
            if view.box and (scene := view.scene):
                x, y, w, h = view.box
                centres = (item["pixel_coords"] for item in scene["objects"])
                shares.append(fmean(x <= u < x + w and y <= v < y + h for u, v, _ in centres))
    return fmean(shares)


def run(out: Path, scale: dict[str, Any], device: str) -> str:
    """Renders, trains, predicts and scores at one of the `SCALES`, and returns the tables."""
    models = [
        Recipe(model=name).model for name in scale["models"].lower().replace(",", " ").split()
    ]
    renderer, device = device, {"cpu": "cpu", "cuda": "cuda", "optix": "cuda"}.get(device, "auto")
    Backbone(scale["backbone"], torch_device(device))  # so that nothing is refused hours later
    data = clevr_change.render_dataset(out / "data", device=renderer, **scale["render"]).folder
    clevr_change.extract_features(data, backbone=scale["backbone"], device=device)
    results: list[tuple[Path, Path | None]] = [blind_model(data, out / "blind")]
    for model in models:
        trained = clevr_change.train_model(
            data, to=out / model, model=model, device=device, **scale["train"]
        )
        predictions = clevr_change.predict_split(trained.checkpoint, data, draw=12, device=device)
        results.append((predictions.path, predictions.attention))
    evaluation = clevr_change.evaluate_predictions(
        data,
        *(path for path, _ in results),
        attention=[maps for _, maps in results],
        metrics="bleu,meteor,rouge,cider",
        markdown=out / "results.md",
        html=out / "results.html",
    )
    blocks = [f"{title}\n{table_text(rows)}" for title, rows in tables.overview(evaluation)]
    chance = f"Pointing at a random object would score {100 * random_object_score(data):.1f}."
    more = f"All tables: {out / 'results.md'} and {out / 'results.html'}"
    return "\n\n".join([*blocks, "\n".join([*tables.remarks(evaluation), chance, more])])


def main() -> None:
    """Runs the scale that the command line names, and prints the results."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=lambda name: Path(name).expanduser())
    parser.add_argument("--scale", type=str.lower, choices=SCALES, default="small")
    parser.add_argument("--scenes", type=int)
    parser.add_argument("--models")
    parser.add_argument("--device", type=str.lower, default="auto")
    given = parser.parse_args()
    scale = dict(SCALES[given.scale])
    scale["models"] = given.models or scale["models"]
    if given.scenes is not None:
        scale["render"] = scale["render"] | {"scenes": given.scenes}
    try:
        print(run(given.out, scale, given.device))
    except clevr_change.ClevrChangeError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
