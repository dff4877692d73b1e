import json
import os
import subprocess
import sys
from itertools import combinations

import pyarrow.parquet as pq
import pytest

from synreason import InputError, Scorer, normalize
from synreason.rlef.dataset.examples import Example, read_manifest, read_split
from synreason.rlef.dataset.releases import CREDIT, RELEASES
from synreason.rlef.dataset.splits import SPLITS
from synreason.rlef.preparing.options import PrepareOptions
from synreason.rlef.preparing.prepare import prepare
from synreason.rlef.prompts.prompt import fenced_answer, load_prompt

LAB = [
    "BaTiO3,BaO + TiO2,",
    "BaTiO3,BaCO3 + TiO2,10.1/b",
    "TiBaO3,O2Ti + barium carbonate,10.1/a",
    "BaTiO3,TiO2 + BaCO3,10.1/a",
    "La1-xSrxMnO3,La2O3 + SrCO3 + MnO2,",
    "LiFeO2,Li2CO3 + iron oxide,",
    "LiCoO2,Li2CO3,",
    "ZnO,,",
    "TiO2,"
    + " + ".join(f"TiO{n}" for n in range(2, 9))
    + "".join(f" + Ti{n}C" for n in range(2, 22)),
]
METALS = ["Mg", "Ca", "Sr", "Ba", "Zn", "Ni", "Cu", "Co", "Mn", "Cd", "Pb", "Sn"]
OXIDES = [f"{a}{n}{b}O{n + 1},{a}O + {b}O," for a, b in combinations(METALS, 2) for n in (2, 3, 4)]


def table(path, lines):
    path.write_text("\n".join(["target,precursors,doi", *lines]), encoding="utf-8")
    return str(path)


def rows_by_split(folder):
    return {
        split: list(map(json.loads, (folder / f"{split}.jsonl").read_bytes().splitlines()))
        for split in SPLITS
    }


def sides(folder):
    return {row["target"]: side for side, rows in rows_by_split(folder).items() for row in rows}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture
def lab(tmp_path):
    prepare(tmp_path / "out", PrepareOptions(sources=[table(tmp_path / "lab.csv", LAB)]))
    return tmp_path / "out"


def test_a_targets_recipes_are_merged(lab):
    assert read_split(lab, sides(lab)["BaTiO3"]) == [
        Example(
            "BaTiO3",
            (("BaCO3", "TiO2"), ("BaO", "TiO2")),
            "Ba-O-Ti",
            counts=(3, 1),
            dois=(("10.1/a", "10.1/b"), ()),
        )
    ]


def test_each_dropped_row_is_counted_and_listed(lab):
    dropped = list(map(json.loads, (lab / "dropped.jsonl").read_bytes().splitlines()))
    assert {row["row"]: row["reason"] for row in dropped} == {
        6: "unreadable_target",
        7: "unreadable_precursor",
        8: "element_not_covered",
        9: "no_precursors",
        10: "too_many_precursors",
    }
    manifest = read_manifest(lab)
    assert manifest["dropped"] == {row["reason"]: 1 for row in dropped}
    assert (manifest["rows_read"], manifest["rows_kept"]) == (9, 4)
    assert manifest["total"] == {"recipes": 2, "targets": 1, "systems": 1}
    assert manifest["sources"][0]["credit"] is None


def test_trainer_files(lab):
    split = sides(lab)["BaTiO3"]
    references = [["BaCO3", "TiO2"], ["BaO", "TiO2"]]
    messages = load_prompt().messages("BaTiO3")
    asked = {"sets_asked": 10, "answer_format": "sets"}
    assert pq.read_table(lab / "verl" / f"{split}.parquet").to_pylist() == [
        {
            "data_source": "synreason",
            "prompt": messages,
            "reward_model": {"style": "rule", "ground_truth": json.dumps(references)},
            "extra_info": {"index": 0, "target": "BaTiO3", "split": split} | asked,
        }
    ]
    truth = {"target": "BaTiO3", "references": references} | asked
    assert pq.read_table(lab / "trl" / f"{split}.parquet").to_pylist() == [
        {"prompt": messages, **truth, "label": json.dumps(truth)}
    ]


def test_an_empty_split_says_so(lab):
    empty = next(split for split, rows in rows_by_split(lab).items() if not rows)
    with pytest.raises(InputError, match="too small"):
        read_split(lab, empty)


@pytest.mark.parametrize("split_by", ["system", "random"])
def test_targets_keep_their_split_when_data_is_added(tmp_path, split_by):
    old, new = table(tmp_path / "old.csv", OXIDES[::2]), table(tmp_path / "new.csv", OXIDES[1::2])
    prepare(tmp_path / "before", PrepareOptions(sources=[old], split_by=split_by))
    prepare(tmp_path / "after", PrepareOptions(sources=[new, old], split_by=split_by))
    assert sides(tmp_path / "before").items() < sides(tmp_path / "after").items()
    systems = [
        {row["system"] for row in rows} for rows in rows_by_split(tmp_path / "after").values()
    ]
    assert bool(systems[0] & systems[2]) == (split_by == "random")


def test_the_seed_changes_the_split_and_the_order_of_rows_does_not(tmp_path):
    for name, lines, seed in [("a", OXIDES, 0), ("b", OXIDES[::-1], 0), ("c", OXIDES, 1)]:
        source = table(tmp_path / f"{name}.csv", lines + (LAB if name == "a" else LAB[::-1]))
        prepare(tmp_path / name, PrepareOptions(sources=[source], seed=seed))
    assert rows_by_split(tmp_path / "a") == rows_by_split(tmp_path / "b")
    assert sides(tmp_path / "a") != sides(tmp_path / "c")


def test_the_same_input_gives_the_same_bytes_in_another_process_and_folder(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    prepare(tmp_path / "a", PrepareOptions(sources=[table(tmp_path / "lab.csv", LAB + OXIDES)]))
    copy = table(tmp_path / "elsewhere" / "lab.csv", LAB + OXIDES)
    command = [sys.executable, "-m", "synreason", "data", "prepare", "--source", copy]
    subprocess.run(
        [*command, "--out", tmp_path / "b"], env=os.environ | {"PYTHONHASHSEED": "7"}, check=True
    )
    assert len(contents(tmp_path / "a")) == 11
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        (["bad.csv"], "no recipe passed the filter; row 2 of bad.csv: no source of Co"),
        (["lab.csv", "lab.csv"], "given twice"),
        (["solgel"], "Did you mean 'sol-gel'"),
    ],
)
def test_a_failure_leaves_the_earlier_dataset(lab, monkeypatch, sources, cause):
    monkeypatch.chdir(lab.parent)
    table(lab.parent / "bad.csv", ["LiCoO2,Li2CO3,"])
    before = contents(lab)
    with pytest.raises(InputError, match=cause):
        prepare(lab, PrepareOptions(sources=sources))
    assert contents(lab) == before


def test_only_a_dataset_is_replaced(lab, tmp_path):
    options = PrepareOptions(sources=[table(tmp_path / "more.csv", OXIDES)])
    assert prepare(lab, options)["total"]["targets"] == len(OXIDES)
    (tmp_path / "train.jsonl").write_text("mine")
    with pytest.raises(InputError, match="would be replaced"):
        prepare(tmp_path, options)
    assert (tmp_path / "train.jsonl").read_text() == "mine"


def test_the_solid_state_release_gives_about_the_papers_count(dataset_dir):
    manifest = read_manifest(dataset_dir)
    typos = manifest["dropped"]["mistyped_precursor"]
    assert 150 <= typos <= 200
    assert 8_500 <= manifest["total"]["recipes"] + typos <= 11_500
    assert manifest["rows_read"] == 30_031
    assert manifest["rows_read"] == manifest["rows_kept"] + sum(manifest["dropped"].values())
    assert manifest["sources"][0]["sha256"] == RELEASES["solid-state"].sha256
    assert manifest["sources"][0]["credit"] == CREDIT
    shares = [manifest["splits"][name]["recipes"] / manifest["total"]["recipes"] for name in SPLITS]
    assert shares == pytest.approx([0.75, 0.10, 0.15], abs=0.02)


def test_no_system_is_in_two_splits(dataset_dir):
    systems = [
        {frozenset(normalize(row["target"].partition(":")[0]).elements) for row in rows}
        for rows in rows_by_split(dataset_dir).values()
    ]
    assert all(systems)
    assert not any(one & other for one, other in combinations(systems, 2))


@pytest.mark.parametrize("preset", ["paper", "lenient"])
def test_every_reference_earns_one_against_itself(dataset_dir, preset):
    scorer = Scorer(preset)
    rewards = {
        scorer.score(fenced_answer([reference]), [reference], row["target"]).reward
        for rows in rows_by_split(dataset_dir).values()
        for row in rows
        for reference in row["references"]
    }
    assert rewards == {1.0}


def test_the_sol_gel_release(data_dir, tmp_path):
    source = data_dir / RELEASES["sol-gel"].file_name
    manifest = prepare(tmp_path, PrepareOptions(sources=[str(source)]))
    assert manifest["rows_read"] == 9_518
    assert manifest["total"]["recipes"] > 2_000


def test_a_source_is_never_replaced(tmp_path):
    (tmp_path / "lab.csv").write_text("target,precursors\nBaTiO3,BaCO3 + TiO2\n")
    prepare(tmp_path, PrepareOptions(sources=[str(tmp_path / "lab.csv")]))
    with pytest.raises(InputError, match="already uses the file"):
        prepare(tmp_path, PrepareOptions(sources=[str(tmp_path / "train.jsonl")]))
