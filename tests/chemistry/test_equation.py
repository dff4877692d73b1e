import json
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synreason import InputError, Scorer, balance, normalize, verify
from synreason.chemistry.by_products import NEEDS_OXYGEN, NO_REDUCTANT, OXYGEN, surplus_of
from synreason.chemistry.elements import ALKALI_METALS
from synreason.chemistry.sources import VOLATILE_ELEMENTS

LINES = (Path(__file__).parents[1] / "cases" / "equations.jsonl").read_text("utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]


def moles(side):
    return {str(formula): float(amount) for formula, amount in side.items()}


def assert_conserved(equation):
    assert min([*equation.reactants.values(), *equation.by_products.values()]) > 0
    left_over = surplus_of(equation.reactants, equation.by_products)
    assert {s: n for s, n in left_over.items() if n} == equation.target.elements


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['family']}:{case['target']}")
def test_cases(case):
    result = verify(case["target"], case["precursors"])
    assert result.faults == {}
    for equation in (result.equation, balance(case["precursors"][::-1], case["target"])):
        assert_conserved(equation)
        assert moles(equation.reactants) == pytest.approx(case["moles"], abs=1e-4)
        assert not equation.placeholders
        assert OXYGEN not in equation.by_products or "NO2" in moles(equation.by_products)
        for name, amount in case.get("by_products", {}).items():
            assert equation.by_products[normalize(name)] == pytest.approx(amount, abs=1e-4)


@pytest.mark.parametrize("text", ["Mg3Sb2 MgO Sb", "TiN TiO2 N2", "NiFe NiO Fe2O3", "KCl KClO3"])
def test_an_oxygen_free_target_needs_a_reductant(text):
    target, *precursors = text.split()
    assert balance(precursors, target) is None
    assert verify(target, precursors).faults == {"balanced": NO_REDUCTANT}
    assert Scorer(terms=["balanced"]).score_sets([precursors], [], target).reward == 0
    assert verify(target, [*precursors, "H2"]).passed


def test_heat_alone_frees_a_noble_metal():
    assert str(balance(["Ag2O"], "Ag")) == "0.5 Ag2O -> Ag + 0.25 O2"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("YMnO3 Mn2O3 YCl3 Li2CO3", "1.5 Li2CO3 -> YMnO3 + 3 LiCl + 1.5 CO2"),
        ("BaTiO3 BaCO3 TiO2 LiCl", "BaCO3 + TiO2 -> BaTiO3 + CO2"),
        ("CoO LiCoO2", "LiCoO2 -> CoO + 0.5 Li2O + 0.25 O2"),
    ],
)
def test_an_alkali_that_may_leave_is_still_no_gas(text, expected):
    target, *precursors = text.split()
    assert str(verify(target, precursors, volatile="Li,Cl").equation).endswith(expected)


def test_an_alkali_with_no_partner_has_no_equation():
    assert "alkali" in verify("Si", ["NaSi"], volatile="Na").faults["balanced"]


@pytest.mark.parametrize(
    "text",
    [
        "BaTiO3 BaCO3 TiO2 NaCl",
        "BaTiO3 BaCO3 TiO2 Na2CO3",
        "BaTiO3 BaCO3 TiO2 NH4Cl Li2CO3",
        "BaTiO3 Ba(NO3)2 TiO2 NaNO3",
        "LiCoO2 LiCl Co3O4",
        "Y2O3 YF3 CaO",
        "ZnO ZnSO4 BaO",
        "ZnO ZnS Na2CO3",
        "Mg2SiO4 Na2SiO3 MgCl2",
    ],
)
def test_what_forms_no_soluble_salt_stays_foreign(text):
    target, *precursors = text.split()
    assert {"foreign_elements", "balanced"} <= verify(target, precursors).faults.keys()


def test_the_rewards_allow_no_salt():
    scorer = Scorer(terms=["foreign_elements"])
    assert scorer.score_sets([["Mn2O3", "YCl3", "Li2CO3"]], [], "YMnO3").reward == 0


def test_a_flux_comes_out_as_it_went_in():
    named = balance("BaCO3 + TiO2", "BaTiO3", flux="NaCl + KCl", ratio={"NaCl": 2})
    assert str(named) == "BaCO3 + TiO2 + 2 NaCl + KCl -> BaTiO3 + CO2 + 2 NaCl + KCl"
    assert named.placeholders == {normalize("KCl")}
    labelled = balance(["YCl3", "LiMnO2", "Li2O", "LiCl (flux)"], "YMnO3")
    assert moles(labelled.by_products) == {"LiCl": 4}


@pytest.mark.parametrize(("ratio", "expected"), [(2, 2), ("1.5/metal", 3), ("0,5", 0.5)])
def test_a_fuel_takes_a_fixed_ratio(ratio, expected):
    equation = balance("Ba(NO3)2 + TiO2 + citric acid", "BaTiO3", ratio={"C6H8O7": ratio})
    assert equation.reactants[normalize("C6H8O7")] == expected
    assert not equation.adjustable
    assert_conserved(equation)


@pytest.mark.parametrize(
    ("text", "ratio", "fault"),
    [
        ("SiC SiO2 C", {"C": 0.5}, "too little C"),
        ("SiC SiO2 C", {"C": 1}, NO_REDUCTANT),
        ("BaTiO3 BaCO3 TiO2", {"TiO2": 2}, "the target sets the amount of TiO2"),
    ],
)
def test_a_ratio_that_cannot_hold(text, ratio, fault):
    target, *precursors = text.split()
    assert fault in verify(target, precursors, ratio=ratio).faults["balanced"]


def test_an_option_must_name_a_precursor():
    with pytest.raises(InputError, match="ratio: C6H8O7 is not among"):
        balance("BaCO3 + TiO2", "BaTiO3", ratio={"C6H8O7": 1})


def test_without_air_a_fuel_reduces_or_chars():
    reduced = balance("Li2CO3 + FePO4 + C6H12O6", "LiFePO4", inert=True)
    assert reduced.reactants[normalize("C6H12O6")] == Fraction(1, 24)
    coated = balance("LiH2PO4 + FeC2O4 + C6H12O6", "LiFePO4", inert=True, ratio={"C6H12O6": 0.1})
    assert moles(coated.by_products) == pytest.approx({"H2O": 1.6, "CO2": 0.4, "CO": 2.2})


@pytest.mark.parametrize("text", ["LiCoO2 Li2CO3 Co3O4", "ZnO Zn H2O", "Fe2O3 FeC2O4 C6H8O7"])
def test_without_air_nothing_is_oxidised(text):
    target, *precursors = text.split()
    assert verify(target, precursors, inert=True).faults == {"balanced": NEEDS_OXYGEN}


SHELF = """Li2CO3 NaOH Na2S Li3N NaN3 NaCl KNO3 MgCl2 CaO Mg FeCl3 FeSO4·7H2O Fe(NO3)3 Fe2O3 Fe
Fe(CH3COO)2 NaFeO2 FeS2 NH3 NH4Cl NH4OH (NH4)2SO4 HCl HNO3 H2O H2O2 H2 C S H2S H2C2O4 C6H8O7 N2 O2
CO(NH2)2 FeC2O4 NH4NO3 (NH4)2Fe(SO4)2""".split()
TARGETS = "Fe3O4 Fe2O3 NaFeO2 FeOCl FeS Fe2N Fe3C Fe FeCO3 LiFeO2 MgFe2O4 FeSO4 FeOOH".split()


@given(
    st.sampled_from(TARGETS),
    st.sampled_from([each for each in SHELF if "Fe" in each]),
    st.lists(st.sampled_from(SHELF), max_size=3),
    st.sets(st.sampled_from(["Na", "Li", "Cl", "S"]), max_size=2),
    st.booleans(),
)
def test_any_equation_is_sound(target, source, others, volatile, inert):
    equation = balance([source, *others], target, VOLATILE_ELEMENTS | volatile, inert=inert)
    if equation:
        assert_conserved(equation)
        assert "O" in target or OXYGEN not in equation.by_products
        assert not (inert and OXYGEN in equation.reactants)
        assert not any(each.elements.keys() <= ALKALI_METALS for each in equation.by_products)
