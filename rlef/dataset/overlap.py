"""What other files share with a dataset: material systems to leave out, and targets trained on."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ...chemistry.formula import FormulaError
from ...files.row import Row
from ...files.source import PathLike
from ...parsers.formula_reader import FormulaReader
from ...parsers.formulas.targets import TargetReading
from ...tables.reader import TableReader
from ...tables.recipes import is_text_mined, read_recipes
from .examples import read_manifest, split_path
from .splits import composition_key, split_column, split_of

_NAMED = 3


def read_targets(
    source: PathLike, split: str, reader: FormulaReader, table: TableReader | None = None
) -> list[TargetReading]:
    """The targets of a prepared dataset's `split`, a release, or a table.

    A table gives all its rows, but as training data only those that its split column, if any, says.
    """
    table = table or TableReader()
    if Path(source).is_dir():
        read_manifest(source)
        source, table = split_path(source, split), TableReader()
        if not source.stat().st_size:
            return []
    elif is_text_mined(source):
        readings = (_reading(recipe.target, reader) for recipe in read_recipes(source))
        return [each for each in readings if each]
    # The column options were given for another file, so this one may use the usual names.
    names = tuple(dict.fromkeys([*table.target_columns(), *TableReader().target_columns()]))
    rows = list(table.rows(source, [names], lambda row: row))
    column = split_column(rows, None) if split == "train" else None

    def read(row: Row) -> TargetReading | None:
        if column and split_of(row, column) != split:
            return None
        text = next(row.text(name) for name in names if name in row)
        return _reading(text, reader) or reader.read_target(text)

    return [each for each in table.rows(source, [names], read) if each]


def trained_among(
    targets: Iterable[str], training: Iterable[TargetReading], reader: FormulaReader
) -> list[str]:
    """The targets that have a training target's composition, however either is spelt or scaled."""
    known = {composition_key(each.material) for each in training}
    readings = {target: _reading(target, reader) for target in targets}
    return [
        text for text, each in readings.items() if each and composition_key(each.material) in known
    ]


def overlap_in_words(trained: Sequence[str], total: int) -> str:
    named = ", ".join(trained[:_NAMED]) + (", ..." if len(trained) > _NAMED else "")
    return f"was trained on {len(trained):,} of the {total:,} targets ({named})"


def _reading(text: str, reader: FormulaReader) -> TargetReading | None:
    """Without the reader's notices, which would be of targets that are only compared with."""
    with suppress(FormulaError):
        return reader.read_target(text, quiet=True)
    with suppress(FormulaError):
        return reader.stored.read_target(text)
    return None
