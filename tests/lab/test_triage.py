import csv
import json
import shutil

import pytest
from click.testing import CliRunner

import synreason
from synreason.cli.main import main
from synreason.rlef import Baseline, prepare

from ..browser import MARKUP, Page, dom_in_browser

DRAFT = '<think>[["BaO", "TiO2"]]</think>'
REPLIES = [
    {
        "target": "PbTiO3",
        "completion": f"{DRAFT}1. Pb(N3)2 + TiO2\n2. PbC7 + TiO2\n3. PbCO3 + TiO2\n4. PbO + TiO2",
        "Sample ID": "=1+1",
        "passed": "theirs",
    },
    {"target": "SrTiO3", "predictions": [[], ["SrCO3", MARKUP], ["SrCO3 (5% excess)", "TiO2"]]},
    {"target": "MgO", "completion": "<think>Hm", "finish_reason": "length", "more": {"a": 1}},
    {"target": MARKUP, "predictions": [["MgO"]]},
]
SHEET = """target,precursors,outcome,doi,split
PbTiO3,PbO + TiO2,success,10.1/lead,train
PbTiO3,PbCO3 + TiO2,success,10.1/carbonate,train
PbTiO3,PbCO3 + TiO2,failed,,train
PbZrO3,PbO + ZrO2,success,"10.1/""><b>",train
SrZrO3,SrCO3 + ZrO2,success,10.1/strontium,train
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, REPLIES)))


@pytest.fixture
def baseline(tmp_path):
    (tmp_path / "sheet.csv").write_text(SHEET)
    prepare("data", sources=["sheet.csv"])
    return Baseline.from_dataset("data")


def verify(line, **options):
    return CliRunner().invoke(main, ["verify", *line.split()], **options)


def test_each_suggested_set_has_a_row(tmp_path):
    result = verify("replies.jsonl --out sets.jsonl")
    assert (result.exit_code, "3 of 8 sets pass" in result.stdout) == (1, True)
    rows = [json.loads(line) for line in (tmp_path / "sets.jsonl").read_text().splitlines()]
    assert [(row["row"], row["place"], row["passed"]) for row in rows] == [
        *[(1, 1, False), (1, 2, False), (1, 3, True), (1, 4, True)],
        *[(2, 1, False), (2, 2, False), (2, 3, True)],
        *[(3, None, False), (4, 1, False)],
    ]
    assert (rows[0]["checks"]["hazards"], rows[1]["checks"]["known_reagents"]) == (False, False)
    assert rows[3]["equation"] == "PbO + TiO2 -> PbTiO3"
    assert "5% excess" in rows[6]["masses"] and "cut off" in rows[7]["faults"]
    assert (rows[3]["Sample ID"], rows[3]["input_passed"]) == ("=1+1", "theirs")
    assert rows == json.loads(verify("replies.jsonl --json").stdout)["rows"]
    assert rows == list(synreason.triage(REPLIES).rows())


def test_a_hazardous_set_gets_no_masses():
    result = synreason.verify("PbTiO3", ["Pb(N3)2", "TiO2"], grams=50)
    assert (result.product, result.reactants, result.results()["reactants"]) == (None, (), [])
    assert "no masses are given" in verify("PbTiO3 Pb(N3)2 TiO2").stderr


def test_a_table_holds_every_column_and_no_formula(tmp_path):
    verify("replies.jsonl --out sets.csv")
    rows = list(csv.DictReader((tmp_path / "sets.csv").open(encoding="utf-8-sig")))
    assert (rows[0]["Sample ID"], rows[7]["more"]) == ("'=1+1", '{"a": 1}')
    assert rows[0]["checks.hazards"] == "False"


@pytest.mark.parametrize("name", ["sets.xlsx", "sets.parquet", "sets.json"])
def test_other_formats(tmp_path, name, baseline):
    assert verify(f"replies.jsonl --data data --out {name}").exit_code == 1
    assert (tmp_path / name).stat().st_size


def test_standard_input_is_triaged_too(tmp_path):
    piped = verify("- --json", input=(tmp_path / "replies.jsonl").read_text())
    assert piped.stdout == verify("replies.jsonl --json").stdout
    recipes = verify("-", input="target,precursors\nBaTiO3,BaCO3 + TiO2\n")
    assert recipes.stdout == "1 of 1 recipes pass every check.\n"


def test_references_are_checked_only_if_they_are_named(tmp_path):
    row = {"target": "BaTiO3", "references": [["BaCO3", "TiO2"]], "predictions": [["BaO"]]}
    (tmp_path / "both.jsonl").write_text(json.dumps(row))
    assert "0 of 1 sets pass" in verify("both.jsonl").stdout
    assert verify("both.jsonl --references-column references").exit_code == 0


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("target,precursors,completion\nMgO,Mg,May\n", "", "--completion-column or --precursors"),
        ("target,precursors\nMgO,Mg\n", "--html page.html", "a model's answers"),
        ("target,completion\nMgO,x\n,y\n", "--out sets.csv", "line 3: the target is empty"),
        ("target,completion\nMgO,x\n", "--html a.csv", "already uses the file"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(tmp_path, content, options, cause):
    (tmp_path / "a.csv").write_text(content)
    assert cause in verify(f"a.csv {options}").stderr
    assert {path.name for path in tmp_path.iterdir()} == {"a.csv", "replies.jsonl"}


def test_the_baseline_adds_probabilities_papers_and_failures(baseline):
    found = synreason.triage(REPLIES, baseline=baseline)
    rows = list(found.rows())
    likeliest = baseline.suggest("PbTiO3")[0]
    assert likeliest.precursors == ("PbO", "TiO2")
    assert rows[3]["probability"] == pytest.approx(likeliest.probability, abs=1e-3)
    assert rows[3]["dois"].startswith("10.1/lead") and "PbTiO3 from" in rows[3]["nearest"]
    assert [bool(row["failed_before"]) for row in rows[:4]] == [False, False, True, False]
    assert rows[5]["probability"] is None and rows[6]["probability"] > 0
    assert [listings[0].place for listings in found.best_first()["PbTiO3"]] == [4, 3, 2, 1]


def test_samples_of_one_target_share_their_sets_on_the_page():
    lists = [["BaO", "TiO2"], ["BaCO3", "TiO2"]], [["TiO2", "barium carbonate"]]
    found = synreason.triage([{"target": "BaTiO3", "predictions": each} for each in lists])
    assert [len(listings) for listings in found.best_first()["BaTiO3"]] == [2, 1]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_browser_shows_the_best_set_first_and_no_markup(baseline, tmp_path):
    verify("replies.jsonl --data data --html sets.html")
    page = Page(dom_in_browser(tmp_path / "sets.html"))
    assert not page.tags & {"script", "b", "img", "link"}
    assert MARKUP in page.text and "primary explosive" in page.text
    assert page.text.index("PbO + TiO2") < page.text.index("Pb(N3)2 + TiO2")
    assert "https://doi.org/10.1/lead" in page.addresses
    assert all(each.startswith(("#", "https://doi.org/")) for each in page.addresses)
