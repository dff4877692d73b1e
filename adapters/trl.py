"""Reward functions for TRL's GRPO and RLOO trainers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..core.references import FullLabel
from ..core.scorer import Score, Scorer
from ..parsers.answers.reasoning import split_reasoning
from .columns import ColumnScorer, Fallback, as_sources, with_fallback
from .scoring import ScorerSource, announce, build_scorer, metrics, scorer_for_prompt
from .templates import ChatFormat, TemplateOptions, TokenizerSource, scorer_after

__all__ = ["make_reward", "make_term_rewards"]


class RewardFunction:
    """The whole reward or one of its terms. A class, since TRL's workers need it pickled."""

    # For functions that were pickled without these.
    _chat: ChatFormat | None = None
    _fallback: Fallback | None = None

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
        self._chat = columns.chat
        self.scorer = scorer_after(columns.scorer, self._chat.render() if self._chat else "")
        self._columns = columns
        self._log_prefix = name if logs else None
        self._term = term
        self._fallback = fallback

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
        scorers = self._scorers(prompts, len(completions))
        replies = completions
        if self._chat and len(completion_ids) == len(completions):
            replies = list(map(_as_written, completions, map(self._chat.decode, completion_ids)))
        scores = self._columns.score(replies, columns, scorers=scorers)
        if self._log_prefix and log_metric:
            self._log_means([score for score in scores if score], log_metric)
        if self._log_prefix and log_extra:
            log_extra(f"{self._log_prefix}_status", [s.status.value if s else "" for s in scores])
            log_extra(f"{self._log_prefix}_fingerprint", [each.fingerprint for each in scorers])
        rewards = [None if score is None else self._paid(score) for score in scores]
        batch = {"prompts": prompts, "completions": completions, "completion_ids": completion_ids}
        return with_fallback(rewards, self._fallback, batch | columns)

    def judges(
        self, prompts: Sequence[Any], columns: Mapping[str, Any]
    ) -> list[tuple[Scorer, FullLabel] | None]:
        """The scorer and the label for each row of a batch, or None if it is another task's."""
        rows = self._columns.rows(columns, len(prompts))
        scorers = self._scorers(prompts, len(prompts))
        return [row and (scorer, row.label()) for scorer, row in zip(scorers, rows, strict=True)]

    def _paid(self, score: Score) -> float:
        return score.reward if self._term is None else score.components[self._term]

    def _scorers(self, prompts: Sequence[Any], count: int) -> list[Scorer]:
        """Each prompt decides: text gets no template, and a message may stop the thinking."""
        if len(prompts) != count:
            return [self.scorer] * count
        scorers: list[Scorer] = []
        for index, prompt in enumerate(prompts):
            if index and prompt == prompts[index - 1]:
                scorers.append(scorers[-1])
            elif self._chat:
                text = prompt if isinstance(prompt, str) else self._chat.render(prompt)
                scorers.append(scorer_after(self._columns.scorer, text))
            else:
                scorers.append(scorer_for_prompt(self.scorer, prompt))
        return scorers

    def _log_means(self, scores: list[Score], log_metric: Callable[[str, float], None]) -> None:
        rows = [metrics(self.scorer, score) for score in scores]
        for key in rows[0] if rows else ():
            log_metric(f"{self._log_prefix}/{key}", sum(row[key] for row in rows) / len(rows))


def _as_written(completion: Any, decoded: str) -> Any:
    """TRL drops special tokens and empty reasoning. Only with tools are its messages better."""
    if not isinstance(completion, list) or len(completion) < 2:
        return decoded
    *earlier, last = completion
    has_ended = split_reasoning(decoded, require_end=True)[1]
    if has_ended and isinstance(last, Mapping):
        return [*earlier, {"reasoning_content": "", **last}]
    return completion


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
    reward function `fallback` pays. `overrides` are config keys, such as `k=5`. `name` prefixes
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
