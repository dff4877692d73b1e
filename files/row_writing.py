"""Rows to a file in the format that its name asks for."""

import csv
import errno
import io
import os
import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from .row import FORMULA_START
from .source import PathLike
from .workbook import EXCEL_CELL_CHARACTERS, EXCEL_ROWS
from .writing import atomic_write, json_line, to_json

Write = Callable[[Mapping[str, Any]], object]

_PARQUET_GROUP_ROWS = 8192
# What XML can't hold, and text that would be taken for Excel's escape of such a character.
_EXCEL_ESCAPED = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def row_writer(path: PathLike) -> AbstractContextManager[Write]:
    """A context that yields `write(row)`. The file appears only if the block ends well.

    Tables take their columns from the first row, spread a mapping over columns named
    `outer.inner`, and hold a list as JSON. No text becomes a spreadsheet formula, and text too
    long for an Excel cell is an error.
    """
    suffix = Path(path).suffix.lower() or ".jsonl"
    if suffix not in _WRITERS:
        raise InputError(
            f"{os.fspath(path)}: can't write {suffix} files. End the name in {', '.join(_WRITERS)}"
        )
    return _WRITERS[suffix](path)


def write_rows(path: PathLike, rows: Iterable[Mapping[str, Any]]) -> None:
    with row_writer(path) as write:
        for row in rows:
            write(row)


@contextmanager
def _json_lines(path: PathLike) -> Iterator[Write]:
    with atomic_write(path) as file:
        yield lambda row: file.write(json_line(row))


@contextmanager
def _json_array(path: PathLike) -> Iterator[Write]:
    with atomic_write(path) as file:
        separator = "\n"

        def write(row: Mapping[str, Any]) -> None:
            nonlocal separator
            file.write(separator + to_json(row))
            separator = ",\n"

        file.write("[")
        yield write
        file.write("\n]\n")


def _table(append: Callable[[list[Any]], object]) -> Write:
    """Turn rows into a header and lists of plain cells."""
    columns: list[str] = []

    def write(row: Mapping[str, Any]) -> None:
        cells: dict[str, Any] = {}
        for name, value in row.items():
            if isinstance(value, Mapping):
                cells.update((f"{name}.{inner}", item) for inner, item in value.items())
            else:
                cells[name] = value
        if not columns:
            columns.extend(cells)
            append(columns)
        ordered = [cells.pop(name, None) for name in columns]
        if cells:
            raise InputError(f"a table has no column for {list(cells)}: the first row lacks them")
        append([to_json(c) if isinstance(c, list | tuple | Mapping) else c for c in ordered])

    return write


@contextmanager
def _separated(path: PathLike, delimiter: str) -> Iterator[Write]:
    def guarded(cell: object) -> object:
        return "'" + cell if isinstance(cell, str) and FORMULA_START.match(cell) else cell

    with atomic_write(path) as file:
        file.write("\ufeff")  # without it Excel reads UTF-8 as the local code page
        writer = csv.writer(file, delimiter=delimiter)
        yield _table(lambda cells: writer.writerow(map(guarded, cells)))


@contextmanager
def _workbook(path: PathLike) -> Iterator[Write]:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    count = 0

    def as_cell(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return value
        text = _EXCEL_ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
        if len(text) >= EXCEL_CELL_CHARACTERS:
            raise too_much(f"a text of {len(text):,} characters")
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # or a leading "=" would make it a formula
        return cell

    def too_much(what: str) -> InputError:
        return InputError(f"{os.fspath(path)}, row {count}: Excel can't hold {what}. Write .jsonl")

    def append(cells: list[Any]) -> None:
        nonlocal count
        count += 1
        if count > EXCEL_ROWS:
            raise too_much("so many rows")
        sheet.append([as_cell(cell) for cell in cells])

    # Saved aside and then copied: openpyxl's half-saved archive complains when it is collected.
    with atomic_write(path, binary=True) as file, io.BytesIO() as saved:
        try:
            yield _table(append)
            sheet.close()
        except BaseException as error:
            with suppress(Exception):
                sheet.close()
            # lxml, if openpyxl finds it, reports a full disk as SerialisationError("IO_ENOSPC").
            if str(error).startswith("IO_E") and (code := getattr(errno, str(error)[3:], None)):
                raise OSError(code, os.strerror(code)) from error
            raise
        workbook.save(saved)
        file.write(saved.getvalue())


@contextmanager
def _parquet(path: PathLike) -> Iterator[Write]:
    import pyarrow
    import pyarrow.parquet

    # A column's type is known only at the end (the first thousands of ranks may all be null),
    # so groups of rows wait in a temporary file. pyarrow's writers all want the schema first.
    group: list[Mapping[str, Any]] = []
    schemas = []

    def set_aside() -> None:
        with _types_checked(path):
            table = pyarrow.Table.from_struct_array(pyarrow.array(group))
        schemas.append(table.schema)
        pickle.dump(group, waiting)
        group.clear()

    def write(row: Mapping[str, Any]) -> None:
        group.append(dict(row))
        if len(group) == _PARQUET_GROUP_ROWS:
            set_aside()

    with atomic_write(path, binary=True) as file, tempfile.TemporaryFile() as waiting:
        yield write
        if group:
            set_aside()
        waiting.seek(0)
        with _types_checked(path):
            known = schemas or [pyarrow.schema([])]
            schema = pyarrow.unify_schemas(known, promote_options="permissive")
            with pyarrow.parquet.ParquetWriter(file, schema) as writer:
                for _ in schemas:
                    writer.write_table(pyarrow.Table.from_pylist(pickle.load(waiting), schema))


@contextmanager
def _types_checked(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
        raise InputError(
            f"{os.fspath(path)}: Parquet can't hold these values ({error}). Write .jsonl"
        ) from error


_WRITERS: dict[str, Callable[[PathLike], AbstractContextManager[Write]]] = {
    ".jsonl": _json_lines,
    ".json": _json_array,
    ".csv": partial(_separated, delimiter=","),
    ".tsv": partial(_separated, delimiter="\t"),
    ".parquet": _parquet,
    ".xlsx": _workbook,
}
