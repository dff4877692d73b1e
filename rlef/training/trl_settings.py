"""A training recipe in TRL's terms. `--dry-run` prints them without TRL installed.

Where TRL 1.20 departs from the paper's objective, or fills a gap in it:
- Advantages are divided by the sample's standard deviation, not the population's: ±0.707 for a
  group of two, not ±1. TRL adds 1e-4 to that divisor, which damps the smallest tie-breaks.
- The importance ratio and the KL estimate are taken for each token, not for a whole completion.
- The clip range is 0.2, there is no weight decay, and a long prompt is kept whole.
"""

import sys
from typing import Any

from .recipe import TrainingRecipe
from .run_folder import RunFolder


def grpo_arguments(
    recipe: TrainingRecipe, run: RunFolder, targets: int, *, on_gpu: bool = True
) -> dict[str, Any]:
    """The arguments of `GRPOConfig`, less those that a CPU needs."""
    grpo, hardware = recipe.grpo, recipe.hardware
    # TRL counts completions rather than prompts, and updates rather than rollouts.
    updates = grpo.batch_size // grpo.mini_batch_size
    mini_batch = grpo.mini_batch_size * grpo.group_size
    validation_steps = recipe.steps_between_validations() * updates
    arguments = {
        "output_dir": str(run.checkpoints),
        "seed": recipe.seed,
        "max_steps": grpo.rollouts(targets) * updates,
        "num_generations": grpo.group_size,
        "generation_batch_size": grpo.batch_size * grpo.group_size,
        "per_device_train_batch_size": grpo.micro_batch_size,
        "gradient_accumulation_steps": mini_batch // (grpo.micro_batch_size * hardware.gpus),
        "learning_rate": grpo.learning_rate,
        "lr_scheduler_type": grpo.schedule,
        "loss_type": "grpo",
        "beta": grpo.kl_coefficient,
        "use_bias_correction_kl": False,
        "temperature": grpo.temperature,
        "max_completion_length": grpo.response_tokens,
        "chat_template_kwargs": {"enable_thinking": recipe.thinking},
        "use_vllm": hardware.vllm and not hardware.rehearsal,
        "vllm_mode": "colocate",
        "vllm_gpu_memory_utilization": hardware.gpu_memory_share,
        "vllm_tensor_parallel_size": hardware.tensor_parallel,
        "vllm_max_model_length": grpo.prompt_tokens + grpo.response_tokens,
        # By default it reweights and masks vLLM's samples, which the paper's objective doesn't.
        "vllm_importance_sampling_correction": False,
        # The control still logs the real reward, but learns from the random one alone.
        "reward_weights": [0.0, 1.0] if grpo.random_reward else None,
        "shuffle_dataset": False,
        "logging_steps": updates,
        "save_steps": grpo.checkpoint_every * updates,
        "save_total_limit": 2,
        "report_to": "none",
        "eval_strategy": "steps" if validation_steps else "no",
        "eval_steps": validation_steps or None,
        "num_generations_eval": 1,
        "per_device_eval_batch_size": recipe.evaluation.batch_size,
    } | recipe.trainer_options
    if on_gpu and recipe.model:
        # TRL would load the weights in 32 bits.
        loading = recipe.trainer_options.get("model_init_kwargs") or {}
        arguments["model_init_kwargs"] = {"dtype": "bfloat16", **loading}
    return arguments


def lora_arguments(recipe: TrainingRecipe) -> dict[str, Any]:
    return {
        "r": recipe.grpo.lora_rank,
        "lora_alpha": recipe.grpo.lora_alpha,
        "target_modules": "all-linear",
        "modules_to_save": ["lm_head"] if recipe.grpo.train_output_layer else None,
        "task_type": "CAUSAL_LM",
    }


def trl_command(recipe: TrainingRecipe, run: RunFolder) -> list[str]:
    """One worker for each GPU."""
    launcher = ["torch.distributed.run", "--standalone", f"--nproc-per-node={recipe.hardware.gpus}"]
    return [sys.executable, "-m", *launcher, "-m", f"{__package__}.trl_grpo", str(run.path)]
