"""A laboratory's own split, a split by year, exclusions, and what is added to training."""

import json
from pathlib import Path

import pytest

from synreason import ConfigError, InputError
from synreason.rlef import prepare
from synreason.rlef.dataset.splits import SPLITS
from synreason.rlef.preparing.selecting import members
from synreason.tables.reader import TableReader
from synreason.tables.recipes import RawRecipe

BTO, STO, CTO = "BaTiO3,BaCO3 + TiO2", "SrTiO3,SrCO3 + TiO2", "CaTiO3,CaCO3 + TiO2"
SKIPPING = TableReader(skip_bad_rows=True)


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sheet(columns, *lines, name="lab.csv"):
    with Path(name).open("w", encoding="utf-8") as file:
        file.write("\n".join([f"target,precursors{columns and ','}{columns}", *lines]))
    return name


def rows(name, folder="out"):
    with Path(folder, f"{name}.jsonl").open(encoding="utf-8") as file:
        return list(map(json.loads, file))


def sides(*sources, **options):
    manifest = prepare("out", sources=sources, **options)
    assert manifest["rows_read"] == manifest["rows_kept"] + len(rows("dropped"))
    return [[row["target"] for row in rows(split)] for split in SPLITS]


def reasons():
    return [(row["target"], row["reason"]) for row in rows("dropped")]


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        ("split", "train,validation,test"),
        ("Split ", "Training, VAL ,Testing"),
        ("Data Split", "train_set,ｄｅｖ,held-out"),
        ("Set", "Training set,valid,Test set"),
    ],
)
def test_a_split_column_is_kept(column, labels):
    lines = map(",".join, zip((STO, CTO, BTO), labels.split(","), strict=True))
    assert sides(sheet(column, *lines)) == [["SrTiO3"], ["CaTiO3"], ["BaTiO3"]]


def test_other_columns_and_choices(caplog):
    drawn = sides(sheet("set", f"{STO},A", f"{BTO},B"))
    assert drawn == [["BaTiO3"], [], ["SrTiO3"]]
    lab = sheet("Use", f"{STO},train", f"{BTO},test")
    assert sides(lab, split_column="use") == drawn[::-1]
    with pytest.raises(InputError, match="no source has the column 'usage'"):
        sides(lab, split_column="usage")
    assert sides(sheet("split", f"{STO},train", f"{BTO},?"), split_by="system") == drawn
    assert "'split' is ignored" in caplog.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{CTO},", "line 3: the column 'split' .* is blank"),
        (f"{CTO},eval", "line 3: .* holds 'eval'"),
        (f"{CTO},1", "line 3: .* holds '1'"),
        ("Ti2Ba2O6,BaO + TiO2,train", "line 3: Ti2Ba2O6 is in train here, .* in test at .*line 2"),
    ],
)
def test_blanks_unknown_labels_and_conflicts(line, cause):
    lab = sheet("split", f"{BTO},test", line, f"{STO},train")
    with pytest.raises(InputError, match=cause):
        sides(lab)
    assert sides(lab, table=SKIPPING) == [["SrTiO3"], [], ["BaTiO3"]]
    assert prepare("out", sources=lab, table=SKIPPING)["rows_skipped"] == 1


def test_other_sources_follow_the_labelled_systems(caplog):
    lab = sheet("split", f"{BTO},test", "Ba2TiO4,BaO + TiO2,train", f"{STO},train")
    more = ["BaTi4O9,BaO + TiO2", "Ba2TiO4,BaCO3 + TiO2", "Sr2TiO4,SrO + TiO2"]
    assert sides(sheet("", *more, name="more.csv"), lab) == [
        ["Ba2TiO4", "Sr2TiO4", "SrTiO3"],
        [],
        ["BaTi4O9", "BaTiO3"],
    ]
    assert "systems in both train and test: 1" in caplog.text


def test_a_split_by_year_trains_on_nothing_later():
    lines = [f"{STO},2001.0", f"{CTO},03/02/2015", f"{BTO},2020-05-01", "SrTiO3,SrO + TiO2,2021"]
    lab = sheet("Publication Year", *lines)
    assert sides(lab, split_by="year") == [["SrTiO3"], ["CaTiO3"], ["BaTiO3"]]
    assert rows("train")[0]["references"] == [["SrCO3", "TiO2"]]
    assert reasons() == [("SrTiO3", "reported_earlier")]
    assert sides(lab, split_by="year", test_from=2015) == [["SrTiO3"], [], ["BaTiO3", "CaTiO3"]]
    undated = sheet("", BTO, name="old.csv")
    years = {"validation_from": 2010, "test_from": 2010}
    assert sides(lab, undated, split_by="year", **years) == [["BaTiO3", "SrTiO3"], [], ["CaTiO3"]]


def test_the_default_years_give_the_usual_shares():
    lines = [f"Ti{n}O{2 * n - 1},TiO2,{2000 + n}" for n in range(2, 22)]
    assert list(map(len, sides(sheet("year", *lines), split_by="year"))) == [15, 2, 3]


@pytest.mark.parametrize(
    ("column", "cell", "options", "cause"),
    [
        ("year", "19", {"split_by": "year"}, "line 3: .* holds '19'"),
        ("year", "", {"split_by": "year"}, "line 3: .* is blank"),
        ("year", "2001", {"split_by": "year"}, "no later year"),
        ("when", "2019", {"split_by": "year"}, "--year-column"),
        ("year", "2019", {"test_from": 2010}, "--split-by year"),
        ("year", "2019", {"exclude": "synthgtp"}, "Did you mean 'synthgpt'"),
    ],
)
def test_mistakes_are_explained(column, cell, options, cause):
    with pytest.raises((InputError, ConfigError), match=cause):
        sides(sheet(column, f"{STO},2001", f"{BTO},{cell}"), **options)


def test_another_files_systems_are_left_out():
    doped = "Ca0.9Eu0.1TiO3,CaO + Eu2O3 + TiO2"
    other = sheet("", "Ti4BaO9,", "CaTiO3:Eu3+,", name="other.csv")
    assert sides(sheet("", BTO, STO, doped), exclude=other) == [[], [], ["SrTiO3"]]
    assert reasons() == [("BaTiO3", "excluded_system"), ("Ca0.9Eu0.1TiO3", "excluded_system")]
    labelled = sheet("split", f"{BTO},test", f"{STO},train", f"{doped},train")
    assert sides(labelled, exclude=other) == [["SrTiO3"], [], ["BaTiO3"]]


def test_a_datasets_test_systems_are_left_out():
    lab = sheet("", BTO, STO)
    prepare("first", sources=lab)
    assert sides(lab, exclude="first") == [["BaTiO3"], [], []]


def test_a_benchmarks_systems_are_left_out(data_dir):
    sides(sheet("", "Na3Bi(AsO4)2,Na2CO3 + Bi2O3 + As2O5", "XeF2,Xe + F2"), exclude="prein2025")
    assert reasons() == [("Na3Bi(AsO4)2", "excluded_system")]


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        ("La1-xSrxMnO3 (x = 0, 0.1 and 0.25)", ["La0.9Sr0.1MnO3", "La0.75Sr0.25MnO3"]),
        ("Dy1−yYyFe2-2xO3-x/2, x=0.1, y=0.5", ["Dy0.5Y0.5Fe1.8O2.95"]),
        ("Sr2(1-x)SiO4:2xEu2+ (x=0.01)", ["Sr1.98SiO4:0.02Eu"]),
        ("La2/3-xLi3xTiO3 (x=0.1)", ["La0.566667Li0.3TiO3"]),
        ("(1-x)BaTiO3-xBiFeO3 (x=0.3)", ["0.7BaTiO3-0.3BiFeO3"]),
        ("LaFeAsO1-xFx (x=0.1)", ["LaFeAsO0.9F0.1"]),
        ("Ba1-xY2/3xTiO3 (x=0.1)", []),
        ("La1-xSrxMnO3", []),
    ],
)
def test_the_members_of_a_series(series, expected):
    assert [each.target for each in members(RawRecipe(series, (), "", 1))] == expected


def test_series_go_to_training_alone_and_never_in_a_held_out_system():
    lab = sheet(
        "split,x",
        "La0.5Sr0.5MnO3,La2O3 + SrO + MnO2,test,",
        "Y3Al5O12:Ce,Y2O3 + Al2O3 + CeO2,val,",
        "La1-xSrxMnO3,La2O3 + SrCO3 + MnO2,train,0.3",
        "Y3-xCexAl5O12,Y2O3 + Al2O3 + CeO2,train,0.1",
        "Ba1-xCaxTiO3,BaO + CaO + TiO2,test,0.1",
        "Ba1-xSrxTiO3,BaO + SrO + TiO2,train,0.1; 0.2",
    )
    before = sides(lab)
    after = sides(lab, expand_variables=True)
    assert (before[0], before[1:]) == ([], after[1:])
    assert after[0] == ["Ba0.8Sr0.2TiO3", "Ba0.9Sr0.1TiO3"]
    assert [reason for _, reason in reasons()] == ["held_out_series"] * 3


def test_a_releases_stated_values_and_elements(tmp_path):
    target = {"material_string": "Ba1-xMxTiO3", "amounts_vars": {"x": {"values": [0.0, 0.2]}}}
    precursors = [{"material_string": each} for each in ("BaCO3", "MgO", "TiO2")]
    substitution = {"element_substitution": {"M": "Mg"}}
    reaction = {"target": target, "precursors": precursors, "reaction": substitution}
    (tmp_path / "mined.json").write_text(json.dumps([reaction]))
    assert sides("mined.json", expand_variables=True) == [["Ba0.8Mg0.2TiO3"], [], []]


def test_open_targets_are_kept_only_on_request():
    lines = ["YBa2Cu3O7-δ,Y2O3 + BaO2 + CuO", "TiOx,TiO2", "TiO,Ti + TiO2"]
    lab = sheet("split", *(f"{line},train" for line in lines))
    assert sides(lab)[0] == ["TiO"]
    assert sides(lab, keep_open_targets=True)[0] == ["YBa2Cu3O7-δ", "TiO", "TiOx"]
