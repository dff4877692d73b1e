"""GRPO by verl: its command and inputs for a training recipe, and the adapter that it leaves.

verl itself is imported only by the processes that this starts.

Where verl 0.9.1 departs from the paper's objective, or fills a gap in it:
- Advantages are divided by the sample's standard deviation, not the population's: ±0.707 for a
  group of two, not ±1. verl adds 1e-6 to that divisor.
- The importance ratio and the KL estimate are taken for each token, not for a whole completion.
  The estimate is capped at 10.
- The clip range is 0.2, and a negative advantage's ratio is also capped at 3. Weight decay is 0.01.
- A long prompt would lose its start, so `train` refuses it.
"""

import importlib.util
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ...files.text import read_json
from ...files.writing import atomic_folder, write_json
from ..dataset.examples import Example
from ..dataset.writing import write_trainer_files
from .hardware import run_process
from .recipe import TrainingRecipe
from .rehearsal.settings import VERL_ON_A_CPU, cpu_environment
from .run_folder import RunFolder, describe_adapter, write_curves

_CURVES = {
    "reward": "critic/rewards/mean",
    "kl": "actor/kl_loss",
    "length": "response_length/mean",
    "validation_mrr": "val-aux/synreason/mrr/mean@1",
}
_LOG = "log-latest.jsonl"
ATTENTION = "actor_rollout_ref.model.override_config.attn_implementation"
PACKING = "actor_rollout_ref.model.use_remove_padding"
STRATEGY = "actor_rollout_ref.actor.strategy"
RAY_CPUS = "ray_kwargs.ray_init.num_cpus"
_REWARD_OPTIONS = "reward.custom_reward_function.reward_kwargs"
_STORAGE_UNITS = "transfer_queue.backend.SimpleStorage.num_data_storage_units"
_PUBLISHED_LOG_PROB_BATCH = 32
# Without gradients, a pass holds this many times the completions: the paper's 32 to 4.
_LOG_PROB_FACTOR = 8
_RAY_CPUS_A_GPU = 3
# The queue's controller, the trainer, and one for each further worker as it is placed.
_OTHER_RAY_CPUS = 3
_PLAIN_TEXT = re.compile(r"[A-Za-z/][\w./:-]*", re.ASCII)
_HYDRA_WORDS = ("true", "false", "null", "inf", "nan")


def write_inputs(
    recipe: TrainingRecipe, train: Sequence[Example], validation: Sequence[Example], run: RunFolder
) -> None:
    """Write the files that the command names: the recipe's own prompts, and its reward."""
    reward = recipe.scorer().config.model_dump(mode="json", exclude_unset=True)
    write_json(run.checkpoints / "reward.json", reward)
    for split, examples in (("train", train), ("validation", validation)):
        write_trainer_files(run.checkpoints, split, examples, recipe.template())


def run_grpo(recipe: TrainingRecipe, run: RunFolder, room: int | None = None) -> None:
    """Leave an adapter in `run.model`. verl finds its own last checkpoint."""
    # verl empties its log when it starts, so an earlier start's is put aside.
    log = run.checkpoints / _LOG
    if log.exists():
        log.rename(log.with_name(f"log-{len(_log_files(run)):04}.jsonl"))
    # It prunes only the checkpoints that it has written since it started.
    last = _last_checkpoint(run)
    for folder in run.checkpoints.glob("global_step_*"):
        if folder != last:
            shutil.rmtree(folder)
    # From these the reward learns whether the template opens the reasoning.
    chat = {
        "tokenizer": recipe.tokenizer_of(run.base_model(recipe)),
        "chat_template_kwargs": recipe.template_options(),
    }
    with cpu_environment() if recipe.hardware.rehearsal else nullcontext() as environment:
        run_process("verl", verl_command(recipe, run, room, chat), environment)
    collect_results(recipe, run)


def collect_results(recipe: TrainingRecipe, run: RunFolder) -> None:
    write_curves(run, _logs(run), _CURVES)
    actor, merged = _last_checkpoint(run) / "actor", run.checkpoints / "merged"
    merge = ["merge", "--backend=fsdp", f"--local_dir={actor}", f"--target_dir={merged}"]
    run_process("verl's merger", [sys.executable, "-m", f"{__package__}.verl_merging", *merge])
    with atomic_folder(run.model) as draft:
        shutil.copytree(merged / "lora_adapter", draft, dirs_exist_ok=True)
        describe_adapter(draft, recipe, run)


def verl_command(
    recipe: TrainingRecipe,
    run: RunFolder,
    room: int | None = None,
    reward_options: Mapping[str, Any] | None = None,
) -> list[str]:
    """`room` is how many completions' logits fit on a card, where that is known."""
    reward = {"config": str(run.checkpoints / "reward.json"), **(reward_options or {})}
    settings = _settings(recipe, run, room)
    settings |= {f"+{_REWARD_OPTIONS}.{key}": value for key, value in reward.items()}
    settings = _overridden(settings, recipe.trainer_options)
    if recipe.hardware.rehearsal:
        settings = _overridden(settings, VERL_ON_A_CPU)
    if recipe.grpo.credit_each_set:
        [key] = (key for key in settings if key.endswith("VERL_USE_EXTERNAL_MODULES"))
        credit = {key: f"{settings[key]},synreason.adapters.verl_credit"}
        settings = _overridden(settings, credit | {"trainer.v1.trainer_mode": "synreason_credit"})
    # The curves are read from the file.
    loggers = recipe.option("trainer.logger", "console")
    loggers = [loggers] if isinstance(loggers, str) else loggers or []
    settings = _overridden(settings, {"trainer.logger": list(dict.fromkeys([*loggers, "file"]))})
    overrides = [f"{key}={_hydra_value(value)}" for key, value in settings.items()]
    return [sys.executable, "-m", "verl.trainer.main_ppo", *overrides]


def attention_kernel(recipe: TrainingRecipe) -> str:
    """verl's default needs flash-attn, which has to be compiled and is in no extra of ours."""
    has_flash = importlib.util.find_spec("flash_attn") and not recipe.hardware.rehearsal
    return str(recipe.option(ATTENTION, "flash_attention_2" if has_flash else "sdpa"))


def packs_sequences(recipe: TrainingRecipe) -> bool:
    """verl removes padding by joining sequences, and relies on flash-attn to keep them apart."""
    return bool(recipe.option(PACKING, "flash" in attention_kernel(recipe)))


def ray_cpus_needed(recipe: TrainingRecipe) -> int:
    """With fewer, verl waits for ever."""
    gpus = recipe.hardware.gpus * recipe.hardware.nodes
    return _RAY_CPUS_A_GPU * gpus + int(recipe.option(_STORAGE_UNITS, 2)) + _OTHER_RAY_CPUS


def ray_cluster(recipe: TrainingRecipe) -> str | None:
    """The address of the running cluster that verl joins, or None if it starts its own."""
    address = recipe.option("ray_kwargs.ray_init.address") or os.environ.get("RAY_ADDRESS")
    if recipe.hardware.rehearsal or address == "local":
        return None
    return address or ("auto" if recipe.hardware.nodes > 1 else None)


def log_prob_batch(recipe: TrainingRecipe, room: int | None = None) -> int:
    """Completions in a pass without gradients. verl needs them to divide each GPU's share."""
    grpo, hardware = recipe.grpo, recipe.hardware
    share = grpo.batch_size * grpo.group_size // (hardware.gpus * hardware.nodes)
    most = min(_PUBLISHED_LOG_PROB_BATCH, _LOG_PROB_FACTOR * grpo.micro_batch_size)
    if room is not None:
        most = max(1, min(most, room))
    return max(size for size in range(1, most + 1) if share % size == 0)


def _settings(recipe: TrainingRecipe, run: RunFolder, room: int | None) -> dict[str, Any]:
    grpo, hardware, folder = recipe.grpo, recipe.hardware, run.checkpoints
    log_probs = {"log_prob_micro_batch_size_per_gpu": log_prob_batch(recipe, room)}
    modules = [os.environ.get("VERL_USE_EXTERNAL_MODULES"), "synreason.adapters.verl_workers"]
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
            "path": run.base_model(recipe),
            "lora_rank": grpo.lora_rank,
            "lora_alpha": grpo.lora_alpha,
            "target_modules": "all-linear",
            "use_remove_padding": packs_sequences(recipe),
        },
        "+actor_rollout_ref.model.override_config": {
            "attn_implementation": attention_kernel(recipe)
        },
        "actor_rollout_ref.actor": {
            "strategy": _strategy(run),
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
        "+actor_rollout_ref.actor.checkpoint": {"save_lora_only": True},
        "actor_rollout_ref.ref": log_probs,
        "actor_rollout_ref.rollout": {
            "name": "vllm",
            "n": grpo.group_size,
            "temperature": grpo.temperature,
            # TRL validates as it samples in training, and the curves should compare.
            "val_kwargs.temperature": grpo.temperature,
            "val_kwargs.do_sample": True,
            "seed": recipe.seed,
            "load_format": "safetensors",
            "tensor_model_parallel_size": hardware.tensor_parallel,
            "gpu_memory_utilization": hardware.gpu_memory_share,
            # Or vLLM won't start without a cache for the model's longest context.
            "max_model_len": grpo.prompt_tokens + grpo.response_tokens,
            **log_probs,
        },
        "reward.custom_reward_function": {
            "path": "pkg://synreason.adapters.verl",
            "name": "compute_score",
        },
        "transfer_queue.backend.SimpleStorage": {"num_data_storage_units": 2},
        "trainer": {
            "total_epochs": max(grpo.epochs, grpo.steps or 0),
            "total_training_steps": grpo.steps,
            "n_gpus_per_node": hardware.gpus,
            "nnodes": hardware.nodes,
            "project_name": "synreason",
            "experiment_name": run.path.name,
            "default_local_dir": str(folder),
            "save_freq": grpo.checkpoint_every,
            "test_freq": recipe.steps_between_validations() or -1,
            "val_before_train": bool(recipe.steps_between_validations()),
            "max_actor_ckpt_to_keep": 2,
            "resume_mode": "auto",
        },
        "+ray_kwargs.ray_init.runtime_env.env_vars": {
            "VERL_FILE_LOGGER_PATH": str(folder / _LOG),
            "TENSORBOARD_DIR": os.environ.get("TENSORBOARD_DIR", str(folder / "runs")),
            "VERL_USE_EXTERNAL_MODULES": ",".join(filter(None, modules)),
        },
        "hydra": {"run.dir": str(folder / "hydra")},
    }
    settings = {f"{group}.{key}": v for group, keys in groups.items() for key, v in keys.items()}
    if not ray_cluster(recipe):
        # Ray's CPUs are only a count, which may be more than the machine has.
        settings |= {"+ray_kwargs.ray_init.address": "local", RAY_CPUS: ray_cpus_needed(recipe)}
    return settings


def _strategy(run: RunFolder) -> str:
    """FSDP2, since the first FSDP gathers the whole model on each GPU after every update.

    A checkpoint that the first one wrote is resumed by it.
    """
    stored = _last_checkpoint(run) / "actor" / "fsdp_config.json"
    return "fsdp" if stored.is_file() and read_json(stored)["FSDP_version"] == 1 else "fsdp2"


def _overridden(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A key that is changed keeps its plus sign, without which Hydra would refuse it."""
    spelt = {key.lstrip("+"): key for key in settings}
    changed = {spelt.get(key.lstrip("+"), key): value for key, value in changes.items()}
    return {key: value for key, value in settings.items() if key not in changed} | changed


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


def _last_checkpoint(run: RunFolder) -> Path:
    """The newest whole one, which doesn't exist before the first is written."""
    marker = run.checkpoints / "latest_checkpointed_iteration.txt"
    step = marker.read_text().strip() if marker.exists() else "0"
    return run.checkpoints / f"global_step_{step}"


def _log_files(run: RunFolder) -> list[Path]:
    return sorted(run.checkpoints.glob("log-*.jsonl"))


def _logs(run: RunFolder) -> Iterator[dict[str, Any]]:
    for path in _log_files(run):
        # A kill may have left the last line without its end.
        for line in path.read_bytes().split(b"\n")[:-1]:
            entry = json.loads(line)
            yield entry["data"] | {"step": entry["step"]}
