"""The final answer for TRL's `environment_factory`, which shows an environment only tool calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import ConfigError
from ..templates import ChatFormat, TemplateOptions, TokenizerSource
from .episode import SynthesisEnv

__all__ = ["pass_answers"]


def pass_answers(
    tokenizer: TokenizerSource, chat_template_kwargs: TemplateOptions = None
) -> Callable[..., list[float | None]]:
    """A function for `reward_funcs` that ends each episode with its rollout's last turn.

    It adds 0. TRL calls it before the environment's `get_reward`, which gives the whole reward.
    """
    return _AnswerPasser(ChatFormat(tokenizer, chat_template_kwargs))


@dataclass
class _AnswerPasser:
    """A class, since TRL's workers need it pickled."""

    chat: ChatFormat
    __name__ = "pass_answers"

    def __call__(
        self,
        *,
        prompts: Sequence[Any],
        completion_ids: Sequence[Sequence[int]],
        environments: Sequence[object] | None = None,
        log_metric: Callable[[str, float], None] | None = None,
        **_: Any,
    ) -> list[float | None]:
        if environments is None:
            raise ConfigError("pass_answers needs an environment_factory that makes a SynthesisEnv")
        rows = []
        for env, prompt, ids in zip(environments, prompts, completion_ids, strict=True):
            if isinstance(env, SynthesisEnv):
                text = prompt if isinstance(prompt, str) else self.chat.render(prompt)
                env.get_reward(self.chat.read(ids).reply, truncated=None, prompt=text)
                rows.append(env.metrics)
        for key in dict.fromkeys(key for row in rows for key in row):
            values = [row[key] for row in rows if key in row]
            if log_metric:
                log_metric(f"synreason/{key}", sum(values) / len(values))
        return [0.0 if isinstance(env, SynthesisEnv) else None for env in environments]
