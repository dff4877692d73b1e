"""What carries off the elements that the target does not take.

They leave as gases, or are washed out as the salt of a metathesis. Spare oxygen is given off, or
taken up by a reductant.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import product
from math import lcm
from typing import NamedTuple

from .elements import ALKALI_METALS, HALOGENS
from .formula import Formula
from .proportions import Tally
from .sources import VOLATILE_ELEMENTS, foreign_elements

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

_CATION_CHARGES = dict.fromkeys(ALKALI_METALS, 1) | dict.fromkeys(("Mg", "Ca", "Sr", "Ba", "Zn"), 2)
_DIVALENT = _CATION_CHARGES.keys() - ALKALI_METALS


class _SaltAnion(NamedTuple):
    atoms: dict[str, int]
    charge: int
    # The cations with which it makes nothing to wash out.
    shuns: Collection[str] = ()


# In the order in which they take cations. Nitrate and acetate can burn off instead.
_ANIONS = {
    "F": _SaltAnion({"F": 1}, 1, _DIVALENT),
    **{halogen: _SaltAnion({halogen: 1}, 1) for halogen in ("Cl", "Br", "I")},
    "SO4": _SaltAnion({"S": 1, "O": 4}, 2, ("Sr", "Ba")),
    "NO3": _SaltAnion({"N": 1, "O": 3}, 1, _DIVALENT),
    "CH3COO": _SaltAnion({"C": 2, "H": 3, "O": 2}, 1, _DIVALENT),
}
_AMMONIUM = "NH4"
_CATION_ATOMS = {_AMMONIUM: {"N": 1, "H": 4}}
_CHARGES = {**_CATION_CHARGES, _AMMONIUM: 1} | {name: ion.charge for name, ion in _ANIONS.items()}

NO_REDUCTANT = "the target holds no oxygen, and nothing takes it up: add C, H2 or NH3"
NEEDS_OXYGEN = "it needs O2, which an inert atmosphere lacks"

# Heat alone frees these from their oxides and nitrates.
NOBLE_METALS = frozenset({"Ag", "Au", "Hg", "Ir", "Pd", "Pt", "Rh"})

_STATES_ON_LEAVING = {"O": -2, "H": 1, **dict.fromkeys(HALOGENS, -1), **_CATION_CHARGES}


def surplus_of(reactants: Moles, products: Moles) -> _Atoms:
    """The atoms that the products leave over. Negative where they are short."""
    surplus: _Atoms = defaultdict(Fraction)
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
            as_ammonium, as_nitrate = _nitrogen_by_origin(formula)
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
    if not spare or not staying <= _CATION_CHARGES.keys() | HALOGENS | {"S"}:
        return
    if foreign := spare & (ALKALI_METALS | staying & _DIVALENT):
        # The target's own anion may be spent too: BiCl3 + 2 NaOH -> BiOCl + 2 NaCl + H2O.
        own = (HALOGENS | {"S", "Se"}).intersection(target.elements)
        readings = [(foreign, spent) for spent in dict.fromkeys((frozenset[str](), own))]
    else:
        # Or its own cation: FeCl3 + 4 NaOH -> NaFeO2 + 3 NaCl + 2 H2O.
        metals = ALKALI_METALS if "O" in target.elements else _CATION_CHARGES.keys()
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


def oxygen_demand(leaving: Collection[str], carbon_state: int, *, as_salts: bool) -> Tally:
    """Four times the O2 that a formula takes to send off its `leaving` elements."""
    states = {**_STATES_ON_LEAVING, "C": carbon_state, "S": 6 if as_salts else 4}

    def demand(formula: Formula) -> Fraction:
        ammonium, nitrate = _nitrogen_by_origin(formula) if "N" in leaving else (0, 0)
        rest = sum(n * states.get(s, 0) for s, n in formula.elements.items() if s in leaving)
        return Fraction(rest - 3 * ammonium + (5 if as_salts else 4) * nitrate)

    return demand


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
    return sum((n * _nitrogen_by_origin(f)[1] / 4 for f, n in reactants.items()), Fraction())


def oxygen_to_do_without(reactants: Moles, volatile: Collection[str]) -> Fraction:
    """The O2 that the equation in air would spend on more than oxidising the target.

    Fuels and organic anions can char instead, and nitrate can give up all its oxygen. Carbonate
    and water don't oxidise.
    """
    atoms = Fraction()
    for formula, moles in reactants.items():
        carbon, hydrogen = (formula.elements.get(symbol, 0) for symbol in "CH")
        atoms += 2 * moles * _nitrogen_by_origin(formula)[1]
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
    hydrogen = formula.elements.get("H", 0) - 3 * _nitrogen_by_origin(formula)[0]
    return formula.elements.get("O", 0) - hydrogen / 2


def _nitrogen_by_origin(formula: Formula) -> tuple[Fraction, Fraction]:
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


def _charge_of(formula: Formula, ions: Collection[str]) -> Fraction:
    return sum((_count(formula, ion) * _CHARGES[ion] for ion in ions), Fraction())


def _count(formula: Formula, ion: str) -> Fraction:
    atoms = formula.elements
    if ion in ("NO3", _AMMONIUM) and "N" in atoms and len(atoms) > 1:
        nitrate = _nitrogen_by_origin(formula)[1]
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
