"""Foreign elements: what a set would leave behind in the product."""

from ...chemistry.formula import Formula
from ...chemistry.sources import VOLATILE_ELEMENTS, foreign_elements
from ..base import Check, Verdict
from .coverage import ElementSymbol


def given(target: Formula | None) -> Formula:
    """The target of a check that sets `needs_target`."""
    if target is None:
        raise ValueError("this check needs a target")
    return target


class ForeignElements(Check):
    """The set brings no non-volatile element that the target lacks."""

    name = "foreign_elements"
    needs_target = True

    volatile: frozenset[ElementSymbol] = VOLATILE_ELEMENTS

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        if foreign := foreign_elements(precursors, given(target), self.volatile):
            return Verdict(False, f"{', '.join(foreign)} would stay in the product")
        return Verdict(True, "every other element can leave as a gas")
