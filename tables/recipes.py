"""Recipes as their sources give them: Kononova et al.'s releases, or a laboratory's table."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..chemistry.conditions import Conditions
from ..errors import InputError
from ..files.row import Row
from ..files.source import STANDARD_STREAM, PathLike, Source, open_source
from ..files.text import TextReader
from ..scoring.references import Reference, is_success, precursors_of
from .kononova import Reactions, mined_conditions
from .reader import TableReader
from .rows import BadRows


@dataclass(frozen=True)
class RawRecipe:
    """`row` is the line of a table, or the reaction's place in a release, counted from 1."""

    target: str
    precursors: tuple[str, ...]
    doi: str
    row: int
    succeeded: bool = True
    # The table's row or the release's reaction, for what else it says.
    origin: Row | dict[str, Any] | None = field(default=None, compare=False, repr=False)
    yield_fraction: float | None = None
    conditions: Conditions | None = field(default=None, compare=False)
    # What a release names beside the target: mostly its dopants, as `Eu` or `0.05Ce3+`.
    additives: tuple[str, ...] = ()


def is_text_mined(path: PathLike) -> bool:
    with open_source(path) as source:
        return b'"material_string"' in source.head


def read_recipes(
    path: PathLike, table: TableReader | None = None, bad_rows: BadRows | None = None
) -> Iterator[RawRecipe]:
    """Stream the recipes of either kind of file, with their strings as they were written."""
    # Standard input can't be opened twice, so it is taken for a table.
    if path != STANDARD_STREAM and is_text_mined(path):
        with open_source(path) as source:
            yield from _mined_recipes(source, table.encoding if table else None)
        return
    table = table or TableReader()
    required = [table.target_columns(), table.reference_columns()]
    for recipes in table.rows(path, required, partial(_table_recipes, table), bad_rows):
        yield from recipes


def _mined_recipes(source: Source, encoding: str | None) -> Iterator[RawRecipe]:
    reactions = Reactions(TextReader(source, encoding))
    try:
        for reaction in reactions:
            yield _mined_recipe(reaction, reactions.number)
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(
            f"{source.name}, reaction {reactions.number}: "
            "needs a target and a list of precursors, each with a material_string"
        ) from None


def _mined_recipe(reaction: Any, number: int) -> RawRecipe:
    target, precursors = reaction["target"], reaction["precursors"]
    return RawRecipe(
        str(target["material_string"] or ""),
        tuple(str(each["material_string"] or "") for each in precursors),
        str(reaction.get("doi") or ""),
        number,
        origin=reaction,
        conditions=mined_conditions(reaction),
        additives=tuple(map(str, target.get("additives") or ())),
    )


def _table_recipes(table: TableReader, row: Row) -> list[RawRecipe]:
    target, doi = table.target_of(row), row.text("doi")
    recipes = []
    for each in table.references_of(row) or [[]]:
        stated = (each.yield_fraction, each.conditions) if isinstance(each, Reference) else ()
        written = target, tuple(precursors_of(each)), doi, row.number
        recipes.append(RawRecipe(*written, is_success(each), row, *stated))
    return recipes
