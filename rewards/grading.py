"""All the checks of a set as one grade."""

from collections.abc import Sequence
from functools import lru_cache

from ..chemistry.elements import HALOGENS, NONMETALS
from ..chemistry.equation import balance_fault
from ..chemistry.formula import Formula
from ..chemistry.oxidation_states import lowest_usual_state
from ..chemistry.sources import AMBIENT_ELEMENTS, holds_target, kinship, supplies
from .checks import NonDegenerate
from .traits import VOLATILE, WATER, References, Traits, bits, is_invented, symbols_of, traits

# What coverage, no foreign element and no invented compound are each worth in a set that fails.
# One invented compound may be a slip, but several divide the sum.
_PARTIAL_CREDIT = 0.15
# Ti2O3 and NbO pass every check, yet are far more often guessed than used. So are a bare metal
# and its hydride, if the target is an oxide.
WITH_SUBOXIDE = 0.85
# Chlorides and sulfates are real precursors, though their anions are harder to drive off.
WITH_COUNTER_IONS = 0.75
# Element symbols over a set's formulas. This bounds the work; twenty hydrated nitrates have 80.
_MAX_SYMBOLS = 80

_COUNTER_IONS = bits(HALOGENS | {"S"})
_AMBIENT = bits(AMBIENT_ELEMENTS)
_OXYGEN, _HYDROGEN, _NONMETALS = bits("O"), bits("H"), bits(NONMETALS)
_HEAP = NonDegenerate()


def grade(precursors: frozenset[Formula], target: Formula, references: References) -> float:
    """1 for real compounds that pass every check, 0 for a degenerate set, and part credit between.

    The literature outranks our rules, so a fault that a reference shares is no fault: its dopants
    are not foreign, its precursors are not invented, and so on.
    """
    return grader(target, references).grade(precursors, [*map(traits, precursors)])


class Grader:
    """Grades sets for one row. Get it from `grader`."""

    def __init__(self, target: Formula, references: References) -> None:
        self._target, self._references = target, references
        self._wanted = wanted = bits(target.elements)
        self._needed, self._unwanted = wanted & ~_AMBIENT, ~wanted & ~VOLATILE
        self._core = wanted & ~WATER
        self._is_oxide = bool(wanted & _OXYGEN)
        self._reported = [traits(formula) for reference in references for formula in reference]
        self._unreported = -1
        for each in self._reported:
            self._unreported &= ~each.elements

    def grade(self, precursors: frozenset[Formula], held: Sequence[Traits]) -> float:
        """The set's grade. `held` are its formulas' traits."""
        if precursors in self._references:
            return 1.0
        present = size = invented = 0
        for each in held:
            present |= each.elements
            size += each.size
            if not each.is_reagent:
                invented += is_invented(each, self._target, self._references)
        shortcuts = self._shortcuts(held)
        if size > _MAX_SYMBOLS or (True in shortcuts and not self._excuses(len(held), shortcuts)):
            return 0.0
        covered = not self._needed & ~present
        extra = present & self._unwanted
        foreign = extra & self._unreported
        if invented or not covered or foreign & ~_COUNTER_IONS:
            return _PARTIAL_CREDIT * ((not foreign) + covered + (not invented)) / (invented or 1)
        is_settled = extra == foreign and self._is_settled(held, foreign)
        if not is_settled and not self._balances(precursors, foreign):
            return _PARTIAL_CREDIT * ((not foreign) + 2)
        full = WITH_COUNTER_IONS if foreign else 1.0
        for each in filter(_is_suboxide_or_metal if self._is_oxide else is_suboxide, held):
            if all(each.dry != reported.dry for reported in self._reported):
                return full * WITH_SUBOXIDE
        return full

    def _is_settled(self, held: Sequence[Traits], leaving: int) -> bool:
        """Whether each element has a source of its own, which can make up any amount."""
        free = _OXYGEN
        for each in held:
            staying = each.supplies & ~leaving
            if staying.bit_count() <= 1:
                free |= staying or each.elements
        return not self._wanted & ~free

    def _excuses(self, size: int, shortcuts: tuple[bool, ...]) -> bool:
        return any(
            len(reference) == size and self._shortcuts([*map(traits, reference)]) == shortcuts
            for reference in self._references
        )

    def _shortcuts(self, held: Sequence[Traits]) -> tuple[bool, ...]:
        """The ways to cover a target without any chemistry. `verify` allows the last two."""
        supplied = sources = 0
        has_compound = like_target = False
        for each in held:
            if each.supplies:
                supplied |= each.supplies
                sources += 1
                has_compound = has_compound or each.size > 1
            if each.core == self._core:
                like_target = True
        heap = _HEAP.is_heap(sources, supplied.bit_count(), len(held) - sources)
        # Water, an acid or a fuel beside the elements makes no recipe of them.
        bare_elements = not has_compound and self._is_oxide and sources > 0
        if not like_target:
            return False, heap, bare_elements, False
        target, precursors = self._target, [each.formula for each in held]
        disguised_target = len(supplies(target)) > 1 and any(
            kinship(formula).core_proportions == kinship(target).core_proportions
            for formula in precursors
        )
        return holds_target(precursors, target), heap, bare_elements, disguised_target

    def _balances(self, precursors: frozenset[Formula], foreign: int) -> bool:
        """Whether the set does, or brings the same elements as a reference that doesn't either."""
        leaving = _leaving(foreign)
        if _balances(precursors, self._target, leaving):
            return True
        supplied = {supplies(formula) - leaving for formula in precursors}
        return any(
            {supplies(formula) - leaving for formula in reference} == supplied
            and not _balances(reference, self._target, _leaving(0))
            for reference in self._references
        )


# Small, since it serves the terms of one answer and the answers of one group.
grader = lru_cache(maxsize=256)(Grader)


# Large, since this is the costliest step, and a target comes back in every epoch.
@lru_cache(maxsize=16_384)
def _balances(precursors: frozenset[Formula], target: Formula, leaving: frozenset[str]) -> bool:
    return balance_fault(precursors, target, leaving) is None


@lru_cache(maxsize=32)  # the combinations of counter-ions
def _leaving(foreign: int) -> frozenset[str]:
    return symbols_of(VOLATILE | foreign)


@lru_cache(maxsize=8192)
def is_suboxide(precursor: Traits) -> bool:
    if precursor.size != 2 or precursor.elements != precursor.supplies | _OXYGEN:
        return False
    amounts = dict(precursor.formula.elements)
    oxygen = amounts.pop("O")
    ((symbol, amount),) = amounts.items()
    return 2 * oxygen < amount * lowest_usual_state(symbol)


@lru_cache(maxsize=8192)
def _is_suboxide_or_metal(precursor: Traits) -> bool:
    besides_hydrogen = precursor.elements & ~_HYDROGEN
    return bool(besides_hydrogen and not besides_hydrogen & _NONMETALS) or is_suboxide(precursor)
