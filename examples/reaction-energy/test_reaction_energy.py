import pytest
from synreason_reaction_energy import NoFumes, ReactionEnergy

from synreason import PluginError, Scorer, verify
from synreason.testing import check_reward

KNOWN = {"BaO": -548, "BaCO3": -1213, "TiO2": -944}


def options(heat=-168, precursors=("BaO", "TiO2")):
    return {"known": KNOWN, "measured": {"BaTiO3": (precursors, heat)}}


def scorer(**changes):
    energies = {"name": "reaction_energy", "options": options(**changes)}
    check = {"name": "thermodynamics", "options": {"energies": energies}}
    return Scorer("shaped", constraints=["no_fumes", check])


def test_keeps_the_rules_of_a_check():
    check_reward(NoFumes(), examples=30)


def test_a_heat_of_reaction_gives_a_formation_energy():
    assert ReactionEnergy(**options())()["BaTiO3"] == pytest.approx(-1660 / 96.485 / 5)


@pytest.mark.parametrize(
    ("source", "heat", "verdict"),
    [("BaO", -168, "pass"), ("BaCO3", -168, "pass"), ("BaO", 300, "fail"), ("BaO2", 0, "unknown")],
)
def test_the_verdict_follows_the_energies(source, heat, verdict):
    result = verify("BaTiO3", [source, "TiO2"], energies=ReactionEnergy(**options(heat)))
    assert result.energy.verdict == verdict


@pytest.mark.parametrize(
    ("source", "problem"),
    [("BaCO3", None), ("BaO2", None), ("Ba(NO3)2", "fails no_fumes: gives off NO2")],
)
def test_only_a_failing_set_is_blanked(source, problem):
    attempt = scorer().attempt(f'```\n[["{source}", "TiO2"]]\n```', [["BaO", "TiO2"]], "BaTiO3")
    assert attempt.candidates[0].problem == problem


def test_a_steeper_reaction_earns_no_more():
    miss = [["BaCO3", "TiO2"]], [["BaO", "TiO2"]], "BaTiO3"
    assert scorer(heat=-400).score_sets(*miss) == scorer().score_sets(*miss)


def test_the_literature_outranks_the_checks():
    nitrate = [["Ba(NO3)2", "TiO2"]]
    assert scorer(heat=300).score_sets(nitrate, nitrate, "BaTiO3").rank == 1


def test_the_fingerprint_follows_the_numbers():
    assert scorer().fingerprint == scorer().fingerprint != scorer(heat=-170).fingerprint


@pytest.mark.parametrize("precursors", [("BaCO3", "TiO2"), ("BaO", "Ti2O3")])
def test_a_heat_must_be_between_known_solids(precursors):
    with pytest.raises(PluginError, match="not a sum of known solids"):
        scorer(precursors=precursors)
