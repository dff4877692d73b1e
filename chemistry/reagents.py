"""Whether a formula is a compound that someone could buy or has used, rather than an invention.

Charge balance can't tell: it passes BaC7, BaUPuTi and TiO2.001.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache, lru_cache
from math import gcd

from .charge import can_be_neutral
from .formula import Formula, formula_unit
from .reagents_table import COPRECIPITATING, DRY, GROUPS, MOST_WATER, SALTS, USUAL_MOST_WATER
from .units import Amount

_CHOICE = re.compile(r"\{(.*?)\}")
_BRACKET = re.compile(r"\(([^()]*)\)(\d*)")
_ATOMS = re.compile(r"([A-Z][a-z]?)(\d*)")
# Ni0.33Co0.33Mn0.33(OH)2 is meant for LiNi1/3Co1/3Mn1/3O2.
_ROUNDING = 0.011

_Dry = frozenset[tuple[str, Amount]]


@lru_cache(maxsize=8192)
def is_reagent(formula: Formula) -> bool:
    """Whether the composition is in one of the families, perhaps as a hydrate."""
    dry, hydrogen = _dried(formula_unit(formula))
    return hydrogen + 2 * formula.unknown_water in listed_reagents().get(dry, ())


@lru_cache(maxsize=8192)
def is_mistyped_reagent(formula: Formula) -> bool:
    """Whether it has a reagent's elements, in whole amounts that cannot be neutral: LiCO3.

    Real compounds fail the charge check too, but they are listed (SiO), have fractional amounts
    (Na2O1.14), or are like no reagent (Ba2CaCu2O8).
    """
    if can_be_neutral(formula) or is_reagent(formula):
        return False
    amounts = formula.anhydrous.elements
    is_whole = all(amount.denominator == 1 for amount in amounts.values())
    return is_whole and frozenset(amounts) - {"H", "O"} in _reagents_elements()


def is_hydrate_of(formula: Formula, other: Formula) -> bool:
    """Whether two compounds differ by nothing but whole or half molecules of water."""
    dry, hydrogen = _dried(formula_unit(formula))
    other_dry, other_hydrogen = _dried(formula_unit(other))
    is_element = len(formula.elements) == 1 or len(other.elements) == 1
    return dry == other_dry and not is_element and abs(hydrogen - other_hydrogen) in _hydrogen(0)


def is_coprecipitate(formula: Formula, target: Formula) -> bool:
    """Whether it is a salt of several metals in the target's proportions: Ni0.8Co0.2(OH)2."""
    amounts = formula.elements
    metals = COPRECIPITATING.intersection(amounts)
    if len(metals) < 2 or not metals <= target.elements.keys():
        return False
    wanted = sum(target.elements[metal] for metal in metals)
    if any(abs(amounts[m] - Fraction(target.elements[m]) / wanted) > _ROUNDING for m in metals):
        return False
    anion = {symbol: amount for symbol, amount in amounts.items() if symbol not in metals}
    if "O" not in anion or not anion.keys() <= {"C", "H", "O"}:
        return False
    return is_reagent(Formula({"Ni": 1, **anion}))


@cache
def _reagents_elements() -> set[frozenset[str]]:
    return {frozenset(dict(dry)) - {"O"} for dry in listed_reagents()}


@cache
def listed_reagents() -> Mapping[_Dry, frozenset[int]]:
    """For each composition without its water, the numbers of hydrogen atoms that it comes with."""
    listed: dict[_Dry, frozenset[int]] = {}
    for family, patterns in (SALTS | DRY).items():
        most = MOST_WATER.get(family, USUAL_MOST_WATER) if family in SALTS else 0
        for text in (text for pattern in patterns.split() for text in _expand(pattern)):
            atoms = _count_atoms(text)
            # Tables of recipes often hold a salt reduced, as NaCO2 for Na2C2O4. NaO is a slip.
            is_salt = family in SALTS and len(atoms) > 2
            divisor = gcd(*atoms.values()) if is_salt else 1
            for form in (atoms, {symbol: n // divisor for symbol, n in atoms.items()}):
                dry, least = _dried(form)
                allowed = _hydrogen(int(least), most if form is atoms else 0)
                listed[dry] = listed[dry] | allowed if dry in listed else allowed
    return listed


@cache  # bounded: the table's few amounts
def _hydrogen(least: int, most_water: int = USUAL_MOST_WATER) -> frozenset[int]:
    return frozenset(range(least, least + 2 * most_water + 1))


def _dried(amounts: Mapping[str, Amount]) -> tuple[_Dry, Amount]:
    """A key that water doesn't change, and the amount of hydrogen."""
    rest = dict(amounts)
    hydrogen = rest.pop("H", 0)
    rest["O"] = 2 * rest.get("O", 0) - hydrogen
    return frozenset(rest.items()), hydrogen


def _expand(pattern: str) -> Iterator[str]:
    if not (choice := _CHOICE.search(pattern)):
        yield pattern
        return
    for member in choice[1].split(","):
        if member in GROUPS:
            member = f"{{{GROUPS[member]}}}"
        elif not member.isdigit():
            member = f"({member})"
        yield from _expand(pattern[: choice.start()] + member + pattern[choice.end() :])


def _count_atoms(text: str) -> Counter[str]:
    while "(" in text:
        text = _BRACKET.sub(lambda group: group[1] * int(group[2] or 1), text)
    atoms: Counter[str] = Counter()
    for symbol, count in _ATOMS.findall(text):
        atoms[symbol] += int(count or 1)
    return atoms
