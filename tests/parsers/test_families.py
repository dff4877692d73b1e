"""Reasoning, end tokens and tool calls, as each family of models writes them."""

import itertools

import pytest

from synreason import ConfigError, Scorer, Status
from synreason.parsers.answers.reasoning import MARKERS, split_reasoning, usual_reply
from synreason.parsers.answers.tags import MAX_TAGS, until_end

REFERENCES = [["BaCO3", "TiO2"]]
HIT = '```python\n[["BaCO3", "TiO2"]]\n```'
SECOND = '```python\n[["BaO", "TiO2"], ["BaCO3", "TiO2"]]\n```'
OUTLINE = "1. BaO + TiO2\n2. BaCO3 + TiO2"
DRAFT = f"We could try\n{HIT}\nbut then again, the"
PAPER, LENIENT, SHAPED = Scorer("paper"), Scorer("lenient"), Scorer("shaped")
STRICT = Scorer("lenient", require_reasoning_end=True)
FINAL = "<|end|><|start|>assistant<|channel|>final"

# What comes before the reasoning, between it and the answer, and after that.
FAMILIES = {
    "Qwen": ("<think>\n", "\n</think>\n\n", "<|im_end|>"),
    "Hunyuan": ("<think>\n", "\n</think>\n<answer>\n", "\n</answer><|eos|>"),
    "ERNIE": ("<think>\n", "\n</think>\n<response>", "</response>"),
    "Seed-OSS": ("<seed:think>", "</seed:think>", "<seed:eos>"),
    "MiniMax M3": ("<mm:think>", "</mm:think>", "[e~["),
    "Mistral": ("[THINK]", "[/THINK]", "</s>"),
    "Gemma": ("<|channel>thought\n", "\n<channel|>", "<turn|>"),
    "Cohere": ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    "Inkling": ("<|content_thinking|>", "<|end_message|><|content_text|>", "<|end_message|>"),
    "Granite": ("Here is my thought process: ", " Here's my response: ", "<|end_of_text|>"),
    "gpt-oss": ("<|channel|>analysis<|message|>", f"{FINAL}<|message|>", "<|return|>"),
    "gpt-oss, JSON": (
        "<|channel|>analysis<|message|>",
        f"{FINAL} <|constrain|>json<|message|>",
        "",
    ),
    "gpt-oss, plain": ("analysis", "assistantfinal", ""),
    "Muse": (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>", "<|eot|>"),
    "Muse, plain": (" to=self", "assistant to=user", ""),
}


def score(completion, scorer=LENIENT):
    return scorer.score(completion, REFERENCES, "BaTiO3")


@pytest.mark.parametrize("scorer", [PAPER, LENIENT, STRICT], ids=["paper", "lenient", "strict"])
@pytest.mark.parametrize("family", FAMILIES)
def test_only_what_follows_the_reasoning_is_rewarded(family, scorer):
    opening, closing, end = FAMILIES[family]
    assert score(opening + DRAFT, scorer).status is Status.TRUNCATED
    assert score(f"{opening}{DRAFT}{closing}I cannot tell.{end}", scorer).status is Status.NO_ANSWER
    assert score(opening + DRAFT + closing + SECOND + end, scorer).rank == 2
    assert score(opening + DRAFT + closing + OUTLINE + end, scorer).rank == (
        None if scorer is PAPER else 2
    )


@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "Hunyuan"])
def test_markers_cost_an_answer_no_format(family):
    opening, closing, end = FAMILIES[family]
    value = score(f"{opening}Hmm.{closing}{HIT}{end}", SHAPED).components["format"]
    assert value == score(HIT, SHAPED).components["format"]


def test_reasoning_that_shows_no_end_is_answered_only_by_a_last_code_block():
    assert score(f"thought\n{DRAFT}").status is Status.TRUNCATED
    assert score(f"thought\n{DRAFT} I cannot tell.").rank is None
    assert score(f"thought\n{DRAFT}\n{SECOND}\n", STRICT).rank == 2


@pytest.mark.parametrize(
    "start", ["final", "<|channel|>final<|message|>", " to=user", " to=user<|message|>"]
)
def test_a_channel_may_answer_without_reasoning(start):
    assert score(start + OUTLINE, STRICT).rank == 2


@pytest.mark.parametrize(
    "completion",
    [
        f"analysis{HIT}",
        f"analysis\n{DRAFT}",
        f"commentary{HIT}",
        f"<think>They write [/THINK] for it.\n{HIT}",
        f"<think></think>[THINK]{HIT}",
        f"<think></think>analysis{DRAFT}",
        f"analysisHm.assistantfinal{HIT}assistantanalysisNo, wait",
        f"<|channel|>analysis<|message|>Hm.<|end|>{HIT}",
    ],
)
def test_other_unfinished_reasoning(completion):
    assert score(completion).rank is None


@pytest.mark.parametrize(
    "prose",
    [
        "analysis of the target suggests a carbonate.",
        "analysis: carbonates are usual",
        "analysis",
        "analysis-based choices follow",
        "Analysis",
        "commentary aside, here it is",
        "finally, the list",
        "final answer:",
        "thought about it",
        "Thought",
        "Here is my thought process: barium is a carbonate.",
        "Here is my response:",
        "As an assistant, final choices are mine. Heat to T<1200 and set x to=1.",
        "Not <s>BaO</s> or <s>BaO2</s>, but TiO<sub>2</sub>:",
        "<think>They write [THINK] or assistantanalysis.</think>",
    ],
)
def test_prose_is_no_marker(prose):
    assert score(f"{prose}\n{SECOND}", PAPER).rank == 2
    assert score(f"{prose}\n{SECOND}\nThat is all.", PAPER).rank == 2


@pytest.mark.parametrize("after", ["", "\nOr perhaps not."])
def test_granites_draft_is_no_answer_in_a_reply_that_was_cut_off(after):
    scorer, opening = Scorer(require_reasoning_end=False), "Here is my thought process:"
    draft = f"{opening}\n{HIT}{after}"
    assert scorer.score(draft, REFERENCES, truncated=True).status == "truncated"
    answered = f"{draft}\nHere is my response:\n{SECOND}"
    assert scorer.score(answered, REFERENCES, truncated=True).rank == 2


def test_the_quick_way_to_the_reply_agrees_with_the_long_one():
    others = ["", "a", "analysis", "thought\n", "final", "[EOS]", "[e~[", "<pad>", "[TOOL_CALLS]"]
    pieces = {*itertools.chain(*MARKERS), *others, " to=functions.f", "[|endofturn|]"}
    quick = 0
    for start, inside, after in itertools.product(pieces, repeat=3):
        completion = f"{start}Let me see.{inside}</think>{after}{HIT}"
        if (reply := usual_reply(completion)) is not None:
            assert (completion, reply) == (until_end(completion), split_reasoning(completion)[1])
            quick += 1
    assert quick > 100


def test_a_config_names_other_markers():
    scorer = Scorer(reasoning_markers=[["<ponder>", "</ponder>"], ["Musing:", "Verdict:"]])
    assert score(f"Musing:{DRAFT}", PAPER).rank == 1
    assert score(f"Musing:{DRAFT}", scorer).status is Status.TRUNCATED
    assert score(f"Musing:{DRAFT}Verdict:{SECOND}", scorer).rank == 2
    assert score(f"<ponder>{DRAFT}", scorer).status is Status.TRUNCATED
    assert score(f"<ponder>{DRAFT}</ponder>{SECOND}", scorer).rank == 2
    assert score(f"[THINK]{DRAFT}", scorer).status is Status.TRUNCATED
    assert scorer.fingerprint != PAPER.fingerprint == Scorer(reasoning_markers=[]).fingerprint


@pytest.mark.parametrize("markers", [["<a>", "</a>"], [["<a>"]], [[" ", "</a>"]], [["##", "##"]]])
def test_markers_that_could_not_work_are_refused(markers):
    with pytest.raises(ConfigError, match="reasoning_markers"):
        Scorer(reasoning_markers=markers)


ENDS = [
    *("<|endoftext|>", "<|im_end|>", "<|eot_id|>", "<|end_of_text|>", "</s>", "<eos>", "<|end|>"),
    *("<end_of_turn>", "<turn|>", "<｜end▁of▁sentence｜>", "<|return|>", "<|END_OF_TURN_TOKEN|>"),
    *("<|user|>", "</assistant>", "<seed:eos>", "[e~[", "[|endofturn|]", "<end_of_utterance>"),
]


@pytest.mark.parametrize("end", ENDS)
def test_nothing_after_the_end_of_the_text_changes_any_term(end):
    assert score(f"<think>Hm.</think>{SECOND}{end}\n<think>a</think>{HIT}", SHAPED) == score(
        f"<think>Hm.</think>{SECOND}", SHAPED
    )
    assert score(f"<think>Hm.{end}</think>{HIT}").rank is None
    assert score(f"{end}{HIT}").status is Status.NO_ANSWER


@pytest.mark.parametrize(
    "pad",
    [
        "<pad>",
        " <pad>",
        "[PAD]",
        "<|finetune_right_pad_id|>",
        "<｜▁pad▁｜>",
        "<unk>",
        "<|dummy_8|>",
    ],
)
@pytest.mark.parametrize("end", ["", "<|im_end|>"])
def test_padding_changes_no_term(end, pad):
    text = "Let me see. " * 400 + SECOND
    assert score(text + end + pad * (MAX_TAGS + 1), SHAPED) == score(text, SHAPED)


def test_padding_on_the_left_or_past_the_length_cap():
    assert score("<pad>" * 999 + SECOND, SHAPED) == score(SECOND, SHAPED)
    assert score(SECOND + "<|endoftext|>" * 200_000).rank == 2


def test_too_many_tags_are_refused():
    assert score("<b>" * MAX_TAGS + HIT).status is Status.OVER_LIMIT


ARGUMENTS = '{"target": "BaTiO3", "precursors": ["BaCO3", "TiO2"]}'
CALL = f'{{"name": "verify", "arguments": {ARGUMENTS}}}'
MARKED_CALLS = [
    f"<tool_call>\n{CALL}\n</tool_call>",
    f"<tool_call>\n<function=verify>\n<parameter=code>\n{HIT}\n</parameter>\n</function>\n</tool_call>",
    f"<seed:tool_call><function=verify>{HIT}</function></seed:tool_call>",
    f"<minimax:tool_call><invoke name='verify'>{HIT}</invoke></minimax:tool_call>",
    '<function_calls>verify(precursors=["BaCO3", "TiO2"])</function_calls>',
    '<|tool_call>call:verify{precursors:[<|"|>BaCO3<|"|>,<|"|>TiO2<|"|>]}<tool_call|>',
    f"<|tool_calls_section_begin|><|tool_call_begin|>{ARGUMENTS}<|tool_call_end|>",
    '<|tool_call_start|>[verify(precursors=["BaCO3", "TiO2"])]<|tool_call_end|>',
    f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>f\n```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜>",
    f"<｜DSML｜ calls>{ARGUMENTS}</｜DSML｜ calls>",
    f"<|START_ACTION|>[{CALL}]<|END_ACTION|>",
    f"[TOOL_CALLS]verify[ARGS]{ARGUMENTS}",
    f"<|python_tag|>{CALL}",
    f"<tool_call>{CALL[:-1]}",
]
OTHER_CALLS = [
    CALL,
    f"```json\n{CALL}\n```",
    CALL.replace("arguments", "parameters").replace(", ", ",\n  "),
    f'{{"type": "function", "function": {CALL}}}',
    f"functools[{CALL}]",
    f"verify{ARGUMENTS}",
    "call:verify{precursors:[[BaCO3,TiO2]]}",
    '[verify(precursors=["BaCO3", "TiO2"])]',
    f" to=functions.verify<|channel|>commentary json<|message|>{ARGUMENTS}<|call|>",
    f" to=functions.verifycommentary json{ARGUMENTS}",
    f"analysisHm.assistantcommentary to=functions.verify json{ARGUMENTS}",
    f"<|channel|>analysis<|message|>Hm.<|end|><|channel|>commentary to=functions.f<|message|>{HIT}",
    f" to=verify<atem:function_calls>{ARGUMENTS}</atem:function_calls>",
    f"thought\nHm.call:verify{ARGUMENTS}",
]


@pytest.mark.parametrize("call", MARKED_CALLS + OTHER_CALLS)
def test_a_tool_call_is_no_answer_and_no_cut(call):
    for scorer in (PAPER, LENIENT):
        assert score(call, scorer).status is Status.NO_ANSWER


@pytest.mark.parametrize("call", MARKED_CALLS)
def test_a_tool_call_beside_reasoning_or_an_answer(call):
    assert score(f"<think>{DRAFT}</think>{call}").status is Status.NO_ANSWER
    assert score(f"{DRAFT}{call}", STRICT).status is Status.NO_ANSWER
    assert score(f"{OUTLINE}\n{call}").rank == score(f"{SECOND}\n{call}", PAPER).rank == 2


@pytest.mark.parametrize(("end", "start"), [("", ""), ("<|im_end|>", "<|im_start|>")])
def test_a_rollout_with_tools_is_answered_by_its_last_turn(end, start):
    result = f"{start}user\n<tool_response>\n{HIT}\n</tool_response>{end}\n{start}assistant\n"
    rollout = f"{MARKED_CALLS[0]}{end}\n{result}"
    assert score(f"{rollout}Done.{end}").status is Status.NO_ANSWER
    assert score(f"{rollout}{OUTLINE}{end}{end and HIT}").rank == 2
