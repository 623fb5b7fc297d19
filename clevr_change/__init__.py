"""Generates change-captioning datasets in the layout of CLEVR-Change, with checked labels."""

import importlib
from functools import partial
from typing import TYPE_CHECKING, Any

from clevr_change._version import __version__ as __version__
from clevr_change.errors import ClevrChangeError, UsageError

if TYPE_CHECKING:
    from clevr_change.baselines.features import extract_features
    from clevr_change.baselines.predict import predict_pair, predict_split
    from clevr_change.baselines.train import train_model
    from clevr_change.evaluation.run import evaluate_predictions
    from clevr_change.exports.run import export_dataset
    from clevr_change.llm.ask import ask_model
    from clevr_change.llm.judge import judge_predictions
    from clevr_change.pipeline.doctor import diagnose
    from clevr_change.pipeline.recaption import caption_dataset
    from clevr_change.pipeline.render_scene import render_scene
    from clevr_change.pipeline.run import plan_dataset, render_dataset
    from clevr_change.pipeline.slurm import submit_dataset
    from clevr_change.pipeline.status import dataset_status
    from clevr_change.reader.dataset import Dataset
    from clevr_change.report.page import write_report
    from clevr_change.split.store import split_dataset
    from clevr_change.verify.run import verify_dataset

# Loaded on first use, so that importing the caption engine does not pay for numpy and the rest.
_HOMES = {
    "Dataset": "reader.dataset",
    "ask_model": "llm.ask",
    "caption_dataset": "pipeline.recaption",
    "dataset_status": "pipeline.status",
    "diagnose": "pipeline.doctor",
    "evaluate_predictions": "evaluation.run",
    "export_dataset": "exports.run",
    "extract_features": "baselines.features",
    "judge_predictions": "llm.judge",
    "plan_dataset": "pipeline.run",
    "predict_pair": "baselines.predict",
    "predict_split": "baselines.predict",
    "render_dataset": "pipeline.run",
    "render_scene": "pipeline.render_scene",
    "split_dataset": "split.store",
    "submit_dataset": "pipeline.slurm",
    "train_model": "baselines.train",
    "verify_dataset": "verify.run",
    "write_report": "report.page",
}

__all__ = [
    "ClevrChangeError",
    "Dataset",
    "UsageError",
    "ask_model",
    "caption_dataset",
    "dataset_status",
    "diagnose",
    "evaluate_predictions",
    "export_dataset",
    "extract_features",
    "judge_predictions",
    "plan_dataset",
    "predict_pair",
    "predict_split",
    "render_dataset",
    "render_scene",
    "split_dataset",
    "submit_dataset",
    "train_model",
    "verify_dataset",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    except ClevrChangeError as error:  # an extra is missing, which must not break `import *`
        return partial(_refuse, error)


def _refuse(error: ClevrChangeError, /, *_: Any, **__: Any) -> None:
    raise error


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
