"""What text mining left for us to mend: dopants that stand beside the target, and typing errors."""

import re
from dataclasses import replace

from ...chemistry.charge import charge_fault
from ...chemistry.doped import Doped
from ...chemistry.elements import HALOGENS
from ...chemistry.reagents import is_mistyped_reagent
from ...chemistry.sources import VOLATILE_ELEMENTS, foreign_elements
from ...core.batch.recipes import RawRecipe
from .merging import Drop, Entry, RecipeBook

# A salt's anion leaves on firing, so a target need not show these.
_LEAVING = VOLATILE_ELEMENTS | HALOGENS | {"S"}
_SYMBOL = re.compile("[A-Z][a-z]?")


def read_mined(recipe: RawRecipe, book: RecipeBook, keep_typos: bool) -> Entry | Drop:
    """As `book.read`, with the dopants in the target, and nothing that no answer could match."""
    found = book.read(recipe)
    if isinstance(found, Entry) and (dopants := _unwritten_dopants(found, recipe.additives)):
        mark = "," if isinstance(found.reading.material, Doped) else ":"
        found = book.read(replace(recipe, target=found.spelling + mark + ",".join(dopants)))
    if isinstance(found, Drop):
        return found
    if not keep_typos and (typos := [*filter(is_mistyped_reagent, found.precursors)]):
        return Drop("mistyped_precursor", charge_fault(typos[0]))
    if hidden := foreign_elements(found.precursors, found.reading.material, _LEAVING):
        return Drop("hidden_element", f"neither target nor additives name {', '.join(hidden)}")
    return found


def _unwritten_dopants(entry: Entry, additives: tuple[str, ...]) -> list[str]:
    """The additives' elements that the target lacks and a precursor brings.

    Without a source, the recipe is one for the host. Of a compound, the anion is no dopant.
    """
    shown = entry.reading.left_out_elements.union(entry.reading.formula.elements)
    brought = {symbol for each in entry.precursors for symbol in each.elements} - shown
    named = (
        symbol
        for symbols in map(_SYMBOL.findall, additives)
        for symbol in symbols
        if len(symbols) == 1 or symbol not in _LEAVING
    )
    return [symbol for symbol in dict.fromkeys(named) if symbol in brought]
