"""What `lenient` reads past: slips, boxes, reactions in a row, and formulas in brackets."""

import json

import pytest

import synreason

REFERENCES = [["BaCO3", "TiO2"]]
SETS = [["BaO", "TiO2"], ["Ba(NO3)2", "TiO2"], ["BaO2", "Ti(OH)4"], ["Ba(OH)2", "TiO2"]]
HIT = '["BaCO3", "TiO2"]'


def rank(completion, references=REFERENCES, target="BaTiO3"):
    return synreason.score(completion, references, target, "lenient").rank


def slips(text):
    """The text with one bracket or quote dropped, doubled, swapped or moved, in every way."""
    for at, mark in enumerate(text):
        others = {"[": "({", "]": ")}", '"': "'", "'": '"'}.get(mark)
        for written in ("", mark * 2, *others) if others else ():
            yield text[:at] + written + text[at + 1 :]
        if mark == "]":
            yield f"{text[: at + 1]}){text[at + 1 :]}"
        if text[at : at + 2] in (")'", ')"'):
            yield text[:at] + text[at + 1] + ")" + text[at + 2 :]


@pytest.mark.parametrize("write", [repr, json.dumps])
@pytest.mark.parametrize("gap", [", ", ",\n  ", ",  # it's usual\n  "])
@pytest.mark.parametrize(
    "frame", ["[{}]", "Sets:\n[\n  {}\n]\nDone.", "```python\nx = [{}]\n```", '{{"sets": [{}]}}']
)
def test_a_slip_in_one_set_leaves_the_others_in_their_places(frame, gap, write):
    sets = [*SETS, ["TiO2", "Ba(C2O4)"]]
    for slipped in (1, 4):
        for damaged in slips(write(sets[slipped])):
            written = [damaged if i == slipped else write(each) for i, each in enumerate(sets)]
            completion = frame.format(gap.join(written))
            for place in {0, 2, 3} - {slipped}:
                assert rank(completion, [sets[place]]) == place + 1, completion


@pytest.mark.parametrize("frame", ["{}", "```python\n{}\n```"])
def test_a_slip_in_the_first_set_promotes_no_other(frame):
    for damaged in slips(json.dumps(SETS[0])):
        completion = frame.format(f'[{damaged}, {HIT}, ["BaO2", "TiO2"]]')
        assert rank(completion) == 2, completion


SECOND = {
    "slip without quotes": "[[BaO, TiO2], [BaCO3, TiO2], [BaO2, Ti), [Ba, Ti]]",
    "slip in objects": f'[{{"set": ["BaO", "TiO2"]}}, {{"set": {HIT}}}, {{"set": ["Ba", "Ti")}}]',
    "boxes in a sentence": r"Try $\boxed{BaO + TiO2}$, or else $\boxed{BaCO3 + TiO2}$.",
    "boxes in items": "1. I like \\boxed{BaO + TiO2} best\n2. Next is \\boxed{BaCO3 + TiO2}, I say",
    "boxes in a table": "|#|Set|\n|-|-|\n|1|\\boxed{BaO + TiO2}|\n|2|\\boxed{BaCO3 + TiO2}|",
    "a boxed list": rf'So the answer is \(\boxed{{[["BaO", "TiO2"], {HIT}]}}\).',
    "a box of lines": r"So \boxed{\begin{aligned}&BaO + TiO2 \\ &BaCO3 + TiO2\end{aligned}} holds",
    "a box with semicolons": r"Thus \boxed{BaO + TiO2; BaCO3 + TiO2}.",
    "a boxed temperature": "1. BaO + TiO2\n2. BaCO3 + TiO2\n\nFire at \\boxed{1200} degrees.",
    "a boxed product": "BaO + TiO2 -> \\boxed{BaTiO3}\nBaCO3 + TiO2 -> \\boxed{BaTiO3}",
    "reactions after a semicolon": "BaO + TiO2 -> BaTiO3; BaCO3 + TiO2 -> BaTiO3 + CO2",
    "reactions after a comma": "BaO + TiO2 → BaTiO3 (900 °C, air), BaCO3 + TiO2 → BaTiO3 + CO2",
    "reactions after or": "Routes: BaO + TiO2 → BaTiO3 or BaCO3 + TiO2 → BaTiO3 + CO2",
    "reactions as sentences": "BaO + TiO2 → BaTiO3. Alternatively, BaCO3 + TiO2 → BaTiO3 + CO2.",
    "numbered reactions": "(1) BaO + TiO2 → BaTiO3 (2) BaCO3 + TiO2 → BaTiO3 + CO2",
    "retrosyntheses": "BaTiO3 <- BaO + TiO2; BaTiO3 <- BaCO3 + TiO2",
    "equations": "BaO + TiO2 = BaTiO3; BaCO3 + TiO2 = BaTiO3 + CO2",
    "steps of one item": "1. BaO2 -> BaO + O2; BaO + TiO2 -> BaTiO3\n2. BaCO3 + TiO2 -> BaTiO3",
    "a later step": "BaO2 -> BaO, then BaO + TiO2 -> BaTiO3\nBaCO3 + TiO2 -> BaTiO3",
    "an enthalpy": "BaO + TiO2 -> BaTiO3, ΔH = -150 kJ\nBaCO3 + TiO2 -> BaTiO3 + CO2",
    "named records": '[[{"name": "BaO"}], [{"name": "BaCO3", "g": 1}, {"name": "TiO2"}]]',
    "named routes": f'[{{"name": "BaTiO3", "set": ["BaO"]}}, {{"name": "BaTiO3", "set": {HIT}}}]',
}


@pytest.mark.parametrize("name", SECOND)
def test_the_second_set(name):
    assert rank(SECOND[name]) == 2


@pytest.mark.parametrize(
    "completion",
    [
        r"I would use $\boxed{\text{BaCO}_3 + \text{TiO}_2}$ for this.",
        r"Hence **\boxed{\ce{BaCO3 + TiO2 -> BaTiO3 + CO2}}**, as is usual",
        r"The precursors are $\boxed{BaCO3}$ and $\boxed{TiO2}$.",
        r"The set is \boxed{BaCO_3, TiO_2}.",
        r"The set is \boxed{\text{BaCO3 and TiO2}}.",
        "Perhaps \\boxed{BaO + TiO2}.\nNo. The final answer is \\boxed{BaCO3 + TiO2}.",
        "- BaO + TiO2\n- BaO2 + TiO2\n\nI choose \\boxed{BaCO3 + TiO2}.",
    ],
)
def test_a_box_in_a_sentence(completion):
    assert rank(completion) == 1


@pytest.mark.parametrize(
    "target",
    ["((Ba0.5Sr0.5)0.9Ca0.1)TiO3", "[(Ba0.5Sr0.5)0.9Ca0.1]TiO3", "((Ba0.9Ca0.1)(Ti0.9Zr0.1))O3"],
)
@pytest.mark.parametrize(
    "form", ["{t} <- {s}", "{s} -> {t} + CO2", "{t} = {s}", "- {s} → 2{t}", "{t}: {s}"]
)
@pytest.mark.parametrize("frame", ["{}", "```\n{}\n```"])
def test_a_target_that_starts_with_two_brackets_is_no_list(target, form, frame):
    lines = [form.format(t=target, s=each) for each in ("BaO + TiO2", "BaCO3 + TiO2")]
    assert rank(frame.format("\n".join(lines)), target=target) == 2
    assert rank(frame.format(lines[1]), target=target) == 1
