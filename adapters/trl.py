"""Reward functions for TRL's GRPO and RLOO trainers."""

from collections.abc import Callable, Sequence
from typing import Any

from ..core.scorer import Score
from .columns import ColumnScorer
from .scoring import ScorerSource, load_scorer, metrics, warn_of_open_reasoning

__all__ = ["make_reward", "make_term_rewards"]


class RewardFunction:
    """The whole reward or one of its terms. A class, since TRL's workers need it pickled."""

    def __init__(
        self, columns: ColumnScorer, name: str, term: str | None = None, logs: bool = True
    ) -> None:
        self.__name__ = name if term is None else f"{name}_{term}"
        self.scorer = columns.scorer
        self._columns = columns
        self._log_prefix = name if logs else None
        self._term = term

    def __call__(
        self,
        *,
        completions: Sequence[Any],
        prompts: Sequence[Any] = (),
        log_metric: Callable[[str, float], None] | None = None,
        log_extra: Callable[[str, list[Any]], None] | None = None,
        **columns: Any,
    ) -> list[float]:
        for prompt in prompts[:1]:
            warn_of_open_reasoning(self.scorer, prompt)
        scores = self._columns.score(completions, columns)
        if self._log_prefix and log_metric:
            self._log_means(scores, log_metric)
        if self._log_prefix and log_extra:
            log_extra(f"{self._log_prefix}_status", [score.status.value for score in scores])
            log_extra(f"{self._log_prefix}_fingerprint", [self.scorer.fingerprint] * len(scores))
        if self._term is None:
            return [score.reward for score in scores]
        return [score.components[self._term] for score in scores]

    def _log_means(self, scores: list[Score], log_metric: Callable[[str, float], None]) -> None:
        rows = [metrics(self.scorer, score) for score in scores]
        for key in rows[0] if rows else ():
            log_metric(f"{self._log_prefix}/{key}", sum(row[key] for row in rows) / len(rows))


def make_reward(
    config: ScorerSource = "paper",
    *,
    references_column: str = "references",
    target_column: str = "target",
    name: str = "synreason",
    **overrides: Any,
) -> RewardFunction:
    """A function for `reward_funcs`, from a preset, a config (mapping or file) or a `Scorer`.

    `overrides` are config keys, such as `k=5`. `name` prefixes what the trainer logs.
    """
    scorer = load_scorer(config, overrides)
    return RewardFunction(ColumnScorer(scorer, references_column, target_column), name)


def make_term_rewards(
    config: ScorerSource = "paper",
    *,
    references_column: str = "references",
    target_column: str = "target",
    name: str = "synreason",
    **overrides: Any,
) -> tuple[list[RewardFunction], list[float]]:
    """One function per term, and the `reward_weights` with which they add up to `make_reward`."""
    scorer = load_scorer(config, overrides)
    columns = ColumnScorer(scorer, references_column, target_column)
    functions = [
        RewardFunction(columns, name, term, logs=index == 0)
        for index, term in enumerate(scorer.weights)
    ]
    return functions, list(scorer.weights.values())
