"""Degenerate sets: answers that cover the target without being a recipe for it."""

from collections.abc import Collection

from pydantic import NonNegativeInt

from ...chemistry.formula import Formula
from ...chemistry.kinship import holds_target, supplies
from ..base import Check, Verdict
from .foreign import given


class NonDegenerate(Check):
    """The set holds neither the target itself nor a heap of redundant precursors."""

    name = "non_degenerate"
    needs_target = True

    # Precursors beyond one for each non-volatile element, as in Fe + Fe2O3.
    spare_sources: NonNegativeInt = 1
    # Precursors made of volatile elements alone: gases, solvents and fuels.
    additives: NonNegativeInt = 3

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        if holds_target(precursors, given(target)):
            return Verdict(False, "the target is its own precursor")
        if heap := self.heap(precursors):
            return Verdict(False, heap)
        return Verdict(True, "neither the target itself nor a heap of precursors")

    def heap(self, precursors: Collection[Formula]) -> str | None:
        """What makes the set a heap, if it is one."""
        supplied = [supplies(precursor) for precursor in precursors]
        sources = sum(map(bool, supplied))
        elements = len(frozenset().union(*supplied))
        if self.is_heap(sources, elements, 0):
            return f"{sources} precursors for {elements} element{'s' * (elements > 1)}"
        if self.is_heap(0, 0, len(supplied) - sources):
            return f"{len(supplied) - sources} gases, solvents or fuels"
        return None

    def is_heap(self, sources: int, elements: int, additives: int) -> bool:
        """Whether that is too many sources for so many elements, or too many additives."""
        return sources > elements + self.spare_sources or additives > self.additives
