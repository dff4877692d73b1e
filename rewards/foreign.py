"""Foreign elements: what a set would leave behind in the product."""

from collections.abc import Collection, Iterable

from ..parsers.formula import Formula
from .base import Check, Verdict
from .coverage import AMBIENT_ELEMENTS, ElementSymbol

VOLATILE_ELEMENTS = AMBIENT_ELEMENTS | {"He", "Ne", "Ar", "Kr", "Xe"}


def foreign_elements(
    precursors: Iterable[Formula], target: Formula, volatile: Collection[str] = VOLATILE_ELEMENTS
) -> list[str]:
    """The non-volatile elements of the precursors that the target lacks, in alphabetical order."""
    present = {symbol for precursor in precursors for symbol in precursor.elements}
    return sorted(present.difference(volatile, target.elements))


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
