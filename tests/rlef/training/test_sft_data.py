from collections import Counter
from dataclasses import replace
from itertools import islice

import pytest

import synreason
from synreason.rlef.dataset.examples import read_split
from synreason.rlef.training.data import endless_batches
from synreason.rlef.training.recipe import WarmStart
from synreason.rlef.training.sft import build_tokenizer, encode_example
from synreason.rlef.training.sft_data import SftWriter


@pytest.fixture(scope="module")
def train(lab_data):
    return read_split(lab_data, "train")


def sft_data(train, k=2, **settings):
    return list(
        SftWriter(
            train, WarmStart(steps=100, **settings), k, seed=0, scorer=synreason.Scorer()
        ).examples()
    )


def test_format_examples_do_not_depend_on_which_target_has_which_recipe(train):
    moved = [replace(a, target=b.target) for a, b in zip(train, reversed(train), strict=True)]

    def sources(examples):
        return {(each.target, each.sets[0][0]) for each in sft_data(examples)}

    assert sources(moved) == sources(train)


def test_format_examples_do_not_favour_the_commonest_precursor(train):
    drawn = Counter(each.sets[0][0] for each in sft_data(train) if each.target.startswith("Ba"))
    assert set(drawn) == {"BaCO3", "Ba(NO3)2", "BaO"}
    assert max(drawn.values()) / drawn.total() < 0.42


def test_format_examples_list_different_sets(train):
    barium = [each.sets for each in sft_data(train) if each.target.startswith("Ba")]
    assert barium
    assert all(first != second for first, second in barium)


def test_ranked_examples_begin_with_the_literature_and_invent_readable_targets(train):
    references = {example.target: example.references for example in train}
    taught = sft_data(train, k=3, lessons="ranked", invented_targets=50)
    for target, sets, _ in taught[: len(train)]:
        assert synreason.Scorer().score_sets(sets, references[target]).rank == 1
        assert len(set(map(frozenset, sets))) == len(sets) <= 3
    assert {each.target for each in taught[len(train) :]} - set(references)


def test_an_answer_costs_a_token_a_precursor_and_decodes_to_what_the_paper_reward_reads():
    sets = [["BaO", "TiO2"], ["Ba(NO3)2·2H2O", "TiO2"]]
    tokenizer = build_tokenizer(["BaO", "TiO2", "Ba(NO3)2·2H2O"])
    _, answer = encode_example(tokenizer, "BaTiO3", sets)
    text = tokenizer.decode(answer, skip_special_tokens=True)
    assert text == '```python\n[["BaO", "TiO2"], ["Ba(NO3)2·2H2O", "TiO2"]]\n```'
    assert synreason.score(text, [sets[1]], preset="paper").reward == 0.5
    assert len(answer) == 8


@pytest.mark.parametrize(
    ("target", "tokens"),
    [
        ("La0.7Sr0.3MnO3", "La Sr Mn O =>"),
        ("CCoSSe", "C Co S Se =>"),
        ("0.9BaTiO3·0.1Ba(Mg1/3Nb2/3)O3", "Ti Ba Mg Nb O =>"),
    ],
)
def test_the_chat_template_asks_as_the_sft_data_does(target, tokens, train):
    tokenizer = build_tokenizer([])
    question, _ = encode_example(tokenizer, target, [])
    asked = tokenizer.apply_chat_template([{"role": "user", "content": target}])["input_ids"]
    assert asked == question
    assert tokenizer.convert_ids_to_tokens(question) == tokens.split()
    needed = [token for token in tokens.split() if token not in ("C", "O", "=>")]
    assert SftWriter(train, WarmStart(), 1, 0, synreason.Scorer()).elements(target) == needed


def test_an_epoch_shows_each_item_once_in_batches_of_like_length():
    batches = list(islice(endless_batches(range(12), 4, seed=1, length=lambda n: n % 3), 3))
    assert sorted(item for batch in batches for item in batch) == list(range(12))
    assert all(len({item % 3 for item in batch}) == 1 for batch in batches)


def test_examples_supply_the_dopants_of_real_and_invented_targets(train):
    doped = [
        replace(each, target=f"{each.target}:Eu", references=((*each.references[0], "Eu2O3"),))
        for each in train[:6]
    ]
    taught = sft_data([*train, *doped], invented_targets=300)
    assert all(("Eu2O3" in one) == ("Eu" in each.target) for each in taught for one in each.sets)
    assert {each.target for each in taught if ":" in each.target} > {e.target for e in doped}
    question, _ = encode_example(tokenizer := build_tokenizer([]), "SrAl2O4:Eu2+,Dy3+", [])
    assert tokenizer.convert_ids_to_tokens(question) == ["Sr", "Al", "O", "Eu", "Dy", "=>"]
