import json
import random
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


def chemistry_faults(result):
    """Whether a reagent is known, or safe, is no matter of its equation."""
    return {k: v for k, v in result.faults.items() if k not in ("hazards", "known_reagents")}


def assert_conserved(equation):
    assert min([*equation.reactants.values(), *equation.by_products.values()]) > 0
    left_over = surplus_of(equation.reactants, equation.by_products)
    assert {s: n for s, n in left_over.items() if n} == equation.target.elements


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['family']}:{case['target']}")
def test_cases(case):
    result = verify(case["target"], case["precursors"])
    assert chemistry_faults(result) == {}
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
    assert not chemistry_faults(verify(target, [*precursors, "H2"]))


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


@pytest.mark.parametrize(
    "text",
    [
        "Na2O NaCl H2O",
        "BaTiO3 BaCl2 TiO2",
        "BaTiO3 BaCl2·2H2O TiO2",
        "BaTiO3 BaCl2·2H2O TiO2 H2O2",
        "SrFeO3 SrCO3 FeCl3·6H2O",
        "Ag2O AgCl H2O",
        "CaO CaF2 H2O",
        "CaCO3 CaCl2 CO2 H2O",
        "Na2S NaCl H2S",
        "ZnO ZnSO4·7H2O",
        "BaCl2 BaSO4 HCl",
        "TiO2 TiCl4",
        "LaMnO3 La2O3 KMnO4",
    ],
)
def test_no_acid_leaves_what_would_hold_it(text):
    target, *precursors = text.split()
    assert {"foreign_elements", "balanced"} <= verify(target, precursors).faults.keys()


@pytest.mark.parametrize("text", ["AgCl AgNO3 HCl", "TiO2 TiCl4 H2O", "MnO2 KMnO4 MnSO4"])
def test_the_rewards_allow_no_acid(text):
    target, *precursors = text.split()
    assert Scorer(terms=["balanced"]).score_sets([precursors], [], target).reward == 0


def test_ammonia_precipitates_a_dopant_of_another_charge():
    equation = balance("Zn(NO3)2 + Al(NO3)3 + NH4OH", "Zn0.98Al0.02O")
    assert moles(equation.reactants)["NH4OH"] == 2.02 and not equation.placeholders


def test_permanganate_oxidises_peroxide():
    equation = balance("KMnO4 + H2O2", "MnO2")
    assert str(equation) == "KMnO4 + 1.5 H2O2 -> MnO2 + KOH + H2O + 1.5 O2"


@pytest.mark.parametrize(
    ("text", "placeholders"),
    [
        ("K0.5Na0.5NbO3 NbCl5 KOH NaOH", "KOH NaOH"),
        ("ZnO ZnCl2 NaOH NH4OH", "NaOH NH4OH"),
        ("NaFeO2 FeCl3 NaOH NH4OH", "NaOH NH4OH"),
        ("LiFePO4 LiH2PO4 Fe2O3 C H2C2O4", "C H2C2O4"),
        ("SiC SiO2 C C12H22O11", "C C12H22O11"),
        ("Fe Fe2O3 H2 CO", "CO"),
        ("ZnS ZnO S H2S", "H2S"),
        ("LiCoO2 Li2CO3 LiNO3 Co3O4", "Li2CO3 LiNO3"),
        ("Fe3O4 Fe Fe2O3 C", "Fe Fe2O3 C"),
        ("MnO2 MnSO4 K2S2O8 KClO3", "K2S2O8 KClO3"),
        ("MnO2 KMnO4 MnSO4 HNO3", "HNO3"),
        ("MnO2 KMnO4 HCl", "HCl"),
        ("V6O13 NaVO3 VOSO4", "NaVO3 VOSO4"),
        ("TiO2 TiCl4 C2H5OH", "C2H5OH"),
        ("LaFeO3 La(NO3)3 Fe(NO3)3 C6H8O7 NH3", "C6H8O7 NH3"),
        ("LaFeO3 LaCl3 FeCl3 C6H8O7 NH4OH", "C6H8O7 NH4OH"),
        ("BiFeO3 Bi(NO3)3 Fe(NO3)3 HNO3 NH4OH", "HNO3 NH4OH"),
        ("LiCoO2 LiNO3 Co(NO3)2 NH3", "NH3"),
        ("BaFe12O19 Ba(NO3)2 Fe(NO3)3 NH4OH", "NH4OH"),
        ("Ni(OH)2 NiSO4 NaOH NH3", "NH3"),
        ("MoS2 Na2MoO4·2H2O CS(NH2)2", "CS(NH2)2"),
        ("WS2 Na2WO4 CH3CSNH2", "CH3CSNH2 H2O"),
        ("SiO2 Si(OC2H5)4 NH3", "NH3"),
    ],
)
def test_what_no_rule_decides_is_a_placeholder(text, placeholders):
    target, *precursors = text.split()
    equation = balance(precursors, target)
    assert equation.placeholders == set(map(normalize, placeholders.split()))
    assert equation == balance(precursors[::-1], target)


@pytest.mark.parametrize(
    ("text", "weighed"),
    [
        ("PbMg0.33Nb0.67O3 PbO MgNb2O6", "PbMg1/3Nb2/3O3"),
        ("PbZn0.333Nb0.667O3 PbO ZnNb2O6", "PbZn1/3Nb2/3O3"),
        ("Na0.67Ni0.33Mn0.67O2 Na2CO3 Ni1/3Mn2/3(OH)2", "Na0.67Ni1/3Mn2/3O2"),
        ("Na2/3Ni1/3Mn2/3O2 Na2CO3 Ni0.33Mn0.67(OH)2", "Na2/3Ni0.33Mn0.67O2"),
        ("PbMg0.167Nb0.333Ti0.5O3 PbO MgNb2O6 TiO2", "PbMg1/6Nb1/3Ti0.5O3"),
        ("PbMg0.23Nb0.47Ti0.3O3 PbO MgNb2O6 TiO2", "PbMg7/30Nb7/15Ti0.3O3"),
        ("Pb(Mg0.33Nb0.67)0.9Ti0.1O3 PbO MgNb2O6 TiO2", "PbMg0.3Nb0.6Ti0.1O3"),
        ("PbMg0.17Zn0.17Nb0.67O3 PbO MgNb2O6 ZnNb2O6", "PbMg1/6Zn1/6Nb2/3O3"),
        ("LiNi0.14Mn0.86O2 Li2CO3 Ni1/7Mn6/7CO3", "LiNi1/7Mn6/7O2"),
        ("LiNi0.34Co0.33Mn0.33O2 LiOH Ni1/3Co1/3Mn1/3(OH)2", "LiNi1/3Co1/3Mn1/3O2"),
        ("PbMg0.30Nb0.70O3 PbO MgNb2O6", None),
        ("PbMg0.34Nb0.66O3 PbO MgNb2O6", None),
        ("Li1.02Mn2O4 LiMn2O4", None),
        ("Li1.005Mn2O4 LiMn2O4", None),
    ],
)
def test_rounded_amounts_fit_a_ready_made_precursor(text, weighed, caplog):
    target, *precursors = text.split()
    result = verify(target, precursors)
    reward = Scorer(terms=["balanced"]).score_sets([precursors], [], target).reward
    assert result.checks["balanced"].passed == bool(reward) == bool(weighed)
    assert balance(precursors, target) == result.equation
    if weighed:
        assert_conserved(result.equation)
        assert f"weighed as {weighed}" in result.warning
        assert f"weighed as {weighed}" in caplog.text


def test_every_equation_conserves_every_element():
    shelf = """KMnO4 K2Cr2O7 (NH4)2S2O8 NaClO3 NaClO H2O2 Br2 H2O HCl HF HNO3 H2SO4 H3PO4 H2S NH4F
    NH3 NaOH LiOH Na2S Na2SO3 NaBH4 CaH2 Mg Zn Al S Se C H2 C2H5OH CO(NH2)2 H2C2O4""".split()
    sources = """MnSO4 MnCl2·4H2O Mn(NO3)2 Mn(CH3COO)2 MnO2 Mn2O3 MnF3 MnS KMnO4""".split()
    targets = "MnO2 MnOOH Mn3O4 LiMn2O4 Na0.33MnO2 Mn MnS Mn2OS MnF2 MnOCl MnPO4 MnSe".split()
    labels = [""] * 9 + [" (flux)", " (solvent)", " (mineraliser)", " (reductant)"]
    chance, count = random.Random(0), 0
    for _ in range(800):
        others = [
            each + chance.choice(labels) for each in chance.sample(shelf, chance.randint(1, 3))
        ]
        precursors = chance.sample(sources, chance.choice([1, 1, 2])) + others
        target = chance.choice(targets)
        result = verify(target, precursors, inert=chance.random() < 0.2)
        assert result.checks["balanced"].passed == bool(result.equation)
        if result.equation:
            count += 1
            assert_conserved(result.equation)
            assert result.checks["foreign_elements"].passed, (target, precursors)
    assert count > 100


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
