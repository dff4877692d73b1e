"""How oxidised a compound's elements are, judged on its composition alone."""

from collections import defaultdict
from functools import cache

from .elements import HALOGENS, NONMETALS, RARE_EARTHS
from .formula import Formula, formula_unit
from .oxidation_states import lowest_usual_state

# The amount of each element in one formula unit, and 0 for any other.
Atoms = defaultdict[str, float]

# Where it differs from the lowest usual state, or the element is no metal.
_IN_AIR = {"Ti": 4, "V": 5, "Nb": 5, "Ta": 5, "Cr": 3, "Mo": 6, "W": 6, "Mn": 2, "Re": 7, "Fe": 3}
_IN_AIR |= {"Cu": 2, "Sn": 4, "Ge": 4, "Ga": 3, "In": 3, "U": 5, "Ru": 4, "Ir": 4, "Os": 4}
_IN_AIR |= {"C": 4, "N": 5, "P": 5, "S": 6, "Se": 4, "Te": 4, "As": 3, "Sb": 3, "Si": 4, "B": 3}
_IN_AIR |= {"H": 1, "O": -2, **dict.fromkeys(HALOGENS, -1), **dict.fromkeys(RARE_EARTHS, 3)}


def atoms_of(formula: Formula) -> Atoms:
    return defaultdict(float, {symbol: float(n) for symbol, n in formula_unit(formula).items()})


def elements_of(atoms: Atoms) -> frozenset[str]:
    return frozenset(symbol for symbol, n in atoms.items() if n)


def metals_of(atoms: Atoms) -> frozenset[str]:
    """Metalloids too."""
    return elements_of(atoms) - NONMETALS


def oxide_charge(atoms: Atoms) -> float:
    """Twice the oxygen, less the hydrogen, so that water cancels out."""
    return 2 * atoms["O"] - atoms["H"]


@cache  # bounded: elements
def state_in_air(symbol: str) -> int:
    """The lowest oxidation state that lasts when a compound is fired in air."""
    return _IN_AIR.get(symbol) or lowest_usual_state(symbol)


def spare_electrons(atoms: Atoms) -> float:
    """How many it would lose to reach those states: 1 for FeO, and -2 for BaO2 or MnO2."""
    spare = sum(n * state_in_air(symbol) for symbol, n in atoms.items())
    return round(spare - (8 * atoms["N"] if holds_ammonia(atoms) else 0), 9)


def holds_ammonia(atoms: Atoms) -> bool:
    """Or ammonium, or hydrazine: there is too little oxygen for a nitrate's or nitrite's water."""
    if not atoms["N"] or atoms["H"] < 3:
        return False
    return sum(n * state_in_air(symbol) for symbol, n in atoms.items()) >= 6


def holds_burnable_carbon(atoms: Atoms) -> bool:
    """Whether it holds carbon that can burn, as in an acetate, an oxalate or carbon itself."""
    is_carbon_dioxide = (
        elements_of(atoms) <= {"C", "H", "O"} and oxide_charge(atoms) == 4 * atoms["C"]
    )
    return bool(atoms["C"]) and oxide_charge(atoms) < 5 * atoms["C"] and not is_carbon_dioxide
