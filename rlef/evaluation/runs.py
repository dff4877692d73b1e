"""Reads generation files, and lines them up on one list of targets."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ...chemistry.formula import Formula, FormulaError
from ...errors import InputError
from ...files.row import Row
from ...files.source import STANDARD_STREAM, source_name
from ...rewards.trials import Trial
from ...scoring.asked import NOT_SAID, Asked, read_asked
from ...scoring.matching import ReadReferences
from ...scoring.references import AnyReference, is_success, precursors_of
from ...scoring.scorer import Scorer
from ...tables.reader import AnswerRow, TableReader
from ...tables.rows import RowSource, name_of
from ..dataset.examples import bare_example
from ..dataset.splits import system_of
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
    # Each firing of which anything is known, and how often it is reported.
    firings: Counter[tuple[PrecursorSet, Trial]] = field(default_factory=Counter)
    # What the file of targets says, for the answers that don't.
    asked: Asked = NOT_SAID

    @property
    def trials(self) -> dict[PrecursorSet, list[Trial]]:
        trials: dict[PrecursorSet, list[Trial]] = {}
        for recipe, trial in self.firings.elements():
            trials.setdefault(recipe, []).append(trial)
        return trials


@dataclass(frozen=True)
class Generation:
    item: AnswerRow
    tokens: int | None


@dataclass
class Run:
    name: str
    record: RunRecord | None
    # Several generations for one target are samples, and share its weight.
    generations: dict[Target, list[Generation]] = field(default_factory=dict)

    @property
    def asked(self) -> set[Asked]:
        return {each.item.truth.asked for samples in self.generations.values() for each in samples}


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
        paths: Mapping[str, RowSource],
        scorer: Scorer,
        table: TableReader,
        targets_file: RowSource | None = None,
    ) -> None:
        self._scorer = scorer
        self._table = table
        # By text, not composition: two spellings are two prompts, and may be two polymorphs.
        self._known: dict[str, Target] = {}
        self._recipes_by_file: dict[Target, dict[str, set[PrecursorSet]]] = {}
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
        self.targets = sorted(self._known.values(), key=lambda each: (each.system, each.text))
        for target in self.targets:
            if not target.recipes and not target.firings:
                raise InputError(f"{target.first_place}: no file has references for {target.text}")
        # No answer can match these, but one can still repeat their failures.
        self.unmade = [target for target in self.targets if not target.recipes]
        if unmade := len(self.unmade):
            self.targets = [target for target in self.targets if target.recipes]
            if not self.targets:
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

        def read(row: Row) -> tuple[Generation, Target | None]:
            item, target = table.read(row), self._enter(name, row)
            if target and item.truth.asked == NOT_SAID:
                item = item.with_truth(asked=target.asked)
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
        if target := self._enter(file, row):
            target.asked = read_asked(row.get)

    def _enter(self, file: str, row: Row) -> Target | None:
        """The row's target, with the row's recipes added; None if it is not among those fixed."""
        text = self._table.target_of(row)
        if not text:
            raise row.error("the target is empty")
        if self._respells:
            with suppress(FormulaError):
                text = bare_example(text, self._scorer.reader.stored).target
        if self._is_fixed and text not in self._known:
            return None
        target = self._known.get(text) or self._new_target(text, row)
        # A run's `precursors` may be its own answers, so they never add to known references.
        is_run = any(name in row for name in self._table.answer_columns())
        is_trusted = not is_run or self._table.references or "references" in row
        if is_trusted or file in self._recipes_by_file.get(target, [file]):
            references = self._table.references_of(row)
            recipes = self._scorer.read_references(references)
            if references:
                self._scorer.check(
                    ReadReferences(recipes.sets, recipes.failed, precedents={}), text
                )
                self._add(target, references, recipes)
                self._recipes_by_file.setdefault(target, {}).setdefault(file, set()).update(recipes)
        return self._known.setdefault(text, target)

    def _add(self, target: Target, references: list[AnyReference], read: ReadReferences) -> None:
        if not all(recipe in target.recipes for recipe in read):
            for reference in filter(is_success, references):
                [recipe] = self._scorer.read_references([reference])
                target.recipes.setdefault(recipe, list(precursors_of(reference)))
        # Every sample and every run repeats the target's firings, so they are not summed.
        reported = Counter((recipe, trial) for recipe, own in read.trials.items() for trial in own)
        for firing, count in reported.items():
            target.firings[firing] = max(count, target.firings[firing])

    def _new_target(self, text: str, row: Row) -> Target:
        with suppress(FormulaError):
            if (formula := self._scorer.reader.stored.read_target(text).material).elements:
                return Target(text, formula, system_of(formula), row.place)
        return Target(text, None, row.text("system") or text, row.place)


def _differ(recipes_by_file: Mapping[str, set[PrecursorSet]]) -> bool:
    return len(set(map(frozenset, recipes_by_file.values()))) > 1
