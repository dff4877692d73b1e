"""What CSV files and spreadsheets share: a header somewhere near the top, and rows below it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..errors import InputError
from .cells import is_empty
from .row import Required, Row, column_key, column_keys, missing_columns
from .text import excerpt

# How far down a header is looked for, past titles, notes and blank rows.
HEADER_SEARCH_ROWS = 50

# A spreadsheet runs text that starts like this; an apostrophe in front keeps it text. Apostrophes
# already there get one more, so that reading undoes it exactly.
FORMULA_START = re.compile(r"'*+(?:[\t\r]|\s*+[=+\-@\uff1d\uff0b\uff0d\uff20])")

_SPREADSHEET_ERRORS = frozenset({"#NAME?", "#REF!", "#VALUE!", "#N/A", "#ERROR!", "#DIV/0!"})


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
        row = Row(dict(zip(keys, cells, strict=False)), counted_in, number, doubled)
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
