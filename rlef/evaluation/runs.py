"""Reads generation files, and lines them up on one list of targets."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ...chemistry.formula import Formula, FormulaError
from ...errors import InputError
from ...files.row import Row
from ...files.source import STANDARD_STREAM, PathLike, source_name
from ...parsers.formulas.targets import TargetReading
from ...rewards.trials import Trial
from ...scoring.asked import NOT_SAID, Asked, read_asked
from ...scoring.matching import ReadReferences
from ...scoring.references import AnyReference, is_success, precursors_of
from ...scoring.scorer import Scorer
from ...tables.reader import AnswerRow, TableReader
from ...tables.rows import RowSource, name_of
from ..dataset.examples import Example, bare_example
from ..dataset.splits import system_of
from ..generation.run import RunRecord, read_record

PrecursorSet = frozenset[Formula]


@dataclass(frozen=True)
class Generation:
    item: AnswerRow
    tokens: int | None


@dataclass
class Run:
    name: str
    record: RunRecord | None
    # By target. Several generations for one target are samples, and share its weight.
    generations: dict[str, list[Generation]] = field(default_factory=dict)

    @property
    def asked(self) -> set[Asked]:
        return {each.item.truth.asked for samples in self.generations.values() for each in samples}


class Lineup:
    """The targets of all runs together, or those of `targets_file`, and each run's answers.

    A target has every recipe that any file gives it. Targets go by their text and not by their
    composition: two spellings are two prompts, and may be two polymorphs.
    """

    def __init__(
        self,
        paths: Mapping[str, RowSource],
        scorer: Scorer,
        table: TableReader,
        targets_file: RowSource | None = None,
    ) -> None:
        self._scorer, self._table = scorer, table
        self._known: dict[str, Example] = {}
        self._first_places: dict[str, str] = {}
        # Each recipe with its first spelling.
        self._recipes: defaultdict[str, dict[PrecursorSet, tuple[str, ...]]] = defaultdict(dict)
        self._recipes_by_file: dict[str, dict[str, set[PrecursorSet]]] = {}
        # How often each firing is reported.
        self._firings: defaultdict[str, Counter[tuple[PrecursorSet, Trial]]] = defaultdict(Counter)
        self._is_fixed = False
        # `synreason predict` respells some of the targets that it reads from such a file.
        self._respells = targets_file is not None
        self.notes: list[str] = []
        if targets_file is not None:
            enter = partial(self._enter_fixed, name_of(targets_file))
            list(table.rows(targets_file, [table.target_columns()], enter))
            self._is_fixed = True
        self.runs = [self._read_run(name, path) for name, path in paths.items()]

        # Sorted, so that no figure depends on the order of rows or of files.
        examples = [
            replace(each, references=tuple(self._recipes[each.target].values()))
            for each in sorted(self._known.values(), key=lambda each: (each.system, each.target))
        ]
        self.references = {each.target: self._references(each.target) for each in examples}
        self.examples = [each for each in examples if each.references]
        # No answer can match these, but one can still repeat their failures.
        self.unmade = [each for each in examples if not each.references]
        if unmade := len(self.unmade):
            if not self.examples:
                raise InputError("every reference is a failure, so no answer could match")
            self.notes.append(f"Targets left out, since all their recipes failed: {unmade:,}.")
        if disputed := sum(map(_differ, self._recipes_by_file.values())):
            self.notes.append(
                f"The files give different references for {disputed:,} of the targets."
                " Every run is judged against all of them."
            )

    def _read_run(self, name: str, source: RowSource) -> Run:
        table = self._table
        is_file = isinstance(source, str | os.PathLike) and source != STANDARD_STREAM
        run = Run(name, read_record(Path(str(source))) if is_file else None)

        def read(row: Row) -> tuple[Generation, str | None]:
            item, target = table.read(row), self._enter(name, row)
            if target and item.truth.asked == NOT_SAID:
                item = item.with_truth(asked=self._known[target].asked)
            self._scorer.following(item.truth.asked)
            return Generation(item, row.integer("completion_tokens")), target

        rows = 0
        required = [table.target_columns(), table.answer_columns()]
        for generation, target in table.rows(source, required, read):
            rows += 1
            if target:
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

    def _enter_fixed(self, file: str, row: Row) -> None:
        """What the file of targets says of the prompt holds for the answers that say nothing."""
        if target := self._enter(file, row):
            self._known[target] = replace(self._known[target], asked=read_asked(row.get))

    def _enter(self, file: str, row: Row) -> str | None:
        """The row's target, with the row's recipes added; None if it is not among those fixed."""
        target = self._table.target_of(row)
        if not target:
            raise row.error("the target is empty")
        if self._respells:
            with suppress(FormulaError):
                target = bare_example(target, self._scorer.reader.stored).target
        if self._is_fixed and target not in self._known:
            return None
        # A run's `precursors` may be its own answers, so they never add to known references.
        is_run = any(name in row for name in self._table.answer_columns())
        is_trusted = not is_run or self._table.references or "references" in row
        may_add = is_trusted or file in self._recipes_by_file.get(target, [file])
        if may_add and (references := self._table.references_of(row)):
            self._add(file, target, references)
        elif may_add and target not in self._known and self._table.is_unmeasured(row):
            return None
        if target not in self._known:
            reading = self._reading(target)
            system = system_of(reading.material) if reading else row.text("system") or target
            self._known[target], self._first_places[target] = Example(target, (), system), row.place
        return target

    def _add(self, file: str, target: str, references: list[AnyReference]) -> None:
        read = self._scorer.read_references(references)
        self._scorer.check(replace(read, precedents={}), target)
        recipes, firings = self._recipes[target], self._firings[target]
        if not all(recipe in recipes for recipe in read):
            for reference in filter(is_success, references):
                [recipe] = self._scorer.read_references([reference])
                recipes.setdefault(recipe, tuple(precursors_of(reference)))
        self._recipes_by_file.setdefault(target, {}).setdefault(file, set()).update(read)
        # Every sample and every run repeats the target's firings, so they are not summed.
        reported = Counter((recipe, trial) for recipe, own in read.trials.items() for trial in own)
        for firing, count in reported.items():
            firings[firing] = max(count, firings[firing])

    def _references(self, target: str) -> ReadReferences:
        recipes = self._recipes[target]
        trials: dict[PrecursorSet, list[Trial]] = {}
        for recipe, trial in self._firings[target].elements():
            trials.setdefault(recipe, []).append(trial)
        if not recipes and not trials:
            raise InputError(f"{self._first_places[target]}: no file has references for {target}")
        failed = tuple(each for each in trials if each not in recipes)
        # No reward is computed, so a term that asks for precedents may go without.
        return ReadReferences(
            tuple(recipes), failed, trials, {}, target=target, reading=self._reading(target)
        )

    def _reading(self, target: str) -> TargetReading | None:
        """A target that can't be read costs only the check of element coverage."""
        with suppress(FormulaError):
            if (reading := self._scorer.reader.stored.read_target(target)).material.elements:
                return reading
        return None


def named_runs(runs: Mapping[str, RowSource] | RowSource) -> Mapping[str, RowSource]:
    if isinstance(runs, Mapping):
        return runs
    if hasattr(runs, "iterrows"):
        return {"run": runs}
    listed: Iterable[Any] = [runs] if isinstance(runs, str | os.PathLike) else list(runs)
    if not all(isinstance(each, str | os.PathLike) for each in listed):
        return {"run": listed}
    # `runs/*` also matches the record that lies beside each run.
    return name_runs([path for path in map(os.fspath, listed) if not path.endswith(".run.json")])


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


def paths_among(sources: Iterable[RowSource | None]) -> list[PathLike]:
    return [each for each in sources if isinstance(each, str | os.PathLike)]


def _tail(path: str, depth: int) -> str:
    return "/".join([*Path(path).parts[-depth:-1], Path(source_name(path)).stem])


def _differ(recipes_by_file: Mapping[str, set[PrecursorSet]]) -> bool:
    return len(set(map(frozenset, recipes_by_file.values()))) > 1
