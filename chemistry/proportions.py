"""Whether any amounts of the precursors hold the target's elements in its proportions."""

from collections.abc import Callable, Collection, Iterable, Sequence
from fractions import Fraction

from .feasibility import can_add_up
from .formula import Formula
from .sources import foreign_elements, missing_elements
from .stoichiometry import Mixture
from .units import Amount

NO_PROPORTIONS = "no amounts use every precursor and give the target's proportions"

# A quantity of either sign that a mole of each substance carries, such as its spare oxygen.
Tally = Callable[[Formula], Amount]


def proportions_fault(
    precursors: Collection[Formula], target: Formula, volatile: Collection[str]
) -> str | None:
    """Why no amounts do, if any surplus of the `volatile` elements may leave."""
    if missing := missing_elements(precursors, target, exempt="O"):
        return f"no source of {', '.join(sorted(missing))}"
    if foreign := foreign_elements(precursors, target, volatile):
        return f"{', '.join(foreign)} cannot leave as a gas"
    # Each precursor then carries one element of the target, in any amount that is wanted.
    if target.elements.keys() & volatile <= {"O"} and all(
        len(precursor.elements.keys() - volatile) <= 1 for precursor in precursors
    ):
        return None
    sources, exactly, at_least = _wanted(precursors, target, volatile)
    possible = can_add_up([each.elements for each in sources], exactly | at_least, exactly)
    if possible is None:
        possible = mixture(in_order(precursors), target, volatile)[1].possible
    return None if possible else NO_PROPORTIONS


def in_order(precursors: Iterable[Formula]) -> list[Formula]:
    """An order that does not depend on the hash seed."""
    return sorted(precursors, key=lambda precursor: sorted(precursor.elements.items()))


def mixture(
    precursors: Sequence[Formula],
    target: Formula,
    volatile: Collection[str],
    conserved: Iterable[Tally] = (),
) -> tuple[list[Formula], Mixture]:
    """The precursors that hold a non-volatile element, and the problem of their amounts."""
    sources, exactly, at_least = _wanted(precursors, target, volatile)
    columns = [dict(source.elements) for source in sources]
    for number, tally in enumerate(conserved):
        # Adding enough of the kept atoms, which are conserved too, makes it one more element.
        counts = [
            (tally(each), sum(n for s, n in each.elements.items() if s not in volatile))
            for each in (*sources, target)
        ]
        shift = 1 + max(-Fraction(value) / kept for value, kept in counts)
        for column, (value, kept) in zip((*columns, exactly), counts, strict=True):
            column[str(number)] = value + shift * kept
    return sources, Mixture(columns, exactly, at_least)


def _wanted(
    precursors: Iterable[Formula], target: Formula, volatile: Collection[str]
) -> tuple[list[Formula], dict[str, Amount], dict[str, Amount]]:
    """The sources, what they must give exactly, and what at least.

    Any surplus of a volatile element can leave, so those need only reach the target's amount; and
    not even that if an additive, whose amount is free, supplies them.
    """
    sources, unlimited, leaving = [], {"O"}, frozenset(volatile)
    for each in precursors:
        if leaving.issuperset(each.elements):
            unlimited.update(each.elements)
        else:
            sources.append(each)
    exactly = {s: n for s, n in target.elements.items() if s not in leaving}
    at_least = {s: n for s, n in target.elements.items() if s in leaving and s not in unlimited}
    return sources, exactly, at_least
