"""The short cuts behind many targets' precedents give what the long way gives."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synreason import Formula, Scorer, normalize
from synreason.chemistry.equation import Route, UnbalancedError, balance_fault, solve
from synreason.chemistry.proportions import mixture, proportions_fault
from synreason.chemistry.sources import VOLATILE_ELEMENTS, foreign_elements, missing_elements
from synreason.rlef import Baseline, read_split
from synreason.rlef.baseline import precedents, ranking
from synreason.rlef.baseline.ranking import failing, fault_of
from synreason.scoring.precedents import sets_in

formulas = st.dictionaries(
    st.sampled_from(["Ba", "Ti", "Zr", "N"]), st.sampled_from([0.5, 1, 2, 3]), min_size=1
).map(Formula)


@given(st.lists(formulas, min_size=1, max_size=5, unique=True), formulas)
def test_whole_numbers_decide_as_the_linear_program_does(precursors, target):
    is_open = missing_elements(precursors, target, "O") or foreign_elements(precursors, target)
    possible = not is_open and mixture(precursors, target, VOLATILE_ELEMENTS)[1].possible
    assert (proportions_fault(precursors, target, VOLATILE_ELEMENTS) is None) == possible


@pytest.mark.parametrize(
    "recipe", ["ZnS ZnO S", "BaSnS3 Ba(NO3)2 SnO2 S", "CuInSe2 CuO In2O3 Se", "CuInS2 CuO In2S3"]
)
def test_a_chalcogen_carries_oxygen_off_as_in_the_equation(recipe):
    target, *precursors = map(normalize, recipe.split())
    try:
        balances = bool(solve(precursors, target, Route()))
    except UnbalancedError:
        balances = False
    assert (balance_fault(precursors, target) is None) == balances


@pytest.fixture(scope="module")
def train(dataset_dir):
    return read_split(dataset_dir, "train")


@pytest.fixture(scope="module")
def asked(dataset_dir):
    return read_split(dataset_dir, "validation")[::3]


def test_counting_finds_the_faults_that_balancing_does(train, asked, monkeypatch):
    verdicts = []

    def compared(sets, matters):
        fails = failing(sets, matters)
        for number, row in zip(*sets.present.nonzero(), strict=True):
            shortlist = sets.shortlists[number]
            members = [each.formula for each in shortlist.members(sets.sets[number][row])]
            verdicts.append((fails[number, row], bool(fault_of(members, shortlist.target))))
        return fails

    monkeypatch.setattr(ranking, "failing", compared)
    Baseline(train).all_chances([each.target for each in asked], 5)
    assert set(verdicts) == {(True, True), (False, False)}


def test_a_target_gets_the_same_among_others_as_alone(train, asked):
    baseline, targets = Baseline(train), [each.target for each in asked]
    for target, together in zip(targets, baseline.all_chances(targets, 3), strict=True):
        alone = baseline.suggest(target, 3, own_system=False)
        assert [chance for _, chance in together] == pytest.approx(
            [each.probability for each in alone], rel=1e-3
        )
        assert together[0][0] == list(alone[0].precursors)


def test_a_large_split_gives_precedents_from_related_recipes(train, asked, monkeypatch):
    def firsts():
        found = list(precedents.with_precedents(asked, train, Scorer()))
        assert [each.target for each in found] == [each.target for each in asked]
        return [{*map(normalize, sets_in(each.precedents)[0])} for each in found]

    whole = firsts()
    monkeypatch.setattr(precedents, "_MOST_COMPARED", 1_000)
    monkeypatch.setattr(precedents, "_MOST_RELATED", 1_500)
    assert sum(a == b for a, b in zip(whole, firsts(), strict=True)) > 0.85 * len(asked)
