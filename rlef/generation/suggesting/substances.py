"""What the baseline needs to know of one precursor."""

from dataclasses import dataclass
from functools import lru_cache

from ....chemistry.formula import Formula
from ....chemistry.sources import AMBIENT_ELEMENTS

_ROUTE_BITS = {"element": 1, "oxygen_free": 2, "nitrate": 4, "organic": 8}
ROUTES = 64


@dataclass(frozen=True)
class Substance:
    """`oxygen` is what stays once it has decomposed: 1 for BaCO3. None where that isn't plain."""

    formula: Formula
    supplies: frozenset[str]
    family: str
    hydrated: bool
    oxygen: float | None

    @property
    def route(self) -> int:
        """Bits for what sets a route apart from firing oxides. A set's are their union."""
        return _ROUTE_BITS.get(self.family, 0) | 16 * self.hydrated | 32 * (len(self.supplies) > 1)


@lru_cache(maxsize=8192)
def substance(formula: Formula) -> Substance:
    dry = formula.anhydrous.elements or formula.elements
    c, h, n, o = (float(dry.get(symbol, 0)) for symbol in "CHNO")
    oxygen: float | None
    if not o:
        family, oxygen = "element" if len(dry) == 1 else "oxygen_free", 0
    elif n > h:
        family, oxygen = "nitrate", o - 2.5 * n - h / 2
    elif c and o == 2 * c and not h:  # oxalates
        family, oxygen = "organic", c / 2
    elif c and h and o < 3 * c:
        family, oxygen = "organic", c / 4 if (o, h) == (c, 1.5 * c) else None  # acetates
    elif c:
        family, oxygen = "carbonate", o - 2 * c - h / 2
    else:
        family, oxygen = "hydroxide" if h else "oxide", o - (h - 3 * n) / 2
    supplies = frozenset(dry) - AMBIENT_ELEMENTS
    return Substance(
        formula, supplies, family, bool(formula.water or formula.unknown_water), oxygen
    )
