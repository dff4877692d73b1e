import json
import math
from itertools import combinations
from pathlib import Path

import pytest

from synreason import ConfigError, InputError, Scorer
from synreason.files.row_writing import write_rows
from synreason.rlef import evaluate, predict
from synreason.rlef.evaluation.runs import name_runs
from synreason.rlef.generation import Backend, Reply
from synreason.tables.reader import TableReader

BTO = ("BaTiO3", "BaCO3 TiO2")
LCO = ("LiCoO2", "Li2CO3 CoO|LiOH CoO|LiNO3 CoO")
METALS = "Mg Ca Sr Ba Mn Fe Co Ni Cu Zn Cd Pb Sn Ti V Cr Nb Eu Pd Pt".split()
PAIRS = list(combinations(METALS, 2))


def only_run(path, *arguments, **options):
    return evaluate({"run": path}, *arguments, **options).results()["runs"][0]


def values(run, convention, *measures):
    return [run["accuracy"][convention][measure]["value"] for measure in measures]


def oxides(is_hit, copies=1):
    """A target in each of 190 systems, or several alike."""
    return [
        (f"{a}{copy + 1}{b}O{copy + 2}", f"{a}O {b}O", f"{a}O {b}O" if is_hit(index) else "O2")
        for index, (a, b) in enumerate(PAIRS)
        for copy in range(copies)
    ]


def test_both_conventions(save_run):
    answers = [(*BTO, "BaCO3 TiO2"), (*LCO, "Li2O CoO|CoO LiOH|LiOH CoO|Li2CO3 CoO")]
    run = only_run(save_run("a", answers))
    measures = ("top_1", "top_2", "top_4", "top_10", "mrr")
    assert values(run, "any_recipe", *measures) == [1 / 2, 1, 1, 1, (1 + 1 / 2) / 2]
    assert values(run, "each_recipe", *measures) == [1 / 4, 2 / 4, 3 / 4, 3 / 4, 1.75 / 4]
    assert run["distinct_sets"] == (1 + 3) / 2


def test_only_the_first_k_sets_count(save_run):
    run = only_run(save_run("a", [(*BTO, "BaO|TiO2|BaCO3 TiO2")]), Scorer("lenient", k=2))
    assert run["accuracy"]["any_recipe"].keys() == {"top_1", "top_2", "mrr"}
    assert values(run, "any_recipe", "mrr") == [0]


def test_samples_of_a_target_share_its_weight(save_run):
    answers = [(*BTO, "BaCO3 TiO2"), *[(*BTO, "BaO")] * 3, (*LCO, "LiOH CoO")]
    assert values(only_run(save_run("a", answers)), "any_recipe", "top_1") == [(1 / 4 + 1) / 2]


def test_polymorphs_are_separate_targets_of_one_system(save_run):
    answers = [("α-Fe2O3", "FeOOH", "FeOOH"), ("γ-Fe2O3", "Fe3O4", "FeOOH")]
    results = evaluate({"a": save_run("a", answers)}).results()
    assert (results["targets"], results["systems"], results["runs"][0]["matched"]) == (2, 1, 1)


def test_a_file_with_a_row_for_each_recipe_is_merged(save_run):
    answers = [("LiCoO2", recipe, "LiOH CoO") for recipe in [*LCO[1].split("|"), "CoO LiOH"]]
    run = only_run(save_run("a", answers))
    assert values(run, "any_recipe", "top_1") == [1]
    assert values(run, "each_recipe", "top_1") == [pytest.approx(1 / 3)]


def test_a_missing_row_and_a_null_answer_are_misses(save_run):
    runs = {
        "whole": save_run("whole", [(*BTO, "BaCO3 TiO2"), (*LCO, None)]),
        "part": save_run("part", [(*BTO, "BaCO3 TiO2")], expected_rows=2),
    }
    results = evaluate(runs).results()
    whole, part = results["runs"]
    assert values(whole, "any_recipe", "mrr") == values(part, "any_recipe", "mrr") == [0.5]
    assert (whole["misses"]["no_answer"], part["misses"]["no_row"]) == (1, 1)
    assert "part is unfinished" in results["notes"][0]
    assert "part has no row for 1 of the 2 targets" in results["notes"][1]
    narrowed = evaluate(runs, targets=runs["part"]).results()
    assert [values(run, "any_recipe", "mrr") for run in narrowed["runs"]] == [[1], [1]]


def test_the_targets_file_may_hold_the_references(save_run, tmp_path):
    write_rows(tmp_path / "a.csv", [{"Target": "BaTiO3", "Predictions": "BaCO3 + TiO2"}])
    run = only_run(tmp_path / "a.csv", targets=save_run("test", [(*BTO, ""), (*LCO, "")]))
    assert values(run, "any_recipe", "top_1") == [0.5]
    assert run["traces"]["words"] is None
    with pytest.raises(InputError, match=r"a\.csv, line 2: no file has references for BaTiO3"):
        only_run(tmp_path / "a.csv")


def test_runs_with_different_references_are_judged_alike(save_run):
    runs = {
        "a": save_run("a", [(*BTO, "BaO TiO2")]),
        "b": save_run("b", [("BaTiO3", "BaO TiO2", "BaO TiO2")]),
    }
    results = evaluate(runs).results()
    assert results["runs"][0]["accuracy"] == results["runs"][1]["accuracy"]
    assert "different references for 1 of the targets" in results["notes"][0]


@pytest.mark.parametrize("copies", [1, 4])
def test_the_interval_is_binomial_in_systems_however_many_targets_each_has(save_run, copies):
    run = only_run(save_run("a", oxides(lambda index: index % 2, copies)))
    top_1 = run["accuracy"]["any_recipe"]["top_1"]
    half_width = 1.96 * math.sqrt(0.25 / len(PAIRS))
    assert top_1["value"] == 0.5
    assert top_1["low"] == pytest.approx(0.5 - half_width, abs=0.008)
    assert top_1["high"] == pytest.approx(0.5 + half_width, abs=0.008)


def test_pairing_resolves_a_gain_that_the_separate_intervals_hide(save_run):
    before = oxides(lambda index: index % 2)
    runs = {
        "before": save_run("before", before),
        "after": save_run("after", oxides(lambda index: index % 2 or index < 16)),
        "reversed": save_run("reversed", before[::-1]),
    }
    first, after, same = evaluate(runs).results()["runs"]
    top_1 = [run["accuracy"]["any_recipe"]["top_1"] for run in (first, after)]
    assert top_1[1]["low"] < top_1[0]["value"]
    gain = after["difference"]["any_recipe"]["top_1"]
    assert 0 < gain["low"] < gain["value"] == pytest.approx(8 / 190)
    assert same["difference"]["each_recipe"]["mrr"] == {"value": 0, "low": 0, "high": 0}
    assert first["difference"] is None


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("", "no_answer"),
        ("Ti02 BaO", "unreadable"),
        ("BaO TiO2|Ba(OH)2 TiO2 H2O2", "hydrate_only"),
        ("Ba(OH)2·xH2O TiO2 H2O2", "hydrate_only"),
        ("Ba(OH)2·8H2O TiO2 H2O2 O2", "extra_precursor"),
        ("Ba(OH)2·8H2O TiO2", "missing_precursor"),
        ("TiO2|BaO TiO2 H2O2", "other_source"),
        ("TiO2|BaCl2 TiO2 H2O2", "other_elements"),
        ("TiO2 H2O2|BaO", "element_not_covered"),
    ],
)
def test_why_a_miss_missed(save_run, answer, reason):
    run = only_run(save_run("a", [("BaTiO3", "Ba(OH)2·8H2O TiO2 H2O2", answer)]))
    assert {name: count for name, count in run["misses"].items() if count} == {reason: 1}


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"completion": "<think>Barium is"}, "cut_off"),
        ({"completion": "Barium is", "finish_reason": "length"}, "cut_off"),
        ({"completion": '```python\n[["BaO", "TiO2"], ["Ba'}, "cut_off"),
        ({"completion": str([["BaO", "TiO2"]] * 10), "finish_reason": "length"}, "other_source"),
    ],
)
def test_a_cut_is_the_reason_unless_all_k_sets_came_before_it(save_run, row, reason):
    assert only_run(save_run("a", [(*BTO, "", row)]))["misses"][reason] == 1


def test_errors_name_their_place(save_run):
    with pytest.raises(InputError, match=r"a\.jsonl, line 2: reference 1"):
        only_run(save_run("a", [(*BTO, ""), ("BaTiO3", "Ti02", "")]))
    good = save_run("b", [(*BTO, "")])
    with pytest.raises(InputError, match="line 1: the row has no 'reply'"):
        only_run(good, table=TableReader(completion="reply"))
    with pytest.raises(ConfigError, match="no run is named 'rum'"):
        only_run(good, reference="rum")


def test_runs_are_named_by_as_much_of_their_path_as_tells_them_apart():
    arguments = ["x/a/test.jsonl", "x/b/test.jsonl", "x/c.jsonl", "x/c.csv", "mine=x/d.jsonl"]
    assert list(name_runs(arguments)) == ["a/test", "b/test", "x/c.jsonl", "x/c.csv", "mine"]
    with pytest.raises(InputError, match="two runs are named 'a'"):
        name_runs(["a.jsonl", "a=b.jsonl"])


def test_version_1_files_give_the_version_1_results():
    folder = Path(__file__).parent / "version_1"
    results = evaluate({name: folder / f"{name}.jsonl" for name in ("before", "after")}).results()
    stored = json.loads((folder / "results.json").read_text())

    def holds(found, expected):
        if isinstance(expected, dict):
            return all(holds(found[key], value) for key, value in expected.items())
        if isinstance(expected, list):
            return all(holds(*pair) for pair in zip(found, expected, strict=True))
        return found == (pytest.approx(expected) if isinstance(expected, float) else expected)

    assert holds(results, stored)


def test_gpt4_replies_agree_with_the_score_command(data_dir):
    run = only_run(
        data_dir / "synthgpt-gpt4-fold1.jsonl", table=TableReader(predictions="predictions")
    )
    assert run["matched"] + sum(run["misses"].values()) == 2109
    assert run["matched"] == 1331


@pytest.mark.parametrize(
    ("marks", "opening", "rank"), [(True, "", 1), (True, "<think>", None), (False, "", None)]
)
def test_a_cut_off_remark_spoils_a_list_only_if_that_may_be_a_draft(marks, opening, rank, tmp_path):
    """As SmolLM2-1.7B writes."""
    reply = '```python\nprecursors = [["BaCO3", "TiO2"]]\n```\n\nEach list represents a'

    class Chatty(Backend):
        name, marks_reasoning = "chatty", marks

        def generate(self, targets, prompt, sampling):
            yield 0, Reply(opening + reply, "length")

    (tmp_path / "t.csv").write_text("target,precursors\nBaTiO3,BaCO3 + TiO2")
    [answer] = predict(tmp_path / "t.csv", backend=Chatty(), out=tmp_path / "a.jsonl")
    assert len(answer.sets) == only_run(tmp_path / "a.jsonl")["matched"] == (rank or 0)
