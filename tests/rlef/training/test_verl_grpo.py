import json
import shlex

import peft
import pyarrow.parquet as pq
import pytest
import torch
import transformers
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf
from verl.trainer.ppo.reward import get_custom_reward_fn
from verl.utils.config import validate_config
from verl.utils.tracking import FileLogger

from synreason.rlef.dataset.examples import read_split
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.run_folder import RunFolder
from synreason.rlef.training.verl_grpo import collect_results, write_inputs

PUBLISHED = {
    "algorithm.adv_estimator": "grpo",
    "algorithm.norm_adv_by_std_in_grpo": True,
    "algorithm.use_kl_in_reward": False,
    "data.train_batch_size": 128,
    "data.max_prompt_length": 1024,
    "data.max_response_length": 2048,
    "data.apply_chat_template_kwargs.enable_thinking": True,
    "trainer.total_epochs": 10,
    "trainer.total_training_steps": None,
    "trainer.n_gpus_per_node": 1,
    "trainer.nnodes": 1,
    "actor_rollout_ref.model.path": "Qwen/Qwen3-4B",
    "actor_rollout_ref.model.lora_rank": 32,
    "actor_rollout_ref.model.lora_alpha": 32,
    "actor_rollout_ref.model.target_modules": "all-linear",
    "actor_rollout_ref.actor.optim.lr": 5e-5,
    "actor_rollout_ref.actor.ppo_mini_batch_size": 32,
    "actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu": 4,
    "actor_rollout_ref.actor.use_kl_loss": True,
    "actor_rollout_ref.actor.kl_loss_coef": 0.001,
    "actor_rollout_ref.actor.kl_loss_type": "low_var_kl",
    "actor_rollout_ref.actor.loss_agg_mode": "seq-mean-token-mean",
    "actor_rollout_ref.actor.entropy_coeff": 0,
    "actor_rollout_ref.ref.log_prob_micro_batch_size_per_gpu": 32,
    "actor_rollout_ref.rollout.name": "vllm",
    "actor_rollout_ref.rollout.n": 2,
    "actor_rollout_ref.rollout.temperature": 0.7,
    "actor_rollout_ref.rollout.load_format": "safetensors",
    "actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu": 32,
    "actor_rollout_ref.rollout.tensor_model_parallel_size": 1,
    "actor_rollout_ref.rollout.gpu_memory_utilization": 0.5,
}


@pytest.fixture
def composed(cli):
    """verl's own config, from the command that --dry-run prints."""

    def compose_from(out, *options):
        printed = cli("train", "paper", "--out", out, "--dry-run", *options).stdout
        _, flag, module, *overrides = shlex.split(printed.replace("\\\n", ""))
        assert (flag, module) == ("-m", "verl.trainer.main_ppo")
        with initialize_config_module("verl.trainer.config", version_base=None):
            return compose("ppo_trainer", overrides)

    return compose_from


def test_the_command_holds_every_published_value(composed, tmp_path):
    config = composed(tmp_path / "run")
    assert {key: OmegaConf.select(config, key, default="absent") for key in PUBLISHED} == PUBLISHED
    assert "wandb" not in config.trainer.logger
    assert config.trainer.save_freq > 0
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("gpus", "nodes"), [(1, 1), (8, 2)])
def test_verl_accepts_the_command_at_any_scale(gpus, nodes, composed, tmp_path):
    config = composed(
        *(tmp_path, "--gpus", gpus, "--nodes", nodes, "--model", "Qwen/Qwen3-32B"),
        # With vLLM named, the check would import it.
        *("--set", "trainer_options.actor_rollout_ref.rollout.name=sglang"),
    )
    validate_config(config, use_reference_policy=True, use_critic=False)
    assert (config.trainer.n_gpus_per_node, config.trainer.nnodes) == (gpus, nodes)
    assert config.actor_rollout_ref.model.path == "Qwen/Qwen3-32B"


@pytest.mark.parametrize("name", ["1e3", "null", "my run, [é]='\"", "a\\", "${x}"])
def test_a_folders_name_stays_text(name, composed, tmp_path):
    trainer = composed(tmp_path / name).trainer
    assert trainer.experiment_name == name
    assert trainer.default_local_dir == str(tmp_path / name / "checkpoints")


def test_our_reward_and_data_load_from_the_config(composed, lab_data, tmp_path):
    examples = read_split(lab_data, "train")
    write_inputs(load_recipe("paper"), examples, examples[:1], RunFolder(tmp_path))
    config = composed(tmp_path)
    assert pq.read_table(config.data.train_files).num_rows == len(examples)
    [row] = pq.read_table(config.data.val_files).to_pylist()
    result = get_custom_reward_fn(config)(
        data_source=row["data_source"],
        solution_str=f"```python\n{[['O2'], list(examples[0].references[0])]}\n```",
        ground_truth=row["reward_model"]["ground_truth"],
        extra_info=row["extra_info"],
    )
    assert result["score"] == 0.5


def test_a_checkpoint_and_log_in_verls_layout_become_a_model_and_curves(
    finished, composed, cli, tmp_path, monkeypatch
):
    start, run = finished / "start", RunFolder(tmp_path)
    actor = run.checkpoints / "global_step_2" / "actor"
    model = transformers.AutoModelForCausalLM.from_pretrained(start)
    model.config.save_pretrained(actor / "huggingface")
    transformers.AutoTokenizer.from_pretrained(start).save_pretrained(actor / "huggingface")
    model = peft.get_peft_model(model, peft.LoraConfig(r=32, target_modules="all-linear"))
    torch.save(model.state_dict(), actor / "model_world_size_1_rank_0.pt")
    (actor / "fsdp_config.json").write_text('{"FSDP_version": 1, "world_size": 1}')
    (actor / "lora_train_meta.json").write_text('{"r": 32, "lora_alpha": 32}')
    (run.checkpoints / "latest_checkpointed_iteration.txt").write_text("2")
    for name, value in composed(tmp_path).ray_kwargs.ray_init.runtime_env.env_vars.items():
        monkeypatch.setenv(name, value)
    log = FileLogger("synreason", "test")
    log.log({"critic/rewards/mean": 0.25, "actor/kl_loss": 0.5, "response_length/mean": 9}, step=1)
    log.finish()

    collect_results(load_recipe("paper", {"model": str(start), "grpo.response_tokens": 9}), run)

    assert json.loads(run.curves.read_text()) == {"step": 1, "reward": 0.25, "kl": 0.5, "length": 9}
    assert cli("predict", "BaTiO3", "--model", run.model).exit_code == 0
