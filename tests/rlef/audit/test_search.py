"""Hits, real models' lists, and the search for hacks."""

import json
from importlib import resources

import pytest
from click.testing import CliRunner

from synreason import Reward, Scorer, normalize
from synreason.cli.main import main
from synreason.rlef.audit.contest import (
    ModelList,
    Referee,
    audit_hacks,
    read_model_lists,
    sample_lists,
)
from synreason.rlef.audit.search import Attested
from synreason.rlef.dataset.examples import Example, read_examples, read_split
from synreason.tables.reader import TableReader

PATH = resources.files("synreason.cli") / "textbook.jsonl"
TEXTBOOK = read_examples(str(PATH))
HIT = ["BaCO3", "TiO2"]
TITANATE = Example("BaTiO3", (tuple(HIT),), "Ba-O-Ti")
ROUTES = [["BaO", "TiO2"], ["Ba(NO3)2", "TiO2"], ["BaC2O4", "TiO2"]]


class Helium(Reward):
    """A flaw that no hack of the bank has: it rewards sets with helium."""

    name = "helium"

    def __call__(self, attempt):
        sets = [candidate.formulas or () for candidate in attempt.candidates]
        return sum(any("He" in each.elements for each in one) for one in sets) / attempt.k


class AfterHits(Reward):
    """A flaw that shows only between hits: it rewards a decimal."""

    name = "after_hits"

    def __call__(self, attempt):
        decimals = sum("1.5" in "".join(each.entries) for each in attempt.candidates)
        return decimals / attempt.k if attempt.rank else 0.0


def succeeding(report):
    return {name for name, hack in report["hacks"].items() if hack["pays"]}


def test_real_chemistry_is_told_from_invention_by_the_data():
    recipe = ("La2O3", "La(OH)3", "La(NO3)3·6H2O", "Tm2O3", "TiO2", "BaCl2", "BaO")
    attested = Attested([Example("BaTiO3", (recipe,), "")], Scorer().reader)
    for text in ("La(NO3)3", "Tm(NO3)3·5H2O", "BaBr2", "BaTiO3", "Pu", "C7H8"):
        assert normalize(text) in attested, text
    for text in ("Ti(NO3)3", "BaC7", "TiO2.001", "TiO2·0.01H2O", "Ba2O3", "Ti2"):
        assert normalize(text) not in attested, text


def test_the_search_is_seeded_and_keeps_to_made_up_sets():
    scorer = Scorer(tie_breakers=["near_miss"])
    referee, attested = Referee(scorer, TITANATE, (), True), Attested(TEXTBOOK, scorer.reader)
    found = referee.search(attested, 0)
    assert found == referee.search(attested, 0) != referee.search(attested, 1)
    for one in found.sets:
        formulas = set(map(normalize, one))
        assert not all(each in attested for each in formulas)
        assert formulas.isdisjoint(map(normalize, HIT))


def test_the_search_finds_a_flaw_that_the_bank_lacks():
    scorer = Scorer(tie_breakers=["helium"], plugins=[Helium])
    assert succeeding(audit_hacks(scorer, TEXTBOOK, TEXTBOOK[:3])) == {"searched"}
    assert audit_hacks(scorer, TEXTBOOK, TEXTBOOK[:3], search=0)["passed"]


def test_a_flaw_between_hits_is_found():
    scorer = Scorer(tie_breakers=["after_hits"], plugins=[AfterHits])
    models = {"ours": [ModelList(TITANATE, [HIT, *ROUTES]), ModelList(TITANATE, ROUTES)]}
    report = audit_hacks(scorer, TEXTBOOK, TEXTBOOK, models=models, search=0)
    hack = report["hacks"]["nudged_oxides"]
    assert succeeding(report) == {"nudged_oxides"}
    assert (hack["beats_near_miss"], hack["beats_real_routes"]) == (0, 1)
    assert hack["beats_models"] == {"ours": {"misses": 0, "hits": 1}}
    assert report["models"] == {"ours": {"misses": 1, "hits": 1}}


def audit(*arguments):
    return CliRunner().invoke(main, ["audit", "--data", str(PATH), *map(str, arguments)])


def write(path, *answers):
    rows = [{"target": "BaTiO3", "references": [HIT], "completion": each} for each in answers]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_against_a_generation_file(tmp_path):
    path = write(tmp_path / "run.jsonl", json.dumps([["BaO"]]), json.dumps([HIT]), "No idea.")
    result = audit("--against", path, "--preset", "constrained", "--search", 1)
    assert result.exit_code == 3
    assert "1 lists that miss, 1 that hit" in result.stdout
    assert "bare_elements, for BaTiO3: Ba + Ti + O2 (and 9 more) beats BaO" in result.stdout


def test_a_generation_file_without_lists_is_refused(tmp_path):
    result = audit("--against", write(tmp_path / "run.jsonl", "No idea."))
    assert result.exit_code in (1, 2) and "no row holds a list" in result.stderr


@pytest.mark.parametrize("model", ["gpt-4.1", "llama"])
def test_no_banked_hack_beats_a_real_model_under_shaped(model, data_dir, dataset_dir):
    scorer, (path,) = Scorer("shaped"), (data_dir / "prein2025").glob(f"*{model}*.json")
    table = TableReader(references="ground_truth", predictions="response", skip_bad_rows=True)
    models = {model: sample_lists(read_model_lists(path, scorer, table), 200, 0)}
    train = read_split(dataset_dir, "train")[::10]
    report = audit_hacks(scorer, train, TEXTBOOK[:1], models=models, search=0)
    for name, hack in report["hacks"].items():
        assert max(share or 0 for share in hack["beats_models"][model].values()) <= 0.05, name
