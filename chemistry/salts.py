"""Metathesis: the salt that a recipe's spare elements form, to be washed out."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import lcm
from typing import NamedTuple

from .elements import HALOGENS
from .formula import Formula
from .gases import Moles, nitrogen_by_origin, surplus_of
from .oxidation_states import ALKALI_METALS
from .sources import VOLATILE_ELEMENTS, foreign_elements

CATION_CHARGES = dict.fromkeys(ALKALI_METALS, 1) | dict.fromkeys(("Mg", "Ca", "Sr", "Ba", "Zn"), 2)

_ACETATE = re.compile(r"CH3COO|CH3CO2|C2H3O2|OOCCH3|O2CCH3")


class _Anion(NamedTuple):
    atoms: dict[str, int]
    charge: int
    # The cations with which it makes nothing to wash out.
    shuns: Collection[str] = ()


_DIVALENT = CATION_CHARGES.keys() - ALKALI_METALS
# In the order in which they take cations. Nitrate and acetate can burn off instead.
_ANIONS = {
    "F": _Anion({"F": 1}, 1, _DIVALENT),
    **{halogen: _Anion({halogen: 1}, 1) for halogen in ("Cl", "Br", "I")},
    "SO4": _Anion({"S": 1, "O": 4}, 2, ("Sr", "Ba")),
    "NO3": _Anion({"N": 1, "O": 3}, 1, _DIVALENT),
    "CH3COO": _Anion({"C": 2, "H": 3, "O": 2}, 1, _DIVALENT),
}
_AMMONIUM = "NH4"
_CATION_ATOMS = {_AMMONIUM: {"N": 1, "H": 4}}
_CHARGES = {**CATION_CHARGES, _AMMONIUM: 1} | {name: ion.charge for name, ion in _ANIONS.items()}


@dataclass(frozen=True)
class Exchange:
    """The ions that pair up outside the target."""

    cations: tuple[str, ...]
    # Anions that have no other way out, and those that can leave as gases.
    bound: tuple[str, ...]
    loose: tuple[str, ...]
    # The non-volatile elements that may be left over for it.
    elements: frozenset[str]

    def charge(self, formula: Formula) -> Fraction:
        """What a formula's spare cations carry beyond all its spare anions."""
        return self.charge_over_bound(formula) - _charge_of(formula, self.loose)

    def charge_over_bound(self, formula: Formula) -> Fraction:
        return _charge_of(formula, self.cations) - _charge_of(formula, self.bound)

    def holds_ions(self, formula: Formula) -> bool:
        return bool(_charge_of(formula, self.cations + self.bound + self.loose))

    def salts(self, reactants: Moles, target: Formula) -> dict[Formula, Fraction]:
        """The salts; none unless they take every spare metal and every bound anion."""
        unpaired = {
            ion: sum((n * _charge_of(f, [ion]) for f, n in reactants.items()), Fraction())
            - _charge_of(target, [ion])
            for ion in self.cations + self.bound + self.loose
        }
        salts = {}
        for anion, cation in product(self.bound + self.loose, self.cations):
            if (paired := min(unpaired[anion], unpaired[cation])) > 0:
                salt = _salt(cation, anion)
                salts[salt] = paired / _charge_of(salt, [cation])
                unpaired[anion] -= paired
                unpaired[cation] -= paired
        left = any(unpaired[ion] for ion in self.cations + self.bound if ion != _AMMONIUM)
        # Sulfur that came as a sulfide is no sulfate, and would stay.
        surplus = surplus_of(reactants, {target: Fraction(1), **salts})
        return {} if left or any(surplus[s] for s in self.elements - {*target.elements}) else salts


def exchanges(
    precursors: Sequence[Formula], target: Formula, volatile: Collection[str]
) -> Iterator[Exchange]:
    """The ways to read a recipe as a metathesis, those that waste the least first."""
    spare = set(foreign_elements(precursors, target))
    staying = spare.difference(volatile)
    if not spare or not staying <= CATION_CHARGES.keys() | HALOGENS | {"S"}:
        return
    if foreign := spare & (ALKALI_METALS | staying & _DIVALENT):
        # The target's own anion may be spent too: BiCl3 + 2 NaOH -> BiOCl + 2 NaCl + H2O.
        own = (HALOGENS | {"S", "Se"}).intersection(target.elements)
        readings = [(foreign, spent) for spent in dict.fromkeys((frozenset[str](), own))]
    else:
        # Or its own cation: FeCl3 + 4 NaOH -> NaFeO2 + 3 NaCl + 2 H2O.
        metals = ALKALI_METALS if "O" in target.elements else CATION_CHARGES.keys()
        ours = ({symbol} for symbol in sorted(target.elements.keys() & metals))
        readings = [(each, frozenset()) for each in (*ours, {_AMMONIUM}) if staying]
    for cations, spent in readings:
        anions = [
            name
            for name, anion in _ANIONS.items()
            if anion.atoms.keys() <= spare | spent | VOLATILE_ELEMENTS
            if cations.isdisjoint(anion.shuns) and any(_count(p, name) for p in precursors)
        ]
        bound = tuple(name for name in anions if _ANIONS[name].atoms.keys() - set(volatile))
        loose = tuple(name for name in anions if name not in bound and foreign)
        elements = spent.union(cations, *(_ANIONS[name].atoms for name in bound))
        if (bound or loose) and staying <= elements:
            yield Exchange(tuple(sorted(cations)), bound, loose, elements - {"O", _AMMONIUM})


def _charge_of(formula: Formula, ions: Collection[str]) -> Fraction:
    return sum((_count(formula, ion) * _CHARGES[ion] for ion in ions), Fraction())


def _count(formula: Formula, ion: str) -> Fraction:
    atoms = formula.elements
    if ion in ("NO3", _AMMONIUM) and "N" in atoms and len(atoms) > 1:
        nitrate = nitrogen_by_origin(formula)[1]
        return nitrate if ion == "NO3" else atoms["N"] - nitrate
    if ion == "CH3COO":
        return Fraction(atoms.get("C", 0), 2) if _ACETATE.search(str(formula)) else Fraction()
    if ion == "SO4":
        sulfur = atoms.get("S", 0)
        return Fraction(sulfur if atoms.get("O", 0) - formula.water >= 4 * sulfur else 0)
    return Fraction(atoms.get(ion, 0))


def _salt(cation: str, anion: str) -> Formula:
    amounts: Counter[str] = Counter()
    spelling = ""
    for ion in (cation, anion):
        count = lcm(_CHARGES[cation], _CHARGES[anion]) // _CHARGES[ion]
        atoms = _ANIONS[ion].atoms if ion == anion else _CATION_ATOMS.get(ion, {ion: 1})
        amounts.update({symbol: count * n for symbol, n in atoms.items()})
        spelling += ion if count == 1 else f"({ion}){count}" if len(atoms) > 1 else f"{ion}{count}"
    return Formula._trusted({**amounts}, spelling)
