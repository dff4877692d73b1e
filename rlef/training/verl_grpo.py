"""GRPO by verl: its command, and the adapter and curves out of what it leaves."""

import json
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...files.writing import atomic_folder, write_json
from ..data.dataset import Example
from ..data.trainer_files import write_trainer_files
from .adapter import describe_adapter
from .curves import write_curves
from .processes import run_process
from .recipe import Recipe
from .run_folder import RunFolder

_CURVES = {"reward": "critic/rewards/mean", "kl": "actor/kl_loss", "length": "response_length/mean"}
_LOG = "log-latest.jsonl"
_LOG_PROB_MICRO_BATCH = 32
_PLAIN_TEXT = re.compile(r"[A-Za-z/][\w./:-]*", re.ASCII)
_HYDRA_WORDS = ("true", "false", "null", "inf", "nan")


def verl_command(recipe: Recipe, run: RunFolder) -> list[str]:
    settings = _settings(recipe, run.checkpoints) | recipe.trainer_options
    overrides = [f"{key}={_hydra_value(value)}" for key, value in settings.items()]
    return [sys.executable, "-m", "verl.trainer.main_ppo", *overrides]


def write_inputs(
    recipe: Recipe, train: Sequence[Example], validation: Sequence[Example], run: RunFolder
) -> None:
    """Write the files that the command names: the recipe's own prompts, and its reward."""
    write_json(run.checkpoints / "reward.json", recipe.scorer().config.model_dump(mode="json"))
    for split, examples in (("train", train), ("validation", validation)):
        write_trainer_files(run.checkpoints, split, examples, recipe.template())


def run_grpo(recipe: Recipe, run: RunFolder) -> None:
    """Leave an adapter in `run.model`. verl finds its own last checkpoint."""
    # verl empties its log when it starts, so an earlier start's is put aside.
    log = run.checkpoints / _LOG
    if log.exists():
        log.rename(log.with_name(f"log-{len(_log_files(run)):04}.jsonl"))
    run_process("verl", verl_command(recipe, run))
    collect_results(recipe, run)


def collect_results(recipe: Recipe, run: RunFolder) -> None:
    write_curves(run, _logs(run), _CURVES)
    step = (run.checkpoints / "latest_checkpointed_iteration.txt").read_text().strip()
    actor, merged = run.checkpoints / f"global_step_{step}" / "actor", run.checkpoints / "merged"
    merge = ["merge", "--backend=fsdp", f"--local_dir={actor}", f"--target_dir={merged}"]
    run_process("verl's merger", [sys.executable, "-m", "verl.model_merger", *merge])
    with atomic_folder(run.model) as draft:
        shutil.copytree(merged / "lora_adapter", draft, dirs_exist_ok=True)
        describe_adapter(draft, recipe, run)


def _settings(recipe: Recipe, folder: Path) -> dict[str, Any]:
    grpo, hardware = recipe.grpo, recipe.hardware
    groups: dict[str, dict[str, Any]] = {
        "algorithm": {"adv_estimator": "grpo", "use_kl_in_reward": False},
        "data": {
            "train_files": str(folder / "verl" / "train.parquet"),
            "val_files": str(folder / "verl" / "validation.parquet"),
            "train_batch_size": grpo.batch_size,
            "max_prompt_length": grpo.prompt_tokens,
            "max_response_length": grpo.response_tokens,
            "seed": recipe.seed,
        },
        "+data.apply_chat_template_kwargs": {"enable_thinking": recipe.thinking},
        "actor_rollout_ref.model": {
            "path": recipe.model,
            "lora_rank": grpo.lora_rank,
            "lora_alpha": grpo.lora_alpha,
            "target_modules": "all-linear",
        },
        "actor_rollout_ref.actor": {
            "optim.lr": grpo.learning_rate,
            "optim.lr_scheduler_type": grpo.schedule,
            "ppo_mini_batch_size": grpo.mini_batch_size,
            "ppo_micro_batch_size_per_gpu": grpo.micro_batch_size,
            "use_kl_loss": True,
            "kl_loss_coef": grpo.kl_coefficient,
            "kl_loss_type": "low_var_kl",
            "loss_agg_mode": "seq-mean-token-mean",
            "data_loader_seed": recipe.seed,
            "fsdp_config.seed": recipe.seed,
        },
        "actor_rollout_ref.ref": {"log_prob_micro_batch_size_per_gpu": _LOG_PROB_MICRO_BATCH},
        "actor_rollout_ref.rollout": {
            "name": "vllm",
            "n": grpo.group_size,
            "temperature": grpo.temperature,
            "seed": recipe.seed,
            "load_format": "safetensors",
            "tensor_model_parallel_size": hardware.tensor_parallel,
            "gpu_memory_utilization": hardware.gpu_memory_share,
            "log_prob_micro_batch_size_per_gpu": _LOG_PROB_MICRO_BATCH,
        },
        "reward.custom_reward_function": {
            "path": "pkg://synreason.adapters.verl",
            "name": "compute_score",
        },
        "+reward.custom_reward_function.reward_kwargs": {"config": str(folder / "reward.json")},
        "trainer": {
            "total_epochs": max(grpo.epochs, grpo.steps or 0),
            "total_training_steps": grpo.steps,
            "n_gpus_per_node": hardware.gpus,
            "nnodes": hardware.nodes,
            "project_name": "synreason",
            "experiment_name": folder.parent.name,
            "logger": ["console", "file"],
            "default_local_dir": str(folder),
            "save_freq": grpo.checkpoint_every,
            "test_freq": grpo.checkpoint_every,
            "max_actor_ckpt_to_keep": 2,
            "resume_mode": "auto",
        },
        "+ray_kwargs.ray_init.runtime_env.env_vars": {"VERL_FILE_LOGGER_PATH": str(folder / _LOG)},
        "hydra": {"run.dir": str(folder / "hydra")},
    }
    return {f"{group}.{key}": v for group, keys in groups.items() for key, v in keys.items()}


def _hydra_value(value: Any) -> str:
    """`value` in Hydra's override grammar, where bare text can turn into a number or a list."""
    if isinstance(value, list):
        return f"[{','.join(map(_hydra_value, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_hydra_value(item)}" for key, item in value.items()) + "}"
    if not isinstance(value, str):
        return json.dumps(value)
    if _PLAIN_TEXT.fullmatch(value) and value.lower() not in _HYDRA_WORDS:
        return value
    escaped = re.sub(r'(\\*)("|$)', lambda m: m[1] * 2 + (m[2] and '\\"'), value)
    return '"' + escaped.replace("${", "\\${") + '"'


def _log_files(run: RunFolder) -> list[Path]:
    return sorted(run.checkpoints.glob("log-*.jsonl"))


def _logs(run: RunFolder) -> Iterator[dict[str, Any]]:
    for path in _log_files(run):
        # A kill may have left the last line without its end.
        for line in path.read_bytes().split(b"\n")[:-1]:
            entry = json.loads(line)
            yield entry["data"] | {"step": entry["step"]}
