"""Model-written answers in the shapes that models use, with the rank each preset must give."""

import json

import pytest

import synreason
from synreason import Scorer, Status

REFERENCES = [["BaCO3", "TiO2"]]
HIT = '["BaCO3", "TiO2"]'
MISS = '["BaO", "TiO2"]'
SECOND = f"[{MISS}, {HIT}]"


def fence(code, language="python"):
    return f"```{language}\n{code}\n```"


def score(completion, preset):
    return synreason.score(completion, REFERENCES, "BaTiO3", preset)


def test_labelled_cases(cases_dir):
    cases = [json.loads(line) for line in (cases_dir / "answers.jsonl").open(encoding="utf-8")]
    assert cases
    for case in cases:
        for preset, rank in case["rank"].items():
            got = synreason.score(case["completion"], case["references"], case["target"], preset)
            assert (got.rank, got.reward) == (rank, 1 / rank if rank else 0), (case["name"], preset)


FENCED = {
    "on one line": f"```python {SECOND}```",
    "no space at all": f"```{SECOND}```",
    "capital language": fence(SECOND, "Python"),
    "other language": fence(SECOND, "js"),
    "four backticks": f"````python\n{SECOND}\n````",
    "indented": f"  ```python\n  {SECOND}\n  ```",
    "annotated assignment": fence(f"sets: list[list[str]] = {SECOND}"),
    "code around it": fence(f"import json\ntarget = 'BaTiO3'\nsets = {SECOND}\nprint(sets[0])"),
    "loop after it": fence(f"sets = {SECOND}\nfor s in sets:\n    print(s)"),
    "returned": fence(f'def sets():\n    """Ten [sets]."""\n    return {SECOND}'),
    "list in a comment": fence(f"# not [{HIT}]\n{SECOND}"),
    "commented-out set": fence(f"[\n{MISS},\n# {HIT},\n{MISS} ,\n]\nx = {SECOND}"),
    "slash comments": fence(f"[\n{MISS}, // it's common\n{HIT}\n]", "json"),
    "outer tuple": fence(f"({MISS}, {HIT})"),
    "inner braces": fence('[{"BaO", "TiO2"}, {"BaCO3", "TiO2"}]'),
    "mixed quotes": fence("""[['BaO', "TiO2"], ["BaCO3", 'TiO2']]"""),
    "escapes": fence(r'[["BaO"], ["BaCO\u2083", "TiO\u2082"]]'),
    "tex in a string": fence(r'[["BaO"], ["\text{BaCO}_3", r"\ce{TiO2}"]]'),
    "forgotten comma": fence(f"[{MISS}\n{HIT}]"),
    "expression keeps its place": fence(f'[["Ba" + "CO3", "TiO2"], {HIT}]'),
    "number keeps its place": fence(f'[["BaCO3", "TiO2", 3], {HIT}]'),
    "None keeps its place": fence(f"[None, {HIT}]"),
    "bracket in a string": fence(f'[["K3[Fe(CN)6", "#"], {HIT}]'),
    "semicolon": fence(f"x = {SECOND};"),
    "fence named in prose": f"I use a ```python block.\n{fence(SECOND)}",
    "bare fence named in prose": f"Inside ``` marks, as asked:\n{fence(SECOND, '')}",
    "other block after it": f"{fence(SECOND)}\n{fence('pip install x', 'bash')}",
    "equation block after it": f"{fence(SECOND)}\n{fence('BaCO3 + TiO2 -> BaTiO3', '')}",
    "bracketed equation after it": f"{fence(SECOND)}\n{fence('(NH4)2CO3 + BaCl2 -> BaCO3', '')}",
    "other lists after it": fence(f"x = {SECOND}\nt = [(900, 12)]") + fence("e = ['Ba', 'Ti']"),
    "needless brackets": fence(f"x = (\n{SECOND}\n)"),
    "block comments": fence(f"[\n/* oxide */ {MISS},\n/* usual */ {HIT}]", "json"),
    "language named in prose": f"Here is the ```python block:\n{fence(SECOND, '')}",
    "notes after it": f"{fence(SECOND)}\n1. BaCO3 + TiO2 is the usual one.",
    "stray fence after it": f"{fence(SECOND)}\n```",
    "in answer tags": f"<answer>{fence(SECOND)}</answer>",
    "hundreds of sets": fence(f"[{MISS}, {HIT}, " + f"{MISS}, " * 900 + "]"),
    "long prose before it": "Let me think. " * 50_000 + fence(SECOND),
}


@pytest.mark.parametrize("preset", ["paper", "lenient"])
@pytest.mark.parametrize("name", FENCED)
def test_fenced_shapes(name, preset):
    assert score(FENCED[name], preset).rank == 2


LOOSE = {
    "bare, on lines": f"Sets:\n[\n  {MISS},  # it's common\n  {HIT},\n]\nDone.",
    "last bare list": f"[{HIT}] or better {SECOND}",
    "citation after": f"{SECOND} as in [1] and (see 'notes').",
    "unquoted": fence("[[BaO, TiO2], [BaCO3, TiO2]]"),
    "unquoted, bare": "[[BaO, TiO2], [BaCO3, TiO2]]",
    "unquoted brackets": "[[Ba(NO3)2, TiO2], [BaCO3, TiO2]]",
    "curly quotes": "[[“BaO”, “TiO2”], [“BaCO3”, “TiO2”]]",
    "tildes": f"~~~python\n{SECOND}\n~~~",
    "unclosed list": fence(f"[{MISS}, {HIT},"),
    "object in a fence": fence(f'{{"target": "BaTiO3", "sets": {SECOND}}}', "json"),
    "objects": f'[{{"rank": 1, "precursors": {MISS}}}, {{"rank": 2, "precursors": {HIT}}}]',
    "objects with notes": json.dumps(
        {
            "routes": [
                {"steps": ["mix", "fire"], "precursors": p, "why": "a, b"}
                for p in json.loads(SECOND)
            ]
        }
    ),
    "object of sets": f'{{"set_1": {MISS}, "set_2": {HIT}}}',
    "objects for formulas": '[[{"formula": "BaO"}], [{"formula": "BaCO3"}, {"formula": "TiO2"}]]',
    "strings for sets": fence('["BaO + TiO2", "BaCO3 + TiO2"]'),
    "a list to a line": f"{MISS}\n{HIT}",
    "a list to a line, fenced": fence(f"{MISS},\n{HIT}"),
    "lists in a row": f"{MISS}, {HIT}",
    "objects in a row": f'{{"precursors": {MISS}}}\n{{"precursors": {HIT}}}',
    "rejected sets": f'{{"answer": {SECOND}, "rejected_sets": [{HIT}]}}',
    "boxed": f"\\boxed{{{SECOND}}}",
    "unmarked hedge keeps its place": "BaO or BaO2 + TiO2\nBaCO3 + TiO2",
    "conditions in words": "1. BaO + TiO2 at 900 °C\n2. BaCO3 + TiO2 (1:1), calcined in air [1]",
    "an extra in a note": "1. BaCO3 + TiO2 (with Li2CO3 flux)\n2. BaCO3 + TiO2",
    "an extra in a column": "|Set|Flux|\n|-|-|\n|BaCO3, TiO2|some salt|\n|BaCO3, TiO2|-|",
    "headings inside a list": "Oxides:\n- BaO + TiO2\n\n**Carbonates:**\n- BaCO3 + TiO2",
    "sources, then bullets": "Ba sources: BaCO3, BaO\n\n- BaO + TiO2\n- BaCO3 + TiO2",
    "sets in notes": "1. BaO + TiO2\n2. BaCO3 + TiO2\n\nNotes:\n1. BaCO3 + TiO2: cheap",
    "bullets with reactions": "- BaO + TiO2\nBaO + TiO2 → BaTiO3\n- BaCO3 + TiO2",
    "letters": "a) BaO + TiO2\nb) BaCO3 + TiO2",
    "numbered on one line": "1. BaO + TiO2; 2. BaCO3 + TiO2",
    "numbered lists": f"1. {MISS}\n2. {HIT}",
    "tags": f"Perhaps [{HIT}].\n<answer>{SECOND}</answer>",
    "tags with lines": "<answer>\nBaO + TiO2\nBaCO3 + TiO2\n</answer>",
    "tags after a draft": f"{fence(f'[{HIT}]')}\n<answer>{SECOND}</answer>",
    "bullets": "- BaO, TiO2\n- BaCO3, TiO2",
    "stars and words": "* BaO and TiO2\n* BaCO3 and TiO2.",
    "parentheses": "1) BaO; TiO2\n2) BaCO3; TiO2<|im_end|>",
    "braces": "1. {BaO, TiO2}\n2. {BaCO3, TiO2}",
    "all numbered 1": "1. BaO + TiO2\n1. BaCO3 + TiO2",
    "labels": "**Set 1:** BaO, TiO2\n**Set 2:** BaCO3, TiO2",
    "titled": "1. **Oxides**: BaO + TiO2\n2. **Solid-state route**: BaCO3 + TiO2 - the usual one",
    "explained": "1. BaO + TiO2: fast, but unstable\n2. BaCO3 + TiO2: cheap, and common",
    "sentence after": "1. BaO + TiO2. Fast.\n2. BaCO3 + TiO2. This is common, and cheap.",
    "sub-bullets": "1. BaO + TiO2\n   - needs dry air\n2. BaCO3 + TiO2\n   - CO2, H2O leave",
    "nested precursors": "1. Oxides\n   - BaO\n   - TiO2\n2. Carbonate\n   - BaCO3\n   - TiO2",
    "nested with roles": "### Set 1\n- Ba: BaO\n- Ti: TiO2\n### Set 2\n- Ba: BaCO3\n- Ti: TiO2",
    "precursor field": "1. Fast\n   Precursors: BaO, TiO2\n2. Usual\n   Precursors: BaCO3, TiO2",
    "prose keeps its place": "1. Ask a colleague\n2. BaCO3 + TiO2",
    "hedge keeps its place": "1. BaCO3 or BaO, TiO2\n2. BaCO3, TiO2",
    "bracketed hedge": "1. TiO2 + BaCO3 (or BaO)\n2. BaCO3, TiO2",
    "names": "1. barium oxide + titania\n2. Barium carbonate (BaCO3) and titanium dioxide (TiO2)",
    "tex": "1. $\\text{BaO} + \\text{TiO}_2$\n2. $\\text{BaCO}_3 + \\text{TiO}_2$",
    "mhchem": "1. \\ce{BaO + TiO2 -> BaTiO3}\n2. $\\ce{BaCO3 + TiO2 -> BaTiO3 + CO2}$",
    "steps, then the list": "1. Find Ba.\n2. Find Ti.\n\nSets:\n1. BaO + TiO2\n2. BaCO3 + TiO2",
    "steps, then bullets": "1. Find Ba.\n2. Find Ti.\n\nSets:\n- BaO + TiO2\n- BaCO3 + TiO2",
    "draft, then the list": "1. BaCO3 + TiO2\n\nBetter:\n1. BaO + TiO2\n2. BaCO3 + TiO2",
    "list, then notes": "1. BaO + TiO2\n2. BaCO3 + TiO2\n\nNotes:\n1. BaCO3: safe\n2. TiO2: cheap",
    "prose between reactions": "BaO + TiO2 -> BaTiO3\nIt is fast.\nBaCO3 + TiO2 -> BaTiO3 + CO2",
    "retrosynthesis": "BaTiO3 => BaO + TiO2\nBaTiO3 => BaCO3 + TiO2",
    "equals": "BaO + TiO2 = BaTiO3\nBaCO3 + TiO2 = BaTiO3 + CO2",
    "equals, target first": "BaTiO3 = BaO + TiO2\nBaTiO3 = BaCO3 + TiO2",
    "left arrow": "1. BaTiO₃ ← BaO + TiO₂\n2. BaTiO₃ + CO₂ ← BaCO₃ + TiO₂",
    "coefficients": "BaO + TiO2 → BaTiO3\n0.5BaCO3(s) + 1/2 TiO2(s) --> 0.5 BaTiO3 (1200 °C)",
    "conditions": "BaO + TiO2 →(900 °C) BaTiO3\nBaCO3 + TiO2 \\xrightarrow{\\Delta} BaTiO3",
    "a column to a precursor": (
        "| # | Ba source | Ti source | Notes |\n|-|-|-|-|\n"
        "| 1 | BaO | TiO2 | Fast |\n| 2 | BaCO3 | TiO2 | CO2 |"
    ),
    "target column": (
        "Target | Set\n--|--\nBaTiO3 | BaO + TiO2\nBaTiO3 | **BaCO3** + **TiO2**\n\nThat is all."
    ),
    "long prose before a list": "Let me think.\n" * 50_000 + "1. BaO + TiO2\n2. BaCO3 + TiO2",
    "long paragraph before a list": "Let me think. " * 9_000 + "\n1. BaO + TiO2\n2. BaCO3 + TiO2",
}


@pytest.mark.parametrize("name", LOOSE)
def test_only_lenient_reads_loose_shapes(name):
    assert score(LOOSE[name], "lenient").rank == 2
    assert score(LOOSE[name], "paper").rank in (None, 1 if "draft" in name else None)


@pytest.mark.parametrize(
    "completion", [HIT, fence(HIT), "Use:\n- BaCO3\n- TiO2", f'{{"precursors": {HIT}}}']
)
def test_a_flat_list_is_one_set(completion):
    assert score(completion, "lenient").rank == 1
    assert score(completion, "paper").status is Status.NO_ANSWER


@pytest.mark.parametrize(
    "code",
    [f"[{MISS}] + [{HIT}]", f"[{HIT}] * 10", f"[{HIT}][::-1]", f"sorted([{HIT}])", f"[{HIT})"],
)
def test_expressions_and_broken_lists_are_no_answer(code):
    assert score(fence(code), "paper").status is Status.NO_ANSWER


@pytest.mark.parametrize("text", [f"[{MISS}] + [{HIT}]", f"[{HIT}] * 10", "Avoid: BaCO3 + TiO2"])
def test_lenient_rewards_no_expression_or_warning(text):
    assert score(text, "lenient").rank is None


@pytest.mark.parametrize("preset", ["paper", "lenient"])
@pytest.mark.parametrize(
    ("completion", "status"),
    [
        (f"{fence(f'[{HIT}]')}\nBetter:\n```python\n[{MISS}, [", Status.TRUNCATED),
        (f"{fence(f'[{HIT}]')}\nBetter:\n```python\n", Status.TRUNCATED),
        (f"</think>{fence(f'[{HIT}]')}<think>wait", Status.TRUNCATED),
        (f"{fence(f'[{HIT}]')}\n{fence('[[9**9]]')}", Status.NO_MATCH),
        (f"{fence(f'[{HIT}]')}\n{fence('[]')}", Status.NO_ANSWER),
        ('```python\n[["BaO"], ["BaCO3", "TiO2"', Status.TRUNCATED),
        ("We need BaCO3 and TiO2 here, I think.", Status.NO_ANSWER),
        ("BaCO3, TiO2 and heat make it.", Status.NO_ANSWER),
    ],
)
def test_an_earlier_or_unfinished_set_is_not_rewarded(completion, status, preset):
    assert score(completion, preset).status is status


def test_a_list_that_starts_before_the_window_is_not_ranked_from_its_middle():
    completion = "- BaO + TiO2\n" * 5_000 + "- BaCO3 + TiO2\n" * 1_500
    assert score(completion, "lenient").status is Status.OVER_LIMIT


def test_a_coefficient_is_dropped_from_a_hydrate_but_not_from_a_basic_salt():
    completion = "2Fe(NO3)3·9H2O + 4MgCO3·Mg(OH)2·5H2O -> MgFe2O4"
    references = [["Fe(NO3)3·9H2O", "(MgCO3)4·Mg(OH)2·5H2O"]]
    assert synreason.score(completion, references, preset="lenient").rank == 1


def test_the_closing_tag_can_be_required():
    scorer = Scorer(require_reasoning_end=True)
    assert scorer.score(fence(SECOND), REFERENCES).status is Status.TRUNCATED
    assert scorer.score("</think>" + fence(SECOND), REFERENCES).rank == 2
    assert scorer.score("", REFERENCES).status is Status.NO_ANSWER
