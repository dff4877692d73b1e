"""Rewards under the real chat templates that TRL ships."""

import pickle
import re
from pathlib import Path

import pytest
import trl
from datasets import Dataset, concatenate_datasets
from jinja2 import TemplateError
from omegaconf import OmegaConf
from transformers import Qwen3ForCausalLM
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import add_response_schema

from synreason import ConfigError, InputError, PluginError, Scorer, Status
from synreason.adapters import openrlhf
from synreason.adapters.templates import scorer_for
from synreason.adapters.trl import make_reward, make_term_rewards
from synreason.adapters.verl import compute_score

from .kit import DOCS, HIT, LABEL, REFERENCES, ROW, SECOND, make_tokenizer, tiny_model

FOLDER = Path(trl.__file__).parent / "chat_templates"
QUESTION = [{"role": "user", "content": "BaTiO3?"}]
DRAFT = f"Perhaps\n{HIT}\nor else"
SPECIAL = [
    *("<|start|>", "<|channel|>", "<|message|>", "<|end|>", "<|return|>"),
    *("[THINK]", "[/THINK]", "<|channel>", "<channel|>"),
]
THINKING = {"enable_thinking": True, "thinking": True}


def tokenizer_of(template, words=()):
    tokenizer = make_tokenizer(words, (FOLDER / f"{template}.jinja").read_text("utf-8"))
    tokenizer.add_special_tokens({"bos_token": "<s>", "additional_special_tokens": SPECIAL})
    return tokenizer


def turns(**message):
    """For each template, what the model writes in such a turn, and the scorer for that."""
    tokenizer, scorer = tokenizer_of("qwen3"), Scorer("lenient")
    for path in sorted(FOLDER.glob("*.jinja")):
        tokenizer.chat_template = path.read_text("utf-8")
        if "training" in path.name or not re.search("tool_calls|think", tokenizer.chat_template):
            continue
        options = THINKING | {"tokenize": False}
        prompt = tokenizer.apply_chat_template(QUESTION, add_generation_prompt=True, **options)
        try:
            whole = tokenizer.apply_chat_template(
                [*QUESTION, {"role": "assistant", **message}], **options
            )
        except (TypeError, TemplateError):  # A few want text for the arguments, or some content.
            continue
        if whole.startswith(prompt.rstrip()):
            yield path.stem, whole[len(prompt.rstrip()) :], scorer_for(scorer, tokenizer, THINKING)


def test_every_template_that_writes_reasoning():
    thoughts = dict.fromkeys(("reasoning_content", "reasoning", "thinking"), DRAFT)
    found = [turn for turn in turns(content=SECOND, **thoughts) if DRAFT in turn[1]]
    families = {re.match("[a-z]+", name)[0] for name, _, _ in found}
    assert families >= {"qwen", "gptoss", "gemma", "mistral", "glm", "muse", "inkling", "nemotron"}
    for name, reply, scorer in found:
        assert scorer.score(reply, **ROW).rank == 2, name
        assert scorer.score(reply.replace(SECOND, "I cannot tell."), **ROW).rank is None, name
        cut_off = reply[: reply.index(DRAFT) + len(DRAFT)]
        assert scorer.score(cut_off, **ROW).status is Status.TRUNCATED, name


def test_every_template_that_writes_a_tool_call():
    function = {"name": "verify", "arguments": {"precursors": REFERENCES[0], "draft": REFERENCES}}
    calls = [{"type": "function", "id": "abcdefghi", "function": function}]
    found = [turn for turn in turns(content="", tool_calls=calls) if "BaCO3" in turn[1]]
    assert len(found) > 40
    for name, reply, scorer in found:
        assert scorer.score(reply, **ROW).status is Status.NO_ANSWER, name


@pytest.mark.parametrize(
    ("template", "options", "opens"),
    [
        ("qwen3_5_think", None, True),
        ("qwen3_5_think", {"enable_thinking": False}, False),
        ("qwen3_5_nothink", {"enable_thinking": True}, True),
        ("deepseek_r1_distill", None, True),
        ("glm5", None, True),
        ("nemotron_3_nano", None, True),
        ("olmo3_think", None, True),
        ("qwen3", None, False),
        ("gemma4_v10", None, False),
        ("gptoss", None, False),
    ],
)
def test_whether_a_template_opens_the_reasoning(template, options, opens):
    scorer = scorer_for(Scorer(k=3), tokenizer_of(template), options)
    assert scorer.fingerprint == Scorer(k=3, require_reasoning_end=opens).fingerprint


def test_a_base_model_and_wrong_arguments(tmp_path):
    scorer = Scorer()
    assert scorer_for(scorer, make_tokenizer(chat_template=None)) is scorer
    with pytest.raises(ConfigError, match="can't be loaded"):
        make_reward(tokenizer=tmp_path)
    with pytest.raises(ConfigError, match="give a tokenizer or a model's name"):
        make_reward(tokenizer=7)
    with pytest.raises(ConfigError, match="needs the tokenizer"):
        make_reward(chat_template_kwargs=THINKING)


def step(folder, monkeypatch, tokenizer, replies, rewards, dataset=None):
    """One GRPO step, in which the model is made to write each reply. The longest is cut off."""
    scripts = [[*ids, tokenizer.eos_token_id] for ids in tokenizer(replies)["input_ids"]]
    generate = Qwen3ForCausalLM.generate

    def scripted(model, **inputs):
        start = inputs["input_ids"].shape[1]

        def allowed(row, ids):
            script = scripts[row % len(scripts)]
            return [script[min(len(ids) - start, len(script) - 1)]]

        return generate(model, **inputs, prefix_allowed_tokens_fn=allowed)

    monkeypatch.setattr(Qwen3ForCausalLM, "generate", scripted)
    dataset = dataset or Dataset.from_list([ROW | {"prompt": QUESTION}])
    on_cpu = {"use_cpu": True, "bf16": False, "gradient_checkpointing": False}
    quiet = {"report_to": "none", "save_strategy": "no", "disable_tqdm": True, "logging_steps": 1}
    size = {"per_device_train_batch_size": len(replies) * len(dataset), "max_steps": 1}
    args = GRPOConfig(
        str(folder),
        num_generations=len(replies),
        max_completion_length=max(map(len, scripts)) - 1,
        shuffle_dataset=False,
        **size | on_cpu | quiet,
    )
    trainer = GRPOTrainer(
        tiny_model(tokenizer), rewards, args, train_dataset=dataset, processing_class=tokenizer
    )
    trainer.train()
    return trainer


WORDS = [DRAFT, SECOND, "I cannot tell."]
CHANNELS = (
    "<|channel|>analysis<|message|>",
    "<|end|><|start|>assistant<|channel|>final<|message|>",
)


@pytest.mark.parametrize(
    ("template", "markers", "setup"),
    [
        ("qwen3_5_think", ("", "\n</think>\n\n"), "tokenizer"),
        ("qwen3_5_think", ("", "\n</think>\n\n"), "schema"),
        ("gptoss", CHANNELS, "tokenizer"),
        ("gptoss", CHANNELS, "nothing"),
        ("mistral_large_4", ("[THINK]", "[/THINK]"), "tokenizer"),
        ("gemma4_v5", ("<|channel>thought\n", "<channel|>"), "tokenizer"),
    ],
)
def test_a_cut_off_draft_gets_0_in_a_real_step(template, markers, setup, tmp_path, monkeypatch):
    tokenizer = tokenizer_of(template, WORDS)
    if setup == "schema":
        tokenizer = add_response_schema(tokenizer)
    opening, closing = markers
    replies = [
        opening + DRAFT + " so" * 20,
        f"{opening}{DRAFT}{closing}I cannot tell.",
        f"{opening}{DRAFT}{closing}{SECOND}",
        f"{opening}{closing}{SECOND}!",
    ]
    reward = make_reward(tokenizer=None if setup == "nothing" else tokenizer)
    trainer = step(tmp_path, monkeypatch, tokenizer, replies, pickle.loads(pickle.dumps(reward)))
    assert list(trainer._logs["rewards"]["synreason"]) == [0, 0, 0.5, 0.5]
    log = trainer.state.log_history[0]
    assert log["synreason/status_truncated"] == log["completions/clipped_ratio"] == 0.25
    assert log["grad_norm"] > 0


def test_what_follows_an_end_token_that_trl_drops_is_not_paid():
    tokenizer = tokenizer_of("qwen3")
    ids = tokenizer([f"{SECOND}<|endoftext|>{HIT}<|im_end|>"])["input_ids"]
    batch = {"completions": [SECOND + HIT], "completion_ids": ids, "references": [REFERENCES]}
    assert make_reward(tokenizer=tokenizer)(**batch) == [0.5]


def test_trl_puts_no_template_on_a_prompt_that_is_text():
    reward = make_reward(tokenizer=tokenizer_of("qwen3_5_think"))
    prompts = [QUESTION, "BaTiO3?", "BaTiO3?<think>\n"]
    assert reward(prompts=prompts, completions=[DRAFT] * 3, references=[REFERENCES] * 3) == [
        0,
        1,
        0,
    ]


def test_empty_reasoning_after_a_tool_counts_as_ended():
    tokenizer = tokenizer_of("qwen3_5_think")
    reward = make_reward(tokenizer=tokenizer)
    messages = [{"role": "tool", "content": "ok"}, {"role": "assistant", "content": HIT}]
    earlier = "</think><tool_call>f</tool_call><tool_response>ok</tool_response><think>"
    ids = tokenizer([f"{earlier}</think>{HIT}", earlier + HIT])["input_ids"]
    batch = {"prompts": [QUESTION] * 2, "completions": [messages] * 2, "completion_ids": ids}
    assert reward(**batch, references=[REFERENCES] * 2) == [1, 0]


def test_every_adapter_takes_a_models_folder(tmp_path):
    tokenizer_of("qwen3_5_think").save_pretrained(tmp_path)
    model = {"tokenizer": str(tmp_path)}
    for options, paid in ((None, 0), ({"enable_thinking": False}, 1)):
        model["chat_template_kwargs"] = options
        batch = {"prompts": [QUESTION], "completions": [DRAFT], "references": [REFERENCES]}
        assert make_reward(**model)(**batch) == make_term_rewards(**model)[0][0](**batch) == [paid]
        assert compute_score("synreason", DRAFT, REFERENCES, **model)["score"] == paid
        assert openrlhf.make_reward(**model)([f"Q{DRAFT}"], ["Q"], [LABEL])["rewards"] == [paid]


def test_the_documented_verl_option_names_the_model(tmp_path):
    tokenizer_of("qwen3_5_think").save_pretrained(tmp_path)
    option = re.search(r"`'\+(reward\S+tokenizer=\S+)'`", (DOCS / "trainers.md").read_text("utf-8"))
    config = OmegaConf.from_dotlist([option[1], f"actor_rollout_ref.model.path={tmp_path}"])
    options = config.reward.custom_reward_function.reward_kwargs
    assert compute_score("synreason", DRAFT, REFERENCES, **options)["status_truncated"] == 1


def test_openrlhf_sees_in_the_prompt_that_the_reasoning_is_open():
    prompt = "BaTiO3?<think>\n"
    queries = [prompt + DRAFT, f"{prompt}{DRAFT}</think>{SECOND}<|im_end|>{HIT}"]
    assert openrlhf.make_reward()(queries, [prompt] * 2, [LABEL] * 2)["rewards"] == [0, 0.5]


def test_where_verl_drops_the_markers_only_a_last_code_block_is_paid(caplog):
    tokenizer = tokenizer_of("mistral_large_4")
    replies = [DRAFT, DRAFT + "I cannot tell.", DRAFT + SECOND]
    paid = [
        compute_score("synreason", r, REFERENCES, tokenizer=tokenizer)["score"] for r in replies
    ]
    assert paid == [0, 0, 0.5]
    assert caplog.text.count("verl drops this model's reasoning marker [THINK]") == 1


def test_without_a_tokenizer_the_first_sign_is_one_warning(caplog):
    for reply in (HIT, f"<think>a</think>{HIT}", f"analysisa.assistantfinal{HIT}", f"final{HIT}"):
        compute_score("synreason", reply, REFERENCES)
    assert not caplog.messages
    for _ in range(2):
        make_reward()(completions=[f"Hmm.</think>{HIT}"], references=[REFERENCES])
    [warning] = caplog.messages
    assert "never opens it" in warning and "tokenizer" in warning


def test_thinking_that_only_the_trainer_turned_off_is_a_warning(caplog):
    reward = make_reward(tokenizer=tokenizer_of("qwen3_5_think"))
    assert reward(completions=[DRAFT], references=[REFERENCES]) == [0] and not caplog.messages
    assert reward(completions=[HIT], references=[REFERENCES]) == [0]
    assert "the trainer's chat_template_kwargs" in caplog.text


def sums(completions, solution, **_):
    return [None if each is None else 0.25 for each in solution]


@pytest.mark.parametrize("as_fallback", [False, True])
def test_a_real_step_on_joined_datasets(as_fallback, tmp_path, monkeypatch, caplog):
    rows = [ROW | {"prompt": QUESTION}, {"prompt": QUESTION, "solution": "4"}]
    dataset = concatenate_datasets([Dataset.from_list([row]) for row in rows])
    rewards = make_reward(fallback=sums) if as_fallback else [make_reward(), sums]
    tokenizer = tokenizer_of("qwen3", [HIT, SECOND])
    log = step(tmp_path, monkeypatch, tokenizer, [HIT, SECOND], rewards, dataset).state.log_history
    assert (log[0]["reward"], log[0]["synreason/mrr"]) == (0.5, 0.75)
    assert caplog.text.count("taken for another task's") == 1


def test_other_tasks_by_their_source():
    batch = {"completions": [HIT] * 2, "data_source": ["lab", "sums"], "target": ["BaTiO3", "4"]}
    reward = make_reward(data_sources="lab")
    assert reward(**batch, references=[REFERENCES, "4"]) == [1, None]
    with pytest.raises(InputError, match=r"sample 0 .* no references"):
        reward(**batch, references=[None, None])
    with pytest.raises(InputError, match="column 'data_source'"):
        reward(completions=[HIT], references=[REFERENCES])
    with pytest.raises(PluginError, match="fallback returned"):
        make_reward(data_sources="x", fallback=lambda **_: [1])(**batch, references=[None] * 2)


def test_a_whole_batch_may_be_another_tasks():
    logged = {}
    batch = {"completions": [HIT], "references": [None], "solution": ["4"]}
    assert make_reward()(**batch, log_metric=logged.__setitem__) == [None] and not logged
