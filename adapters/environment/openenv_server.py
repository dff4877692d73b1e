"""`SynthesisEnv` as an OpenEnv server, with one for each session."""

# OpenEnv is installed only in its own test environment, so mypy can't see its classes.
# mypy: allow-subclassing-any

import os
import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from fastapi import FastAPI

from ...errors import InputError
from ...extras import require
from ...files.text import excerpt
from ...files.writing import to_json
from ...rlef.dataset.examples import read_manifest
from ...scoring.scorer import Scorer
from ..service.app import guarded_app
from ..service.connections import raise_file_limit
from ..service.settings import ServiceSettings
from .episode import SynthesisEnv, call_tool
from .wrapping import describe_tool, most_replies, trainer_rows

# OpenEnv imports gradio, which would report to its makers.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
require("openenv.core", "openenv")

import openenv.core.env_server as oe  # pyright: ignore  # noqa: E402

MAX_SESSIONS = 1024
_Splits = Mapping[str, Sequence[Mapping[str, Any]]]


class OpeningObservation(oe.Observation):
    target: str
    prompt: Any = None


def final_answer(answer: str) -> str:
    """End the episode.

    Args:
        answer: Your whole reply, with its ranked list in the format that the prompt asks for.
    """
    return answer


class SynthesisSession(oe.Environment):
    """Only the last observation has a reward, and none has the references."""

    SUPPORTS_CONCURRENT_SESSIONS = True
    # Under the GIL, a thread for each session would gain nothing.
    REQUIRES_SINGLE_THREAD_EXECUTOR = True

    def __init__(self, make_env: Callable[[], SynthesisEnv], splits: _Splits) -> None:
        super().__init__()
        self._env, self._splits = make_env(), splits
        self._state, self._steps_left = oe.State(), 0

    @property
    def state(self) -> Any:
        return self._state

    def list_splits(self) -> list[str]:
        return list(self._splits)

    def num_tasks(self, split: object) -> int:
        if split not in self.list_splits():
            raise InputError(f"there is no split {excerpt(split)} among {self.list_splits()}")
        return len(self._splits[str(split)])

    def reset(
        self, seed: int | None = None, episode_id: str | None = None, **row: Any
    ) -> OpeningObservation:
        """Take the client's own row, or that of `split` and `index`, which `seed` draws."""
        self._state, self._steps_left = oe.State(episode_id=episode_id), 0
        if row.keys() <= {"split", "index"}:
            count = self.num_tasks(split := row.get("split", "train"))
            index = row.get("index", random.Random(seed).randrange(count))
            if type(index) is not int or not 0 <= index < count:
                raise InputError(f"{split} has the rows 0 to {count - 1}, not {excerpt(index)}")
            row = dict(self._splits[split][index])
        if not isinstance(row.get("target"), str):
            raise InputError(f"give split and index, or a row with a target: {excerpt([*row])}")
        self._env.reset(**row)
        self._steps_left = most_replies(self._env.turns_left)
        return OpeningObservation(target=row["target"], prompt=row.get("prompt"))

    def step(self, action: Any, timeout_s: float | None = None, **_: Any) -> Any:
        env = self._env
        if isinstance(action, oe.ListToolsAction):
            tools = [*(getattr(env, name) for name in env.tools), final_answer]
            return oe.ListToolsObservation(tools=[describe_tool(each) for each in tools])
        if not self._steps_left:
            raise InputError("no episode is under way. Call reset first, in a session at /ws")
        self._state.step_count += 1
        self._steps_left -= 1
        name, answer = action.tool_name, action.arguments.get("answer")
        if name != final_answer.__name__:
            reply, answer = call_tool(env, name, action.arguments), None
            # The model's text must not come back in a tool's turn.
            name = name if name in env.tools else "unknown"
            if not self._steps_left:
                reply = to_json({"error": "no turns were left, so the episode is over"})
        elif isinstance(answer, str):
            reply, self._steps_left = "The episode is over.", 0
        else:
            reply, answer = to_json({"error": "the argument is answer, as text"}), None
        told = oe.CallToolObservation(tool_name=name, result=reply, done=not self._steps_left)
        if told.done:
            told.reward = env.get_reward(
                answer or "", truncated=bool(action.metadata.get("truncated"))
            )
            told.metadata = env.metrics | {"fingerprint": env.scorer.fingerprint}
        return told


def episodes_app(data: str, scorer: Scorer, settings: ServiceSettings, **options: Any) -> FastAPI:
    """`options` are those of `SynthesisEnv`."""
    sizes = read_manifest(data)["splits"]
    splits = {name: trainer_rows(data, name) for name in sizes if sizes[name]["targets"]}
    make_env = partial(SynthesisEnv, data, scorer, **options)
    for rows in splits.values():
        make_env().reset(**rows[0])
    app = guarded_app(settings)
    # Sessions must leave open files for `/health`.
    most = min(MAX_SESSIONS, raise_file_limit() // 2)
    oe.HTTPEnvServer(
        partial(SynthesisSession, make_env, splits),
        oe.CallToolAction,
        oe.CallToolObservation,
        # Sessions that were opened by plain HTTP have no connection whose end would close them.
        concurrency_config=oe.ConcurrencyConfig(max_concurrent_envs=most, session_timeout=3600),
        env_name="synreason",
        reset_observation_cls=OpeningObservation,
    ).register_routes(app)
    return app
