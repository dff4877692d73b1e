"""Markers of reasoning that no table lists, and markers that are quoted or nested."""

import pytest

from synreason import Scorer, Status
from synreason.parsers.answers.reasoning import open_marker, split_reasoning, usual_reply

HIT = '```python\n[["BaCO3", "TiO2"]]\n```'
SECOND = '```python\n[["BaO", "TiO2"], ["BaCO3", "TiO2"]]\n```'
OUTLINE = "1. BaO + TiO2\n2. BaCO3 + TiO2"
DRAFT = f"We could try this:\n{HIT}\nbut then again"
PAPER, LENIENT = Scorer("paper"), Scorer("lenient")
STRICT = Scorer("lenient", require_reasoning_end=True)

PAIRS = [
    ("<reasoning>", "</reasoning>"),
    ("<Thinking>", "</thinking>"),
    ('<reasoning effort="high">', "</reasoning>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<inner_monologue>", "</inner_monologue>"),
    ("<acme:chain-of-thought>", "</acme:chain-of-thought>"),
    ("<think_start>", "<think_end>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|startofthought|>", "<|endofthought|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|think|>", "<|/think|>"),
    ("<|reason>", "<reason|>"),
    ("<｜begin▁of▁thinking｜>", "<｜end▁of▁thinking｜>"),
    ("[REASONING]", "[/REASONING]"),
    ("[BEGIN ANALYSIS]", "[END ANALYSIS]"),
    ("[[thought]]", "[[/thought]]"),
    ("<<THINK>>", "<</THINK>>"),
    ("◁think▷", "◁/think▷"),
    ("【思考】", "【/思考】"),
    ("【思考开始】", "【思考结束】"),
    ("<推理>", "</推理>"),
]
# These are known for what they are only at the start of a reply.
OPENED_ONLY = [
    ("【思考】", "【回答】"),
    ("[Reasoning]", "[Final answer]"),
    ("[THOUGHTS]", "[END]"),
    ("<|thought|>", "<|response|>"),
    ("<mull>", "</mull>"),
    ("<razonamiento>", "</razonamiento>"),
]


def score(completion, scorer=LENIENT):
    return scorer.score(completion, [["BaCO3", "TiO2"]], "BaTiO3")


@pytest.mark.parametrize("header", ["", "\n ", "<s>", "<|im_start|>assistant\n", "<think></think>"])
@pytest.mark.parametrize(("opening", "closing"), PAIRS + OPENED_ONLY)
def test_a_reply_that_opens_with_a_marker_is_reasoning(opening, closing, header):
    draft = header + opening + DRAFT
    for scorer in (PAPER, LENIENT, STRICT):
        assert score(draft, scorer).status is Status.TRUNCATED
        assert score(f"{draft}{closing}I cannot tell.", scorer).status is Status.NO_ANSWER
        assert score(draft + closing + SECOND, scorer).rank == 2
        assert score(f"{draft}{closing}{SECOND}\n{opening}No", scorer).rank is None
    assert score(draft + closing + OUTLINE).rank == 2
    assert score(draft + closing + OUTLINE, PAPER).rank is None


@pytest.mark.parametrize(("opening", "closing"), PAIRS)
def test_a_template_may_open_it(opening, closing):
    assert open_marker(f"<|user|>How?<|assistant|>{opening}\n") == opening
    assert open_marker(f"<|user|>How?<|assistant|>{opening}\n{closing}\n") == ""
    assert split_reasoning(DRAFT + closing + OUTLINE, True) == (DRAFT, OUTLINE)
    assert score(DRAFT + closing + OUTLINE, PAPER).rank is None
    assert score(DRAFT + closing, PAPER).status is Status.NO_ANSWER


@pytest.mark.parametrize(
    "start",
    [
        *("<answer>", "<response>", "<output>", "<final_answer>", "<|begin_of_solution|>", "<b>"),
        *("<br>", "<p>", "<strong>", "<details>", "[ANSWER]", "【答案】", "[Note]", "[BaTiO3]"),
        *("<|im_start|>assistant\n", "<|assistant|>", "<start_of_turn>model\n", "<|no_think|>"),
        *("<|start_header_id|>assistant<|end_header_id|>", "<think/>", "<|dummy_8|>", "[1]"),
        "[Analysis](https://example.org)",
    ],
)
def test_other_tags_open_no_reasoning(start):
    reply = f"{start}Here are the sets:\n{SECOND}\nThat is all"
    assert score(reply, PAPER).rank == 2
    assert split_reasoning(reply, True)[1] is None
    assert open_marker(f"How?{start}") == ""


@pytest.mark.parametrize(
    "reply",
    [
        "[[BaO, TiO2], [BaCO3, TiO2]]",
        "[BaO, TiO2]\n[BaCO3, TiO2]",
        f"<ranking>Here are the sets:\n{SECOND}</ranking>",
        f"<precursors>\n{SECOND}\n</precursors>\nThat is all.",
        f"{SECOND}\n<reasoning>Oxides are quick.</reasoning><reasoning>And cheap.</reasoning>",
        f"<thinking>{DRAFT}</think>{OUTLINE}",
        f"<reasoning>{DRAFT}</reasoning><output>{OUTLINE}</output>",
        f"<scratchpad>a</scratchpad>\n<reflection>{DRAFT}</reflection>{OUTLINE}",
        f"<|thought|>{DRAFT}<|/thought|><|begin_of_solution|>{OUTLINE}<|end_of_solution|>",
        f"<|message_model|><|content_thinking|>{DRAFT}<|content_text|>{OUTLINE}",
        f"<think>Hm.</think>【分析】Oxides are quick.\n{SECOND}",
    ],
)
def test_an_answer_among_tags(reply):
    assert score(reply).rank == 2


@pytest.mark.parametrize("opening", ["<think>", "【思考】", "[reasoning]"])
def test_the_quick_way_takes_no_closing_tag_that_the_long_way_refuses(opening):
    for reply in (f"{opening}It ends in `</think>`.{HIT}", f"【思考】Let me see.</think>{HIT}"):
        assert usual_reply(reply) is None
        assert split_reasoning(reply)[1] is None


TAGS = [("<think>", "</think>"), ("[THINK]", "[/THINK]"), ("<thought>", "</thought>")]
MENTIONS = [
    *("It goes after `{c}`, so", 'I end with "{c}" and', "I end with '{c}'.", "Then “{c}” comes."),
    *("It follows the {c} tag.", "It comes after {c}, so", "The end ({c}) is near."),
    *("I began with `{o}`.", "Use the {o} tag.", "It is between {o} and {c} here."),
    *("Use `{o}...{c}` here.", "Options first. {o}Barium.{c}", "{o}a. {o}b.{c} c.{c}\n"),
    *("So **{c}** is next.", "So ``{c}`` is next.", "在`{c}`之后"),
    "Write {o} Reasoning here {c} and so on.",
]


@pytest.mark.parametrize("mention", MENTIONS)
@pytest.mark.parametrize(("opening", "closing"), TAGS)
def test_a_quoted_or_nested_marker_ends_nothing(opening, closing, mention):
    thoughts = f"Let me see. {mention.format(o=opening, c=closing)} {DRAFT}"
    for scorer, start in ((PAPER, opening), (STRICT, opening), (STRICT, "")):
        assert score(start + thoughts, scorer).status is Status.TRUNCATED
        assert score(f"{start}{thoughts}.{closing}{SECOND}", scorer).rank == 2


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>\n<think>\n{DRAFT}</think>{SECOND}",
        f"<think>{HIT}</think>{SECOND}",
        f"<think>Hm. <think>Hm.</think>{SECOND}",
        f"<think>It is **BaO**</think>**Answer**\n{SECOND}",
        f"<think>It is `BaO`</think>`BaO` comes first.\n{SECOND}",
        f"<think>Hm.</think>{SECOND}\nI left out `<think>` and `</think>`.",
        f"<think>Hm.</think>So.\n<think>{DRAFT}</think>{SECOND}",
        f"<think>Hm.<tool_call>f</tool_call><tool_response>1</tool_response><think>a</think>{SECOND}",
        f"<think> Oxides are quick. </think> here it is: {SECOND}",
    ],
)
def test_reasoning_that_does_end(reply):
    assert score(reply, PAPER).rank == score(reply, STRICT).rank == 2
