"""What the baseline needs to know of one precursor."""

from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...chemistry.charge import can_be_neutral
from ...chemistry.elements import HALOGENS, NAMES
from ...chemistry.formula import Formula
from ...chemistry.oxidation_states import ALKALI_METALS
from ...chemistry.sources import AMBIENT_ELEMENTS, kinship, supplies

Floats = NDArray[np.floating[Any]]

# Each element's place in an array of amounts.
ROWS = {symbol: row for row, symbol in enumerate(NAMES)}
# What sets a route apart from firing oxides. A set has those of any of its precursors.
ROUTE_FLAGS = ("element", "oxygen_free", "nitrate", "organic", "hydrated", "several_elements")
# What is counted over a set's precursors.
FLAGS = (
    *ROUTE_FLAGS,
    *("any", "hydroxide", "carbonate", "reactive", "source", "staying"),
    *("oxygen", "oxygen_left", "unclear_oxygen"),
)
ROUTES = 2 ** len(ROUTE_FLAGS)

# Few would heat these with sulfur or a halogen, when their salts can be bought.
_REACTIVE_METALS = ALKALI_METALS | {"Ca", "Sr", "Ba"}
# Text mining reads "under nitrogen" as N, which nobody can buy.
_LONE_ATOMS = frozenset(Formula({symbol: 1}) for symbol in HALOGENS | {"H", "N", "O"})


@dataclass(frozen=True, eq=False)
class Substance:
    """`oxygen` is what stays once it has decomposed: 1 for BaCO3. None where that isn't plain."""

    formula: Formula
    supplies: frozenset[str]
    family: str
    hydrated: bool
    oxygen: float | None

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset(self.formula.elements)

    @cached_property
    def is_sound(self) -> bool:
        """Whether it is no slip of the literature's."""
        return (
            bool(self.symbols) and self.formula not in _LONE_ATOMS and can_be_neutral(self.formula)
        )

    @cached_property
    def dry(self) -> Hashable:
        """The same for a salt and its hydrates. As text, which remembers its hash."""
        return repr(kinship(self.formula).dry)

    @cached_property
    def core(self) -> Hashable:
        """The same for sources of the same elements in the same proportions: TiO2 and Ti(OH)3."""
        amounts = {s: self.formula.elements[s] for s in sorted(supplies(self.formula))}
        return repr([(s, Fraction(n, sum(amounts.values()))) for s, n in amounts.items()])

    @cached_property
    def row(self) -> Floats:
        """The amount of each element, and then the `FLAGS`."""
        flags: dict[str, float] = {
            "any": True,
            self.family: True,
            "hydrated": self.hydrated,
            "several_elements": len(self.supplies) > 1,
            "reactive": self.family == "element" and bool(self.supplies & _REACTIVE_METALS),
            "unclear_oxygen": self.oxygen is None,
            "oxygen": "O" in self.symbols,
            "oxygen_left": self.oxygen or 0,
            "source": bool(supplies(self.formula)),
            # Its elements that can't leave as gases.
            "staying": len(supplies(self.formula)),
        }
        row = np.zeros(len(ROWS) + len(FLAGS))
        for symbol, amount in self.formula.elements.items():
            row[ROWS[symbol]] = amount
        row[len(ROWS) :] = [flags.get(name, 0) for name in FLAGS]
        return row

    @property
    def route(self) -> int:
        """Its `ROUTE_FLAGS`, a bit each."""
        return sum(int(self.row[len(ROWS) + n]) << n for n in range(len(ROUTE_FLAGS)))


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
    brought = frozenset(dry) - AMBIENT_ELEMENTS
    return Substance(formula, brought, family, bool(formula.water or formula.unknown_water), oxygen)
