"""A balanced reaction: every precursor consumed, and only gases leaving."""

from collections.abc import Collection
from functools import lru_cache

from .doped import Doped, for_the_host
from .equation import Route, UnbalancedError, may_shed_oxygen, solve
from .formula import Formula
from .oxidation_states import ALKALI_METALS
from .proportions import proportions_fault
from .redox import NO_REDUCTANT, uptake
from .sources import VOLATILE_ELEMENTS, foreign_elements, missing_elements

# The most oxygen that an atom can carry off in a gas.
_CARRIES = {"O": -1, "H": 0.5, "C": 2, "N": 2, "S": 2, "Se": 2}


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


def _fault(precursors: Collection[Formula], target: Formula, volatile: set[str]) -> str | None:
    fault = proportions_fault(precursors, target, volatile)
    if fault or "O" in target.elements:
        return fault
    return NO_REDUCTANT if _strands_oxygen(precursors, target, volatile) else None


def _strands_oxygen(precursors: Collection[Formula], target: Formula, volatile: set[str]) -> bool:
    """Whether an oxygen-free target leaves oxygen with nowhere to go."""
    compounds = [each for each in precursors if each.elements.keys() != {"O"}]
    route = Route(volatile)
    if not any("O" in each.elements for each in compounds) or may_shed_oxygen(target, route):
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
