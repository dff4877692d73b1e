"""The reward function for verl: `path=pkg://synreason.adapters.verl`, `name=compute_score`."""

import asyncio
import functools
import inspect
import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict

from ..errors import ConfigError, InputError, PluginError
from ..extras import require
from ..files.settings import validate
from ..files.text import excerpt
from .columns import as_sources
from .scoring import (
    ScorerSource,
    as_json,
    cached_chat,
    cached_scorer,
    metrics,
    read_sample,
    warn_once,
)
from .templates import HIDDEN_MARKER, TemplateOptions, TokenizerSource
from .turns import last_bare_turn

__all__ = ["compute_score"]

# verl adds these to the call when a reward model is on. They aren't options of ours.
_FROM_VERL = ("reward_router_address", "reward_model_tokenizer")


class _Fallback(BaseModel):
    """The reward for other tasks, named as in verl's own `custom_reward_function`."""

    model_config = ConfigDict(extra="forbid")

    path: str
    name: str = "compute_score"
    reward_kwargs: dict[str, Any] = {}


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: object,
    extra_info: Mapping[str, Any] | None = None,
    *,
    config: ScorerSource = "paper",
    tokenizer: TokenizerSource = None,
    chat_template_kwargs: TemplateOptions = None,
    fallback: Mapping[str, Any] | None = None,
    data_sources: str | Sequence[str] | None = None,
    **overrides: Any,
) -> dict[str, float]:
    """Score one response. The keyword arguments are verl's `reward_kwargs`.

    `config` is a preset, a file or a mapping, and `overrides` are config keys such as `preset`
    and `k`. `tokenizer` is the model's path, and `chat_template_kwargs` are those of verl's data.
    With a `fallback` (`path`, `name`), rows outside `data_sources` ("synreason" by default) go to
    that function.
    """
    from_verl = {key: overrides.pop(key) for key in _FROM_VERL if key in overrides}
    try:
        info = extra_info or {}
        if not isinstance(info, Mapping):
            raise InputError(f"extra_info must be a mapping, not {excerpt(info)}")
        place = f"{data_source} row {info.get('index', '(no extra_info.index)')}"
        chat = cached_chat(tokenizer, chat_template_kwargs)
        scorer = cached_scorer(config, overrides, chat)
        other = None if fallback is None else _fallback(as_json(fallback))
        if data_sources and not other:
            raise ConfigError("reward_kwargs.data_sources needs a fallback for the other rows")
        if other and data_source not in as_sources(data_sources or "synreason"):
            result = other(
                data_source=data_source,
                solution_str=solution_str,
                ground_truth=ground_truth,
                extra_info=extra_info,
                **from_verl,
            )
            return _read_result(result, place) | metrics(scorer, None)
        if chat and chat.hidden_marker:
            warn_once(HIDDEN_MARKER.format(chat.hidden_marker))
        reply, target = last_reply(solution_str, info.get("num_turns"))[0], info.get("target")
        score = read_sample(
            scorer, place, reply, ground_truth, target, chat=chat, beside=info
        ).score()
    except Exception as error:
        warn_once(f"verl will drop the rollouts whose reward fails: {error}")
        raise
    return {"score": score.reward, "acc": float(score.rank == 1)} | metrics(scorer, score)


def last_reply(response: str, turns: Any) -> tuple[str, int]:
    """verl drops the tokens that end a turn, but counts the turns, the prompt among them."""
    return last_bare_turn(response) if (turns or 0) > 2 else (response, 0)


@functools.lru_cache(maxsize=16)
def _fallback(options: str) -> Callable[..., Any]:
    fallback = validate(_Fallback, json.loads(options), "reward_kwargs.fallback")
    load = require("verl.utils.import_utils", "verl").load_extern_object
    function = load(module_path=fallback.path, object_name=fallback.name)
    return functools.partial(function, **fallback.reward_kwargs)


def _read_result(result: Any, place: str) -> dict[str, float]:
    """The fallback's `score` and `acc`. Its other keys would crash a batch that mixes tasks."""
    if inspect.iscoroutine(result):
        result = asyncio.run(result)
    values = result if isinstance(result, Mapping) else {"score": result}
    try:
        score = float(values["score"])
        accuracy = float(values.get("acc", score))
    except (KeyError, TypeError, ValueError):
        score = accuracy = math.nan
    if not (math.isfinite(score) and math.isfinite(accuracy)):
        raise PluginError(f"{place}: the fallback returned {result!r}, which has no finite score")
    return {"score": score, "acc": accuracy}
