"""A balanced reaction: every precursor consumed, and only gases leaving."""

from collections.abc import Collection

from .equation import Route, UnbalancedError, solve
from .formula import Formula
from .proportions import NO_PROPORTIONS, in_order, mixture, proportions_fault
from .redox import NO_REDUCTANT
from .sources import VOLATILE_ELEMENTS

__all__ = ["NO_PROPORTIONS", "balance_fault", "in_order", "mixture"]


def balance_fault(
    precursors: Collection[Formula], target: Formula, volatile: Collection[str] = VOLATILE_ELEMENTS
) -> str | None:
    """Why no reaction balances, or None if one does."""
    fault = proportions_fault(precursors, target, {"O", *volatile})
    if fault or "O" in target.elements or not any("O" in p.elements for p in precursors):
        return fault
    # Only the amounts can tell whether the oxygen has somewhere to go.
    try:
        solve(list(precursors), target, Route(volatile))
    except UnbalancedError as error:
        return NO_REDUCTANT if str(error) == NO_REDUCTANT else None
    return None
