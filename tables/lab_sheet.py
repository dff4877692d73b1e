"""What a row of a laboratory's sheet says of its experiment, beside the precursors."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from ..chemistry.conditions import Conditions, read_atmosphere
from ..chemistry.formula import FormulaError
from ..errors import InputError
from ..files.row import Row, column_key, found
from ..files.text import excerpt
from ..notices import Notices
from ..parsers.formulas.spelling import strip_labels, to_plain_text
from ..parsers.limits import MAX_FORMULA_LENGTH
from ..scoring.outcomes import read_outcome
from .lab_cells import Amount, plain_cell, read_temperature, read_time, read_yield
from .lab_headers import LabColumn, Role, column_as, lab_column
from .rows import TableError

_BLANK = re.compile(r"|-+|\?|n/?a|nan|nat|<na>|null|unknown|\{\}")
_NOT_YET = re.compile(
    r"pending|planned|running|in progress|tb[ad]|to ?do|not (?:yet(?: measured| run)?|measured|run)"
)
# In percent. A lower purity is likelier the product's than a bottle's.
_REAGENT_PURITY = 95
_SAYS_DEGREES = re.compile(r"\d ?(?:° ?[cf]|k)\b")
_HOW_TO_WRITE: dict[Role | None, str] = {
    "outcome": "Write success or failed, or leave it blank until it is measured. For a partial "
    "success, give a yield below 100%. Remarks go in a column of their own",
    "yield": "Write one number from 0 to 100%, as in 85%, or leave it blank until it is measured",
    "temperature": "Write it as 900 °C, or steps as 600/900 °C, and nothing else",
    "time": "Write it as 2.5 h or 2 h 30 min, or steps as 12 h + 6 h, and nothing else",
    "atmosphere": "Write the hottest step's alone, as in air, Ar, 5% H2/Ar or 20% O2/N2",
}
_HOW_TO_NAME: dict[Role | None, str] = {
    "outcome": "name it with --outcome-column",
    "yield": "name it with --yield-column",
    "time": "name it with --time-column",
    "atmosphere": "name it with --atmosphere-column",
}
# Beside a dwell, a time with only these words may include the ramps.
_WHOLE_FIRING = re.compile(r"\b(?:heat|furna|react|synth|exper|firin|soak|holdi|dwell|at|temp)\w*")
_NO_UNIT = {
    "temperature": "Write (°C) or (K) in the header, or give --temperature-unit",
    "time": "Write (h) or (min) in the header",
}


class Findings(NamedTuple):
    failed: bool = False
    yield_fraction: float | None = None
    conditions: Conditions | None = None
    # Such a run is neither a success nor a failure.
    is_unmeasured: bool = False


class _Cell(NamedTuple):
    row: Row
    column: LabColumn
    shown: str
    plain: str

    def __str__(self) -> str:
        return f"{excerpt(self.shown)} in the column {excerpt(self.column.key)}"

    def refusal(self, advice: str | None = None) -> InputError:
        advice = advice or _HOW_TO_WRITE[self.column.role]
        if isinstance(self.row.get(self.column.key), date):
            advice = f"The spreadsheet holds it as a date. {advice}"
        return self.row.error(
            f"can't read {self}. {advice}. If the column holds no {self.column.role},"
            " give --ignore-column"
        )


class LabSheet:
    """Reads rows in turn. `named` are the user's own columns for some of the roles."""

    def __init__(
        self, named: Mapping[Role, str], temperature_unit: str | None, ignored: Iterable[str]
    ) -> None:
        self._named = {column_key(name): role for role, name in named.items()}
        self._temperature_unit = temperature_unit
        self._ignored = frozenset(map(column_key, ignored))
        self._column_notices = Notices("notes on columns")
        self._cell_notices = Notices("cells that are not read whole")
        self._unmeasured = Notices("runs that are not yet measured")
        # Labels with a figure change a synthesis most, so the others don't crowd them out.
        self._labels = Notices("dropped labels"), Notices("dropped amounts")
        # For each file's column of yields, whether the first was a percentage, and its row.
        self._scales: dict[tuple[str, str], tuple[bool, int]] = {}
        # For each file, whether its first row has a column of outcomes or yields, and that row.
        self._firsts: dict[str, tuple[bool, int]] = {}
        # For each file's column in percent, its first bare number, or None once one is over 1.
        self._small: dict[tuple[str, str], _Cell | None] = {}
        # The files that have had a column of yields, and the others' first successes.
        self._with_yields: set[str] = set()
        self._without_yield: dict[str, int] = {}

    def start_table(self) -> None:
        for seen in self._scales, self._firsts, self._small, self._with_yields, self._without_yield:
            seen.clear()

    def end_table(self) -> None:
        """Raises what only a whole column shows."""
        if cell := next((each for each in self._small.values() if each), None):
            raise TableError(
                f"{cell.row.place}: {cell} may be a fraction or a percentage, since no number there"
                " is over 1. Write % in the cells, or for fractions take it out of the header"
            )

    def looks_at(self, key: str, target: str) -> bool:
        role = self._column(key, target).role
        return key in self._ignored or role not in (None, "property")

    def is_yield(self, key: str, target: str) -> bool:
        return self._column(key, target).role == "yield"

    def read(self, row: Row, keys: Iterable[str], target: str, has_answer: bool) -> Findings:
        """From the columns `keys`. Beside a model's answer, those that may be its own are left."""
        if missing := [key for key in self._named if key not in row.values]:
            raise row.error(f"the row has no {missing[0]!r}. {found(row.values)}")
        cells: dict[Role | None, list[_Cell]] = {}
        doubtful: list[_Cell] = []
        for key in keys:
            if cell := self._cell(row, self._column(key, target), has_answer):
                is_doubtful = cell.column.is_doubtful
                (doubtful if is_doubtful else cells.setdefault(cell.column.role, [])).append(cell)
        unknown = [*cells.get(None, []), *(e for e in doubtful if e.column.role == "outcome")]
        self._ask_about(row, unknown, cells.get("unclear", []), has_answer)
        for cell in doubtful:
            self._pass_over(cell, cells)
        outcomes, yields = cells.get("outcome", []), cells.get("yield", [])
        fraction = self._fraction(yields)
        verdicts = [self._has_failed(each, fraction) for each in outcomes]
        failed = fraction == 0 or any(verdicts)
        conditions = self._conditions(cells)
        is_open = self._expects_result(row, bool(outcomes or yields)) and fraction is None
        if is_open and not failed and (not verdicts or None in verdicts):
            self._unmeasured.say(f"{row.place}: not yet measured, so no success and no failure.")
            return Findings(conditions=conditions, is_unmeasured=True)
        if self._lacks_yield(row, bool(yields), fraction, failed):
            self._unmeasured.say(
                f"{row.place}: a success with a blank yield counts as not yet measured. To go by"
                " outcomes alone, give --ignore-column for the yields."
            )
            return Findings(conditions=conditions, is_unmeasured=True)
        return Findings(failed, fraction, conditions)

    def name_labels(self, precursors: Iterable[str]) -> None:
        for text in precursors:
            if len(text) <= MAX_FORMULA_LENGTH and (bare := _without_labels(text)):
                self._labels["%" in text or "excess" in text].say(
                    f"{excerpt(text)} counts as {bare}: a set keeps no labels."
                )

    def _column(self, key: str, target: str) -> LabColumn:
        if key in self._named:
            return column_as(key, self._named[key])
        return lab_column(key, target if "fraction" in key or "%" in key or "yield" in key else "")

    def _cell(self, row: Row, column: LabColumn, has_answer: bool) -> _Cell | None:
        """None for a column that is passed over."""
        key, is_named = column.key, column.key in self._named
        # A record of a reply has times and statuses of its own.
        may_be_of_reply = has_answer and column.is_doubtful and column.role != "yield"
        if may_be_of_reply and not (column.is_of_firing or column.is_of_product):
            column = column_as(key, None)
        is_read = column.role and not column.is_doubtful
        if key in self._ignored or (not is_read and isinstance(row.values[key], list | dict)):
            return None
        # Columns that we don't read may share a name.
        shown = row.shown(key) if is_read else str(row.values[key]).strip()
        cell = _Cell(row, column, shown, plain_cell(shown))
        says_degrees = _SAYS_DEGREES.search(cell.plain)
        if says_degrees and not is_read and _is_in_degrees(cell):
            cell = cell._replace(column=column_as(key, lab_column(f"{key}_(°c)").role))
        role = cell.column.role
        if is_named or not role or cell.column.is_doubtful:
            return cell
        if ("temperature" if role in ("property", "unclear") else role) in self._named.values():
            return None
        if role == "property":
            self._column_notices.say(f"The column {key!r} is taken for a property, not a firing.")
            return None
        if has_answer and column.may_be_of_reply and not says_degrees:
            if role == "outcome":
                self._column_notices.say(
                    f"The column {key!r} is taken to be about the reply. If it is the experiment's,"
                    " name it with --outcome-column."
                )
            return None
        if has_answer and role == "outcome":
            self._column_notices.say(
                f"The column {key!r} is taken to be about the experiment. If it is the reply's,"
                " give --ignore-column."
            )
        if role == "temperature" and cell.column.step and not column.is_of_firing:
            self._column_notices.say(f"The column {key!r} is taken for a step of the firing.")
        return cell

    def _pass_over(self, cell: _Cell, clear: Mapping[Role | None, list[_Cell]]) -> None:
        """A column whose header is understood only in part. Asks if no other gives its role."""
        key, role = cell.column.key, cell.column.role
        if role in ("time", "atmosphere") and _is_blank(cell):
            return
        if role == "time":
            is_needed = bool(read_time(cell.plain, cell.column.unit or "h"))
        elif role == "atmosphere":
            is_needed = bool(read_atmosphere(cell.shown))
        elif role == "outcome":
            is_needed = "yield" not in clear and not _BLANK.fullmatch(cell.plain)
        else:
            is_needed = True
        if is_needed and role not in clear:
            whose = "firing's" if role in ("time", "atmosphere") else "target's"
            raise TableError(
                f"{cell.row.place}: {cell} may not be the {whose} {role}. If it is,"
                f" {_HOW_TO_NAME[role]}. If not, give --ignore-column"
            )
        self._column_notices.say(
            f"The column {key!r} is passed over: it is not read as the {role}."
        )

    def _lacks_yield(
        self, row: Row, has_column: bool, fraction: float | None, failed: bool
    ) -> bool:
        """Whether it is a success without a yield among yields, where it would rank first."""
        file = row.counted_in
        if has_column:
            self._with_yields.add(file)
        if fraction and file in self._without_yield:
            raise TableError(
                f"{row.place}: it has a yield, and row {self._without_yield[file]} has none. Give"
                " every success one, or null until it is measured"
            )
        if failed or fraction is not None:
            return False
        if file not in self._with_yields:
            self._without_yield.setdefault(file, row.number)
        return file in self._with_yields

    def _ask_about(
        self, row: Row, unknown: list[_Cell], unclear: list[_Cell], has_answer: bool
    ) -> None:
        if doubts := [each for each in unknown if _may_be_outcome(each, has_answer)]:
            raise TableError(
                f"{row.place}: {' and '.join(map(str, doubts[:5]))} may say whether the run worked."
                " Name such a column with --outcome-column or --yield-column, or give"
                " --ignore-column for each"
            )
        if doubts := [each for each in unclear if not _is_blank(each)]:
            raise TableError(
                f"{row.place}: {doubts[0]} may be a firing's temperature or a measured one. Name"
                " the firing's with --temperature-column, or give --ignore-column"
            )

    def _expects_result(self, row: Row, has_column: bool) -> bool:
        """Rows of JSON may differ in their keys, and a missing key is a blank."""
        had_column, first = self._firsts.setdefault(row.counted_in, (has_column, row.number))
        if has_column and not had_column:
            raise TableError(
                f"{row.place}: it has an outcome or a yield, and row {first} has none. Give every"
                " row one, or null until it is measured"
            )
        return had_column

    def _has_failed(self, cell: _Cell, fraction: float | None) -> bool | None:
        """None if the cell doesn't say yet."""
        if _BLANK.fullmatch(cell.plain) or _NOT_YET.fullmatch(cell.plain):
            return None
        outcome = read_outcome(cell.shown)
        if not outcome or (outcome.kind == "partial" and fraction in (None, 1)):
            raise cell.refusal()
        if cell.column.is_turned:
            if outcome.is_yes_or_no:
                return outcome.kind == "success"
            if re.match(r"(?:yes|no|[yn]|true|false) ?[^a-z ]", cell.plain):
                raise cell.refusal("Write yes or no alone")
        if outcome.has_remark:
            self._cell_notices.say(f"{cell.row.place}: the remark of {cell} is dropped.")
        return outcome.kind == "failed"

    def _fraction(self, cells: Sequence[_Cell]) -> float | None:
        fractions = {self._yield(each) for each in cells} - {None}
        if len(fractions) > 1:
            raise cells[0].row.error("two columns give different yields. Name one: --yield-column")
        return fractions.pop() if fractions else None

    def _yield(self, cell: _Cell) -> float | None:
        if _BLANK.fullmatch(cell.plain) or _NOT_YET.fullmatch(cell.plain):
            return None
        amount = read_yield(cell.plain)
        if not amount:
            outcome = read_outcome(cell.shown)
            is_failure = outcome and outcome.kind == "failed" and not outcome.has_remark
            if is_failure or cell.plain in ("none", "nil", "zero"):
                return 0.0
        if not amount or amount.number > 100:
            raise cell.refusal()
        number = self._taken(cell, amount, "lower bound")
        is_marked = "%" in cell.plain or "percent" in cell.plain
        is_percent = bool(cell.column.unit) or is_marked or number > 1
        place = cell.row.counted_in, cell.column.key
        if number and cell.column.unit and not is_marked:
            self._small[place] = None if number > 1 else self._small.get(place, cell)
        if number and not cell.column.unit:
            was_percent, first = self._scales.setdefault(place, (is_percent, cell.row.number))
            # Either row may be the misread one, so skipping this one would not do.
            if not is_marked and is_percent != was_percent:
                raise TableError(
                    f"{cell.row.place}: {cell} is not on the scale of row {first}. If they are all"
                    " percentages, write (%) in the header"
                )
        return round(number / 100, 8) if is_percent else number

    def _conditions(self, cells: Mapping[Role | None, list[_Cell]]) -> Conditions | None:
        fired = [
            (self._temperature(each), each.column.step)
            for each in cells.get("temperature", ())
            if not _is_blank(each)
        ]
        # Of equally hot steps, the last decides what the product is.
        hottest, step = max(reversed(fired), key=lambda each: each[0], default=(None, None))
        gas = _atmosphere(cells.get("atmosphere", []), step)
        conditions = Conditions(hottest, gas, self._hours(cells.get("time", [])))
        return None if conditions == Conditions() else conditions

    def _temperature(self, cell: _Cell) -> float:
        option, unit = self._temperature_unit, cell.column.unit
        if option and unit not in (None, option):
            key = cell.column.key
            raise cell.row.error(f"--temperature-unit is {option}, and {key} says {unit}")
        if amount := read_temperature(cell.plain, unit or option):
            return round(amount.number, 2)
        lacks_unit = not (unit or option) and read_temperature(cell.plain, "C")
        raise cell.refusal(f"It has no unit. {_NO_UNIT['temperature']}" if lacks_unit else None)

    def _hours(self, cells: Sequence[_Cell]) -> float | None:
        hours: dict[str, float] = {}
        for cell in (each for each in cells if not _is_blank(each)):
            column = cell.column
            if any(_includes(column, each.column) for each in cells):
                self._column_notices.say(
                    f"The column {column.key!r} is passed over: it may include ramps or milling."
                )
                continue
            is_vague = column.key == "time"
            amount = read_time(cell.plain, column.unit, may_be_of_day=is_vague)
            if not amount:
                lacks_unit = not column.unit and read_time(cell.plain, "h")
                raise cell.refusal(f"It has no unit. {_NO_UNIT['time']}" if lacks_unit else None)
            step = " ".join(re.findall(r"dwell|hold", column.key)) + column.step
            if step in hours:
                raise cell.refusal("Another column gives this time too. Keep one")
            hours[step] = self._taken(cell, amount, "upper end")
        if len(hours) > 1:
            self._column_notices.say(
                "The times in several columns are added, as steps of a firing."
            )
        return round(sum(hours.values()), 4) if hours else None

    def _taken(self, cell: _Cell, amount: Amount, end: str) -> float:
        if amount.is_end:
            self._cell_notices.say(f"{cell.row.place}: {cell} is read as its {end}.")
        return amount.number


def _is_blank(cell: _Cell) -> bool:
    """Of a condition. An atmosphere of `none` might be air or a vacuum, so it says nothing."""
    return cell.plain == "none" or bool(_BLANK.fullmatch(cell.plain))


def _includes(time: LabColumn, other: LabColumn) -> bool:
    """Whether one column's time may span another's, as a total does, or a step's its dwell."""
    if time.is_total != other.is_total:
        return time.is_total
    step, other_step = ({*_WHOLE_FIRING.sub("", each.step).split()} for each in (time, other))
    return other.is_dwell and not time.is_dwell and step == other_step


def _is_in_degrees(cell: _Cell) -> bool:
    """Whether the cell gives the unit that its header lacks."""
    if cell.column.is_of_firing:
        return cell.plain[0].isdigit()
    return "°" in cell.plain and bool(read_temperature(cell.plain, None))


def _may_be_outcome(cell: _Cell, has_answer: bool) -> bool:
    column = cell.column
    if column.may_be_yield and (amount := read_yield(cell.plain)):
        return amount.number * (1 if amount.number > 1 else 100) < _REAGENT_PURITY
    if not read_outcome(cell.shown) or (column.holds_symbols and cell.shown in ("Y", "N", "NO")):
        return False
    if column.is_of_product:
        return True
    if has_answer:
        return bool(re.search("phase|pure|react|amorphous", cell.plain))
    # Runs, steps and amounts are 0 and 1 too.
    return not cell.plain[0].isdigit() or column.key.endswith("?")


def _atmosphere(cells: Sequence[_Cell], hottest: str | None) -> str | None:
    stated = [each for each in cells if not _is_blank(each)]
    for cell in stated:
        if not read_atmosphere(cell.shown):
            raise cell.refusal()
    if any(each.column.step == hottest for each in cells):
        stated = [each for each in stated if each.column.step == hottest]
    if len({read_atmosphere(each.shown) for each in stated}) > 1:
        raise stated[-1].refusal("Another column differs. Keep the hottest step's alone")
    return ", ".join(dict.fromkeys(each.shown for each in stated)) or None


@lru_cache(maxsize=4096)
def _without_labels(text: str) -> str | None:
    """None if it has none."""
    with suppress(FormulaError):
        plain = to_plain_text(text)
        if (bare := strip_labels(plain)).split() != plain.split():
            return bare
    return None
