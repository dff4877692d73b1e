"""A reaction balances: every precursor is consumed, and only gases leave."""

from ...chemistry.formula import Formula
from ...chemistry.reaction import balance_fault
from ...chemistry.sources import VOLATILE_ELEMENTS
from ...chemistry.stoichiometry import load_solver
from ..base import Check, Verdict
from .coverage import ElementSymbol
from .foreign import given


class Balanced(Check):
    """Some amounts of all the precursors give the target, with only gases leaving."""

    name = "balanced"
    needs_target = True

    volatile: frozenset[ElementSymbol] = VOLATILE_ELEMENTS

    def model_post_init(self, context: object, /) -> None:
        load_solver()

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        fault = balance_fault(precursors, given(target), self.volatile)
        return Verdict(fault is None, fault or "a reaction balances")
