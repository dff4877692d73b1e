"""examples/train_verl.sh through the real `main_ppo`, with the rehearsal's stand-ins."""

import json
import subprocess
from itertools import product
from pathlib import Path

from synreason.rlef.dataset.examples import read_split
from synreason.rlef.stages import unreported
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.rehearsal.settings import VERL_ON_A_CPU, cpu_environment, rehearsal_of
from synreason.rlef.training.run_folder import RunFolder
from synreason.rlef.training.sft import train_tiny_model

from ...adapters.kit import environment
from ...adapters.loopback import loopback_only
from ...examples.kit import EXAMPLES, METALS, prepare_as_told

SCRIPT = EXAMPLES / "train_verl.sh"
# The script must bring these itself.
ITS_OWN = ("VERL_USE_EXTERNAL_MODULES", "attn_implementation", "use_remove_padding", "strategy")


def test_two_steps_train_with_credit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The tiny model's tokenizer reads formulas alone.
    Path("prompt.txt").write_text("{target}")
    # With one precursor for each element it would always be right, and have nothing to learn.
    others = [
        f"{a}{b}O3,{a}{salt} + {b}O2"
        for a, b, salt in product(METALS, ("Ti", "Zr", "Hf", "Sn"), ("O", "(NO3)2"))
    ]
    Path("others.csv").write_text("\n".join(["target,precursors", *others]))
    prepare_as_told(SCRIPT, "--source", "others.csv", "--prompt", "prompt.txt", "--k", "2")
    recipe, run = rehearsal_of(load_recipe("paper-plus", {"k": 2})), RunFolder("tiny")
    train_tiny_model(recipe, recipe.warm_start, read_split("data", "train"), run, unreported)

    settings = {key: value for key, value in VERL_ON_A_CPU.items() if not key.endswith(ITS_OWN)}
    settings |= {
        "actor_rollout_ref.model.path": run.start,
        "data.train_batch_size": 16,
        "data.max_response_length": 32,
        "actor_rollout_ref.actor.ppo_mini_batch_size": 16,
        "trainer.total_epochs": 2,
        "trainer.total_training_steps": 2,
        "trainer.logger": "file",
    }
    command = [*loopback_only(), SCRIPT, *(f"{key}={value}" for key, value in settings.items())]
    with cpu_environment() as variables:
        variables |= {"PATH": environment()["PATH"], "HF_HUB_OFFLINE": "1"}
        variables["VERL_FILE_LOGGER_PATH"] = str(log := tmp_path / "log.jsonl")
        result = subprocess.run(
            command, env=variables, capture_output=True, text=True, timeout=1200
        )
    assert result.returncode == 0, result.stderr[-4000:]

    logged = [json.loads(line)["data"] for line in log.read_text().splitlines()]
    steps = [each for each in logged if "actor/grad_norm" in each]
    assert len(steps) == 2
    # With one advantage for a whole completion, the spread within it would be 0.
    assert all(each["synreason/credit_spread"] > 0 < each["actor/grad_norm"] for each in steps)
    assert "val-aux/synreason/mrr/mean@1" in logged[-1]
    assert Path("runs/verl/global_step_2/actor").is_dir()
