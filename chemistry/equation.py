"""Writes out a balanced reaction, in exact fractions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from .additives import Draft
from .formula import Formula, spell_amount
from .gases import OXYGEN, gases_of
from .oxidation_states import ALKALI_METALS
from .proportions import NO_PROPORTIONS, Tally, in_order, mixture, proportions_fault
from .redox import (
    NEEDS_OXYGEN,
    NO_REDUCTANT,
    NOBLE_METALS,
    is_reductant,
    oxygen_demand,
    oxygen_to_do_without,
)
from .salts import Exchange, exchanges
from .sources import VOLATILE_ELEMENTS, missing_elements

_ALKALI_LEFT = "an alkali metal is left over, and forms no salt"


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


def balance(
    precursors: Sequence[Formula], target: Formula, volatile: Collection[str] = VOLATILE_ELEMENTS
) -> Equation | None:
    """The equation, or None if there is none."""
    try:
        return solve(precursors, target, Route(volatile))
    except UnbalancedError:
        return None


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
) -> Iterator[Draft]:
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
                yield Draft(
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


def _finish(draft: Draft, exchange: Exchange | None, route: Route) -> Equation | None:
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
    if gases[OXYGEN] > 0 and not may_shed_oxygen(target, route):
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


def may_shed_oxygen(target: Formula, route: Route) -> bool:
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
