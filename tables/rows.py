"""Rows from a file or from a notebook, and what becomes of those that can't be read."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..errors import InputError
from ..files.reading import read_rows_or_errors
from ..files.row import Required, Row, column_keys, found, missing_columns
from ..files.source import PathLike, source_name
from ..files.text import excerpt
from ..notices import Notices, logger


class TableError(InputError):
    """A doubt about a whole column, which skipping the row that showed it would not settle."""


class UnmeasuredError(InputError):
    """A run without a result yet, where one is needed. It is always skipped."""


class BadRows:
    """Raises each row's error, or counts it and says that the row was skipped."""

    def __init__(self, skip: bool) -> None:
        self._skip = skip
        self._notices = Notices("bad rows")
        self.count = 0

    def __call__(self, error: InputError) -> None:
        may_skip = self._skip and not isinstance(error, TableError)
        if not (may_skip or isinstance(error, UnmeasuredError)):
            raise error
        self.count += 1
        self._notices.say(f"Skipped {error}")

    def report(self) -> None:
        if self.count:
            logger.warning("Bad rows skipped, and left out of every figure: %s.", f"{self.count:,}")


# A file, a pandas `DataFrame`, or mappings or dataclasses, one to a row.
RowSource = PathLike | Iterable[Any]

_IN_MEMORY = "the rows given"


def name_of(source: RowSource) -> str:
    return source_name(source) if isinstance(source, str | os.PathLike) else _IN_MEMORY


def rows_or_errors(
    source: RowSource, required: Required, encoding: str | None = None
) -> Iterator[Row | InputError]:
    if isinstance(source, str | os.PathLike):
        yield from read_rows_or_errors(source, required, encoding=encoding)
        return
    if isinstance(source, Mapping):
        raise InputError("give a list of rows, each a mapping, not a single mapping")
    # Iterating over a DataFrame would give the names of its columns.
    frame: Any = source
    records = frame.to_dict("records") if hasattr(frame, "iterrows") else source
    for number, record in enumerate(records, start=1):
        yield _row(record, number, required)


def _row(record: Any, number: int, required: Required) -> Row | InputError:
    if isinstance(record, Row | InputError):
        return record
    if dataclasses.is_dataclass(record):
        record = {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    if not isinstance(record, Mapping):
        return InputError(f"row {number}: a row is a mapping, not {excerpt(record)}")
    keys, doubled = column_keys(names := tuple(map(str, record)))
    values = (cell.tolist() if hasattr(cell, "tolist") else cell for cell in record.values())
    row = Row(dict(zip(keys, values, strict=True)), "row", number, doubled, names)
    if missing := missing_columns(keys, required):
        return row.error(f"the row has no {', nor '.join(missing)}. {found(keys)}")
    return row
