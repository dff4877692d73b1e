"""The reward for ms-swift, registered from a file named in `--external_plugins`."""

from collections.abc import Sequence
from typing import Any

from ..core.extras import require
from ..errors import ConfigError
from .columns import ColumnScorer
from .scoring import ScorerSource, load_scorer

__all__ = ["register"]


def register(
    config: ScorerSource = "paper",
    *,
    references_column: str = "references",
    target_column: str = "target",
    name: str = "synreason",
    **overrides: Any,
) -> None:
    """Offer the reward as `--reward_funcs NAME`. The arguments are those of TRL's `make_reward`."""
    rewards = require("swift.rewards", "swift")
    if name in rewards.orms:
        raise ConfigError(f"ms-swift already has a reward named {name!r}; pass another name=")
    scorer = ColumnScorer(load_scorer(config, overrides), references_column, target_column)

    def call(_self: object, completions: Sequence[Any], **columns: Any) -> list[float]:
        scores = scorer.score(completions, columns, columns.get("is_truncated"))
        return [score.reward for score in scores]

    # ms-swift builds the reward itself, and logs it under its class's name.
    rewards.orms[name] = type(name, (rewards.ORM,), {"__call__": call})
