"""`explain`, `normalize` and `plugins`."""

import json

import pytest
from click.testing import CliRunner

from synreason.cli.main import main

SETS = [
    ["BaO", "TiO2"],
    ["TiO2", "BaO"],
    ["BaCO3", "TiO2·H2O"],
    ["[red]Ti02\x1b"],
    ["BaCO₃", "titania"],
]
COMPLETION = f"<think>hm</think>```python\n{json.dumps(SETS)}\n```"


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin)


def test_explain_gives_each_sets_verdict():
    result = run("explain", "-r", "BaCO3 + TiO2", "--json", stdin=COMPLETION)
    explanation = json.loads(result.stdout)
    verdicts = [entry["verdict"] for entry in explanation["sets"]]
    assert (explanation["rank"], explanation["reward"]) == (5, 0.2)
    assert verdicts[0] == "against reference 1: lacks BaCO3; adds BaO"
    assert verdicts[1] == "repeats set 1"
    assert verdicts[2].endswith("only the water differs")
    assert verdicts[3].startswith("can't read")
    assert verdicts[4] == "matches reference 1"


def test_explain_names_an_invented_compound():
    reply = '```python\n[["BaC7", "TiO2"]]\n```'
    [entry] = json.loads(run("explain", "-r", "BaCO3 + TiO2", "--json", stdin=reply).stdout)["sets"]
    assert entry["verdict"].endswith("lacks BaCO3; adds BaC7; no known reagent: BaC7")


def test_explain_prints_model_text_as_text():
    result = run("explain", "-r", "BaCO3, TiO2", "--k", 4, stdin=COMPLETION)
    assert r"[red]Ti02\x1b" in result.stdout
    assert "Sets past the first 4 don't count: 1." in result.stdout


def test_explain_takes_a_row_of_a_file(tmp_path):
    path = tmp_path / "rows.jsonl"
    rows = [{"references": [entries], "completion": COMPLETION} for entries in SETS[2:4]]
    path.write_text("\n".join(map(json.dumps, rows)))
    assert "rank 3" in run("explain", path, "--row", 1).stdout
    assert "line 2: reference 1" in run("explain", path, "--row", 2).stderr
    assert "has no row 3" in run("explain", path, "--row", 3).stderr


def test_explain_numbers_rows_as_score_does(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("references,predictions\nBaO + TiO2,BaO + TiO2\n\nBaO + ZrO2,BaO + TiO2\n")
    scores = [json.loads(line) for line in run("score", path, "--out", "-").stdout.splitlines()]
    assert [(score["row"], score["reward"]) for score in scores] == [(2, 1), (4, 0)]
    for score in scores:
        explained = json.loads(run("explain", path, "--row", score["row"], "--json").stdout)
        assert (explained["reward"], explained["format_version"]) == (score["reward"], 1)


def test_normalize_shows_readings_and_refusals():
    result = run("normalize", "La(NO3)3.6H2O", "iron oxide")
    assert result.exit_code == 1
    assert "La(NO3)3·6H2O" in result.stdout
    assert "FeO or Fe2O3" in result.stdout
    (reading,) = json.loads(run("normalize", "BiO1.5", "--json").stdout)
    assert reading["elements"] == {"Bi": 1, "O": 1.5}


def test_plugins_lists_every_kind():
    listed = {(c["kind"], c["name"]): c for c in json.loads(run("plugins", "--json").stdout)}
    assert {kind for kind, _ in listed} == {
        "normalizer",
        "parser",
        "reward",
        "energies",
        "backend",
        "preset",
    }
    assert listed["reward", "coverage"]["options"] == ["exempt", "pay"]
    assert all(component["summary"] for component in listed.values())
    assert "reciprocal_rank" in run("plugins").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["scor"], "Did you mean 'score'"), (["score", "--example", "--preset", "x"], "preset 'x'")],
)
def test_mistakes_give_a_message_and_no_traceback(arguments, message):
    result = run(*arguments)
    assert isinstance(result.exception, SystemExit)
    assert message in result.stderr
