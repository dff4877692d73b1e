import json

import numpy as np
import pytest

from synreason import InputError, Scorer
from synreason.parsers.replies import read_reply

HIT = '```python\n[["BaCO3", "TiO2"]]\n```'
MISS = '```python\n[["BaO", "TiO2"]]\n```'
CALL = {"function": {"name": "verify", "arguments": f"</tool_call></think>[/THINK]{MISS}"}}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def text(part):
    return {"type": "text", "text": part}


def status(completion, **config):
    reply = read_reply(completion)
    score = Scorer("lenient", **config).score(
        reply.text, [["BaCO3", "TiO2"]], truncated=reply.truncated
    )
    return score.status


CASES = {
    "one message": (assistant(HIT), "matched"),
    "an array of messages": (np.array([assistant(HIT)]), "matched"),
    "answer after a wrong draft": ([assistant(HIT, reasoning_content=MISS)], "matched"),
    "wrong answer after a right draft": ([assistant(MISS, reasoning=HIT)], "no_match"),
    "only prose after a right draft": ([assistant("Done.", thinking=HIT)], "no_answer"),
    "cut off while thinking": ([assistant("", reasoning_content=HIT)], "truncated"),
    "cut off, with null content": ([assistant(None, reasoning=HIT)], "truncated"),
    "a closing tag in the reasoning": ([assistant("", reasoning=f"</think>{HIT}")], "truncated"),
    "an opening tag in the reasoning": ([assistant(HIT, reasoning="<think>")], "matched"),
    "null reasoning": ([assistant(HIT, reasoning_content=None)], "matched"),
    "an answer split over parts": ([assistant([text(HIT[:15]), text(HIT[15:])])], "matched"),
    "an image part": ([assistant([{"type": "image"}, text(HIT)])], "matched"),
    "a thinking part": ([assistant([{"type": "thinking", "thinking": HIT}])], "truncated"),
    "a reasoning part": ([assistant([{"type": "reasoning", "text": HIT}, text(MISS)])], "no_match"),
    "a thinking part in parts": (
        [assistant([{"type": "thinking", "thinking": [text(HIT)]}, text(MISS)])],
        "no_match",
    ),
    "the role model": ([{"role": "model", "content": HIT}], "matched"),
    "a capital in the role": ([{"role": "Assistant", "content": HIT}], "matched"),
    "a null role": ([{"role": None, "content": HIT}], "matched"),
    "an environment's turn": ([assistant(MISS), {"role": "env", "content": HIT}], "no_match"),
    "the last turn counts": ([assistant(MISS), assistant(HIT)], "matched"),
    "an earlier turn does not": ([assistant(HIT), assistant("Done.")], "no_answer"),
    "a tool's output": ([assistant("Look."), {"role": "tool", "content": HIT}], "no_answer"),
    "the prompt alone": ([{"role": "user", "content": HIT}], "no_answer"),
    "reasoning, then a tool call": ([assistant("", reasoning=HIT, tool_calls=[CALL])], "no_answer"),
    "a tool call as a part": ([assistant([{"type": "tool_use", "input": HIT}])], "no_answer"),
    "an answer and a tool call": ([assistant(HIT, tool_calls=[CALL])], "matched"),
    "a bare tool call": ([{"role": "assistant", "tool_calls": [{"name": HIT}]}], "no_answer"),
}


@pytest.mark.parametrize(("completion", "expected"), CASES.values(), ids=CASES)
def test_only_the_last_turns_answer_counts(completion, expected):
    assert status(completion) == expected


def test_a_tool_call_is_kept_in_the_text():
    text = read_reply(assistant(None, tool_calls=[CALL])).text
    assert json.loads(text.removeprefix("<tool_call>").removesuffix("</tool_call>")) == CALL


def test_a_reply_under_an_unknown_role_is_refused_and_not_scored_zero():
    with pytest.raises(InputError, match="'bot' is not a known role"):
        read_reply([{"role": "user", "content": "BaTiO3?"}, {"role": "bot", "content": HIT}])


def test_separated_reasoning_counts_as_ended():
    assert status([assistant(HIT, reasoning="Hmm.")], require_reasoning_end=True) == "matched"
    assert status([assistant(HIT)], require_reasoning_end=True) == "truncated"


@pytest.mark.parametrize("completion", [7, b"x", [1, 2], [HIT], [text(HIT)], [assistant([1, 2])]])
def test_other_shapes_are_refused_and_not_scored_zero(completion):
    with pytest.raises(InputError, match="is text or"):
        read_reply(completion)
