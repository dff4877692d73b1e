"""The gases that carry off what the target does not take."""

import re
from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import cache

from .elements import HALOGENS
from .formula import Formula
from .oxidation_states import ALKALI_METALS

Moles = Mapping[Formula, Fraction]
Atoms = defaultdict[str, Fraction]

OXYGEN = Formula({"O": 2})
NITROGEN = Formula({"N": 2})
HYDROGEN = Formula({"H": 2})
WATER = Formula({"H": 2, "O": 1})
AMMONIA = Formula({"N": 1, "H": 3})
CARBON_MONOXIDE = Formula({"C": 1, "O": 1})
CARBON_DIOXIDE = Formula({"C": 1, "O": 2})

_OXALATE = re.compile(r"C2O4|\((?:COO|CO2)\)2")


def surplus_of(reactants: Moles, products: Moles) -> Atoms:
    """The atoms that the products leave over. Negative where they are short."""
    surplus: Atoms = defaultdict(Fraction)
    for side, sign in ((reactants, 1), (products, -1)):
        for formula, moles in side.items():
            signed = sign * moles
            for symbol, amount in formula.elements.items():
                surplus[symbol] += signed * amount
    return surplus


def gases_of(reactants: Moles, solids: Moles, *, in_air: bool) -> defaultdict[Formula, Fraction]:
    """The usual gases for what the solid products leave over. O2 is negative when it is consumed.

    The first solid is the target. In air everything burns; otherwise the oxygen at hand is shared
    out, and carbon may be left.
    """
    surplus = surplus_of(reactants, solids)
    gases: defaultdict[Formula, Fraction] = defaultdict(Fraction)

    def release(most: Fraction | None = None, /, **gas: int) -> None:
        limited = [(s, n) for s, n in gas.items() if not (in_air and s == "O")]
        if not all(surplus.get(symbol) for symbol, _ in limited):
            return
        limits = [surplus[symbol] / n for symbol, n in limited]
        moles = min(limits if most is None else [most, *limits])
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
    beyond_water = surplus["O"] - surplus["H"] / 2
    if "O" in next(iter(solids)).elements and not in_air:
        release(H=2, O=1)  # at the heat that makes an oxide, organics char rather than give H2
    release(None if in_air else beyond_water - surplus["C"], C=1, O=2)
    release(C=1, O=1)
    release(H=2, O=1)
    release(S=1, O=2)
    release(nitrate, N=1, O=2)
    release(H=2, S=1)
    if not in_air:
        release(Se=1, O=2)
    for symbol in sorted(surplus.keys() - {"O"}):
        release(**{symbol: 2 if symbol in HALOGENS | {"H", "N"} else 1})
    gases[OXYGEN] += surplus["O"] / 2
    if gases[OXYGEN] < 0:
        _crack_oxalate(reactants, gases)
    return gases


@cache  # bounded: the gases above
def _molecule(*atoms: tuple[str, int]) -> Formula:
    return Formula(dict(atoms))


def _crack_oxalate(reactants: Moles, gases: defaultdict[Formula, Fraction]) -> None:
    """An oxalate gives CO and CO2 without any O2: FeC2O4 -> FeO + CO + CO2."""
    monoxide = -2 * gases[OXYGEN]
    ions = sum(moles * f.elements["C"] / 2 for f, moles in reactants.items() if is_oxalate(f))
    if monoxide <= min(ions, gases[CARBON_DIOXIDE]):
        gases[CARBON_DIOXIDE] -= monoxide
        gases[CARBON_MONOXIDE] += monoxide
        gases[OXYGEN] = Fraction()


def burn_ammonia(gases: defaultdict[Formula, Fraction], most_oxygen: Fraction) -> None:
    """4 NH3 + 3 O2 -> 2 N2 + 6 H2O, as far as both last."""
    extent = min(gases[AMMONIA] / 4, most_oxygen / 3)
    if extent > 0:
        for gas, change in ((AMMONIA, -4), (OXYGEN, -3), (NITROGEN, 2), (WATER, 6)):
            gases[gas] += change * extent


def dry_oxygen(formula: Formula) -> Fraction:
    """The oxygen that is left once ammonia and water are driven off."""
    hydrogen = formula.elements.get("H", 0) - 3 * nitrogen_by_origin(formula)[0]
    return formula.elements.get("O", 0) - hydrogen / 2


def is_oxalate(formula: Formula) -> bool:
    """Oxalic acid and its salts, by their spelling, or as C2O3 with water, ammonia or an oxide."""
    carbon = formula.elements.get("C", 0)
    if carbon < 2:
        return False
    is_salt = not formula.elements.keys() <= {"C", "H", "N", "O"}
    return bool(_OXALATE.search(str(formula))) or 2 * dry_oxygen(formula) == (3 + is_salt) * carbon


def nitrogen_by_origin(formula: Formula) -> tuple[Fraction, Fraction]:
    """The formula's nitrogen in ammonium and amines, and in nitrate."""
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
