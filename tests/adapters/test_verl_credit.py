"""Our trainer's advantages beside those of verl's own, over a queue in memory."""

from types import SimpleNamespace

import pytest
import torch
import transfer_queue
from verl.trainer.ppo.v1.trainer_sync import PPOTrainerSync
from verl.utils.tensordict_utils import list_of_dict_to_tensordict

from synreason.adapters.verl import compute_score
from synreason.adapters.verl_credit import CreditTrainer

from .kit import HIT, LABEL, MISS, SECOND, make_tokenizer
from .verl_rollouts import make_config

TOKENIZER = make_tokenizer()
FEEDBACK = "<|im_end|>\n<|im_start|>user\nTry again.<|im_end|>\n<|im_start|>assistant\n"


class Keys(SimpleNamespace):
    def __len__(self):
        return len(self.keys)


@pytest.fixture
def advantages(tmp_path, monkeypatch):
    def compute(texts, kind=CreditTrainer, other=lambda _: 0, options=(), keys=None, **reward):
        options = ["algorithm.adv_estimator=grpo", *options]
        config = make_config(tmp_path, options)
        config._set_flag("struct", False)
        config.reward.custom_reward_function.reward_kwargs = reward
        rows = []
        for text in texts:
            ids = torch.tensor(TOKENIZER(text + "<|im_end|>")["input_ids"])
            seen, turns = TOKENIZER.decode(ids, True), 2 + 2 * text.count(FEEDBACK)
            scores = torch.zeros(len(ids))
            ours = compute_score("synreason", seen, LABEL, {"num_turns": turns}, **reward)
            scores[-1] = ours["score"] + other(text)
            row = {"responses": ids, "response_mask": torch.ones_like(ids), "rm_scores": scores}
            row |= {"uid": "a", "data_source": "synreason", "num_turns": turns}
            rows.append(row | {"reward_model": {"ground_truth": LABEL}, "extra_info": {"index": 0}})
        stored = list_of_dict_to_tensordict(rows)
        batch = Keys(keys=keys or [f"a_{row}_0" for row in range(len(rows))], partition_id="train")

        def get(select_fields, **_):
            return stored.select(*select_fields, strict=False).clone()

        def put(fields, **_):
            stored.update(fields)
            return batch

        monkeypatch.setattr(transfer_queue, "kv_batch_get", get)
        monkeypatch.setattr(transfer_queue, "kv_batch_put", put)
        trainer = kind(config)
        trainer.tokenizer = TOKENIZER
        trainer._compute_advantage(batch, {})
        return [each.tolist() for each in stored["advantages"].unbind()]

    return compute


def at(values, text, words):
    return values[len(TOKENIZER(text[: text.rindex(words)])["input_ids"])]


def test_each_set_has_its_own_advantage(advantages):
    second, _, _ = advantages([SECOND, HIT, MISS])
    assert at(second, SECOND, "BaO") < 0 < at(second, SECOND, "BaCO3")


def test_other_rewards_reach_every_token_at_their_weights(advantages):
    unscaled = ["algorithm.norm_adv_by_std_in_grpo=false"]
    hit, _ = advantages([HIT, MISS], other=lambda text: -10 * ("CO3" in text), options=unscaled)
    assert at(hit, HIT, "BaCO3") == at(hit, HIT, "python") == -4.5
    hit, _ = advantages([HIT, MISS], other=lambda text: -1.1 * ("CO3" in text))
    assert at(hit, HIT, "BaCO3") < 0


@pytest.mark.parametrize(
    ("texts", "weight"), [([HIT, SECOND, MISS], 0), (["```python\nBaO", "No idea."], 1)]
)
def test_without_our_weight_or_any_list_the_advantages_are_verls(advantages, texts, weight):
    setup = {"other": lambda text: "BaO" in text}
    setup["terms"] = [{"name": "reciprocal_rank", "weight": weight}]
    ours = advantages(texts, **setup)
    assert ours[0][0] and ours == advantages(texts, PPOTrainerSync, **setup)


def test_the_last_turn_is_scored_and_credited(advantages):
    texts = [MISS + FEEDBACK + HIT, HIT + FEEDBACK + "I give up."]
    mended, given_up = advantages(texts, require_reasoning_end=False)
    assert at(mended, texts[0], "BaCO3") > at(mended, texts[0], "BaO") > 0
    assert len(set(given_up)) == 1 and given_up[0] < 0


def test_an_agents_earlier_outputs_keep_verls_advantage(advantages):
    earlier, last, _ = advantages([SECOND, HIT, MISS], keys=["a_0_0", "a_0_1", "a_1_0"])
    assert set(earlier) == {last[0]} and at(last, HIT, "BaCO3") > last[0] > 0
