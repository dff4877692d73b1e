"""Dense terms, which reward every set of a list and not only its first hit."""

from .attempt import Attempt
from .base import Reward
from .survey import survey

# A list with this share of invented sets is blind guessing, and its lucky misses earn nothing.
_BLIND = 0.5
# A miss counts for this much of its Jaccard index with the nearest reference.
_MISS = 0.5


class Precedent(Reward):
    """The mean worth of the K places, weighted by 1/√place. A reference is worth 1."""

    name = "precedent"
    needs_precedents = True

    def __call__(self, attempt: Attempt) -> float:
        found = survey(attempt)
        if not found.invented_sets:
            return found.hits + found.likely
        blindness = found.invented_sets / len(attempt.candidates) / _BLIND
        return found.hits + found.likely * max(0.0, 1 - blindness)


class Overlap(Reward):
    """What near misses add to 1/rank: each rise of the best overlap so far, over its place."""

    name = "overlap"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        # A hit earns only what is left of 1, so the misses' rises come out of its 1/rank.
        at_hit = 1 / attempt.rank if attempt.rank else 0.0
        total = best = 0.0
        for place, formulas in survey(attempt).early_misses:
            for reference in attempt.references:
                if shared := len(formulas & reference):
                    value = _MISS * shared / (len(formulas) + len(reference) - shared)
                    if value > best:
                        total += (value - best) * (1 / place - at_hit)
                        best = value
        return total


class Variety(Reward):
    """The share of the K places, weighted by 1/√place, that hold a new route of real compounds."""

    name = "variety"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        return survey(attempt).new_routes


class Invention(Reward):
    """The same share for invented and unreadable sets, up to `variety`. Weight it negatively."""

    name = "invention"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        found = survey(attempt)
        # Without the cap, a weak model would earn more by writing no list.
        return min(found.invented_or_unreadable, found.new_routes)
