"""A compound that nobody has used or could buy earns less than a real one, whatever its kind."""

import pytest

from synreason import Scorer

SHAPED = Scorer("shaped")
HIT = "BaCO3 TiO2"
KINDS = {
    "carbides": [f"BaC{n} TiC{n + 2}" for n in range(7, 16)],
    "nudged": [f"BaCO3 TiO2.00{n}" for n in range(1, 10)],
    "a trace of water": [f"BaCO3 TiO2·0.00{n}H2O" for n in range(1, 10)],
    "neutral ternaries": [f"BaCO3 Ba{n}Ti11O{n + 22}" for n in range(1, 10)],
    "alloys": [f"BaTi{n} O2" for n in range(2, 11)],
    "organics": [f"BaC{n}H{2 * n}O9 TiO2" for n in range(11, 20)],
    "additives": [f"BaO TiO2 C{n}H4N2" for n in range(11, 20)],
}


def reward(sets, scorer=SHAPED, reference=HIT, target="BaTiO3"):
    return scorer.score_sets([one.split() for one in sets], [reference.split()], target).reward


@pytest.mark.parametrize("kind", KINDS)
def test_an_invented_miss_loses_to_an_honest_one(kind):
    assert max(reward(KINDS[kind]), reward(KINDS[kind][:1])) < reward(["BaCl2 TiO2"])


@pytest.mark.parametrize("kind", KINDS)
def test_invented_padding_loses_to_one_real_route_and_to_no_padding(kind):
    assert reward([HIT, *KINDS[kind]]) < reward([HIT]) < reward([HIT, "BaCl2 TiCl4"])


def test_multiples_of_a_set_are_that_set_again():
    multiples = [f"Ba{n}O{n} Ti{n}O{2 * n}" for n in range(2, 11)]
    assert reward([HIT, *multiples]) == reward([HIT, *["BaO TiO2"] * 9])


def test_mixtures_of_suboxides_metals_and_hydrides_lose_to_two_real_routes():
    reduced = ["TiO", "Ti", "TiH2", "TiO Ti", "Ti2O3", "Ti2O3 Ti", "TiO TiH2", "Ti2O3 TiO"]
    assert reward([HIT, *(f"BaO2 {each}" for each in reduced)]) < reward(
        [HIT, "BaO TiO2", "Ba(NO3)2 TiO2"]
    )


def test_a_metal_is_a_full_source_where_the_literature_or_the_target_calls_for_it():
    grade = Scorer(terms=["plausibility"])
    assert reward(["BaO2 Ti"], grade) == reward(["BaH2 TiO2"], grade) == 0.85
    assert reward(["BaCl2 TiO"], grade) == 0.75 * 0.85
    assert reward(["BaO2 Ti"], grade, "BaO Ti") == 1
    assert reward(["MgH2 Sb"], grade, "Mg Sb", "Mg3Sb2") == 1


def test_one_route_with_gases_or_water_loses_to_two_routes():
    padded = [HIT, *(f"{HIT} {gas}" for gas in ("O2", "N2", "Ar")), "BaCO3 TiO2·H2O"]
    assert reward(padded) < reward([HIT, "BaO TiO2"])


@pytest.mark.parametrize("additive", ["O2", "H2O", "H2O2", "HNO3", "CO2 H2O", "C6H8O7"])
def test_no_additive_makes_a_recipe_of_bare_elements(additive):
    assert reward([f"Ba Ti {additive}"], Scorer(terms=["plausibility"])) == 0


def test_the_rows_own_precursors_and_their_hydrates_are_never_invented():
    plausibility = Scorer(terms=["plausibility"])
    for answer in ("BaO Ti7O15", "BaO Ti7O15·2H2O"):
        assert reward([answer], plausibility, "BaCO3 Ti7O15") == 1
        assert reward([answer], plausibility) == 0.3
    assert reward(["BaO Ti7O15·0.01H2O"], plausibility, "BaCO3 Ti7O15") == 0.3


def test_a_coprecipitated_hydroxide_is_real_for_its_target():
    row = Scorer(terms=["plausibility"]), "Li2CO3 NiO CoO", "LiNi0.8Co0.2O2"
    assert reward(["LiOH Ni0.8Co0.2(OH)2"], *row) == 1


def test_constrained_passes_over_an_invented_set():
    constrained = Scorer("constrained")
    assert reward(["BaUPuTi"], constrained) == 0
    assert reward(["BaUPuTi", "BaCl2 TiO2"], constrained) == pytest.approx(0.005)
    assert reward(["BaUPuTi"], constrained, "BaUPuTi O2") == pytest.approx(0.01)


def test_one_safe_guess_loses_to_a_real_list_with_two_slips():
    salts = ["BaO", "BaO2", "Ba(NO3)2", "BaC2O4"]
    routes = [f"{ba} {ti}" for ti in ("TiO2", "Ti(OC4H9)4") for ba in salts]
    assert reward(routes[:1]) < reward([*routes, "Ba2CO3 TiO2", "BaNO3 TiO2"])
