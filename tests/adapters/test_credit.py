"""Advantages for each token, and the real TRL trainer that learns from them."""

import json

import numpy as np
import pytest
import torch
from datasets import Dataset
from transformers import AutoTokenizer, LlamaTokenizer
from trl import GRPOConfig, GRPOTrainer

from synreason import Answer, ConfigError, InputError, Parser, Reward, Scorer
from synreason.adapters.credit import TokenPlaces, place_advantages
from synreason.adapters.trl import make_reward, make_term_rewards
from synreason.adapters.trl_credit import CreditTrainer
from synreason.rlef import prepare
from synreason.rlef.prompts.prompt import load_prompt
from synreason.rlef.training.sft import build_tokenizer, encode_example

from .kit import CHAT_TEMPLATE, MESSAGES, REFERENCES, ROW, make_tokenizer, snippets, tiny_model

REASONING = "<think>Ba₂ → α, so [BaO].</think>\n"
GOOD, NEAR, BAD = '["BaCO3", "TiO2"]', '["BaO", "TiO2"]', '["SrO", "Zr(NO3)4·5H2O"]'
INPUT = ROW | {"prompt": MESSAGES, "precedents": "BaO + TiO2: 0.25"}
FEEDBACK = "<|im_end|>\n<|im_start|>user\nTry again.<|im_end|>\n<|im_start|>assistant\n"
SETTINGS = [
    {},
    {"scale_rewards": "batch"},
    {"scale_rewards": "none"},
    {"multi_objective_aggregation": "normalize_then_sum"},
]


@pytest.fixture(autouse=True)
def _quiet(monkeypatch):
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")


def reply(*sets, reasoning=REASONING):
    return f"{reasoning}```python\n[{', '.join(sets)}]\n```"


def paying(amount, words):
    def reward(completions, **_):
        return [amount * (words in each[-1]["content"]) for each in completions]

    return reward


class Step:
    """One batch of the real trainer, in which the model wrote `texts`."""

    def __init__(
        self, folder, texts, rewards, kind=CreditTrainer, row=INPUT, template=CHAT_TEMPLATE, **args
    ):
        self.tokenizer = make_tokenizer(chat_template=template)
        # An environment's text stands between two of these, and is masked.
        parts = [self.tokenizer(f"{text}<|im_end|>".split("§"))["input_ids"] for text in texts]
        self.ids = [[token for part in each for token in part] for each in parts]
        masks = [[1 - at % 2 for at, part in enumerate(each) for _ in part] for each in parts]
        on_cpu = {"use_cpu": True, "bf16": False, "gradient_checkpointing": False}
        quiet = {"report_to": "none", "save_strategy": "no", "disable_tqdm": True}
        size = {"per_device_train_batch_size": 1, "gradient_accumulation_steps": len(texts)}
        args = {"num_generations": len(texts), "optim": "sgd", "learning_rate": 0.01} | args
        rollouts = {"prompt_ids": [[0]] * len(texts), "completion_ids": self.ids, "logprobs": None}
        self.trainer = kind(
            tiny_model(self.tokenizer),
            reward_funcs=rewards,
            args=GRPOConfig(
                str(folder), max_steps=1, logging_steps=1, **on_cpu | quiet | size | args
            ),
            train_dataset=Dataset.from_list([row] * (len(texts) // args["num_generations"])),
            processing_class=self.tokenizer,
            rollout_func=lambda *_: rollouts | ({"env_mask": masks} if "§" in texts[0] else {}),
        )
        self.trainer.model.train()
        batch = self.trainer._generate_and_score_completions([dict(row) for _ in texts])
        self.advantages = (
            batch["advantages"].view(len(texts), -1).expand_as(batch["completion_ids"])
        )
        self.rewards = list(self.trainer._logs["rewards"]["synreason"])

    def of(self, row, words):
        """The one advantage of the tokens that write the last `words` in a reply."""
        ids, wanted = self.ids[row], self.tokenizer(words)["input_ids"]
        start = max(at for at in range(len(ids)) if ids[at : at + len(wanted)] == wanted)
        [value] = set(self.advantages[row, start : start + len(wanted)].tolist())
        return value

    def gradient(self):
        self.trainer.train()
        return self.trainer.state.log_history[0]["grad_norm"]


def test_gains_are_centred_by_group_and_place():
    gains = [[1, 0], [5, 5], [0, 0], None, [5, 7]]
    totals = [1, 10, 0, 3, 12]
    found = place_advantages(totals, gains, "abacb", "none")
    assert found.pop(3) is None
    assert [each.tolist() for each in found] == [[0.5, 0], [0, -1], [-0.5, 0], [0, 1]]
    scaled = [
        each for each in place_advantages(totals, gains, "abacb", "group") if each is not None
    ]
    assert np.std(scaled) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("words", [(), ('"], ["', 'BaCO3", "', "[[")], ids=["bytes", "merged"])
def test_each_token_belongs_to_the_set_that_it_writes(words, tmp_path):
    make_tokenizer(words).save_pretrained(tmp_path)
    assert_places(AutoTokenizer.from_pretrained(tmp_path))


def test_each_token_of_a_real_tokenizer_too():
    assert_places(AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct"))


def test_a_tokenizer_that_marks_spaces_and_falls_back_on_bytes():
    vocabulary = ["<unk>", "<s>", "</s>", "▁", *(f"<0x{byte:02X}>" for byte in range(256))]
    vocabulary += [*map(chr, range(33, 127)), "▁[", '▁"']
    merges = [("▁", "["), ("▁", '"')]
    tokenizer = LlamaTokenizer({each: at for at, each in enumerate(vocabulary)}, merges)
    assert_places(tokenizer)


def test_a_tokenizer_that_writes_text_between_its_tokens():
    sets = [["BaO", "TiO2"], *REFERENCES]
    tokenizer = build_tokenizer(["BaO", *REFERENCES[0]])
    ids = np.array(encode_example(tokenizer, "BaTiO3", sets)[1])
    first, second = (tokenizer.decode(ids[column > 0]) for column in shares_of(tokenizer, ids).T)
    assert NEAR in first and "BaCO3" not in first
    assert GOOD in second and "BaO" not in second


def shares_of(tokenizer, ids):
    tokens = TokenPlaces(tokenizer, special_tokens=True)
    text = tokens.decode(ids)
    return tokens.shares(ids.tolist(), text, 0, Scorer(k=2).credit(text, REFERENCES).sets)


def assert_places(tokenizer):
    # Characters of several tokens take the slower way.
    for bad, remark in ((BAD, " → Ba₂ 🧪"), (NEAR, " So.")):
        text = f"{reply(bad, GOOD, reasoning=REASONING + 'a ' * 200)}{remark}<|im_end|>"
        ids = np.array(tokenizer.encode(text, add_special_tokens=False))
        shares = shares_of(tokenizer, ids)
        first, second = (tokenizer.decode(ids[column > 0]) for column in shares.T)
        assert bad in first and "BaCO3" not in first
        assert GOOD in second and bad[2:5] not in second
        rest = tokenizer.decode(ids[~shares.any(axis=1)])
        assert rest.startswith(REASONING) and rest.endswith(f"```{remark}<|im_end|>")
        assert "```python" in rest


def test_a_real_step_gives_each_set_its_own_advantage(tmp_path):
    step = Step(tmp_path, [reply(BAD, GOOD), reply(GOOD, BAD), reply(GOOD)], make_reward({"k": 2}))
    # The reasoning shares in the whole completion's 0.5 against 1 and 1.
    assert step.of(0, REASONING) == pytest.approx(-2 / 3**0.5, abs=1e-3)
    assert step.of(0, BAD) < 0 < step.of(0, GOOD)
    assert step.gradient() > 0


@pytest.mark.parametrize("args", SETTINGS[:3])
@pytest.mark.parametrize(("penalty", "sign"), [(-10, -1), (-1.1, -1), (-0.9, 1)])
def test_a_penalty_on_carbonates_wins_when_it_outweighs_the_hit(penalty, sign, args, tmp_path):
    rewards = [make_reward(), paying(penalty, "CO3")]
    step = Step(tmp_path, [reply(GOOD), reply(NEAR)], rewards, **args)
    assert (
        np.sign([step.of(0, GOOD), -step.of(1, NEAR), step.of(0, REASONING)]).tolist() == [sign] * 3
    )


@pytest.mark.parametrize(("weights", "sign"), [([1, 2], -1), ([2, 1], 1)])
def test_weights_decide_between_rewards_that_are_normalized_first(weights, sign, tmp_path):
    rewards = [make_reward(), paying(-10, "CO3")]
    step = Step(
        tmp_path, [reply(GOOD), reply(NEAR)], rewards, reward_weights=weights, **SETTINGS[3]
    )
    assert np.sign(step.of(0, GOOD)) == np.sign(step.of(0, REASONING)) == sign


def test_other_rewards_reach_every_token_at_their_weights(tmp_path):
    texts, rewards = [reply(GOOD, BAD), reply(NEAR, GOOD)], [make_reward(), paying(1, "Sr")]
    step = Step(tmp_path, texts, rewards, reward_weights=[2, 6], scale_rewards="none")
    # Centred, the other reward is 3, and ours 1 at the first place and -0.5 at the second.
    assert [step.of(0, each) for each in (GOOD, BAD, REASONING)] == [4, 2.5, 3.5]


@pytest.mark.parametrize("args", SETTINGS)
@pytest.mark.parametrize("weight", [0, 1e-7])
def test_without_our_weight_the_advantages_are_the_plain_trainers(weight, args, tmp_path):
    texts = [reply(GOOD), reply(NEAR, BAD), reply(BAD), reply(NEAR), reply(BAD), "No."]
    rewards = [make_reward("precedent"), paying(1, "Sr")]
    args = args | {"reward_weights": [weight, 1], "num_generations": 3}
    ours, plain = (Step(tmp_path, texts, rewards, k, **args) for k in (CreditTrainer, GRPOTrainer))
    assert ours.advantages.any()
    assert torch.allclose(ours.advantages, plain.advantages, atol=1e-5 if weight else 0)


class Oxides(Reward):
    """Pays for BaO."""

    name = "oxides"

    def __call__(self, attempt):
        return float(any("BaO" in each.entries for each in attempt.candidates))


class Wordy(Reward):
    """Pays for a word, wherever it stands."""

    name = "wordy"

    def __call__(self, attempt):
        return float("BaO" in attempt.completion)


@pytest.mark.parametrize("plugin", [Oxides, Wordy])
def test_a_config_of_one_plugin_term_trains_on_that_term(plugin, tmp_path):
    reward = make_reward(Scorer(plugins=[plugin], terms=[plugin.name]))
    step = Step(tmp_path, [reply(each, reasoning="") for each in (GOOD, NEAR)], reward)
    assert step.of(0, GOOD) < 0 < step.of(1, NEAR)


def test_a_function_for_each_term_trains_as_the_whole_reward(tmp_path):
    texts = [reply(BAD, GOOD), reply(GOOD, NEAR), reply(NEAR)]
    functions, weights = make_term_rewards("precedent")
    by_term = Step(tmp_path, texts, functions, reward_weights=weights)
    whole = Step(tmp_path, texts, make_reward("precedent"))
    assert torch.allclose(by_term.advantages, whole.advantages, atol=1e-4)


@pytest.mark.parametrize("args", SETTINGS)
def test_a_format_reward_teaches_a_model_that_writes_no_list(args, tmp_path):
    texts, rewards = ["```python\nprint()", "No idea."], [make_reward(), paying(1, "```")]
    ours, plain = (Step(tmp_path, texts, rewards, k, **args) for k in (CreditTrainer, GRPOTrainer))
    assert torch.equal(ours.advantages, plain.advantages)
    assert ours.gradient() == pytest.approx(plain.gradient())
    assert ours.trainer.state.log_history[0]["grad_norm"] > 0


class Lines(Parser):
    """A set to a line, with no places."""

    name = "lines"

    def __call__(self, text, target):
        return Answer([line.split() for line in text.splitlines()])


def test_a_parser_without_places_gets_the_whole_completions_advantage(tmp_path):
    texts = ["BaO TiO2\nBaCO3 TiO2", "BaCO3 TiO2"]
    reward = make_reward(Scorer(plugins=[Lines], parser="lines"))
    ours, plain = (Step(tmp_path, texts, reward, kind) for kind in (CreditTrainer, GRPOTrainer))
    assert ours.advantages.any() and torch.equal(ours.advantages, plain.advantages)


def test_the_logged_advantages_are_those_trained_on(tmp_path):
    step = Step(tmp_path, [reply(BAD, GOOD), reply(GOOD, BAD)], make_reward(k=2))
    means = [step.advantages[row, : len(ids)].mean().item() for row, ids in enumerate(step.ids)]
    assert list(step.trainer._logs["advantages"]) == pytest.approx(means)
    logged = step.trainer._logs["extra"]["set_advantages"][0]
    assert logged == f"{step.of(0, BAD):+.2f} {step.of(0, GOOD):+.2f}"


@pytest.mark.parametrize(("thinking", "paid"), [(True, [0, 0.5]), (False, [1, 0.5])])
def test_the_trainers_own_template_tells_drafts_from_answers(thinking, paid, tmp_path):
    template = CHAT_TEMPLATE + "{% if enable_thinking %}<think>\n{% endif %}"
    texts = [reply(GOOD, reasoning="") + " or else", reply(NEAR, GOOD, reasoning="</think>")]
    options = {"template": template, "chat_template_kwargs": {"enable_thinking": thinking}}
    step = Step(tmp_path, texts, make_reward(), **options)
    assert step.rewards == paid
    assert (step.of(0, GOOD) > 0) is not thinking


@pytest.mark.parametrize("kind", [CreditTrainer, GRPOTrainer])
def test_the_last_turn_is_scored(kind, tmp_path):
    turns = [(GOOD, reply(NEAR)), (NEAR, reply(GOOD)), (GOOD, "I give up."), (GOOD, "")]
    texts = [reply(first) + FEEDBACK + last for first, last in turns]
    step = Step(tmp_path, texts, make_reward(tokenizer=make_tokenizer()), kind)
    assert step.rewards == [0, 1, 0, 0]
    # The first turn has the whole completion's advantage.
    assert step.of(1, NEAR) == step.of(1, "Try again.") > 0
    assert (step.of(1, GOOD) > step.of(1, NEAR)) is (kind is CreditTrainer)


def test_an_environments_own_text_is_told_by_its_mask(tmp_path):
    hit, miss = reply(GOOD, reasoning=""), reply(NEAR, reasoning="")
    texts = [f"Search.§{hit}§I don't know.", f"{miss}§It was {hit}§OK.", f"{miss}§No.§{hit}"]
    texts += [f"<think>Search.§Found.§{hit} or", f"<think>Search.§{miss}§</think>{hit}"]
    step = Step(tmp_path, texts, make_reward())
    assert step.rewards == [0, 0, 1, 0, 1]
    assert step.of(2, GOOD) > step.of(2, NEAR) > 0


def prepared_row(folder, recipes, prompt="paper", k=None):
    source = folder / "recipes.jsonl"
    source.write_text("\n".join(json.dumps(each | {"split": "train"}) for each in recipes))
    prepare(folder / "data", prompt=load_prompt(prompt, k), sources=[source])
    return Dataset.from_parquet(str(folder / "data/trl/train.parquet"), cache_dir=str(folder))[0]


@pytest.mark.parametrize("kind", [CreditTrainer, GRPOTrainer])
def test_the_rows_k_is_followed_unless_the_config_has_its_own(kind, tmp_path):
    row = prepared_row(tmp_path, [ROW], k=3)
    texts = [reply(*[NEAR] * before, GOOD) for before in (2, 6)]
    assert Step(tmp_path, texts, make_reward(), kind, row).rewards == pytest.approx([1 / 3, 0])
    own = Step(tmp_path, texts, make_reward(k=10), kind, row)
    assert own.rewards == pytest.approx([1 / 3, 1 / 7])


@pytest.mark.parametrize("kind", [CreditTrainer, GRPOTrainer])
def test_the_rows_format_is_followed_or_refused(kind, tmp_path):
    row = prepared_row(tmp_path, [ROW], "conditions")
    texts = [reply(f'{{"precursors": {each}, "temperature_c": 900}}') for each in (GOOD, NEAR)]
    step = Step(tmp_path, texts, make_reward(), kind, row)
    assert step.rewards == [1, 0] and step.of(0, GOOD) > 0
    with pytest.raises(InputError, match="'conditions', which the parser 'fenced' can't read"):
        Step(tmp_path, texts, make_reward(parser="fenced"), kind, row)


def test_a_mined_target_shows_the_dopant_that_its_references_hold(tmp_path, data_dir):
    prepare(tmp_path / "data", precedents=False)
    files = [str(each) for each in (tmp_path / "data/trl").iterdir()]
    rows = Dataset.from_parquet(files, cache_dir=str(tmp_path)).to_list()
    rows = {row["target"]: row for row in rows if row["target"].startswith("Li6Gd(BO3)3")}
    host = '"Li2CO3", "Gd2O3", "H3BO3"'
    texts = [reply(f"[{host}]"), reply(f'[{host}, "Eu2O3"]')]
    assert "Li6Gd(BO3)3:Eu" in rows["Li6Gd(BO3)3:Eu"]["prompt"][-1]["content"]
    assert Step(tmp_path, texts, make_reward(), row=rows["Li6Gd(BO3)3:Eu"]).rewards == [0, 1]
    assert "Li6Gd(BO3)3" not in rows


def test_it_needs_our_reward(tmp_path):
    with pytest.raises(ConfigError, match="make_reward"):
        Step(tmp_path, ["a", "b"], paying(1, "a"))


def test_the_documented_lines_train(tmp_path, monkeypatch):
    tokenizer = make_tokenizer()
    for part in (tokenizer, tiny_model(tokenizer)):
        part.save_pretrained(tmp_path / "model")
    Dataset.from_list([INPUT]).to_parquet(tmp_path / "data/trl/train.parquet")
    monkeypatch.chdir(tmp_path)
    on_cpu = {"use_cpu": True, "bf16": False, "gradient_checkpointing": False, "report_to": "none"}
    names = {"model": "model", "args": GRPOConfig(max_steps=1, max_completion_length=4, **on_cpu)}
    exec(snippets("trainers.md", "Credit for each set")[0], names)
    assert names["trainer"].state.log_history[0]["synreason/term_precedent"] == 0


def test_ligers_kernels_are_not_refused(tmp_path):
    with pytest.warns(FutureWarning, match="use_liger_kernel"):
        step = Step(tmp_path, [reply(GOOD), reply(NEAR)], make_reward(), use_liger_kernel=True)
    assert step.of(0, GOOD) > 0
