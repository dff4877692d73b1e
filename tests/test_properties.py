"""What holds for every formula and every completion, under every preset."""

from dataclasses import replace
from importlib import import_module

import pytest
from hypothesis import assume, example, given, seed, settings
from hypothesis import strategies as st

from synreason import Formula, FormulaError, Scorer, Status, normalize
from synreason.rewards.builtin import PRESETS
from synreason.testing import completions, formulas, garbled_text, spellings

SPELLED = formulas().flatmap(lambda formula: st.tuples(st.just(formula), spellings(formula)))
# Fewer examples than the default, as these run once for each preset.
quick = settings(max_examples=50)


@pytest.fixture(scope="module", params=PRESETS)
def scorer(request):
    return Scorer(request.param)


def row(references):
    return {"references": references, "precedents": "BaO + TiO2: 0.1"}


def most_beyond_the_rank(scorer):
    return scorer.weights.get("precedent", 1 / 90)


def score(scorer, case):
    return scorer.score(case.completion, row(case.references), case.target)


def test_the_examples_do_not_depend_on_what_was_imported(tmp_path, monkeypatch):
    def examples():
        drawn = []
        for number in range(5):
            seed(number)(given(st.lists(st.integers()))(lambda each: drawn.append(each)))()
        return drawn

    before = examples()
    (tmp_path / "many_constants.py").write_text(f"NUMBERS = {list(range(7000, 7500))}")
    monkeypatch.syspath_prepend(tmp_path)
    import_module("many_constants")
    assert examples() == before


@settings(max_examples=400)
@given(SPELLED)
@example((Formula({"Zr": 1, "N": 4, "O": 15.5, "H": 7}), "N4O8.5Zr(OH)7"))
@example((Formula({"Zn": 1, "C": 2, "O": 8, "H": 8}), "O3.5Zn(OAc)·2.5H2O"))
def test_any_spelling_reads_back_and_prints_as_text_that_does(spelled):
    formula, text = spelled
    read = normalize(text)
    assert read.elements == formula.elements
    assert normalize(str(read)) == read == formula
    assert normalize(str(read.anhydrous)) == read.anhydrous


@settings(max_examples=400)
@given(formulas())
@example(Formula({"Ba": 3, "Ac": 4}))
@example(Formula({"O": 1, "Ac": 3}))
@example(Formula({"Al": 1, "O": 1, "Pr": 2}))
@example(Formula({"Ca": 5, "P": 3, "O": 12.5, "H": 1, "F": 1}))
@example(Formula({"Ru": 24.1, "H": 2, "O": 2}))
@example(Formula({"Mg": 1, "O": 4.5, "H": 8, "C": 4}))
def test_printing_and_reading_round_trips(formula):
    assert normalize(str(formula)).elements == formula.elements


@settings(max_examples=300)
@given(garbled_text())
def test_any_text_is_read_or_refused(text):
    try:
        formula = normalize(text)
    except FormulaError as error:
        assert str(error)
    else:
        assert normalize(str(formula)) == formula


@quick
@given(completions())
def test_the_rank_is_the_known_one_and_outweighs_all_else(scorer, case):
    result = score(scorer, case)
    assert result.rank == case.rank
    assert 0 <= result.reward - (1 / case.rank if case.rank else 0) < most_beyond_the_rank(scorer)


@settings(max_examples=25)
@given(completions(), st.data())
def test_spelling_never_changes_the_rank(scorer, case, data):
    def respell(entries):
        if not any(set(entries) == set(reference) for reference in case.references):
            return entries
        return [data.draw(spellings(normalize(entry))) for entry in entries]

    assert score(scorer, replace(case, sets=list(map(respell, case.sets)))).rank == case.rank


@quick
@given(completions(), st.randoms(use_true_random=True))
def test_order_within_a_set_never_matters(scorer, case, random):
    def shuffled(sets):
        return [random.sample(entries, len(entries)) for entries in sets]

    other = replace(case, sets=shuffled(case.sets), references=shuffled(case.references))
    assert score(scorer, other) == score(scorer, case)


@quick
@given(completions())
def test_moving_the_match_up_raises_the_reward(scorer, case):
    match = case.references[0]
    assume(others := [s for s in case.sets if set(s) not in map(set, case.references)])
    lists = ([*others[:at], match, *others[at:]] for at in range(len(others), -1, -1))
    rewards = [score(scorer, replace(case, sets=sets)).reward for sets in lists]
    assert rewards == sorted(rewards)
    assert len(set(rewards[-10:])) == len(rewards[-10:])


@quick
@given(completions(), garbled_text())
def test_nothing_inside_the_reasoning_counts(scorer, case, reasoning):
    """Only the terms that are there to judge the reasoning's style may see it."""
    plain, other = (score(scorer, replace(case, reasoning=text)) for text in (None, reasoning))
    assert (other.rank, other.status) == (plain.rank, plain.status)
    style = {"length", "repetition"} & scorer.weights.keys()
    for label in scorer.weights.keys() - style:
        assert other.components[label] == plain.components[label]
    assert abs(other.reward - plain.reward) <= sum(scorer.weights[label] for label in style)


@quick
@given(completions())
def test_reasoning_that_never_ends_earns_nothing(scorer, case):
    result = scorer.score(
        f"<think>{case.write(case.references)}", row(case.references), case.target
    )
    assert (result.reward, result.status) == (0, Status.TRUNCATED)


@settings(max_examples=150)
@given(garbled_text())
def test_any_text_has_a_finite_reward(scorer, text):
    reward = scorer.score(text, row([["BaCO3", "TiO2"]]), "BaTiO3").reward
    assert 0 <= reward < 1 + most_beyond_the_rank(scorer)
