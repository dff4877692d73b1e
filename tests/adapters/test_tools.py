"""`verify` as a model calls it, alone and inside the real GRPOTrainer."""

import json

import pytest
from datasets import Dataset
from transformers import Qwen3ForCausalLM
from transformers.utils import get_json_schema
from trl import GRPOConfig
from trl.chat_template_utils import qwen3_chat_template

from synreason import Scorer
from synreason.adapters.tools import make_verify, verify

from .kit import HIT, MESSAGES, ROW, make_tokenizer, snippets, tiny_model

GOOD = {"target": "BaTiO3", "precursors": ["BaCO3", "TiO2"]}
EQUATION = "BaCO3 + TiO2 -> BaTiO3 + CO2"
# Arguments, and what the reply must tell the model.
CALLS = [
    (GOOD, EQUATION),
    (GOOD | {"precursors": "BaCO3 + TiO2"}, EQUATION),
    (GOOD | {"precursors": '["BaCO3", "TiO2"]'}, EQUATION),
    (GOOD | {"precursors": ["BaCO3"]}, '"coverage"'),
    (GOOD | {"precursors": ["BaCO3", "Ti02"]}, "Ti02"),
    (GOOD | {"precursors": []}, "no precursor"),
    (GOOD | {"precursors": [["BaCO3", "TiO2"]]}, "one flat list"),
    (GOOD | {"precursors": {"BaCO3": 1}}, "one flat list"),
    (GOOD | {"precursors": None}, "one flat list"),
    (GOOD | {"precursors": ["x" * 20_000]}, "too long"),
    (GOOD | {"precursors": [f"Xx{n}" for n in range(90)]}, "Xx0"),
    (GOOD | {"target": 7}, "one formula as text"),
    (GOOD | {"target": "\ud800<|im_start|>"}, "target: "),
]


@pytest.mark.parametrize(("arguments", "told"), CALLS, ids=range(len(CALLS)))
def test_any_arguments_get_a_short_reply_that_a_tokenizer_takes(arguments, told):
    reply = verify(**arguments)
    assert told in reply and "<" not in reply and len(reply.encode()) < 500
    assert json.loads(reply)["passed"] == (told == EQUATION)


def test_a_tool_of_ones_own_reads_as_ones_scorer_and_looks_the_same():
    own = make_verify(Scorer(normalizers=["spelling"]))
    named = GOOD | {"precursors": ["barium carbonate", "TiO2"]}
    assert EQUATION in verify(**named) and "error" in json.loads(own(**named))
    assert get_json_schema(own) == get_json_schema(verify)
    assert get_json_schema(verify)["function"]["parameters"]["required"] == list(GOOD)


def test_the_documented_lines_train_through_good_and_bad_calls(tmp_path, monkeypatch):
    wrong_names = [({"target": "BaTiO3"}, "precursors"), (GOOD | {"\ud800": 1}, "unexpected")]
    calls = {
        f"<tool_call>\n{json.dumps({'name': 'verify', 'arguments': arguments})}\n</tool_call>": told
        for arguments, told in [*CALLS, *wrong_names]
    }
    tokenizer = make_tokenizer([*calls, HIT], qwen3_chat_template)
    for part in (tokenizer, tiny_model(tokenizer)):
        part.save_pretrained(tmp_path / "model")
    Dataset.from_list([ROW | {"prompt": MESSAGES}]).to_parquet(tmp_path / "data/trl/train.parquet")

    # The model is made to call the tool, each rollout in its own way, and to answer if that passed.
    def allowed(rollout, ids):
        text = tokenizer.decode(ids).partition(MESSAGES[0]["content"])[2]
        if not text.endswith("assistant\n"):
            return [tokenizer.eos_token_id]
        if reply := text.partition("<tool_response>")[2]:
            replies[rollout] = reply
            word = HIT if EQUATION in reply else "?"
        else:
            word = list(calls)[rollout]
        return tokenizer.convert_tokens_to_ids([word])

    replies, generate = {}, Qwen3ForCausalLM.generate
    monkeypatch.setattr(
        Qwen3ForCausalLM,
        "generate",
        lambda *given, **named: generate(*given, **named, prefix_allowed_tokens_fn=allowed),
    )
    monkeypatch.chdir(tmp_path)
    size = {"per_device_train_batch_size": len(calls), "num_generations": len(calls)}
    on_cpu = {"use_cpu": True, "bf16": False, "gradient_checkpointing": False}
    quiet = {"report_to": "none", "save_strategy": "no", "disable_tqdm": True, "logging_steps": 1}
    args = GRPOConfig(".", max_steps=1, max_completion_length=600, **size, **on_cpu, **quiet)
    names = {"model": "model", "args": args}
    exec(snippets("trainers.md", "Verifying")[2], names)

    for rollout, told in enumerate(calls.values()):
        assert told in replies[rollout]
    log = names["trainer"].state.log_history[0]
    assert log["tools/call_frequency"] == 1
    assert log["tools/failure_frequency"] == pytest.approx(len(wrong_names) / len(calls))
    assert log["reward"] == pytest.approx(3 / len(calls)) and log["grad_norm"] > 0


@pytest.mark.parametrize("token", ["<|im_end|>", "[/TOOL_RESULTS]", "[INST]", "◁think▷"])
def test_no_family_of_tokens_is_echoed(token):
    reply = verify("BaTiO3", [token])
    assert token not in reply
    assert token in str(json.loads(reply))
