"""Dumps that verl's and TRL's own code writes."""

import json

import numpy as np
import pytest
import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import add_response_schema, qwen3_chat_template
from verl import DataProto
from verl.trainer.ppo.ray_trainer import RayPPOTrainer
from verl.trainer.ppo.v1.trainer_base import PPOTrainer

from synreason import Scorer
from synreason.adapters.trl import make_reward, make_term_rewards
from synreason.adapters.verl import compute_score
from synreason.rlef.audit.rollouts import audit_rollouts
from synreason.rlef.dataset.examples import Example
from synreason.rlef.dataset.writing import trl_row
from synreason.rlef.prompts.prompt import fenced_answer, load_prompt

from ...adapters.kit import make_tokenizer, tiny_model

# The prompt's worked example names the first two of these too.
EXAMPLES = [
    Example("BaTiO3", (("BaCO3", "TiO2"),), ""),
    Example("Ba2TiO4", (("BaCO3", "TiO2"),), ""),
    Example("Sr0.5Ba0.5TiO3", (("BaCO3", "SrCO3", "TiO2"),), ""),
    Example("Ca3(PO4)2", (("CaCO3", "CaHPO4"),), ""),
]
HIT, NEAR = fenced_answer([["BaCO3", "TiO2"]]), fenced_answer([["BaO", "TiO2"]])
# Two hits, a hit and a draft in the reasoning, a nearer and a farther miss, and no answer at all.
GROUPS = [(HIT, HIT), (HIT, f"<think>\n{HIT}\n</think>\n\nNo."), (HIT, NEAR), ("No.", "No.")]
PROMPT = load_prompt()


def check_rescored(report):
    signal = report["rescored"]
    assert (signal["groups"], signal["no_signal"], signal["no_signal_all_hit"]) == (4, 0.5, 0.25)
    assert signal["terms"]["reciprocal_rank"]["decides_groups"] == 0.5
    assert signal["terms"]["near_miss"]["decides_groups"] == 0.5


def verl_columns():
    """In no order, as verl leaves a batch that it has balanced by length."""
    rows = [(e, text) for e, group in zip(EXAMPLES, GROUPS, strict=True) for text in group]
    rows = rows[::2] + rows[1::2]
    truths = [json.dumps(example.references) for example, _ in rows]
    results = [
        compute_score("synreason", text, truth, {"target": example.target}, config="shaped")
        for (example, text), truth in zip(rows, truths, strict=True)
    ]
    prompts = [
        make_tokenizer().apply_chat_template(PROMPT.messages(example.target), tokenize=False)
        for example, _ in rows
    ]
    return prompts, [text for _, text in rows], truths, results


def test_verl(tmp_path):
    prompts, outputs, truths, results = verl_columns()
    tokenizer = make_tokenizer()
    batch = DataProto.from_dict(
        tensors={
            "prompts": tokenizer(prompts, padding=True, return_tensors="pt")["input_ids"],
            "responses": tokenizer(outputs, padding=True, return_tensors="pt")["input_ids"],
            "token_level_scores": torch.tensor([[result["score"]] for result in results]),
        },
        non_tensors={"reward_model": np.array([{"ground_truth": truth} for truth in truths])},
    )
    extras = {key: np.array([result[key] for result in results]) for key in results[0]}
    trainer = object.__new__(RayPPOTrainer)
    trainer.tokenizer, trainer.global_steps = tokenizer, 1
    trainer._init_dump_executor()
    trainer._log_rollout_data(batch, extras, {}, str(tmp_path))
    trainer._shutdown_dump_executor()

    report = audit_rollouts([str(tmp_path)], Scorer("shaped"))
    check_rescored(report)
    assert report["logged"]["no_signal"] == 0.5
    assert report["logged"]["terms"]["near_miss"]["favours_best"] == 1
    assert audit_rollouts([str(tmp_path)], Scorer("paper"))["rescored"]["no_signal"] == 0.75


def test_verl_v1(tmp_path):
    prompts, outputs, truths, results = verl_columns()
    uids = {"uid": [f"prompt-{n % 4}_{n // 4}_0" for n in range(8)]}
    scores = [result["score"] for result in results]
    PPOTrainer._write_generations(prompts, outputs, truths, scores, uids, str(tmp_path), 1)
    report = audit_rollouts([str(tmp_path / "1.jsonl")], Scorer("shaped"))
    check_rescored(report)
    assert report["logged"] == {"groups": 4, "no_signal": 0.5, "terms": {}}


def train_in_trl(folder, is_chat, rewards, weights):
    """Two updates on one batch of scripted rollouts, each of them logged."""
    tokenizer = add_response_schema(make_tokenizer(chat_template=qwen3_chat_template))
    ids = tokenizer([text + "<|im_end|>" for group in GROUPS for text in group])["input_ids"]
    rows = [trl_row(example, PROMPT) for example in EXAMPLES]
    if not is_chat:
        rows = [row | {"prompt": f"{row['target']}=>"} for row in rows]
    trainer = GRPOTrainer(
        tiny_model(tokenizer),
        reward_funcs=rewards,
        args=GRPOConfig(
            str(folder),
            max_steps=2,
            logging_steps=1,
            log_completions=True,
            num_generations=2,
            per_device_train_batch_size=4,
            steps_per_generation=2,
            shuffle_dataset=False,
            reward_weights=weights,
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
            report_to="none",
            save_strategy="no",
        ),
        train_dataset=Dataset.from_list(rows),
        processing_class=tokenizer,
        rollout_func=lambda *_: {"prompt_ids": [[1]] * 8, "completion_ids": ids, "logprobs": None},
    )
    trainer.train()
    return trainer.state.log_history[0]


@pytest.mark.parametrize("is_chat", [True, False], ids=["chat", "plain"])
def test_trl(is_chat, tmp_path, monkeypatch):
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")
    rewards = make_term_rewards("shaped") if is_chat else (make_reward("shaped"), None)
    log = train_in_trl(tmp_path, is_chat, *rewards)

    report = audit_rollouts([str(tmp_path)], Scorer("shaped"), EXAMPLES)
    check_rescored(report)
    assert report["logged"]["no_signal"] == log["frac_reward_zero_std"] == 0.5
    term = "synreason_near_miss" if is_chat else "synreason"
    assert report["logged"]["terms"][term]["favours_best"] == 1
    assert report["notes"] == ["1 files that repeat a batch were left out."]

    alone = audit_rollouts([str(tmp_path)], Scorer("shaped"))
    assert (alone["logged"], alone["rescored"]) == (report["logged"], None)
