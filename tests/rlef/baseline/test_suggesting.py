import json

import pytest

from synreason import InputError, Scorer, normalize, verify
from synreason.cli.predict import print_suggestions
from synreason.rlef import Baseline, predict, prepare, read_split
from synreason.rlef.baseline.salts import Salts
from synreason.rlef.baseline.suggesting import CitedRecipe
from synreason.rlef.dataset.examples import Example
from synreason.rlef.dataset.splits import system_of

RECIPES = {
    "BaTiO3": "BaO2 TiO2",
    "BaTi2O5": "BaO2 TiO2",
    "BaZrO3": "BaCO3 ZrO2",
    "BaSnO3": "BaCO3 SnO2",
    "SrTiO3": "SrCO3 TiO2",
    "LiTaO3": "Li(NO3)2·6H2O Ta2O5",
    "Y3Al5O12": "Y2O3 Al2O3",
    "BaCeO3": "BaCO3 CeO2",
    "NiAl2O4": "NiCl2 Al2O3",
    "PuAl2": "Pu Al",
    "SrPuO3": "SrCO3 PuO2",
}


def examples(recipes):
    return [
        Example(
            target, (tuple(text.split()),), system_of(normalize(target)), (1,), ((f"10.1/{n}",),)
        )
        for n, (target, text) in enumerate(recipes.items())
    ]


@pytest.fixture(scope="module")
def small():
    return Baseline(examples(RECIPES))


@pytest.fixture(scope="module")
def literature(dataset_dir):
    return Baseline.from_dataset(dataset_dir)


@pytest.mark.parametrize(
    ("target", "first"),
    [
        pytest.param("SrZrO3", "SrCO3 ZrO2", id="new combination"),
        pytest.param("BaTi4O9", "BaO2 TiO2", id="near recipes outvote far ones"),
        pytest.param("SrHfO3", "HfO2 SrCO3", id="an unseen element's oxide is built"),
        pytest.param("LiAlO2", "Al2O3 Li2O", id="a typo is no source"),
        pytest.param("NiTiO3", "NiO TiO2", id="chlorine would stay behind"),
        pytest.param("Y3Al5O12:Ce", "Al2O3 CeO2 Y2O3", id="a dopant has a source"),
        pytest.param("SrTiO3-δ", "SrCO3 TiO2", id="open oxygen"),
        pytest.param("PuO2", "Pu", id="the only known source is the target"),
        pytest.param("TiAl", "Al Ti", id="alloys come from metals"),
    ],
)
def test_the_first_choice(small, target, first):
    best = small.suggest(target)[0]
    assert best.precursors == tuple(first.split())
    assert best.fault is None


@pytest.mark.parametrize(
    ("target", "salts"),
    [
        ("K2PtCl6", "KCl PtCl4"),
        ("KCuF3", "CuF2 KF"),
        ("(NH4)2SnCl6", "NH4Cl SnCl4"),
        ("Li2FeS2", "FeS Li2S"),
        ("KFeS2", "FeS K2S S"),
        ("Li3OCl", "Li2O LiCl"),
        ("ZnSnN2", "NH3 Sn Zn3N2"),
        ("MoS2", "Mo S"),
    ],
)
def test_salts(target, salts):
    assert frozenset(map(normalize, salts.split())) in Salts(normalize(target)).sets()


def test_a_set_with_a_fault_says_so_and_is_less_likely(small):
    first, *others = small.suggest("NiTiO3")
    (chloride,) = (each for each in others if each.precursors == ("NiCl2", "TiO2"))
    assert "Cl cannot leave" in chloride.fault
    assert chloride.probability < first.probability


def test_precedents_and_warnings(small):
    known = small.suggest("BaZrO3")[0]
    assert known.precedents[0] == CitedRecipe("BaZrO3", ("BaCO3", "ZrO2"), ("10.1/2",))
    assert known.warning is small.suggest("SrZrO3")[0].warning is None
    assert "no training target has Hf with O" in small.suggest("SrHfO3")[0].warning
    assert "has Li or Y with Cl and without oxygen" in small.suggest("Li3YCl6")[0].warning
    assert small.suggest("BaZrO3", own_system=False)[0].warning


def test_leaving_out_the_own_system_is_as_if_it_had_never_been_seen(small):
    rest = Baseline([each for each in examples(RECIPES) if each.system != "Ba-O-Ti"])
    without, never = small.suggest("BaTiO3", own_system=False), rest.suggest("BaTiO3")
    assert [each.precursors for each in without] == [each.precursors for each in never]
    assert [each.probability for each in without] == pytest.approx([e.probability for e in never])
    assert [each.precedents for each in without] == [each.precedents for each in never]
    alone = Baseline(examples({"BaTiO3": "BaCO3 TiO2"})).suggest("BaTiO3", own_system=False)
    assert (alone[0].precursors, alone[0].precedents) == (("BaO", "TiO2"), ())


def test_nearest(small):
    assert [each.target for each in small.nearest("BaTi2O5", 2)] == ["BaTi2O5", "BaTiO3"]
    others = small.nearest("BaTiO3", 99, own_system=False)
    assert {each.target for each in others} == RECIPES.keys() - {"BaTiO3", "BaTi2O5"}


def test_spelling_and_k_do_not_change_the_answer(small):
    assert small.suggest("O3TiBa", 2) == small.suggest("BaTiO3", 10)[:2]
    assert small.suggest("O2") == []


def test_the_target_is_not_its_own_precursor():
    baseline = Baseline(examples({"PbHfO3": "PbO HfO2", "PbHfCaO4": "PbHfO3 CaCO3"}))
    sets = [each.precursors for each in baseline.suggest("PbHfO3")]
    assert sets[0] == ("HfO2", "PbO")
    assert not any("PbHfO3" in each for each in sets)


def test_a_repeated_target_takes_no_suggestions_from_the_others(tmp_path):
    (tmp_path / "lab.csv").write_text("target,precursors\nBaTiO3,BaCO3 + TiO2\n")
    prepare(tmp_path / "data", sources=[tmp_path / "lab.csv"])
    found = predict(["BaO", "TiO2", "BaO"], data=tmp_path / "data")
    assert [bool(each.suggestions) for each in found] == [True] * 3


def test_refusals(small):
    with pytest.raises(InputError, match="from_dataset"):
        Baseline("data")
    with pytest.raises(InputError, match="needs recipes"):
        Baseline([Example("ZnO", (), "O-Zn")])
    with pytest.raises(InputError, match="at least 1"):
        small.suggest("ZnO", 0)


def test_printing(small, capsys):
    print_suggestions("NiHfO3", suggestions := small.suggest("NiHfO3"), ())
    text = capsys.readouterr().out
    assert f"1 HfO2 + NiO {suggestions[0].probability:.3f} [1]" in " ".join(text.split())
    for part in ("NiAl2O4 from NiCl2 + Al2O3 (10.1/8)", "Cl cannot leave", "Warning: Nothing like"):
        assert part in text


def test_a_new_generation_file_resumes_by_the_same_method(tmp_path):
    rows = "".join(f"{target},{text.replace(' ', ' + ')}\n" for target, text in RECIPES.items())
    (tmp_path / "lab.csv").write_text(f"target,precursors\n{rows}", "utf-8")
    prepare(tmp_path / "data", sources=[tmp_path / "lab.csv"])
    out = tmp_path / "run.jsonl"
    predict(["Li3YCl6", "Li3YBr6"], data=tmp_path / "data", out=out)
    out.write_bytes(out.read_bytes().splitlines(keepends=True)[0])
    resumed = predict(["Li3YCl6", "Li3YBr6"], data=tmp_path / "data", out=out)
    assert resumed[1].sets[0] == ["LiBr", "YBr3"]


def test_first_choices_for_model_written_halides_sulfides_and_nitrides(literature, cases_dir):
    lines = (cases_dir / "non_oxides.jsonl").read_text("utf-8").splitlines()
    passed = 0
    for case in map(json.loads, lines):
        suggestions = literature.suggest(case["target"], 3)
        verdicts = [verify(case["target"], each.precursors).passed for each in suggestions]
        assert verdicts == [each.fault is None for each in suggestions]
        passed += verdicts[0]
        if "first" in case:
            assert set(map(normalize, suggestions[0].precursors)) == set(
                map(normalize, case["first"])
            )
    assert len(lines) == 100
    assert passed >= 90


def test_on_unseen_systems_it_beats_counting_and_its_probabilities_hold(literature, dataset_dir):
    scorer = Scorer()
    ranks, promised, kept = [], 0, 0
    for example in read_split(dataset_dir, "validation"):
        suggestions = literature.suggest(example.target)
        chances = [each.probability for each in suggestions]
        assert chances == sorted(chances, reverse=True)
        assert 0 < sum(chances) < 1
        promised += chances[0]
        sets = [each.precursors for each in suggestions]
        assert len(set(map(frozenset, sets))) == len(sets)
        ranks.append(scorer.score_sets(sets, example.references, example.target).rank)
        # The probability is that of one paper's reporting the set, not of any paper's.
        reports = zip(example.references, example.counts, strict=True)
        hits = (count for each, count in reports if scorer.score_sets(sets[:1], [each]).rank)
        kept += sum(hits) / sum(example.counts)
    assert ranks.count(1) / len(ranks) > 0.65
    assert sum(1 / rank for rank in ranks if rank) / len(ranks) > 0.715
    assert promised == pytest.approx(kept, rel=0.05)
