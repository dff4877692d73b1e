"""Charge plausibility: can a formula be neutral with plausible oxidation states?"""

from collections.abc import Mapping
from functools import lru_cache
from itertools import product
from math import prod

from .carbon_anions import carbon_anion_charges
from .elements import HALOGENS
from .formula import Formula, formula_unit
from .ions import AMBIVALENT, Compound, Span, States
from .oxidation_states import ALKALI_METALS, cation_range, full_range
from .units import scaled, unit_of

_MAX_READINGS = 32
_MOST_ELECTRONEGATIVE_FIRST = ("F", "O", "Cl", "N", "Br", "I", "S", "Se", "C", "P")
_CHAIN_FORMERS = ALKALI_METALS | {"Sr", "Ba"}
_PEROXIDE_FORMERS = _CHAIN_FORMERS | {"Mg", "Ca", "Zn", "Cd"}
_SUPEROXIDE_FORMERS = ALKALI_METALS - {"Li"}
# The anions whose salts take up hydrogen peroxide: the central atom, how many the ion has, and
# the oxygen and charge for each of them.
_PERHYDRATE_ANIONS = (
    ("C", 1, 3, 2),
    ("C", 2, 2, 1),
    ("S", 1, 4, 2),
    ("P", 1, 4, 3),
    ("P", 2, 3.5, 2),
    ("B", 1, 2, 1),
    ("F", 1, 0, 1),
)


def charge_fault(formula: Formula) -> str:
    """The reason to give for a formula that cannot be neutral."""
    compound = Compound(formula.elements)
    states = []
    for metal in compound.metals:
        low, high = cation_range(metal, compound.host)
        state = f"{low:+}" if low == high else f"{low:+} to {high:+}"
        states.append(f"{metal} {state if high else 'in no known state'}")
    return f"{formula} cannot be neutral" + (f" with {', '.join(states)}" if states else "")


@lru_cache(maxsize=8192)
def can_be_neutral(formula: Formula) -> bool:
    """Judged on the total composition, so every spelling gets the same verdict."""
    return can_be_neutral_with(formula, {})


def can_be_neutral_with(formula: Formula, stated: Mapping[str, States]) -> bool:
    """The same, with some metals held to the states given."""
    unit = formula_unit(formula)
    compound = Compound(unit, stated)
    # The units of La2(C2O4)3 and La2(S2O6)3 hold half an anion.
    is_odd = unit.get("C", 0) % 2 == 1 or unit.get("S", 0) % 2 == 1
    if is_odd and len(unit) > 2 and unit_of(double := scaled(unit, 2)) == unit:
        doubled = Compound(double, stated)
        if "S" in unit and "C" not in unit:
            return _can_be_neutral(compound) or _can_be_neutral(doubled)
        if not carbon_anion_charges(compound):
            compound = doubled
    return _can_be_neutral(compound)


def _can_be_neutral(compound: Compound) -> bool:
    # Elements, alloys, borides, carbides, silicides and pnictides follow no charge rule.
    if len(compound.atoms) == 1 or compound.nonmetals <= {"C", "P"}:
        return True
    if not compound.metals and len(compound.atoms) == 2 and not compound.hydrogen:
        return _is_binary_molecule(compound)
    if _has_oxygen_or_sulfur_chain(compound) or _is_carbonyl(compound) or _is_perhydrate(compound):
        return True
    # Carbon's many states would excuse nearly anything, so a common anion is held to its charge.
    if charges := carbon_anion_charges(compound):
        return any(compound.cancels([compound.metal_charge, Span.at(q)]) for q in charges)
    if not compound.stated and _is_silane(compound):
        return True
    return _is_neutral_as_ions(compound) or (_is_covalent(compound) and _has_paired_shell(compound))


def _is_neutral_as_ions(compound: Compound) -> bool:
    choosing = [s for s in compound.atoms if s in compound.nonmetals or s in AMBIVALENT]
    roles = [compound.roles(symbol) for symbol in choosing if symbol not in ("H", "O")]
    if compound.oxygen:
        roles.append([Span.at(-compound.oxide_charge)])
    elif compound.hydrogen:
        roles.append(compound.roles("H"))
    if prod(map(len, roles)) > _MAX_READINGS:  # too many non-metals to try each ion
        return _has_paired_shell(compound)
    cations = Span.total(compound.cation(s) for s in compound.metals if s not in AMBIVALENT)
    return any(compound.cancels((cations, *reading)) for reading in product(*roles))


def _is_covalent(compound: Compound) -> bool:
    """Organic compounds, cyanides, oxalato complexes and boranes."""
    if "C" in compound.nonmetals:
        oxalato = compound.has_transition_metal and compound.atoms["C"] >= 2
        return oxalato or not compound.nonmetals.isdisjoint(("H", "N", "F"))
    boron = compound.atoms.get("B", 0)
    is_borohydride = compound.hydrogen == 4 * boron and compound.metals != ["B"]
    return bool(boron and compound.hydrogen) and not compound.oxygen and not is_borohydride


def _has_paired_shell(compound: Compound) -> bool:
    covalent = compound.nonmetals if compound.oxygen else compound.nonmetals | {"B"}
    spans = [Span.at(-compound.oxide_charge)] if compound.oxygen else []
    for symbol in compound.atoms:
        if symbol not in covalent:
            spans.append(compound.cation(symbol))
        elif not (compound.oxygen and symbol in ("H", "O")):
            spans.append(compound.covalent(symbol))
    return compound.cancels(spans)


def _is_binary_molecule(compound: Compound) -> bool:
    """CO, NO2 or P4S3: the less electronegative element stays within its highest state."""
    negative, positive = sorted(compound.atoms, key=_MOST_ELECTRONEGATIVE_FIRST.index)
    taken = -full_range(negative)[0] * compound.atoms[negative]
    return taken <= full_range(positive)[1] * compound.atoms[positive]


def _has_oxygen_or_sulfur_chain(compound: Compound) -> bool:
    """One peroxide, superoxide or polysulfide ion, with the cations that are known to hold it."""
    metals, charge = set(compound.metals), compound.metal_charge.high
    if compound.nonmetals <= {"H", "O"}:
        if metals <= _PEROXIDE_FORMERS and charge in (0, 2) and compound.oxide_charge == charge + 2:
            return True
        superoxide = (charge, compound.oxygen, compound.hydrogen) == (1, 2, 0)
        return superoxide and metals <= _SUPEROXIDE_FORMERS
    if compound.nonmetals in ({"S"}, {"Se"}) and metals <= _CHAIN_FORMERS:
        (chalcogen,) = compound.nonmetals
        return charge == 2 and compound.atoms[chalcogen] in range(2, 9)
    return False


def _is_carbonyl(compound: Compound) -> bool:
    carbon_monoxide = compound.nonmetals == {"C", "O"} and compound.atoms["C"] == compound.oxygen
    return carbon_monoxide and compound.has_transition_metal


def _is_perhydrate(compound: Compound) -> bool:
    """An alkali metal's normal salt, or a peroxide, with H2O2: percarbonate, perborate."""
    cations = sum(compound.atoms[s] for s in compound.metals if s in ALKALI_METALS)
    centres = compound.atoms.keys() - ALKALI_METALS - {"H", "O"}
    if compound.nonmetals == {"H", "O"} and set(compound.metals) <= _PEROXIDE_FORMERS:
        return compound.metal_charge.high == 2 and compound.oxygen == 2 + compound.hydrogen
    for centre, centres_each, oxygen, charge in _PERHYDRATE_ANIONS:
        if centres == {centre} and cations == charge * (count := compound.atoms[centre]):
            peroxide = compound.oxide_charge / 2 - oxygen * count
            is_whole = count % centres_each == 0
            if is_whole and 0 < peroxide <= min(3 * count, compound.hydrogen / 2):
                return True
    return False


def _is_silane(compound: Compound) -> bool:
    """A molecule whose silicon or germanium has four bonds, to any of H, halogen, C or itself."""
    atoms = compound.atoms
    if not compound.whole or not compound.metals or not {"Si", "Ge"}.issuperset(compound.metals):
        return False
    if not compound.nonmetals <= HALOGENS | {"H", "C", "N", "O"}:
        return False
    centres = sum(atoms[symbol] for symbol in compound.metals) + atoms.get("C", 0)
    ends = sum(atoms.get(symbol, 0) for symbol in HALOGENS | {"H"})
    rings = centres + 1 + (atoms.get("N", 0) - ends) / 2
    if "C" in atoms:
        return rings >= 0 and rings.is_integer() and compound.hydrogen > 0
    return not compound.oxygen and (rings == 0 or (rings == 1 and centres > 2))
