"""Where each set stands in a reply, and what follows the list."""

import pickle
from dataclasses import replace

import pytest

from synreason.parsers import Fenced, Lenient
from synreason.parsers.answers.answer import spans_for
from synreason.parsers.answers.fenced import WithConditions

FENCED, LENIENT, CONDITIONS = Fenced(), Lenient(), WithConditions()
REMARK = 'Wait, is ["BaO", "TiO2"] right? I should'

# Each set stands between ⟪ and ⟫.
LISTS = [
    '```python\n[⟪["K3[Fe(CN)6]", "TiO2"]⟫,\n ⟪["BaO"]⟫, ⟪["BaO"]⟫]\n```',
    "Not BaO.\n```\n  [⟪['BaO', 'TiO2']⟫, ⟪['BaCO3']⟫]  \n```",
    '```py\nx = [["BaO"]]\nx = [⟪("BaO",)⟫, ⟪None⟫ , ⟪[]⟫,  # ["BaO"]\n⟪["C"]⟫ ⟪["O2"]⟫]```',
    '<answer>\n```json\n[⟪["BaO", "TiO2"]⟫]\n```\n</answer>',
]
OBJECTS = [
    '```json\n[⟪{"precursors": ["BaO"], "temperature_c": 900}⟫, ⟪3⟫,\n⟪{"precursors": []}⟫]\n```'
]
LOOSE = [
    'Not BaO.<|x|> So [⟪["BaO", "TiO2"]⟫, ⟪[BaCO3, TiO2]⟫]',
    '{"sets": [⟪["BaO", "TiO2"]⟫, ⟪["BaCO3"]⟫], "why": "BaO"}',
    '```json\n{"set_1": ⟪["BaO", "TiO2"]⟫, "set_2": ⟪["BaCO3", "TiO2"]⟫}\n```',
    '[⟪"BaO + TiO2"⟫, ⟪"BaCO3 + TiO2"⟫]',
    '⟪["BaO", "TiO2"]⟫, ⟪["BaCO3", "TiO2"]⟫',
    '~~~\n[⟪["BaO", "TiO2"]⟫]\n~~~',
    '[⟪["BaO", "TiO2")⟫,  ⟪["BaCO3", "TiO2"]⟫]',
    '```python\n[⟪["BaO, "TiO2"]⟫,\n  ⟪["BaCO3", "TiO2"]⟫]\n```',
    "```python\n[⟪[“BaO”，“TiO2”]⟫，⟪[“BaCO3”]⟫]\n```",
    '```python\n[⟪["BaO", "TiO2"]⟫, ⟪["BaCO3"]⟫,\n```',
    '```python\n[⟪["BaO", "TiO2"]⟫, ⟪["BaCO3"]⟫]',
    '```python\n[⟪["BaO", "TiO2"]⟫, ⟪["BaCO3"]⟫,',
    '[⟪["BaO", "TiO2"]⟫, ⟪["BaCO3"]⟫,',
    'Hm. <answer>[⟪["BaO", "TiO2"]⟫]</answer>',
    "Hm. <answer>\n⟪BaO + TiO2⟫\n⟪BaCO3 + TiO2⟫\nI think.</answer>",
    "<output>⟪1. BaO + TiO2⟫\n⟪2. BaCO3 + TiO2⟫</output>",
    "Sets:\r\n⟪1. BaO + TiO2⟫ \r\n⟪2. No idea⟫\r\n⟪3. BaO + TiO2 (again)⟫\r\n   - It is quick.",
    "⟪1. Oxides\n   - BaO\n   - TiO2⟫\n⟪2. Usual\n   Precursors: BaCO3, TiO2⟫",
    "⟪1、BaO\u202f+\u202fTiO2⟫\n⟪2、BaCO3\u200b + TiO2⟫",
    "⟪1. BaO + TiO2⟫; ⟪2. BaCO3 + TiO2⟫",
    "```\n⟪- BaO + TiO2⟫\n⟪- BaCO3 + TiO2⟫\n```",
    "Use:\n⟪- BaCO3\n- TiO2⟫",
    "⟪BaO + TiO2 -> BaTiO3⟫; ⟪BaCO3 + TiO2 -> BaTiO3 + CO2⟫",
    "| # | Set |\n|-|-|\n⟪| 1 | BaO + TiO2 |⟫\n  ⟪| 2 | BaCO3 + TiO2 |⟫",
    r"Try $\boxed{⟪BaO + TiO2⟫}$, or else $\boxed{⟪BaCO3 + TiO2⟫}$.",
    r'So \(\boxed{[⟪["BaO", "TiO2"]⟫, ⟪["BaCO3"]⟫]}\)',
    '1. A\n```python\n⟪["BaO", "TiO2"]⟫\n```\n2. B\n```python\nx = ⟪["BaCO3", "TiO2"]⟫\n```',
    "Hm.\n" * 9_000 + "⟪1. BaO + TiO2⟫\n⟪2. BaCO3 + TiO2⟫",
]
CASES = [
    *((parser, text) for parser in (FENCED, LENIENT, CONDITIONS) for text in LISTS),
    *((parser, text) for parser in (LENIENT, CONDITIONS) for text in OBJECTS),
    *((LENIENT, text) for text in LOOSE),
]
each_case = pytest.mark.parametrize(("parser", "marked"), CASES, ids=range(len(CASES)))


def unmarked(marked):
    text, spans = "", []
    for piece in marked.split("⟪"):
        inside, closed, rest = piece.partition("⟫")
        spans += [(len(text), len(text) + len(inside))] if closed else []
        text += inside + rest
    return text, spans


@each_case
def test_each_set_has_its_span(parser, marked):
    text, spans = unmarked(marked)
    answer = parser(text, "BaTiO3")
    assert len(answer.sets) == len(spans)
    assert spans_for(pickle.loads(pickle.dumps(answer)), text) == list(answer.spans) == spans


@each_case
def test_spans_are_stale_for_another_text_or_other_sets(parser, marked):
    text, spans = unmarked(marked)
    answer = parser(text, "BaTiO3")
    assert spans_for(answer, f"{text} NOTES: none") == spans
    assert not spans_for(answer, f"ANSWER: {text}")
    assert not spans_for(replace(answer, sets=answer.sets[::-1]), text)


@each_case
@pytest.mark.parametrize("end", ["", " \n", "<|im_end|>\n"])
def test_nothing_trails_a_reply_that_ends_with_its_list(parser, marked, end):
    answer = parser(unmarked(marked)[0] + end, "BaTiO3")
    assert answer.sets
    assert answer.trailing == ""


@each_case
def test_what_follows_the_list_trails(parser, marked):
    text = unmarked(marked)[0]
    assert parser(f"{text}\n\nBut I should<|im_end|>", "BaTiO3").trailing == "But I should"


@pytest.mark.parametrize("parser", [FENCED, LENIENT, CONDITIONS])
@pytest.mark.parametrize("after", [REMARK, "Or:\n```", "So\n```bash\nls", " " * 20_000 + "So"])
def test_text_after_a_fence_trails_and_takes_no_span(parser, after):
    text, spans = unmarked(LISTS[0])
    answer = parser(f"{text}\n{after}", None)
    assert (answer.trailing, list(answer.spans)) == (after.strip(), spans)


def test_a_reply_that_ends_in_its_second_list():
    answer = LENIENT(unmarked(LISTS[0])[0] + '\nBetter:\n```python\n[["BaO2"], ["Ba', None)
    assert (answer.sets, answer.trailing) == ([["BaO2"]], "")


def test_no_spans_rather_than_wrong_ones():
    answer = LENIENT(r"Thus \boxed{BaO + TiO2; BaCO3 + TiO2} it is", None)
    assert (len(answer.sets), answer.spans, answer.trailing) == (2, [], "it is")


def test_the_formats_that_each_parser_reads():
    assert FENCED.formats == {"sets"}
    assert LENIENT.formats == CONDITIONS.formats == {"sets", "conditions"}
