import json

import pytest
from click.testing import CliRunner

import synreason
from synreason import FormulaError, Scorer, normalize
from synreason.cli.main import main
from synreason.rlef import prepare, read_split

read = Scorer().read_target


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Zn1.0Mg0.0O", "ZnO"),
        ("La.7Sr.3MnO3", "La0.7Sr0.3MnO3"),
        ("La1.85Sr.15CuO4", "La1.85Sr0.15CuO4"),
        ("Ba.6K.4Fe2As2", "Ba0.6K0.4Fe2As2"),
        ("Zn₁.₀Mg₀.₀O", "ZnO"),
    ],
)
def test_a_member_of_a_series_is_whole(written, meant):
    reading = read(written)
    assert (reading.definite(), reading.remarks) == (normalize(meant), ())


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((f"SrFeO3{offset}", "SrFeO3") for offset in ("-δ", "−δ", "±δ", " - δ", "-d", "-x/2")),
        ("SrFeO3-delta", "SrFeO3"),
        ("SrFeO(3-δ)", "SrFeO3"),
        ("SrFeO₃₋δ", "SrFeO3"),
        (r"$\mathrm{SrFeO_{3-\delta}}$", "SrFeO3"),
        ("SrFeO<sub>3-δ</sub>", "SrFeO3"),
        ("YBa2Cu3O6+x", "YBa2Cu3O6"),
        ("ZnO1-x", "ZnO"),
        ("La.6Sr.4CoO3-δ", "La0.6Sr0.4CoO3"),
        ("Ce0.9Gd0.1O2-δ:Eu3+", "Ce0.9Gd0.1O2"),
    ],
)
def test_open_oxygen_is_taken_at_its_nominal_value(written, meant):
    reading = read(written)
    assert (reading.formula, reading.is_open, reading.has_amounts) == (normalize(meant), True, True)
    with pytest.raises(FormulaError, match="variable"):
        reading.definite()


@pytest.mark.parametrize(
    ("written", "elements"),
    [
        ("(Mg,Co,Ni,Cu,Zn)O", "Mg Co Ni Cu Zn O"),
        ("Pb(Zr, Ti)O3", "Pb Zr Ti O"),
        ("(K,Na)(Nb,Ta)O3", "K Na Nb Ta O"),
        ("Ca5(PO4)3(OH,F)", "Ca P O H F"),
        ("Bi2Sr2CaCu2Oy", "Bi Sr Ca Cu O"),
    ],
)
def test_unstated_amounts_give_the_elements_and_no_masses(written, elements):
    reading = read(written)
    assert (set(reading.formula.elements), reading.has_amounts) == (set(elements.split()), False)
    with pytest.raises(FormulaError, match="not stated"):
        synreason.balance(["MgO"], written)


@pytest.mark.parametrize(
    ("written", "left_out"),
    [
        ("Y3Al5O12:Ce", {"Ce"}),
        ("Y₃Al₅O₁₂:Ce³⁺", {"Ce"}),
        ("SrAl2O4:Eu2+,Dy3+", {"Eu", "Dy"}),
        ("KSrVO4:xEu3+", {"Eu"}),
        ("LiFePO4/C", {"C"}),
    ],
)
def test_a_coating_is_left_out_with_one_notice_and_a_dopant_is_honoured(written, left_out, caplog):
    scorer = Scorer("constrained")
    for _ in range(2):
        scorer.check([["BaO"]], written)
    assert scorer.read_target(written).left_out_elements == left_out
    is_coated = left_out == {"C"}
    assert left_out.isdisjoint(scorer.read_target(written).material.elements) == is_coated
    assert ["left out" in each for each in caplog.messages] == [True] * is_coated


@pytest.mark.parametrize(
    "written",
    [
        *("La1-xSrxMnO3-δ", "0.9KNbO3-xBaTiO3", "BaTiO3-x BiFeO3", "LaFeAsO1-xFx", "Fe1-δS"),
        *("(Ln,Sr)MnO3", "BaTiO3,SrTiO3", "Li2S-xP2S5"),
    ],
)
def test_other_variables_are_refused(written):
    with pytest.raises(FormulaError):
        read(written)


@pytest.mark.parametrize("target", ["Zn1.0Mg0.0O", "ZnO/C", "ZnO:Al", "ZnO1-δ"])
def test_the_scorer_verify_and_the_dataset_agree(target, tmp_path):
    zinc_oxide = normalize("ZnO")
    assert Scorer("shaped").attempt("", [["ZnCO3"]], target).target == zinc_oxide
    used = "ZnCO3 + Al2O3" if ":" in target else "ZnCO3"
    assert synreason.verify(target, used).equation.target == zinc_oxide
    (tmp_path / "lab.csv").write_text(f"target,precursors\n{target},{used}\nBaO,BaCO3\n")
    manifest = prepare(tmp_path / "data", sources=tmp_path / "lab.csv")
    filled = [split for split, sizes in manifest["splits"].items() if sizes["targets"]]
    kept = {read(e.target).material for each in filled for e in read_split(tmp_path / "data", each)}
    assert (read(target).material in kept) == ("δ" not in target)


def test_verify_marks_the_source_of_a_dopant_without_an_amount():
    command = ["verify", "Y3Al5O12:Ce", "Y2O3", "Al2O3", "CeO2"]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0
    assert "amount of Ce is not stated" in result.stderr and "is a placeholder" in result.stderr
    report = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)
    marked = {each["formula"]: each["placeholder"] for each in report["reactants"]}
    assert marked == {"Y2O3": False, "Al2O3": False, "CeO2": True}


def test_verify_weighs_nothing_for_amounts_that_nobody_stated():
    result = synreason.verify("(Ba,Sr)TiO3", ["Ba0.7Sr0.3CO3", "TiO2"])
    assert (result.passed, result.equation, result.reactants) == (True, None, ())
    assert "state the amounts" in result.warning
    assert not synreason.verify("(Ba,Sr)TiO3", ["BaCO3", "TiO2"]).checks["coverage"].passed


def test_a_host_is_a_fair_precursor_of_its_reduced_or_doped_form():
    assert synreason.verify("CeO2-x", ["CeO2"]).passed
    assert not synreason.verify("CeO2", ["CeO2"]).passed
