"""Dense terms, which reward every set of a list and not only its first hit."""

from ..chemistry.oxidation_states import reported_states
from ..chemistry.reagents import listed_reagents
from .attempt import Attempt
from .base import Reward
from .survey import survey

# A list with this share of invented sets is blind guessing, and its lucky misses earn nothing.
_BLIND = 0.5
# A miss counts for this much of its Jaccard index with the nearest reference.
_MISS = 0.5


class _Surveyed(Reward):
    def model_post_init(self, context: object, /) -> None:
        # Loaded now, or the first answer would take their time.
        reported_states()
        listed_reagents()


class Precedent(_Surveyed):
    """The mean worth of the K places, weighted by 1/√place. A reference is worth 1."""

    name = "precedent"
    needs_precedents = True

    def __call__(self, attempt: Attempt) -> float:
        found = survey(attempt)
        if not found.invented_sets:
            return found.hits + found.likely
        blindness = found.invented_sets / len(attempt.candidates) / _BLIND
        return found.hits + found.likely * max(0.0, 1 - blindness)


class Overlap(_Surveyed):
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


class Variety(_Surveyed):
    """The share of the K places, weighted by 1/√place, that hold a new route of real compounds."""

    name = "variety"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        found = survey(attempt)
        return found.hit_routes + found.missed_routes


class Invention(_Surveyed):
    """That share for invented and unreadable sets, up to the misses' `variety`. It is a cost."""

    name = "invention"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        found = survey(attempt)
        # Without the cap, no list would beat a weak one, and padding an honest list with a slip.
        return min(found.invented_or_unreadable, found.missed_routes)
