"""Shrunk recipes through `synreason train`: vLLM, `main_ppo`, the merger, a report."""

import json
import subprocess
import sys
import time
from statistics import fmean

import pytest

from ...adapters.kit import environment
from ...adapters.loopback import loopback_only


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("recipe", ["paper", "paper-plus"])
def test_a_run_is_killed_resumes_and_learns(recipe, data_dir, tmp_path):
    out, log = tmp_path / "run", tmp_path / "train.log"
    command = [*loopback_only(), sys.executable, "-m", "synreason", "train", recipe]
    command += ["--rehearse", "--out", out]
    variables = environment(HF_HUB_OFFLINE="1", SYNREASON_DATA_DIR=str(data_dir))
    saved = out / "checkpoints/latest_checkpointed_iteration.txt"
    with log.open("w") as file:
        with subprocess.Popen(command, env=variables, stdout=file, stderr=file) as first:
            while not saved.exists():
                assert first.poll() is None, log.read_text()[-4000:]
                time.sleep(1)
            first.kill()
        resumed = subprocess.run(command, env=variables, stdout=file, stderr=file, timeout=3600)
    assert resumed.returncode == 0, log.read_text()[-4000:]

    assert rows(out / "trainer_logs/log-latest.jsonl")[-1]["step"] == 20
    assert len(rows(out / "trainer_logs/log-latest.jsonl")) <= 16
    rewards = [row["reward"] for row in rows(out / "curves.jsonl") if "reward" in row]
    assert fmean(rewards[-5:]) > fmean(rewards[:5])
    for name in ("before", "after"):
        record = json.loads((out / f"{name}.run.json").read_text())
        assert record["settings"]["backend"] == "vllm"
    results = json.loads((out / "results.json").read_text())
    assert results["grpo_gain"]["any_recipe"]["mrr"]["value"] > 0
    assert "<html" in (out / "report.html").read_text()
