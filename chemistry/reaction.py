"""A balanced reaction: every precursor consumed, only gases leaving, O2 taken or given freely."""

from collections.abc import Collection, Iterable, Sequence

from .formula import Formula
from .sources import VOLATILE_ELEMENTS, foreign_elements, missing_elements
from .stoichiometry import Mixture

NO_PROPORTIONS = "no amounts use every precursor and give the target's proportions"


def balance_fault(
    precursors: Collection[Formula], target: Formula, volatile: Collection[str] = VOLATILE_ELEMENTS
) -> str | None:
    """Why no reaction balances, or None if one does."""
    volatile = {"O", *volatile}
    if missing := missing_elements(precursors, target, exempt="O"):
        return f"no source of {', '.join(sorted(missing))}"
    if foreign := foreign_elements(precursors, target, volatile):
        return f"{', '.join(foreign)} cannot leave as a gas"
    # Each precursor then carries one element of the target, in any amount that is wanted.
    if target.elements.keys() & volatile <= {"O"} and all(
        len(precursor.elements.keys() - volatile) <= 1 for precursor in precursors
    ):
        return None
    return None if mixture(in_order(precursors), target, volatile)[1].possible else NO_PROPORTIONS


def in_order(precursors: Iterable[Formula]) -> list[Formula]:
    """An order that does not depend on the hash seed."""
    return sorted(precursors, key=lambda precursor: sorted(precursor.elements.items()))


def mixture(
    precursors: Sequence[Formula], target: Formula, volatile: Collection[str]
) -> tuple[list[Formula], Mixture]:
    """The precursors that hold a non-volatile element, and the problem of their amounts.

    Any surplus of a volatile element can leave, so those need only reach the target's amount; and
    not even that if an additive, whose amount is free, supplies them.
    """
    sources = [p for p in precursors if p.elements.keys() - set(volatile)]
    unlimited = {"O"}.union(*(p.elements for p in precursors if p not in sources))
    exactly = {s: n for s, n in target.elements.items() if s not in volatile}
    at_least = {s: n for s, n in target.elements.items() if s in volatile and s not in unlimited}
    return sources, Mixture([source.elements for source in sources], exactly, at_least)
