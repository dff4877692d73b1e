"""A laboratory's own sheet, from its columns to the next suggestion."""

import json
import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from synreason import Conditions, InputError, Reference, TableReader
from synreason.cli.main import main
from synreason.rlef import Baseline, prepare, read_split
from synreason.tables.recipes import mined_conditions

from ...adapters.kit import command_words, snippets

SET = ("BaCO3", "TiO2")


@pytest.fixture
def prepared(tmp_path):
    def example_of(headers, *cells, **options):
        rows = [f"BaTiO3,BaCO3 + TiO2,train,{each}" for each in cells]
        text = "\n".join([f"target,precursors,split,{headers}", *rows])
        (tmp_path / "sheet.csv").write_text(text, "utf-8")
        table = TableReader(**options)
        prepare(tmp_path / "data", sources=[tmp_path / "sheet.csv"], precedents=False, table=table)
        [example] = read_split(tmp_path / "data", "train")
        return example

    return example_of


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("outcome", "FAILED"),
        ("Result", "no reaction"),
        ("Status", "Failed (melted)"),
        ("success", "FALSE"),
        ("Success?", "0"),
        ("failed", "yes"),
        ("yield", "0"),
        ("Phase fraction (%)", "0.0"),
    ],
)
def test_a_failure_is_no_reference(prepared, header, cell):
    example = prepared(header, cell)
    assert example.references == ()
    assert [each.succeeded for each in example.experiments] == [False]


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("Temperature (°C)", "900", Conditions(900)),
        ("temp_K", "1173.15", Conditions(900)),
        ("T / K", "1173.15", Conditions(900)),
        ("temperature", "900 °C", Conditions(900)),
        ("Sintering temperature [C]", '"1,200"', Conditions(1200)),
        ("temperature_C", "600/900", Conditions(900)),
        ("Atmosphere", "5% H2/Ar", Conditions(atmosphere="5% H2/Ar")),
        ("Time (min)", "90", Conditions(time_h=1.5)),
        ("dwell", "2 h 30 min", Conditions(time_h=2.5)),
    ],
)
def test_conditions_as_labs_write_them(prepared, header, cell, expected):
    assert prepared(header, cell).experiments == (Reference(SET, conditions=expected),)


@pytest.mark.parametrize(
    ("header", "cell"),
    [("yield", "0.85"), ("Yield (%)", "85"), ("yield", "85 %"), ("phase purity", '"0,85"')],
)
def test_yields_as_labs_write_them(prepared, header, cell):
    assert prepared(header, cell).experiments == (Reference(SET, yield_fraction=0.85),)


def test_a_temperatures_unit_is_never_guessed(prepared):
    with pytest.raises(InputError, match=r"line 2: .*'1173.15'.*no unit"):
        prepared("temperature", "1173.15")
    [read] = prepared("temperature", "1173.15", temperature_unit="K").experiments
    assert read.conditions == Conditions(900)
    with pytest.raises(InputError, match="--temperature-unit is K"):
        prepared("temperature_C", "900", temperature_unit="K")


def test_yields_on_two_scales_are_refused(prepared):
    with pytest.raises(InputError, match="percentages"):
        prepared("yield", "0.9", "85")


def test_a_set_that_failed_cold_and_worked_hot_is_a_success(prepared):
    example = prepared("result,T (°C)", "failed,600", "ok,900")
    assert example.references == (SET,)
    assert {(e.outcome, e.conditions.temperature_c) for e in example.experiments} == {
        ("failed", 600),
        ("success", 900),
    }


def test_ignored_columns_and_unmeasured_runs_are_named(prepared, caplog):
    example = prepared("result,Curie temperature (K),operator", "ok,393,AB", ",393,AB")
    assert (example.counts, example.experiments) == ((1,), ())
    assert "curie" in caplog.text and "operator" in caplog.text
    assert "line 3: not yet measured" in caplog.text


@pytest.mark.parametrize("bound", ["<5", "< 5 %", "≤5", "＜5", "<=5"])
def test_a_yield_below_a_limit_is_no_success(prepared, caplog, bound):
    example = prepared("yield (%)", "80", bound, skip_bad_rows=True)
    assert [each.yield_fraction for each in example.experiments] == [0.8]
    assert "line 3: can't read" in caplog.text


def test_a_mined_recipe_has_its_hottest_firing():
    def heating(value, unit, gases):
        stated = {"heating_temperature": [{"values": [value], "units": unit}]}
        return {"type": "HeatingOperation", "conditions": stated | {"heating_atmosphere": gases}}

    steps = [heating(900, "°C", ["air"]), heating(1473, "K", ["Ar", "H2"]), heating(9, "C", [])]
    assert mined_conditions({"operations": steps}) == Conditions(1200, "reducing")
    assert mined_conditions({"operations": []}) is None


def test_the_documented_loop_on_the_ybco_experiments(data_dir, dataset_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(data_dir / "lab/arrows_ybco_outcomes.csv", "ybco.csv")
    Path("literature").symlink_to(dataset_dir)
    printed = []
    for block in snippets("lab.md", "The loop")[1:]:
        for line in block.splitlines():
            # Training is tested elsewhere, and the literature is already prepared.
            if not re.search("--out (literature|both|runs)", line):
                result = CliRunner().invoke(main, command_words(line)[1:])
                assert result.exit_code == 0, (line, result.output, result.exception)
                printed.append(result.stdout)
    assert any("Known failures" in each for each in printed)
    [ybco] = read_split("ours", "train")
    failed = {frozenset(e.precursors) for e in ybco.experiments} - {
        *map(frozenset, ybco.references)
    }
    suggested = {frozenset(each.precursors) for each in Baseline([ybco]).suggest(ybco.target)}
    assert failed and suggested and not failed & suggested
    assert json.loads(Path("ours/manifest.json").read_text())["splits"]["train"]["targets"] == 1


def test_numbers_in_a_spreadsheets_scientific_format(prepared):
    example = prepared("Yield (%),Temperature (°C),Time (h)", '9.55E+01,1.100E+03,"2,5e-01"')
    [firing] = example.experiments
    assert (firing.yield_fraction, firing.conditions) == (0.955, Conditions(1100, None, 0.25))


def test_a_doi_in_other_letters_is_the_same_paper(prepared):
    example = prepared("doi,Temperature (°C)", "10.1/AB,900", "10.1/ab,900", "10.1/c,900")
    assert (example.dois, len(example.experiments)) == ((("10.1/AB", "10.1/c"),), 2)


def test_a_blank_yield_is_named(prepared, caplog):
    assert prepared("Result,Yield (%)", "ok,50", "ok,").counts == (1,)
    assert "blank yield" in caplog.text


def test_the_best_yield_is_suggested_before_a_poor_route_that_was_tried_more(tmp_path):
    rows = ["BaCO3 + ZrO2,98", "Ba(NO3)2 + ZrO2,5", "Ba(NO3)2 + ZrO2,3", "Ba(NO3)2 + ZrO2,4"]
    lines = ["target,split,precursors,yield (%)", *(f"BaZrO3,train,{row}" for row in rows)]
    (tmp_path / "sheet.csv").write_text("\n".join(lines))
    prepare(tmp_path / "data", sources=[tmp_path / "sheet.csv"], precedents=False)
    [first] = Baseline.from_dataset(tmp_path / "data").suggest("BaZrO3", 1)
    assert first.precursors == ("BaCO3", "ZrO2")
