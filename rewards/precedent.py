"""Credit for sets that the literature makes likely, whether or not a paper reports them."""

from functools import cache
from math import sqrt

from ..chemistry.formula import Formula
from .attempt import Attempt
from .base import Reward
from .traits import holds_invention, traits

# A list with this share of invented sets is blind guessing, and its lucky misses earn nothing.
_BLIND = 0.5


class Precedent(Reward):
    """The mean worth of the K places, weighted by 1/√place. A reference is worth 1."""

    name = "precedent"
    needs_precedents = True

    def __call__(self, attempt: Attempt) -> float:
        hits = misses = 0.0
        unpaid = []
        worths, weights = _worth_of_sets(attempt), place_weights(attempt.k)
        for candidate, worth, weight in zip(attempt.candidates, worths, weights, strict=False):
            if candidate.matched:
                hits += worth * weight
            elif worth:
                misses += worth * weight
            elif candidate.formulas:
                unpaid.append(candidate.formulas)
        if not misses:
            return hits
        invented = sum(holds_invention(each, None, attempt.references) for each in unpaid)
        return hits + misses * max(0.0, 1 - invented / len(attempt.candidates) / _BLIND)


def _worth_of_sets(attempt: Attempt) -> list[float]:
    """1 for a reference, 0 for a repeat, and otherwise the root of the set's probability.

    The root keeps the tenth set worth getting right. No probability lifts a set over a reference.
    """
    worths, seen = [], set()
    for candidate in attempt.candidates:
        formulas = candidate.formulas
        if formulas is None or formulas in seen:
            worths.append(0.0)
        elif candidate.matched:
            worths.append(1.0)
        else:
            chance = attempt.precedents.get(formulas)
            worths.append(sqrt(chance) if chance and needs_chemistry(formulas) else 0.0)
        seen.add(formulas)
    return worths


def needs_chemistry(formulas: frozenset[Formula]) -> bool:
    """Bare elements can be copied from any target, so only a paper can vouch for them."""
    for each in map(traits, formulas):  # noqa: SIM110 (a generator would double the cost)
        if each.supplies and each.size > 1:
            return True
    return False


@cache  # bounded: K is at most 100
def place_weights(k: int) -> tuple[float, ...]:
    weights = [1 / sqrt(place) for place in range(1, k + 1)]
    # A hair under 1 in all, so that rounding can't carry a full list past it.
    return tuple(weight / (sum(weights) + 1e-12) for weight in weights)
