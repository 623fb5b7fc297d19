"""The formats `trl`, `llama-factory`, `verl` and `easyr1`: one folder, with each trainer's columns.

It is a Hugging Face folder with `SPLIT.parquet` for each split. The pictures are inside, so no path
in it depends on the working folder or the machine.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from clevr_change.core.scene import Json
from clevr_change.exports import parquet_files
from clevr_change.exports.chat import messages_of
from clevr_change.exports.job import Example, ExportJob
from clevr_change.exports.provenance import grading_columns
from clevr_change.plumbing.extras import import_extra
from clevr_change.storage.atomic import encode_json

_IMAGE_TAGS = "<image><image>"
_REWARD_FILE = '''"""The reward for these rows. The trainer needs clevr-change installed."""

from clevr_change.rewards import {function} as compute_score

__all__ = ["compute_score"]
'''

Columns = Callable[[ExportJob, Example, int], Json]
"""Returns a trainer's own columns for an example, which has that position in its split."""


def write_trl(job: ExportJob, target: Path) -> None:
    """Writes rows that both `SFTTrainer` and `GRPOTrainer` take."""
    about = "TRL's `SFTTrainer` reads `messages`, and its `GRPOTrainer` reads `prompt`."
    _write_folder(job, target, _trl_columns, about)


def _trl_columns(job: ExportJob, example: Example, position: int) -> Json:
    """Returns the conversation, its first message as the prompt, and any ground truth."""
    messages = messages_of(example)
    # A `completion` beside these two would make `SFTTrainer` refuse the rows.
    columns: Json = {"messages": messages, "prompt": messages[:1]}
    if job.source.manifest:
        columns["ground_truth"] = job.ground_truth(example.pair)
    return columns


def write_llama_factory(job: ExportJob, target: Path) -> None:
    """Writes ShareGPT conversations, and `dataset_info.json` with an entry for each split."""
    about = "Give LLaMA-Factory this folder as `dataset_dir`. `dataset_info.json` names the splits."
    files = _write_folder(job, target, _sharegpt_columns, about)
    entry = {"formatting": "sharegpt", "columns": {"messages": "conversations", "images": "images"}}
    info = {f"clevr_change_{split}": {"file_name": name} | entry for split, name in files.items()}
    (target / "dataset_info.json").write_bytes(encode_json(info, indent=2))


def _sharegpt_columns(job: ExportJob, example: Example, position: int) -> Json:
    """Returns the question and the answer as ShareGPT's two turns."""
    question = {"from": "human", "value": _IMAGE_TAGS + example.question}
    return {"conversations": [question, {"from": "gpt", "value": example.answer}]}


def write_verl(job: ExportJob, target: Path) -> None:
    """Writes rows for verl's `RLHFDataset`, and `reward.py`."""
    _write_folder(job, target, _verl_columns, "The rows are verl's. `reward.py` has their reward.")
    (target / "reward.py").write_bytes(_REWARD_FILE.format(function="verl_reward").encode())


def _verl_columns(job: ExportJob, example: Example, position: int) -> Json:
    """Returns the prompt and the ground truth, where verl looks for them."""
    pair = example.pair
    return {
        "data_source": "clevr-change",
        "prompt": [{"role": "user", "content": _IMAGE_TAGS + example.question}],
        "ability": "change-captioning",
        "reward_model": {"style": "rule", "ground_truth": job.ground_truth(pair)},
        "extra_info": {"split": pair.split, "index": position, "id": pair.id, "type": pair.type},
    }


def write_easyr1(job: ExportJob, target: Path) -> None:
    """Writes rows for EasyR1's `RLHFDataset`, and `reward.py`."""
    about = "The rows are EasyR1's, with the ground truth as `answer`. `reward.py` has the reward."
    _write_folder(job, target, _easyr1_columns, about)
    (target / "reward.py").write_bytes(_REWARD_FILE.format(function="easyr1_reward").encode())


def _easyr1_columns(job: ExportJob, example: Example, position: int) -> Json:
    """Returns the question, and the ground truth, which EasyR1 calls the answer."""
    return {"problem": _IMAGE_TAGS + example.question, "answer": job.ground_truth(example.pair)}


def _write_folder(job: ExportJob, target: Path, columns: Columns, about: str) -> dict[str, str]:
    """Writes the Parquet files, and a card that says `about`. Returns each split's file name."""
    arrow, files, sizes = import_extra("pyarrow"), {}, []
    for split, examples in job.examples():
        groups = parquet_files.row_groups(_rows(job, examples, columns))
        rows, count = next(groups), 0
        # No column is ever null, so the first row shows each one's type.
        types = {name: arrow.scalar(value).type for name, value in rows[0].items()}
        types["images"] = arrow.list_(parquet_files.image_type(arrow))
        schema, files[split] = parquet_files.schema_of(arrow, types), f"{split}.parquet"
        with parquet_files.open_writer(target / files[split], schema) as file:
            while rows:
                file.write_table(arrow.Table.from_pylist(rows, schema))
                count, rows = count + len(rows), next(groups, [])
        sizes.append(f"{count:,} in `{split}`")
    text = f"Each row asks what changed between its two `images`: {', '.join(sizes)}.\n\n{about}\n"
    parquet_files.write_card(job, target, files, text)
    return files


def _rows(
    job: ExportJob, examples: Iterator[Example], columns: Columns
) -> Iterator[tuple[Json, list[bytes]]]:
    """Yields each example's row, and the pictures that are in it."""
    for position, example in enumerate(examples):
        pair, images = example.pair, job.images(example.pair)
        row = columns(job, example, position)
        row["images"] = [parquet_files.image_cell(png) for png in images]
        row |= {"id": pair.id, "sample": pair.sample, "type": pair.type, "reversed": pair.reversed}
        yield row | grading_columns(pair), images
