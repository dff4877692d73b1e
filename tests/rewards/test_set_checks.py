import pytest

from synreason import Scorer, normalize
from synreason.errors import ConfigError
from synreason.rewards.checks import ForeignElements, NonDegenerate


def judge(check, text):
    target, *precursors = map(normalize, text.split())
    return check.verdict(frozenset(precursors), target)


def test_foreign_elements_are_named():
    assert judge(ForeignElements(), "BaTiO3 Ba(NO3)2 Ti(OC4H9)4 Ar").passed
    verdict = judge(ForeignElements(), "BaTiO3 BaCl2 TiO2 Na2CO3")
    assert verdict == (False, "Cl, Na would stay in the product")


def test_volatile_elements_are_an_option():
    assert judge(ForeignElements(volatile=["O", "Cl"]), "BaTiO3 BaCl2 TiO2").passed
    with pytest.raises(ConfigError, match="'CL' is not an element"):
        Scorer(terms=[{"name": "foreign_elements", "options": {"volatile": ["CL"]}}])


@pytest.mark.parametrize(
    "text",
    ["BaTiO3 BaCO3 TiO2", "LaFeAsO La As Fe Fe2O3", "Fe3O4 Fe2O3", "SiC SiO2 C N2", "ZnO Zn(OH)2"],
)
def test_recipes_are_not_degenerate(text):
    assert judge(NonDegenerate(), text).passed


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("BaTiO3 BaTiO3", "the target is its own precursor"),
        ("BaTiO3 Ti2Ba2O6 O2", "the target is its own precursor"),
        ("La0.5Sr0.5MnO3 LaSrMn2O6", "the target is its own precursor"),
        ("BaTiO3 BaCO3 BaO TiO2 TiO", "4 precursors for 2 elements"),
        ("Co3O4 CoO Co2O3 CoCO3", "3 precursors for 1 element"),
        ("BaTiO3 BaCO3 TiO2 O2 H2O N2 C", "4 gases, solvents or fuels"),
    ],
)
def test_degenerate_sets(text, reason):
    assert judge(NonDegenerate(), text) == (False, reason)


@pytest.mark.parametrize("name", ["foreign_elements", "charge", "balanced", "non_degenerate"])
def test_checks_need_no_references(name):
    sets = [["BaCO3", "TiO2"], ["BaTiO3", "LiCO3"]]
    assert Scorer(terms=[name]).score_sets(sets, [], "BaTiO3").reward == 0.5
