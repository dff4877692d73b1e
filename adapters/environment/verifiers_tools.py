"""The task set for verifiers, with the environment's tools if any are named.

One process serves the tools of all rollouts. It keeps nothing: a rollout's state holds its calls,
which are played again for each reply and for the reward.
"""

# verifiers is installed only in its own test environment, so mypy can't see its classes.
# mypy: allow-subclassing-any, allow-untyped-decorators

from pathlib import Path
from typing import Any

from ...errors import SynreasonError
from ...extras import require
from ...scoring.scorer import Score, Scorer
from ..verifiers import (
    SynthesisData,
    SynthesisTask,
    SynthesisTaskConfig,
    SynthesisTaskset,
    SynthesisTasksetConfig,
    final_turn,
    task_scorer,
)
from .episode import SynthesisEnv, call_tool
from .wrapping import describe_tool, most_replies

require("verifiers.v1", "verifiers")

import verifiers.v1 as vf  # pyright: ignore  # noqa: E402
from mcp.types import CallToolResult, TextContent, Tool  # pyright: ignore  # noqa: E402

_COLUMNS = {"references", "target", "precedents", "sets_asked", "answer_format"}


class EpisodeTaskConfig(SynthesisTaskConfig):
    tools: list[str] | None = None
    """Of search_literature, verify and run_experiment."""
    data: Path = Path("data")
    """The prepared dataset that is searched."""
    max_turns: int = 20

    def env(self, scorer: Scorer) -> SynthesisEnv:
        return SynthesisEnv(self.data, scorer, tools=self.tools or (), max_turns=self.max_turns)


class EpisodeTasksetConfig(SynthesisTasksetConfig):
    task: EpisodeTaskConfig = EpisodeTaskConfig()


class EpisodeState(vf.State):
    row: dict[str, Any] | None = None
    calls: tuple[tuple[str, Any], ...] = ()
    fault: str | None = None

    def play(self, env: SynthesisEnv) -> list[str]:
        env.reset(**self.row or {})
        return [call_tool(env, *call) for call in self.calls]


class EpisodeToolsetConfig(vf.SharedToolsetConfig):
    task: EpisodeTaskConfig


class EpisodeToolset(vf.Toolset[EpisodeToolsetConfig, EpisodeState]):
    TOOL_PREFIX = None

    def register(self, mcp: Any) -> None:
        env = self.config.task.env(task_scorer(self.config.task))

        async def list_tools() -> list[Any]:
            return [Tool(**describe_tool(getattr(env, name))) for name in env.tools]

        async def call(name: str, arguments: Any, context: Any = None) -> Any:
            self.state.calls += ((name, arguments),)
            try:
                reply = self.state.play(env)[-1]
            except Exception as error:
                # verifiers would show it to the model and score what follows.
                self.state.fault = reply = repr(error)
            return CallToolResult(content=[TextContent(type="text", text=reply)])

        # The server's own would answer bad calls itself, and quote the model.
        mcp.list_tools, mcp.call_tool = list_tools, self._with_state(call)


class EpisodeTask(SynthesisTask, vf.Task[SynthesisData, EpisodeState, EpisodeTaskConfig]):
    async def setup(self, trace: Any, runtime: Any) -> None:
        trace.state.row = self.data.model_dump(include=_COLUMNS)

    async def finalize(self, trace: Any, runtime: Any) -> None:
        if trace.state.fault:
            raise SynreasonError(f"a tool failed: {trace.state.fault}")
        # Unlike the state, this is stored with the trace.
        trace.info["synreason_calls"] = trace.state.calls

    @vf.stop
    async def out_of_turns(self, trace: vf.Trace) -> bool:
        return bool(self.config.tools) and trace.num_turns >= most_replies(self.config.max_turns)

    def _score(self, trace: Any) -> Score:
        if not (calls := trace.info.get("synreason_calls")):
            return super()._score(trace)
        env: SynthesisEnv = self.config.env(task_scorer(self.config))
        EpisodeState(row=self.data.model_dump(include=_COLUMNS), calls=calls).play(env)
        env.get_reward(final_turn(trace), truncated=trace.is_truncated)
        return env.score


class EpisodeTaskset(SynthesisTaskset, vf.Taskset[EpisodeTask, EpisodeTasksetConfig]):
    def load(self) -> list[SynthesisTask]:
        # A wrong tool or dataset stops the run at its start.
        self.config.task.env(task_scorer(self.config.task))
        return [EpisodeTask(each.data, each.config) for each in super().load()]

    @classmethod
    def toolsets(cls, config: EpisodeTasksetConfig) -> list[Any]:
        # The tools' process starts in a folder of its own.
        task, reward = config.task, config.task.reward
        if isinstance(reward, str) and Path(reward).is_file():
            reward = str(Path(reward).resolve())
        own = EpisodeTaskConfig(
            reward=reward, tools=task.tools, data=task.data.resolve(), max_turns=task.max_turns
        )
        return [EpisodeToolset(EpisodeToolsetConfig(task=own))] if task.tools else []


if __name__ == "__main__":
    EpisodeToolset.run()
