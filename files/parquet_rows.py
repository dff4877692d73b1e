"""Rows from Parquet files, in batches that stay small however well the file is packed."""

from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .row import Required, Row, column_keys
from .source import Source, check_packing, damage_named
from .tables import header_names, is_header, no_header

MAX_ROW_BYTES = 64_000_000

_BATCH_ROWS = 128
_BATCH_BYTES = 8_000_000
# What one value takes in memory, beside its text.
_VALUE_BYTES = 16
# Columns of short values that repeat pack thousands of times over, and do no harm.
_SMALL_ROW_BYTES = 50_000


def parquet_rows(source: Source, required: Required) -> Iterator[Row | InputError]:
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
                for cells in zip(*map(_cells, batch.columns), strict=True):
                    number += 1
                    if any(cell is not None for cell in cells):
                        yield Row(dict(zip(keys, cells, strict=True)), counted_in, number, doubled)


def _batch_rows(packed: Any, group: int, place: str) -> int:
    """How many of a group's rows to unpack at once, judged without unpacking any."""
    record = packed.metadata.row_group(group)
    rows = max(1, record.num_rows)
    columns = [record.column(index) for index in range(record.num_columns)]

    def fitting(size: int) -> int:
        if size > MAX_ROW_BYTES * rows:
            raise InputError(f"{place}: a row may unpack past the cap of {MAX_ROW_BYTES:,} bytes")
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


def _cells(column: Any) -> Any:
    return _decoded(column.to_pylist()) if "binary" in str(column.type) else column.to_pylist()


def _decoded(value: Any) -> Any:
    """Some writers store text as plain bytes."""
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    if isinstance(value, dict):
        return {key: _decoded(item) for key, item in value.items()}
    return value.decode("utf-8", "backslashreplace") if isinstance(value, bytes) else value
