"""verl's tool loop, with a `SynthesisEnv` for each rollout as its tools and its reward."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from transformers.utils.chat_template_utils import get_json_schema
from verl.experimental.agent_loop.tool_agent_loop import ToolAgentLoop
from verl.tools.schemas import OpenAIFunctionToolSchema, ToolResponse

from ..scoring import cached_chat
from .episode import SynthesisEnv, call_tool

__all__ = ["SynthesisLoop"]


class SynthesisLoop(ToolAgentLoop):
    """verl makes one for each rollout. `environment` holds the arguments of `SynthesisEnv`."""

    def __init__(self, *given: Any, environment: Mapping[str, Any] | None = None, **named: Any):
        super().__init__(*given, **named)
        self._env = SynthesisEnv(**(environment or {}))
        self.tool_schemas = [get_json_schema(getattr(self._env, name)) for name in self._env.tools]
        self.tools = {
            name: SimpleNamespace(tool_schema=OpenAIFunctionToolSchema.model_validate(schema))
            for name, schema in zip(self._env.tools, self.tool_schemas, strict=True)
        }

    async def run(self, sampling_params: dict[str, Any], priority: int = 0, **row: Any) -> Any:
        env, chat = self._env, cached_chat(self.tokenizer, self.apply_chat_template_kwargs)
        assert chat is not None
        env.reset(reward_model=row["reward_model"], extra_info=row.get("extra_info"))
        output = await super().run(sampling_params, priority, **row)
        reply = chat.read(output.response_ids, output.response_mask).reply
        reward = env.get_reward(reply, truncated=None, prompt=chat.decode(output.prompt_ids))
        logged = {"score": reward, "acc": float(env.score.rank == 1)} | env.metrics
        # With this set, verl calls no reward function.
        output.reward_score, output.extra_fields["reward_extra_info"] = reward, logged
        return output

    async def _call_tool(self, tool_call: Any, tools_kwargs: Any, agent_data: Any) -> Any:
        """verl's own would cut a reply to 256 characters, and show the model a fault of ours."""
        reply = call_tool(self._env, tool_call.name, tool_call.arguments)
        return ToolResponse(text=reply), None, {}
