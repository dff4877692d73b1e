"""Rows that know their place in a file, the names of columns, and the header above them."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import Any

from ..errors import InputError
from .cells import is_empty, read_sets
from .text import excerpt

# Each item is a column's name, or a tuple of names of which one will do.
Required = Sequence[str | tuple[str, ...]]

# How far down a header is looked for, past titles, notes and blank rows.
HEADER_SEARCH_ROWS = 50

# A spreadsheet runs text that starts like this; an apostrophe in front keeps it text. Apostrophes
# already there get one more, so that reading undoes it exactly.
FORMULA_START = re.compile(r"'*+(?:[\t\r]|\s*+[=+\-@\uff1d\uff0b\uff0d\uff20])")

_SPREADSHEET_ERRORS = frozenset({"#NAME?", "#REF!", "#VALUE!", "#N/A", "#ERROR!", "#DIV/0!"})


@dataclass(slots=True)
class Row:
    """A row's values by column key. Its methods take a name in any case, and name the place."""

    values: dict[str, Any]
    counted_in: str  # such as "runs.csv, line"
    number: int
    doubled: frozenset[str] = frozenset()
    # The columns as the file spells them.
    names: tuple[str, ...] = ()
    # By key, the numbers to which a workbook's format adds a unit or a percent sign.
    formatted: dict[str, str] | None = None

    @property
    def place(self) -> str:
        return f"{self.counted_in} {self.number}"

    def error(self, message: str) -> InputError:
        return InputError(f"{self.place}: {message}")

    def __contains__(self, name: str) -> bool:
        return column_key(name) in self.values

    def get(self, name: str) -> Any:
        """The value as stored, or None if the row lacks it."""
        key = column_key(name)
        if key in self.doubled:
            raise self.error(f"more than one column is named {name!r}. Rename or remove one")
        return self.values.get(key)

    def text(self, name: str) -> str:
        """The value as text without surrounding spaces; empty if there is none."""
        value = self.get(name)
        if isinstance(value, str):
            return value.strip()
        if isinstance(value, list | dict):
            raise self.error(f"{name} should be text, not {excerpt(value)}")
        return "" if is_empty(value) else str(value)

    def shown(self, name: str) -> str:
        """The value as text, with the unit that its type or a workbook's format gives it."""
        value = self.get(name)
        if isinstance(value, timedelta):
            return f"{value.total_seconds() / 3600:.6f} h"
        if isinstance(value, list | dict):
            return str(value) if value else ""
        return (self.formatted or {}).get(column_key(name)) or self.text(name)

    def integer(self, name: str) -> int | None:
        """The value as a whole number, or None if there is none."""
        text = self.text(name)
        if not text:
            return None
        # Not "1.000", which is a thousand in half the world's spreadsheets.
        if not re.fullmatch(r"-?\d{1,18}(\.00?)?", text):
            raise self.error(f"{name} should be a whole number, not {excerpt(text)}")
        return int(text.partition(".")[0])

    def sets(self, name: str) -> list[list[str]]:
        """The value as a list of precursor sets."""
        value = self.get(name)
        try:
            return read_sets(value)
        except InputError as error:
            raise self.error(f"{name}: {error}") from None


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """The form in which column names are compared: "Finish Reason " gives "finish_reason"."""
    plain = unicodedata.normalize("NFKC", name).replace("\ufeff", "")
    return re.sub(r"[\s_-]+", "_", plain.strip().casefold())


@lru_cache(maxsize=64)
def column_keys(names: tuple[str, ...]) -> tuple[tuple[str, ...], frozenset[str]]:
    """The keys of a header's names, and those among them that stand more than once."""
    keys = tuple(map(column_key, names))
    seen: set[str] = set()
    doubled = set()
    for key in keys:
        if key in seen:
            doubled.add(key)
        seen.add(key)
    return keys, frozenset(doubled)


def missing_columns(keys: Container[str], required: Required) -> list[str]:
    """The required columns that `keys` lacks, worded for a message."""
    missing = []
    for wanted in required:
        names = (wanted,) if isinstance(wanted, str) else wanted
        for name in names:
            if column_key(name) in keys:
                break
        else:
            missing.append(" or ".join(map(repr, names)))
    return missing


def header_names(cells: Iterable[object]) -> tuple[str, ...]:
    return tuple("" if is_empty(cell) else str(cell).strip() for cell in cells)


def is_header(names: tuple[str, ...], required: Required) -> bool:
    return any(names) and not missing_columns(column_keys(names)[0], required)


def no_header(name: str, candidates: Iterable[tuple[str, ...]], required: Required) -> InputError:
    """The error for a table without the required columns, about the row likeliest the header."""

    def missing(names: tuple[str, ...]) -> list[str]:
        return missing_columns(column_keys(names)[0], required)

    best = min(
        candidates, key=lambda names: (len(missing(names)), -sum(map(bool, names))), default=()
    )
    if not any(best):
        return InputError(f"{name}: the file is empty")
    return InputError(f"{name}: no column named {', nor '.join(missing(best))}. {found(best)}")


def found(names: Iterable[str]) -> str:
    """The sentence that lists the columns a file does have."""
    shown = [excerpt(name, 30) for name in names if name]
    return f"Found: {', '.join(shown[:15]) or 'nothing'}{', ...' if len(shown) > 15 else ''}"


def table_rows(
    header: tuple[str, ...],
    records: Iterable[tuple[int, Sequence[Any]] | InputError],
    counted_in: str,
    required: Required,
) -> Iterator[Row | InputError]:
    """The numbered records below a header as rows, less blank ones and repeats of the header."""
    keys, doubled = column_keys(header)
    needed = [
        column_key(name)
        for wanted in required
        for name in ((wanted,) if isinstance(wanted, str) else wanted)
    ]
    for record in records:
        if isinstance(record, InputError):
            yield record
            continue
        number, cells = record
        if all(map(is_empty, cells)) or _repeats(keys, cells):
            continue
        row = Row(dict(zip(keys, cells, strict=False)), counted_in, number, doubled, header)
        # A line may end before its blank cells.
        row.values |= {key: None for key in keys[len(cells) :] if key not in needed}
        row.values.pop("", None)
        for key in needed:
            value = row.values.get(key)
            if isinstance(value, str) and len(value) < 9 and value in _SPREADSHEET_ERRORS:
                yield row.error(f"{key} holds the spreadsheet error {value} in place of its text")
                break
        else:
            yield row


def _repeats(keys: tuple[str, ...], cells: Sequence[Any]) -> bool:
    return len(cells) >= len(keys) and all(
        (isinstance(cell, str) and len(cell) < 200 and column_key(cell) == key)
        or (cell is None and not key)
        for key, cell in zip(keys, cells, strict=False)
    )
