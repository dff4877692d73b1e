import json
import runpy
import shutil
import sys

import pytest
import torch
from safetensors.torch import load_file
from trl import GRPOConfig

from synreason.rlef.dataset.examples import read_split
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.run_folder import RunFolder
from synreason.rlef.training.trl_grpo import build_trainer
from synreason.rlef.training.trl_settings import trl_command


def test_paper_trl_gives_trl_the_published_settings(cli, lab_data, tmp_path):
    command = ("train", "paper-trl", "--out", tmp_path, "--data", lab_data, "--dry-run")
    assert (
        json.loads(cli(*command, "--set", "grpo.steps=5").stdout)["GRPOConfig"]["max_steps"] == 20
    )
    plan = json.loads(cli("train", "paper-trl", "--dry-run").stdout)
    config = GRPOConfig(**plan["GRPOConfig"] | {"max_steps": 1}, use_cpu=True, bf16=False)
    assert config.generation_batch_size // config.num_generations == 128
    assert config.steps_per_generation // config.gradient_accumulation_steps == 128 // 32
    assert (config.per_device_train_batch_size, config.num_generations) == (4, 2)
    assert (config.learning_rate, config.lr_scheduler_type) == (5e-5, "constant")
    assert (config.loss_type, config.beta, config.use_bias_correction_kl) == ("grpo", 0.001, False)
    assert (config.temperature, config.max_completion_length) == (0.7, 2048)
    assert config.chat_template_kwargs == {"enable_thinking": True}
    assert [plan["LoraConfig"][key] for key in ("r", "lora_alpha")] == [32, 32]
    assert load_recipe("paper-trl").grpo.rollouts(targets=1300) == 10 * 10


def test_paper_trl_takes_a_real_step_with_a_pretrained_model(cli, lab_data, tmp_path):
    # This model earns nothing, so only a random reward can move its weights.
    shrunk = (
        "prompt=short k=2 grpo.steps=1 grpo.batch_size=1 grpo.mini_batch_size=1 "
        "grpo.micro_batch_size=2 grpo.response_tokens=6 grpo.random_reward=true "
        "evaluation.targets=1"
    )
    result = cli(
        *("train", "paper-trl", "--model", "HuggingFaceTB/SmolLM2-135M-Instruct"),
        *("--data", lab_data, "--out", tmp_path, *(f"--set={each}" for each in shrunk.split())),
    )
    assert result.exit_code == 0, (result.output, result.exception)
    weights = load_file(tmp_path / "model" / "adapter_model.safetensors")
    moved = {name.split(".")[-3] for name in weights if "lora_B" in name and weights[name].any()}
    assert moved == {f"{part}_proj" for part in ("q", "k", "v", "o", "gate", "up", "down")}
    assert json.loads((tmp_path / "after.jsonl").read_text())["completion"]


def test_the_control_learns_nothing_from_the_real_reward(finished, seconds, lab_data, tmp_path):
    recipe = load_recipe(seconds, {"grpo.random_reward": True, "model": str(finished / "start")})
    trainer = build_trainer(recipe, read_split(lab_data, "train"), RunFolder(tmp_path))
    weights = dict(zip(trainer.reward_func_names, trainer.reward_weights.tolist(), strict=True))
    assert weights == {"synreason": 0, "_random_reward": 1}


def test_rollouts_share_one_output_layer(finished, seconds, lab_data, tmp_path):
    changes = {"model": str(finished / "start"), "grpo.train_output_layer": False}
    train = read_split(lab_data, "train")
    model = build_trainer(load_recipe(seconds, changes), train, RunFolder(tmp_path)).model
    with torch.profiler.profile(record_shapes=True) as profile:
        model.generate(input_ids=torch.ones(7, 3, dtype=torch.long), max_new_tokens=1)
    shapes = [shape for event in profile.events() for shape in event.input_shapes]
    layer = [model.config.hidden_size, model.config.vocab_size]
    assert layer in shapes
    assert [7, *layer] not in shapes


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_the_worker_launched_for_each_gpu_trains_the_same_model(finished, tmp_path, monkeypatch):
    run = RunFolder(shutil.copytree(finished, tmp_path / "run"))
    shutil.rmtree(run.model)
    *_, module, folder = trl_command(run.read_record().recipe, run)
    monkeypatch.setattr(sys, "argv", [module, folder])
    runpy.run_module(module, run_name="__main__")
    name = "model/adapter_model.safetensors"
    assert (run.path / name).read_bytes() == (finished / name).read_bytes()
