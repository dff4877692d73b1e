"""What is weighed for a target, and what is said of a bottle. Model-labelled cases."""

import subprocess
import sys
from fractions import Fraction

import pytest

import synreason
from synreason import FormulaError, FormulaReader, balance, normalize, verify

READER = FormulaReader()


def from_elements(target):
    symbols = READER.read_target(target, quiet=True).material.elements
    return verify(target, [{"N": "N2"}.get(s, s) for s in symbols if s not in ("O", "H")])


@pytest.mark.parametrize(
    ("written", "weighed"),
    [
        ("(HfZrTiTaNb)C", "Hf0.2Zr0.2Ti0.2Ta0.2Nb0.2C"),
        ("(HfZrTiTaNb)C5", "HfZrTiTaNbC5"),
        ("(TiZr)B2", "Ti0.5Zr0.5B2"),
        ("Ti(CN)", "Ti1C0.5N0.5"),
        ("(KNa)(NbTa)O3", "K0.5Na0.5Nb0.5Ta0.5O3"),
        ("(LaNdSmEuGd)2Zr2O7", "La0.4Nd0.4Sm0.4Eu0.4Gd0.4Zr2O7"),
        ("(CoCrFeMnNi)3O4", "Co0.6Cr0.6Fe0.6Mn0.6Ni0.6O4"),
        ("(NiZn)Fe2O4", "Ni0.5Zn0.5Fe2O4"),
        ("Pb(ZrTi)O3", "PbZr0.5Ti0.5O3"),
        ("Bi2(TeSe)3", "Bi2Te1.5Se1.5"),
        ("Bi2(CrNb)O7", "Bi2CrNbO7"),
        ("(LaSr)CoO4", "LaSrCoO4"),
        ("Na(NiCoFeTi)1/4O2", "NaNi0.25Co0.25Fe0.25Ti0.25O2"),
        ("Y3Al5O12:2%Ce", "Y2.94Ce0.06Al5O12"),
        ("Y3Al5O12:0.06Ce", "Y2.94Ce0.06Al5O12"),
        ("Y2.94Al5O12:0.06Ce", "Y2.94Ce0.06Al5O12"),
        ("Y2.94Al5O12:2%Ce", "Y2.94Ce0.06Al5O12"),
        ("Y3Al5O12:1%Cr", "Y3Al4.95Cr0.05O12"),
        ("MgAl2O4:1%Cr", "MgAl1.98Cr0.02O4"),
        ("MgAl2O4:1%Mn2+", "Mg0.99Mn0.01Al2O4"),
        ("MgAl2O4:1%Mn⁴⁺", "MgAl1.98Mn0.02O4"),
        ("SrAl2O4:1%Eu,2%Dy", "Sr0.97Eu0.01Dy0.02Al2O4"),
        ("NaYF4:18%Yb,2%Er", "NaY0.8Yb0.18Er0.02F4"),
        ("NaYF4:Yb3+/Er3+ (18/2 mol%)", "NaY0.8Yb0.18Er0.02F4"),
        ("Y2O3:Eu3+ (5 mol%)", "Y1.9Eu0.1O3"),
        ("YBO3:5%Eu", "Y0.95Eu0.05BO3"),
        ("1 at.% Nd:YVO4", "Y0.99Nd0.01VO4"),
        ("CsSnI3:10%Pb", "CsSn0.9Pb0.1I3"),
        ("CsPbBr3:10%Cl", "CsPbBr2.7Cl0.3"),
        ("PbTe:2%Na", "Pb0.98Na0.02Te"),
        ("Y2O3:x%Eu3+ (x=5)", "Y1.9Eu0.1O3"),
        ("La1-xSrxMnO3 (x = 0.3)", "La0.7Sr0.3MnO3"),
        ("La1−xSrxMn1−yFeyO3, x=0.3, y=0.1", "La0.7Sr0.3Mn0.9Fe0.1O3"),
    ],
)
def test_the_formula_that_is_weighed_is_printed(written, weighed):
    result = from_elements(written)
    assert result.equation.target.elements == normalize(weighed).elements
    assert f"read as {result.equation.target}" in result.warning


@pytest.mark.parametrize(
    "written",
    [
        *("Ca3(PO4)2", "(BiO)2CO3", "(VO)2P2O7", "(LaO)CuS", "(PbS)1.14NbS2", "(UO2)3(PO4)2"),
        *("Pb(Mg1/3Nb2/3)O3", "(Bi0.5Na0.5)TiO3", "(InSb)0.9(CdTe)0.1", "(Ti1V1)2AlC"),
    ],
)
def test_a_group_is_no_shared_site(written):
    assert from_elements(written).equation.target.elements == normalize(written).elements


@pytest.mark.parametrize(
    ("written", "question"),
    [
        ("(TiV)2AlC", r"write \(Ti0.5V0.5\)2AlC for equal shares"),
        ("(CoCrFeNi)94Al6", "may be a shared site"),
        ("(Ba,Sr)TiO3", r"for equal shares, write \(Ba1/2Sr1/2\)TiO3"),
        ("BaTiO3:1%Dy", "Ba or Ti; write the formula out"),
        ("MgAl2O4:1%Mn", "depending on its charge"),
        ("Li7La3Zr2O12:2%Ga", "may replace"),
        ("SnO2:5%F", "may replace an anion"),
        ("GaAs:1%Si", "no simple salt"),
        ("BaSrSiO4:2%Eu", "of Sr alone"),
        ("Na0.5Bi0.5TiO3:1%Er", "of Bi alone"),
        ("Sr0.98Al2O4:0.02Eu,0.01Dy", "not for that much"),
        ("Y2O3:60%Eu,50%Tb", "leave no Y"),
    ],
)
def test_an_unclear_site_gives_no_masses(written, question):
    result = from_elements(written)
    assert (result.equation, result.reactants) == (None, ())
    with pytest.raises(FormulaError, match=question):
        balance(["O2"], written)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Na4Hf2(SiO4)3(PO4)0", "Na4Hf2Si3O12"),
        ("Na1.0Hf2(SiO4)0.0(PO4)3.0", "NaHf2P3O12"),
        ("Li7La3Zr2Ta0O12", "Li7La3Zr2O12"),
        ("Li6PS5Cl1Br0", "Li6PS5Cl"),
        ("La1-xSrxMnO3 (x=0)", "LaMnO3"),
        ("YBa2Cu3O7-δ (δ = 0.1)", "YBa2Cu3O6.9"),
    ],
)
def test_a_member_of_a_series_is_definite(written, meant):
    assert READER.read_target(written).definite() == normalize(meant)


@pytest.mark.parametrize(
    "written",
    [
        *(f"La1-xSrxMnO3 (x={x})" for x in ("0.1-0.3", "0.1, 0.3", "0,1", "30%", "1.3", "y=0.3")),
        *("La1-xSrxMn1-yFeyO3 (x=0.3)", "BaTiO3 (x=0.1)", "Bi0Cl", "Fe0OH", "KTi0PO4"),
        *("Y2O3:5 wt% Eu", "Y2O3:Eu (99.99%)", "NaYF4:Yb,Er,Tm (18%, 2%)"),
    ],
)
def test_what_names_no_one_composition_is_refused(written):
    with pytest.raises(FormulaError):
        READER.read_target(written)


def test_a_halide_takes_up_the_anion_that_its_dopant_brings():
    result = verify("CaF2:2%Eu", "CaF2 + EuF3")
    assert result.passed and result.equation.target == normalize("Ca0.98Eu0.02F2.02")
    assert "Eu3+ on the site of Ca2+ is compensated" in result.warning
    assert "is not compensated" in verify("ZnO:2%Al", "ZnO + Al2O3").warning


@pytest.mark.parametrize(
    ("target", "precursors", "moles", "trace"),
    [
        ("CaAlSiN3:1%Eu2+", "Ca3N2 + AlN + Si3N4 + Eu2O3", [0.33, 1, 1 / 3, 0.005], "O"),
        ("Ca0.99Eu0.01AlSiN3", "Ca3N2 + AlN + Si3N4 + EuF3", [0.33, 1, 1 / 3, 0.01], "F"),
        ("CaS:1%Eu", "CaS + Eu2O3", [0.99, 0.005], "O"),
        ("ZnS:1%Mn", "ZnS + MnCO3", [0.99, 0.01], "O"),
    ],
)
def test_a_dopant_may_bring_a_trace_of_another_anion(target, precursors, moles, trace):
    result = verify(target, precursors)
    assert result.checks["balanced"].passed and result.checks["foreign_elements"].passed
    assert [*map(float, result.equation.reactants.values())] == pytest.approx(moles)
    assert f"brings a trace of {trace}" in result.warning
    assert "/" not in str(result.equation.target)


@pytest.mark.parametrize("text", ["CaS:30%Eu CaS Eu2O3", "CaS:1%Eu CaSO4 Eu2O3"])
def test_more_than_a_trace_still_fails(text):
    target, *precursors = text.split()
    assert "balanced" in verify(target, precursors).faults


@pytest.mark.parametrize(("dopant", "nitrogen"), [("Eu2+", "8"), ("Eu3+", "8.0133")])
def test_a_stated_charge_outranks_that_of_the_source(dopant, nitrogen):
    result = verify(f"Sr2Si5N8:2%{dopant}", "Sr3N2 + Si3N4 + EuN")
    assert str(result.equation.target) == f"Sr1.96Eu0.04Si5N{nitrogen}"


def test_a_dopant_without_an_amount_needs_a_source_and_changes_no_other_mass():
    assert balance(["ZnCO3"], "ZnO:Ga") is None
    equation = balance(["Ga2O3", "ZnCO3"], "ZnO:Ga")
    assert equation.placeholders == {normalize("Ga2O3")}
    assert [*equation.reactants.values()] == [Fraction(1, 200), 1]


def test_a_precursor_may_have_a_shared_site_too():
    result = verify("LiNi0.5Mn0.5O2", ["Li2CO3", "(NiMn)(OH)2"])
    assert result.passed and "equal shares" in result.reactants[1].note


def test_scoring_a_doped_target_loads_no_radii():
    program = (
        "import sys, synreason; synreason.FormulaReader().read_target('(KNa)NbO3:1%Er');"
        " assert 'pymatgen' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("target", "precursor", "said"),
    [
        ("Fe2O3", "iron(III) nitrate", "Fe(NO3)3·9H2O"),
        ("Co3O4", "Co(NO3)2 (99%)", "Co(NO3)2·6H2O"),
        ("Li2O", "LiOH", "LiOH·H2O"),
        ("La2O3", "lanthanum nitrate", "La(NO3)3·6H2O"),
        ("ZnO", "Zn(OAc)2", "Zn(CH3COO)2·2H2O"),
        ("Li2O", "7LiOH.H2O", "7 LiOH with 1 H2O in all: if the 7 is an amount, write LiOH·H2O"),
    ],
)
def test_a_doubt_about_water_stands_beside_the_mass(target, precursor, said):
    result = verify(target, [precursor])
    assert said in result.reactants[0].note and said in result.warning


@pytest.mark.parametrize(
    "precursor",
    [
        *("LiOH (anhydrous)", "anhydrous lithium hydroxide", "LiOH·H2O", "LiOH (2 M)", "Li2CO3"),
        *("LiOH (10 wt% solution)", "7 LiOH·H2O", "LiNO3"),
    ],
)
def test_stated_water_raises_no_doubt(precursor):
    assert "H2O" not in verify("Li2O", [precursor]).reactants[0].note


def test_a_doubt_about_water_is_no_label(caplog):
    assert balance(["LiOH"], "Li2O") and not caplog.text
    assert verify("Li2O", ["LiOH"], purity={"LiOH": 98}).passed


@pytest.mark.parametrize(
    ("label", "role"),
    [
        ("as solvent", "solvent"),
        ("mineralizer, 5 M", "mineraliser"),
        ("reducing agent", "reductant"),
        ("flux", "flux"),
        ("99%", None),
    ],
)
def test_a_role_is_read(label, role):
    assert verify("ZnO", ["ZnCO3", f"NaOH ({label})"]).reagents[normalize("NaOH")].role == role


@pytest.mark.parametrize("target", ["Y3Al5O12:2%Ce", "Y3Al5O12:0.06Ce", "Y3Al5O12:Ce"])
def test_a_doped_formula_is_weighed_as_its_text_is(target):
    material, precursors = (
        synreason.FormulaReader().read_target(target).material,
        "Y2O3, Al2O3, CeO2",
    )
    equation = synreason.balance(precursors, target)
    assert equation and synreason.balance(precursors, material) == equation
    assert synreason.verify(material, precursors).equation == equation
