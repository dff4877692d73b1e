"""Reading a prepared dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...chemistry.formula import FormulaError
from ...core.scorer import Scorer
from ...errors import InputError
from ...files.reading import read_rows
from ...files.row import Row
from ...files.text import read_json
from ...files.versions import check_version
from .materials import read_target
from .splits import draw, system_of

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Example:
    """A target and its recipes, commonest first; `counts` and `dois` run parallel to them."""

    target: str
    references: tuple[tuple[str, ...], ...]
    system: str
    counts: tuple[int, ...] = ()
    dois: tuple[tuple[str, ...], ...] = ()


def read_manifest(folder: str | Path) -> dict[str, Any]:
    path = Path(folder) / MANIFEST
    if not path.is_file():
        raise InputError(
            f"{folder} is not a prepared dataset: it has no {MANIFEST}. "
            "Make one with `synreason data prepare --out FOLDER`."
        )
    manifest = read_json(path)
    check_version(manifest, path)
    return dict(manifest)


def split_path(folder: str | Path, split: str) -> Path:
    return Path(folder) / f"{split}.jsonl"


def read_split(folder: str | Path, split: str) -> list[Example]:
    read_manifest(folder)
    path = split_path(folder, split)
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty: the dataset is too small to have a {split} split")
    return read_examples(path)


def read_examples(path: str | Path) -> list[Example]:
    """Read any file of rows that have a target; references are optional."""
    scorer = Scorer()
    return [_example(row, scorer) for row in read_rows(path, ["target"])]


def sample(examples: Sequence[Example], n: int, seed: int) -> list[Example]:
    """Draw `n` examples, in their own order. A larger sample holds every smaller one."""
    drawn = sorted(range(len(examples)), key=lambda i: draw(f"sample:{examples[i].target}", seed))
    return [examples[i] for i in sorted(drawn[:n])]


def bare_example(written: str, scorer: Scorer) -> Example:
    """A target without recipes. It is respelt only where a scorer couldn't read it as written."""
    try:
        target, formula = written, scorer.normalize(written)
    except FormulaError:
        formula = read_target(written, scorer.normalize)
        target = str(formula)
    return Example(target, (), system_of(formula))


def references_column(row: Row) -> str:
    """Where a table of targets has its recipes."""
    return "references" if "references" in row else "precursors"


def _example(row: Row, scorer: Scorer) -> Example:
    written = row.text("target")
    references = row.sets(references_column(row))
    try:
        example = bare_example(written, scorer)
        if references:
            scorer.check(references)
    except (FormulaError, InputError) as error:
        raise row.error(str(error)) from error
    counts, dois = row.get("counts"), row.get("dois")
    return replace(
        example,
        references=tuple(map(tuple, references)),
        counts=tuple(counts) if _parallel(counts, references, int) else (),
        dois=tuple(map(tuple, dois)) if _parallel(dois, references, list) else (),
    )


def _parallel(values: Any, references: Sequence[object], kind: type) -> bool:
    return (
        isinstance(values, list)
        and len(values) == len(references)
        and all(isinstance(value, kind) for value in values)
    )
