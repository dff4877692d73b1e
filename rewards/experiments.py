"""Terms for what experiments showed: yields, failures, temperatures and atmospheres."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from statistics import fmean

from ..chemistry.conditions import Conditions
from .attempt import Attempt
from .base import Reward
from .trials import (
    TEMPERATURE_SPREAD,
    Trial,
    atmospheres,
    best_yield,
    is_known_failure,
    temperatures,
)


class YieldRank(Reward):
    """The most that any listed set earns by its best yield over its place."""

    name = "yield_rank"
    needs_references = True
    needs_experiments = True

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
    needs_experiments = True

    def __call__(self, attempt: Attempt) -> float:
        if not attempt.failed:
            return 0.0
        places = enumerate(attempt.candidates, start=1)
        wasted = sum(1 / place for place, candidate in places if candidate.failed)
        return wasted / sum(1 / place for place in range(1, attempt.k + 1))


# Among the text-mined solid-state recipes that state one.
ATMOSPHERE_SHARES = {"air": 0.74, "inert": 0.11, "reducing": 0.09, "oxygen": 0.06}
_RAREST = min(ATMOSPHERE_SHARES.values())


class _Firing(Reward):
    """Only the first match is asked, so listing a set again with other conditions gains nothing."""

    revision = 2
    needs_references = True
    needs_experiments = True
    needs_conditions = True

    @abstractmethod
    def agreement(self, proposed: Conditions, trials: Sequence[Trial]) -> float: ...

    def __call__(self, attempt: Attempt) -> float:
        rank, stated = attempt.rank, attempt.answer.conditions
        if rank is None or rank > len(stated):
            return 0.0
        trials = attempt.trials.get(attempt.candidates[rank - 1].formulas or frozenset(), ())
        if is_known_failure(trials, stated[rank - 1]):
            return 0.0
        return self.agreement(stated[rank - 1], trials) / rank


class Temperature(_Firing):
    """A Gaussian of 100 °C around each paper's temperature, averaged, over the rank."""

    name = "temperature"

    def agreement(self, proposed: Conditions, trials: Sequence[Trial]) -> float:
        if proposed.temperature_c is None or not (reported := temperatures(trials)):
            return 0.0
        gaps = ((each - proposed.temperature_c) / TEMPERATURE_SPREAD for each in reported)
        return fmean(math.exp(-gap * gap / 2) for gap in gaps)


class Atmosphere(_Firing):
    """The share of papers that used the atmosphere, weighted by its rarity, over the rank."""

    name = "atmosphere"

    def agreement(self, proposed: Conditions, trials: Sequence[Trial]) -> float:
        kind, reported = proposed.atmosphere_kind, atmospheres(trials)
        if kind is None or not reported:
            return 0.0
        # So weighted, always saying "air" earns no more than always saying anything else.
        return reported.count(kind) / len(reported) * _RAREST / ATMOSPHERE_SHARES.get(kind, _RAREST)
