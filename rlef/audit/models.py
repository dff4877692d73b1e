"""Real models' lists, for the hacks to be measured against."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ...errors import InputError
from ...files.row import Row
from ...files.source import PathLike
from ...scoring.references import is_success, precursors_of
from ...scoring.scorer import Scorer
from ...tables.reader import TableReader
from ..dataset.examples import Example, bare_example, sample
from .plays import Sets


class ModelList(NamedTuple):
    example: Example
    sets: Sets


def read_model_lists(
    path: PathLike, scorer: Scorer, table: TableReader | None = None
) -> list[ModelList]:
    """The rows of a generation file that hold a list, read as `evaluate` reads them."""
    table = table or TableReader()
    required = [table.target_columns(), table.reference_columns(), table.answer_columns()]
    rows = table.rows(path, required, partial(_model_list, scorer.for_evaluation(), table))
    if not (lists := [each for each in rows if each.sets]):
        raise InputError(f"{path}: no row holds a list of precursor sets")
    return lists


def sample_lists(lists: Sequence[ModelList], n: int, seed: int) -> list[ModelList]:
    """The lists for `n` of the targets."""
    drawn = set(sample([*dict.fromkeys(each.example for each in lists)], n, seed))
    return [each for each in lists if each.example in drawn]


def _model_list(reader: Scorer, table: TableReader, row: Row) -> ModelList:
    item = table.read(row)
    bare = bare_example(table.target_of(row), reader.reader.stored)
    successes = filter(is_success, table.references_of(row))
    if not (references := tuple(tuple(precursors_of(each)) for each in successes)):
        raise InputError("it has no references, and the audit needs them")
    sets = item.sets(reader)[: reader.config.k]
    return ModelList(Example(bare.target, references, bare.system), sets)
