"""Reads generation files, and lines them up on one list of targets."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...chemistry.formula import Formula, FormulaError
from ...core.items import Columns, Item
from ...core.scorer import Scorer
from ...core.shortcuts import normalize
from ...errors import InputError
from ...files.reading import read_rows
from ...files.row import Row
from ...files.source import STANDARD_STREAM, PathLike, source_name
from ..data.dataset import bare_example, references_column
from ..data.materials import read_target
from ..data.splits import system_of
from ..generation.record import RunRecord, read_record

PrecursorSet = frozenset[Formula]


@dataclass(eq=False)
class Target:
    text: str
    # None if the text can't be read, which costs only the check of element coverage.
    formula: Formula | None
    system: str
    first_place: str
    # Every recipe that any file gives, with its first spelling.
    recipes: dict[PrecursorSet, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Generation:
    item: Item
    tokens: int | None


@dataclass
class Run:
    name: str
    record: RunRecord | None
    # Several generations for one target are samples, and share its weight.
    generations: dict[Target, list[Generation]] = field(default_factory=dict)


def name_runs(arguments: Sequence[str]) -> dict[str, str]:
    """Name each `PATH` by its file, with as many folders as tell it apart; or take `NAME=PATH`."""
    paths = [each for each in arguments if "=" not in each or Path(each).exists()]
    named: dict[str, str] = {}
    for argument in arguments:
        if argument in paths:
            others = [path for path in paths if path != argument]
            depths = range(1, len(Path(argument).parts) + 1)
            apart = (d for d in depths if _tail(argument, d) not in [_tail(p, d) for p in others])
            depth = next(apart, None)
            name, path = _tail(argument, depth) if depth else argument, argument
        else:
            name, path = argument.split("=", 1)
        if name in named:
            raise InputError(f"two runs are named {name!r}. Name them as NAME=FILE")
        named[name] = path
    return named


def _tail(path: str, depth: int) -> str:
    return "/".join([*Path(path).parts[-depth:-1], Path(source_name(path)).stem])


class Lineup:
    """The targets of all runs together, or those of `targets_file`, and each run's answers."""

    def __init__(
        self,
        paths: Mapping[str, PathLike],
        scorer: Scorer,
        columns: Columns,
        targets_file: PathLike | None = None,
    ) -> None:
        self._scorer = scorer
        self._columns = columns
        # By text, not composition: two spellings are two prompts, and may be two polymorphs.
        self._known: dict[str, Target] = {}
        self._recipes_by_file: dict[Target, dict[str, set[PrecursorSet]]] = {}
        self._is_fixed = False
        # `synreason predict` respells some of the targets that it reads from such a file.
        self._respeller = None if targets_file is None else Scorer()
        self.notes: list[str] = []
        if targets_file is not None:
            for row in read_rows(targets_file, [columns.target or "target"]):
                # In a run, only the usual column is trusted not to hold its answers.
                is_run = any(name in row for name in columns.answers())
                column = columns.references or ("references" if is_run else references_column(row))
                self._enter(row, source_name(targets_file), column)
            self._is_fixed = True
        self.runs = [self._read_run(name, path) for name, path in paths.items()]
        # Sorted, so that no figure depends on the order of rows or of files.
        self.targets = sorted(self._known.values(), key=lambda each: (each.system, each.text))
        for target in self.targets:
            if not target.recipes:
                raise InputError(f"{target.first_place}: no file has references for {target.text}")
        if disputed := sum(map(_differ, self._recipes_by_file.values())):
            self.notes.append(
                f"The files give different references for {disputed:,} of the targets."
                " Every run is judged against all of them."
            )

    def _read_run(self, name: str, path: PathLike) -> Run:
        columns = self._columns
        run = Run(name, None if path == STANDARD_STREAM else read_record(Path(path)))
        rows = 0
        for row in read_rows(path, [columns.target or "target", columns.answers()]):
            rows += 1
            if target := self._enter(row, source_name(path), columns.references or "references"):
                generation = Generation(columns.read(row), row.integer("completion_tokens"))
                run.generations.setdefault(target, []).append(generation)
        if run.record and rows < run.record.expected_rows:
            self.notes.append(
                f"{name} is unfinished: it has {rows:,} of {run.record.expected_rows:,} rows."
            )
        if left_out := rows - sum(map(len, run.generations.values())):
            self.notes.append(
                f"{name} has {left_out:,} rows for other targets, which are left out."
            )
        return run

    def _enter(self, row: Row, file: str, column: str) -> Target | None:
        """The row's target, with the row's recipes added; None if it is not among those fixed."""
        text = row.text(self._columns.target or "target")
        if not text:
            raise row.error("the target is empty")
        if self._respeller:
            with suppress(FormulaError):
                text = bare_example(text, self._respeller).target
        if text not in self._known:
            if self._is_fixed:
                return None
            try:
                formula = read_target(text, normalize)
            except FormulaError:
                formula = None
            system = system_of(formula) if formula else row.text("system") or text
            self._known[text] = Target(text, formula, system, row.place)
        target = self._known[text]
        if references := row.sets(column):
            try:
                recipes = self._scorer.attempt("", references, text).references
            except InputError as error:
                raise row.error(str(error)) from None
            for recipe, spelling in zip(recipes, references, strict=True):
                target.recipes.setdefault(recipe, spelling)
            self._recipes_by_file.setdefault(target, {}).setdefault(file, set()).update(recipes)
        return target


def _differ(recipes_by_file: Mapping[str, set[PrecursorSet]]) -> bool:
    return len(set(map(frozenset, recipes_by_file.values()))) > 1
