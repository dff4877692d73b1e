"""The model's last turn in TRL, which calls an environment's `get_reward` with no arguments.

TRL offers no other way to a rollout's text, so it is read from the trainer's call in progress.
"""

import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ...errors import ConfigError
from ..scoring import cached_chat


class LastTurn(NamedTuple):
    reply: str
    prompt: str
    log_metric: Callable[[str, float], None]


def is_called_by_trl() -> bool:
    return any(True for _ in _calls_in_trl())


def last_turn_in_trl(env: object) -> LastTurn:
    for names in _calls_in_trl():
        trainer = names.get("self")
        envs = getattr(trainer, "environments", None) or ()
        if env in envs and {"prompts", "completion_ids_list"} <= names.keys():
            assert trainer is not None
            chat = cached_chat(trainer.processing_class, trainer.chat_template_kwargs)
            assert chat is not None
            prompt, ids = (names[n][envs.index(env)] for n in ("prompts", "completion_ids_list"))
            text = prompt if isinstance(prompt, str) else chat.render(prompt)
            log_metric = getattr(trainer, "_log_metric", lambda *_: None)
            return LastTurn(chat.read(ids).reply, text, log_metric)
    raise ConfigError(
        "this part of TRL hides the model's final answer from SynthesisEnv, so its reward would be "
        "wrong. Use GRPOTrainer, or in a loop of your own call get_reward(answer)"
    )


def _calls_in_trl() -> Iterator[Mapping[str, Any]]:
    """The local names of each, innermost first."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if frame.f_globals.get("__name__", "").startswith("trl."):
            yield frame.f_locals
