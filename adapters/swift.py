"""The reward for ms-swift, registered from a file named in `--external_plugins`."""

from collections.abc import Sequence
from typing import Any

from ..errors import ConfigError
from ..extras import require
from .columns import ColumnScorer, Fallback, as_sources, with_fallback
from .scoring import ScorerSource, load_scorer
from .templates import ChatFormat, TemplateOptions, TokenizerSource

__all__ = ["register"]


def register(
    config: ScorerSource = "paper",
    *,
    tokenizer: TokenizerSource = None,
    chat_template_kwargs: TemplateOptions = None,
    references_column: str = "references",
    target_column: str = "target",
    data_sources: str | Sequence[str] | None = None,
    fallback: Fallback | None = None,
    name: str = "synreason",
    **overrides: Any,
) -> None:
    """Offer the reward as `--reward_funcs NAME`. The arguments are those of TRL's `make_reward`."""
    swift = require("swift.rewards", "swift")
    if name in swift.orms:
        raise ConfigError(f"ms-swift already has a reward named {name!r}; pass another name=")
    chat = ChatFormat.if_given(tokenizer, chat_template_kwargs)
    scorer = load_scorer(config, overrides, chat)
    batches = ColumnScorer(scorer, references_column, target_column, as_sources(data_sources), chat)

    def call(_self: object, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        samples = batches.samples(completions, columns, columns.get("is_truncated"))
        rewards = [None if each is None else each.score().reward for each in samples]
        return with_fallback(rewards, fallback, {"completions": completions, **columns})

    # ms-swift builds the reward itself, and logs it under its class's name.
    swift.orms[name] = type(name, (swift.ORM,), {"__call__": call})
