"""Rows from an Excel workbook as it shows them: with its number formats and merged cells."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import time
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import IO, Any, NamedTuple

from ..errors import InputError
from .cells import is_empty
from .row import (
    HEADER_SEARCH_ROWS,
    Required,
    Row,
    column_keys,
    header_names,
    is_header,
    no_header,
    table_rows,
)
from .source import Source, check_packing, damage_named
from .text import MAX_ROW_CHARACTERS, ROW_TOO_LARGE, excerpt

EXCEL_CELL_CHARACTERS = 32_767
EXCEL_ROWS = 1_048_576
_EXCEL_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")

_MOST_MERGED = 30_000
_MOST_HEADER_ROWS = 4
_MERGED = re.compile(
    rb"""mergeCell\s+ref=["']([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})["'][^<>]{0,20}>"""
)
_BLOCK, _LONGEST_TAG = 1 << 20, 200

_FORMAT_TOKEN = re.compile(
    r"""
      "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | \[\$(?P<symbol>[^]-]*)[^]]*\]
    | (?P<condition>\[[<>=][^]]*\]) | \[[^]]*\] | [_*].
    | (?P<number>general|@|[0\#?.][0\#?.,/\ ]*(?:(?<=/)\d+|e[+-]0+)?) | (?P<other>.)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


class _Merged(NamedTuple):
    """Rows count from 1 and columns from 0. Both ends belong to it."""

    top: int
    bottom: int
    left: int
    right: int


# A row's number, and its cells as openpyxl gives them.
_Record = tuple[int, tuple[Any, ...]]


def workbook_rows(source: Source, required: Required) -> Iterator[Row | InputError]:
    """The rows of every visible sheet that has the required columns."""
    import openpyxl

    stream = source.seekable()
    with damage_named(source, "Excel workbook (.xlsx)"):
        _check_sizes(stream, source.name)
        with warnings.catch_warnings(action="ignore"):  # about styles, which we don't read
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        candidates, has_table = [], False
        with closing(workbook):
            for sheet in workbook.worksheets:
                if sheet.sheet_state != "visible":
                    continue
                sheet.reset_dimensions()  # some programs record them wrongly
                place = f"{source.name}, sheet {sheet.title!r}"
                records = _records(sheet, place)
                for number, cells in islice(records, HEADER_SEARCH_ROWS):
                    header = header_names(cell.value for cell in cells)
                    candidates.append(header)
                    if is_header(header, required):
                        has_table = True
                        table = _Worksheet(header, number, _merged(sheet, place), f"{place}, row")
                        yield from table.rows(records, required)
                        break
    if not has_table:
        raise no_header(source.name, candidates, required)


class _Worksheet:
    """A merged cell holds for each of its rows, in its first column."""

    def __init__(
        self, header: tuple[str, ...], number: int, merged: list[_Merged], counted_in: str
    ) -> None:
        self._counted_in = counted_in
        self._header, self._number = [*header], number
        self._over = [each for each in merged if each.top == number]
        self._bottoms = {(each.top, each.left): each.bottom for each in merged}
        # By column, the last row of the merged cell that is under way, and that cell.
        self._held: dict[int, tuple[int, Any]] = {}

    def rows(self, records: Iterator[_Record], required: Required) -> Iterator[Row | InputError]:
        header, nameless = self._whole_header(records)
        keys = column_keys(header)[0]
        for number, own in records:
            # A row that only continues merged cells is no second run.
            if all(is_empty(cell.value) for cell in own):
                continue
            if any(not is_empty(own[column].value) for column in nameless if column < len(own)):
                yield InputError(
                    f"{self._counted_in} {number}: several cells stand under one merged header."
                    " Give each column a name of its own, as in Precursor 1 and Precursor 2"
                )
                continue
            cells = self._filled(number, own[: len(header)], len(header))
            record = _values(number, cells, self._counted_in)
            for row in table_rows(header, [record], self._counted_in, required):
                if isinstance(row, Row):
                    shown = zip(keys, map(_shown, cells), strict=True)
                    row.formatted = {key: text for key, text in shown if text}
                yield row

    def _whole_header(self, records: Iterator[_Record]) -> tuple[tuple[str, ...], list[int]]:
        """The names, and the columns that have none but a merged neighbour's.

        Names that are merged downward make a header of several rows, as in Sintering over T (°C).
        """
        names = self._header
        over = [each for each in self._over if each.left < len(names) and names[each.left]]
        above: dict[int, str] = {}
        for each in over:
            if each.left not in above:
                above |= dict.fromkeys(range(each.left, each.right + 1), names[each.left])
        depth = max((each.bottom - self._number for each in over), default=0)
        for _, cells in islice(records, min(depth, _MOST_HEADER_ROWS - 1)):
            names += [""] * (len(cells) - len(names))
            for column, name in enumerate(header_names(cell.value for cell in cells)):
                if name:
                    upper = names[column] or above.get(column, "")
                    repeats = name.casefold().startswith(upper.casefold().rstrip("s"))
                    names[column] = name if repeats else f"{upper} {name}"
        return tuple(names), [each for each in above if each >= len(names) or not names[each]]

    def _filled(self, number: int, own: tuple[Any, ...], width: int) -> list[Any]:
        cells = [*own, *[None] * (width - len(own))]
        if self._bottoms:
            for column, cell in enumerate(cells):
                bottom, first = self._held.get(column, (0, None))
                if number <= bottom:
                    cells[column] = first
                elif bottom := self._bottoms.get((number, column), 0):
                    self._held[column] = bottom, cell
        return cells


def _check_sizes(stream: IO[bytes], name: str) -> None:
    """openpyxl holds each text whole, and with it every text that the sheets share."""
    with zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
        check_packing(name, sum(p.compress_size for p in parts), sum(p.file_size for p in parts))
        for part in parts:
            if part.file_size > MAX_ROW_CHARACTERS and part.filename.endswith(".xml"):
                check_packing(name, part.compress_size, part.file_size)
                with archive.open(part) as xml:
                    while len(block := xml.read(MAX_ROW_CHARACTERS)) == MAX_ROW_CHARACTERS:
                        if b"<" not in block:
                            raise InputError(
                                f"{name}: in {excerpt(part.filename)}, {ROW_TOO_LARGE}"
                            )


def _merged(sheet: Any, place: str) -> list[_Merged]:
    """They are listed after the rows, and openpyxl gives them only with the sheet loaded whole."""
    from openpyxl.utils.cell import range_boundaries

    merged, text = [], b""
    with sheet._get_source() as xml:
        while block := xml.read(_BLOCK):
            text, end = text + block, 0
            for match in _MERGED.finditer(text):
                left, top, right, bottom = range_boundaries(match[1].decode())
                merged.append(_Merged(top, bottom, left - 1, right - 1))
                end = match.end()
            if len(merged) > _MOST_MERGED:
                raise InputError(f"{place}: merged cells are past the cap of {_MOST_MERGED:,}")
            text = text[max(end, len(text) - _LONGEST_TAG) :]
    return merged


def _records(sheet: Any, place: str) -> Iterator[_Record]:
    """openpyxl makes up an empty row for every number that a sheet leaves out."""
    rows = enumerate(sheet.iter_rows(), 1)
    for record in islice(rows, EXCEL_ROWS):
        if record[1] or record[0] <= HEADER_SEARCH_ROWS + _MOST_HEADER_ROWS:
            yield record
    if next(rows, None):
        raise InputError(f"{place}: a row is numbered past Excel's last, {EXCEL_ROWS:,}")


def _values(number: int, cells: list[Any], counted_in: str) -> tuple[int, list[Any]] | InputError:
    values = [None if cell is None else cell.value for cell in cells]
    for column, value in enumerate(values):
        if not isinstance(value, str):
            continue
        if len(value) == EXCEL_CELL_CHARACTERS:
            return InputError(
                f"{counted_in} {number}: a cell was cut off at Excel's limit of"
                f" {EXCEL_CELL_CHARACTERS:,} characters. Keep long text in JSON Lines or Parquet"
            )
        text = _EXCEL_ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
        values[column] = text.replace("\r\n", "\n")
    return number, values


def _shown(cell: Any) -> str | None:
    """A number with all its digits, and what its format adds. None if that adds nothing."""
    value = None if cell is None else cell.value
    if type(value) not in (int, float, time):
        return None
    try:
        pattern = cell.number_format[:255]
    except IndexError:  # some programs leave the styles out
        return None
    if isinstance(value, time):
        return f"{value:%I:%M %p}" if re.search("am/pm|a/p", pattern, re.IGNORECASE) else None
    sections = _sections(pattern)
    pieces = sections[2 if value == 0 and len(sections) > 2 else 0]
    if not re.search(r"[\w%°℃℉<>≤≥~✓✗]", "".join(filter(None, pieces.texts))):
        return None
    number = f"{Decimal(str(value)).scaleb(2 * pieces.percents).normalize():f}"
    return "".join(number if text is None else text for text in pieces.texts).strip()


class _Section(NamedTuple):
    # None stands for the number.
    texts: tuple[str | None, ...]
    percents: int


@lru_cache(maxsize=256)
def _sections(pattern: str) -> list[_Section]:
    """A format's parts for positive numbers, negative ones and zero."""
    sections, texts, percents, has_condition = [], list[str | None](), 0, False
    for token in _FORMAT_TOKEN.finditer(f"{pattern};"):
        if token["other"] == ";":
            sections.append(_Section(tuple(texts), percents))
            texts, percents = [], 0
        elif token["number"]:
            texts += [None] if None not in texts else []
            texts += [" "] if token["number"].endswith(" ") else []
        else:
            has_condition |= bool(token["condition"])
            percents += token["other"] == "%"
            texts.append(
                token["quoted"] or token["escaped"] or token["symbol"] or token["other"] or ""
            )
    # Which part holds depends on the number, so no reader should take it for a plain one.
    if not sections or (has_condition and len(set(sections)) > 1):
        return [_Section((None, f" in the format {pattern}"), 0)]
    return sections
