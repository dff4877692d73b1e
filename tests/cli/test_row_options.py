"""Every command reads a row in the same way, under the same options."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from synreason.cli.main import main

ANSWER = '"```[[""BaCO3"", ""TiO2""]]```"'
ROWS = [f"BaTiO3,BaCO3 + α-TiO2,{ANSWER},Go", f"BaTiO3,BaCO3 + TiO2,{ANSWER},Go"]
STRAY_BRACKET = f"BaZrO3,BaCO3 + ZrO2),{ANSWER},Go"
NAMES = "--target-column goal --references-column made_from --encoding cp1253"
COMMANDS = [
    "score rows.csv",
    "verify rows.csv",
    "data prepare --source rows.csv --out new",
    "predict --targets rows.csv --data data --json",
    "evaluate rows.csv",
    "audit --data rows.csv",
    "audit rows.csv",
    "preflight rows.csv",
]


def cli(line):
    return CliRunner().invoke(main, line.split())


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lab.csv").write_text("target,precursors\nBaTiO3,BaCO3 + TiO2\nBaZrO3,BaCO3 + ZrO2\n")
    cli("data prepare --source lab.csv --out data")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_bad_row_stops_a_command_unless_it_is_skipped(command):
    lines = ["goal,made_from,completion,prompt", ROWS[0], STRAY_BRACKET, ROWS[1]]
    Path("rows.csv").write_text("\n".join(lines), "cp1253")
    stopped = cli(f"{command} {NAMES}")
    assert stopped.exit_code == 1 and "rows.csv, line 3: " in stopped.output
    skipped = cli(f"{command} {NAMES} --skip-bad-rows")
    assert skipped.exit_code == 0, (skipped.output, skipped.exception)
    assert "rows.csv, line 3: " in skipped.output


def test_numbered_precursors_are_references_everywhere():
    header = "Product,Precursor 1,Precursor 2,Precursor 3"
    Path("rows.csv").write_text(f"{header}\nBaTiO3,BaCO3,TiO2,-\n")
    cli("predict --targets rows.csv --data data --out run.jsonl")
    assert json.loads(Path("run.jsonl").read_text())["references"] == [["BaCO3", "TiO2"]]
    assert json.loads(cli("evaluate run.jsonl --targets rows.csv --json").stdout)["recipes"] == 1
    Path("rows.csv").write_text(f"{header},completion\nBaTiO3,BaCO3,TiO2,,{ANSWER}\n")
    assert json.loads(cli("score rows.csv --json").stdout)["mrr"] == 1


def test_a_runs_own_precursors_do_not_join_the_references():
    Path("run.csv").write_text("target,predictions,precursors\nBaTiO3,BaO + TiO2,BaO + TiO2\n")
    (run,) = json.loads(cli("evaluate run.csv --targets lab.csv --json").stdout)["runs"]
    assert run["matched"] == 0


def test_a_failed_row_never_becomes_a_reference():
    rows = "BaTiO3,BaO + TiO2,FAILED\nBaTiO3,BaCO3 + TiO2,ok\nBaZrO3,BaO + ZrO2,grey"
    Path("rows.csv").write_text(f"target,precursors,Outcome\n{rows}")
    result = cli("data prepare --source rows.csv --out new --json --skip-bad-rows")
    assert json.loads(result.stdout)["total"]["recipes"] == 1
    assert "line 4: can't read 'grey'" in result.stderr
    assert 'BaO", "TiO2' not in "".join(
        Path("new", f"{s}.jsonl").read_text() for s in ("train", "test")
    )


def test_an_odd_target_is_skipped_on_request():
    Path("rows.csv").write_text("target\nBa1-xSrxTiO3\nBaTiO3-δ\n")
    command = "predict --targets rows.csv --data data --json"
    assert "line 2" in cli(command).stderr
    assert json.loads(cli(f"{command} --skip-bad-rows").stdout)["target"] == "BaTiO3-δ"


@pytest.mark.parametrize("command", ["verify BaO BaCO3", "predict BaO --data data"])
def test_a_column_option_without_a_table_is_refused(command):
    assert cli(f"{command} --target-column goal").exit_code == 2


@pytest.mark.parametrize("command", ["verify", "data prepare --out new --source"])
def test_a_real_curated_table(command, data_dir):
    table = data_dir / "lab" / "manually_curated_dataset.csv"
    options = "--target-column composition --precursors-column sss_precursor --skip-bad-rows --json"
    if command != "verify":
        # Its `n` means made by another route, and its other columns of yes and no are no outcomes.
        assert "--ignore-column" in cli(f"{command} {table} {options}").stderr
        made = [f"solid_state_synthesized_{each}" for each in ("composition", "structure")]
        for name in (*made, "single_crystal", "google_translate"):
            options += f" --ignore-column {name}"
        assert "--atmosphere-column" in cli(f"{command} {table} {options}").stderr
        options += " --atmosphere-column sss_atmosphere"
    results = json.loads(cli(f"{command} {table} {options}").stdout)
    assert results.get("passed", results.get("rows_kept")) > 2000
    assert 0 < results.get("skipped", results.get("rows_skipped")) < 100


def test_a_time_and_an_atmosphere_may_be_named():
    Path("rows.csv").write_text("target,precursors,box gas,total time (h)\nBaO,BaCO3,Ar,2:30\n")
    named = "--atmosphere-column box_gas --time-column total_time_(h)"
    cli(f"data prepare --source rows.csv --out new {named}")
    [experiment] = json.loads(json.loads(Path("new/validation.jsonl").read_text())["experiments"])
    assert experiment["conditions"] == {"atmosphere": "Ar", "time_h": 2.5}


SHEET_COMMANDS = [each for each in COMMANDS if each.split()[0] not in ("verify", "preflight")]


@pytest.mark.parametrize("command", SHEET_COMMANDS)
def test_a_sheets_rules_hold_in_every_command(command):
    rows = [f"BaTiO3,BaCO3 + TiO2,{ANSWER},Go,yes"] * 2
    Path("rows.csv").write_text("\n".join(["target,precursors,completion,prompt,pure", *rows]))
    stopped = cli(f"{command} --skip-bad-rows")
    assert stopped.exit_code == 1 and "--ignore-column" in stopped.output
    assert "Skipped" not in stopped.output
    for option in ("--outcome-column", "--ignore-column"):
        result = cli(f"{command} {option} pure")
        assert result.exit_code == 0, (result.output, result.exception)


def test_a_run_that_is_not_yet_measured_is_predicted_and_verified_but_not_judged():
    rows = "BaTiO3,BaCO3 + TiO2,yes\nBaZrO3,BaCO3 + ZrO2,"
    Path("rows.csv").write_text(f"target,precursors,pure\n{rows}")
    assert json.loads(cli("verify rows.csv --json").stdout)["recipes"] == 2
    named = "--outcome-column pure"
    manifest = json.loads(cli(f"data prepare --source rows.csv --out new --json {named}").stdout)
    assert (manifest["rows_kept"], manifest["dropped"]["not_measured"]) == (1, 1)
    cli(f"predict --targets rows.csv --data data --out run.jsonl {named}")
    assert len(Path("run.jsonl").read_text().splitlines()) == 2
    result = cli(f"evaluate run.jsonl --targets rows.csv --json {named}")
    assert json.loads(result.stdout)["recipes"] == 1 and "not yet measured" in result.stderr
