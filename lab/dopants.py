"""The equation for a target whose dopants may lack their amounts, or bring a foreign anion."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from ..chemistry.by_products import Moles, surplus_of
from ..chemistry.elements import HALOGENS, NONMETALS
from ..chemistry.equation import Equation, Route, UnbalancedError, solve
from ..chemistry.formula import Amount, Formula
from ..chemistry.proportions import mixture
from ..chemistry.rounding import in_decimals
from ..chemistry.sites import residue
from ..chemistry.sources import VOLATILE_ELEMENTS, supplies
from ..parsers.formulas.targets import TargetReading

# Moles of a dopant, for one of the target, that stand in for an amount that is not stated.
_PLACEHOLDER = Fraction(1, 100)

_ANIONS = HALOGENS | {"N", "O", "S", "Se", "Te"}
# The most that a dopant's source may bring, as a share of the host's anions.
_TRACE = Fraction(1, 10)
# In a formula that is written out, a metal with at most this share of the cations is a dopant.
_DOPANT_SHARE = Fraction(1, 20)


def without_open_sources(precursors: Iterable[Formula], target: TargetReading) -> list[Formula]:
    """The precursors whose amounts the target sets: all but the sources of unstated dopants."""
    unstated = _unstated(target)
    return [each for each in precursors if unstated.isdisjoint(each.elements)]


def solve_doped(precursors: Collection[Formula], target: TargetReading, route: Route) -> Equation:
    """The source of an unstated dopant is a placeholder.

    It stands on both sides, as an additive does, so that no other amount rests on it.
    """
    unstated = _unstated(target)
    if missing := sorted(unstated.difference(*(each.elements for each in precursors))):
        raise UnbalancedError(f"no source of {', '.join(missing)}")
    weighed = without_open_sources(precursors, target)
    try:
        equation = solve(weighed, target.formula, route)
    except UnbalancedError as error:
        try:
            equation = _with_traces(weighed, target, route)
        except UnbalancedError:
            raise error from None
    added = {
        each: _PLACEHOLDER / max(each.elements[symbol] for symbol in brought)
        for each in precursors
        if (brought := unstated.intersection(each.elements))
    }
    if not added:
        return equation
    moles = {**equation.reactants, **added}
    return replace(
        equation,
        reactants={each: moles[each] for each in (*precursors, *moles) if each in moles},
        by_products={**added, **equation.by_products},
        adjustable=equation.adjustable.union(added),
        placeholders=equation.placeholders.union(added),
    )


def change_note(equation: Equation, asked: Formula) -> str:
    """Why the equation's target differs from the one that was asked for."""
    weighed = equation.target
    traces = [s for s, n in weighed.elements.items() if n > asked.elements.get(s, 0)]
    if traces and _cations(weighed) == _cations(asked):
        return (
            f"the dopant's source brings a trace of {' and '.join(traces)}, so the cations are"
            f" weighed, as {weighed}"
        )
    return f"the target's amounts are taken as rounded, and it is weighed as {weighed}"


def _with_traces(precursors: Sequence[Formula], target: TargetReading, route: Route) -> Equation:
    """The dopants' sources keep their anions: 0.99 CaS + 0.005 Eu2O3 -> Ca0.99Eu0.01S0.99O0.015."""
    amounts, dopants = target.formula.elements, _dopants(target)
    sources = {each: [p for p in precursors if each in p.elements] for each in sorted(dopants)}
    if not sources or any(len(each) != 1 for each in sources.values()):
        raise UnbalancedError
    parts = []
    for symbol, (source,) in sources.items():
        if supplies(source) - _ANIONS != {symbol}:
            raise UnbalancedError
        left = residue(source, symbol)
        moles = Fraction(amounts[symbol]) / left.elements[symbol]
        parts.append((solve([source], left, Route(inert=route.inert)), moles))
    others = [each for each in precursors if dopants.isdisjoint(each.elements)]
    host = solve(others, _host(others, target.formula, dopants, route), route)
    parts.append((host, Fraction(1)))

    def total(sides: Iterable[Moles]) -> dict[Formula, Fraction]:
        summed: dict[Formula, Fraction] = {}
        for side, (_, moles) in zip(sides, parts, strict=True):
            summed |= {each: summed.get(each, 0) + moles * n for each, n in side.items()}
        return summed

    reactants = total(each.reactants for each, _ in parts)
    by_products = total(each.by_products for each, _ in parts)
    made = {s: n for s, n in surplus_of(reactants, by_products).items() if n}
    brought = sum(n - amounts.get(s, 0) for s, n in made.items() if n > amounts.get(s, 0))
    if not 0 < brought <= _TRACE * sum(n for s, n in amounts.items() if s in _ANIONS):
        raise UnbalancedError
    return replace(
        host,
        reactants={
            each: reactants[each] for each in (*precursors, *reactants) if each in reactants
        },
        target=in_decimals({s: made[s] for s in (*amounts, *sorted(made)) if s in made}),
        by_products=by_products,
    )


def _dopants(target: TargetReading) -> set[str]:
    cations = _cations(target.formula)
    dopants = {each.symbol for each in target.dopants if each.amount} & cations.keys()
    if "O" not in target.formula.elements:
        most = _DOPANT_SHARE * sum(cations.values())
        dopants |= {s for s, n in cations.items() if n % 1 and n <= most} - NONMETALS
    return dopants


def _host(
    precursors: Sequence[Formula], target: Formula, dopants: Collection[str], route: Route
) -> Formula:
    """The target without its dopants, and without the anions that would have come with them."""
    amounts = {s: n for s, n in target.elements.items() if s not in dopants}
    cations = {s: n for s, n in amounts.items() if s not in _ANIONS}
    if cations.keys() <= set(route.volatile):
        raise UnbalancedError
    reacting = [each for each in precursors if each not in route.fluxes]
    sources, problem = mixture(reacting, Formula(cations), {*route.volatile, *_ANIONS})
    if solution := problem.amounts():
        held = surplus_of(dict(zip(sources, solution[0], strict=True)), {})
        # No dopant comes with more than four anions.
        most = 4 * sum(target.elements[each] for each in dopants)
        amounts |= {s: held[s] for s, n in amounts.items() if held[s] and 0 < n - held[s] <= most}
    return Formula(amounts)


def _cations(formula: Formula) -> dict[str, Amount]:
    return {symbol: n for symbol, n in formula.elements.items() if symbol not in _ANIONS}


def _unstated(target: TargetReading) -> frozenset[str]:
    return target.left_out_elements.difference(target.formula.elements, VOLATILE_ELEMENTS)
