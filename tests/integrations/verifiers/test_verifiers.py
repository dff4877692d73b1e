"""The task set inside the real verifiers."""

import asyncio
import json
import subprocess
from importlib.metadata import version

import pytest
import verifiers.v1 as vf
from verifiers.v1.configs.cli.eval import EvalConfig
from verifiers.v1.graph import MessageNode
from verifiers.v1.trace import AgentInfo, ModelCall, TraceTask
from verifiers.v1.utils.loaders import (
    default_harness_id,
    harness_class,
    load_environment,
    load_taskset,
    taskset_config_type,
)

from synreason import ConfigError, InputError, Scorer

from ...adapters.episodes import write_data
from ...adapters.kit import (
    CHAT_TEMPLATE,
    HIT,
    MISS,
    ROW,
    command_words,
    documented_version,
    environment,
    make_tokenizer,
    snippets,
    suite,  # noqa: F401 (a fixture)
    write_training_files,
)

COMMAND, TOOL_OPTIONS = snippets("trainers.md", "verifiers")
# Earlier releases had their users write this.
OWN_MODULE = """
from synreason.adapters.verifiers import ChatHarness, SynthesisTaskset

__all__ = ["ChatHarness", "SynthesisTaskset"]
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(rows, reward="paper", **task):
        write_training_files(tmp_path / "data", rows)
        settings = {"id": "synreason-tasks", "task": {"reward": reward, **task}}
        return list(load_taskset(taskset_config_type("synreason-tasks")(**settings)))

    return load


def score(task, *replies, finish_reason="stop"):
    """Score a trace in which the model gave these replies to the task's prompt."""
    nodes = [MessageNode(message=message) for message in task.data.prompt]
    nodes += [MessageNode(message=vf.AssistantMessage(**r), sampled=True) for r in replies]
    trace = vf.Trace(
        task=TraceTask(type=type(task).__name__, data=task.data),
        agent=AgentInfo(config=vf.AgentConfig()),
        nodes=nodes,
        calls=[ModelCall(finish_reason=finish_reason)],
    )
    asyncio.run(task.score(trace))
    return trace


def test_the_table_names_this_version():
    assert documented_version("verifiers") == version("verifiers")


def test_pays_as_the_library(suite, load):  # noqa: F811
    tasks = load(suite.rows, suite.config)
    replies = suite.column("completion")
    traces = [score(task, {"content": text}) for task, text in zip(tasks, replies, strict=True)]
    assert [trace.reward for trace in traces] == suite.rewards


def test_metrics_are_recorded_and_not_paid(load):
    [task] = load([ROW])
    trace = score(task, {"content": HIT})
    assert list(trace.rewards) == ["synreason"] and trace.reward == 1
    assert (trace.metrics["top_1"], trace.metrics["status_no_match"]) == (1, 0)
    assert trace.info["synreason_fingerprint"] == Scorer().fingerprint
    assert "inorganic" in task.data.system_prompt


def test_only_the_last_replys_answer_is_paid(load):
    [task] = load([ROW], "lenient")
    assert Scorer().score(task.data.prompt_text, **ROW).rank, "the prompt must hold the answer"
    assert score(task).reward == score(task, {"content": ""}).reward == 0
    assert score(task, {"content": HIT}, {"content": MISS, "reasoning_content": HIT}).reward == 0
    for reply in ({"reasoning_content": HIT}, {"content": "So"}):
        trace = score(task, reply, finish_reason="length")
        assert (trace.reward, trace.metrics["status_truncated"]) == (0, 1)


def test_separated_reasoning_counts_as_ended(load):
    [task] = load([ROW], {"require_reasoning_end": True})
    assert score(task, {"content": HIT, "reasoning_content": "Hmm."}).reward == 1
    assert score(task, {"content": HIT}).reward == 0


def test_a_template_that_opens_the_reasoning(load, tmp_path):
    make_tokenizer(chat_template=CHAT_TEMPLATE + "<think>").save_pretrained(tmp_path / "model")
    [task] = load([ROW], tokenizer="model")
    assert score(task, {"content": f"{HIT} or"}).reward == 0
    assert score(task, {"content": f"Hmm.</think>{HIT}"}).reward == 1


def test_a_tool_call_is_not_a_cut(load):
    [task] = load([ROW])
    call = {"id": "1", "name": "verify", "arguments": json.dumps(ROW)}
    trace = score(task, {"reasoning_content": HIT, "tool_calls": [call]})
    assert (trace.reward, trace.metrics["status_no_answer"]) == (0, 1)


def test_bad_rows_and_options_stop_the_load(load):
    with pytest.raises(InputError, match=r"train.parquet, row 2.*Xx2"):
        load([ROW, ROW | {"references": [["Xx2"]]}])
    with pytest.raises(ConfigError, match="Did you mean 'shaped'"):
        load([ROW], "shape")


def test_a_users_own_module_still_loads(load, tmp_path, monkeypatch):
    (tmp_path / "own_tasks.py").write_text(OWN_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    load([ROW])
    [task] = load_taskset(taskset_config_type("own-tasks")(id="own-tasks"))
    assert score(task, {"content": HIT}).reward == 1


def test_the_documented_command_resolves(load, tmp_path):
    variables = environment(HOME=str(tmp_path))
    subprocess.run([*command_words(COMMAND + TOOL_OPTIONS), "--dry-run"], env=variables, check=True)
    [path] = tmp_path.rglob("eval.json")
    config = EvalConfig.model_validate(json.loads(path.read_text()))
    assert len(config.env.taskset.task.tools) == 3
    write_training_files(write_data(tmp_path / "data"), [ROW])
    (tmp_path / "data/trl/train.parquet").rename(config.env.taskset.file)
    env = load_environment(config.env)
    [task] = env.taskset
    assert score(task, {"content": HIT}).reward == Scorer("shaped").score(HIT, **ROW).reward
    assert harness_class(default_harness_id(config.env.taskset.id)).EXECUTES_CODE is False
