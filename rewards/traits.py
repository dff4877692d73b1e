"""What the dense terms ask of a precursor, worked out once."""

from collections.abc import Iterable

from ..chemistry.elements import NAMES
from ..chemistry.formula import Formula
from ..chemistry.reagents import is_hydrate_of, is_made_for, is_reagent
from ..chemistry.sources import VOLATILE_ELEMENTS, kinship

References = tuple[frozenset[Formula], ...]

_MOST_REMEMBERED = 20_000

# A set of elements is one integer, since every answer compares dozens of them.
_BITS = {symbol: 1 << number for number, symbol in enumerate(NAMES)}


def bits(symbols: Iterable[str]) -> int:
    """The elements, one bit each."""
    return sum(map(_BITS.__getitem__, symbols))


def symbols_of(elements: int) -> frozenset[str]:
    """The reverse of `bits`."""
    return frozenset(symbol for symbol, bit in _BITS.items() if elements & bit)


VOLATILE = bits(VOLATILE_ELEMENTS)
WATER = bits("HO")


class Traits:
    """One formula's. Get them from `traits`."""

    __slots__ = ("core", "dry", "elements", "formula", "is_reagent", "route", "size", "supplies")

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        self.elements = bits(formula.elements)
        self.size = self.elements.bit_count()
        self.supplies = self.elements & ~VOLATILE
        self.core = self.elements & ~WATER
        self.is_reagent = is_reagent(formula)
        # As text, which remembers its hash.
        self.dry = repr(kinship(formula).dry)
        # Gases, solvents and fuels make no other route.
        self.route = repr(kinship(formula).dry_proportions) if self.supplies else None


# By identity, which is several times quicker than comparing formulas. An entry keeps its formula
# alive, so the id can't be reused.
_remembered: dict[int, Traits] = {}


def traits(formula: Formula) -> Traits:
    return _remembered.get(id(formula)) or _remember(formula)


def _remember(formula: Formula) -> Traits:
    if len(_remembered) >= _MOST_REMEMBERED:
        _remembered.clear()
    return _remembered.setdefault(id(formula), Traits(formula))


def is_invented(precursor: Traits, target: Formula | None, references: References) -> bool:
    """Whether it is neither in the families of reagents nor among the row's own precursors."""
    if precursor.is_reagent:
        return False
    formula = precursor.formula
    if target is not None and is_made_for(formula, target):
        return False
    return not any(
        known.formula == formula or is_hydrate_of(formula, known.formula)
        for reference in references
        for known in map(traits, reference)
        if known.dry == precursor.dry
    )


def holds_invention(
    precursors: Iterable[Formula], target: Formula | None, references: References
) -> bool:
    """Whether a set names a compound that nobody has used or could buy."""
    for precursor in map(traits, precursors):
        if not precursor.is_reagent and is_invented(precursor, target, references):
            return True
    return False
