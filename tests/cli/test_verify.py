import csv
import json

import pytest
from click.testing import CliRunner

from synreason.cli.main import main

RECIPES = """target,precursors
LiCoO2,LiCO3 + Co3O4
BaTiO3,BaCO3 + TiO2
La1-xSrxMnO3,La2O3 + Sr2CO3 + MnO2
SrTiO3,SrCO3
=1+1,
"""


def verify(*arguments):
    return CliRunner().invoke(main, ["verify", *map(str, arguments)])


@pytest.fixture
def recipes(tmp_path):
    path = tmp_path / "recipes.csv"
    path.write_text(RECIPES)
    return path


def test_one_recipe_gets_its_equation_and_masses():
    result = verify("LiCoO2", "Li2CO3", "Co3O4", "--grams", 5)
    assert result.exit_code == 0
    assert "0.5 Li2CO3 + 1/3 Co3O4 + 1/12 O2 -> LiCoO2 + 0.5 CO2" in result.stdout
    assert "1.8874" in result.stdout
    assert "4.1005" in result.stdout


def test_masses_include_hydrate_water():
    report = json.loads(verify("Fe2O3", "Fe(NO3)3·9H2O", "--moles", 0.5, "--json").stdout)
    assert report["format_version"] == 1
    assert report["product"]["grams"] == pytest.approx(79.84, abs=0.01)
    assert [r["grams"] for r in report["reactants"]] == [pytest.approx(404.0, abs=0.01)]


def test_a_dopant_keeps_three_digits_and_unknown_water_is_flagged():
    output = verify("Y1.9999Eu0.0001O3", "Y2O3", "Eu(NO3)3·xH2O").stdout
    assert "0.000150" in output
    assert "unknown water" in output


@pytest.mark.parametrize(
    "words", [["BaCO3 + TiO2"], ["BaCO3", "+", "TiO2"], ["BaCO3,", "TiO2"], ["BaCO3, TiO2"]]
)
def test_precursors_may_be_joined_as_people_write_them(words):
    assert json.loads(verify("BaTiO3", *words, "--json").stdout)["precursors"] == ["BaCO3", "TiO2"]


def test_a_typo_fails_with_its_reason():
    result = verify("LiCoO2", "LiCO3", "Co3O4")
    assert result.exit_code == 1
    assert "LiCO3 cannot be neutral with Li +1" in result.stdout
    assert "before weighing" in result.stderr


def test_an_unlikely_target_is_noted_but_passes():
    result = verify("BaTiO4", "BaCO3", "TiO2")
    assert result.exit_code == 0
    assert "the target BaTiO4 cannot be neutral" in result.stderr


def test_a_target_of_unknown_water_is_noted():
    assert "leaves out its unknown water" in verify("Al2O3·xH2O", "Al(OH)3").stderr


def test_chlorine_leaves_only_on_request():
    assert verify("BaTiO3", "BaCl2", "TiO2").exit_code == 1
    assert verify("BaTiO3", "BaCl2", "TiO2", "--volatile", "Cl,S").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["BaTiO3"], "is not a file"),
        (["BaTiO3", "Xx2O"], "precursor: can't read 'Xx2O'"),
        (["Ba1-xSrxTiO3", "BaO"], "target: can't read"),
        (["BaO", "BaCO3", "--grams", "nan"], "must be above 0"),
        (["BaO", "BaCO3", "--grams", "0"], "must be above 0"),
        (["BaO", "BaCO3", "--grams", "1", "--moles", "1"], "not both"),
        (["BaO", "BaCO3", "--volatile", "CL"], "not an element symbol"),
        (["BaO", *(f"BaO{n}" for n in range(2, 40))], "more than 24 precursors"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    result = verify(*arguments)
    assert result.exit_code != 0
    assert message in result.stderr


def test_a_file_lists_each_fault_with_its_row(recipes):
    result = verify(recipes, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["recipes"], report["passed"]) == (1, 5, 1)
    assert {failure["row"]: list(failure["faults"]) for failure in report["failures"]} == {
        2: ["charge", "known_reagents"],
        4: ["readable", "charge"],
        5: ["coverage", "balanced"],
        6: ["readable"],
    }
    assert "1 of 5 recipes pass" in verify(recipes).stdout


def test_a_clean_file_of_references_passes(tmp_path):
    path = tmp_path / "labels.jsonl"
    row = {"target": "BaTiO3", "references": [["BaCO3", "TiO2"], ["BaO", "TiO2"]]}
    path.write_text(json.dumps(row))
    result = verify(path)
    assert (result.exit_code, result.stdout) == (0, "2 of 2 recipes pass every check.\n")


def test_out_holds_every_recipe_and_no_spreadsheet_formula(recipes, tmp_path):
    verify(recipes, "--out", tmp_path / "checked.csv", "--grams", 10)
    with (tmp_path / "checked.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["passed"] for row in rows] == ["False", "True", "False", "False", "False"]
    assert rows[1]["masses"] == "8.4624 g BaCO3; 3.4249 g TiO2"
    assert not rows[4]["target"].startswith("=")


def test_two_files_are_not_taken_for_a_recipe(recipes):
    assert "Give one file" in verify(recipes, recipes).stderr


def test_the_input_is_never_overwritten(recipes):
    assert "already uses the file" in verify(recipes, "--out", recipes).stderr
    assert recipes.read_text() == RECIPES


def test_recipes_on_standard_input():
    result = CliRunner().invoke(main, ["verify", "-"], input=RECIPES)
    assert result.exit_code == 1 and "LiCO3" in result.stdout
