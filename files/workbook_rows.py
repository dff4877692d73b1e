"""Rows from Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import IO, Any

from ..errors import InputError
from .row import Required, Row
from .source import Source, check_packing, damage_named
from .tables import HEADER_SEARCH_ROWS, header_names, is_header, no_header, table_rows
from .text import MAX_ROW_CHARACTERS, ROW_TOO_LARGE, excerpt

EXCEL_CELL_CHARACTERS = 32_767
EXCEL_ROWS = 1_048_576

_EXCEL_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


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
                records = _numbered(sheet, place)
                for _, cells in islice(records, HEADER_SEARCH_ROWS):
                    header = header_names(cells)
                    candidates.append(header)
                    if is_header(header, required):
                        has_table = True
                        counted_in = f"{place}, row"
                        body = (
                            _record(*record, len(header), counted_in)
                            for record in records
                            if record[1]
                        )
                        yield from table_rows(header, body, counted_in, required)
                        break
    if not has_table:
        raise no_header(source.name, candidates, required)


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


def _numbered(sheet: Any, place: str) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """openpyxl makes up an empty row for every number that a sheet leaves out."""
    rows = enumerate(sheet.iter_rows(values_only=True), 1)
    yield from islice(rows, EXCEL_ROWS)
    if next(rows, None):
        raise InputError(f"{place}: a row is numbered past Excel's last, {EXCEL_ROWS:,}")


def _record(
    number: int, cells: tuple[Any, ...], width: int, counted_in: str
) -> tuple[int, list[Any]] | InputError:
    values = [*cells[:width], *[None] * (width - len(cells))]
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
