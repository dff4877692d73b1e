"""The reward inside the real GRPOTrainer."""

import pytest
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import add_response_schema, qwen3_chat_template

from synreason import InputError, Scorer
from synreason.adapters.trl import make_reward

from .kit import HIT, MESSAGES, MISS, PROMPT, ROW, SECOND, make_tokenizer, snippets, tiny_model


def arguments(folder, **options):
    on_cpu = {"use_cpu": True, "bf16": False, "gradient_checkpointing": False}
    quiet = {"report_to": "none", "save_strategy": "no", "disable_tqdm": True}
    return GRPOConfig(str(folder), logging_steps=1, **on_cpu, **quiet, **options)


def test_the_documented_lines_teach_a_model_the_right_answer(tmp_path, monkeypatch):
    # Each answer is one token, and the model may write no other.
    tokenizer = make_tokenizer([HIT, SECOND, MISS])
    answers = tokenizer.convert_tokens_to_ids([HIT, SECOND, MISS])
    for part in (tokenizer, tiny_model(tokenizer)):
        part.save_pretrained(tmp_path / "model")
    Dataset.from_list([ROW | {"prompt": MESSAGES}] * 4).to_parquet(
        tmp_path / "data/trl/train.parquet"
    )
    monkeypatch.chdir(tmp_path)
    args = arguments(
        tmp_path,
        max_steps=12,
        optim="sgd",
        learning_rate=0.2,
        per_device_train_batch_size=16,
        num_generations=16,
        max_completion_length=1,
        generation_kwargs={"suppress_tokens": sorted(set(range(len(tokenizer))) - set(answers))},
    )
    names = {"model": "model", "args": args}
    whole, by_term = snippets("trainers.md", "TRL")

    exec(whole, names)
    first, *_, last, _ = names["trainer"].state.log_history
    assert first["synreason/top_1"] < 0.6 and last["synreason/top_1"] > 0.9
    assert first["reward"] == pytest.approx(first["synreason/mrr"])

    args.max_steps = 1
    exec(by_term, names)
    log = names["trainer"].state.log_history[0]
    shares = {HIT: log["synreason/top_1"], MISS: log["synreason/status_no_match"]}
    shares[SECOND] = 1 - sum(shares.values())
    scorer = Scorer("shaped")
    mean = sum(share * scorer.score(text, **ROW).reward for text, share in shares.items())
    assert log["reward"] == pytest.approx(mean, abs=1e-6)
    assert log["rewards/synreason_near_miss/mean"] == pytest.approx(log["synreason/term_near_miss"])


def rewards_in_trainer(folder, config, rows, prompt, endings, decodes=False):
    """Decode given responses as the trainer decodes its own, and have it call the reward."""
    tokenizer = add_response_schema(make_tokenizer(chat_template=qwen3_chat_template))
    responses = [row["completion"] + end for row, end in zip(rows, endings, strict=True)]
    ids = tokenizer(responses)["input_ids"]
    inputs = [{"prompt": prompt} | row for row in rows]
    trainer = GRPOTrainer(
        tiny_model(tokenizer),
        reward_funcs=make_reward(config, tokenizer=tokenizer if decodes else None),
        args=arguments(folder),
        train_dataset=Dataset.from_list(inputs[:1]),
        processing_class=tokenizer,
        rollout_func=lambda *_: {"prompt_ids": ids, "completion_ids": ids, "logprobs": None},
    )
    prompts = [prompt] * len(rows)
    completions = trainer._generate(prompts)[3]
    return completions, trainer._calculate_rewards(inputs, prompts, completions, ids)[:, 0].tolist()


@pytest.fixture(autouse=True)
def _quiet(monkeypatch):
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")


@pytest.mark.parametrize("prompt", [PROMPT, MESSAGES], ids=["plain", "chat"])
def test_pays_as_the_library(suite, prompt, tmp_path):
    rows = [*suite.rows, ROW | {"completion": "", "label": ""}]
    _, rewards = rewards_in_trainer(
        tmp_path, suite.config, rows, prompt, ["<|im_end|>"] * len(rows), decodes=True
    )
    assert rewards == pytest.approx([*suite.rewards, 0], abs=1e-7)


def test_reasoning_that_the_trainer_separates(tmp_path):
    texts = [f"<think>\n{HIT}\n</think>\n\n{end}" for end in (SECOND, "")] + [f"<think>\n{HIT}"]
    rows = [ROW | {"completion": text} for text in texts]
    config = {"require_reasoning_end": True}
    completions, rewards = rewards_in_trainer(
        tmp_path, config, rows, MESSAGES, ["<|im_end|>", "", ""]
    )
    assert completions[0][0]["reasoning_content"] == HIT
    assert rewards == [0.5, 0, 0]


def test_a_missing_column_stops_the_trainer(tmp_path):
    with pytest.raises(InputError, match=r"no column 'references'.*answer"):
        rewards_in_trainer(tmp_path, "paper", [{"completion": HIT, "answer": ""}], PROMPT, [""])
