"""Which elements a set of precursors brings, lacks, or would leave behind."""

from collections.abc import Collection, Iterable

from .formula import Formula

# Air, water and solvents can supply these.
AMBIENT_ELEMENTS = frozenset({"C", "H", "N", "O"})
VOLATILE_ELEMENTS = AMBIENT_ELEMENTS | {"He", "Ne", "Ar", "Kr", "Xe"}


def missing_elements(
    precursors: Iterable[Formula], target: Formula, exempt: Collection[str] = AMBIENT_ELEMENTS
) -> list[str]:
    """The target's elements that no precursor holds, in the target's order."""
    supplied = set(exempt).union(*(precursor.elements for precursor in precursors))
    return [symbol for symbol in target.elements if symbol not in supplied]


def foreign_elements(
    precursors: Iterable[Formula], target: Formula, volatile: Collection[str] = VOLATILE_ELEMENTS
) -> list[str]:
    """The non-volatile elements of the precursors that the target lacks, in alphabetical order."""
    present = {symbol for precursor in precursors for symbol in precursor.elements}
    return sorted(present.difference(volatile, target.elements))
