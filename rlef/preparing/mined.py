"""What text mining left for us to mend: dopants that stand beside the target, and typing errors."""

import re
from dataclasses import replace

from ...chemistry.charge import charge_fault
from ...chemistry.elements import HALOGENS
from ...chemistry.reagents import is_mistyped_reagent
from ...chemistry.sources import VOLATILE_ELEMENTS, foreign_elements
from ...files.text import excerpt
from ...parsers.limits import MAX_FORMULA_LENGTH
from ...scoring.config import Config
from ...scoring.scorer import Scorer
from ...tables.recipes import RawRecipe
from .merging import Drop, Entry, RecipeBook
from .options import PrepareOptions

# A salt's anion leaves on firing, so a target need not show these.
_LEAVING = VOLATILE_ELEMENTS | HALOGENS | {"S"}
_SYMBOL = re.compile("[A-Z][a-z]?")
# As in La1-xSrxMnO3 and YBa2Cu3O7-δ.
_VARIABLE = re.compile(r"[\d(] ?[-+−–±] ?\d?[xyzδ](?![a-z]| ?H2O)")


class Literature:
    """Reads a release's recipes."""

    def __init__(self, book: RecipeBook, scorer: Scorer, options: PrepareOptions) -> None:
        self._book, self._keep_typos = book, options.keep_typos
        # Two fifths of a release hold a variable, which our own normalizers are slow to refuse.
        is_usual = scorer.config.normalizers == Config().normalizers
        self._refuses_variables = is_usual and not options.keep_open_targets

    def read(self, recipe: RawRecipe) -> Entry | Drop:
        """As the book does, but with the dopants in the target, and only what can be answered."""
        if self._refuses_variables and _VARIABLE.search(recipe.target, 0, MAX_FORMULA_LENGTH):
            cause = f"can't read {excerpt(recipe.target)}: it has a variable amount"
            return Drop("unreadable_target", cause)
        found = self._book.read(recipe)
        if isinstance(found, Entry) and (dopants := _unwritten_dopants(found, recipe.additives)):
            mark = "," if found.reading.doped else ":"
            target = found.spelling + mark + ",".join(dopants)
            found = self._book.read(replace(recipe, target=target))
        if isinstance(found, Drop):
            return found
        return (None if self._keep_typos else typo_in(found)) or hidden_element_in(found) or found


def typo_in(entry: Entry) -> Drop | None:
    typo = next(filter(is_mistyped_reagent, entry.precursors), None)
    return Drop("mistyped_precursor", charge_fault(typo)) if typo else None


def hidden_element_in(entry: Entry) -> Drop | None:
    if hidden := foreign_elements(entry.precursors, entry.reading.material, _LEAVING):
        return Drop("hidden_element", f"the target {entry.text} doesn't show {', '.join(hidden)}")
    return None


def _unwritten_dopants(entry: Entry, additives: tuple[str, ...]) -> list[str]:
    """The additives' elements that the target lacks and a precursor brings.

    Without a source, the recipe is one for the host. Of a compound, the anion is no dopant.
    """
    if not additives:
        return []
    shown = entry.reading.left_out_elements.union(entry.reading.formula.elements)
    brought = {symbol for each in entry.precursors for symbol in each.elements} - shown
    named = (
        symbol
        for symbols in map(_SYMBOL.findall, additives)
        for symbol in symbols
        if len(symbols) == 1 or symbol not in _LEAVING
    )
    return [symbol for symbol in dict.fromkeys(named) if symbol in brought]
