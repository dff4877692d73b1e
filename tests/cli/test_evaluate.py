import json
from pathlib import Path

from click.testing import CliRunner

from synreason.cli.main import main

RUNS = Path(__file__).parents[1] / "rlef" / "evaluation" / "version_1"
BEFORE, AFTER = RUNS / "before.jsonl", RUNS / "after.jsonl"


def evaluate(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)], catch_exceptions=False)


def test_the_tables_and_the_report(tmp_path):
    result = evaluate(BEFORE, AFTER, RUNS / "after.run.json", "--html", tmp_path / "report.html")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert "MRR 1.000 1.000 to 1.000 +0.750 +0.500 to +1.000" in lines
    assert "cut off 1 (50.0%) 0 (0.0%)" in lines
    assert "peak memory, GB - 2.00" in lines
    assert "few material systems" in result.stderr
    assert "after gained: 1 of 2 targets" in (tmp_path / "report.html").read_text("utf-8")


def test_json_with_named_runs_and_another_reference():
    result = evaluate(f"base={BEFORE}", f"tuned={AFTER}", "--reference=tuned", "--k=3", "--json")
    base, tuned = json.loads(result.stdout)["runs"]
    assert base["difference"]["any_recipe"]["top_3"]["value"] == -0.5
    assert (tuned["name"], tuned["difference"]) == ("tuned", None)


def test_the_report_may_not_replace_a_run(tmp_path):
    copy = tmp_path / "run.html"
    copy.write_bytes(BEFORE.read_bytes())
    assert evaluate(copy, "--html", copy).exit_code == 1
    assert copy.read_bytes() == BEFORE.read_bytes()


def test_a_forgotten_report_name_costs_no_run(tmp_path):
    copy = tmp_path / "run.jsonl"
    copy.write_bytes(BEFORE.read_bytes())
    assert "ends in .html" in evaluate("--html", copy, AFTER).stderr
    assert copy.read_bytes() == BEFORE.read_bytes()


def test_a_folder_is_no_run():
    assert "is a folder" in evaluate(".").stderr


def test_a_runs_answers_never_become_its_references(tmp_path):
    run, known = tmp_path / "run.csv", tmp_path / "known.csv"
    run.write_text("target,precursors\nZnO,ZnCO3\n")
    known.write_text("target,precursors,references\nZnO,,Zn\n")
    result = evaluate(run, known, "--targets", run, "--predictions-column=precursors", "--json")
    assert json.loads(result.stdout)["runs"][0]["matched"] == 0


def test_a_damaged_row_is_no_miss(tmp_path):
    path = tmp_path / "run.csv"
    for row, cause in (("#NAME?", "spreadsheet error"), (None, "has no 'completion'")):
        damaged = ",".join(filter(None, ["SrTiO3", "SrO + TiO2", row]))
        path.write_text(f"target,references,completion\nBaTiO3,BaO + TiO2,none\n{damaged}\n")
        error = evaluate(path).stderr
        assert "line 3" in error and cause in error
