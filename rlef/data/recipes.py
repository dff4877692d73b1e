"""Recipes as their sources give them: Kononova et al.'s releases, or a laboratory's table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ijson

from ...errors import InputError
from ...files.reading import read_rows
from ...files.row import Row
from ...files.source import STANDARD_STREAM, Source, open_source

_TARGET_COLUMNS = ("target", "target_formula", "product")
_SET_COLUMNS = ("precursors", "references")
_NUMBERED_COLUMN = re.compile(r"precursor_?\d+")
# Not "na", which is also sodium.
_NO_PRECURSOR = ("", "-", "–", "—", "n/a", "none")


@dataclass(frozen=True)
class RawRecipe:
    """`row` is the line of a table, or the reaction's place in a release, counted from 1."""

    target: str
    precursors: tuple[str, ...]
    doi: str
    row: int


def is_text_mined(path: str | Path) -> bool:
    with open_source(path) as source:
        return b'"material_string"' in source.head


def read_recipes(path: str | Path) -> Iterator[RawRecipe]:
    """Stream the recipes of either kind of file, with their strings as they were written."""
    # Standard input can't be opened twice, so it is taken for a table.
    if path != STANDARD_STREAM and is_text_mined(path):
        with open_source(path) as source:
            yield from _mined_recipes(source)
    else:
        required = [_TARGET_COLUMNS, (*_SET_COLUMNS, "precursor_1", "precursor1")]
        for row in read_rows(path, required):
            yield from _table_recipes(row)


def _mined_recipes(source: Source) -> Iterator[RawRecipe]:
    # Early releases are a bare list; later ones wrap it; people also save one reaction a line.
    if source.head.startswith(b"\xef\xbb\xbf"):
        source.stream.read(3)
    if source.head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
        prefix = "item"
    else:
        prefix = "reactions.item" if b'"reactions"' in source.head else ""
    number = 1
    try:
        for reaction in ijson.items(source.stream, prefix, multiple_values=True, use_float=True):
            yield _mined_recipe(reaction, number)
            number += 1
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{source.name}, reaction {number}: damaged JSON ({cause})") from None
    except (KeyError, TypeError):
        raise InputError(
            f"{source.name}, reaction {number}: "
            "needs a target and a list of precursors, each with a material_string"
        ) from None


def _mined_recipe(reaction: Any, number: int) -> RawRecipe:
    target, precursors = reaction["target"], reaction["precursors"]
    return RawRecipe(
        str(target["material_string"] or ""),
        tuple(str(each["material_string"] or "") for each in precursors),
        str(reaction.get("doi") or ""),
        number,
    )


def _table_recipes(row: Row) -> Iterator[RawRecipe]:
    target = row.text(next(name for name in _TARGET_COLUMNS if name in row))
    numbered = [name for name in row.values if _NUMBERED_COLUMN.fullmatch(name)]
    # `references` comes last: beside a column of precursors, it holds citations.
    if "precursors" in row or not numbered:
        sets = row.sets(next(name for name in _SET_COLUMNS if name in row))
    else:
        sets = [[cell for cell in map(row.text, numbered) if cell.lower() not in _NO_PRECURSOR]]
    for precursors in sets or [[]]:
        yield RawRecipe(target, tuple(precursors), row.text("doi"), row.number)
