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
    holds_burnable_carbon,
    metals_of,
    oxide_charge,
    spare_electrons,
    state_in_air,
)
from .sites import Dopant
from .sources import VOLATILE_ELEMENTS

# The lowest state that each takes in an oxide. A missing oxygen atom can only reduce these.
_REDUCIBLE = {"Ti": 2, "V": 2, "Nb": 2, "Ta": 4, "Cr": 2, "Mo": 2, "W": 4, "Re": 4, "Fe": 2}
_REDUCIBLE |= {"Cu": 1, "Sn": 2, "Eu": 2, "Ce": 3, "U": 4, "Co": 1, "Ni": 1}
# Beside these, cerium stays at +3 in air: CePO4, CeVO4.
_ACIDIC = frozenset({"P", "As", "S", "V", "Nb", "Ta", "Mo", "W", "B", "N", "C", *HALOGENS})
# They are anions where the oxygen doesn't go round: La2O2S, LaFeAsO, TaON.
_ALSO_ANIONS = frozenset({"C", "N", "P", "As", "Sb", "S", "Se", "Te"})
_NOBLE = frozenset({"Ag", "Au", "Pt"})
_S_BLOCK = ALKALI_METALS | {"Mg", "Ca", "Sr", "Ba"}
# Water attacks their oxyhalides.
_HYDROLYSING = ALKALI_METALS | {"Al", "Ga", "Ti", "Zr", "Hf", "V", "Nb", "Ta", "Mo", "W"}
# As a minor part of an oxide they keep their highest state, and its oxygen is nominal.
_DONORS = frozenset({"Sn", "Ti", "V", "Nb", "Ta", "Mo", "W"})
# As a share of the metal atoms.
_MOST_DOPING = 0.2
_WATER = Formula({"H": 2, "O": 1})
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


def needed_atmosphere(
    precursors: Collection[Formula],
    target: Formula,
    dopants: Collection[Dopant] = (),
    takes_up_oxygen: bool = False,
) -> NeededAtmosphere | None:
    """None if the target lasts in air, where MnO2, BaO2 and nitrates shed their spare oxygen.

    `takes_up_oxygen` is said of the equation, and changes only the note.
    """
    host = host_of(target)
    atoms, sources = atoms_of(host), [_dry(each) for each in precursors]
    charges = {
        each.symbol: each.charge
        for each in dopants
        if each.charge and 0 < each.charge < _air_state(each.symbol, atoms)
    }
    oxidises = _oxidises_in_air(host) and not _is_precipitated(precursors, host)
    if not (charges or oxidises or _hydrolyses(atoms)):
        return None
    if not _REDUCING_GASES.isdisjoint(precursors):
        return NeededAtmosphere("reducing", None)
    if not any(map(_is_reductant, sources)):
        for symbol, charge in charges.items():
            if _lowest_state(symbol, sources, atoms) > charge + _LEAST_REDUCTION:
                cause = f"{symbol} must be reduced to {symbol}{charge}+"
                return NeededAtmosphere("reducing", f"{cause}, so it needs a reducing atmosphere")
        if oxidises and _must_lose_oxygen(sources, atoms):
            cause = "it must lose oxygen and has no reductant"
            return NeededAtmosphere("reducing", f"{cause}, so it needs a reducing atmosphere")
    air = "hot" if charges or oxidises else "moist"
    note = f"{air} air would attack the target, so use an inert atmosphere"
    if takes_up_oxygen and any(map(holds_burnable_carbon, sources)):
        note += ", where carbon will not burn off as it does in the equation"
    elif takes_up_oxygen:
        note += " with only as much O2 as the equation takes up, or a precursor richer in oxygen"
    return NeededAtmosphere("inert", note)


def must_stay_oxidised(dopants: Collection[Dopant]) -> bool:
    """Whether a reducing atmosphere would spoil a dopant's stated charge: Eu3+ or Mn4+."""
    lowest = _REDUCIBLE | {"Mn": 2, "Cr": 3, "Ti": 3}
    return any(each.charge and each.charge > lowest.get(each.symbol, 8) for each in dopants)


def _dry(formula: Formula) -> Atoms:
    return atoms_of(formula.anhydrous if formula.anhydrous.elements else formula)


def _is_precipitated(precursors: Collection[Formula], target: Formula) -> bool:
    """From water, by a soluble sulfide, cyanide or the like, and a metal's salt. It isn't fired."""
    wanted = _dry(target)
    anions = elements_of(wanted) - metals_of(wanted)
    is_wet = any(each.water or each.unknown_water or each == _WATER for each in precursors)
    if wanted["O"] or not anions or anions & HALOGENS or not is_wet:
        return False
    sources = [*map(_dry, precursors)]
    soluble = (each for each in sources if metals_of(each) & ALKALI_METALS or holds_ammonia(each))
    salts = (each for each in sources if each["O"] or elements_of(each) & HALOGENS)
    return any(anions <= elements_of(each) and not each["O"] for each in soluble) and any(
        metals_of(each) & metals_of(wanted) for each in salts
    )


def _hydrolyses(atoms: Atoms) -> bool:
    """An oxyhalide such as Li3OCl or LiTaOCl4, but not BiOCl, an apatite or a hydrate."""
    metals, halide = metals_of(atoms), atoms["Cl"] + atoms["Br"] + atoms["I"]
    if not (halide and atoms["O"]) or spare_electrons(atoms) <= -halide or atoms["H"] > atoms["O"]:
        return False
    if metals & ALKALI_METALS and elements_of(atoms) <= _S_BLOCK | HALOGENS | {"O", "H"}:
        return True
    return not atoms["H"] and halide >= atoms["O"] and bool(metals & _HYDROLYSING)


@lru_cache(maxsize=4096)
def _oxidises_in_air(target: Formula) -> bool:
    atoms = _dry(target)
    elements, metals = elements_of(atoms), metals_of(atoms)
    if not atoms["O"]:
        is_rock_salt = len(elements) == 2 and elements - HALOGENS <= ALKALI_METALS | _NOBLE
        return bool(metals) and not elements <= _NOBLE and not (is_rock_salt and elements - metals)
    if holds_burnable_carbon(atoms) or holds_ammonia(atoms):
        return False  # It isn't fired.
    if elements == {"Mn", "O"}:
        return atoms["O"] < 1.2 * atoms["Mn"]
    spare = _spare(atoms)
    if {"Li", "Mn"} <= metals and elements - metals == {"O"}:
        # Beside lithium, manganese goes past +3 in air: LiMnO2 gives LiMn2O4 and Li2MnO3.
        is_manganite = atoms["Mn"] >= (1 - _MOST_DOPING) * sum(atoms[m] for m in metals - {"Li"})
        if is_manganite and spare >= -1.1 * atoms["Mn"] and 2 * atoms["Li"] >= atoms["Mn"]:
            return True
    if any(spare >= 3 * atoms[each] >= _LEAST_REDUCTION for each in elements & _ALSO_ANIONS):
        return True
    reducible = elements.intersection(_REDUCIBLE)
    is_minor = _reducible_atoms(atoms) <= _MOST_DOPING * sum(atoms[each] for each in metals)
    if is_minor and reducible <= _DONORS and _reducible_atoms(atoms) % 1 and not atoms["P"]:
        return False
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
    if holds_burnable_carbon(atoms) and atoms["O"]:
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
        lowest = _lowest_state(symbol, sources, target)
        brought += target[symbol] * max(_air_state(symbol, target) - lowest, 0)
    return _spare(target) - brought >= _LEAST_REDUCTION * _reducible_atoms(target)


def _lowest_state(symbol: str, sources: Collection[Atoms], target: Atoms) -> float:
    if symbol == "Cu":  # Copper(II) sheds oxygen in an inert gas.
        return 1
    states = [_state_in(each, symbol) for each in sources if each[symbol]]
    return min(states, default=_air_state(symbol, target))


def _state_in(source: Atoms, symbol: str) -> float:
    """No higher than it would be after firing in air."""
    if symbol == "Ce":  # Its salts decompose to CeO2.
        return 3 if elements_of(source) == {"Ce", "O"} and source["O"] < 2 * source["Ce"] else 4
    in_air = state_in_air(symbol)
    if holds_burnable_carbon(source):
        return 2 if symbol in ("Fe", "Sn") else in_air
    return in_air - max(spare_electrons(source), 0) / (_reducible_atoms(source) or source[symbol])
