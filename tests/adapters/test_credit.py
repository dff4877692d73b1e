"""Advantages for each token, and the real TRL trainer that learns from them."""

import numpy as np
import pytest
import torch
from datasets import Dataset
from transformers import AutoTokenizer
from trl import GRPOConfig

from synreason import ConfigError, Scorer
from synreason.adapters.advantages import TokenCredits, place_advantages
from synreason.adapters.trl import make_reward
from synreason.adapters.trl_credit import CreditTrainer
from synreason.core.references import FullLabel

from .kit import MESSAGES, REFERENCES, ROW, make_tokenizer, snippets, tiny_model

REASONING = "<think>Ba₂ → α, so [BaO].</think>\n"
GOOD, BAD = '["BaCO3", "TiO2"]', '["SrO", "Zr(NO3)4·5H2O"]'


def reply(*sets):
    return f"{REASONING}```python\n[{', '.join(sets)}]\n```"


def test_gains_are_centred_by_group_and_place():
    gains = [[1, 0], [5, 5], [0, 0], None, [5, 7]]
    found = place_advantages(gains, "abacb", scaled=False)
    assert [each.tolist() for each in found] == [[0.5, 0], [0, -1], [-0.5, 0], [], [0, 1]]
    scaled = [each for each in place_advantages(gains, "abacb") if len(each)]
    assert np.std(scaled) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("words", [(), ('"], ["', 'BaCO3", "', "[[")], ids=["bytes", "merged"])
def test_each_token_belongs_to_the_set_that_it_writes(words, tmp_path):
    make_tokenizer(words).save_pretrained(tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    ids = np.array(tokenizer(reply(BAD, GOOD) + "<|im_end|>")["input_ids"])
    credit = TokenCredits(tokenizer).of(ids.tolist(), Scorer(k=2), FullLabel(REFERENCES))
    first, second = (tokenizer.decode(ids[column > 0]) for column in credit.shares.T)
    assert BAD in first and "BaCO3" not in first
    assert GOOD in second and "Sr" not in second
    values = credit.advantages(np.array([-1, 1], np.float32), 7)
    assert tokenizer.decode(ids[values == 7]).startswith(f"{REASONING}```python")


def trainer_of(folder, texts, reward):
    tokenizer = make_tokenizer()
    ids = tokenizer([text + "<|im_end|>" for text in texts])["input_ids"]
    args = GRPOConfig(
        str(folder),
        use_cpu=True,
        bf16=False,
        gradient_checkpointing=False,
        report_to="none",
        save_strategy="no",
        max_steps=1,
        optim="sgd",
        learning_rate=0.1,
        num_generations=len(texts),
        per_device_train_batch_size=1,
        gradient_accumulation_steps=len(texts),
    )
    rollouts = {"prompt_ids": [[0]] * len(ids), "completion_ids": ids, "logprobs": None}
    return ids, CreditTrainer(
        tiny_model(tokenizer),
        reward_funcs=reward,
        args=args,
        train_dataset=Dataset.from_list([ROW | {"prompt": MESSAGES}]),
        processing_class=tokenizer,
        rollout_func=lambda *_: rollouts,
    )


def test_a_real_step_gives_each_set_its_own_advantage(tmp_path, monkeypatch):
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")
    texts = [reply(BAD, GOOD), reply(GOOD, BAD), reply(GOOD)]
    ids, trainer = trainer_of(tmp_path, texts, make_reward({"k": 2}))
    batch = trainer._generate_and_score_completions([ROW | {"prompt": MESSAGES}] * 3)
    own, values = torch.tensor(ids[0]), batch["advantages"][0, : len(ids[0])]
    written = {v: trainer.processing_class.decode(own[values == v]) for v in values.tolist()}
    [bad], [good] = ([v for v, text in written.items() if text == each] for each in (BAD, GOOD))
    # The reasoning shares in the whole completion's 0.5 against 1 and 1.
    assert values[0].item() == pytest.approx(-2 / 3**0.5, abs=1e-3)
    assert bad < 0 < good

    before = trainer.model.lm_head.weight.clone()
    trainer.train()
    assert not torch.equal(before, trainer.model.lm_head.weight)


def test_it_needs_our_reward(tmp_path, monkeypatch):
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")
    with pytest.raises(ConfigError, match="make_reward"):
        trainer_of(tmp_path, ["a", "b"], lambda completions, **_: [0.0] * len(completions))


def test_the_documented_lines_train(tmp_path, monkeypatch):
    tokenizer = make_tokenizer()
    for part in (tokenizer, tiny_model(tokenizer)):
        part.save_pretrained(tmp_path / "model")
    row = ROW | {"prompt": MESSAGES, "precedents": "BaO + TiO2: 0.5"}
    Dataset.from_list([row]).to_parquet(tmp_path / "data/trl/train.parquet")
    monkeypatch.chdir(tmp_path)
    on_cpu = {"use_cpu": True, "bf16": False, "gradient_checkpointing": False, "report_to": "none"}
    names = {"model": "model", "args": GRPOConfig(max_steps=1, max_completion_length=4, **on_cpu)}
    exec(snippets("trainers.md", "Credit for each set")[0], names)
    assert names["trainer"].state.log_history[0]["synreason/term_precedent"] == 0
