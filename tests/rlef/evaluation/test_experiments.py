import json

import pytest

from synreason import Scorer
from synreason.rlef import Baseline, evaluate, predict, read_split
from synreason.rlef.prompts.prompt import fenced_recipes

GOOD, BAD, OTHER = ["BaCO3", "TiO2"], ["BaO", "TiO2"], ["BaO2", "TiO2"]


def firing(precursors, degrees, gas="air", outcome="success"):
    conditions = {"temperature_c": degrees, "atmosphere": gas}
    return {"precursors": precursors, "outcome": outcome, "conditions": conditions}


def row(target, references, *items):
    completion = f"```json\n{json.dumps(items)}\n```"
    return {"target": target, "references": references, "completion": completion}


def proposed(precursors, degrees, gas=None):
    return {"precursors": precursors, "temperature_c": degrees, "atmosphere": gas}


def test_known_failures_are_counted_even_where_nothing_worked():
    sheet = [firing(GOOD, 900), firing(GOOD, 600, outcome="failed"), firing(BAD, 900, outcome="no")]
    rows = [
        row("BaTiO3", sheet, BAD, GOOD),
        row("BaTiO3", sheet, GOOD, OTHER),
        row("BaTiO3", sheet, proposed(OTHER, 600), proposed(GOOD, 620)),
        row("Ba2TiO4", sheet[2:], BAD, OTHER),
        row("BaTi2O5", [BAD], BAD, OTHER),
    ]
    [run] = evaluate(rows).results()["runs"]
    expected = {"answers": 4, "first_set": 0.5, "any_set": 0.75, "share_of_sets": 3 / 8}
    assert run["known_failures"] == expected


@pytest.mark.parametrize("constraints", [[], ["coverage"]])
@pytest.mark.parametrize("worked", [[GOOD], []], ids=["made", "never made"])
def test_a_known_failure_counts_whatever_the_constraints(constraints, worked):
    sheet = [*worked, firing(["BaO"], 900, outcome="failed")]
    rows = [row("BaTiO3", sheet, ["BaO"]), row("BaTi2O5", [GOOD], GOOD)]
    [run] = evaluate(rows, Scorer("lenient", constraints=constraints)).results()["runs"]
    assert run["known_failures"]["first_set"] == 1
    assert run["misses"]["element_not_covered"] == len(worked)


def test_conditions_stand_beside_a_constant_and_the_papers(tmp_path):
    rows = [
        row("BaTiO3", [firing(GOOD, 900), firing(GOOD, 1100, "Ar")], proposed(GOOD, 900, "air")),
        row("Ba2TiO4", [firing(GOOD, 1300), firing(BAD, 500)], proposed(GOOD, 1250, "air")),
        row("BaTi2O5", [firing(GOOD, 700, "N2")], proposed(OTHER, 1000, "air")),
        row("BaTi4O9", [firing(GOOD, 700)], GOOD),
    ]
    evaluation = evaluate({"once": rows, "twice": rows * 2})
    once, twice = evaluation.results()["runs"]
    assert once["temperature"] == pytest.approx(
        {"answers": 3, "unstated": 1, "error": (100 + 50 + 300) / 3}
        | {"constant": 1000, "constant_error": (100 + 300 + 300) / 3, "between_papers": 200}
    )
    assert twice["temperature"] == once["temperature"] | {"answers": 6, "unstated": 2}
    figures = ("accuracy", "balanced_accuracy", "constant_accuracy", "between_papers")
    assert [once["atmosphere"][name] for name in figures] == [0.5, 0.5, 0.5, 0]
    evaluation.write_report(tmp_path / "report.html")
    assert "between two papers" in (tmp_path / "report.html").read_text("utf-8")


def test_a_run_without_conditions_or_failures_has_no_such_figures():
    [run] = evaluate([row("BaTiO3", [firing(GOOD, 900)], GOOD)]).results()["runs"]
    assert run["known_failures"] is run["temperature"] is run["atmosphere"] is None


def test_the_baselines_conditions_on_unseen_systems(dataset_dir):
    baseline = Baseline.from_dataset(dataset_dir)
    rows = [
        each.row() | {"completion": fenced_recipes([(first, baseline.conditions(each.target))])}
        for each in read_split(dataset_dir, "validation")
        for first in each.references[:1]
    ]
    [run] = evaluate(rows, Scorer("conditions"), resamples=100).results()["runs"]
    assert run["temperature"]["error"] <= 165 < run["temperature"]["constant_error"]
    assert run["atmosphere"]["balanced_accuracy"] > 0.4
    [answer] = predict("BaTiO3", data=dataset_dir, prompt="conditions")
    assert 1000 <= answer.conditions[0].temperature_c <= 1400
