"""Recipes as their sources give them: Kononova et al.'s releases, or a laboratory's table."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

from ..chemistry.conditions import ABSOLUTE_ZERO_C, ATMOSPHERES, Conditions
from ..errors import InputError
from ..files.reading import JsonStream
from ..files.row import Required, Row
from ..files.source import STANDARD_STREAM, PathLike, Source, open_source
from ..files.text import TextReader
from ..scoring.references import Reference, is_success, precursors_of
from .reader import TableReader
from .rows import BadRows, RowSource

_OFFSETS = {"C": 0.0, "°C": 0.0, "K": ABSOLUTE_ZERO_C}
# Outside these, the number is a ramp's rate or two numbers run together.
_COOLEST_C, _HOTTEST_C = 100, 3000
# A release repeats a few hundred of them, and each is checked when it is made.
_conditions = lru_cache(maxsize=4096)(Conditions)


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
    is_unmeasured: bool = False


def is_text_mined(path: PathLike) -> bool:
    with open_source(path) as source:
        return b'"material_string"' in source.head


def read_recipes(
    path: RowSource,
    table: TableReader | None = None,
    bad_rows: BadRows | None = None,
    *,
    findings: bool = True,
) -> Iterator[RawRecipe]:
    """Stream the recipes of either kind of file, with their strings as they were written.

    Without `findings`, a table's columns of outcomes and conditions are not looked at.
    """
    # Standard input can't be opened twice, so it is taken for a table.
    if isinstance(path, str | os.PathLike) and path != STANDARD_STREAM and is_text_mined(path):
        with open_source(path) as source:
            yield from _mined_recipes(source, table.encoding if table else None)
        return
    table = table or TableReader()
    required: Required = [table.target_columns(), table.reference_columns(), *table.lab_columns()]
    for recipes in table.rows(path, required, partial(_table_recipes, table, findings), bad_rows):
        yield from recipes


def mined_conditions(reaction: Mapping[str, Any]) -> Conditions | None:
    """The hottest firing's temperature, and the atmosphere of the hottest that names one."""
    steps = [
        _step(operation["conditions"])
        for operation in reaction.get("operations") or ()
        if operation.get("type") == "HeatingOperation" and operation.get("conditions")
    ]
    # Of equally hot firings, the last decides what the product is.
    steps = sorted(steps, key=lambda step: step.temperature_c or 0)[::-1]
    kinds = (step.atmosphere_kind for step in steps)
    atmosphere = next((kind for kind in kinds if kind in ATMOSPHERES), None)
    temperature = steps[0].temperature_c if steps else None
    return _conditions(temperature, atmosphere) if temperature or atmosphere else None


def _table_recipes(table: TableReader, findings: bool, row: Row) -> list[RawRecipe]:
    target, doi = table.target_of(row), row.text("doi")
    recipes = []
    references = table.references_of(row) if findings else table.recipes_of(row)
    is_unmeasured = not references and table.is_unmeasured(row)
    for each in table.recipes_of(row) if is_unmeasured else references or [[]]:
        stated = (each.yield_fraction, each.conditions) if isinstance(each, Reference) else ()
        written = target, tuple(precursors_of(each)), doi, row.number
        recipe = RawRecipe(*written, is_success(each), row, *stated)
        recipes.append(
            replace(recipe, succeeded=False, is_unmeasured=True) if is_unmeasured else recipe
        )
    return recipes


def _mined_recipes(source: Source, encoding: str | None) -> Iterator[RawRecipe]:
    reactions = _Reactions(TextReader(source, encoding))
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


def _step(conditions: Mapping[str, Any]) -> Conditions:
    stated = [
        float(value) + _OFFSETS[each["units"]]
        for each in conditions.get("heating_temperature") or ()
        if each.get("units") in _OFFSETS
        for value in (*(each.get("values") or ()), each.get("max_value"))
        if value is not None
    ]
    possible = (round(each) for each in stated if _COOLEST_C <= each <= _HOTTEST_C)
    gases = conditions.get("heating_atmosphere") or ()
    return _conditions(
        max(possible, default=None), gases if isinstance(gases, str) else ", ".join(gases)
    )


class _Reactions(JsonStream):
    """The reactions of a release, which is too large to hold.

    Early releases are a bare list; later ones wrap it; people also save one reaction a line.
    """

    def __init__(self, text: TextReader) -> None:
        super().__init__(text)
        # Of the reaction that is being read, from 1.
        self.number = 1

    def __iter__(self) -> Iterator[Any]:
        is_wrapped = self._peek() == "{" and '"reactions"' in self._text.start
        for reaction in self._unwrapped() if is_wrapped else (each for _, each in self.values()):
            yield reaction
            self.number += 1

    def _unwrapped(self) -> Iterator[Any]:
        while self._peek():
            for _ in self._members("{", "}"):
                key = self._value()
                self._expect(":")
                if key == "reactions":
                    yield from (self._next() for _ in self._members("[", "]"))
                else:
                    self._next()

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        """Stops at the start of each member of a list or an object."""
        self._expect(opening)
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _next(self) -> Any:
        self._peek()
        return self._value()

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._error(f"{mark!r} is missing")
        self._advance(self._position + 1)

    def _advance(self, position: int) -> None:
        """Without counting lines, since errors name the reaction."""
        self._position = position

    def _error(self, message: str) -> InputError:
        return InputError(f"{self._text.name}, reaction {self.number}: damaged JSON ({message})")
