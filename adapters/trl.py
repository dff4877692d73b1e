"""Reward functions for TRL's GRPO and RLOO trainers."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from ..errors import ConfigError
from ..scoring.credit import SetCredit
from ..scoring.scorer import Score, Scorer
from .columns import ColumnScorer, Fallback, as_sources, with_fallback
from .scoring import ScorerSource, announce, build_scorer, metrics, scorer_for_prompt
from .templates import ChatFormat, DecodedRollout, TemplateOptions, TokenizerSource, scorer_after

__all__ = ["make_reward", "make_term_rewards"]

# A copy of TRL's `env_mask`, which TRL keeps from reward functions.
MASK_COLUMN = "model_mask"


class RewardFunction:
    """The whole reward or one of its terms. A class, since TRL's workers need it pickled."""

    def __init__(
        self,
        columns: ColumnScorer,
        name: str,
        term: str | None = None,
        logs: bool = True,
        *,
        fallback: Fallback | None = None,
    ) -> None:
        self.__name__ = name if term is None else f"{name}_{term}"
        self.scorer = scorer_after(columns.scorer, columns.chat and columns.chat.render())
        self._columns = columns
        self._log_prefix = name if logs else None
        self._term = term
        self._fallback = fallback

    def for_model(self, chat: ChatFormat) -> "RewardFunction":
        """The same function, under a trainer's own tokenizer and template."""
        own = copy(self)
        own._columns = replace(self._columns, chat=chat)
        own.scorer = scorer_after(self._columns.scorer, chat.render())
        if self._log_prefix and own.scorer.fingerprint != self.scorer.fingerprint:
            announce(own.scorer)
        return own

    def __call__(
        self,
        *,
        completions: Sequence[Any],
        prompts: Sequence[Any] = (),
        completion_ids: Sequence[Sequence[int]] = (),
        log_metric: Callable[[str, float], None] | None = None,
        log_extra: Callable[[str, list[Any]], None] | None = None,
        **columns: Any,
    ) -> list[float | None]:
        # By its attributes, since the environment loads what a reward doesn't need.
        episodes = (e for e in columns.get("environments") or () if hasattr(e, "run_experiment"))
        if any("run_experiment" in getattr(episode, "tools", ()) for episode in episodes):
            raise ConfigError(
                "make_reward can't see SynthesisEnv's experiments, and would reward a model for "
                "listing what it had probed. Leave it out, and give SynthesisEnv your reward"
            )
        scorers = self._scorers(prompts, len(completions))
        replies, chat = completions, self._columns.chat
        if chat and len(completion_ids) == len(completions):
            # TRL's own text has lost its special tokens, and with them the turns and some markers.
            replies = [each.reply for each in read_rollouts(chat, completion_ids, columns)]
        samples = self._columns.samples(replies, columns, scorers=scorers)
        scores = [None if each is None else each.score() for each in samples]
        if self._log_prefix and log_metric:
            self._log_means([score for score in scores if score], log_metric)
        if self._log_prefix and log_extra:
            log_extra(f"{self._log_prefix}_status", [s.status.value if s else "" for s in scores])
            log_extra(f"{self._log_prefix}_fingerprint", [each.fingerprint for each in scorers])
        rewards = [None if score is None else self._value(score) for score in scores]
        batch = {"prompts": prompts, "completions": completions, "completion_ids": completion_ids}
        return with_fallback(rewards, self._fallback, batch | columns)

    def credits(
        self, prompts: Sequence[Any], replies: Sequence[str], columns: Mapping[str, Any]
    ) -> list[tuple[SetCredit, ...]]:
        """What each set adds to this function's value; nothing for another task's row."""
        scorers = self._scorers(prompts, len(prompts))
        samples = self._columns.samples(replies, columns, scorers=scorers)
        return [each.credit(self._term).sets if each else () for each in samples]

    def _value(self, score: Score) -> float:
        return score.reward if self._term is None else score.components[self._term]

    def _scorers(self, prompts: Sequence[Any], count: int) -> list[Scorer]:
        """Each prompt decides: text gets no template, and a message may stop the thinking."""
        if len(prompts) != count:
            return [self.scorer] * count
        scorers: list[Scorer] = []
        for index, prompt in enumerate(prompts):
            if index and prompt == prompts[index - 1]:
                scorers.append(scorers[-1])
            elif chat := self._columns.chat:
                text = prompt if isinstance(prompt, str) else chat.render(prompt)
                scorers.append(scorer_after(self._columns.scorer, text))
            else:
                scorers.append(scorer_for_prompt(self.scorer, prompt))
        return scorers

    def _log_means(self, scores: list[Score], log_metric: Callable[[str, float], None]) -> None:
        rows = [metrics(self.scorer, score) for score in scores]
        for key in rows[0] if rows else ():
            log_metric(f"{self._log_prefix}/{key}", sum(row[key] for row in rows) / len(rows))


def read_rollouts(
    chat: ChatFormat, completion_ids: Sequence[Sequence[int]], columns: Mapping[str, Any]
) -> list[DecodedRollout]:
    masks = columns.get(MASK_COLUMN) or [None] * len(completion_ids)
    return [chat.read(ids, mask) for ids, mask in zip(completion_ids, masks, strict=True)]


def make_reward(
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
) -> RewardFunction:
    """A function for `reward_funcs`, from a preset, a config (mapping or file) or a `Scorer`.

    `tokenizer` may be the model's name, and `chat_template_kwargs` are the trainer's. Other tasks'
    rows, which have no references or a `data_source` outside `data_sources`, get None, or what the
    reward function `fallback` gives. `overrides` are config keys, such as `k=5`. `name` prefixes
    what the trainer logs.
    """
    scorer = build_scorer(config, overrides)
    chat = ChatFormat.if_given(tokenizer, chat_template_kwargs)
    columns = ColumnScorer(scorer, references_column, target_column, as_sources(data_sources), chat)
    function = RewardFunction(columns, name, fallback=fallback)
    announce(function.scorer)
    return function


def make_term_rewards(
    config: ScorerSource = "paper",
    *,
    tokenizer: TokenizerSource = None,
    chat_template_kwargs: TemplateOptions = None,
    references_column: str = "references",
    target_column: str = "target",
    data_sources: str | Sequence[str] | None = None,
    name: str = "synreason",
    **overrides: Any,
) -> tuple[list[RewardFunction], list[float]]:
    """One function per term, and the `reward_weights` with which they add up to `make_reward`."""
    scorer = build_scorer(config, overrides)
    chat = ChatFormat.if_given(tokenizer, chat_template_kwargs)
    columns = ColumnScorer(scorer, references_column, target_column, as_sources(data_sources), chat)
    functions = [
        RewardFunction(columns, name, term, logs=index == 0)
        for index, term in enumerate(scorer.weights)
    ]
    announce(functions[0].scorer)
    return functions, list(scorer.weights.values())
