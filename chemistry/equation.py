"""Balanced reactions, in exact fractions.

`solve` writes the equation out. `balance_fault` only says whether one exists, and is much quicker.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from itertools import product

from .by_products import (
    AMMONIA,
    CARBON_MONOXIDE,
    HYDROGEN,
    NEEDS_OXYGEN,
    NO_REDUCTANT,
    NOBLE_METALS,
    OXYGEN,
    Exchange,
    Moles,
    burn_ammonia,
    exchanges,
    gases_of,
    is_ammonia,
    is_oxalate,
    is_reductant,
    moles_to_reduce,
    oxygen_demand,
    oxygen_of_nitrates,
    oxygen_to_do_without,
    surplus_of,
    uptake,
)
from .elements import ALKALI_METALS
from .formula import Doped, Formula, spell_amount
from .proportions import NO_PROPORTIONS, Tally, in_order, mixture, proportions_fault
from .sources import VOLATILE_ELEMENTS, for_the_host, foreign_elements, missing_elements

# With nothing to reduce, these are the atmosphere and take no part.
_REDUCING_GASES = frozenset({HYDROGEN, AMMONIA, CARBON_MONOXIDE})

_ALKALI_LEFT = "an alkali metal is left over, and forms no salt"

# The most oxygen that an atom can carry off in a gas.
_CARRIES = {"O": -1, "H": 0.5, "C": 2, "N": 2, "S": 2, "Se": 2}


class UnbalancedError(Exception):
    """No equation exists. The message says why."""


@dataclass(frozen=True)
class Equation:
    """Moles on each side, for one mole of the target."""

    reactants: Mapping[Formula, Fraction]
    target: Formula
    by_products: Mapping[Formula, Fraction]
    # Reactants whose amount is a choice: fuels, reductants, and two sources of one element.
    adjustable: frozenset[Formula]
    # Those among them whose amount has no chemical reason at all.
    placeholders: frozenset[Formula] = frozenset()
    # By-products that are no gases: the salts of a metathesis, and fluxes.
    washed_out: frozenset[Formula] = frozenset()

    def names_of(self, formulas: Collection[Formula]) -> list[str]:
        """In the equation's order."""
        return [str(each) for each in {**self.reactants, **self.by_products} if each in formulas]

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


@dataclass(frozen=True)
class Route:
    """What a recipe says besides its precursors."""

    volatile: Collection[str] = VOLATILE_ELEMENTS
    # Precursors that come out as they went in.
    fluxes: Collection[Formula] = ()
    # Moles of a fuel, a reductant or a flux for one mole of the target.
    ratios: Mapping[Formula, Fraction] = field(default_factory=dict)
    inert: bool = False
    # Let an oxygen-free target shed O2, so that the energy of that can be judged.
    sheds_oxygen: bool = False


def solve(precursors: Sequence[Formula], target: Formula, route: Route) -> Equation:
    """Of the amounts that balance, takes those that neither need O2 nor give it off."""
    route = replace(route, volatile=frozenset({"O", *route.volatile}))
    reacting = in_order({p: p for p in precursors if p not in route.fluxes})
    faults: list[str] = []
    with_oxygen = None
    for equation in _equations(reacting, target, route, faults):
        if OXYGEN not in equation.reactants and OXYGEN not in equation.by_products:
            return _as_listed(equation, precursors, route)
        with_oxygen = with_oxygen or equation
    if with_oxygen:
        return _as_listed(with_oxygen, precursors, route)
    faults.append(proportions_fault(reacting, target, route.volatile) or NO_PROPORTIONS)
    raise UnbalancedError(faults[0])


def balance_fault(
    precursors: Collection[Formula], target: Formula, volatile: Collection[str] = VOLATILE_ELEMENTS
) -> str | None:
    """Why no reaction balances, or None if one does."""
    volatile = {"O", *volatile}
    if (
        not isinstance(target, Doped)
        or missing_elements(precursors, target, "O")
        or foreign_elements(precursors, target, volatile)
    ):
        return _fault(precursors, target, volatile)
    # The fluoride of EuF3 has its place in CaF2:Eu, though the formula gives it none.
    fault = _fault(for_the_host(precursors, target), target.host, volatile)
    return fault and _fault(precursors, target, volatile) and fault


@dataclass
class _OpenEquation:
    """An equation that lacks the amounts of its bases, reductants, fuels and solvents.

    No metal of the target sets those. The steps that do run in the order in which they stand here.
    """

    target: Formula
    reactants: dict[Formula, Fraction]
    # Precursors whose amount is still open, and those whose amount the user set.
    additives: Sequence[Formula]
    fixed: Collection[Formula]
    volatile: Collection[str]
    inert: bool
    adjustable: set[Formula]
    placeholders: set[Formula]
    salts: Moles = field(default_factory=dict)
    is_reduced_by_ammonia: bool = False

    def supply(self) -> None:
        """Additives make up for what the sources lack: the N of a nitride, the C of a carbide."""
        for additive in self.additives:
            surplus = surplus_of(self.reactants, self.solids)
            needed = (-surplus[s] / n for s, n in additive.elements.items() if s != "O")
            self.reactants[additive] = self.reactants.get(additive, 0) + max([Fraction(), *needed])

    def form_salts(self, exchange: Exchange) -> bool:
        """Add the base, or the acid, that pairs up the spare ions. Whether they all are."""
        carriers = [each for each in self.additives if exchange.elements & each.elements.keys()]
        bases = [each for each in self.additives if exchange.charge(each) > 0]
        tally = exchange.charge if bases else exchange.charge_over_bound
        bases = bases or [each for each in carriers if tally(each) > 0]
        acids = [each for each in self.additives if tally(each) < 0]
        for acid in acids if bases else ():
            if acid in carriers and not self.reactants[acid]:  # a solvent, to be neutralised too
                self.reactants[acid] = Fraction(1)
                self.placeholders.update((acid, *bases))
        if not bases and not acids and self._total(exchange.charge) > 0:
            tally = exchange.charge
            acids = [each for each in self.additives if tally(each) < 0]
        charge = self._total(tally)
        partners = acids if charge > 0 else bases
        for partner in partners:
            self.reactants[partner] -= charge / tally(partner) / len(partners)
        if len(partners) > 1:
            self.placeholders.update(partners)
        self.salts = exchange.salts(self.reactants, self.target)
        # A salt that only passes through is a flux, or a mistake.
        if not self.salts or not all(self.reactants[each] for each in carriers):
            return False
        self.additives = [each for each in self.additives if each not in carriers]
        self.supply()  # NH3 needs water to form NH4Cl
        return not self.lacking()

    def _total(self, tally: Tally) -> Fraction:
        return sum((n * tally(f) for f, n in self.reactants.items()), -Fraction(tally(self.target)))

    def reduce(self) -> None:
        """One reductant takes up the oxygen that would leave as O2."""
        able = [
            each
            for each in self.reactants
            if each.elements.keys() <= set(self.volatile) and each not in self.fixed
            if uptake(each) > 0 and (is_reductant(each) or not self._is_in_air)
        ]
        if not able:
            return
        gases = self.gases()
        # Ammonia beside nitrates is there to precipitate them, and so may oxalic acid be.
        is_needed = "O" not in self.target.elements or gases[OXYGEN] > oxygen_of_nitrates(
            self.reactants
        )
        able = [each for each in able if is_needed or not is_ammonia(each)]
        if gases[OXYGEN] <= 0 or not able:
            return
        # What is weighed in acts before the gas that flows over it.
        reductant = min(able, key=lambda each: (not is_reductant(each), each in _REDUCING_GASES))
        self.reactants[reductant] += moles_to_reduce(reductant, gases, self.target)
        self.is_reduced_by_ammonia = "N" in reductant.elements and not is_oxalate(reductant)
        self.adjustable.add(reductant)
        self.placeholders.discard(reductant)
        if not is_needed:
            self.placeholders.add(reductant)

    def stand_in_for_the_rest(self) -> None:
        """Nothing sets the amount of a fuel or a solvent, so each gets one mole."""
        for additive in self.additives:
            is_oxidant = uptake(additive) < 0 and "O" not in self.target.elements
            if not (self.reactants[additive] or is_oxidant or additive in _REDUCING_GASES):
                self.reactants[additive] = Fraction(1)
                self.placeholders.add(additive)

    def final_gases(self) -> defaultdict[Formula, Fraction]:
        gases = self.gases()
        if gases[OXYGEN] > 0 and gases[AMMONIA]:
            takes_all = self.is_reduced_by_ammonia or "O" not in self.target.elements
            spared = 0 if takes_all else oxygen_of_nitrates(self.reactants)
            burn_ammonia(gases, gases[OXYGEN] - spared)
        # Water or an inert gas that comes out as it went in takes no part.
        for gas, formula in product(gases, self.reactants):
            if gas.elements == formula.elements and formula not in self.fixed:
                common = min(self.reactants[formula], gases[gas])
                self.reactants[formula] -= common
                gases[gas] -= common
        return gases

    def gases(self) -> defaultdict[Formula, Fraction]:
        return gases_of(self.reactants, self.solids, in_air=self._is_in_air)

    def lacking(self) -> list[str]:
        """The elements, oxygen aside, of which the products hold more than the reactants."""
        surplus = surplus_of(self.reactants, self.solids)
        return sorted(symbol for symbol, n in surplus.items() if n < 0 and symbol != "O")

    @property
    def solids(self) -> Moles:
        return {self.target: Fraction(1), **self.salts}

    @property
    def _is_in_air(self) -> bool:
        return "O" in self.target.elements and not self.inert


def _equations(
    precursors: Sequence[Formula], target: Formula, route: Route, faults: list[str]
) -> Iterator[Equation]:
    """Those of the first reading of the recipe that has any."""
    if missing_elements(precursors, target, exempt="O"):
        return
    for exchange, volatile in _readings(precursors, target, route, faults):
        is_found = False
        for draft in _drafts(precursors, target, replace(route, volatile=volatile), exchange):
            try:
                equation = _finish(draft, exchange, route)
            except UnbalancedError as error:
                faults.append(str(error))
            else:
                if equation:
                    is_found = True
                    yield equation
        if is_found:
            return


def _readings(
    precursors: Sequence[Formula], target: Formula, route: Route, faults: list[str]
) -> Iterator[tuple[Exchange | None, frozenset[str]]]:
    """The salt, if any, and the elements that may leave. `faults` are those met so far."""
    volatile = frozenset(route.volatile)
    for exchange in exchanges(precursors, target, volatile):
        yield exchange, volatile
    if any(p.elements.keys() - volatile - target.elements.keys() for p in precursors):
        return
    yield None, volatile
    # More sulfur can carry the oxygen off: 2 ZnO + 3 S -> 2 ZnS + SO2.
    if NO_REDUCTANT in faults:
        for symbol in sorted({"S", "Se"} & target.elements.keys() - volatile):
            if any(p.elements.keys() - volatile == {symbol} for p in precursors):
                yield None, volatile | {symbol}


def _drafts(
    precursors: Sequence[Formula], target: Formula, route: Route, exchange: Exchange | None
) -> Iterator[_OpenEquation]:
    """Amounts of the sources, each with what is left to settle."""
    volatile, spare = set(route.volatile), exchange.elements if exchange else frozenset()
    fixed = {p: route.ratios[p] for p in precursors if p in route.ratios}
    for formula in fixed:
        if not formula.elements.keys() <= volatile:
            raise UnbalancedError(
                f"the target sets the amount of {formula}: give it an excess, not a ratio"
            )
    # Lose as little as possible: Ti + TiC for Ti2C burns no carbon.
    kept = target.elements.keys() - {"O"}.union(*(formula.elements for formula in fixed))
    for leaving in dict.fromkeys((frozenset(volatile - kept) | spare, frozenset(volatile) | spare)):
        sources, problem = mixture(precursors, target, leaving)
        solution = problem.amounts()
        if not solution or (exchange and not any(map(exchange.holds_ions, sources))):
            continue
        # O2 that is listed is the atmosphere's.
        additives = [p for p in precursors if p not in sources and p.elements.keys() != {"O"}]
        additives = [additive for additive in additives if additive not in fixed]
        has_reductant = any(is_reductant(p) and p.elements.keys() <= volatile for p in precursors)
        choices = _conditions(target, leaving, exchange) if solution[1] else []
        for conserved in (*choices, ()):
            found = mixture(precursors, target, leaving, conserved)[1] if conserved else problem
            if chosen := found.amounts() if conserved else solution:
                amounts = dict(zip(sources, chosen[0], strict=True)) | fixed
                free = {sources[i] for i in chosen[1]}
                # With a reductant at hand, doing without it is one choice among others.
                was_free = {sources[i] for i in solution[1] if has_reductant}
                yield _OpenEquation(
                    target, amounts, additives, fixed, volatile, route.inert, was_free, free
                )


def _conditions(
    target: Formula, leaving: Collection[str], exchange: Exchange | None
) -> list[list[Tally]]:
    """What to hold to where amounts can be chosen: no O2, and ions that pair up, best first."""
    oxygen = [
        [oxygen_demand(leaving, carbon_state, as_salts=exchange is not None)]
        for carbon_state in ((4,) if "O" in target.elements else (2, 4))
    ]
    ions: list[list[Tally]] = [[exchange.charge], [exchange.charge_over_bound]] if exchange else []
    return [*(first + second for first in oxygen for second in ions), *oxygen, *ions]


def _finish(draft: _OpenEquation, exchange: Exchange | None, route: Route) -> Equation | None:
    target = draft.target
    draft.supply()
    if exchange and not draft.form_salts(exchange):
        return None
    draft.reduce()
    draft.stand_in_for_the_rest()
    if draft.fixed and (lacking := draft.lacking()):
        raise UnbalancedError(f"the ratio gives too little {', '.join(lacking)}")
    if route.inert and "O" in target.elements:
        in_air = -gases_of(draft.reactants, draft.solids, in_air=True)[OXYGEN]
        if in_air > oxygen_to_do_without(draft.reactants, route.volatile):
            raise UnbalancedError(NEEDS_OXYGEN)
    gases = draft.final_gases()
    if gases[OXYGEN] < 0 and route.inert:
        raise UnbalancedError(NEEDS_OXYGEN)
    if gases[OXYGEN] > 0 and not _may_shed_oxygen(target, route):
        raise UnbalancedError(NO_REDUCTANT)
    if any(n and gas.elements.keys() <= ALKALI_METALS for gas, n in gases.items()):
        raise UnbalancedError(_ALKALI_LEFT)
    reactants = {formula: moles for formula, moles in draft.reactants.items() if moles}
    if gases[OXYGEN] < 0:
        reactants[OXYGEN] = -gases[OXYGEN]
    placeholders = frozenset(draft.placeholders.intersection(reactants))
    return Equation(
        reactants,
        target,
        {**draft.salts, **{gas: moles for gas, moles in gases.items() if moles > 0}},
        placeholders | draft.adjustable.intersection(reactants),
        placeholders,
        frozenset(draft.salts),
    )


def _may_shed_oxygen(target: Formula, route: Route) -> bool:
    is_only_gas = len(route.volatile) == 1
    symbols = target.elements.keys()
    return "O" in symbols or symbols <= NOBLE_METALS or is_only_gas or route.sheds_oxygen


def _as_listed(equation: Equation, precursors: Sequence[Formula], route: Route) -> Equation:
    """With the fluxes on both sides, and the reactants in the recipe's order."""
    fluxes = {p: route.ratios.get(p, Fraction(1)) for p in precursors if p in route.fluxes}
    unset = frozenset(fluxes.keys() - route.ratios.keys())
    moles = {**equation.reactants, **fluxes}
    order = (*(p for p in precursors if p != OXYGEN), OXYGEN)
    formed = equation.by_products
    return Equation(
        {formula: moles[formula] for formula in order if formula in moles},
        equation.target,
        {**formed, **{flux: n + formed.get(flux, 0) for flux, n in fluxes.items()}},
        equation.adjustable | unset,
        equation.placeholders | unset,
        equation.washed_out.union(fluxes),
    )


def _fault(precursors: Collection[Formula], target: Formula, volatile: set[str]) -> str | None:
    fault = proportions_fault(precursors, target, volatile)
    if fault or "O" in target.elements:
        return fault
    return NO_REDUCTANT if _strands_oxygen(precursors, target, volatile) else None


def _strands_oxygen(precursors: Collection[Formula], target: Formula, volatile: set[str]) -> bool:
    """Whether an oxygen-free target leaves oxygen with nowhere to go."""
    compounds = [each for each in precursors if each.elements.keys() != {"O"}]
    route = Route(volatile)
    if not any("O" in each.elements for each in compounds) or _may_shed_oxygen(target, route):
        return False
    # Most sets are settled without their amounts, which cost ten times as much.
    if any(each.elements.keys() <= volatile and uptake(each) > 0 for each in compounds):
        return False
    # More sulfur or selenium can always carry it off.
    if any(each.elements.keys() in ({"S"}, {"Se"}) for each in compounds):
        return False
    room = {each: _room_for_oxygen(each) for each in compounds}
    is_brought = any(n < -1e-9 and each.elements.keys() - volatile for each, n in room.items())
    if is_brought and max(room.values()) <= 0 and volatile.isdisjoint(ALKALI_METALS):
        return True
    try:
        solve(compounds, target, route)
    except UnbalancedError as error:
        return str(error) == NO_REDUCTANT
    return False


@lru_cache(maxsize=8192)
def _room_for_oxygen(formula: Formula) -> float:
    return sum(_CARRIES.get(symbol, 0) * float(n) for symbol, n in formula.elements.items())
