"""Model-written answers in other spaces and punctuation, in several fences, or with conditions."""

import json

import pytest

from synreason import Scorer, Status

SETS = [["BaO", "TiO2"], ["Ba(NO3)2", "TiO2"], ["BaCO3", "TiO2"]]
LIST = json.dumps(SETS)
PAPER, LENIENT = Scorer("paper"), Scorer("lenient")
CONDITIONS = Scorer(parser="conditions")


def fence(code):
    return f"```python\n{code}\n```"


def ranks(completion, scorer=LENIENT):
    return [scorer.score(completion, [each], "BaTiO3").rank for each in SETS]


def lines(form, write=" + ".join):
    return "\n".join(form.format(n=n, set=write(each)) for n, each in enumerate(SETS, 1))


@pytest.mark.parametrize("space", ["\u00a0", "\u2009", "\u202f", "\u3000", " \u200b"])
@pytest.mark.parametrize(
    "text",
    [
        lines("{n}. {set} (the usual one)"),
        lines("- {set}", " and ".join),
        lines("{set} → BaTiO3"),
        "| # | Set |\n|-|-|\n" + lines("| {n} | {set} |"),
        LIST,
    ],
)
def test_any_space_is_a_space(text, space):
    assert ranks(text.replace(" ", space)) == [1, 2, 3]


def test_a_no_break_space_in_code():
    assert ranks(fence(f"sets = {LIST} # best first".replace(" ", "\u00a0")), PAPER) == [1, 2, 3]


PUNCTUATED = [
    *(LIST.replace(", ", comma) for comma in "，、；"),
    LIST.replace("], ", "]，", 1),
    LIST.replace('", ', '"，'),
    LIST.replace("[", "［").replace("]", "］"),
    LIST.replace("[", "【").replace("]", "】").replace(", ", "，"),
    LIST.replace('["', "[「").replace('", "', "」、「").replace('"]', "」]"),
    LIST.replace('"], ["', "”], [“", 1),
    LIST.replace('"', "”"),
    LIST.replace('"', "'").replace("'", "’", 5),
    *(LIST[:at] + LIST[at:].replace('"', "”") for at, mark in enumerate(LIST) if mark == '"'),
]


@pytest.mark.parametrize("text", PUNCTUATED)
def test_cjk_punctuation_and_curly_quotes_in_a_list(text):
    assert ranks(text) == ranks(fence(text)) == ranks(fence(f"x = {text}")) == [1, 2, 3]
    assert all(rank in (None, n) for n, rank in enumerate(ranks(fence(text), PAPER), 1))


@pytest.mark.parametrize(
    "text",
    [
        lines("{n}、{set}。"),
        lines("{n}．{set}", "＋".join),
        lines("（{n}）{set}（常用）", "、".join),
        lines("方案{n}：{set}", "，".join),
    ],
)
def test_cjk_punctuation_in_an_outline(text):
    assert ranks(text) == [1, 2, 3]


FLAT = {
    "on a line": json.dumps,
    "on lines": lambda entries: json.dumps(entries, indent=2),
    "assigned": lambda entries: f"precursors = {entries}",
    "an object": lambda entries: json.dumps({"precursors": entries, "temperature_c": 900}),
}


@pytest.mark.parametrize("write", FLAT.values(), ids=FLAT)
@pytest.mark.parametrize(
    "form",
    [
        "{n}. Route\n{set}",
        "### Option {n}: a better route\n\n{set}\nIt needs BaCO3 + care.\n",
        "Another one:\n{set}",
        "{set}",
        "**Set {n}**\n{set}\nFire it:\n" + fence('["1200 C", "air"]'),
    ],
)
def test_a_fence_for_each_set(form, write):
    text = lines(form, lambda entries: fence(write(entries)))
    assert ranks(text) == ranks(f"{text}\nSo BaCO3 + TiO2 -> BaTiO3") == [1, 2, 3]
    assert ranks(text, PAPER) == [None] * 3


def test_which_fences_make_one_list():
    first, second, third = (fence(each) for each in SETS)
    assert ranks(f"{first}\nNo. The final answer:\n{second}") == [None, 1, None]
    assert ranks(f"1. A\n{third}\n2. B\n{first}\n1. A\n{first}\n2. B\n{second}") == [1, 2, None]
    assert ranks(f"{first}\n{fence(['no idea'])}\n{third}") == [1, None, 3]
    assert ranks(f"{fence(SETS)}\nOr just\n{third}") == [None, None, 1]
    assert ranks(f"{third}\n{second}\nIn order:\n{lines('{n}. {set}')}") == [1, 2, 3]
    assert ranks(f'{first}\n{second}\n```python\n["BaCO3", "Ti') == [1, 2, None]
    assert ranks(lines("{n}. Route\n{set}", lambda each: fence([each]))) == [1, 2, 3]
    assert ranks(lines("{set}", lambda each: fence([each]))) == [None, None, 1]


@pytest.mark.parametrize(
    "firings",
    [
        '[["1200 C", "air"], ["1350 °C", "O2"]]',
        '[["900C", "5% H2/Ar"], ["1273 K", "12 h"]]',
        '[[1200, "air"], [1350, "N2"]]',
        "[[1200, 6], [1350, 6]]",
        '["1200 C", "1350 C"]',
        '[("calcine", "alumina crucible"), ("solid-state", "Ar")]',
        '[{"T": 1200, "atmosphere": "air"}]',
        '[\n["1200 C"],  # for BaO\n]',
    ],
)
def test_a_later_list_of_conditions_replaces_no_answer(firings):
    objects = json.dumps([{"precursors": each} for each in SETS])
    for answer, scorers in ((LIST, (PAPER, LENIENT, CONDITIONS)), (objects, (LENIENT, CONDITIONS))):
        for scorer in scorers:
            assert ranks(f"{fence(answer)}\nFire so:\n{fence(firings)}", scorer) == [1, 2, 3]
            assert ranks(fence(f"sets = {answer}\nfirings = {firings}"), scorer) == [1, 2, 3]
    assert ranks(f"{LIST}\nFire so: {firings}") == [1, 2, 3]
    assert ranks(f"{lines('{n}. {set}')}\n\nFire so:\n{fence(firings)}") == [1, 2, 3]


@pytest.mark.parametrize(
    "later", ['[["BaO2", "1200 C"]]', '[["N2", "H2"]]', '[["barium", "air"]]', '[["no idea"]]']
)
def test_any_other_later_list_does(later):
    for scorer in (PAPER, LENIENT):
        score = scorer.score(f"{fence(LIST)}\n{fence(later)}", SETS)
        assert score.status is Status.NO_MATCH


def test_lenient_ranks_an_answer_in_the_format_of_the_conditions_prompt():
    objects = [{"precursors": each, "temperature_c": 1200, "atmosphere": "air"} for each in SETS]
    for indent in (None, 4):
        assert ranks(f"So.\n```json\n{json.dumps(objects, indent=indent)}\n```") == [1, 2, 3]
