"""The terms that reward plausible sets."""

from collections.abc import Hashable
from functools import lru_cache
from operator import attrgetter, itemgetter

from ..chemistry.formula import Formula
from ..chemistry.oxidation_states import reported_states
from ..chemistry.proportions import load_solver
from ..chemistry.reagents import listed_reagents
from .attempt import Attempt
from .base import Reward
from .checks import given
from .grading import WITH_COUNTER_IONS, WITH_SUBOXIDE, grader
from .near_miss import Share
from .traits import References, Traits, holds_invention, traits

# Further sets that differ only in water or additives are padding, and count as repeats.
_MAX_VARIANTS = 4
# What a hit loses if all its K sets hold invented compounds. In `shaped` that is more than the
# format gives for filling the list, and less than one real route earns.
_INVENTION_COST = 0.05
_ROUTE = attrgetter("route")


class _Graded(Reward):
    """A term that is built on `grade`."""

    revision = 4
    needs_target = True

    def model_post_init(self, context: object, /) -> None:
        reported_states()
        listed_reagents()
        load_solver()


class Plausibility(_Graded):
    """The mean grade of the listed sets under all the checks; a repeated set earns nothing."""

    name = "plausibility"

    # Give 1 to an answer with a hit, so that it risks nothing by listing further real compounds.
    excuse_hits: bool = False

    def __call__(self, attempt: Attempt) -> float:
        if attempt.rank and self.excuse_hits:
            invented = sum(
                holds_invention(candidate.formulas, attempt.material, attempt.references)
                for candidate in attempt.candidates
                if candidate.formulas
            )
            return 1 - _INVENTION_COST * invented / attempt.k
        total = sum(value for value, _ in _distinct_grades(attempt))
        return total / len(attempt.candidates) if total else 0.0


class Distinct(_Graded):
    """The number of different sets of real compounds that pass all the checks, over K."""

    name = "distinct"

    # The credit for a set that differs from an earlier one only in water, multiples or additives,
    # and for a further one that rests on a suboxide.
    variant: Share = 0.5
    # Multiplies the value for an answer without a hit.
    miss_factor: Share = 1.0

    def __call__(self, attempt: Attempt) -> float:
        routes: dict[Hashable, float] = {}
        variants = []
        for value, route in sorted(_distinct_grades(attempt), key=itemgetter(0), reverse=True):
            if value < WITH_COUNTER_IONS:
                break
            worth = 1.0 if value >= WITH_SUBOXIDE else value
            if route in routes or (routes and value == WITH_SUBOXIDE):
                variants.append(worth)
            else:
                routes[route] = worth
        # No more variants than routes, or one route and a few gases would pass for a varied list.
        count = sum(routes.values()) + self.variant * sum(variants[: len(routes)])
        return count / attempt.k * (1.0 if attempt.rank else self.miss_factor)


def _distinct_grades(attempt: Attempt) -> list[tuple[float, Hashable]]:
    sets = tuple([candidate.formulas for candidate in attempt.candidates])
    return _grades(sets, given(attempt.material), attempt.references)


# Tiny, since it only lets the terms of one answer share their work.
@lru_cache(maxsize=16)
def _grades(
    sets: tuple[frozenset[Formula] | None, ...], target: Formula, references: References
) -> list[tuple[float, Hashable]]:
    """The grade and route of each set that earns something and is no repeat."""
    grade_of = grader(target, references).grade
    grades: list[tuple[float, Hashable]] = []
    earlier: dict[Hashable, list[list[Traits]]] = {}
    for formulas in dict.fromkeys(sets):
        if formulas and (value := grade_of(formulas, held := [traits(f) for f in formulas])):
            route = frozenset((None, *map(_ROUTE, held)))
            alike = earlier.setdefault(route, [])
            if len(alike) < _MAX_VARIANTS or _variants(held, alike) < _MAX_VARIANTS:
                alike.append(held)
                grades.append((value, route))
    return grades


def _variants(held: list[Traits], others: list[list[Traits]]) -> int:
    """How many of the other sets differ from this one only in water or additives."""
    ours, *theirs = ({each.dry for each in one if each.supplies} for one in (held, *others))
    return theirs.count(ours)
