"""The gases that carry off what the target does not take, and the reductants of spare oxygen."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from fractions import Fraction
from functools import cache

from .elements import ALKALI_METALS, HALOGENS
from .formula import Amount, Formula

Moles = Mapping[Formula, Fraction]
_Atoms = defaultdict[str, Fraction]

OXYGEN = Formula({"O": 2})
_NITROGEN = Formula({"N": 2})
HYDROGEN = Formula({"H": 2})
WATER = Formula({"H": 2, "O": 1})
AMMONIA = Formula({"N": 1, "H": 3})
CARBON_MONOXIDE = Formula({"C": 1, "O": 1})
_CARBON_DIOXIDE = Formula({"C": 1, "O": 2})

_OXALATE = re.compile(r"C2O4|\((?:COO|CO2)\)2")
_ACETATE = re.compile(r"CH3COO|CH3CO2|C2H3O2|OOCCH3|O2CCH3")

NO_REDUCTANT = "the target holds no oxygen, and nothing takes it up: add C, H2 or NH3"
NEEDS_OXYGEN = "it needs O2, which an inert atmosphere lacks"

# Heat alone frees these from their oxides and nitrates.
NOBLE_METALS = frozenset({"Ag", "Au", "Hg", "Ir", "Pd", "Pt", "Rh"})


def surplus_of(reactants: Moles, products: Moles) -> _Atoms:
    """The atoms that the products leave over. Negative where they are short."""
    # Summed as whole numbers, since each step with fractions costs ten times as much.
    ratios: dict[str, tuple[int, int]] = {}
    for side, sign in ((reactants, 1), (products, -1)):
        for formula, moles in side.items():
            above, below = moles.as_integer_ratio()
            for symbol, amount in formula.elements.items():
                n, d = amount.as_integer_ratio()
                total, per = ratios.get(symbol, (0, 1))
                ratios[symbol] = total * below * d + sign * above * n * per, per * below * d
    return defaultdict(Fraction, {symbol: Fraction(*ratio) for symbol, ratio in ratios.items()})


def gases_of(reactants: Moles, solids: Moles, *, in_air: bool) -> defaultdict[Formula, Fraction]:
    """The usual gases for what the solid products leave over. O2 is negative when it is consumed.

    The first solid is the target. In air everything burns; otherwise the oxygen at hand is shared
    out, and carbon may be left.
    """
    surplus = surplus_of(reactants, solids)
    gases: defaultdict[Formula, Fraction] = defaultdict(Fraction)

    def release(most: Fraction | None = None, /, **gas: int) -> None:
        limits = [] if most is None else [most]
        for symbol, n in gas.items():
            if not (in_air and symbol == "O"):
                if not (left := surplus.get(symbol)):
                    return
                limits.append(left if n == 1 else left / n)
        moles = min(limits)
        if moles > 0:
            gases[_molecule(*gas.items())] += moles
            for symbol, n in gas.items():
                surplus[symbol] -= moles * n

    ammonium = nitrate = Fraction()
    salts = [(salt, -moles) for salt, moles in list(solids.items())[1:]]
    for formula, moles in (*reactants.items(), *salts):
        if "N" in formula.elements:
            as_ammonium, as_nitrate = nitrogen_by_origin(formula)
            ammonium, nitrate = ammonium + moles * as_ammonium, nitrate + moles * as_nitrate
    # Alkali metals evaporate as their halides and oxides.
    alkalis = sorted(ALKALI_METALS.intersection(surplus))
    for cation in (*alkalis, "H"):
        for halogen in sorted(HALOGENS.intersection(surplus)):
            release(**{cation: 1, halogen: 1})
    for alkali in alkalis:
        release(**{alkali: 2, "O": 1})
    release(ammonium, N=1, H=3)
    most_dioxide = None if in_air else surplus["O"] - surplus["H"] / 2 - surplus["C"]
    if "O" in next(iter(solids)).elements and not in_air:
        release(H=2, O=1)  # at the heat that makes an oxide, organics char rather than give H2
    release(most_dioxide, C=1, O=2)
    release(C=1, O=1)
    release(H=2, O=1)
    release(S=1, O=2)
    release(nitrate, N=1, O=2)
    release(H=2, S=1)
    release(Se=1, O=2)
    for symbol in sorted(s for s, n in surplus.items() if n and s != "O"):
        release(**{symbol: 2 if symbol in HALOGENS | {"H", "N"} else 1})
    gases[OXYGEN] += surplus["O"] / 2
    if gases[OXYGEN] < 0:
        _crack_oxalate(reactants, gases)
    return gases


def burn_ammonia(gases: defaultdict[Formula, Fraction], most_oxygen: Fraction) -> None:
    """4 NH3 + 3 O2 -> 2 N2 + 6 H2O, as far as both last."""
    extent = min(gases[AMMONIA] / 4, most_oxygen / 3)
    if extent > 0:
        for gas, change in ((AMMONIA, -4), (OXYGEN, -3), (_NITROGEN, 2), (WATER, 6)):
            gases[gas] += change * extent


def is_oxalate(formula: Formula) -> bool:
    """Oxalic acid and its salts, by their spelling, or as C2O3 with water, ammonia or an oxide."""
    carbon = formula.elements.get("C", 0)
    if carbon < 2:
        return False
    is_salt = not formula.elements.keys() <= {"C", "H", "N", "O"}
    return bool(_OXALATE.search(str(formula))) or 2 * _dry_oxygen(formula) == (3 + is_salt) * carbon


def acetates_in(formula: Formula) -> Amount:
    carbon = formula.elements.get("C", 0)
    return Fraction(carbon, 2) if carbon and _ACETATE.search(str(formula)) else 0


def is_organic(formula: Formula) -> bool:
    """Whether it holds carbon that burns, and is neither carbon itself nor a carbide."""
    atoms = formula.elements
    if "C" not in atoms or not atoms.keys() & {"H", "O"}:
        return False
    return is_oxalate(formula) or _dry_oxygen(formula) < 2 * atoms["C"]


def is_reductant(formula: Formula) -> bool:
    """Whether it is listed to reduce, unlike a fuel or a solvent, which merely can."""
    symbols = formula.elements.keys()
    if symbols <= {"C", "H"} or is_ammonia(formula):
        return True
    is_formic = formula.elements.get("C") == 1 == _dry_oxygen(formula)  # or CO, its anhydride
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
        return 2 * carbon - _dry_oxygen(formula)
    # Sulfur on its own leaves as SO2; that of H2S or CS2 is spared.
    sulfur = 0 if carbon or hydrogen else sum(formula.elements.get(s, 0) for s in ("S", "Se"))
    return 2 * (carbon + sulfur) + Fraction(hydrogen) / 2 - oxygen


def moles_to_reduce(reductant: Formula, gases: Moles, target: Formula) -> Fraction:
    """The further moles that take up the oxygen which would otherwise leave as O2."""
    spare, carbon = 2 * gases[OXYGEN], reductant.elements.get("C", 0)
    # Carbon that strips an oxide bare leaves as CO: SiO2 + 3 C -> SiC + 2 CO.
    if carbon and "O" not in target.elements and uptake(reductant) > carbon:
        return (spare + gases[_CARBON_DIOXIDE]) / (uptake(reductant) - carbon)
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
            atoms += moles * max(Fraction(), 2 * carbon - _dry_oxygen(formula))
        elif is_oxalate(formula):
            atoms += moles * carbon / 2
        elif _dry_oxygen(formula) < 2 * carbon:
            atoms += moles * (2 * carbon + Fraction(hydrogen) / 2 - formula.water)
    return atoms / 2


@cache  # bounded: the gases of `gases_of`
def _molecule(*atoms: tuple[str, int]) -> Formula:
    return Formula(dict(atoms))


def _crack_oxalate(reactants: Moles, gases: defaultdict[Formula, Fraction]) -> None:
    """An oxalate gives CO and CO2 without any O2: FeC2O4 -> FeO + CO + CO2."""
    monoxide = -2 * gases[OXYGEN]
    ions = sum(moles * f.elements["C"] / 2 for f, moles in reactants.items() if is_oxalate(f))
    if monoxide <= min(ions, gases[_CARBON_DIOXIDE]):
        gases[_CARBON_DIOXIDE] -= monoxide
        gases[CARBON_MONOXIDE] += monoxide
        gases[OXYGEN] = Fraction()


def _dry_oxygen(formula: Formula) -> Fraction:
    """The oxygen that is left once ammonia and water are driven off."""
    hydrogen = formula.elements.get("H", 0) - 3 * nitrogen_by_origin(formula)[0]
    return formula.elements.get("O", 0) - Fraction(hydrogen, 2)


def nitrogen_by_origin(formula: Formula) -> tuple[Amount, Amount]:
    """The formula's nitrogen in ammonium and amines, and in nitrate."""
    if "N" not in formula.elements:
        return 0, 0
    nitrogen, hydrogen, oxygen = (Fraction(formula.elements.get(symbol, 0)) for symbol in "NHO")
    # Water aside, nitrate has three oxygens a nitrogen, and ammonium five fewer. Other anions'
    # oxygen can hide that, as in (NH4)6H2W12O40, so the spelling has the first word.
    shortfall = 3 * nitrogen - oxygen + hydrogen / 2
    if "NH4" in str(formula) and "NO3" in str(formula):
        return shortfall / 5, nitrogen - shortfall / 5
    if "NH4" in str(formula) or (hydrogen >= 2 * nitrogen and shortfall > 0):
        return nitrogen, Fraction()
    if oxygen >= 2 * nitrogen:
        return Fraction(), nitrogen
    return nitrogen if hydrogen else Fraction(), Fraction()  # melamine, or a nitride
