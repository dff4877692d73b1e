"""Terms for a laboratory's own experiments, which have yields and failures."""

from .attempt import Attempt
from .base import Reward
from .trials import best_yield


class YieldRank(Reward):
    """The most that any listed set earns by its best yield over its place."""

    name = "yield_rank"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        earned = (
            best_yield(attempt.trials.get(candidate.formulas, ())) / place
            for place, candidate in enumerate(attempt.candidates, start=1)
            if candidate.matched and candidate.formulas
        )
        return max(earned, default=0.0)


class KnownFailures(Reward):
    """The share of the K places, weighted by 1/place, that hold a set which only ever failed."""

    name = "known_failures"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        if not attempt.failed:
            return 0.0
        places = enumerate(attempt.candidates, start=1)
        wasted = sum(1 / place for place, candidate in places if candidate.failed)
        return wasted / sum(1 / place for place in range(1, attempt.k + 1))
