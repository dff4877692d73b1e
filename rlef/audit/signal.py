"""What a group of rollouts teaches: nothing if its rewards are equal, else what orders them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import stdev
from typing import Any, NamedTuple

# Rewards closer than this differ by rounding alone.
TIE = 1e-9
# TRL adds this to a group's standard deviation, so a smaller one loses most of its advantage.
_FAINT = 1e-4
# Of a group with more different rewards than this, so many are compared, evenly spaced by rank.
MAX_COMPARED = 512


class RolloutReward(NamedTuple):
    """One rollout's reward, and its terms."""

    # Any number that orders a group as the trainer does: a reward or an advantage.
    value: float
    terms: Mapping[str, float]
    hit: bool = False


class Signal:
    """Counts over groups. `weighted` says that a reward's terms add up to its value."""

    def __init__(self, weighted: bool) -> None:
        self._weighted = weighted
        self.groups = 0
        self._flat = self._flat_hits = self._faint = 0
        self._pairs = 0.0
        self._labels: dict[str, None] = {}
        self._decides: Counter[str | None] = Counter()
        self._decides_pairs: defaultdict[str | None, float] = defaultdict(float)
        self._favours: Counter[str] = Counter()

    def add(self, group: Sequence[RolloutReward]) -> None:
        """Count a group of two or more."""
        self.groups += 1
        ranked = sorted(group, key=lambda outcome: -outcome.value)
        best, worst = ranked[0], ranked[-1]
        self._labels.update(dict.fromkeys(best.terms))
        if best.value - worst.value <= TIE:
            self._flat += 1
            self._flat_hits += best.hit
            return
        self._faint += stdev(outcome.value for outcome in group) < _FAINT
        self._favours.update(_leads(best, worst).keys())
        self._decides[self._decider(best, worst)] += 1
        for (better, many), (worse, others) in combinations(_compared(ranked), 2):
            if better.value - worse.value > TIE:
                self._pairs += many * others
                self._decides_pairs[self._decider(better, worse)] += many * others

    def _decider(self, better: RolloutReward, worse: RolloutReward) -> str | None:
        leads = _leads(better, worse)
        # Without weights, leads can't be compared, and only a term that stands alone is named.
        if len(leads) == 1 or (leads and self._weighted):
            return max(leads, key=leads.__getitem__)
        return None

    def results(self) -> dict[str, Any]:
        """Shares of all groups, and for each term, of the groups and pairs with a signal."""
        live = max(1, self.groups - self._flat)
        results: dict[str, Any] = {"groups": self.groups, "no_signal": self._flat / self.groups}
        if self._weighted:
            results["no_signal_all_hit"] = self._flat_hits / self.groups
            results["faint_signal"] = self._faint / self.groups
        results["terms"] = {
            label: {
                "decides_groups": self._decides[label] / live,
                "decides_pairs": self._decides_pairs[label] / max(1, self._pairs),
                "favours_best": self._favours[label] / live,
            }
            for label in self._labels
        }
        return results


def _compared(ranked: Sequence[RolloutReward]) -> list[tuple[RolloutReward, float]]:
    """Rewards in their order, each with the number of rollouts that it stands for."""
    counts = Counter((each.value, tuple(each.terms.items())) for each in ranked)
    if len(counts) <= MAX_COMPARED:
        return [
            (RolloutReward(value, dict(terms)), count) for (value, terms), count in counts.items()
        ]
    step = len(ranked) / MAX_COMPARED
    return [(ranked[int((place + 0.5) * step)], step) for place in range(MAX_COMPARED)]


def _leads(better: RolloutReward, worse: RolloutReward) -> dict[str, float]:
    gaps = {label: value - worse.terms.get(label, value) for label, value in better.terms.items()}
    return {label: gap for label, gap in gaps.items() if gap > 0}
