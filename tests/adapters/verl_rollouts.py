"""Turns a Parquet file and given responses into verl's batch. As a script, scores it under Ray."""

import json
import socket
import sys
import time
from pathlib import Path

import torch
from hydra import compose, initialize_config_module
from transformers import AutoTokenizer
from verl import DataProto
from verl.utils.dataset.rl_dataset import RLHFDataset, collate_fn


def make_config(folder, overrides):
    ours = [
        f"actor_rollout_ref.model.path={folder}/tokenizer",
        f"+data.cache_dir={folder}/cache",
        "data.filter_overlong_prompts=False",
        "reward.num_workers=1",
    ]
    with initialize_config_module("verl.trainer.config", version_base=None):
        return compose("ppo_trainer", [*overrides, *ours])


def make_batch(config, responses):
    """`responses` holds a group for each row of the training file."""
    tokenizer = AutoTokenizer.from_pretrained(config.actor_rollout_ref.model.path)
    dataset = RLHFDataset(config.data.train_files, tokenizer, config.data)
    rows = [dataset[index] for index in range(len(dataset))]
    batch = DataProto.from_single_dict(collate_fn(rows)).repeat(len(responses[0]))
    texts = [text + tokenizer.eos_token for group in responses for text in group]
    encoded = tokenizer(texts, padding=True, return_tensors="pt")
    # The end of the prompt, with its example answer, stands before every response.
    prompt = tokenizer(rows[0]["raw_prompt"][-1]["content"][-600:], return_tensors="pt")
    prompts = prompt["input_ids"].expand(len(texts), -1)
    batch.batch["prompts"] = prompts
    batch.batch["responses"] = encoded["input_ids"]
    batch.batch["response_mask"] = encoded["attention_mask"]
    batch.batch["attention_mask"] = torch.cat(
        [torch.ones_like(prompts), encoded["attention_mask"]], dim=1
    )
    return batch


def score_under_ray(folder, overrides):
    import ray
    from verl.experimental.reward_loop import RewardLoopManager

    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Ray must stay on loopback"
    assert (Path.home() / "ray_bootstrap_config.yaml").is_file()
    config = make_config(folder, overrides)
    batch = make_batch(config, json.loads((folder / "responses.json").read_text()))
    ray.init(address="local", num_cpus=1, include_dashboard=False, _node_ip_address="127.0.0.1")
    try:
        manager = RewardLoopManager(config)
        scored = manager.compute_rm_score(batch)
        result = {key: values.tolist() for key, values in scored.non_tensor_batch.items()}
        result["rewards"] = scored.batch["rm_scores"].sum(dim=1).tolist()
        batch.non_tensor_batch["reward_model"][0] = {"ground_truth": '[["Xx2O3"]]'}
        try:
            manager.compute_rm_score(batch[:1])
        except ray.exceptions.RayTaskError as error:
            result["error"] = type(error.cause).__name__
        (folder / "result.json").write_text(json.dumps(result))
        time.sleep(2)  # Ray forwards its workers' logs with a delay
    finally:
        ray.shutdown()


if __name__ == "__main__":
    score_under_ray(Path.cwd(), sys.argv[1:])
