"""The example for TRL, with its own model."""

import json
import runpy
import sys
from pathlib import Path

import datasets

from .kit import EXAMPLES, prepare_as_told

SCRIPT = EXAMPLES / "train_trl.py"


def test_the_first_step_has_a_gradient_from_our_reward(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    prepare_as_told(SCRIPT)
    monkeypatch.setattr(sys, "argv", [SCRIPT.name, "--steps", "1", "--targets", "1"])
    trainer = runpy.run_path(str(SCRIPT), run_name="__main__")["trainer"]

    # Nothing else could give a gradient.
    assert trainer.reward_func_names == ["synreason"] and trainer.beta == 0
    step, _ = json.loads(Path("runs/trl/trainer_state.json").read_text())["log_history"]
    assert step["rewards/synreason/mean"] > 0
    assert step["grad_norm"] > 0
    # LoRA's second matrices start at 0.
    assert any(each.any() for name, each in trainer.model.named_parameters() if "lora_B" in name)
    assert Path("runs/trl/adapter_model.safetensors").is_file()
