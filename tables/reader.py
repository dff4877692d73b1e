"""The one reader of a row: its target, its references and its answer."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

from ..chemistry.formula import FormulaError
from ..errors import ConfigError, InputError
from ..files.cells import decode_messages, is_empty
from ..files.row import Required, Row, column_key
from ..notices import Notices
from ..parsers.replies import Turn, read_reply, was_cut_off
from ..rewards.attempt import Attempt
from ..scoring.asked import read_asked
from ..scoring.matching import ReadReferences
from ..scoring.references import (
    FURTHER_COLUMNS,
    AnyReference,
    GroundTruth,
    Reference,
    precursors_of,
    read_experiments,
    read_truth,
)
from ..scoring.scorer import Score, Scorer
from .lab_headers import Role, result_column
from .lab_sheet import Findings, LabSheet
from .rows import BadRows, RowSource, TableError, UnmeasuredError, name_of, rows_or_errors

_Read = TypeVar("_Read")

_TARGETS = ("target", "target_formula", "product")
_NUMBERED = re.compile(r"precursor_?\d+")
# Not "na", which is also sodium.
_NO_PRECURSOR = ("", "-", "–", "—", "n/a", "none")


class AnswerRow(NamedTuple):
    """A model's answer, and what it is judged against."""

    truth: GroundTruth
    completion: str = ""
    # Sets already parsed, which stand in for the completion unless they are None.
    predictions: list[list[str]] | None = None
    truncated: bool = False

    def with_truth(self, **changes: Any) -> "AnswerRow":
        return self._replace(truth=self.truth._replace(**changes))

    def sets(self, scorer: Scorer) -> Sequence[Sequence[str]]:
        """All that it lists, as they are written."""
        if self.predictions is not None:
            return self.predictions
        scorer = scorer.following(self.truth.asked)
        return scorer.parse(self.completion, self.truth.target, truncated=self.truncated).sets

    def attempt(self, scorer: Scorer, references: ReadReferences | None = None) -> Attempt:
        """Against its own references, or those given."""
        scorer = scorer.following(self.truth.asked)
        truth = self.truth if references is None else references
        if self.predictions is not None:
            return scorer.attempt_sets(self.predictions, truth)
        return scorer.attempt(self.completion, truth, truncated=self.truncated)

    def score(self, scorer: Scorer) -> Score:
        if self.predictions is not None:
            return scorer.score_sets(self.predictions, self.truth)
        return scorer.score(self.completion, self.truth, truncated=self.truncated)


@dataclass(frozen=True)
class TableReader:
    """How to read a table. A named column must be there; None stands for the usual names."""

    target: str | None = None
    references: str | None = None
    completion: str | None = None
    predictions: str | None = None
    encoding: str | None = None
    skip_bad_rows: bool = False
    # For a laboratory's sheet. `fixed_target` is that of a sheet without a column for it.
    outcome: str | None = None
    yield_fraction: str | None = None
    temperature: str | None = None
    temperature_unit: Literal["C", "K"] | None = None
    fixed_target: str | None = None
    # Columns that hold no outcome, yield or condition, whatever they look like.
    ignored_columns: Sequence[str] = ()
    atmosphere: str | None = None
    time: str | None = None
    _notices: Notices = field(
        default_factory=lambda: Notices("doubts about columns"),
        init=False,
        repr=False,
        compare=False,
    )

    def __post_init__(self) -> None:
        if self.completion and self.predictions:
            raise ConfigError("score either the completions or the predictions")
        if self.temperature_unit not in (None, "C", "K"):
            raise ConfigError(f"temperature_unit is 'C' or 'K', not {self.temperature_unit!r:.80}")
        ignored = self.ignored_columns
        ignored = (ignored,) if isinstance(ignored, str) else tuple(ignored)
        object.__setattr__(self, "ignored_columns", ignored)
        if both := {*map(column_key, ignored)} & {*map(column_key, self.lab_columns())}:
            raise ConfigError(f"the column {both.pop()!r} is both named and ignored")

    @cached_property
    def _sheet(self) -> LabSheet:
        return LabSheet(self._lab_names(), self.temperature_unit, self.ignored_columns)

    def _lab_names(self) -> dict[Role, str]:
        names: dict[Role, str | None] = {
            "outcome": self.outcome,
            "yield": self.yield_fraction,
            "temperature": self.temperature,
            "atmosphere": self.atmosphere,
            "time": self.time,
        }
        return {role: name for role, name in names.items() if name}

    def rows(
        self,
        source: RowSource,
        required: Required,
        read: Callable[[Row], _Read],
        bad_rows: BadRows | None = None,
    ) -> Iterator[_Read]:
        """What `read` makes of each row. An error of its own makes the row a bad one."""
        bad_rows, is_any_read = bad_rows or BadRows(self.skip_bad_rows), False
        if self.fixed_target:
            required = [each for each in required if each != self.target_columns()]
        self.start_table()
        for row in rows_or_errors(source, required, self.encoding):
            result = read_in_place(row, read)
            if isinstance(result, InputError):
                bad_rows(result)
            else:
                is_any_read = True
                yield result
        if not is_any_read:
            raise InputError(f"{name_of(source)}: no row could be read")
        self.end_table()
        bad_rows.report()

    def start_table(self) -> None:
        """Forget what earlier rows showed of their columns."""
        self._sheet.start_table()

    def end_table(self) -> None:
        """Raise any doubt that the rows since `start_table` have left about a column."""
        self._sheet.end_table()

    def lab_columns(self) -> list[str]:
        """Those that were named."""
        return [*self._lab_names().values()]

    def target_columns(self) -> tuple[str, ...]:
        return (self.target,) if self.target else _TARGETS

    def reference_columns(self) -> tuple[str, ...]:
        usual = ("references", "precursors", "precursor_1", "precursor1")
        return (self.references,) if self.references else usual

    def answer_columns(self) -> tuple[str, ...]:
        named = self.predictions or self.completion
        return (named,) if named else ("completion", "predictions")

    def required(self, scorer: Scorer) -> Required:
        """The columns that scoring needs, each as the names of which one will do."""
        names = [self.target_columns()] if self.target or scorer.needs_target else []
        if self.references or scorer.needs_references:
            names.append(self.reference_columns())
        return [*names, self.answer_columns(), *self.lab_columns()]

    def looks_at(self, key: str, target: str = "") -> bool:
        """Whether `read` has any use for the column."""
        return self._is_own(key) or self._sheet.looks_at(key, target)

    @cached_property
    def _own_keys(self) -> frozenset[str]:
        names = (*self.target_columns(), *self.reference_columns(), *self.answer_columns())
        return frozenset((*map(column_key, names), "finish_reason", *FURTHER_COLUMNS))

    def _is_own(self, key: str) -> bool:
        return key in self._own_keys or bool(_NUMBERED.fullmatch(key))

    def target_of(self, row: Row) -> str:
        written = next((row.text(name) for name in self.target_columns() if name in row), "")
        return written or self.fixed_target or ""

    def references_of(self, row: Row) -> list[AnyReference]:
        """With whatever the row says of their outcomes and conditions."""
        listed = self._listed(row)
        if listed and self._is_of_sheet(row):
            listed = _with_findings(listed, self._findings(row))
            self._sheet.name_labels(text for each in listed for text in precursors_of(each))
        return [*listed, *read_experiments(row.get("experiments"))]

    def recipes_of(self, row: Row) -> list[AnyReference]:
        """As they are written, whatever the row's other columns say came of them."""
        return [*self._listed(row), *read_experiments(row.get("experiments"))]

    def is_unmeasured(self, row: Row) -> bool:
        """Whether the row is a run whose result is still blank."""
        is_run = self._listed(row) and self._is_of_sheet(row)
        return bool(is_run) and self._findings(row).is_unmeasured

    def has_yields(self, row: Row) -> bool:
        return any(self._sheet.is_yield(key, self.target_of(row)) for key in row.values)

    def _has_answer(self, row: Row) -> bool:
        return any(name in row for name in (*self.answer_columns(), "completion", "predictions"))

    def _is_of_sheet(self, row: Row) -> bool:
        """Beside `references` and an answer, columns are about the answer unless they are named."""
        is_listed = column_key(self.references or "references") == "references"
        if is_listed and "references" in row and self._has_answer(row):
            if any(name in row for name in self.lab_columns()):
                return True
            if key := result_column(tuple(row.values)):
                self._notices.say(
                    f"The column {key!r} is taken to be about the reply. If it is the experiment's,"
                    " name it with --outcome-column or --yield-column."
                )
            return False
        return True

    def _findings(self, row: Row) -> Findings:
        keys = [key for key in row.values if not self._is_own(key)]
        return self._sheet.read(row, keys, self.target_of(row), self._has_answer(row))

    def _listed(self, row: Row) -> list[AnyReference]:
        if self.references:
            return _references(row, self.references)
        numbered = [key for key in row.values if _NUMBERED.fullmatch(key)]
        answers = [column_key(name) for name in self.answer_columns() if name in row]
        # Beside an answer, `references` comes first. Beside precursors alone, it holds citations.
        if (answers and "references" in row) or not (numbered or "precursors" in row):
            return _references(row, "references")
        if "precursors" in answers:
            return []
        if answers:
            self._notices.say("With no column of references, the precursors are taken for them.")
        if "precursors" in row:
            return _references(row, "precursors")
        cells = [cell for cell in map(row.text, numbered) if cell.lower() not in _NO_PRECURSOR]
        return [cells] if cells else []

    def read(self, row: Row) -> AnswerRow:
        target, references = self.target_of(row) or None, self.references_of(row)
        truth = GroundTruth(references, target, row.get("precedents"), read_asked(row.get))
        return self.answer_of(row, truth)

    def answer_of(self, row: Row, truth: GroundTruth) -> AnswerRow:
        """A row's `predictions` count if they were asked for, or if it has no completion."""
        truncated = bool(was_cut_off(row.text("finish_reason")))
        if self.predictions:
            return AnswerRow(truth, "", row.sets(self.predictions), truncated)
        turn = _turn(row, self.completion or "completion")
        predictions = None
        if not self.completion and is_empty(turn.text):
            predictions = row.sets("predictions") or None
        return AnswerRow(truth, turn.text, predictions, truncated or turn.truncated)


def _with_findings(references: list[AnyReference], found: Findings) -> list[AnyReference]:
    if found.is_unmeasured:
        return []
    changes: dict[str, Any] = {
        "outcome": "failed" if found.failed else None,
        "yield_fraction": found.yield_fraction,
        "conditions": found.conditions,
    }
    if not (changes := {key: value for key, value in changes.items() if value is not None}):
        return references
    whole = (each if isinstance(each, Reference) else Reference(each) for each in references)
    return [replace(each, **changes) for each in whole]


def read_in_place(row: Row | InputError, read: Callable[[Row], _Read]) -> _Read | InputError:
    """What `read` makes of a row, or an error that names the row."""
    if isinstance(row, InputError):
        return row
    try:
        return read(row)
    except (TableError, UnmeasuredError) as error:
        return error
    except (InputError, FormulaError) as error:
        is_placed = str(error).startswith(f"{row.place}: ")
        return InputError(str(error)) if is_placed else row.error(str(error))


def _references(row: Row, column: str) -> list[AnyReference]:
    cell = row.get(column)
    try:
        return [] if is_empty(cell) else read_truth(cell).references
    except InputError as error:
        raise row.error(f"{column}: {error}") from None


def _turn(row: Row, column: str) -> Turn:
    value = row.get(column)
    if isinstance(value, str):
        # A model may write anything, so text that only resembles messages is no error.
        with suppress(InputError):
            return read_reply(decode_messages(value) or value)
        return Turn(value)
    if not isinstance(value, list | dict):
        return Turn(row.text(column))
    try:
        return read_reply(value)
    except InputError as error:
        raise row.error(str(error)) from None
