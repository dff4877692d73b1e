"""Reading a prepared dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.pinned import file_checksum
from ...files.row import Required, Row
from ...files.settings import nearest
from ...files.source import PathLike
from ...files.text import read_json
from ...files.versions import DATASET_VERSION, check_version
from ...files.writing import unfinished
from ...parsers.formula_reader import FormulaReader
from ...scoring.asked import NOT_SAID, Asked, read_asked
from ...scoring.references import (
    AnyReference,
    GroundTruth,
    Reference,
    precursors_of,
    spell_experiments,
)
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ...tables.reader import TableReader
from .splits import SPLITS, draw, system_of

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Example:
    """A target and its recipes, commonest first; `counts` and `dois` run parallel to them."""

    target: str
    references: tuple[tuple[str, ...], ...]
    system: str
    counts: tuple[int, ...] = ()
    dois: tuple[tuple[str, ...], ...] = ()
    # The firings of which more is known than that they worked, failures among them.
    experiments: tuple[Reference, ...] = ()
    # The baseline's likely sets, as the term `precedent` reads them.
    precedents: str | None = field(default=None, compare=False)
    # What its row says of the dataset's prompt. A run with a prompt of its own goes by that.
    asked: Asked = field(default=NOT_SAID, compare=False)

    def ground_truth(self) -> GroundTruth:
        """What a scorer takes as this row's references."""
        references: list[AnyReference] = [*map(list, self.references), *self.experiments]
        return GroundTruth(references, self.target, self.precedents)

    def beside_references(self) -> dict[str, str]:
        """The row's further columns, of those that it has."""
        columns = {"experiments": self._spelt_experiments, "precedents": self.precedents}
        return {name: text for name, text in columns.items() if text}

    @cached_property
    def _spelt_experiments(self) -> str:
        return spell_experiments(self.experiments) if self.experiments else ""

    def row(self) -> dict[str, Any]:
        """As a split's file holds it."""
        names = ("target", "references", "system", "counts", "dois")
        return {name: getattr(self, name) for name in names} | self.beside_references()


def read_manifest(folder: PathLike) -> dict[str, Any]:
    path = Path(folder) / MANIFEST
    if unfinished(path).is_file() and not path.is_file():
        raise InputError(
            f"{folder} is an unfinished dataset: the command that writes it was killed, "
            "or has not ended. Run that command again."
        )
    if not path.is_file():
        raise InputError(
            f"{folder} is not a prepared dataset: it has no {MANIFEST}. "
            "Make one with `synreason data prepare --out FOLDER`."
        )
    manifest = read_json(path)
    check_version(manifest, path, DATASET_VERSION)
    return dict(manifest)


def split_path(folder: PathLike, split: str) -> Path:
    return Path(folder) / f"{split}.jsonl"


def split_checksums(folder: PathLike) -> dict[str, str]:
    return {split: file_checksum(split_path(folder, split)) for split in SPLITS}


def read_split(folder: PathLike, split: str, scorer: Scorer | None = None) -> list[Example]:
    """The examples of a prepared dataset's `train`, `validation` or `test` split."""
    read_manifest(folder)
    if split not in SPLITS:
        raise InputError(f"there is no split {split!r}.{nearest(split, SPLITS)}")
    path = split_path(folder, split)
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty: the dataset is too small to have a {split} split")
    return read_examples(path, scorer)


def read_whole(data: PathLike, scorer: Scorer, table: TableReader) -> list[Example]:
    """Every split of a prepared dataset, or a table's rows."""
    if not Path(data).is_dir():
        return read_examples(data, scorer, table)
    read_manifest(data)
    splits = (split for split in SPLITS if split_path(data, split).stat().st_size)
    return [example for split in splits for example in read_split(data, split, scorer)]


def read_examples(
    path: PathLike, scorer: Scorer | None = None, table: TableReader | None = None
) -> list[Example]:
    """Read any file of rows that have a target; references are optional."""
    table = table or TableReader()
    required: Required = [table.target_columns(), *filter(None, [table.references])]
    return list(table.rows(path, required, partial(_example, scorer or default_scorer(), table)))


def sample(examples: Sequence[Example], n: int, seed: int) -> list[Example]:
    """Draw `n` examples, in their own order. A larger sample holds every smaller one."""
    drawn = sorted(range(len(examples)), key=lambda i: draw(f"sample:{examples[i].target}", seed))
    return [examples[i] for i in sorted(drawn[:n])]


def bare_example(written: str, reader: FormulaReader) -> Example:
    """A target without recipes. It is respelt only if it has a formula that it doesn't spell."""
    reading = reader.read_target(written)
    is_kept = reading.is_open or reading.doped or not reading.is_respelt
    return Example(written if is_kept else str(reading.formula), (), system_of(reading.material))


def _example(scorer: Scorer, table: TableReader, row: Row) -> Example:
    example = bare_example(table.target_of(row), scorer.reader.stored)
    references = table.references_of(row)
    scorer.read_references(references)
    experiments = [each for each in references if isinstance(each, Reference)]
    listed = [tuple(each) for each in references if not isinstance(each, Reference)]
    known = set(map(frozenset, listed))
    made = dict.fromkeys(tuple(precursors_of(each)) for each in experiments if each.succeeded)
    listed += (each for each in made if frozenset(each) not in known)
    counts, dois, precedents = map(row.get, ("counts", "dois", "precedents"))
    return replace(
        example,
        references=tuple(listed),
        counts=tuple(counts) if _parallel(counts, listed, int) else (),
        dois=tuple(map(tuple, dois)) if _parallel(dois, listed, list) else (),
        experiments=tuple(experiments),
        precedents=precedents if isinstance(precedents, str) and precedents else None,
        asked=read_asked(row.get),
    )


def _parallel(values: Any, references: Sequence[object], kind: type) -> bool:
    return (
        isinstance(values, list)
        and len(values) == len(references)
        and all(isinstance(value, kind) for value in values)
    )
