"""Rows from text separated by commas, semicolons or tabs."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain

from ..errors import InputError
from .cells import is_empty
from .row import Required, Row
from .tables import (
    FORMULA_START,
    HEADER_SEARCH_ROWS,
    header_names,
    is_header,
    no_header,
    table_rows,
)
from .text import MAX_ROW_CHARACTERS, ROW_TOO_LARGE, TextReader

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # for one column, whose cells may hold any of the above


def csv_rows(text: TextReader, required: Required) -> Iterator[Row | InputError]:
    # The limit is the process's, and its default of 131,072 is less than a long completion.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    lines = _capped_lines(text)
    top: list[str] = []
    candidates: list[tuple[str, ...]] = []
    for line in lines:
        top.append(line)
        if len(top) == HEADER_SEARCH_ROWS or sum(map(len, top)) > MAX_ROW_CHARACTERS // 16:
            break
    for skipped in range(len(top)):
        if top[skipped].lower().startswith("sep="):
            continue
        readings = {delimiter: _first_record(top[skipped:], delimiter) for delimiter in _DELIMITERS}
        candidates += readings.values()
        fitting = [delimiter for delimiter in readings if is_header(readings[delimiter], required)]
        if fitting:
            delimiter = max(fitting, key=lambda delimiter: len(readings[delimiter]))
            header = readings[delimiter]
            if len(header) == 1:
                delimiter = _NO_DELIMITER
            body = chain(top[skipped:], lines)
            records = _records(body, delimiter, len(header), text.name, skipped)
            next(records)
            return table_rows(header, records, f"{text.name}, line", required)
    raise no_header(text.name, candidates, required)


def _capped_lines(text: TextReader) -> Iterator[str]:
    for number, line in enumerate(text.lines(), 1):
        if line is None:
            raise InputError(f"{text.name}, line {number}: {ROW_TOO_LARGE}")
        yield line


def _first_record(lines: list[str], delimiter: str) -> tuple[str, ...]:
    try:
        return header_names(next(_reader(lines, delimiter)))
    except csv.Error:
        return ()


def _reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    # Strict, or a quote left open would swallow the rows after it without a word.
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _records(
    lines: Iterable[str], delimiter: str, width: int, name: str, skipped: int
) -> Iterator[tuple[int, list[str]] | InputError]:
    """Each record with the line it starts on. Broken quoting ends the reading."""
    first, last, size = skipped + 1, skipped, 0

    def counted_lines() -> Iterator[str]:
        nonlocal last, size
        for line in lines:
            last += 1
            size += len(line)
            if size > MAX_ROW_CHARACTERS:
                raise InputError(f"{name}, line {first}: {ROW_TOO_LARGE}. Is a quote left open?")
            yield line

    try:
        for cells in _reader(counted_lines(), delimiter):
            if all(map(is_empty, cells[width:])):
                yield first, [_unguarded(cell) if cell[:1] == "'" else cell for cell in cells]
            else:
                yield InputError(
                    f"{name}, line {first}: {len(cells)} cells under {width} column names."
                    f" A cell that holds {delimiter!r} must be in double quotes"
                )
            first, size = last + 1, 0
    except csv.Error:
        raise InputError(
            f"{name}, line {first}: a quoted cell is not closed where it should be."
            ' A double quote inside a cell must be doubled ("")'
        ) from None


def _unguarded(cell: str) -> str:
    return cell[1:] if FORMULA_START.match(cell) else cell
