"""Rows from any supported file, which is recognised by its content."""

from collections.abc import Callable, Iterator

from ..errors import InputError
from .csv_rows import csv_rows
from .json_rows import json_rows, looks_like_json
from .parquet_rows import parquet_rows
from .row import Required, Row, missing_columns
from .source import PathLike, Source, open_source
from .tables import found
from .text import TextReader
from .workbook_rows import workbook_rows


def read_rows(
    source: PathLike,
    required: Required = (),
    *,
    on_bad_row: Callable[[InputError], None] | None = None,
    encoding: str | None = None,
) -> Iterator[Row]:
    """Stream the rows of a JSON Lines, JSON, CSV, TSV, Parquet or xlsx file ("-": standard input).

    `required` names the columns that each row must have, a tuple standing for alternatives; it
    also finds a header below a title. A bad row raises `InputError`, or is handed to
    `on_bad_row` and skipped. A fault of the whole file, such as having no rows, always raises.
    `encoding` names that of a text file, where it is not one that is recognised.
    """
    for row in read_rows_or_errors(source, required, encoding=encoding):
        if isinstance(row, Row):
            yield row
        elif on_bad_row is None:
            raise row
        else:
            on_bad_row(row)


def read_rows_or_errors(
    source: PathLike, required: Required, *, encoding: str | None = None
) -> Iterator[Row | InputError]:
    """As `read_rows`, with each bad row's error in its place."""
    with open_source(source) as opened:
        row = None
        for row in _rows(opened, required, encoding):
            if isinstance(row, Row) and (missing := missing_columns(row.values, required)):
                yield row.error(f"the row has no {', nor '.join(missing)}. {found(row.values)}")
            else:
                yield row
        if row is None:
            raise InputError(f"{opened.name}: the file has no rows")


def _rows(source: Source, required: Required, encoding: str | None) -> Iterator[Row | InputError]:
    if source.head.startswith(b"PAR1"):
        return parquet_rows(source, required)
    if source.head.startswith(b"PK\x03\x04"):
        return workbook_rows(source, required)
    if source.head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{source.name}: an old (.xls) or password-protected workbook. Save it as .xlsx or CSV"
        )
    text = TextReader(source, encoding)
    return json_rows(text, required) if looks_like_json(text) else csv_rows(text, required)
