"""A split as the Parquet files that trainers read."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..prompts.prompt import Prompt
from .dataset import Example

_MESSAGES = pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())]))
_VERL = pa.schema(
    {
        "data_source": pa.string(),
        "prompt": _MESSAGES,
        "reward_model": pa.struct([("style", pa.string()), ("ground_truth", pa.string())]),
        "extra_info": pa.struct(
            [("index", pa.int64()), ("target", pa.string()), ("split", pa.string())]
        ),
    }
)
_TRL = pa.schema(
    {
        "prompt": _MESSAGES,
        "target": pa.string(),
        "references": pa.list_(pa.list_(pa.string())),
        "label": pa.string(),
    }
)


def verl_row(example: Example, prompt: Prompt, split: str, index: int) -> dict[str, Any]:
    # Nested lists come back in a different shape from each Parquet reader; JSON text does not.
    return {
        "data_source": "synreason",
        "prompt": prompt.messages(example.target),
        "reward_model": {"style": "rule", "ground_truth": json.dumps(example.references)},
        "extra_info": {"index": index, "target": example.target, "split": split},
    }


def trl_row(example: Example, prompt: Prompt) -> dict[str, Any]:
    """`label` repeats the other columns for trainers that pass only one to the reward."""
    truth = {"target": example.target, "references": list(map(list, example.references))}
    return {"prompt": prompt.messages(example.target), **truth, "label": json.dumps(truth)}


def write_trainer_files(
    folder: Path, split: str, examples: Sequence[Example], prompt: Prompt
) -> None:
    """Write verl/SPLIT.parquet and trl/SPLIT.parquet under `folder`."""
    verl = [verl_row(example, prompt, split, index) for index, example in enumerate(examples)]
    trl = [trl_row(example, prompt) for example in examples]
    for name, rows, schema in (("verl", verl, _VERL), ("trl", trl, _TRL)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.Table.from_pylist(rows, schema), folder / name / f"{split}.parquet")
