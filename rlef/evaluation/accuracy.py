"""Top-K and MRR under both conventions, with a bootstrap over material systems."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .judgements import Judgement
from .runs import Target

CONVENTIONS = ("any_recipe", "each_recipe")

Floats = NDArray[np.float64]
Intervals = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Estimate:
    """Top-1 to Top-K and then MRR, on the test set and on each resample of it."""

    values: Floats
    resampled: Floats

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.values - other.values, self.resampled - other.resampled)

    def intervals(self, names: Iterable[str] = ()) -> Intervals:
        """Each measure's value, and the ends of its 95% percentile interval."""
        names = names or [*(f"top_{k}" for k in range(1, len(self.values))), "mrr"]
        lows, highs = np.percentile(self.resampled, [2.5, 97.5], axis=0)
        return {
            name: {"value": float(value), "low": float(low), "high": float(high)}
            for name, value, low, high in zip(names, self.values, lows, highs, strict=True)
        }


def estimate(
    outcomes: Mapping[Target, Sequence[Judgement]], k: int, resamples: int, seed: int
) -> dict[str, Estimate]:
    """One run's estimates by convention.

    Targets of one system are near copies of each other, so whole systems are resampled. Runs on
    the same targets with the same seed get the same resamples, which pairs their differences.
    """
    systems = system_numbers(outcomes)
    # Row r holds what rank r earns: Top-1 to Top-K, MRR, and 1 for the count. Row 0 is a miss.
    credit = np.zeros((k + 1, k + 2))
    credit[1:, :k] = np.triu(np.ones((k, k)))
    credit[1:, k] = 1 / np.arange(1, k + 1)
    credit[:, k + 1] = 1

    totals = np.zeros((len(systems), len(CONVENTIONS), k + 2))
    for target, samples in outcomes.items():
        any_recipe, each_recipe = totals[systems[target.system]]
        for sample in samples:
            any_recipe += credit[sample.rank or 0] / len(samples)
            for rank in sample.recipe_ranks:
                each_recipe += credit[rank] / len(samples)
            unlisted = len(target.recipes) - len(sample.recipe_ranks)
            each_recipe += credit[0] * unlisted / len(samples)

    resampled = resampled_sums(totals, resamples, seed)
    whole = totals.sum(axis=0)
    return {
        name: Estimate(whole[c, :-1] / whole[c, -1], resampled[:, c, :-1] / resampled[:, c, -1:])
        for c, name in enumerate(CONVENTIONS)
    }


def system_numbers(targets: Iterable[Target]) -> dict[str, int]:
    return {name: index for index, name in enumerate(sorted({each.system for each in targets}))}


def resampled_sums(totals: Floats, resamples: int, seed: int) -> Floats:
    """For each resample of the systems, the sum of their rows of `totals`."""
    random = np.random.default_rng(seed)
    draws = (random.integers(len(totals), size=len(totals)) for _ in range(resamples))
    return np.array([totals[drawn].sum(axis=0) for drawn in draws])
