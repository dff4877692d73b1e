import pytest

from synreason import InputError, Scorer, normalize
from synreason.rlef.baseline.suggesting import Baseline, PrecursorCounts
from synreason.rlef.dataset.examples import Example, read_split
from synreason.rlef.dataset.splits import system_of

RECIPES = {
    "BaTiO3": "BaCO3 TiO2",
    "BaZrO3": "BaCO3 ZrO2",
    "BaSnO3": "BaO SnO2",
    "SrZrO3": "SrCO3 ZrO2",
    "TiNi": "Ti Ni",
    "NiAl": "Ni Al",
    "ZrC": "Zr C",
    "HfC": "Hf C",
    "NiAl2O4": "NiCl2 Al2O3",
    "LiFePO4": "LiH2PO4 FeC2O4",
    "YFeO3": "Y2O3 Fe2O3",
    "LaFeO3": "La2O3 Fe2O3",
    "MnCo2O4": "MnO2 Co3O4",
    "SrMoO4": "SrCO3 MoO3 Eu2O3",
    "PbHfO3": "PbO HfO2",
    "PbHfCaO4": "PbHfO3 CaCO3",
}


@pytest.fixture(scope="module")
def counts():
    return PrecursorCounts(
        [
            Example(target, (tuple(recipe.split()),), system_of(normalize(target)))
            for target, recipe in RECIPES.items()
        ]
    )


@pytest.mark.parametrize(
    ("target", "best"),
    [
        pytest.param("SrTiO3", "SrCO3 TiO2", id="new combination"),
        pytest.param("BaMoO4", "BaCO3 MoO3", id="commonest wins"),
        pytest.param("TiAl", "Al Ti", id="alloys come from metals"),
        pytest.param("TiC", "C Ti", id="carbon is a precursor too"),
        pytest.param("NiTiO3", "NiCl2 TiO2", id="a salt's anion is left behind"),
        pytest.param("LiMnPO4", "LiH2PO4 MnO2", id="one precursor for two elements"),
        pytest.param("LiFe0.5Mn0.5PO4", "FeC2O4 LiH2PO4 MnO2", id="similar targets outvote others"),
        pytest.param("EuFeO3", "Eu2O3 Fe2O3", id="seen only as a dopant"),
        pytest.param("BaPuO3", "BaCO3 Pu", id="never seen"),
    ],
)
def test_the_likeliest_set(counts, target, best):
    assert counts.suggest(target, 3)[0] == best.split()


def test_the_target_is_not_its_own_precursor(counts):
    assert counts.suggest("PbHfO3", 10)[0] == ["HfO2", "PbO"]
    assert not any("PbHfO3" in precursors for precursors in counts.suggest("PbHfO3", 10))


def test_a_folder_in_place_of_examples_is_refused():
    with pytest.raises(InputError, match="from_dataset"):
        Baseline("data")


def test_spelling_does_not_matter(counts):
    assert counts.suggest("BaTiO3", 10) == counts.suggest("O3TiBa", 10)


def test_on_unseen_systems_it_beats_plain_counting_with_distinct_sets_that_cover(dataset_dir):
    counts = PrecursorCounts(read_split(dataset_dir, "train"))
    scorer = Scorer(terms=["coverage"])
    ranks = []
    for example in read_split(dataset_dir, "validation"):
        sets = counts.suggest(example.target, 10)
        assert len(set(map(frozenset, sets))) == 10
        score = scorer.score_sets(sets, example.references, example.target)
        assert score.reward == 1
        ranks.append(score.rank)
    assert ranks.count(1) / len(ranks) > 0.625
    assert 1 - ranks.count(None) / len(ranks) > 0.80
