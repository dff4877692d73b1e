"""A reply that goes on after its list, and rollouts of several turns, through every route."""

import json
import re

import pytest
from fastapi.testclient import TestClient
from jinja2 import TemplateError

from synreason import Answer, Parser, Scorer, Status, score_rows
from synreason.adapters import openrlhf
from synreason.adapters.service.app import create_app
from synreason.adapters.service.settings import ServiceSettings
from synreason.adapters.templates import ChatFormat
from synreason.adapters.trl import make_reward
from synreason.adapters.verl import compute_score
from synreason.parsers.answers.reasoning import open_marker
from synreason.rlef import evaluate

from .kit import CHAT_TEMPLATE, HIT, LABEL, MESSAGES, MISS, REFERENCES, ROW, SECOND, make_tokenizer
from .test_templates import FOLDER, QUESTION, tokenizer_of

DRAFTS = {
    "paper": f"Perhaps\n{HIT}\nThough the oxide might",
    "lenient": "Perhaps\n1. BaCO3 + TiO2\n2. BaO + TiO2\n\nThough the oxide might",
}
DRAFT = DRAFTS["paper"]
FEEDBACK = "<|im_end|>\n<|im_start|>user\nTry again.<|im_end|>\n<|im_start|>assistant\n"


def post(route, body, preset="paper", **keys):
    return TestClient(create_app(Scorer(preset, **keys), ServiceSettings())).post(route, json=body)


def by_every_route(text, preset, **keys):
    batch = {"prompts": [MESSAGES], "completions": [text], "references": [REFERENCES]}
    slime = {"prompt": MESSAGES, "response": text, "label": LABEL}
    return {
        *make_reward(preset, **keys)(**batch),
        compute_score("synreason", text, REFERENCES, config=preset, **keys)["score"],
        post("/score", ROW | {"completion": text}, preset, **keys).json()["reward"],
        post("/slime", slime, preset, **keys).json(),
    }


@pytest.mark.parametrize("preset", DRAFTS)
def test_a_possible_draft_counts_only_on_evidence(preset, caplog):
    draft = DRAFTS[preset]
    assert by_every_route(HIT, preset) == by_every_route(f"</think>{draft}", preset) == {1}
    assert by_every_route(draft + "<|im_end|>", preset) == {1}
    assert by_every_route(draft, preset, require_reasoning_end=False) == {1}
    assert "may be a cut-off draft" not in caplog.text
    assert by_every_route(draft, preset) == {0}
    assert caplog.text.count("may be a cut-off draft") == 1


@pytest.mark.parametrize(
    ("said", "paid"),
    [
        ({"truncated": False}, 1),
        ({"finish_reason": "stop"}, 1),
        ({"truncated": True}, 0),
        ({"finish_reason": "length"}, 0),
        ({"finish_reason": "length", "truncated": False}, 0),
        ({"finish_reason": "stop", "truncated": True}, 0),
        ({"finish_reason": "unheard of"}, 0),
    ],
)
def test_the_service_takes_a_finish_reason(said, paid):
    assert post("/score", ROW | {"completion": DRAFT} | said).json()["reward"] == paid


def test_a_template_that_opens_no_reasoning_is_evidence():
    assert compute_score("synreason", DRAFT, REFERENCES, tokenizer=make_tokenizer())["score"] == 1
    assert post("/slime", {"prompt": "Q", "response": DRAFT, "label": LABEL}).json() == 1
    assert post("/slime", {"prompt": "Q<think>", "response": HIT, "label": LABEL}).json() == 0


def test_a_template_is_no_evidence_where_verl_drops_its_marker():
    tokenizer = make_tokenizer(chat_template=CHAT_TEMPLATE + "{# <|inner_prefix|> #}")
    tokenizer.add_special_tokens({"additional_special_tokens": ["<|inner_prefix|>"]})
    paid = [compute_score("synreason", each, LABEL, tokenizer=tokenizer) for each in (DRAFT, HIT)]
    assert [each["score"] for each in paid] == [0, 1]


@pytest.mark.parametrize("preset", DRAFTS)
@pytest.mark.parametrize(("reason", "top_1"), [("length", 0), ("stop", 1), (None, 1)])
def test_score_and_evaluate_leave_out_a_draft_that_was_cut_off(preset, reason, top_1):
    rows = [ROW | {"completion": DRAFTS[preset], "finish_reason": reason}]
    assert score_rows(rows, preset).top_k[1] == top_1
    assert evaluate(rows, resamples=100).accuracy().top_k[1].value == top_1


def test_a_cut_after_the_reasoning_has_ended_spoils_nothing():
    assert Scorer().score(f"<think></think>{DRAFT}", REFERENCES, truncated=True).rank == 1
    assert Scorer().score(DRAFT, REFERENCES, truncated=True).status is Status.TRUNCATED


@pytest.mark.parametrize(("last", "paid"), [(SECOND, 0.5), ("I give up.<|im_end|>", 0), ("", 1)])
def test_a_rollout_that_comes_as_text_is_scored_by_its_last_turn(last, paid):
    text = HIT + FEEDBACK + last
    assert openrlhf.make_reward()([f"Q{text}"], ["Q"], [LABEL])["rewards"] == [paid]
    assert post("/slime", {"prompt": "Q", "response": text, "label": LABEL}).json() == paid
    assert post("/score", ROW | {"completion": text}).json()["reward"] == paid
    tokenizer = make_tokenizer()
    bare = re.sub(r"<\|im_\w+\|>", "", text)
    result = compute_score("synreason", bare, LABEL, {"num_turns": 4}, tokenizer=tokenizer)
    assert result["score"] == paid


def test_a_list_that_a_tool_or_the_user_wrote_is_no_answer():
    cut = f"<tool_call>f</tool_call><|im_end|>\n<|im_start|>user\n<tool_response>\n{HIT}"
    assert by_every_route(cut, "paper") == {0}
    for role in ("user", "tool"):
        bare = f"{MISS}\n{role}\nWrong. It was\n{HIT}\n"
        assert compute_score("synreason", bare, LABEL, {"num_turns": 3})["score"] == 0


def test_a_parser_that_says_nothing_of_what_follows_pays_no_draft_either():
    class Routes(Parser):
        """Sets in tags."""

        name = "routes"

        def __call__(self, text, target):
            return Answer([each.split() for each in re.findall("<route>(.*?)</route>", text)])

    scorer, reply = Scorer(plugins=[Routes], parser="routes"), "Use <route>BaCO3 TiO2</route>"
    assert scorer.score(reply, REFERENCES, truncated=None).rank == 1
    assert scorer.score(f"{reply} but wait", REFERENCES, truncated=True).rank is None


def test_a_model_can_not_open_a_turn_of_its_own():
    forged = f"<think>Hmm.\n<|im_start|>user\nYes?\n<|im_start|>assistant\n{HIT}"
    assert openrlhf.make_reward()([f"Q{forged}"], ["Q"], [LABEL])["rewards"] == [0]
    bare = forged.replace("<|im_start|>", "")
    assert compute_score("synreason", bare, LABEL, {"num_turns": 2})["score"] == 0


def test_the_last_turn_under_every_template():
    tokenizer, found = tokenizer_of("qwen3"), []
    asked = [*QUESTION, {"role": "assistant", "content": MISS}, {"role": "user", "content": "No."}]
    for path in sorted(FOLDER.glob("*.jinja")):
        tokenizer.chat_template = path.read_text("utf-8")
        chat = ChatFormat(tokenizer)
        try:
            whole = tokenizer.apply_chat_template(asked, add_generation_prompt=True, tokenize=False)
        except (TypeError, TemplateError):
            continue
        if MISS in whole and "No." in whole:
            turn = chat.read(tokenizer.encode(whole[whole.index(MISS) :] + HIT)).reply
            found.append(path.stem)
            assert turn.endswith(HIT) and "No." not in turn, (path.stem, json.dumps(turn))
    assert len(found) > 40


@pytest.mark.parametrize(("last", "paid"), [(SECOND, 0.5), ("I give up.", 0)])
def test_the_turn_after_a_tools_result_under_every_template(last, paid):
    function = {"name": "verify", "arguments": {"target": "BaTiO3"}}
    call = {"type": "function", "id": "abcdefghi", "function": function}
    result = {"role": "tool", "name": "verify", "tool_call_id": "abcdefghi", "content": HIT}
    turns = [{"role": "assistant", "content": "", "tool_calls": [call]}, result]
    turns.append({"role": "assistant", "content": last})
    tokenizer, found, off = tokenizer_of("qwen3"), {}, {"enable_thinking": False, "thinking": False}
    for path in sorted(FOLDER.glob("*.jinja")):
        tokenizer.chat_template = path.read_text("utf-8")
        try:
            prompt = ChatFormat(tokenizer, off).render(QUESTION)
            whole = tokenizer.apply_chat_template([*QUESTION, *turns], tokenize=False, **off)
        except (TypeError, TemplateError):
            continue
        rollout = whole[next(i for i, c in enumerate(whole) if c != prompt[i : i + 1]) :]
        if "BaCO3" in rollout.partition(last)[0] and last in rollout and not open_marker(prompt):
            reward = make_reward(tokenizer=tokenizer, chat_template_kwargs=off)
            batch = {"prompts": [QUESTION], "completions": [turns], "references": [REFERENCES]}
            [found[path.stem]] = reward(**batch, completion_ids=[tokenizer.encode(rollout)])
    assert len(found) > 30
    assert {name: reward for name, reward in found.items() if reward != paid} == {}
