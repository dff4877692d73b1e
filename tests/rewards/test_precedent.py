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


def term(name, *sets, row=ROW):
    return SCORER.score(fenced(sets), row).components[name]


def test_a_set_earns_the_root_of_its_probability():
    assert term("precedent", LIKELY) / term("precedent", RARE) == pytest.approx(0.9 / 0.2)
    assert term("precedent", UNKNOWN) == 0


def test_another_spelling_earns_the_same_and_a_repeat_nothing():
    assert reward(["titanium dioxide", "OBa"], LIKELY) == reward(LIKELY)


def test_bare_elements_earn_nothing_unless_a_paper_used_them():
    assert reward(["Ba", "Ti"]) == 0
    assert reward(["Ba", "Ti"], row=ROW | {"references": [["Ba", "Ti"]]}) > 1


def test_invented_compounds_cost_the_misses_their_credit():
    assert term("precedent", LIKELY, ["BaC7", "TiC9"]) == 0 < term("precedent", LIKELY, UNKNOWN)


def test_overlap_pays_each_rise_over_its_place_and_a_hit_the_rest():
    # Half of a Jaccard index of 1/3, then of 2/3.
    wider = [*HIT, "NaCl"]
    assert term("overlap", LIKELY, RARE, wider) == pytest.approx(1 / 6 + 1 / 6 / 3)
    assert term("overlap", LIKELY, HIT) + 1 / 2 == pytest.approx(1 / 6 + 5 / 6 / 2)
    assert term("overlap", ["Ba", "Se"], row=ROW | {"references": [["BaO", "Se"]]}) == 0
    assert term("overlap", HIT, wider) == term("overlap", ["BaC7", "TiO2"]) == 0


def test_variety_pays_only_for_new_routes_to_the_references_elements():
    assert term("variety", UNKNOWN) * 4 == term("variety", RARE) == term("variety", HIT) > 0
    assert term("variety", HIT, LIKELY, RARE) > term("variety", HIT, LIKELY, LIKELY)
    padding = [*LIKELY, "O2"], ["BaO·8H2O", "TiO2"], ["SrO", "TiO2"], ["Ba", "Ti"], [*HIT, "BaO"]
    for extra in (*padding, ["BaO2", "Ti", "Cl2"], ["BaO", "TiO"]):
        assert term("variety", LIKELY, extra) == term("variety", LIKELY) > 0


@pytest.mark.parametrize("invented", [["BaC7", "TiO2"], ["?"]])
def test_an_invented_set_is_charged_but_a_list_is_never_worse_than_none(invented):
    assert reward(HIT) == reward(HIT, invented) < reward(HIT, UNKNOWN, invented)
    assert reward(HIT, UNKNOWN, invented) < reward(HIT, UNKNOWN)
    assert reward(invented, invented, invented, UNKNOWN) >= reward(invented) == reward() == 0


def test_a_set_that_the_literature_vouches_for_is_no_invention():
    assert term("invention", HIT, ["BaC7", "TiO2"], row=ROW | {"precedents": "BaC7 + TiO2: 1"}) == 0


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
