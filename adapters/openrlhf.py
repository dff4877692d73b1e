"""The reward for OpenRLHF, as the `reward_func` of a file named in `--reward.remote_url`."""

import functools
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import InputError
from ..files.text import excerpt
from ..scoring.scorer import Scorer
from .scoring import ScorerSource, load_scorer, metrics, read_sample, scorer_for_prompt, warn_once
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
            read_sample(
                scorer_for_prompt(scorer, prompt), f"query {index}", response, label
            ).score()
        )
    rewards = [score.reward for score in scores]
    rows = [metrics(scorer, score) for score in scores]
    logs = {f"synreason_{key}": [row[key] for row in rows] for key in metrics(scorer, None)}
    return {"rewards": rewards, "scores": rewards, "extra_logs": logs}


_LEAST_OVERLAP = 16


def without_prompt(query: str, prompt: str) -> str:
    """Cut the prompt off `query`, where it may stand respaced or shortened from the left.

    Prompts hold example answers, so a query in which the prompt isn't found is refused.
    """
    if query.startswith(prompt):
        return query[len(prompt) :]
    wanted, _ = _skeleton(prompt)
    found, ends = _skeleton(query[: 2 * len(prompt) + 1000])
    if wanted and (start := found.find(wanted)) >= 0:
        return query[ends[start + len(wanted) - 1] :]
    opening = found[:_LEAST_OVERLAP]
    start = wanted.find(opening) if len(opening) == _LEAST_OVERLAP else -1
    while start >= 0:
        if found.startswith(wanted[start:]):
            return query[ends[len(wanted) - start - 1] :]
        start = wanted.find(opening, start + 1)
    raise InputError(
        "the query doesn't begin with its prompt, so the response can't be told from the prompt; "
        "send the prompt as the model saw it"
    )


def _skeleton(text: str) -> tuple[str, list[int]]:
    """The characters that survive any tokenizer's round trip, and where each ends in `text`."""
    kept = [
        (plain, place)
        for place, character in enumerate(text, start=1)
        for plain in unicodedata.normalize("NFKD", character)
        if "!" <= plain <= "~"
    ]
    return "".join(plain for plain, _ in kept), [place for _, place in kept]
