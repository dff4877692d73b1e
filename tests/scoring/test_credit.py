import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synreason import Answer, Parser, PluginError, Reference, Reward, Scorer
from synreason.rewards.builtin import PRESETS

HIT, NEAR, INVENTED = ["BaCO3", "TiO2"], ["BaO", "TiO2"], ["BaC7", "TiO2"]
ROW = {"references": [HIT], "target": "BaTiO3", "precedents": "BaO + TiO2: 0.25"}
DRAFT = '<think>Perhaps [["BaO", "TiO2"]].</think>\n'
ANSWER = '```python\n[["BaO", "TiO2"], ["TiO2", "BaCO3"], ["BaO", "TiO2"]]\n```'


class Oxides(Reward):
    """2, and 1 more for each set with BaO."""

    name = "oxides"

    def __call__(self, attempt):
        return 2 + sum("BaO" in each.entries for each in attempt.candidates)


class Lines(Parser):
    """A set to a line, with no places."""

    name = "lines"
    spans: tuple[tuple[int, int], ...] = ()

    def __call__(self, text, target):
        return Answer([line.split() for line in text.splitlines()], spans=self.spans)


SCORERS = [Scorer(name, k=4) for name in PRESETS]
SCORERS.append(Scorer(plugins=[Oxides], terms=["oxides", "coverage"], k=4))


def fenced(sets):
    return f"```python\n{json.dumps(sets)}\n```"


def credited(scorer, text, references):
    sets = scorer.credit(text, references).sets
    return [round(each.gain, 3) for each in sets], [text[each.start : each.end] for each in sets]


def test_each_set_has_its_gain_and_its_place_in_the_answer():
    scorer, text = Scorer(k=5), DRAFT + ANSWER
    gains, texts = credited(scorer, text, [HIT])
    assert gains == [0, 0.5, 0, 0, 0]
    assert texts == ['["BaO", "TiO2"]', '["TiO2", "BaCO3"]', '["BaO", "TiO2"]', "]", ""]
    first, _, third, *_ = scorer.credit(text, [HIT]).sets
    assert len(DRAFT) < first.start < third.start


@given(
    st.sampled_from(SCORERS),
    st.lists(st.sampled_from([HIT, NEAR, INVENTED, ["Ba(NO3)2", "TiO2"], ["?"]]), max_size=6),
)
def test_gains_add_up_to_the_reward_less_an_empty_lists(scorer, sets):
    credit = scorer.credit(fenced(sets), ROW)
    assert credit.reward == scorer.score(fenced(sets), ROW).reward
    empty = scorer.score(fenced([]), ROW).reward
    assert sum(each.gain for each in credit.sets) == pytest.approx(credit.reward - empty)
    for count in range(1, min(len(sets), 4)):
        so_far = sum(each.gain for each in credit.sets[:count])
        assert so_far == pytest.approx(scorer.score(fenced(sets[:count]), ROW).reward - empty)


def test_a_plugins_term_and_its_weight_decide_the_gains():
    scorer = Scorer(plugins=[Oxides], terms=[{"name": "oxides", "weight": -3}], k=3)
    assert credited(scorer, ANSWER, [HIT])[0] == [-3, 0, -3]


def test_one_terms_gains():
    sets = Scorer("precedent", k=3).credit(ANSWER, ROW, term="reciprocal_rank").sets
    assert [each.gain for each in sets] == [0, 0.5, 0]


def test_right_precursors_do_not_pay_for_an_invented_one_beside_them():
    scorer = Scorer("precedent", k=2)
    first, second = credited(scorer, fenced([NEAR, INVENTED]), ROW)[0]
    assert second < 0 < first and credited(scorer, fenced([INVENTED]), ROW)[0] == [0, 0]


def test_under_lab_a_gain_is_the_yield_and_a_failure_costs():
    sheet = [Reference(HIT, yield_fraction=0.4), Reference(NEAR, outcome="failed")]
    assert credited(Scorer("lab", k=2), ANSWER, sheet)[0] == [-0.033, 0.2]


def test_a_sets_conditions_are_part_of_it():
    recipe = '{"precursors": ["BaCO3", "TiO2"], "temperature_c": 900}'
    references = [Reference(HIT, conditions={"temperature_c": 900})]
    found = credited(Scorer("conditions", k=1), f"```json\n[{recipe}]\n```", references)
    assert found == ([2], [recipe])


@pytest.mark.parametrize("text", [DRAFT + "No idea.", DRAFT[:20]])
def test_a_reply_without_a_list_has_no_places(text):
    assert credited(Scorer(k=2), text, [HIT]) == ([0, 0], ["", ""])


@pytest.mark.parametrize("preset", ["paper", "lenient"])
@pytest.mark.parametrize("end", ["", f"<|im_end|>{ANSWER}"])
def test_a_later_remark_that_repeats_the_formulas_is_not_credited(preset, end):
    text = f'{ANSWER}\nOf these, "BaO", "TiO2" and "TiO2", "BaCO3" are usual: ```BaO```{end}'
    sets = Scorer(preset, k=3).credit(text, [HIT]).sets
    assert all(0 < each.start < each.end < len(ANSWER) for each in sets)


def test_sets_are_found_in_loose_text_too():
    text = "1. BaO + TiO2\n2. BaCO3 + TiO2\n"
    first, second = credited(Scorer("lenient", k=2), text, [HIT])[1]
    assert first.endswith("BaO + TiO2") and second.endswith("BaCO3 + TiO2")


def test_a_plugins_parser_may_give_no_places_but_no_wrong_ones():
    def scorer(*spans):
        return Scorer(plugins=[Lines], parser={"name": "lines", "options": {"spans": spans}}, k=2)

    assert credited(scorer(), "BaO TiO2\nBaCO3 TiO2", [HIT]) == ([0, 0.5], ["", ""])
    assert credited(scorer((0, 3)), "<think></think>BaO", [HIT])[1] == ["BaO", ""]
    for spans in ([(0, 99)], [(0, 1), (1, 2)]):
        with pytest.raises(PluginError, match="'lines' must give one span"):
            scorer(*spans).credit("BaO", [HIT])
