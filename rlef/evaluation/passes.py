"""How often a target's samples hit: each target's pass rate, and pass@k."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb
from statistics import fmean

import numpy as np

from .accuracy import Estimate, resampled_sums, system_numbers
from .judgements import Judgement
from .misses import Miss
from .runs import Target

Outcomes = Mapping[Target, Sequence[Judgement]]


@dataclass(frozen=True)
class PassRate:
    """A sample passes if it lists one of the target's recipes among its first K sets."""

    target: str
    system: str
    samples: int
    passes: int
    # The last three are None for a target that the run lacks.
    pass_rate: float | None
    top_1: float | None
    mrr: float | None


def pass_rate(target: Target, judgements: Sequence[Judgement]) -> PassRate:
    ranks = _ranks(judgements)
    if not ranks:
        return PassRate(target.text, target.system, 0, 0, None, None, None)
    passes, n = sum(map(bool, ranks)), len(ranks)
    mrr = fmean(1 / rank if rank else 0 for rank in ranks)
    return PassRate(target.text, target.system, n, passes, passes / n, ranks.count(1) / n, mrr)


def sample_counts(outcomes: Outcomes) -> list[int]:
    """How many samples each target has, of those that have any."""
    return [n for each in outcomes.values() if (n := len(_ranks(each)))]


def reported_ks(samples: int) -> list[int]:
    ks = {*(2**power for power in range(samples.bit_length())), 5, 10, 100, samples}
    return sorted(k for k in ks if k <= samples)


def pass_at(outcomes: Outcomes, ks: Sequence[int], top: int, resamples: int, seed: int) -> Estimate:
    """For each k, the chance that one of k samples hits within its first `top` sets.

    With c hits in n samples, 1 - C(n - c, k) / C(n, k) is unbiased (Chen et al., 2021).
    """
    systems = system_numbers(outcomes)
    totals = np.zeros((len(systems), len(ks) + 1))
    for target, judgements in outcomes.items():
        ranks = _ranks(judgements)
        misses = sum(not rank or rank > top for rank in ranks)
        chances = [1 - comb(misses, k) / comb(len(ranks), k) if ranks else 0 for k in ks]
        totals[systems[target.system]] += [*chances, 1]
    whole, resampled = totals.sum(axis=0), resampled_sums(totals, resamples, seed)
    return Estimate(whole[:-1] / whole[-1], resampled[:, :-1] / resampled[:, -1:])


def _ranks(judgements: Sequence[Judgement]) -> list[int | None]:
    return [each.rank for each in judgements if each.miss is not Miss.NO_ROW]
