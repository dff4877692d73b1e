import pytest

from synreason import Reference, Scorer

HIT = ["BaCO3", "TiO2"]
DRAFT = '<think>Perhaps [["BaO", "TiO2"]].</think>\n'
ANSWER = '```python\n[["BaO", "TiO2"], ["TiO2", "BaCO3"], ["BaO", "TiO2"]]\n```'


def credited(scorer, text, references):
    sets = scorer.credit(text, references).sets
    return [round(each.gain, 3) for each in sets], [text[each.start : each.end] for each in sets]


def test_each_set_has_its_gain_and_its_place_in_the_answer():
    scorer, text = Scorer(k=5), DRAFT + ANSWER
    gains, texts = credited(scorer, text, [HIT])
    # Half of a Jaccard index of 1/3, the rest up to 1, a repeat, and two empty places.
    assert gains == [0.167, 0.833, -0.1, -0.1, -0.1]
    assert texts == ['["BaO", "TiO2"]', '["TiO2", "BaCO3"]', '["BaO", "TiO2"]', "]", ""]
    first, _, third, *_ = scorer.credit(text, [HIT]).sets
    assert len(DRAFT) < first.start < third.start
    assert scorer.credit(text, [HIT]).reward == scorer.score(text, [HIT]).reward == 0.5


def test_precedent_adds_to_a_gain():
    row = {"references": [HIT], "precedents": "BaO + TiO2: 0.25"}
    assert credited(Scorer("precedent", k=3), ANSWER, row)[0] == [0.667, 1.833, -0.1]


def test_right_precursors_do_not_pay_for_an_invented_one_beside_them():
    text = '```python\n[["BaC7", "TiO2"], ["BaO", "TiO2"]]\n```'
    assert credited(Scorer(k=2), text, [HIT])[0] == [-0.1, 0.167]


def test_a_set_that_the_literature_vouches_for_is_no_invention():
    text = '```python\n[["BaC7", "TiO2"]]\n```'
    assert credited(Scorer(k=1), text, [["BaC7", "TiO2"]])[0] == [1.0]
    row = {"references": [HIT], "precedents": "BaC7 + TiO2: 0.25"}
    assert credited(Scorer("precedent", k=1), text, row)[0] == [0.667]


def test_credit_allows_the_coprecipitate_that_shaped_allows():
    text = '```python\n[["Li2CO3", "Ni0.8Co0.2(OH)2"]]\n```'
    row = {"references": [["Li2CO3", "NiO", "CoO"]], "target": "LiNi0.8Co0.2O2"}
    assert credited(Scorer("shaped", k=1), text, row)[0] == [0.125]
    assert credited(Scorer("shaped", k=1), text, row | {"target": "LiNi0.5Co0.5O2"})[0] == [-0.1]


def test_under_lab_a_gain_is_the_yield_and_a_failure_is_wasted():
    sheet = [Reference(HIT, yield_fraction=0.4), Reference(["BaO", "TiO2"], outcome="failed")]
    assert credited(Scorer("lab", k=2), ANSWER, sheet)[0] == [-0.1, 0.4]


@pytest.mark.parametrize(("text", "blamed"), [(DRAFT + "No idea.", "\nNo idea."), (DRAFT[:20], "")])
def test_a_reply_without_a_list_loses_at_every_place(text, blamed):
    assert credited(Scorer(k=2), text, [HIT]) == ([-0.2, -0.2], [blamed, blamed])


def test_sets_are_found_in_loose_text_too():
    text = "1. BaO + TiO2\n2. BaCO3 + TiO2\n"
    assert credited(Scorer("lenient", k=2), text, [HIT])[1] == ["BaO + TiO2", "BaCO3 + TiO2"]
