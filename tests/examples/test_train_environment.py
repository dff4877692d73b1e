"""The example for the environment, with a tiny model that is made to search and then answer."""

import json
import runpy
import sys
from pathlib import Path

import pytest
from transformers import Qwen3ForCausalLM

from synreason.rlef import read_split

from ..adapters.kit import make_tokenizer, tiny_model
from .kit import EXAMPLES, prepare_as_told

SCRIPT = EXAMPLES / "train_environment.py"
CALL = '<tool_call>{"name":"search_literature","arguments":{"target":"BaTiO3"}}</tool_call>'
SIZES = "--model model --sft-steps 21 --grpo-steps 1 --grpo-targets 1 --test-targets 99".split()


def test_it_trains_reports_and_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prepare_as_told(SCRIPT)
    test = read_split("data", "test")
    answer = f"```python\n{json.dumps(test[0].references)}\n```"
    tokenizer = make_tokenizer([CALL[1:], answer])
    for part in (tokenizer, tiny_model(tokenizer)):
        part.save_pretrained("model")

    def allowed(rollout, ids):
        text, word = tokenizer.decode(ids), tokenizer.eos_token
        if text.endswith("assistant\n"):
            word = answer if "tool\n[" in text else "<" if "search_literature" in text else "?"
        elif text.endswith("assistant\n<"):
            word = CALL[1:]
        return tokenizer.convert_tokens_to_ids([word])

    def run(*further):
        monkeypatch.setattr(sys, "argv", [SCRIPT.name, *SIZES, *further])
        return runpy.run_path(str(SCRIPT), run_name="__main__")

    generate = Qwen3ForCausalLM.generate
    monkeypatch.setattr(
        Qwen3ForCausalLM,
        "generate",
        lambda *given, **named: generate(*given, **named, prefix_allowed_tokens_fn=allowed),
    )
    names, out = run("--until", "sft"), Path("runs/environment")
    written = (out / "sft/model.safetensors").stat().st_mtime_ns
    turns = names["sft_turns"](names["load"]("model")[0], test[0])
    (_, call), (question, reply) = ([*map(tokenizer.decode, turn)] for turn in turns)
    assert call == CALL.replace("BaTiO3", test[0].target) + "<|im_end|>"
    assert "Precursors search_literature" in question and 'tool\n["' in question
    assert reply.startswith('```python\n[["') and reply.endswith("```<|im_end|>")

    run()
    assert (out / "sft/model.safetensors").stat().st_mtime_ns == written
    step = json.loads((out / "checkpoints/trainer_state.json").read_text())["log_history"][0]
    assert step["synreason/calls_search_literature"] == step["synreason/status_no_match"] == 1
    results = json.loads((out / "results.json").read_text())
    assert results["grpo_search"]["searches"] == [1] and results["grpo"]["mrr"][0] == 0
    assert results["grpo_search - grpo"]["top_1"][0] == pytest.approx(1 / len(test))
    with pytest.raises(SystemExit, match="sft began with"):
        run("--k", "1")
