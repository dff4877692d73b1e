"""Doped targets and mined typos, from the source to the trainers' prompts. Model-written cases."""

import gc
import json

import pytest
from click.testing import CliRunner

from synreason import Normalizer, Scorer, balance
from synreason.chemistry.charge import can_be_neutral
from synreason.chemistry.elements import HALOGENS
from synreason.chemistry.sources import foreign_elements, missing_elements
from synreason.cli.main import main
from synreason.rlef import predict, prepare, read_split
from synreason.rlef.dataset.examples import read_whole
from synreason.rlef.dataset.releases import RELEASES
from synreason.scoring.precedents import sets_in
from synreason.tables.reader import TableReader

SCORER = Scorer()
BORATE = "Li2CO3 Gd2O3 H3BO3"


def release(folder, *reactions):
    """Each reaction is a target, its precursors, and then its additives."""
    rows = [
        {
            "target": {"material_string": target, "additives": additives},
            "precursors": [{"material_string": each} for each in precursors.split()],
        }
        for target, precursors, *additives in (*reactions, ("BaTiO3", "BaCO3 TiO2"))
    ]
    (folder / "release.json").write_text(json.dumps({"reactions": rows}))
    return folder / "release.json"


def sheet(folder, *lines, header="target,precursors"):
    (folder / "lab.csv").write_text("\n".join([header, *lines]))
    return folder / "lab.csv"


def prepared(source, **options):
    """The examples by their targets, and the reason for each dropped row."""
    out = source.parent / "data"
    prepare(out, sources=source, **options)
    dropped = map(json.loads, (out / "dropped.jsonl").read_text().splitlines())
    examples = {each.target: each for each in read_whole(out, SCORER, TableReader())}
    return examples, {row["row"]: row["reason"] for row in dropped}


@pytest.mark.parametrize(
    ("reaction", "target"),
    [
        (("Li6Gd(BO3)3", f"{BORATE} Eu2O3", "Eu"), "Li6Gd(BO3)3:Eu"),
        (("SrAl2O4", "SrCO3 Al2O3 Eu2O3 Dy2O3", "Eu", "Dy"), "SrAl2O4:Eu,Dy"),
        (("SrAl2O4:Eu2+", "SrCO3 Al2O3 Eu2O3", "Eu"), "SrAl2O4:Eu"),
        (("SrAl2O4:Eu2+", "SrCO3 Al2O3 Eu2O3 Dy2O3", "Dy", "Eu"), "SrAl2O4:Eu,Dy"),
        (("CaWO4: 5% Eu3+", "CaCO3 WO3 Eu2O3", "0.05Eu3+"), "CaWO4:5%Eu"),
        (("LiFePO4/C", "FePO4 LiOH TiO2", "Ti"), "LiFePO4:Ti"),
        pytest.param(("ZnO", "ZnCO3 Bi2O3", "Bi2O3"), "ZnO:Bi", id="a compound"),
        pytest.param(("CaWO4", "CaCO3 WO3 LiCl", "LiCl"), "CaWO4:Li", id="not its anion"),
        pytest.param(("CaWO4", "CaCO3 WO3", "Eu"), "CaWO4", id="without a source"),
        pytest.param(("CaWO4", "CaCO3 WO3", "Ca"), "CaWO4", id="the host's own"),
        pytest.param(("CaWO4", "CaCl2 WO3"), "CaWO4", id="a counter-ion"),
    ],
)
def test_a_mined_target_shows_its_dopants(tmp_path, reaction, target):
    examples, dropped = prepared(release(tmp_path, reaction))
    assert (set(examples), dropped) == ({target, "BaTiO3"}, {})


def test_each_doping_is_a_row_of_its_own_in_the_hosts_system(tmp_path):
    source = release(
        tmp_path,
        ("Li6Gd(BO3)3", BORATE),
        ("Li6Gd(BO3)3", f"{BORATE} Eu2O3", "Eu"),
        ("Li6Gd(BO3)3:Eu3+", f"{BORATE} Eu2O3"),
        ("Li6Gd(BO3)3:2%Eu", f"{BORATE} Eu2O3"),
        ("Li6Gd(BO3)3", f"{BORATE} Tb4O7 CeO2", "Ce", "Tb"),
        ("Tb/Ce:Li6Gd(BO3)3", f"{BORATE} Tb4O7 CeO2"),
    )
    examples, _ = prepared(source)
    del examples["BaTiO3"]
    counts = {target.partition(":")[2]: each.counts for target, each in examples.items()}
    assert counts == {"": (1,), "Eu": (2,), "2%Eu": (1,), "Ce,Tb": (2,)}
    assert {each.system for each in examples.values()} == {"B-Gd-Li-O"}
    assert sum("B-Gd-Li-O" in path.read_text() for path in tmp_path.glob("data/*.jsonl")) == 1


def test_mined_rows_that_no_answer_should_match_are_dropped(tmp_path, caplog):
    source = release(
        tmp_path,
        ("LiCoO2", "LiCO3 Co3O4"),
        ("CaWO4", "CaCO3 WO3 Eu2O3"),
        ("CaWO4:Eu", "CaCO3 WO3"),
        ("Si2N2O", "SiO Si3N4"),
        ("LiFePO4/C", "FePO4 LiOH"),
    )
    examples, dropped = prepared(source)
    assert dropped == {1: "mistyped_precursor", 2: "hidden_element", 3: "element_not_covered"}
    assert set(examples) == {"Si2N2O", "LiFePO4", "BaTiO3"}
    assert not caplog.messages
    assert prepared(source, keep_typos=True)[0]["LiCoO2"].references == (("Co3O4", "LiCO3"),)
    assert gc.isenabled()


def test_a_users_normalizer_may_read_a_variable(tmp_path):
    class Nominal(Normalizer):
        name = "nominal"

        def __call__(self, text):
            return text.replace("-δ", "")

    source = release(tmp_path, ("SrFeO3-δ", "SrCO3 Fe2O3"), ("MgO·Al2O3-xH2O", "MgO Al2O3"))
    assert prepared(source)[1][1] == "unreadable_target"
    assert "SrFeO3-δ" in prepared(source, keep_open_targets=True)[0]
    assert (
        "SrFeO3" in prepared(source, scorer=Scorer(plugins=[Nominal], normalizers=["nominal"]))[0]
    )


def test_a_table_keeps_its_rows_and_is_told_what_to_mend(tmp_path, caplog):
    lines = ["LiCoO2,LiCO3 + Co3O4", "CaWO4,CaCO3 + WO3 + Eu2O3", "LiFePO4/C,FePO4 + LiOH"]
    examples, dropped = prepared(sheet(tmp_path, *lines, "Y2O3:Eu3+,Y2O3 + Eu2O3"))
    assert (set(examples), dropped) == ({"LiCoO2", "CaWO4", "LiFePO4", "Y2O3:Eu"}, {})
    typo, hidden, coating = caplog.messages
    assert "line 2" in typo and "LiCO3 cannot be neutral" in typo
    assert "line 3" in hidden and "doesn't show Eu" in hidden
    assert "carbon is left out" in coating


def test_a_tables_split_may_part_a_host_from_its_doped_form(tmp_path, caplog):
    lines = ["CaWO4,CaCO3 + WO3,train", "EuVO4,Eu2O3 + V2O5,train"]
    lines += ["CaWO4:Eu3+,CaCO3 + WO3 + Eu2O3,test"]
    examples, _ = prepared(sheet(tmp_path, *lines, header="target,precursors,split"))
    assert "Eu2O3" in sets_in(examples["CaWO4:Eu"].precedents)[0]
    caplog.clear()
    doped, plain = predict(["CaWO4:Eu3+", "CaWO4"], data=tmp_path / "data")
    assert (doped.target, doped.sets[0]) == ("CaWO4:Eu3+", ["CaCO3", "Eu2O3", "WO3"])
    assert plain.sets[0] == ["CaCO3", "WO3"]
    [warning] = caplog.messages
    assert "trained on 1 of the 2 targets (CaWO4)" in warning


def test_the_literature_can_be_answered(dataset_dir):
    recipes = [
        (SCORER.read_target(each.target).material, [*map(SCORER.read_stored, reference)])
        for each in read_whole(dataset_dir, SCORER, TableReader())
        for reference in each.references
    ]
    assert sum(":" in str(target) for target, _ in recipes) > 800
    assert not any(
        foreign_elements(used, target, {*"CHNOS", *HALOGENS}) for target, used in recipes
    )
    assert not any(missing_elements(used, target) for target, used in recipes)
    assert sum(not all(map(can_be_neutral, used)) for _, used in recipes) < 10


def test_a_release_gives_no_notice(data_dir, tmp_path, caplog):
    source, out = str(data_dir / RELEASES["sol-gel"].file_name), str(tmp_path / "data")
    for command in (
        ["data", "prepare", "--source", source, "--out", out, "--no-precedents"],
        ["predict", "--data", out, "--out", str(tmp_path / "run.jsonl")],
    ):
        result = CliRunner().invoke(main, command)
        assert result.exit_code == 0
        assert "The target" not in result.stderr and not caplog.messages


@pytest.mark.parametrize("target", ["Y3Al5O12:2%Ce", "Y3Al5O12:Ce (2 mol%)", "Y3Al5O12:0.02Ce"])
def test_a_prepared_target_is_weighed_as_the_one_that_was_written(tmp_path, target):
    precursors = ["Y2O3", "Al2O3", "CeO2"]
    (tmp_path / "a.csv").write_text(f"target,precursors\n{target},{' + '.join(precursors)}\n")
    prepare(tmp_path / "data", sources=[tmp_path / "a.csv"])
    [example] = read_split(tmp_path / "data", "train")
    assert balance(precursors, example.target) == balance(precursors, target) is not None
