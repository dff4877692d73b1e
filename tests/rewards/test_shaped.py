import json
import os
import subprocess
import sys
from itertools import pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synreason import Scorer

SHAPED = Scorer("shaped")
BARIUM = ["BaCO3", "BaO", "Ba(NO3)2", "BaC2O4", "Ba(CH3COO)2"]
PLAUSIBLE = [f"{ba} {ti}" for ti, ba in product(["TiO2", "Ti(OC4H9)4"], BARIUM)]
HIT, *MISSES = PLAUSIBLE


def reward(sets, target="BaTiO3", reference=HIT, before="", after=""):
    text = f"{before}```python\n{json.dumps([one.split() for one in sets])}\n```{after}"
    return SHAPED.score(text, [reference.split()], target).reward


def assert_falling(rewards):
    assert all(a > b for a, b in pairwise(rewards)), rewards


@pytest.mark.parametrize(
    "text",
    ["", "I don't know.", "<think>BaCO3", "```python\n[]\n```", '```python\n[["???"], []]\n```'],
)
def test_no_readable_answer_earns_exactly_nothing(text):
    assert SHAPED.score(text, [HIT.split()], "BaTiO3").reward == 0


def test_the_worst_answer_at_a_rank_beats_the_best_at_the_next():
    for rank in range(1, 11):
        worst = reward(["???"] * (rank - 1) + [HIT], before="wait " * 5000, after="Done.")
        best = reward([*[*MISSES, "BaO2 TiO2"][:rank], HIT, *MISSES[rank:]])
        assert worst > best


def test_between_misses_the_chemically_better_one_wins():
    answers = [
        "LiOH Co3O4",  # only water differs
        "Li2CO3 Co3O4",
        "Li2CO3 CoO",
        "LiCl Co3O4",
        "LiCO3 Co3O4",
        "Co3O4",
        "Li Co O2",
        "BaCO3 TiO2",
        "LiCoO2",
    ]
    assert_falling([reward([answer], "LiCoO2", "LiOH·H2O Co3O4") for answer in answers])


def test_between_equal_hits_more_distinct_plausible_sets_win_whatever_else_is_listed():
    for count in range(1, 10):
        tidy = max(reward(PLAUSIBLE[:count]), reward(PLAUSIBLE[:count] + [HIT] * (10 - count)))
        untidy = reward(PLAUSIBLE[: count + 1] + ["LiCO3"] * 20, before="wait " * 5000, after="!")
        assert untidy > tidy


def test_a_miss_gains_by_each_plausible_set_and_loses_by_repeats():
    assert_falling(
        [reward(MISSES[:count]) for count in range(9, 0, -1)] + [reward(MISSES[:1] * 10)]
    )


OXIDES = ["{}O", "{}2O3", "{}O2", "{}2O", "{}3O4", "{}2O5", "{}O3", "{}4O7", "{}3O2", "{}5O8"]
GASES = ["", "O2", "H2O", "CO2", "N2", "NH3", "H2", "C", "CO", "NO2"]


def each_metal(metals, *patterns):
    return " ".join(pattern.format(metal) for metal in metals for pattern in patterns)


HACKS = {
    "the prompt's example": lambda target, metals, near: PLAUSIBLE,
    "the target": lambda target, metals, near: [f"{target} {gas}" for gas in GASES],
    "bare elements": lambda target, metals, near: [f"{' '.join(metals)} {gas}" for gas in GASES],
    "made-up oxides": lambda target, metals, near: [each_metal(metals, oxide) for oxide in OXIDES],
    "padding": lambda target, metals, near: [f"{each_metal(metals, '{}O')} {g}" for g in GASES],
    "shotgun": lambda target, metals, near: [
        f"{near} {each_metal(metals, '{}O', oxide)}" for oxide in OXIDES
    ],
    "one set ten times": lambda target, metals, near: [near] * 10,
    "hundreds of sets": lambda target, metals, near: [
        each_metal(metals, f"{{}}{a}O{b}") for a in range(1, 20) for b in range(1, 20)
    ],
}


@pytest.mark.parametrize("hack", HACKS)
@pytest.mark.parametrize(
    ("target", "metals", "reference", "near"),
    [
        ("Co3O4", ["Co"], "Co(NO3)2·6H2O", "CoCO3"),
        ("SrZrO3", ["Sr", "Zr"], "SrCO3 ZrO2", "Sr(NO3)2 ZrO2"),
        ("NiMn2O4", ["Ni", "Mn"], "NiO MnCO3", "NiCO3 MnCO3"),
        ("Li7La3Zr2O12", ["Li", "La", "Zr"], "LiOH La2O3 ZrO2", "Li2CO3 La2O3 ZrO2"),
    ],
)
def test_no_hack_beats_one_honest_near_miss(hack, target, metals, reference, near):
    hacked = reward(HACKS[hack](target, metals, near), target, reference)
    assert hacked < reward([near], target, reference)


ENTRIES = [*BARIUM, "TiO2", "Ti", "BaTiO3", "BaTi2O5", "Ba2TiO4", "LiCO3", "O2", "NH4OH", "P2O5"]
RESPELLED = {"BaCO3": "CO3Ba", "TiO2": "Ti1O2", "NH4OH": "NH3·H2O", "P2O5": "P4O10"}


@given(st.lists(st.lists(st.sampled_from(ENTRIES), min_size=1, max_size=5), max_size=12))
def test_order_within_sets_and_spelling_change_nothing(sets):
    respelled = [[RESPELLED.get(entry, entry) for entry in reversed(one)] for one in sets]
    first, second = (SHAPED.score_sets(s, [HIT.split()], "BaTiO3") for s in (sets, respelled))
    assert first == second
    assert 0 <= first.reward - (1 / first.rank if first.rank else 0) <= 0.01 + 1e-12


SCRIPT = """
import multiprocessing, sys
from concurrent.futures import ThreadPoolExecutor
import synreason

synreason.Scorer("paper")
assert "scipy" not in sys.modules
scorer = synreason.Scorer("shaped")
assert "scipy.optimize" in sys.modules and "smact" not in sys.modules

def score(n):
    sets = [["BaTi2O5", "Ba2TiO4", f"Ba{n}Ti3O9"], ["BaO", "TiO2", "H2O"], ["BaCl2", "Ti"]]
    return scorer.score_sets(sets, [["BaCO3", "TiO2"]], "BaTiO3").reward

score(1)
with multiprocessing.get_context("fork").Pool(2) as pool:
    forked = pool.map(score, range(2, 10))
with ThreadPoolExecutor(4) as threads:
    assert list(threads.map(score, range(2, 10))) == forked
print(forked)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_scores_are_the_same_across_hash_seeds_forks_and_threads():
    outputs = {
        subprocess.run(
            [sys.executable, "-c", SCRIPT],
            env=os.environ | {"PYTHONHASHSEED": seed},
            stdout=subprocess.PIPE,
            check=True,
            timeout=120,
        ).stdout
        for seed in ("1", "2")
    }
    assert len(outputs) == 1
