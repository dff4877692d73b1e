"""A benchmark's folds, fetched as they are needed, and their recipes as examples."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...chemistry.formula import FormulaError
from ...errors import ConfigError
from ...files.pinned import PinnedFile, download_pinned, find_pinned
from ...files.settings import nearest
from ...notices import logger
from ...parsers.formula_reader import FormulaReader
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ...tables.recipes import RawRecipe
from ..dataset.examples import Example, bare_example
from .catalog import (
    BENCHMARKS,
    Benchmark,
    read_example,
)

Download = Callable[[PinnedFile], Path]


class Chosen:
    """A benchmark and the folds to use. It fetches each file when that is first needed."""

    def __init__(
        self, name: str, fold: int | None, scorer: Scorer | None, download: Download
    ) -> None:
        if name not in BENCHMARKS:
            raise ConfigError(f"there is no benchmark {name!r}.{nearest(name, BENCHMARKS)}")
        self.benchmark: Benchmark = BENCHMARKS[name]
        count = self.benchmark.folds
        if fold is not None and not 1 <= fold <= count:
            folds = f"folds 1 to {count}" if count > 1 else "only one fold"
            raise ConfigError(f"{name} has {folds}, so there is no fold {fold}")
        self.folds = [fold] if fold else list(range(1, count + 1))
        self.scorer = scorer or default_scorer()
        self.files: dict[PinnedFile, Path] = {}
        self._download = download

    def locate(self, file: PinnedFile) -> Path:
        if file not in self.files:
            self.files[file] = find_pinned(file) or self._download(file)
        return self.files[file]

    def reports(self, fold: int, split: str) -> list[RawRecipe]:
        with _without_notices():
            reports = self.benchmark.reports(fold, split, self.locate, self.scorer.reader)
            return [RawRecipe(*each, row) for row, each in enumerate(reports, start=1)]


def benchmark_systems(
    name: str, scorer: Scorer | None = None, download: Download = download_pinned
) -> set[str]:
    """The material systems of a benchmark's test targets. `synthgpt:1` is one fold's."""
    bare, _, fold = name.rpartition(":") if name.rpartition(":")[2].isdecimal() else (name, "", "")
    chosen = Chosen(bare, int(fold) if fold else None, scorer, download)
    targets = {each.target for fold in chosen.folds for each in chosen.reports(fold, "test")}
    examples = (read_example(target, chosen.scorer.reader) for target in sorted(targets))
    return {example.system for example in examples if example}


def merge(
    reports: Iterable[RawRecipe], reader: FormulaReader
) -> tuple[list[Example], list[dict[str, Any]]]:
    """One example a target, in the authors' spellings, and the rows that can't be read."""
    recipes: defaultdict[Example, dict[tuple[str, ...], list[str]]] = defaultdict(dict)
    dropped = []
    for report in reports:
        reason = "unreadable_target"
        try:
            example = bare_example(report.target, reader.stored)
            reason = "unreadable_precursor"
            for text in report.precursors:
                reader.stored.read(text)
        except FormulaError as error:
            written = {"row": report.row, "target": report.target, "precursors": report.precursors}
            dropped.append({**written, "reason": reason, "detail": str(error)})
        else:
            reference = tuple(sorted(set(report.precursors)))
            recipes[example].setdefault(reference, []).append(report.doi)
    return [_with_recipes(example, dois) for example, dois in recipes.items()], dropped


def _with_recipes(example: Example, dois: dict[tuple[str, ...], list[str]]) -> Example:
    references = tuple(sorted(dois, key=lambda reference: -len(dois[reference])))
    return replace(
        example,
        references=references,
        counts=tuple(len(dois[each]) for each in references),
        dois=tuple(tuple(sorted(set(dois[each]) - {""})) for each in references),
    )


@contextmanager
def _without_notices() -> Iterator[None]:
    """How the pinned files spell their targets is nothing that a user could act on."""

    def refuse(record: object) -> bool:
        return False

    logger.addFilter(refuse)
    try:
        yield
    finally:
        logger.removeFilter(refuse)
