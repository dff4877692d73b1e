import json

import pytest

from synreason import Scorer
from synreason.errors import ConfigError
from synreason.rewards.style import repeated_share

REFERENCES = [["LiOH·H2O", "Co3O4"]]


def fence(sets):
    return f"```python\n{json.dumps(sets, ensure_ascii=False)}\n```"


def value(name, answer, references=REFERENCES, target="LiCoO2", config=None, **options):
    scorer = Scorer(terms=[{"name": name, "options": options}], **config or {})
    text = answer if isinstance(answer, str) else fence([one.split() for one in answer])
    return scorer.score(text, references, target).reward


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        (["LiOH·H2O Co3O4"], 1),
        (["LiOH Co3O4"], 1.95 / 2),
        (["LiOH·xH2O Co3O4"], 1.95 / 2),
        (["LiH5O3 Co3O4"], 1.95 / 2),
        (["LiOH·H2O Co3O4 O2"], 2 / 2.75),
        (["Li2O Co3O4"], 1.4 / 2),
        (["Li Co3O4"], 1.3 / 2),
        (["Co3O4"], 1 / 2),
        (["LiOH·H2O Co3O4 CoO"], 2 / 4),
        (["NaCl"], 0),
        (["NaCl", "???", "Li2O Co3O4"], 0.81 * 1.4 / 2),
    ],
)
def test_near_miss(sets, expected):
    assert value("near_miss", sets) == pytest.approx(expected)


def test_near_miss_takes_the_closest_reference():
    references = [["Li2CO3", "CoO"], ["LiOH", "Co3O4"]]
    assert value("near_miss", ["LiOH·H2O Co3O4"], references) == pytest.approx(0.975)


@pytest.mark.parametrize("reference", ["Nb2O5", "NbO2.5"])
def test_near_miss_ignores_which_multiple_is_written(reference):
    assert value("near_miss", ["Nb2O5·xH2O"], [[reference]]) == 0.95


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        (["Li2CO3 CoO"], 1),
        (["LiCl CoSO4"], 0.75),
        (["LiCO3 CoO"], 0.3),
        (["Li2CO3 CoO Na2CO3"], 0.3),
        (["BaCO3 TiO2"], 0.15),
        (["Li2CoO3 Li2O"], 0.45),
        (["LiCoO2"], 0),
        (["LiCoO1.9"], 0),
        (["LiCoO2·H2O"], 0),
        (["Li Co O2"], 0),
        (["Li2CO3 Li2O CoO Co2O3"], 0),
        (["Li2CO3 CoO", "CoO CO3Li2"], 0.5),
        (["Li2CO3 CoO", "???"], 0.5),
        ([f"Li2CO3 CoO·{n}H2O" for n in range(1, 9)], 0.5),
    ],
)
def test_plausibility(sets, expected):
    assert value("plausibility", sets) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("target", "reference", "answer"),
    [
        ("LiCoO2", "Li2CO3 Co3O4 MgO", "Li2CO3 CoO MgCO3"),
        ("LiCoO2", "LiCO3 Co3O4", "LiCO3 CoO"),
        ("Y2O3", "Y2O3 Eu2O3", "Y2O3 Eu(NO3)3"),
        ("AlN", "Al2O3 C", "Al(OH)3 C"),
    ],
)
def test_a_fault_that_the_literature_shares_is_excused(target, reference, answer):
    assert value("plausibility", [answer], [reference.split()], target) == 1
    assert value("plausibility", [answer], [], target) < 1


def test_an_unusually_low_oxide_grades_lower_but_counts_as_plausible():
    row = [["BaO Ti2O3"], [["BaCO3", "TiO2"]], "BaTiO3"]
    assert value("plausibility", *row) == 0.85
    assert value("distinct", *row) == 0.1


def test_hits_can_be_excused_their_other_sets():
    sets = ["LiOH·H2O Co3O4", "LiCoO2"]
    assert value("plausibility", sets) == 0.5
    assert value("plausibility", sets, excuse_hits=True) == 1


def test_distinct_counts_plausible_sets_and_halves_variants():
    sets = ["Li2CO3 CoO", "CoO Li2CO3", "LiNO3 CoO", "LiNO3·3H2O CoO", "Li2CO3 CoO O2", "LiCO3 CoO"]
    assert value("distinct", sets) == pytest.approx(0.3)
    assert value("distinct", sets, variant=1) == pytest.approx(0.4)
    assert value("distinct", sets, miss_factor=0.5) == pytest.approx(0.15)


TWO = [["Li2CO3", "CoO"], ["LiOH", "Co(acac)2"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (fence(TWO), 1),
        (fence(TWO) + "\n<|im_end|>", 1),
        (fence(TWO) + "\nI hope this helps.", 0.75),
        (fence(TWO[:1]), 0.75),
        (fence(TWO * 2), 0.75),
        (fence([["lithium carbonate", "CoO"], TWO[1]]), 0.75),
        (fence([["Tin", "CoO"], TWO[1]]), 0.75),
        (fence([["???"], TWO[1]]), 0.75),
        (json.dumps(TWO), 0.5),
    ],
)
def test_format(text, expected):
    assert value("format", text, config={"k": 2, "parser": "lenient"}) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("", 0), ("a b c", 0), ("a b c d e f", 0), ("a b c d a b c d", 0.2), ("wait " * 103, 0.99)],
)
def test_repeated_share(text, expected):
    assert repeated_share(text) == pytest.approx(expected)


@pytest.mark.parametrize("template", ["<think>{}</think>", "{}</think>", "{}"])
def test_repetition_reads_the_text_before_the_answer(template):
    answer = fence(TWO * 5)
    assert value("repetition", template.format("Lithium is needed. ") + answer) == 1
    assert value("repetition", template.format("wait " * 103) + answer) < 0.03


@pytest.mark.parametrize(("length", "expected"), [(100, 1), (150, 0.5), (200, 0), (900, 0)])
def test_length(length, expected):
    assert value("length", fence(TWO).rjust(length), free=100, limit=200) == expected


def test_length_refuses_a_limit_below_the_free_length():
    with pytest.raises(ConfigError, match="must be above free"):
        value("length", "", free=200, limit=100)
