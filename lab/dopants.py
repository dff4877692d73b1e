"""The equation for a target whose dopants may lack their amounts."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from fractions import Fraction

from ..chemistry.equation import Equation, Route, UnbalancedError, solve
from ..chemistry.formula import Formula
from ..chemistry.sources import VOLATILE_ELEMENTS
from ..parsers.formulas.targets import TargetReading

# Moles of a dopant, for one of the target, that stand in for an amount that is not stated.
_PLACEHOLDER = Fraction(1, 100)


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
    equation = solve(without_open_sources(precursors, target), target.formula, route)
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


def _unstated(target: TargetReading) -> frozenset[str]:
    return target.left_out_elements.difference(target.formula.elements, VOLATILE_ELEMENTS)
