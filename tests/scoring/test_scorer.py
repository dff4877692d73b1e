import json
import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import synreason
from synreason import InputError, Scorer, Status
from synreason.parsers import formula_reader as chain
from synreason.parsers import limits
from synreason.rewards.builtin import PRESETS

HIT = ["BaCO3", "TiO2"]
MISS = ["BaO", "TiO2"]
UNCOVERED = ["BaO"]


def answer(*sets):
    return f"```python\n{json.dumps(sets)}\n```"


def reward(scorer, *sets, references=(HIT,)):
    return scorer.score(answer(*sets), references, "BaTiO3").reward


def test_a_score_says_why():
    score = synreason.score(answer(MISS, HIT), [HIT])
    assert (score.reward, score.rank, score.status) == (0.5, 2, "matched")
    assert score.components == {"reciprocal_rank": 0.5}


def test_only_the_first_k_sets_count():
    assert reward(Scorer(k=2), MISS, MISS, HIT) == 0
    assert reward(Scorer(k=12), *[MISS] * 11, HIT) == 1 / 12


def test_ignored_species_leave_both_sides():
    scorer = Scorer(ignore=["O2", "water"])
    assert reward(scorer, [*HIT, "O₂"], references=[[*HIT, "H2O"]]) == 1
    assert reward(scorer, ["BaCO3", "TiO2·H2O"]) == 0
    assert reward(Scorer(), [*HIT, "O2"]) == 0


def test_constrained_orders_misses_by_coverage_and_keeps_every_hit_above():
    scorer = Scorer("constrained")
    assert reward(scorer, UNCOVERED) == 0
    assert reward(scorer, ["BaTiO3"]) == 0
    assert reward(scorer, UNCOVERED, MISS) == pytest.approx(0.005)
    assert reward(scorer, MISS, UNCOVERED) == pytest.approx(0.01)
    assert reward(scorer, *[UNCOVERED] * 8, HIT, UNCOVERED) > reward(scorer, *[MISS] * 9, HIT)


@pytest.mark.parametrize("k", [1, 3, 10, 50])
@pytest.mark.parametrize("weight", [0.1, 1, 5])
def test_tie_breakers_never_bridge_a_rank(k, weight):
    scorer = Scorer("constrained", k=k, terms=[{"name": "reciprocal_rank", "weight": weight}])
    assert scorer.weights["coverage"] < weight / (k * max(k - 1, 1))


def test_arguments_of_the_wrong_type_are_named():
    with pytest.raises(InputError, match="target must be a string"):
        Scorer("constrained").score_sets([HIT], [HIT], 5)
    with pytest.raises(synreason.ConfigError, match="preset is a name"):
        synreason.score("", [HIT], preset={"k": 5})


def test_coverage_needs_no_references_and_its_exemptions_are_an_option():
    assert reward(Scorer(terms=["coverage"]), ["Ba", "Ti"], UNCOVERED, references=[]) == 0.5
    strict = Scorer(terms=[{"name": "coverage", "options": {"exempt": []}, "weight": 2}])
    assert reward(strict, ["Ba", "Ti"], MISS, references=None) == 1


def test_a_constraint_blanks_a_set_unless_the_literature_reports_it():
    scorer = Scorer(terms=["reciprocal_rank", "charge"], constraints=["coverage"])
    assert reward(scorer, UNCOVERED) == 0
    assert reward(scorer, MISS) == 1
    assert reward(scorer, UNCOVERED, references=[UNCOVERED]) == 2
    blanked = scorer.attempt(answer(UNCOVERED), [HIT], "BaTiO3").candidates[0]
    assert blanked.problem == "fails coverage: no source of Ti"


@pytest.mark.parametrize(
    ("completion", "status"),
    [
        (answer(MISS), Status.NO_MATCH),
        ("No idea.", Status.NO_ANSWER),
        ("<think>Hm", Status.TRUNCATED),
        (" " * limits.MAX_COMPLETION_LENGTH + answer(HIT), Status.TOO_LONG),
        (answer(HIT * 13), Status.OVER_LIMIT),
        (answer(["TiO2" + " " * 200] * 5), Status.OVER_LIMIT),
        (answer(["Fe" * 200]), Status.OVER_LIMIT),
        (answer(*[HIT] * 3_000), Status.OVER_LIMIT),
        ("```python\n" + "[" * 1_000 + "\n```", Status.OVER_LIMIT),
        ("``` " * 3_000, Status.OVER_LIMIT),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("preset", ["paper", "lenient"])
def test_bad_output_is_a_status(completion, status, preset):
    score = synreason.score(completion, [HIT], preset=preset)
    assert (score.reward, score.status) == (0, status)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_128k_token_trace_is_real_use(preset):
    completion = "<think>" + "so BaO then " * 50_000 + "</think>" + answer(["Fe" * 200], HIT)
    row = {"references": [HIT], "precedents": "none"}
    assert synreason.score(completion, row, "BaTiO3", preset).rank == 2


def test_the_engine_can_say_that_a_reply_was_cut_off():
    assert Scorer().score("So far", [HIT], truncated=True).status is Status.TRUNCATED
    assert Scorer().score(answer(HIT), [HIT], truncated=True).reward == 1


@pytest.mark.parametrize(
    ("references", "message"),
    [
        ([], "no references"),
        (7, "not a list of precursors"),
        ([HIT, "BaO"], "mixes sets with lone precursors"),
        ([HIT, []], "reference 2 is empty"),
        ([HIT, ["Ti02"]], "reference 2: can't read 'Ti02'"),
        ([["BaO", None]], "None"),
    ],
)
def test_bad_references_are_errors_even_without_an_answer(references, message):
    with pytest.raises(InputError, match=message):
        synreason.score("", references)


def test_the_target_is_read_only_where_it_is_needed():
    assert synreason.score(answer(HIT), [HIT], "Ba1-xSrxTiO3").reward == 1
    with pytest.raises(InputError, match="target: can't read"):
        Scorer("constrained").check([HIT], "Ba1-xSrxTiO3")
    with pytest.raises(InputError, match="'coverage' needs it"):
        Scorer("constrained").check([HIT])


@pytest.mark.parametrize(
    ("target", "read"),
    [("Cu2Zn1.0Mg0.0SnS4", "Cu2ZnSnS4"), ("BaCo.1Bi.9O3", "BaCo0.1Bi0.9O3")],
)
def test_a_target_may_be_written_as_a_member_of_a_series(target, read):
    assert Scorer("constrained").attempt("", [HIT], target).target == synreason.normalize(read)


def test_a_completion_must_be_text():
    with pytest.raises(InputError, match="must be a string"):
        synreason.score(None, [HIT])


def test_references_may_be_arrays_or_sets():
    assert reward(Scorer(), HIT, references=np.array([HIT])) == 1
    assert reward(Scorer(), HIT, references=[set(HIT)]) == 1


def test_the_memory_of_formulas_is_bounded(monkeypatch):
    monkeypatch.setattr(chain, "_MOST_REMEMBERED", 50)
    scorer = Scorer()
    for n in range(1, 200):
        assert reward(scorer, [f"Fe{n}O"], [f"Xx{n}"], HIT) == 1 / 3
    assert len(scorer.reader._known) + len(scorer.reader._refused) <= 50


COMPLETIONS = [
    answer(["BaO2", "TiCl4", "NaCl"], ["P4O10", "Ba"], MISS, *[HIT] * (n % 2), [f"Ba{n}Ti", "O2"])
    for n in range(1, 40)
]


def score_all(scorer):
    return [scorer.score(completion, [HIT], "BaTiO3") for completion in COMPLETIONS]


def test_threads_agree(monkeypatch):
    monkeypatch.setattr(chain, "_MOST_REMEMBERED", 8)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(score_all, [Scorer("shaped")] * 16))
    assert results == [score_all(Scorer("shaped"))] * 16


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_processes_agree(method):
    scorer, count = Scorer("shaped"), len(COMPLETIONS)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        columns = COMPLETIONS, [[HIT]] * count, ["BaTiO3"] * count
        assert list(pool.map(scorer.score, *columns, chunksize=count)) == score_all(scorer)


@pytest.mark.parametrize("seed", ["1", "2"])
def test_hash_seeds_agree(seed):
    scorer = Scorer("shaped")
    program = (
        "import pickle, sys, synreason\n"
        "scorer, texts, formula = pickle.load(sys.stdin.buffer)\n"
        "assert formula in {synreason.normalize('TiO2')}\n"
        f"print(scorer.fingerprint, [scorer.score(t, [{HIT}], 'BaTiO3') for t in texts])"
    )
    hashed = next(iter({synreason.normalize("TiO2")}))
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        input=pickle.dumps((scorer, COMPLETIONS, hashed)),
        env=os.environ | {"PYTHONHASHSEED": seed},
    )
    assert printed.decode().strip() == f"{scorer.fingerprint} {score_all(scorer)}"


def test_a_pandas_row_scores_as_its_dict():
    row = {"target": "BaTiO3", "references": [["BaCO3", "TiO2"]], "precedents": "BaO + TiO2: 0.1"}
    scorer, reply = Scorer("precedent"), '```python\n[["BaO", "TiO2"], ["BaCO3", "TiO2"]]\n```'
    assert scorer.score(reply, pd.Series(row)) == scorer.score(reply, row)
    assert Scorer().score(reply, pd.Series(row["references"])).rank == 2
