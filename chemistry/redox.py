"""Who gives oxygen and who takes it."""

from collections.abc import Collection
from fractions import Fraction

from .elements import HALOGENS
from .formula import Formula
from .gases import (
    CARBON_DIOXIDE,
    OXYGEN,
    Moles,
    dry_oxygen,
    is_oxalate,
    nitrogen_by_origin,
)
from .proportions import Tally
from .salts import CATION_CHARGES

NO_REDUCTANT = "the target holds no oxygen, and nothing takes it up: add C, H2 or NH3"
NEEDS_OXYGEN = "it needs O2, which an inert atmosphere lacks"

# Heat alone frees these from their oxides and nitrates.
NOBLE_METALS = frozenset({"Ag", "Au", "Hg", "Ir", "Pd", "Pt", "Rh"})

_STATES_ON_LEAVING = {"O": -2, "H": 1, **dict.fromkeys(HALOGENS, -1), **CATION_CHARGES}


def oxygen_demand(leaving: Collection[str], carbon_state: int, *, as_salts: bool) -> Tally:
    """Four times the O2 that a formula takes to send off its `leaving` elements."""
    states = {**_STATES_ON_LEAVING, "C": carbon_state, "S": 6 if as_salts else 4}

    def demand(formula: Formula) -> Fraction:
        ammonium, nitrate = nitrogen_by_origin(formula) if "N" in leaving else (0, 0)
        rest = sum(n * states.get(s, 0) for s, n in formula.elements.items() if s in leaving)
        return Fraction(rest - 3 * ammonium + (5 if as_salts else 4) * nitrate)

    return demand


def is_reductant(formula: Formula) -> bool:
    """Whether it is listed to reduce, unlike a fuel or a solvent, which merely can."""
    symbols = formula.elements.keys()
    if symbols <= {"C", "H"} or is_ammonia(formula):
        return True
    is_formic = formula.elements.get("C") == 1 == dry_oxygen(formula)  # or CO, its anhydride
    return symbols <= {"C", "H", "N", "O"} and (is_formic or is_oxalate(formula))


def is_ammonia(formula: Formula) -> bool:
    """Dry ammonia, or hydrazine. Ammonia water is a base."""
    atoms = formula.elements
    is_hydrazine = atoms.get("N") == 2 and atoms.get("H") == 4 + 2 * atoms.get("O", 0)
    return atoms.keys() == {"N", "H"} or (is_hydrazine and atoms.keys() == {"N", "H", "O"})


def uptake(formula: Formula) -> Fraction:
    """The oxygen atoms that a mole takes up on its way to CO2, H2O and N2. Negative: gives."""
    carbon, hydrogen, oxygen = (formula.elements.get(symbol, 0) for symbol in "CHO")
    hydrogen -= sum(formula.elements.get(symbol, 0) for symbol in HALOGENS)
    if is_oxalate(formula):  # it acts first, and any ammonium leaves as it is
        return 2 * carbon - dry_oxygen(formula)
    # Sulfur on its own leaves as SO2; that of H2S or CS2 is spared.
    sulfur = 0 if carbon or hydrogen else sum(formula.elements.get(s, 0) for s in ("S", "Se"))
    return 2 * (carbon + sulfur) + Fraction(hydrogen) / 2 - oxygen


def moles_to_reduce(reductant: Formula, gases: Moles, target: Formula) -> Fraction:
    """The further moles that take up the oxygen which would otherwise leave as O2."""
    spare, carbon = 2 * gases[OXYGEN], reductant.elements.get("C", 0)
    # Carbon that strips an oxide bare leaves as CO: SiO2 + 3 C -> SiC + 2 CO.
    if carbon and "O" not in target.elements and uptake(reductant) > carbon:
        return (spare + gases[CARBON_DIOXIDE]) / (uptake(reductant) - carbon)
    return spare / uptake(reductant)


def oxygen_of_nitrates(reactants: Moles) -> Fraction:
    """The O2 that nitrates give off beside NO2, with no metal being reduced."""
    return sum((n * nitrogen_by_origin(f)[1] / 4 for f, n in reactants.items()), Fraction())


def oxygen_to_do_without(reactants: Moles, volatile: Collection[str]) -> Fraction:
    """The O2 that the equation in air would spend on more than oxidising the target.

    Fuels and organic anions can char instead, and nitrate can give up all its oxygen. Carbonate
    and water don't oxidise.
    """
    atoms = Fraction()
    for formula, moles in reactants.items():
        carbon, hydrogen = (formula.elements.get(symbol, 0) for symbol in "CH")
        atoms += 2 * moles * nitrogen_by_origin(formula)[1]
        if formula.elements.keys() <= set(volatile):
            atoms += moles * max(Fraction(), 2 * carbon - dry_oxygen(formula))
        elif is_oxalate(formula):
            atoms += moles * carbon / 2
        elif dry_oxygen(formula) < 2 * carbon:
            atoms += moles * (2 * carbon + Fraction(hydrogen) / 2 - formula.water)
    return atoms / 2
