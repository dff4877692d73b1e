"""Answers held against what is known of the firings: failures, temperatures and atmospheres."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from statistics import fmean, median
from typing import Any, NamedTuple

from ...chemistry.conditions import Conditions
from ...rewards.trials import UNSTATED, atmospheres, is_known_failure, temperatures
from ...scoring.matching import ReadReferences
from .runs import PrecursorSet

Figures = dict[str, Any]


class Proposal(NamedTuple):
    """An answer's conditions, and those that were reported."""

    conditions: Conditions
    temperatures: Sequence[float]
    atmospheres: Sequence[str]


class KnownFirings:
    """Those of one target."""

    def __init__(self, references: ReadReferences) -> None:
        self._recipes, self._trials = references.sets, references.trials
        every = list(chain(*self._trials.values()))
        self._has_failures = not all(trial.succeeded for trial in every)
        self._temperatures, self._atmospheres = temperatures(every), atmospheres(every)

    def failures(
        self, listed: Sequence[PrecursorSet | None], stated: Sequence[Conditions]
    ) -> tuple[bool, ...] | None:
        """For each set, whether it only ever failed, or failed at the conditions it is given."""
        if not self._has_failures:
            return None
        return tuple(
            each in self._trials
            and (
                each not in self._recipes
                or (fired is not None and is_known_failure(self._trials[each], fired))
            )
            for each, fired in zip_longest(listed, stated[: len(listed)])
        )

    def proposal(
        self, listed: Sequence[PrecursorSet | None], stated: Sequence[Conditions], rank: int | None
    ) -> Proposal:
        """That of the first match, or else of the first set.

        Where the set has no reports of its own, the target's stand in, so that a run which
        matches less is still measured on the same targets.
        """
        place = (rank or 1) - 1
        own = self._trials.get(listed[place] or frozenset(), []) if rank else []
        return Proposal(
            stated[place] if place < len(stated) else UNSTATED,
            temperatures(own) or self._temperatures,
            atmospheres(own) or self._atmospheres,
        )


def failure_figures(answers: Sequence[tuple[bool, ...]]) -> Figures | None:
    """Over the answers for targets with a failed firing."""
    if not answers:
        return None
    return {
        "answers": len(answers),
        "first_set": fmean(any(each[:1]) for each in answers),
        "any_set": fmean(map(any, answers)),
        "share_of_sets": sum(map(sum, answers)) / max(1, sum(map(len, answers))),
    }


def temperature_figures(
    proposals: Iterable[Proposal], targets: Iterable[ReadReferences]
) -> Figures | None:
    """Mean absolute errors in °C. The constant is the best one for these very answers."""
    known = [(p.conditions.temperature_c, p.temperatures) for p in proposals if p.temperatures]
    pairs = [(proposed, reported) for proposed, reported in known if proposed is not None]
    if not pairs:
        return None
    constant = median(median(reported) for _, reported in pairs)
    recipes = (temperatures(own) for target in targets for own in target.trials.values())
    gaps = [_mean_gap(each) for each in recipes if len(each) > 1]
    return {
        "answers": len(pairs),
        "unstated": len(known) - len(pairs),
        "error": fmean(_error(*pair) for pair in pairs),
        "constant": constant,
        "constant_error": fmean(_error(constant, reported) for _, reported in pairs),
        "between_papers": fmean(gaps) if gaps else None,
    }


def atmosphere_figures(
    proposals: Iterable[Proposal], targets: Iterable[ReadReferences]
) -> Figures | None:
    """Accuracies. The balanced one is the mean over the kinds that are reported."""
    known = [(p.conditions.atmosphere_kind, p.atmospheres) for p in proposals if p.atmospheres]
    pairs = [(proposed, reported) for proposed, reported in known if proposed is not None]
    if not pairs:
        return None
    asked: defaultdict[str, float] = defaultdict(float)
    right: defaultdict[str, float] = defaultdict(float)
    for proposed, reported in pairs:
        for kind, count in Counter(reported).items():
            asked[kind] += count / len(reported)
            right[kind] += count / len(reported) * (kind == proposed)
    constant = max(sorted(asked), key=asked.__getitem__)
    recipes = (atmospheres(own) for target in targets for own in target.trials.values())
    agreements = [_agreement(each) for each in recipes if len(each) > 1]
    return {
        "answers": len(pairs),
        "unstated": len(known) - len(pairs),
        "accuracy": sum(right.values()) / len(pairs),
        "balanced_accuracy": fmean(right[kind] / asked[kind] for kind in asked),
        "constant": constant,
        "constant_accuracy": asked[constant] / len(pairs),
        "constant_balanced_accuracy": 1 / len(asked),
        "between_papers": fmean(agreements) if agreements else None,
    }


def _error(proposed: float, reported: Sequence[float]) -> float:
    return fmean(abs(each - proposed) for each in reported)


def _mean_gap(values: Sequence[float]) -> float:
    """Between any two. Sorted, each value is above all before it and below all after it."""
    n = len(values)
    total = sum(value * (2 * place - n + 1) for place, value in enumerate(sorted(values)))
    return total / (n * (n - 1) / 2)


def _agreement(kinds: Sequence[str]) -> float:
    """The share of pairs that are equal."""
    return sum(n * (n - 1) for n in Counter(kinds).values()) / (len(kinds) * (len(kinds) - 1))
