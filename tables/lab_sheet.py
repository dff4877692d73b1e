"""What a row of a laboratory's sheet says of its experiment, beside the precursors."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from ..chemistry.conditions import ABSOLUTE_ZERO_C, Conditions
from ..files.row import Row, column_key
from ..files.text import excerpt
from ..notices import Notices
from ..scoring.outcomes import read_outcome
from .lab_headers import LabColumn, Role, lab_columns, unit_in, words_of

_BLANKS = ("", "-", "–", "—", "?", "n/a", "na", "nan", "none", "unknown", "{}")
_NUMBER = re.compile(r"(?<![\d.,])(?:\d+(?:[.,]\d+)*|\.\d+)(?:e-?\d{1,2})?")
_SCIENTIFIC = re.compile(r"\d+(?:[.,]\d+)?[eE][+-]?\d{1,2}")
_TOLERANCE = re.compile(r"(?:±|\+/?-)\s*[\d.,]+|(?<=\d)\(\d+\)")
_PLAIN_WORDS = frozenset("ca about approx to and then deg degrees wt mol e".split())
_TO_CELSIUS: dict[str, Callable[[float], float]] = {
    "C": lambda degrees: degrees,
    "K": lambda degrees: degrees + ABSOLUTE_ZERO_C,
    "F": lambda degrees: (degrees - 32) / 1.8,
}
_HOURS = {"h": 1, "min": 1 / 60, "d": 24, "s": 1 / 3600}
_HOTTEST_C = 4000
_NO_UNIT = {
    "temperature": "Write (°C) or (K) in its header, or give --temperature-unit",
    "time": "Write (h) or (min) in its header",
}


class Findings(NamedTuple):
    failed: bool = False
    yield_fraction: float | None = None
    conditions: Conditions | None = None
    # Why it can't be told whether the experiment worked.
    doubt: str | None = None


class LabSheet:
    """Reads rows in turn. `named` are the user's own columns for some of the roles."""

    def __init__(self, named: Mapping[Role, str], temperature_unit: str | None) -> None:
        self._named = {role: column_key(name) for role, name in named.items()}
        self._temperature_unit = temperature_unit
        self._notices = Notices("doubts about experiments")
        # For each file's column of bare yields, whether the first was over 1, and its row.
        self._scales: dict[tuple[str, str], tuple[bool, int]] = {}

    def columns(self, keys: tuple[str, ...], target: str) -> list[LabColumn]:
        named = [LabColumn(key, role, unit_in(key, role)) for role, key in self._named.items()]
        usual = _usual(keys, target if any("fraction" in k or "%" in k for k in keys) else "")
        return [*named, *(each for each in usual if each.role not in self._named)]

    def read(self, row: Row, target: str) -> Findings:
        failed, doubt, fraction = False, None, None
        temperatures: list[float] = []
        hours: list[float] = []
        gases: list[str] = []
        for column in (columns := self.columns(tuple(row.values), target)):
            value = row.get(column.key)
            cell = "" if isinstance(value, list | dict) else row.text(column.key)
            cell = unicodedata.normalize("NFKC", cell[:200])
            if _SCIENTIFIC.fullmatch(cell):
                cell = f"{Decimal(cell.replace(',', '.')).normalize():f}"
            if cell.casefold() in _BLANKS and (column.role != "outcome" or not cell):
                if column.role == "outcome":
                    self._notices.say("A row with a blank outcome is taken for a success.")
            elif column.role == "outcome":
                outcome = read_outcome(cell)
                # Under the header `failed`, yes is a failure.
                is_turned = words_of(column.key) in (["failed"], ["failure"]) and len(cell) < 6
                failed |= outcome == ("success" if is_turned and "fail" not in cell else "failed")
                doubt = doubt or (None if outcome else f"the outcome {excerpt(cell)} is not known")
            elif column.role == "yield":
                found = self._yield(row, column, cell)
                if found is None:
                    doubt = doubt or f"the yield {excerpt(cell)} is not one number"
                elif fraction not in (None, found):
                    raise row.error("two columns give different yields. Name one: --yield-column")
                fraction = fraction if found is None else found
            elif column.role == "atmosphere":
                gases.append(cell)
            elif column.role == "temperature":
                temperatures += self._temperatures(row, column, cell)
            else:
                hours += [n * _HOURS[unit] for n, unit in self._amounts(row, column, cell)]
        conditions = Conditions(
            round(max(temperatures), 2) if temperatures else None,
            ", ".join(dict.fromkeys(gases)) or None,
            round(sum(hours), 4) if hours else None,
        )
        failed |= fraction == 0
        if fraction is None and not (failed or doubt) and any(c.role == "yield" for c in columns):
            self._notices.say("A success with a blank yield is taken for a full yield.")
        stated = None if conditions == Conditions() else conditions
        return Findings(failed, fraction, stated, None if failed else doubt)

    def _yield(self, row: Row, column: LabColumn, cell: str) -> float | None:
        numbers = _numbers(cell, "yield")
        if len(numbers) != 1:
            return 0.0 if read_outcome(cell) == "failed" else None
        # "<5" is a detection limit: there may have been none of the target.
        if cell.startswith(("<", "≤", "≲", "⩽")):
            return None
        [number] = numbers
        is_percent = bool(column.unit or "%" in cell)
        if not is_percent and number:
            is_percent = number > 1
            scale = self._scales.setdefault((row.counted_in, column.key), (is_percent, row.number))
            # Percentages may be small, but a column that began with fractions has been misread.
            if is_percent and not scale[0]:
                raise row.error(
                    f"{column.key} is {cell} here, and at most 1 in row {scale[1]}. If they are "
                    "all percentages, write (%) in the header"
                )
            is_percent = scale[0]
        if number > 100 or cell.startswith(("-", "−")):
            raise row.error(f"{column.key} should be from 0 to 100%, not {excerpt(cell)}")
        return round(number / 100, 8) if is_percent else number

    def _temperatures(self, row: Row, column: LabColumn, cell: str) -> list[float]:
        option = self._temperature_unit
        if option and column.unit not in (None, option):
            raise row.error(f"--temperature-unit is {option}, and {column.key} says {column.unit}")
        amounts = self._amounts(row, column._replace(unit=column.unit or option), cell)
        found = [_TO_CELSIUS[unit](number) for number, unit in amounts]
        if any(each > _HOTTEST_C for each in found):
            self._notices.say(f"{row.place}: {excerpt(cell)} is too hot for a furnace: left out.")
            return []
        return found

    def _amounts(self, row: Row, column: LabColumn, cell: str) -> list[tuple[float, str]]:
        """Steps, as in 600/900, give several. A range gives its upper end."""
        # "2 h 30 min" has a unit for each number.
        parts = re.split(r"(?<=[a-z])[\s,;+]+(?=\d)", re.sub(r"[\d.]+\s*[-–]\s*(?=\d)", "", cell))
        numbers = [_numbers(part, column.role) for part in parts]
        if not all(numbers) or cell.startswith(("-", "−")):
            self._notices.say(f"{row.place}: {column.key} {excerpt(cell)} is not read.")
            return []
        units = [unit_in(part, column.role) or unit_in(cell, column.role) for part in parts]
        if None in units and not column.unit:
            self._notices.say(
                f"The column {column.key!r} names no unit, and is ignored. {_NO_UNIT[column.role]}."
            )
            return []
        pairs = zip(numbers, units, strict=True)
        return [(number, unit or column.unit or "") for own, unit in pairs for number in own]


@lru_cache(maxsize=256)
def _usual(keys: tuple[str, ...], target: str) -> list[LabColumn]:
    return lab_columns(keys, target)


def _numbers(cell: str, role: Role) -> list[float]:
    """Empty if the cell holds other words than units."""
    cell = _TOLERANCE.sub("", cell.casefold())
    if any(word not in _PLAIN_WORDS and not unit_in(word, role) for word in words_of(cell)):
        return []
    numbers = []
    for text in _NUMBER.findall(re.sub(r"(?<![\d.,])(\d)[ '’](?=\d{3}\b)", r"\1", cell)):
        # No furnace runs at 1.2 degrees, and no yield is 1,200%.
        if role == "temperature" and re.fullmatch(r"\d[.,]\d{3}(?:[.,]\d+)?", text):
            text = text[0] + text[2:]
        is_list = role == "temperature" and re.fullmatch(r"\d{3,}(?:,\d{3,})+", text)
        for each in text.split(",") if is_list else [text.replace(",", ".")]:
            if each.count(".") > 1:
                return []
            numbers.append(float(each))
    return numbers
