"""The reward for OpenRLHF, as the `reward_func` of a file named in `--reward.remote_url`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..core.scorer import Scorer
from ..errors import InputError
from ..files.text import excerpt
from .decoded import without_prompt
from .scoring import ScorerSource, load_scorer, metrics, score_sample, scorer_for_prompt, warn_once
from .templates import ChatFormat, TemplateOptions, TokenizerSource

__all__ = ["make_reward"]


def make_reward(
    config: ScorerSource = "paper",
    *,
    tokenizer: TokenizerSource = None,
    chat_template_kwargs: TemplateOptions = None,
    **overrides: Any,
) -> Callable[..., dict[str, Any]]:
    """A `reward_func(queries, prompts, labels)` from a preset, a config or a `Scorer`."""
    chat = ChatFormat.if_given(tokenizer, chat_template_kwargs)
    return functools.partial(_reward_func, load_scorer(config, overrides, chat))


def _reward_func(
    scorer: Scorer, queries: Sequence[str], prompts: Sequence[str], labels: Sequence[Any]
) -> dict[str, Any]:
    try:
        return score_queries(scorer, queries, prompts, labels)
    except Exception as error:
        warn_once(f"OpenRLHF will leave the rollouts whose reward fails unscored: {error}")
        raise


def score_queries(
    scorer: Scorer, queries: Sequence[str], prompts: Sequence[str], labels: Sequence[Any]
) -> dict[str, Any]:
    """OpenRLHF's reply, by file and over HTTP alike. A query is the prompt and the response."""
    if not len(queries) == len(prompts) == len(labels):
        raise InputError(
            f"got {len(queries)} queries, {len(prompts)} prompts and {len(labels)} labels;"
            " each query needs one of both"
        )
    scores = []
    for index, (query, prompt, label) in enumerate(zip(queries, prompts, labels, strict=True)):
        if isinstance(label, str) and not label:
            raise InputError(f"query {index} has no label; name its column with --data.label_key")
        try:
            response = without_prompt(query, prompt)
        except InputError as error:
            raise InputError(f"query {index} ({excerpt(label)}): {error}") from None
        scores.append(
            score_sample(scorer_for_prompt(scorer, prompt), f"query {index}", response, label)
        )
    rewards = [score.reward for score in scores]
    rows = [metrics(scorer, score) for score in scores]
    logs = {f"synreason_{key}": [row[key] for row in rows] for key in metrics(scorer, None)}
    return {"rewards": rewards, "scores": rewards, "extra_logs": logs}
