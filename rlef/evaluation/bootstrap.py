"""Top-K, MRR and pass@k, with intervals from a bootstrap over material systems.

Targets of one system are near copies of each other, so whole systems are resampled. Runs on the
same targets with the same seed get the same resamples, which pairs their differences.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...scoring.accuracy import measures

RESAMPLES = 2000

Floats = NDArray[np.float64]
# By measure, its `value`, `low` and `high`.
Intervals = dict[str, dict[str, float]]


class TargetHits(NamedTuple):
    """A target that counts as so many test items, and each sample's ranks of those that it hit."""

    system: str
    items: int
    samples: Sequence[Sequence[int]]


@dataclass(frozen=True)
class Estimate:
    """Measures on the test set, and on each resample of it."""

    names: Sequence[str]
    values: Floats
    resampled: Floats

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.names, self.values - other.values, self.resampled - other.resampled)

    def intervals(self) -> Intervals:
        """Each measure's value, and the ends of its 95% percentile interval."""
        lows, highs = np.percentile(self.resampled, [2.5, 97.5], axis=0)
        return {
            name: {"value": float(value), "low": float(low), "high": float(high)}
            for name, value, low, high in zip(self.names, self.values, lows, highs, strict=True)
        }


def estimate_accuracy(
    targets: Iterable[TargetHits], ks: Sequence[int], resamples: int = RESAMPLES, seed: int = 0
) -> Estimate:
    """Top-K at each of `ks`, then MRR. A target's samples share its weight."""
    names = [*(f"top_{k}" for k in ks), "mrr"]
    # By rank, with the miss first.
    worth = [
        np.array([*map(measures(rank, ks).__getitem__, names), 1])
        for rank in (None, *range(1, max(ks) + 1))
    ]
    totals: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(len(names) + 1))
    for system, items, samples in targets:
        for ranks in samples:
            for rank in ranks:
                totals[system] += worth[rank] / len(samples)
            totals[system] += worth[0] * (items - len(ranks)) / len(samples)
    return _bootstrap(names, totals, resamples, seed)


def estimate_pass_at(
    targets: Iterable[tuple[str, Sequence[float]]], ks: Sequence[int], resamples: int, seed: int
) -> Estimate:
    """The chance that one of k samples passes, from each target's system and its samples' passes.

    With c passes in n samples, 1 - C(n - c, k) / C(n, k) is unbiased (Chen et al., 2021).
    """
    totals: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(len(ks) + 1))
    for system, passes in targets:
        chances = [1 - comb(passes.count(0), k) / comb(len(passes), k) if passes else 0 for k in ks]
        totals[system] += [*chances, 1]
    return _bootstrap(list(map(str, ks)), totals, resamples, seed)


def estimate_means(
    targets: Iterable[tuple[str, Sequence[Sequence[float]]]],
    names: Sequence[str],
    resamples: int,
    seed: int,
) -> Estimate:
    """The mean of each measure, from each target's system and its samples' measures."""
    totals: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(len(names) + 1))
    for system, samples in targets:
        totals[system] += [*np.mean(samples, axis=0), 1]
    return _bootstrap(names, totals, resamples, seed)


def _bootstrap(
    names: Sequence[str], by_system: Mapping[str, Floats], resamples: int, seed: int
) -> Estimate:
    """A system's row holds the sum of each measure, and then the number of its test items."""
    totals = np.array([by_system[system] for system in sorted(by_system)])
    random = np.random.default_rng(seed)
    draws = (random.integers(len(totals), size=len(totals)) for _ in range(resamples))
    whole, drawn = totals.sum(axis=0), np.array([totals[each].sum(axis=0) for each in draws])
    return Estimate(names, whole[:-1] / whole[-1], drawn[:, :-1] / drawn[:, -1:])
