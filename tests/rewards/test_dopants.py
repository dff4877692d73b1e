"""The checks and the grade on doped targets. Model-written cases."""

import pickle

import pytest

from synreason import Scorer, normalize, verify
from synreason.chemistry.reagents import is_mistyped_reagent

CHECKS = ["coverage", "foreign_elements", "balanced", "non_degenerate"]
SCORER = Scorer(terms=[*CHECKS, "plausibility"])


@pytest.mark.parametrize(
    ("target", "precursors", "failed"),
    [
        ("Y3Al5O12:Ce", "Y2O3 Al2O3 CeO2", ""),
        ("Y2O3:Eu3+", "Y2O3 Eu2O3", ""),
        ("CaF2:Eu", "CaF2 EuF3", ""),
        ("NaYF4:Yb,Er", "NaF YF3 YbF3 ErF3", ""),
        ("CaWO4:0.05Eu", "CaCO3 WO3 Eu2O3", ""),
        ("Y3Al5O12:Ce", "Y2O3 Al2O3", "coverage balanced"),
        ("SrAl2O4:Eu,Dy", "SrCO3 Al2O3 Eu2O3", "coverage balanced"),
        ("Y3Al5O12:Ce", "Y2O3 Al2O3 CeO2 Eu2O3", "foreign_elements balanced"),
        ("Y3Al5O12:Ce", "Y2O3 Al2O3 CeCl3", "foreign_elements balanced"),
        ("Y3Al5O12", "Y2O3 Al2O3 CeO2", "foreign_elements balanced"),
        ("Ba2TiO4:Eu", "BaTiO3 TiO2 Eu2O3", "balanced"),
    ],
)
def test_the_checks_want_the_dopant_and_no_other(target, precursors, failed):
    components = SCORER.score_sets([precursors.split()], [["Xe"]], target).components
    assert [name for name in CHECKS if not components[name]] == failed.split()
    assert (components["plausibility"] == 1) == (not failed)
    verified = verify(target, precursors.split())
    assert verified.passed == (not failed)
    assert ("coverage" in verified.faults) == ("coverage" in failed)


def test_a_constraint_wants_the_dopant():
    scorer = Scorer(constraints=["coverage"])
    attempt = scorer.attempt_sets([["ZnCO3"], ["ZnCO3", "Al2O3"]], [["Xe"]], "ZnO:Al")
    assert [each.problem for each in attempt.candidates] == [
        "fails coverage: no source of Al",
        None,
    ]
    assert (attempt.target, str(attempt.material)) == (normalize("ZnO"), "ZnO:Al")


def test_a_material_is_its_host_and_its_dopants():
    same = ["SrAl2O4:Eu2+, Dy3+", "Al2SrO4:Dy,Eu", "Eu/Dy:SrAl2O4"]
    others = ["SrAl2O4", "SrAl2O4:Eu", "SrAl2O4:0.01Eu,Dy", "SrAl2O4:0.02Eu,Dy", "CaAl2O4:Eu,Dy"]
    materials = [SCORER.read_target(text).material for text in (*same, *others)]
    assert len(set(materials[: len(same)])) == 1
    assert len(set(materials)) == 1 + len(others)
    assert pickle.loads(pickle.dumps(materials)) == materials


@pytest.mark.parametrize(
    "text", ["LiCO3", "Ba2CO3", "KCO3", "Gd(NO3)2·6H2O", "Ca(NO3)", "Al2O2", "(NH4)2PO4", "SrCl"]
)
def test_a_reagent_with_a_wrong_amount_is_a_typo(text):
    assert is_mistyped_reagent(normalize(text))


@pytest.mark.parametrize(
    "text", ["Li2CO3", "Pr6O11", "SiO", "RuO4", "Ca2N", "K2FeO4", "Na2O1.14", "Ba2CaCu2O8"]
)
def test_a_real_compound_is_no_typo(text):
    assert not is_mistyped_reagent(normalize(text))
