"""Rows from CSV, JSON, Parquet and Excel files, each recognised by its content."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from ..errors import InputError
from .cells import is_empty
from .row import (
    FORMULA_START,
    HEADER_SEARCH_ROWS,
    Required,
    Row,
    column_keys,
    found,
    header_names,
    is_header,
    missing_columns,
    no_header,
    table_rows,
)
from .source import PathLike, Source, check_packing, damage_named, open_source
from .text import (
    MAX_ROW_CHARACTERS,
    ROW_TOO_LARGE,
    TextReader,
    excerpt,
    json_problem,
)
from .workbook import workbook_rows

# CSV
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # for one column, whose cells may hold any of the above

# JSON
_JSON_CHUNK = 1 << 18
_DECODER = json.JSONDecoder(strict=False)
_JSON_START = re.compile(r"\s*(\{|\[\s*([\[\]{]|$))")
_SPANS_LINES = re.compile(r"\s*(\[|\{[^\r\n]*(?<![}\s])[ \t]*+[\r\n]++[ \t\"])")
_SPACE = re.compile(r"\s*")

# Parquet
_MAX_ROW_BYTES = 64_000_000
_BATCH_ROWS = 128
_BATCH_BYTES = 8_000_000
# What one value takes in memory, beside its text.
_VALUE_BYTES = 16
# Columns of short values that repeat pack thousands of times over, and do no harm.
_SMALL_ROW_BYTES = 50_000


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
    `encoding` names that of a text file, where it is not recognised.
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
        return _parquet_rows(source, required)
    if source.head.startswith(b"PK\x03\x04"):
        return workbook_rows(source, required)
    if source.head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{source.name}: an old (.xls) or password-protected workbook. Save it as .xlsx or CSV"
        )
    text = TextReader(source, encoding)
    is_json = _JSON_START.match(text.start) or source.name.lower().endswith((".json", ".jsonl"))
    return _json_rows(text, required) if is_json else _csv_rows(text, required)


def _csv_rows(text: TextReader, required: Required) -> Iterator[Row | InputError]:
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
            records = _csv_records(body, delimiter, len(header), text.name, skipped)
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
        return header_names(next(_csv_reader(lines, delimiter)))
    except csv.Error:
        return ()


def _csv_reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    # Strict, or a quote left open would swallow the rows after it without a word.
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _csv_records(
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
        for cells in _csv_reader(counted_lines(), delimiter):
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


def _json_rows(text: TextReader, required: Required) -> Iterator[Row | InputError]:
    values = JsonStream(text).values() if _SPANS_LINES.match(text.start) else _line_values(text)
    lines, items = f"{text.name}, line", f"{text.name}, item"
    for count, (number, value) in enumerate(values):
        if isinstance(value, InputError):
            yield value
        elif number is None:
            yield _json_row(value, items, count + 1)
        elif count == 0 and (wrapped := _wrapped_rows(value, required)):
            yield from (_json_row(item, items, index) for index, item in enumerate(wrapped, 1))
        else:
            yield _json_row(value, lines, number)


def _json_row(value: Any, counted_in: str, number: int) -> Row | InputError:
    if not isinstance(value, dict):
        return InputError(f"{counted_in} {number}: a row is a JSON object, not {excerpt(value)}")
    keys, doubled = column_keys(names := tuple(value))
    return Row(dict(zip(keys, value.values(), strict=True)), counted_in, number, doubled, names)


def _wrapped_rows(value: Any, required: Required) -> list[Any] | None:
    """The rows of {"data": [{...}, ...]}, or of pandas' {"column": {"0": ..., "1": ...}}."""

    def is_row(item: Any) -> bool:
        return isinstance(item, dict) and not missing_columns(column_keys(tuple(item))[0], required)

    if not isinstance(value, dict):
        return None
    if is_row(value):
        if not all(isinstance(cells, dict) for cells in value.values()):
            return None
        labels = dict.fromkeys(label for cells in value.values() for label in cells)
        if not all(label.isdigit() for label in labels):
            return None
        return [{name: cells.get(label) for name, cells in value.items()} for label in labels]
    lists = [item for item in value.values() if isinstance(item, list) and item and is_row(item[0])]
    return lists[0] if len(lists) == 1 else None


def _line_values(text: TextReader) -> Iterator[tuple[int | None, Any]]:
    for number, line in enumerate(text.lines(), 1):
        if line is None:
            yield number, InputError(f"{text.name}, line {number}: {ROW_TOO_LARGE}")
            continue
        # Files joined by `cat` keep their byte-order marks.
        line = line.lstrip("\ufeff")
        if not line or line.isspace():
            continue
        try:
            value = _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            value = InputError(f"{text.name}, line {number}: {json_problem(error)}")
        yield number, value


class JsonStream:
    """JSON whose values don't keep to lines, decoded one row at a time.

    A syntax error ends the reading, since nothing marks where the next row starts. Not ijson,
    which tells no row's line, has no cap on a row, and refuses the NaN that Python writes.
    """

    def __init__(self, text: TextReader) -> None:
        self._text = text
        self._buffer = ""
        self._position = 0
        self._line = 1

    def values(self) -> Iterator[tuple[int | None, Any]]:
        """Each row with its line, or with None in an array that is all on one line."""
        while character := self._peek():
            if character != "[":
                yield self._line, self._value()
                continue
            opening_line = self._line
            self._advance(self._position + 1)
            while self._peek() != "]":
                yield (None if self._line == opening_line else self._line), self._value()
                if self._peek() == ",":
                    self._advance(self._position + 1)
                elif self._peek() not in ("]", ""):
                    raise self._error("not valid JSON: a comma is missing between two rows")
            self._advance(self._position + 1)

    def _peek(self) -> str:
        """The next character that is not a space; empty at the end of the file."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            self._advance(space.end() if space else self._position)
            if self._position < len(self._buffer) or not self._refill():
                return self._buffer[self._position : self._position + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._buffer) - 16
                if near_end or error.msg.startswith("Unterminated string"):
                    if len(self._buffer) - self._position > MAX_ROW_CHARACTERS:
                        raise self._error(ROW_TOO_LARGE) from None
                    if self._refill():
                        continue
                self._advance(error.pos)
                raise self._error(json_problem(error)) from None
            except (ValueError, RecursionError) as error:
                raise self._error(json_problem(error)) from None
            self._advance(end)
            return value

    def _refill(self) -> bool:
        # Doubling keeps the repeated decoding of one long row linear.
        held = len(self._buffer) - self._position
        more = self._text.read(min(max(_JSON_CHUNK, held), max(1, MAX_ROW_CHARACTERS + 1 - held)))
        if more:
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)

    def _advance(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _error(self, message: str) -> InputError:
        return InputError(f"{self._text.name}, line {self._line}: {message}")


def _parquet_rows(source: Source, required: Required) -> Iterator[Row | InputError]:
    from pyarrow.parquet import ParquetFile

    counted_in, number = f"{source.name}, row", 0
    stream = source.seekable()
    with damage_named(source, "Parquet file"):
        # Buffered and without read-ahead, or a whole row group would be held in memory.
        options = {"buffer_size": 1 << 20, "pre_buffer": False}
        file = ParquetFile(stream, **options)
        header = header_names(file.schema_arrow.names)
        if not is_header(header, required):
            raise no_header(source.name, [header], required)
        keys, doubled = column_keys(header)
        every_column = range(file.metadata.num_columns)
        packed = ParquetFile(
            stream, metadata=file.metadata, read_dictionary=every_column, **options
        )
        for group in range(file.num_row_groups):
            size = _batch_rows(packed, group, f"{source.name}, from row {number + 1}")
            for batch in file.iter_batches(size, [group], use_threads=False):
                for cells in zip(*map(_parquet_cells, batch.columns), strict=True):
                    number += 1
                    if any(cell is not None for cell in cells):
                        values = dict(zip(keys, cells, strict=True))
                        yield Row(values, counted_in, number, doubled, header)


def _batch_rows(packed: Any, group: int, place: str) -> int:
    """How many of a group's rows to unpack at once, judged without unpacking any."""
    record = packed.metadata.row_group(group)
    rows = max(1, record.num_rows)
    columns = [record.column(index) for index in range(record.num_columns)]

    def fitting(size: int) -> int:
        if size > _MAX_ROW_BYTES * rows:
            raise InputError(f"{place}: a row may unpack past the cap of {_MAX_ROW_BYTES:,} bytes")
        return max(1, min(_BATCH_ROWS, _BATCH_BYTES * rows // max(1, size)))

    size = sum(each.total_uncompressed_size + _VALUE_BYTES * each.num_values for each in columns)
    if size > _SMALL_ROW_BYTES * rows:
        check_packing(place, sum(each.total_compressed_size for each in columns), size)
    step = fitting(size)
    for index, column in enumerate(columns):
        if column.physical_type == "BYTE_ARRAY" and column.has_dictionary_page:
            batches = packed.reader.iter_batches(step, [group], [index], use_threads=False)
            # Stored once, a text may stand for every value of its column.
            size += column.num_values * next(filter(None, map(_longest_text, batches)), 0)
    return fitting(size)


def _longest_text(batch: Any) -> int:
    """In the dictionary of a batch of one column; it is empty until the first value is met."""
    import pyarrow.compute

    array = batch.column(0)
    while array.type.num_fields:
        array = array.field(0) if pyarrow.types.is_struct(array.type) else array.values
    if not pyarrow.types.is_dictionary(array.type):
        return 0
    return pyarrow.compute.max(pyarrow.compute.binary_length(array.dictionary)).as_py() or 0


def _parquet_cells(column: Any) -> Any:
    return _decoded(column.to_pylist()) if "binary" in str(column.type) else column.to_pylist()


def _decoded(value: Any) -> Any:
    """Some writers store text as plain bytes."""
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    if isinstance(value, dict):
        return {key: _decoded(item) for key, item in value.items()}
    return value.decode("utf-8", "backslashreplace") if isinstance(value, bytes) else value
