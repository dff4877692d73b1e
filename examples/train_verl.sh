#!/usr/bin/env bash
# GRPO in verl 0.9.1 on one GPU, with the reward `precedent` and credit for each set.
#
#   pip install '.[verl]'
#   synreason data prepare --out data
#   examples/train_verl.sh
#
# Arguments go to verl, and override the settings here: actor_rollout_ref.model.path=Qwen/Qwen3-4B
set -euo pipefail

# What verl imports in each of its workers. Without the first, it crashes where TRL is installed.
modules=synreason.adapters.verl_workers,synreason.adapters.verl_credit
modules=${VERL_USE_EXTERNAL_MODULES:+$VERL_USE_EXTERNAL_MODULES,}$modules

settings=(
  # The reward. It needs the model's chat template to tell reasoning from the answer.
  reward.custom_reward_function.path=pkg://synreason.adapters.verl
  reward.custom_reward_function.name=compute_score
  +reward.custom_reward_function.reward_kwargs.config=precedent
  '+reward.custom_reward_function.reward_kwargs.tokenizer=${actor_rollout_ref.model.path}'
  '+reward.custom_reward_function.reward_kwargs.chat_template_kwargs=${data.apply_chat_template_kwargs}'

  # Credit for each set.
  algorithm.adv_estimator=grpo
  trainer.v1.trainer_mode=synreason_credit
  "+ray_kwargs.ray_init.runtime_env.env_vars.VERL_USE_EXTERNAL_MODULES='$modules'"

  # verl's defaults need flash-attn. If you have it, drop both lines.
  +actor_rollout_ref.model.override_config.attn_implementation=sdpa
  actor_rollout_ref.model.use_remove_padding=false

  # verl waits for ever if Ray has too few CPUs: 3 for each GPU, 1 for each storage unit, and 3 more.
  # The count may exceed the cores. To join a running cluster, make it null.
  ray_kwargs.ray_init.num_cpus=8
  transfer_queue.backend.SimpleStorage.num_data_storage_units=2

  # The rest is an ordinary run with LoRA.
  data.train_files=data/verl/train.parquet
  data.val_files=data/verl/validation.parquet
  data.train_batch_size=128
  data.max_prompt_length=1024
  data.max_response_length=2048
  +data.apply_chat_template_kwargs.enable_thinking=true
  actor_rollout_ref.model.path=Qwen/Qwen3-0.6B
  actor_rollout_ref.model.lora_rank=32
  actor_rollout_ref.model.lora_alpha=32
  actor_rollout_ref.actor.strategy=fsdp2
  actor_rollout_ref.actor.optim.lr=5e-5
  actor_rollout_ref.actor.ppo_mini_batch_size=32
  actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu=4
  actor_rollout_ref.rollout.name=vllm
  actor_rollout_ref.rollout.n=4
  actor_rollout_ref.rollout.temperature=0.7
  actor_rollout_ref.rollout.max_model_len=3072
  actor_rollout_ref.rollout.load_format=safetensors
  actor_rollout_ref.rollout.tensor_model_parallel_size=1
  actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu=4
  trainer.n_gpus_per_node=1
  trainer.total_epochs=1
  trainer.logger=console
  trainer.default_local_dir=runs/verl
  hydra.run.dir=runs/verl/hydra
  trainer.save_freq=10
  trainer.test_freq=10
)
exec python -m verl.trainer.main_ppo "${settings[@]}" "$@"
