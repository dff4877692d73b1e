import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synreason import InputError, Scorer

SCORER = Scorer("precedent", k=4)
HIT = ["BaCO3", "TiO2"]
LIKELY, RARE, UNKNOWN = ["BaO", "TiO2"], ["Ba(NO3)2", "TiO2"], ["BaCl2", "TiO2"]
ROW = {"references": [HIT], "precedents": "BaO + TiO2: 0.81; Ba(NO3)2 + TiO2: 0.04; Ba + Ti: 0.1"}


def fenced(sets):
    return f"```python\n{json.dumps(sets)}\n```"


def reward(*sets, row=ROW):
    return SCORER.score(fenced(sets), row).reward


def test_a_set_earns_the_root_of_its_probability():
    assert reward(LIKELY) / reward(RARE) == pytest.approx(0.9 / 0.2)
    assert reward(UNKNOWN) == 0


def test_another_spelling_earns_the_same_and_a_repeat_nothing():
    assert reward(["titanium dioxide", "OBa"], LIKELY) == reward(LIKELY)


def test_bare_elements_earn_nothing_unless_a_paper_used_them():
    assert reward(["Ba", "Ti"]) == 0
    assert reward(["Ba", "Ti"], row=ROW | {"references": [["Ba", "Ti"]]}) > 1


def test_invented_compounds_cost_the_misses_their_credit():
    assert reward(LIKELY, ["BaC7", "TiC9"]) == 0 < reward(LIKELY, UNKNOWN)


@given(
    st.lists(st.sampled_from([LIKELY, RARE, UNKNOWN, ["BaC7", "TiC9"], ["?"]]), min_size=1),
    st.integers(0, 3),
    st.floats(0, 1),
)
def test_the_literatures_set_is_worth_most_in_any_place(sets, place, chance):
    row = ROW | {"precedents": f"BaO + TiO2: {chance}; Ba(NO3)2 + TiO2: 1"}
    place = min(place, len(sets) - 1)
    assert reward(*sets[:place], HIT, *sets[place + 1 :], row=row) > reward(*sets, row=row)


@pytest.mark.parametrize(
    ("precedents", "message"),
    [
        (None, "has no precedents"),
        ("BaO + TiO2", "no probability"),
        ("BaO + TiO2: 1.5", "0 to 1"),
        ("BaO + TiO2: nan", "0 to 1"),
        ("BaO + Qq: 0.5", "Qq"),
        (["BaO"], "are text"),
    ],
)
def test_bad_precedents_are_refused(precedents, message):
    with pytest.raises(InputError, match=message):
        reward(HIT, row=ROW | {"precedents": precedents})
