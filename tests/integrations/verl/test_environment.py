"""Episodes through the real `main_ppo`, with the rehearsal's stand-ins and a tiny model."""

import json
import random
import re
import subprocess
from pathlib import Path

import pytest
import torch

from synreason.adapters.environment import SynthesisEnv, call_tool
from synreason.rlef.training.rehearsal.settings import VERL_ON_A_CPU, cpu_environment
from synreason.rlef.training.sft import fit

from ...adapters import episodes, kit
from ...adapters.loopback import loopback_only
from .test_example import ITS_OWN, SCRIPT

CALLS = {episodes.as_hermes(name, given): (name, given) for name, given, _ in episodes.CALLS[:4]}
ANSWERS = [kit.HIT, kit.SECOND, kit.MISS]


def save_model(folder):
    """It has a token for each turn, and learns to write any of them and stop."""
    tokenizer = kit.make_tokenizer([*CALLS, *ANSWERS, "assistant\n"])
    model, rng = kit.tiny_model(tokenizer), random.Random(0)

    def example():
        messages = [{"role": "user", "content": "".join(rng.choices('BaTiO3 "{:', k=40))}]
        text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        turn = rng.choice([*CALLS, *ANSWERS]) + tokenizer.eos_token
        return tokenizer.encode(text), tokenizer.encode(turn)

    batches = ([example() for _ in range(16)] for _ in range(300))
    optimizer = torch.optim.AdamW(model.parameters(), 0.02)
    fit(model, [optimizer], batches, 300, Path("sft.pt"), lambda _: None)
    for part in (tokenizer, model):
        part.save_pretrained(folder)


def replayed(output):
    """The reward and the number of calls of a dumped rollout, played directly."""
    env = SynthesisEnv("data", episodes.REWARD_CONFIG)
    env.reset(**episodes.ROW)
    *earlier, last = output.split("assistant\n")
    for turn in earlier:
        call, reply = re.fullmatch(
            r"(?s).*?(<tool_call>.*?</tool_call>).*tool\n(.*)\n", turn
        ).groups()
        assert call_tool(env, *CALLS[call]) == reply
    return env.get_reward(last), len(earlier)


def test_two_steps_train_on_episodes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    episodes.write_training_data("data", copies=4)
    save_model(tmp_path / "model")
    options, documented = kit.snippets("environment.md", "verl")
    Path("environment.yaml").write_text(options)

    settings = {key: value for key, value in VERL_ON_A_CPU.items() if not key.endswith(ITS_OWN)}
    settings |= {
        "actor_rollout_ref.model.path": tmp_path / "model",
        "actor_rollout_ref.actor.ppo_mini_batch_size": 4,
        "actor_rollout_ref.rollout.multi_turn.max_assistant_turns": 4,
        "data.train_batch_size": 4,
        "data.max_response_length": 768,
        "trainer.total_epochs": 2,
        "trainer.total_training_steps": 2,
        "trainer.logger": "file",
        "trainer.rollout_data_dir": tmp_path / "rollouts",
    }
    words = [*kit.command_words(documented)[1:], *(f"{k}={v}" for k, v in settings.items())]
    with cpu_environment() as variables:
        variables |= {"PATH": kit.environment()["PATH"], "HF_HUB_OFFLINE": "1"}
        variables["VERL_FILE_LOGGER_PATH"] = str(log := tmp_path / "log.jsonl")
        command = [*loopback_only(), SCRIPT, *words]
        result = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=900)
    Path("verl.log").write_text(result.stdout + result.stderr)
    assert result.returncode == 0, result.stderr[-4000:]

    logged = [json.loads(line)["data"] for line in log.read_text().splitlines()]
    assert [each["actor/grad_norm"] > 0 for each in logged if "actor/grad_norm" in each] == [
        True
    ] * 2
    assert "val-aux/synreason/calls_run_experiment/mean@1" in logged[-1]
    dumps = Path("rollouts").glob("*.jsonl")
    rows = [json.loads(line) for path in dumps for line in path.read_text().splitlines()]
    rewards, calls = zip(*(replayed(row["output"]) for row in rows), strict=True)
    assert len(rows) == 32 and max(calls) > 1 and len(set(rewards)) > 2
    assert [row["score"] for row in rows] == pytest.approx(rewards, abs=1e-6)
