"""Writes out a balanced reaction, in exact fractions."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from .formula import Formula, spell_amount
from .oxidation_states import HALOGENS
from .reaction import balance_fault, mixture
from .sources import VOLATILE_ELEMENTS

OXYGEN = Formula({"O": 2})
_CARBON_MONOXIDE = Formula({"C": 1, "O": 1})
_CARBON_DIOXIDE = Formula({"C": 1, "O": 2})


@dataclass(frozen=True)
class Equation:
    """Moles on each side, for one mole of the target."""

    reactants: Mapping[Formula, Fraction]
    target: Formula
    by_products: Mapping[Formula, Fraction]
    # Reactants whose amount is a choice: fuels, reductants, and two sources of one element.
    adjustable: frozenset[Formula]

    def __str__(self) -> str:
        products = [(self.target, Fraction(1)), *self.by_products.items()]
        left, right = (
            " + ".join(str(f) if n == 1 else f"{spell_amount(n)} {f}" for f, n in side)
            for side in (self.reactants.items(), products)
        )
        if self.target.unknown_water:
            left += " + x H2O"
        if any(formula.unknown_water for formula in self.reactants):
            right += " + x H2O"
        return f"{left} -> {right}"


def balance(
    precursors: Sequence[Formula], target: Formula, volatile: Collection[str] = VOLATILE_ELEMENTS
) -> Equation | None:
    """The equation, or None if there is none."""
    precursors = list(dict.fromkeys(precursors))
    volatile = {"O", *volatile}
    if balance_fault(precursors, target, volatile):
        return None
    # Where amounts can be chosen, lose as little as possible: Fe + Fe2O3 for FeO needs no O2, and
    # Ti + TiC for Ti2C burns no carbon.
    choices: list[Collection[str]] = [{"O"} | volatile - target.elements.keys(), volatile]
    if all(p.elements.keys() <= target.elements.keys() for p in precursors):
        choices.insert(0, ())
    for leaving in choices:
        sources, problem = mixture(precursors, target, leaving)
        if solution := problem.amounts():
            amounts = dict(zip(sources, solution[0], strict=True))
            adjustable = {sources[i] for i in solution[1]}
            return _equation(precursors, amounts, target, adjustable, volatile)
    return None


def _equation(
    precursors: Sequence[Formula],
    amounts: Mapping[Formula, Fraction],
    target: Formula,
    adjustable: set[Formula],
    volatile: set[str],
) -> Equation:
    reactants = dict(amounts)
    additives = [p for p in precursors if p not in amounts and p != OXYGEN]
    for additive in additives:
        surplus = _surplus(reactants, target)
        needed = (-surplus[s] / n for s, n in additive.elements.items() if s != "O")
        reactants[additive] = max([Fraction(), *needed])
    for reductant in (p for p in reactants if _is_reductant(p) and p.elements.keys() <= volatile):
        if further := _moles_to_reduce(reductant, reactants, target):
            reactants[reductant] += further
            adjustable.add(reductant)
    for additive in additives:
        if not reactants[additive]:  # nothing sets the amount of a fuel or a solvent
            reactants[additive] = Fraction(1)
            adjustable.add(additive)
    gases = _gases(reactants, target)
    # Water or an inert gas that comes out as it went in takes no part.
    for additive in additives:
        common = min(reactants[additive], gases[additive])
        reactants[additive] -= common
        gases[additive] -= common
    ordered = {p: reactants[p] for p in precursors if reactants.get(p)}
    if gases[OXYGEN] < 0:
        ordered[OXYGEN] = -gases[OXYGEN]
    by_products = {gas: n for gas, n in gases.items() if n > 0}
    return Equation(ordered, target, by_products, frozenset(adjustable.intersection(ordered)))


def _is_reductant(formula: Formula) -> bool:
    return formula == _CARBON_MONOXIDE or formula.elements.keys() <= {"C", "H"}


def _moles_to_reduce(
    reductant: Formula, reactants: Mapping[Formula, Fraction], target: Formula
) -> Fraction:
    """The further moles that take up the oxygen which would otherwise leave as O2."""
    gases = _gases(reactants, target)
    if gases[OXYGEN] <= 0:
        return Fraction()
    carbon, hydrogen, oxygen = (reductant.elements.get(symbol, 0) for symbol in "CHO")
    spare, taken = 2 * gases[OXYGEN], Fraction(hydrogen) / 2 - oxygen
    # Carbon that strips an oxide bare leaves as CO: SiO2 + 3 C -> SiC + 2 CO.
    if carbon and not oxygen and "O" not in target.elements:
        return (spare + gases[_CARBON_DIOXIDE]) / (taken + carbon)
    return spare / (taken + 2 * carbon)


def _surplus(reactants: Mapping[Formula, Fraction], target: Formula) -> defaultdict[str, Fraction]:
    surplus: defaultdict[str, Fraction] = defaultdict(Fraction)
    for formula, moles in (*reactants.items(), (target, Fraction(-1))):
        for symbol, amount in formula.elements.items():
            surplus[symbol] += moles * amount
    return surplus


def _gases(
    reactants: Mapping[Formula, Fraction], target: Formula
) -> defaultdict[Formula, Fraction]:
    """The usual gases for what the target does not take. O2 is negative when it is consumed."""
    surplus = _surplus(reactants, target)
    gases: defaultdict[Formula, Fraction] = defaultdict(Fraction)
    # An oxide is made in air; for anything else, O2 is a last resort.
    unlimited = "O" if "O" in target.elements else None

    def release(gas: Mapping[str, int], most: Fraction | None = None) -> None:
        limits = [surplus[symbol] / n for symbol, n in gas.items() if symbol != unlimited]
        moles = min(limits if most is None else [most, *limits])
        if moles > 0:
            gases[Formula(gas)] += moles
            for symbol, n in gas.items():
                surplus[symbol] -= moles * n

    ammonium, nitrate = _nitrogen_by_origin(reactants)
    for halogen in sorted(HALOGENS):
        release({"H": 1, halogen: 1})
    release({"N": 1, "H": 3}, ammonium)
    beyond_water_and_monoxide = surplus["O"] - surplus["H"] / 2 - surplus["C"]
    release({"C": 1, "O": 2}, None if unlimited else beyond_water_and_monoxide)
    release({"C": 1, "O": 1})
    release({"H": 2, "O": 1})
    release({"S": 1, "O": 2})
    release({"N": 1, "O": 2}, nitrate)
    release({"H": 2, "S": 1})
    unlimited = "O"
    release({"C": 1, "O": 2})
    for symbol in sorted(surplus.keys() - {"O"}):
        release({symbol: 2 if symbol in HALOGENS | {"H", "N"} else 1})
    gases[OXYGEN] += surplus["O"] / 2
    return gases


def _nitrogen_by_origin(reactants: Mapping[Formula, Fraction]) -> tuple[Fraction, Fraction]:
    """Moles of nitrogen that come in ammonium salts and amines, and in nitrates."""
    ammonium = nitrate = Fraction()
    for formula, moles in reactants.items():
        nitrogen, hydrogen, oxygen = (formula.elements.get(symbol, 0) for symbol in "NHO")
        # Water aside, nitrate has three oxygens a nitrogen, and ammonium five fewer. Other anions'
        # oxygen can hide that, as in (NH4)6H2W12O40, so the spelling has the first word.
        shortfall = 3 * nitrogen - oxygen + Fraction(hydrogen) / 2
        if "NH4" in str(formula) and "NO3" in str(formula):
            ammonium += moles * shortfall / 5
            nitrate += moles * (nitrogen - shortfall / 5)
        elif "NH4" in str(formula) or (hydrogen >= 2 * nitrogen and shortfall > 0):
            ammonium += moles * nitrogen
        elif oxygen >= 2 * nitrogen:
            nitrate += moles * nitrogen
        elif hydrogen:  # melamine
            ammonium += moles * nitrogen
    return ammonium, nitrate
