"""A split as the Parquet files that trainers read."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...scoring.references import BESIDE_REFERENCES
from ..prompts.prompt import Prompt
from .examples import Example

_MESSAGES = pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())]))


def _schemas(beside: Sequence[str]) -> dict[str, Any]:
    further = [(name, pa.string()) for name in beside]
    further += [("sets_asked", pa.int64()), ("answer_format", pa.string())]
    verl = {
        "data_source": pa.string(),
        "prompt": _MESSAGES,
        "reward_model": pa.struct([("style", pa.string()), ("ground_truth", pa.string())]),
        "extra_info": pa.struct(
            [("index", pa.int64()), ("target", pa.string()), ("split", pa.string()), *further]
        ),
    }
    trl = {
        "prompt": _MESSAGES,
        "target": pa.string(),
        "references": pa.list_(pa.list_(pa.string())),
        "label": pa.string(),
    }
    return {"verl": pa.schema(verl), "trl": pa.schema(trl | dict(further))}


def further_columns(examples: Iterable[Example]) -> list[str]:
    """Those that any of the examples has beside its references."""
    return sorted({name for each in examples for name in BESIDE_REFERENCES if getattr(each, name)})


def trl_table(examples: Sequence[Example], prompt: Prompt, beside: Sequence[str]) -> Any:
    rows = [trl_row(example, prompt) for example in examples]
    return pa.Table.from_pylist(rows, _schemas(beside)["trl"])


def verl_row(example: Example, prompt: Prompt, split: str, index: int) -> dict[str, Any]:
    # Nested lists come back in a different shape from each Parquet reader; JSON text does not.
    return {
        "data_source": "synreason",
        "prompt": prompt.messages(example.target),
        "reward_model": {"style": "rule", "ground_truth": json.dumps(example.references)},
        "extra_info": {"index": index, "target": example.target, "split": split}
        | example.beside_references()
        | prompt.asked(),
    }


def trl_row(example: Example, prompt: Prompt) -> dict[str, Any]:
    """`label` repeats the other columns for trainers that pass only one to the reward."""
    truth: dict[str, Any] = {
        "target": example.target,
        "references": list(map(list, example.references)),
    }
    truth |= example.beside_references() | prompt.asked()
    return {"prompt": prompt.messages(example.target), **truth, "label": json.dumps(truth)}


def write_trainer_files(
    folder: Path,
    split: str,
    examples: Sequence[Example],
    prompt: Prompt,
    beside: Sequence[str] | None = None,
) -> None:
    """Write verl/SPLIT.parquet and trl/SPLIT.parquet under `folder`.

    Trainers load several splits together only if they have the same columns `beside`.
    """
    beside = further_columns(examples) if beside is None else beside
    rows = [verl_row(example, prompt, split, index) for index, example in enumerate(examples)]
    verl = pa.Table.from_pylist(rows, _schemas(beside)["verl"])
    for name, table in (("verl", verl), ("trl", trl_table(examples, prompt, beside))):
        (folder / name).mkdir(parents=True, exist_ok=True)
        pq.write_table(table, folder / name / f"{split}.parquet")
