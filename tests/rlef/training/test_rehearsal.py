"""verl's real `main_ppo` and merger, on a CPU."""

import json
import subprocess
import sys

from ...adapters.kit import environment
from ...adapters.loopback import loopback_only


def test_a_few_steps_of_paper_plus(lab_data, tmp_path):
    train = [sys.executable, "-m", "synreason", "train", "paper-plus", "--rehearse"]
    train += ["--data", lab_data, "--out", tmp_path, "--set", "grpo.steps=2"]
    train += ["--set", "grpo.batch_size=32", "--set", "evaluation.every=0", "--set", "k=2"]
    run = subprocess.run(
        [*loopback_only(), *train],
        env=environment(HF_HUB_OFFLINE="1"),
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert run.returncode == 0, run.stderr[-4000:]
    log = (tmp_path / "trainer_logs/log-latest.jsonl").read_text().splitlines()
    steps = [json.loads(line)["data"] for line in log]
    assert len(steps) == 2
    # With one advantage for a whole completion, the spread within it would be 0.
    assert all(each["synreason/credit_spread"] > 0 < each["actor/grad_norm"] for each in steps)
    assert json.loads((tmp_path / "run.json").read_text())["finished"]
