"""Which split a target belongs to: by a hash, or by its table's own columns.

A hash, so that what is already in a dataset stays in its split when more comes.
"""

import hashlib
import re
from collections.abc import Sequence
from fractions import Fraction

from ...chemistry.formula import Doped, Formula, host_of
from ...files.cells import is_empty
from ...files.row import Row, column_key
from ...files.text import excerpt
from ...parsers.formulas.targets import TargetReading

SPLITS = ("train", "validation", "test")
TRAIN_BELOW = 0.75
VALIDATION_BELOW = 0.85


_SPELLINGS = {
    "train": "train training trn tr",
    "validation": "validation val valid validate validating dev development",
    "test": "test testing tst holdout heldout",
}
_SPLIT_OF_WORD = {word: split for split, words in _SPELLINGS.items() for word in words.split()}
SPLIT_COLUMNS = (
    "split splits data_split dataset_split split_name split_label train_test train/test"
    " train_test_split train_val_test train/val/test"
).split()
# These may mean anything, so they count only if they hold the name of a split.
VAGUE_COLUMNS = ("set", "subset", "partition", "fold", "dataset")
YEAR_COLUMNS = (
    "year publication_year pub_year year_published year_of_publication published"
    " publication_date date"
).split()
_YEAR = re.compile(r"(?<!\d)(?:1[89]|2[01])\d\d(?!\d)")


def system_of(target: Formula) -> str:
    """The elements in alphabetical order, such as Ba-O-Ti. Of a doped target, its host's."""
    return "-".join(sorted(host_of(target).elements))


def systems_of(target: TargetReading) -> frozenset[str]:
    """Its system and, if it has dopants or a coating, the system with them."""
    with_dopants = sorted(target.left_out_elements.union(target.formula.elements))
    return frozenset([system_of(target.material), "-".join(with_dopants)])


def composition_key(target: Formula) -> str:
    """The same text however the target is spelt or scaled."""
    if isinstance(target, Doped):
        atoms = sum(target.host.elements.values())
        shares = (f"{s}{Fraction(n or 0, atoms)}" for s, n in sorted(target.dopants.items()))
        return f"{composition_key(target.host)}: {' '.join(shares)}"
    atoms = sum(target.elements.values())
    return " ".join(f"{s}{Fraction(n, atoms)}" for s, n in sorted(target.elements.items()))


def draw(key: str, seed: int) -> float:
    """A number in [0, 1) that depends on nothing but `key` and `seed`."""
    digest = hashlib.sha256(f"{seed}:{key}".encode()).digest()
    return int.from_bytes(digest[:8], "big") / 2**64


def assign(key: str, seed: int) -> str:
    place = draw(key, seed)
    if place < TRAIN_BELOW:
        return "train"
    return "validation" if place < VALIDATION_BELOW else "test"


def split_column(rows: Sequence[Row], named: str | None) -> str | None:
    if found := _first_filled(rows, [named] if named else SPLIT_COLUMNS):
        return found
    vague = () if named else VAGUE_COLUMNS
    return next((name for name in vague if any(_split(row.get(name)) for row in rows)), None)


def year_column(rows: Sequence[Row], named: str | None) -> str | None:
    return _first_filled(rows, [named] if named else YEAR_COLUMNS)


def split_of(row: Row, column: str) -> str:
    text = row.text(column)
    if split := _split(text):
        return split
    raise row.error(
        f"the column {column!r} should hold train, validation or test, and"
        f" {f'holds {excerpt(text)}' if text else 'is blank'}. Correct it, or give"
        " --split-by system to ignore the column"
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
    return _SPLIT_OF_WORD.get(re.sub(r"[_.]|(?:set|data|split)$", "", column_key(str(cell))))


def _first_filled(rows: Sequence[Row], names: Sequence[str]) -> str | None:
    """A column that is there and wholly blank comes last, and its rows are then refused."""
    present = [name for name in names if any(name in row for row in rows)]
    filled = [name for name in present if not all(is_empty(row.get(name)) for row in rows)]
    return next(iter([*filled, *present]), None)
