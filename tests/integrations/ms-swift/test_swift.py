"""The reward inside the real ms-swift."""

import json
import subprocess
from importlib.metadata import version

import pytest
import torch
from swift.rewards import orms
from swift.rl_core.data import GRPOSample
from swift.rl_core.grpo_algorithm import compute_rewards_per_func

from synreason import ConfigError, InputError
from synreason.adapters.swift import register

from ...adapters.kit import (
    CHAT_TEMPLATE,
    HIT,
    MESSAGES,
    ROW,
    SECOND,
    command_words,
    documented_version,
    environment,
    make_tokenizer,
    snippets,
    suite,  # noqa: F401 (a fixture)
    tiny_model,
    write_training_files,
)


@pytest.fixture(autouse=True)
def _unregister():
    yield
    orms.pop("synreason", None)


def pay(rows):
    samples = []
    for row in map(dict, rows):
        reply = {"role": "assistant", "content": row.pop("completion")}
        samples.append(GRPOSample.from_row(row | {"messages": [*MESSAGES, reply]}))
    reward = orms["synreason"](args=None)
    return compute_rewards_per_func(samples, [reward], None, torch.device("cpu"))[:, 0].tolist()


def test_the_table_names_this_version():
    assert documented_version("ms-swift") == version("ms-swift")


def test_pays_as_the_library(suite):  # noqa: F811
    register(suite.config)
    assert pay(suite.rows) == pytest.approx(suite.rewards, abs=1e-7)


def test_the_prompts_answer_is_not_paid():
    register("lenient")
    rows = [ROW | {"completion": text} for text in ("", None, HIT)]
    rows.append(ROW | {"completion": f"<think>{HIT}", "finish_reason": "length"})
    assert pay(rows) == [0, 0, 1, 0]


def test_a_template_that_opens_the_reasoning_and_another_tasks_row():
    tokenizer = make_tokenizer(chat_template=CHAT_TEMPLATE + "<think>")
    register(tokenizer=tokenizer, fallback=lambda completions, **_: [0.25] * len(completions))
    rows = [ROW | {"completion": text} for text in (f"{HIT} or", f"Hmm.</think>{HIT}")]
    assert pay([*rows, {"completion": "4", "solution": "4"}]) == [0, 1, 0.25]


def test_errors():
    with pytest.raises(ConfigError, match="already has a reward named 'format'"):
        register(name="format")
    register(references_column="truth")
    with pytest.raises(InputError, match="no column 'truth'"):
        pay([ROW | {"completion": HIT}])


def test_the_documented_command_trains(tmp_path):
    plugin, command = snippets("trainers.md", "ms-swift")
    (tmp_path / "synreason_plugin.py").write_text(plugin)
    write_training_files(tmp_path / "data", [ROW] * 4)
    # The answer is one token, and the only one that this model writes.
    tokenizer = make_tokenizer([SECOND])
    model = tiny_model(tokenizer)
    others = set(range(len(tokenizer))) - {tokenizer.convert_tokens_to_ids(SECOND)}
    model.generation_config.suppress_tokens = sorted(others)
    for part in (tokenizer, model):
        part.save_pretrained(tmp_path / "model")
    tiny_run = (
        "--model model --model_type qwen3 --template chatml --use_cpu true --torch_dtype float32"
        " --max_steps 2 --num_generations 2 --per_device_train_batch_size 2 --logging_steps 1"
        " --gradient_accumulation_steps 1 --max_completion_length 1 --max_length 4096"
        " --check_model false --use_hf true --report_to none --dataloader_num_workers 0"
        " --output_dir run --add_version false"
    )
    run = subprocess.run(
        command_words(command) + tiny_run.split(),
        cwd=tmp_path,
        env=environment(HOME=str(tmp_path), HF_HOME=str(tmp_path), HF_HUB_OFFLINE="1"),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr[-4000:]
    logs = map(json.loads, (tmp_path / "run/logging.jsonl").read_text().splitlines())
    key = "rewards/synreason/mean"
    assert [log[key] for log in logs if key in log][:2] == [0.5, 0.5]
