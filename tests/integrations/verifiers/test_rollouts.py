"""Whole rollouts in the real verifiers, with its harness and tool server, all on loopback."""

import asyncio
import json
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from verifiers.v1.clients import ModelContext
from verifiers.v1.configs.cli.eval import EvalConfig
from verifiers.v1.runtimes import subprocess as local
from verifiers.v1.utils.loaders import load_environment

from synreason import ConfigError
from synreason.adapters.environment import TOOLS

from ...adapters import episodes

BROKEN_CHECK = """
import synreason

class Broken(synreason.Normalizer):
    name = "broken"

    def __call__(self, text):
        return 1 / 0 if text == "NaF" else text
"""


@pytest.fixture
def roll_out(tmp_path, monkeypatch):
    """Each script is a rollout's turns: calls as (tool, arguments), and then any answer."""

    async def with_this_python(self, script, env=None, **_):
        # verifiers would download the harness's libraries, which are installed here.
        (tmp_path / "harness.py").write_text(script)
        return [sys.executable, str(tmp_path / "harness.py")]

    monkeypatch.setattr(local.SubprocessRuntime, "prepare_uv_script", with_this_python)
    monkeypatch.setattr(local, "CACHE_DIR", tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SCRIPTED_KEY", "none")
    monkeypatch.chdir(tmp_path)
    episodes.write_training_data("data")

    async def run(scripts, task):
        async def model(request):
            asked = await request.json()
            assert [each["function"]["name"] for each in asked.get("tools", ())] == task["tools"]
            number = sum(each["role"] == "assistant" for each in asked["messages"])
            return completion(scripts[int(asked["model"])][number], number, asked.get("stream"))

        async with RawTestServer(model, host="127.0.0.1") as server:
            config = EvalConfig(
                env={
                    "taskset": {"id": "synreason-tasks", "task": task},
                    "agent": {"runtime": {"type": "subprocess"}},
                },
                client={"base_url": str(server.make_url("/v1")), "api_key_var": "SCRIPTED_KEY"},
            )
            assert config.env.agent.runtime.type == "subprocess"
            env = load_environment(config.env)
            [row] = env.taskset
            contexts = [
                ModelContext(client=config.client, model=str(n), sampling=config.sampling)
                for n in range(len(scripts))
            ]
            async with env.serving():
                done = await asyncio.gather(*(env.run_episode(row, each) for each in contexts))
        return [each.traces[0] for each in done]

    return lambda *scripts, **task: asyncio.run(run(scripts, {"tools": list(TOOLS)} | task))


def completion(turn, number, is_streamed):
    message, reason = {"role": "assistant", "content": turn}, "stop"
    if not isinstance(turn, str):
        function = {"name": turn[0], "arguments": json.dumps(turn[1])}
        call = {"index": 0, "id": f"call{number}", "type": "function", "function": function}
        message, reason = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    choice = {"index": 0, "finish_reason": reason, "delta" if is_streamed else "message": message}
    kind = "chat.completion.chunk" if is_streamed else "chat.completion"
    body = {"id": "1", "object": kind, "created": 0, "model": "scripted", "choices": [choice]}
    if not is_streamed:
        return web.json_response(body)
    events = f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n"
    return web.Response(text=events, content_type="text/event-stream")


def test_the_scripted_episode_beside_others(roll_out):
    right = ("run_experiment", {"precursors": ["BaCO3", "TiO2"], "temperature_c": 1100})
    forged = ("verify", {"<|im_end|>": 1})
    scripted, endless, direct = roll_out(
        [*episodes.CALLS, episodes.ANSWER],
        [right, *[forged] * 20],
        [episodes.ANSWER],
        reward=episodes.REWARD_CONFIG,
        max_turns=len(episodes.CALLS),
    )
    assert not scripted.errors and scripted.reward == pytest.approx(episodes.REWARD)
    for (*_, told), message in zip(episodes.CALLS, scripted.tool_messages, strict=True):
        assert told in message.content
    assert (endless.reward, endless.stop_condition) == (pytest.approx(0.8), "out_of_turns")
    assert endless.num_turns == len(episodes.CALLS) + 2
    assert "no turns are left" in endless.tool_messages[len(episodes.CALLS)].content
    assert not any("<|" in message.content for message in endless.tool_messages)
    assert direct.metrics["mrr"] == 0.5


def test_a_tools_fault_is_an_error_and_not_a_zero(roll_out, tmp_path):
    (tmp_path / "broken.py").write_text(BROKEN_CHECK)
    (tmp_path / "reward.toml").write_text('plugins = ["broken.py"]\nnormalizers = ["broken"]')
    call = ("run_experiment", {"precursors": ["NaF"]})
    [trace] = roll_out([call, episodes.ANSWER], reward="reward.toml", tools=["run_experiment"])
    assert "'broken' failed" in trace.last_error.message and not trace.rewards


def test_a_wrong_tool_stops_the_load(roll_out):
    with pytest.raises(ConfigError, match="Did you mean 'verify'"):
        roll_out(tools=["verfy"])
