"""What the baseline tells someone who will fire its suggestions, or has sets of their own."""

from dataclasses import replace

import pytest

from synreason import Conditions, Reference, normalize
from synreason.cli.predict import print_suggestions
from synreason.rlef import Baseline, predict, prepare
from synreason.rlef.dataset.examples import Example
from synreason.rlef.dataset.splits import system_of


def example(target, *runs):
    made = tuple(dict.fromkeys(run.precursors for run in runs if run.succeeded))
    dois = (("10.1/a",),) * len(made)
    return Example(target, made, system_of(normalize(target)), (1,) * len(made), dois, runs)


def run(precursors, degrees=1200, gas="air", outcome="success"):
    return Reference(precursors.split(), outcome, conditions=Conditions(degrees, gas))


@pytest.fixture(scope="module")
def baseline():
    failure = run("BaCO3 TiO2", 600, outcome="failed")
    return Baseline(
        [
            example("BaTiO3", run("BaCO3 TiO2"), run("BaO2 TiO2"), failure),
            example("SrTiO3", run("SrCO3 TiO2")),
            example("Eu2Ti2O7", run("Eu2O3 TiO2")),
            example("SrVO3", run("SrCO3 V2O5")),
            example("LiCoO2", run("LiOH Co2O3", 800, "Ar")),
            example("PbTiO3", run("Pb(N3)2 TiO2")),
            example("PbZrO3", run("Pb(N3)2 ZrO2"), run("PbO ZrO2")),
        ]
    )


def test_assess_agrees_with_suggest(baseline):
    suggested = baseline.suggest("BaTiO3")
    assessed = baseline.assess("BaTiO3", [each.precursors for each in suggested])
    assert assessed == [replace(each, fault=None) for each in suggested]


def test_assess_takes_any_set(baseline):
    sets = [["O2Ti", "CO3Ba"], ["BaC7", "TiO2"], ["Xx"], []]
    respelt, invented, *unreadable = baseline.assess("BaTiO3", sets)
    assert respelt.probability > 0 == invented.probability
    assert (invented.precedents[0].dois, unreadable) == (("10.1/a",), [None, None])


def test_a_set_that_failed_is_marked_though_it_also_worked(baseline, capsys):
    suggested = baseline.suggest("BaTiO3")
    marks = {each.precursors: each.failed for each in suggested if each.failed}
    assert marks == {("BaCO3", "TiO2"): "failed at 600 °C"}
    print_suggestions("BaTiO3", suggested, ())
    assert "failed at 600 °C" in capsys.readouterr().out


def test_a_failure_is_marked_even_if_its_target_was_held_out(tmp_path):
    rows = ["SrTiO3,SrCO3 + TiO2,success,train", "BaZrO3,BaCO3 + ZrO2,success,train"]
    rows += ["BaTiO3,BaCO3 + TiO2,failed,test", "BaTiO3,BaO2 + TiO2,success,test"]
    (tmp_path / "lab.csv").write_text("\n".join(["target,precursors,outcome,split", *rows]))
    prepare(tmp_path / "data", sources=[tmp_path / "lab.csv"])
    first = predict("BaTiO3", data=tmp_path / "data")[0].suggestions[0]
    assert (first.precursors, first.failed) == (("BaCO3", "TiO2"), "failed")


def test_a_dangerous_set_says_so_and_never_leads(baseline):
    first, second, *_ = baseline.suggest("PbTiO3")
    assert (first.precursors, first.fault) == (("PbO", "TiO2"), None)
    assert "primary explosive" in second.fault
    assert baseline.suggest("PbTiO3", 1) == [first]


@pytest.mark.parametrize(
    ("recipe", "gas"),
    [
        ("EuTiO3 Eu2O3 TiO2", "reducing"),
        ("EuTiO3 EuO TiO2", "inert"),
        ("SrVO3 SrCO3 V2O5", "reducing"),
        ("LiCoO2 LiOH Co2O3", "inert"),
        ("LiCoO2 Li2CO3 CoO", "air"),
        ("SrTiO3 SrCO3 TiO2", "air"),
        ("SrAl2O4:2%Eu2+ SrCO3 Al2O3 Eu2O3", "reducing"),
        ("SrTiO3:Eu3+ SrCO3 TiO2 Eu2O3", "air"),
        ("Li3OCl Li2O LiCl", "inert"),
    ],
)
def test_the_atmosphere_agrees_with_the_reaction(baseline, recipe, gas):
    target, *precursors = recipe.split()
    assert baseline.conditions(target, precursors).atmosphere == gas


@pytest.mark.parametrize("target", ["CH3NH3PbI3", "BaTiS3", "BaHfO3", "BaTiO(C2O4)2", "NH4VO3"])
def test_a_target_unlike_any_gets_no_temperature(baseline, target):
    assert baseline.conditions(target).temperature_c is None
    assert baseline.conditions("Ba0.5Sr0.5TiO3").temperature_c


def test_a_reply_without_a_temperature_is_still_read(dataset_dir):
    hybrid, titanate = predict(["CH3NH3PbI3", "EuTiO3"], data=dataset_dir, prompt="conditions")
    assert len(hybrid.sets) == len(hybrid.conditions) > 0
    assert {each.temperature_c for each in hybrid.conditions} == {None}
    assert titanate.conditions[0].atmosphere == "reducing"
    assert titanate.conditions[0].temperature_c > 1000
