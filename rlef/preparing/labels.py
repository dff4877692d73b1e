"""What a table's own columns say of a row's split and year."""

import re
from collections.abc import Sequence

from ...files.cells import is_empty
from ...files.row import Row, column_key
from ...files.text import excerpt
from .options import PrepareOptions

_SPELLINGS = {
    "train": "train training trn tr",
    "validation": "validation val valid validate validating dev development",
    "test": "test testing tst holdout heldout",
}
_SPLITS = {word: split for split, words in _SPELLINGS.items() for word in words.split()}
_SPLIT_COLUMNS = (
    "split splits data_split dataset_split split_name split_label train_test train/test"
    " train_test_split train_val_test train/val/test"
).split()
# These may mean anything, so they count only if they hold the name of a split.
_VAGUE_COLUMNS = ("set", "subset", "partition", "fold", "dataset")
_YEAR_COLUMNS = (
    "year publication_year pub_year year_published year_of_publication published"
    " publication_date date"
).split()
_YEAR = re.compile(r"(?<!\d)(?:1[89]|2[01])\d\d(?!\d)")


def is_label_column(options: PrepareOptions, key: str) -> bool:
    """Whether the column may decide the split, which is then spoken of by itself."""
    named = [column_key(name) for name in (options.split_column, options.year_column) if name]
    years = _YEAR_COLUMNS if options.split_by == "year" else ()
    return key in (*named, *_SPLIT_COLUMNS, *_VAGUE_COLUMNS, *years)


def split_column(rows: Sequence[Row], named: str | None) -> str | None:
    if found := _first_filled(rows, [named] if named else _SPLIT_COLUMNS):
        return found
    vague = () if named else _VAGUE_COLUMNS
    return next((name for name in vague if any(_split(row.get(name)) for row in rows)), None)


def year_column(rows: Sequence[Row], named: str | None) -> str | None:
    return _first_filled(rows, [named] if named else _YEAR_COLUMNS)


def split_of(row: Row, column: str) -> str:
    text = row.text(column)
    if split := _split(text):
        return split
    raise row.error(
        f"the column {column!r} should hold train, validation or test, and"
        f" {f'holds {excerpt(text)}' if text else 'is blank'}. Mend it, or give --split-by system"
        " to ignore the column"
    )


def year_of(row: Row, column: str) -> int:
    text = row.text(column)
    if len(years := _YEAR.findall(text)) == 1:
        return int(years[0])
    raise row.error(
        f"the column {column!r} should hold one year in four digits, or a date with one, and"
        f" {f'holds {excerpt(text)}' if text else 'is blank'}"
    )


def _split(cell: object) -> str | None:
    return _SPLITS.get(re.sub(r"[_.]|(?:set|data|split)$", "", column_key(str(cell))))


def _first_filled(rows: Sequence[Row], names: Sequence[str]) -> str | None:
    """A column that is there and wholly blank comes last, and its rows are then refused."""
    present = [name for name in names if any(name in row for row in rows)]
    filled = [name for name in present if not all(is_empty(row.get(name)) for row in rows)]
    return next(iter([*filled, *present]), None)
