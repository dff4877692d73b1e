"""All the checks as one grade, and the terms that pay for plausible sets."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import lru_cache

from ..chemistry.charge import can_be_neutral
from ..chemistry.formula import Formula
from ..chemistry.kinship import holds_target, kinship, supplies
from ..chemistry.oxidation_states import HALOGENS, lowest_usual_state, reported_states
from ..chemistry.reaction import balance_fault
from ..chemistry.sources import VOLATILE_ELEMENTS, foreign_elements, missing_elements
from ..chemistry.stoichiometry import load_solver
from .attempt import Attempt
from .base import Reward
from .checks.degenerate import NonDegenerate
from .checks.foreign import given
from .near_miss import Share

References = tuple[frozenset[Formula], ...]

# What coverage, foreign elements and charge are each worth in a set that fails some check.
_PARTIAL_CREDIT = 0.15
# Ti2O3 and NbO pass every check, yet are far more often guessed than used.
_WITH_SUBOXIDE = 0.85
# Chlorides and sulfates are real precursors, though their anions are harder to drive off.
_COUNTER_IONS = HALOGENS | {"S"}
_WITH_COUNTER_IONS = 0.75
# Further sets that differ only in water or additives are padding, and count as repeats.
_MAX_VARIANTS = 4
# Element symbols over a set's formulas. This bounds the work; twenty hydrated nitrates have 80.
_MAX_SYMBOLS = 80
_NON_DEGENERATE = NonDegenerate()


class _Graded(Reward):
    """A term that is built on `grade`."""

    needs_target = True

    def model_post_init(self, context: object, /) -> None:
        reported_states()
        load_solver()


class Plausibility(_Graded):
    """The mean grade of the listed sets under all the checks; a repeated set earns nothing."""

    name = "plausibility"

    # Give 1 to any answer with a hit, so that it risks nothing by listing further sets.
    excuse_hits: bool = False

    def __call__(self, attempt: Attempt) -> float:
        if attempt.rank and self.excuse_hits:
            return 1.0
        total = sum(grade for _, grade in _distinct_grades(attempt))
        return total / len(attempt.candidates) if total else 0.0


class Distinct(_Graded):
    """The number of different sets that pass all the checks, over K."""

    name = "distinct"

    # The credit for a set that differs from an earlier one only in water, multiples or additives.
    variant: Share = 0.5
    # Multiplies the value for an answer without a hit.
    miss_factor: Share = 1.0

    def __call__(self, attempt: Attempt) -> float:
        plausible = [
            formulas for formulas, grade in _distinct_grades(attempt) if grade >= _WITH_SUBOXIDE
        ]
        routes = {
            frozenset(kinship(formula).dry_proportions for formula in formulas if supplies(formula))
            for formulas in plausible
        }
        count = len(routes) + self.variant * (len(plausible) - len(routes))
        return count / attempt.k * (1.0 if attempt.rank else self.miss_factor)


def _distinct_grades(attempt: Attempt) -> Iterator[tuple[frozenset[Formula], float]]:
    target = given(attempt.target)
    variants: Counter[Hashable] = Counter()
    for formulas in dict.fromkeys(candidate.formulas for candidate in attempt.candidates):
        if formulas and (value := grade(formulas, target, attempt.references)):
            salts = frozenset(kinship(formula).dry for formula in formulas if supplies(formula))
            variants[salts] += 1
            if variants[salts] <= _MAX_VARIANTS:
                yield formulas, value


# Small, since it serves the terms of one answer and the answers of one group.
@lru_cache(maxsize=256)
def grade(precursors: frozenset[Formula], target: Formula, references: References) -> float:
    """1 for a set that passes every check, 0 for a degenerate one, and part credit between.

    The literature outranks our rules, so a fault that a reference shares is no fault: its dopants
    are not foreign, its precursors need not be neutral, and so on.
    """
    if precursors in references:
        return 1.0
    size = sum(len(formula.elements) for formula in precursors)
    if size > _MAX_SYMBOLS or _is_degenerate(precursors, target, references):
        return 0.0
    reported = frozenset().union(*references)
    known = {kinship(formula).dry for formula in reported}
    unreported = [formula for formula in precursors if kinship(formula).dry not in known]
    foreign = set(foreign_elements(unreported, target)) - set(foreign_elements(reported, target))
    covered = not missing_elements(precursors, target)
    neutral = all(map(can_be_neutral, unreported))
    # The costly check comes last, and only for a set that it could lift.
    if covered and neutral and foreign <= _COUNTER_IONS:
        leaving = VOLATILE_ELEMENTS | foreign
        if _balances(precursors, target, leaving, references):
            if foreign:
                return _WITH_COUNTER_IONS
            return _WITH_SUBOXIDE if any(map(_is_suboxide, unreported)) else 1.0
    return _PARTIAL_CREDIT * ((not foreign) + covered + neutral)


def _is_suboxide(formula: Formula) -> bool:
    amounts = dict(formula.elements)
    oxygen = amounts.pop("O", 0)
    if not oxygen or len(amounts) != 1 or not supplies(formula):
        return False
    ((symbol, amount),) = amounts.items()
    return 2 * oxygen < amount * lowest_usual_state(symbol)


def _is_degenerate(precursors: frozenset[Formula], target: Formula, references: References) -> bool:
    shortcuts = _shortcuts(precursors, target)
    return any(shortcuts) and not any(
        len(reference) == len(precursors) and _shortcuts(reference, target) == shortcuts
        for reference in references
    )


def _shortcuts(precursors: frozenset[Formula], target: Formula) -> tuple[bool, ...]:
    """The ways to cover a target without any chemistry. `verify` allows the last two."""
    bare_elements = "O" in target.elements and all(len(f.elements) == 1 for f in precursors)
    disguised_target = len(supplies(target)) > 1 and any(
        kinship(formula).core_proportions == kinship(target).core_proportions
        for formula in precursors
    )
    heap = _NON_DEGENERATE.heap(precursors) is not None
    return holds_target(precursors, target), heap, bare_elements, disguised_target


def _balances(
    precursors: frozenset[Formula], target: Formula, leaving: frozenset[str], references: References
) -> bool:
    """Whether the set balances, or brings the same elements as a reference that doesn't either."""
    if not balance_fault(precursors, target, leaving):
        return True
    supplied = {supplies(formula) - leaving for formula in precursors}
    return any(
        {supplies(formula) - leaving for formula in reference} == supplied
        and _fails_to_balance(reference, target)
        for reference in references
    )


@lru_cache(maxsize=256)
def _fails_to_balance(reference: frozenset[Formula], target: Formula) -> bool:
    return balance_fault(reference, target) is not None
