"""Top-K and MRR: the one place that says what a rank is worth."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from ..files.versions import SCORES_VERSION
from ..parsers.answers.answer import Status
from .asked import NOT_SAID, Asked
from .scorer import Score, Scorer

_USUAL_KS = (1, 3, 5, 10)


def cutoffs(k: int) -> list[int]:
    """The depths at which a list of K sets is reported."""
    return [*(each for each in _USUAL_KS if each < k), k]


def measures(rank: int | None, ks: Iterable[int]) -> dict[str, float]:
    """One answer's `mrr` and each `top_K`. Every reported accuracy is a mean of these."""
    hits = {f"top_{k}": float(rank is not None and rank <= k) for k in ks}
    return {"mrr": 1 / rank if rank else 0.0, **hits}


class Summary:
    """Top-K, MRR, the mean reward and counts by status, in constant memory."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._asked: set[Asked] = set()
        self._reward = 0.0
        self._ranks: Counter[int | None] = Counter()
        self._statuses: Counter[Status] = Counter()
        self._components: defaultdict[str, float] = defaultdict(float)

    def add(self, score: Score, asked: Asked = NOT_SAID) -> None:
        self._asked.add(asked)
        self._reward += score.reward
        self._ranks[score.rank] += 1
        self._statuses[score.status] += 1
        for label, value in score.components.items():
            self._components[label] += value

    def results(self) -> dict[str, Any]:
        """The figures, for JSON. There must have been at least one score."""
        scorer, n = self._scorer.following_all(self._asked), self._ranks.total()
        ks = sorted({*_USUAL_KS, scorer.config.k})
        totals: defaultdict[str, float] = defaultdict(float)
        for rank in sorted(self._ranks, key=lambda rank: rank or 0):
            for name, value in measures(rank, ks).items():
                totals[name] += value * self._ranks[rank]
        hits = {str(k): int(totals[f"top_{k}"]) for k in ks}
        return {
            "format_version": SCORES_VERSION,
            "n": n,
            "mean_reward": self._reward / n,
            "mrr": totals["mrr"] / n,
            "top_k": {k: count / n for k, count in hits.items()},
            "hits": hits,
            "statuses": {status.value: self._statuses[status] for status in Status},
            "components": {label: total / n for label, total in self._components.items()},
            "config": scorer.name,
            "fingerprint": scorer.fingerprint,
            "k": scorer.config.k,
        }
