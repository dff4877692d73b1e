"""Writing a dataset's folder: each split as JSON Lines, and as Parquet files for trainers."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import pyarrow as pa
import pyarrow.parquet as pq

from ... import __version__
from ...errors import InputError
from ...files.versions import DATASET_VERSION
from ...files.writing import atomic_folder, json_line, unfinished, write_json, write_text
from ...scoring.references import BESIDE_REFERENCES
from ..prompts.prompt import Prompt
from .examples import MANIFEST, Example, read_manifest, split_path
from .merging import DROP_REASONS
from .splits import SPLITS

_MESSAGES = pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())]))


DROPPED = "dropped.jsonl"


class Sizes(TypedDict):
    recipes: int
    targets: int
    systems: int


class Manifest(TypedDict):
    """The contents of manifest.json."""

    format_version: int
    synreason_version: str
    sources: list[dict[str, Any]]
    options: dict[str, Any]
    rows_read: int
    # Bad rows, which are not among those read.
    rows_skipped: int
    dropped: dict[str, int]
    rows_kept: int
    total: Sizes
    splits: dict[str, Sizes]


def write_dataset(
    out: str | Path,
    splits: Mapping[str, Sequence[Example]],
    prompt: Prompt,
    sources: list[dict[str, Any]],
    options: Mapping[str, Any],
    dropped: Sequence[Mapping[str, Any]] = (),
    skipped: int = 0,
    kept: int | None = None,
) -> Manifest:
    """Write examples that are already split. A split that is not given is empty."""
    refuse_other_files(Path(out))
    examples = [example for rows in splits.values() for example in rows]
    reasons = Counter(row["reason"] for row in dropped)
    manifest = Manifest(
        format_version=DATASET_VERSION,
        synreason_version=__version__,
        sources=sources,
        options={**options, "prompt": prompt.model_dump()},
        rows_read=sum(source["rows"] for source in sources),
        rows_skipped=skipped,
        dropped={reason: reasons[reason] for reason in (*DROP_REASONS, *reasons)},
        rows_kept=sum(sum(example.counts) for example in examples) if kept is None else kept,
        total=_sizes(examples),
        splits={name: _sizes(splits.get(name, ())) for name in SPLITS},
    )
    asked = prompt.asked._asdict()
    with atomic_folder(out, MANIFEST) as folder:
        for name in SPLITS:
            rows = splits.get(name, ())
            lines = (json_line(row.row() | asked) for row in rows)
            write_text(split_path(folder, name), "".join(lines))
            write_trainer_files(folder, name, rows, prompt, further_columns(examples))
        write_text(folder / DROPPED, "".join(map(json_line, dropped)))
        write_json(folder / MANIFEST, manifest)
    return manifest


def refuse_other_files(out: Path) -> None:
    """Only an earlier dataset may be replaced."""
    if unfinished(out / MANIFEST).is_file():
        return
    if (out / MANIFEST).is_file() and "splits" in read_manifest(out):
        return
    for path in dataset_entries(out):
        if path.exists():
            raise InputError(
                f"{path} would be replaced, and is no part of a prepared dataset. "
                "Choose another folder."
            )


def dataset_entries(out: Path) -> list[Path]:
    """The files and folders that writing a dataset to `out` replaces."""
    splits = [split_path(out, name) for name in SPLITS]
    return [*splits, *(out / name for name in (MANIFEST, DROPPED, "verl", "trl"))]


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
    rows = [_verl_row(example, prompt, split, index) for index, example in enumerate(examples)]
    verl = pa.Table.from_pylist(rows, _schemas(beside)["verl"])
    for name, table in (("verl", verl), ("trl", trl_table(examples, prompt, beside))):
        (folder / name).mkdir(parents=True, exist_ok=True)
        pq.write_table(table, folder / name / f"{split}.parquet")


def further_columns(examples: Iterable[Example]) -> list[str]:
    """Those that any of the examples has beside its references."""
    return sorted({name for each in examples for name in BESIDE_REFERENCES if getattr(each, name)})


def trl_table(examples: Sequence[Example], prompt: Prompt, beside: Sequence[str]) -> Any:
    rows = [trl_row(example, prompt) for example in examples]
    return pa.Table.from_pylist(rows, _schemas(beside)["trl"])


def trl_row(example: Example, prompt: Prompt) -> dict[str, Any]:
    """`label` repeats the other columns for trainers that pass only one to the reward."""
    truth: dict[str, Any] = {
        "target": example.target,
        "references": list(map(list, example.references)),
    }
    truth |= example.beside_references() | prompt.asked._asdict()
    return {"prompt": prompt.messages(example.target), **truth, "label": json.dumps(truth)}


def _verl_row(example: Example, prompt: Prompt, split: str, index: int) -> dict[str, Any]:
    # Nested lists come back in a different shape from each Parquet reader; JSON text does not.
    return {
        "data_source": "synreason",
        "prompt": prompt.messages(example.target),
        "reward_model": {"style": "rule", "ground_truth": json.dumps(example.references)},
        "extra_info": {"index": index, "target": example.target, "split": split}
        | example.beside_references()
        | prompt.asked._asdict(),
    }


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


def _sizes(examples: Sequence[Example]) -> Sizes:
    return {
        "recipes": sum(len(example.references) for example in examples),
        "targets": len(examples),
        "systems": len({example.system for example in examples}),
    }
