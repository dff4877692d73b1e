"""Balanced reactions, in exact fractions.

`solve` writes the equation out. `balance_fault` only says whether one exists, and is much quicker.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache

from .by_products import (
    NEEDS_OXYGEN,
    NO_REDUCTANT,
    NOBLE_METALS,
    OXYGEN,
    WATER,
    gases_of,
    is_organic,
    is_reductant,
    nitrogen_by_origin,
    oxygen_to_do_without,
    uptake,
)
from .elements import ALKALI_METALS, HALOGENS
from .exchange import (
    Exchange,
    hydrolyses,
    in_solution,
    metatheses,
    own_salts,
    oxygen_demand,
    precipitations,
    reductions,
    sulfidations,
    sulfur_donors,
)
from .formula import Doped, Formula, spell_amount
from .open_equation import REDUCING_GASES, OpenEquation
from .proportions import NO_PROPORTIONS, Tally, in_order, mixture, proportions_fault
from .rounding import unrounded
from .sources import VOLATILE_ELEMENTS, for_the_host, foreign_elements, missing_elements, supplies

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
    # By-products that are no gases: salts, acids that stay in solution, spent reductants, fluxes.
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
    # These two react only where the equation needs them. A solvent is otherwise left out of it.
    solvents: Collection[Formula] = ()
    mineralisers: Collection[Formula] = ()
    # Whatever else they hold may be washed out once they are spent.
    reductants: Collection[Formula] = ()
    # Whether spare ions may stay in solution as acids, lye or nitrates.
    frees_acids: bool = True


def solve(precursors: Sequence[Formula], target: Formula, route: Route) -> Equation:
    """Of the amounts that balance, takes those that neither need O2 nor give it off.

    The equation's target differs from `target` where only its rounding stood in the way.
    """
    route = replace(route, volatile=frozenset({"O", *route.volatile}))
    choices = _reacting(
        in_order({p: p for p in precursors if p not in route.fluxes}), target, route
    )
    faults: list[str] = []
    for reacting in choices:
        faults = []
        if equation := _equation(reacting, target, route, faults):
            return _as_listed(equation, precursors, route)
    for reacting in choices:
        for meant in unrounded(reacting, target):
            if equation := _equation(reacting, meant, route, []):
                return _as_listed(equation, precursors, route)
    if not faults:
        faults.append(proportions_fault(choices[-1], target, route.volatile) or NO_PROPORTIONS)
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


def _reacting(precursors: list[Formula], target: Formula, route: Route) -> list[list[Formula]]:
    """The precursors that may take part, the likeliest choice first and the fewest last."""
    helpers = {*route.solvents, *route.mineralisers}
    if not helpers and not route.reductants:
        return [precursors]
    # A base takes up the spare anions before any acid can form.
    bases = {each for each in route.mineralisers if supplies(each).isdisjoint(target.elements)}
    idle = {each for each in route.reductants if supplies(each) - target.elements.keys()}
    left_out = [helpers - bases, helpers, helpers - {WATER}, set[Formula](), helpers | idle]
    choices = [[each for each in precursors if each not in out] for out in left_out]
    return [each for i, each in enumerate(choices) if each not in choices[:i]]


def _equation(
    precursors: Sequence[Formula], target: Formula, route: Route, faults: list[str]
) -> Equation | None:
    """That of the first reading of the recipe that has one. Adds to `faults` what it meets."""
    if missing_elements(precursors, target, exempt="HO"):
        return None
    volatile, frees_acids = route.volatile, route.frees_acids

    def first(exchanges: Iterator[Exchange], faults: list[str] = faults) -> Equation | None:
        found = (_best(precursors, target, route, each, faults) for each in exchanges)
        return next(filter(None, found), None)

    if frees_acids and (equation := first(in_solution(precursors, target, volatile), [])):
        return equation
    reductants = [each for each in precursors if each in route.reductants]
    if frees_acids and not reductants:
        equation = first(precipitations(precursors, target, volatile), [])
        # A little O2 comes of a nominal formula, as Zn0.98Al0.02O. More needs a reductant.
        if equation and 40 * equation.by_products.get(OXYGEN, 0) <= target.elements["O"]:
            return equation
    if missing_elements(precursors, target, exempt="O"):
        return None
    for equals in metatheses(precursors, target, volatile):
        found = [_best(precursors, target, route, each, faults) for each in equals]
        if rivals := [each for each in found if each]:
            return _one_of(rivals)
    equation = _by_gases(precursors, target, route, faults) or (
        first(reductions(precursors, target, volatile, reductants)) if reductants else None
    )
    if equation or not frees_acids:
        return equation
    if equation := first(hydrolyses(precursors, target, volatile)) or first(
        own_salts(precursors, target, volatile), []
    ):
        return equation
    # The donor reduces as well, by no one equation, and is used in a large excess.
    equation = first(sulfidations(precursors, target, volatile), [])
    return equation and _with_placeholders(equation, sulfur_donors(equation.reactants, target))


def _by_gases(
    precursors: Sequence[Formula], target: Formula, route: Route, faults: list[str]
) -> Equation | None:
    if foreign_elements(precursors, target, route.volatile):
        return None
    equation = _best(precursors, target, route, None, faults)
    if not (OXYGEN in equation.by_products if equation else NO_REDUCTANT in faults):
        return equation
    # More sulfur carries the oxygen off: 2 Y2O3 + 3 S -> 2 Y2O2S + SO2.
    for symbol in sorted({"S", "Se"} & target.elements.keys()):
        carriers = [p for p in precursors if p.elements.keys() - route.volatile == {symbol}]
        if "O" in target.elements:
            carriers = [p for p in precursors if p.elements.keys() == {symbol}]
        if carriers:
            burning = replace(route, volatile={symbol, *route.volatile})
            if carried := _best(precursors, target, burning, None, faults):
                return carried
    return equation


def _one_of(rivals: Sequence[Equation]) -> Equation:
    """The first, with a placeholder for each amount in which another differs."""
    first = rivals[0]
    return _with_placeholders(
        first,
        {f for f, n in first.reactants.items() for each in rivals if each.reactants.get(f) != n}
        - {OXYGEN},
    )


def _with_placeholders(equation: Equation, formulas: Collection[Formula]) -> Equation:
    adjustable, placeholders = equation.adjustable, equation.placeholders
    return replace(
        equation, adjustable=adjustable.union(formulas), placeholders=placeholders.union(formulas)
    )


def _best(
    precursors: Sequence[Formula],
    target: Formula,
    route: Route,
    exchange: Exchange | None,
    faults: list[str],
) -> Equation | None:
    with_oxygen = None
    if exchange and exchange.has_water:
        precursors = [WATER, *(each for each in precursors if each != WATER)]
    try:
        for draft in _drafts(precursors, target, route, exchange):
            try:
                equation = _finish(draft, exchange, route)
            except UnbalancedError as error:
                faults.append(str(error))
                continue
            if equation and OXYGEN not in {*equation.reactants, *equation.by_products}:
                return equation
            with_oxygen = with_oxygen or equation
    except UnbalancedError as error:
        faults.append(str(error))
    return with_oxygen


def _drafts(
    precursors: Sequence[Formula], target: Formula, route: Route, exchange: Exchange | None
) -> Iterator[OpenEquation]:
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
    if exchange and (exchange.acids or exchange.oxides):
        kept -= {"H"}  # the acid takes some
    for leaving in dict.fromkeys((frozenset(volatile - kept) | spare, frozenset(volatile) | spare)):
        sources, problem = mixture(precursors, target, leaving)
        if not (solution := problem.amounts()):
            continue
        # O2 that is listed is the atmosphere's.
        additives = [p for p in precursors if p not in sources and p.elements.keys() != {"O"}]
        additives = [additive for additive in additives if additive not in fixed]
        choices = _conditions(target, leaving, exchange) if solution[1] else []
        split = {sources[i] for i in solution[1]}
        # With a reductant at hand, doing without it is one choice among others.
        able = {
            p for p in precursors if split and is_reductant(p) and p.elements.keys() <= volatile
        }
        # The oxygen of nitrates, and that which organics burn, is no reason for a split.
        is_arbitrary = bool(able - REDUCING_GASES) or any(
            split and not exchange and (nitrogen_by_origin(p)[1] or is_organic(p)) for p in sources
        )
        for conserved in (*choices, ()):
            found = mixture(precursors, target, leaving, conserved)[1] if conserved else problem
            if chosen := found.amounts() if conserved else solution:
                yield OpenEquation(
                    target,
                    dict(zip(sources, chosen[0], strict=True)) | fixed,
                    additives,
                    fixed,
                    route.reductants,
                    volatile,
                    leaving,
                    route.inert,
                    split,
                    adjustable=set(split if able else ()),
                    placeholders={*split} if is_arbitrary else {sources[i] for i in chosen[1]},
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


def _finish(draft: OpenEquation, exchange: Exchange | None, route: Route) -> Equation | None:
    target = draft.target
    if not draft.settle(exchange):
        return None
    if draft.fixed and (lacking := draft.lacking()):
        raise UnbalancedError(f"the ratio gives too little {', '.join(lacking)}")
    if route.inert and "O" in target.elements:
        in_air = -gases_of(draft.reactants, draft.solids, in_air=True)[OXYGEN]
        if in_air > oxygen_to_do_without(draft.reactants, route.volatile) + draft.hydride_oxygen:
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
        {**draft.salts, **{g: n + draft.salts.get(g, 0) for g, n in gases.items() if n > 0}},
        placeholders | draft.adjustable.intersection(reactants),
        placeholders,
        frozenset(salt for salt in draft.salts if not salt.elements.keys() <= HALOGENS | {"H"}),
    )


def _may_shed_oxygen(target: Formula, route: Route) -> bool:
    is_only_gas = len(route.volatile) == 1
    symbols = target.elements.keys()
    return "O" in symbols or symbols <= NOBLE_METALS or is_only_gas or route.sheds_oxygen


def _as_listed(equation: Equation, precursors: Sequence[Formula], route: Route) -> Equation:
    """With what only passes through on both sides, and the reactants in the recipe's order."""
    helpers = {*route.solvents, *route.mineralisers}
    # What the equation takes of these is only the least that will do.
    unset = {p for p in helpers if p in equation.reactants and p not in route.ratios}
    passing = {*route.fluxes, *route.mineralisers, *route.ratios.keys() & helpers}
    fluxes = {
        p: route.ratios.get(p, Fraction(1))
        for p in precursors
        if p in passing and p not in equation.reactants
    }
    moles = {**equation.reactants, **fluxes}
    order = (*(p for p in precursors if p != OXYGEN), WATER, OXYGEN)
    formed = equation.by_products
    unset |= fluxes.keys() - route.ratios.keys()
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
    route = Route(volatile, frees_acids=False)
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
    faults: list[str] = []
    equation = _equation(in_order(set(compounds)), target, route, faults)
    return not equation and faults[:1] == [NO_REDUCTANT]


@lru_cache(maxsize=8192)
def _room_for_oxygen(formula: Formula) -> float:
    return sum(_CARRIES.get(symbol, 0) * float(n) for symbol, n in formula.elements.items())
