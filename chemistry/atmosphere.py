"""The atmosphere that a reaction needs, from the oxidation states on its two sides."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from .elements import ALKALI_METALS, HALOGENS
from .formula import Formula, host_of
from .redox import (
    Atoms,
    atoms_of,
    elements_of,
    holds_ammonia,
    is_organic,
    metals_of,
    oxide_charge,
    spare_electrons,
    state_in_air,
)
from .sources import VOLATILE_ELEMENTS

# The lowest state that each takes in an oxide. A missing oxygen atom can only reduce these.
_REDUCIBLE = {"Ti": 2, "V": 2, "Nb": 2, "Ta": 4, "Cr": 2, "Mo": 2, "W": 4, "Re": 4, "Fe": 2}
_REDUCIBLE |= {"Cu": 1, "Sn": 2, "Eu": 2, "Ce": 3, "U": 4, "Co": 1, "Ni": 1}
# Beside these, cerium stays at +3 in air: CePO4, CeVO4.
_ACIDIC = frozenset({"P", "As", "S", "V", "Nb", "Ta", "Mo", "W", "B", "N", "C", *HALOGENS})
# They are anions where the oxygen doesn't go round: La2O2S, LaFeAsO, TaON.
_ALSO_ANIONS = frozenset({"C", "N", "P", "As", "Sb", "S", "Se", "Te"})
_NOBLE = frozenset({"Ag", "Au", "Pt"})
# In electrons for each reducible atom. Less is a dopant's, whose vacancies go unwritten.
_LEAST_REDUCTION = 0.15
_REDUCING_GASES = frozenset(
    map(Formula, ({"H": 2}, {"C": 1, "O": 1}, {"N": 1, "H": 3}, {"C": 1, "H": 4}, {"H": 2, "S": 1}))
)


class NeededAtmosphere(NamedTuple):
    # "reducing" or "inert".
    kind: str
    # What to tell whoever fires it. None if a precursor is that atmosphere.
    note: str | None


def needed_atmosphere(precursors: Collection[Formula], target: Formula) -> NeededAtmosphere | None:
    """None if the target lasts in air, where MnO2, BaO2 and nitrates shed their spare oxygen."""
    host = host_of(target)
    if not _oxidises_in_air(host):
        return None
    if not _REDUCING_GASES.isdisjoint(precursors):
        return NeededAtmosphere("reducing", None)
    sources = [atoms_of(each) for each in precursors]
    if not any(map(_is_reductant, sources)) and _must_lose_oxygen(sources, atoms_of(host)):
        return NeededAtmosphere(
            "reducing",
            "it must lose oxygen and has no reductant, so it needs a reducing atmosphere",
        )
    return NeededAtmosphere("inert", "hot air would attack the target, so use an inert atmosphere")


@lru_cache(maxsize=4096)
def _oxidises_in_air(target: Formula) -> bool:
    atoms = atoms_of(target.anhydrous if target.anhydrous.elements else target)
    elements, metals = elements_of(atoms), metals_of(atoms)
    if not atoms["O"]:
        is_rock_salt = len(elements) == 2 and elements - HALOGENS <= ALKALI_METALS | _NOBLE
        return bool(metals) and not elements <= _NOBLE and not (is_rock_salt and elements - metals)
    if is_organic(atoms) or holds_ammonia(atoms):
        return False  # It isn't fired.
    if elements == {"Mn", "O"}:
        return atoms["O"] < 1.2 * atoms["Mn"]
    spare = _spare(atoms)
    if any(spare >= 3 * atoms[each] >= _LEAST_REDUCTION for each in elements & _ALSO_ANIONS):
        return True
    reducible = elements.intersection(_REDUCIBLE)
    most = sum(atoms[each] * (_air_state(each, atoms) - _REDUCIBLE[each]) for each in reducible)
    return _LEAST_REDUCTION * _reducible_atoms(atoms) <= spare <= most and spare > 0


def _air_state(symbol: str, atoms: Atoms) -> int:
    is_ceric = symbol == "Ce" and _ACIDIC.isdisjoint(elements_of(atoms))
    return 4 if is_ceric else state_in_air(symbol)


def _spare(atoms: Atoms) -> float:
    return spare_electrons(atoms) + atoms["Ce"] * (_air_state("Ce", atoms) - 3)


def _reducible_atoms(atoms: Atoms) -> float:
    return sum(atoms[symbol] for symbol in elements_of(atoms).intersection(_REDUCIBLE))


def _is_reductant(atoms: Atoms) -> bool:
    """Such as carbon, a fuel, an oxalate, a metal or sulfur, but no ammonium salt or solvent."""
    elements = elements_of(atoms)
    if is_organic(atoms) and atoms["O"]:
        if metals_of(atoms):
            return oxide_charge(atoms) >= 4 * atoms["C"]
        return not (atoms["C"] <= 3 and atoms["O"] == 1 and not atoms["N"])
    is_inert = elements <= VOLATILE_ELEMENTS - {"C", "H"} or elements <= _NOBLE
    return elements.isdisjoint(HALOGENS | {"O"}) and not is_inert


def _must_lose_oxygen(sources: Collection[Atoms], target: Atoms) -> bool:
    """Whether the most reduced source of each element still brings too few electrons."""
    elements = elements_of(target)
    if not target["O"] and elements & HALOGENS:
        return False
    if not target["O"] or elements == {"Mn", "O"}:
        # An oxide gives up all its oxygen, or MnO2 more than it does in air.
        oxides = [each for each in sources if each["O"] and metals_of(each) & elements]
        return any(not target["O"] or _spare(each) < 0 for each in oxides)
    brought = 0.0
    for symbol in elements.intersection(_REDUCIBLE):
        # Copper(II) sheds oxygen in an inert gas.
        states = [_state_in(each, symbol) for each in sources if each[symbol]]
        lowest = 1 if symbol == "Cu" else min(states, default=_air_state(symbol, target))
        brought += target[symbol] * max(_air_state(symbol, target) - lowest, 0)
    return _spare(target) - brought >= _LEAST_REDUCTION * _reducible_atoms(target)


def _state_in(source: Atoms, symbol: str) -> float:
    """No higher than it would be after firing in air."""
    if symbol == "Ce":  # Its salts decompose to CeO2.
        return 3 if elements_of(source) == {"Ce", "O"} and source["O"] < 2 * source["Ce"] else 4
    in_air = state_in_air(symbol)
    if is_organic(source):
        return 2 if symbol in ("Fe", "Sn") else in_air
    return in_air - max(spare_electrons(source), 0) / _reducible_atoms(source)
