"""Rows from Parquet files and Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

from ..errors import InputError
from .row import Required, Row, column_keys
from .source import Source
from .tables import HEADER_SEARCH_ROWS, header_names, is_header, no_header, table_rows

EXCEL_CELL_CHARACTERS = 32_767

_PARQUET_BATCH_ROWS = 128
_EXCEL_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


def parquet_rows(source: Source, required: Required) -> Iterator[Row | InputError]:
    import pyarrow.parquet

    counted_in, number = f"{source.name}, row", 0
    stream = source.seekable()
    with _damage_named(source, "Parquet file"):
        # Buffered and without read-ahead, or a whole row group would be held in memory.
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        header = header_names(file.schema_arrow.names)
        if not is_header(header, required):
            raise no_header(source.name, [header], required)
        keys, doubled = column_keys(header)
        for batch in file.iter_batches(_PARQUET_BATCH_ROWS, use_threads=False):
            columns = (
                _decoded(column.to_pylist()) if "binary" in str(column.type) else column.to_pylist()
                for column in batch.columns
            )
            for cells in zip(*columns, strict=True):
                number += 1
                if any(cell is not None for cell in cells):
                    yield Row(dict(zip(keys, cells, strict=True)), counted_in, number, doubled)


def _decoded(value: Any) -> Any:
    """Some writers store text as plain bytes."""
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    if isinstance(value, dict):
        return {key: _decoded(item) for key, item in value.items()}
    return value.decode("utf-8", "backslashreplace") if isinstance(value, bytes) else value


def workbook_rows(source: Source, required: Required) -> Iterator[Row | InputError]:
    """The rows of every visible sheet that has the required columns."""
    import openpyxl

    stream = source.seekable()
    with _damage_named(source, "Excel workbook (.xlsx)"):
        with warnings.catch_warnings(action="ignore"):  # about styles, which we don't read
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        candidates, has_table = [], False
        with closing(workbook):
            for sheet in workbook.worksheets:
                if sheet.sheet_state != "visible":
                    continue
                sheet.reset_dimensions()  # some programs record them wrongly
                records = enumerate(sheet.iter_rows(values_only=True), 1)
                for _, cells in islice(records, HEADER_SEARCH_ROWS):
                    header = header_names(cells)
                    candidates.append(header)
                    if is_header(header, required):
                        has_table = True
                        counted_in = f"{source.name}, sheet {sheet.title!r}, row"
                        body = (_record(*record, len(header), counted_in) for record in records)
                        yield from table_rows(header, body, counted_in, required)
                        break
    if not has_table:
        raise no_header(source.name, candidates, required)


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


@contextmanager
def _damage_named(source: Source, kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zip, XML and Thrift readers each fail in many ways of their own
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{source.name}: not a readable {kind} ({cause})") from error
