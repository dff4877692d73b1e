"""Totals over many scores, in constant memory."""

from collections import Counter, defaultdict
from typing import Any

from ...files.versions import SCORES_VERSION
from ...parsers.answers.answer import Status
from ..asked import NOT_SAID, Asked
from ..scorer import Score, Scorer

REPORTED_KS = (1, 3, 5, 10)


class Summary:
    """Top-K, MRR, the mean reward and counts by status. Every score counts, hit or miss."""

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
        ranks = sorted((rank, count) for rank, count in self._ranks.items() if rank is not None)
        hits = {
            str(k): sum(count for rank, count in ranks if rank <= k)
            for k in sorted({*REPORTED_KS, scorer.config.k})
        }
        return {
            "format_version": SCORES_VERSION,
            "n": n,
            "mean_reward": self._reward / n,
            "mrr": sum(count / rank for rank, count in ranks) / n,
            "top_k": {k: count / n for k, count in hits.items()},
            "hits": hits,
            "statuses": {status.value: self._statuses[status] for status in Status},
            "components": {label: total / n for label, total in self._components.items()},
            "config": scorer.name,
            "fingerprint": scorer.fingerprint,
            "k": scorer.config.k,
        }
