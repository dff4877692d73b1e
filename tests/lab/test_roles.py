import re

import pytest

from synreason import balance, verify


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("BaTiO3 Ba(OH)2 TiO2 NaOH", ["NaOH (mineraliser)"]),
        ("ZrSiO4 ZrO2 SiO2 NH4F", ["NH4F (mineraliser)"]),
        ("NaYF4 NaF YF3 NH4F", ["NH4F (mineraliser)"]),
        ("LaFeO3 La2O3 Fe2O3 HCl", ["HCl (solvent)"]),
        ("CsPbBr3 CsBr PbBr2 C2H6OS", ["C2H6OS (solvent)"]),
        ("BaTiO3 BaCO3 TiO2 NaCl KCl", ["NaCl (flux)", "KCl (flux)"]),
        ("Si SiO2 Mg", ["Mg (reductant)"]),
        ("Mg2Si SiO2 Mg", ["Mg (reductant)"]),
        ("VO2 V2O5 Zn", ["Zn (reductant)"]),
        ("SrFeO2 SrFeO3 CaH2", ["CaH2 (reductant)"]),
        ("Ag AgNO3 NaBH4", ["NaBH4 (reductant)"]),
        ("MnO2 KMnO4 C2H5OH", ["C2H5OH (reductant)"]),
        ("Bi2Te3 BiCl3 Te NaBH4 NaOH", ["NaBH4 (reductant)", "NaOH (mineraliser)"]),
        ("BaTiO3 BaCO3 TiO2 ZrO2", []),
        ("Na2O NaCl H2O", []),
        ("BaSnO3 BaF2 SnO", []),
    ],
)
def test_a_fault_names_the_label_that_mends_it(text, labels):
    target, *precursors = text.split()
    assert re.findall("`(.*?)`", verify(target, precursors).faults["balanced"]) == labels
    labelled = {label.split()[0]: label for label in labels}
    mended = verify(target, [labelled.get(each, each) for each in precursors])
    checks = ("coverage", "foreign_elements", "balanced", "non_degenerate")
    assert all(mended.checks[name].passed for name in checks) == bool(labels)


def test_a_fault_names_the_option_that_mends_it():
    assert "`--volatile S`" in verify("Al2O3", ["Al2(SO4)3"]).faults["balanced"]
    assert verify("Al2O3", ["Al2(SO4)3"], volatile="S").passed


def test_solvents_are_no_heap():
    sources = ["Zn(NO3)2", "NH3", "urea"]
    assert "`(solvent)`" in verify("ZnO", [*sources, "H2O", "ethanol"]).faults["non_degenerate"]
    assert verify("ZnO", [*sources, "H2O (solvent)", "ethanol (solvent)"]).passed


@pytest.mark.parametrize(
    ("precursors", "target", "equation", "placeholders"),
    [
        ("La2O3|Fe2O3|HCl (solvent)", "LaFeO3", "0.5 La2O3 + 0.5 Fe2O3 -> LaFeO3", []),
        ("TiCl4|H2O (solvent)|HCl (solvent)", "TiO2", "TiCl4 + 2 H2O -> TiO2 + 4 HCl", ["H2O"]),
        ("BaO|TiO2|KOH (mineralizer)", "BaTiO3", "BaO + TiO2 + KOH -> BaTiO3 + KOH", ["KOH"]),
        ("ZnCl2|KOH (mineraliser)", "ZnO", "ZnCl2 + 2 KOH -> ZnO + 2 KCl + H2O", ["KOH"]),
        ("SiO2|Mg (reductant)", "Mg2Si", "SiO2 + 4 Mg -> Mg2Si + 2 MgO", []),
        ("CuSO4|Fe (reductant)", "Cu", "CuSO4 + Fe -> Cu + FeSO4", []),
        ("SrFeO3|CaH2 (reductant)", "SrFeO2", "SrFeO3 + CaH2 -> SrFeO2 + CaO + H2", ["CaH2"]),
        ("Ti(OH)4|NaBH4 (reductant)", "TiO2", "Ti(OH)4 -> TiO2 + 2 H2O", []),
    ],
)
def test_a_role_sets_the_equation(precursors, target, equation, placeholders):
    result = verify(target, precursors.split("|"))
    assert result.equation == balance(precursors.split("|"), target)
    assert str(result.equation) == equation
    assert result.equation.names_of(result.equation.placeholders) == placeholders


def test_a_role_is_said():
    result = verify("BaTiO3", ["BaO", "TiO2", "KOH (mineraliser)", "ethanol (solvent)"])
    assert result.reactants[2].note.startswith("mineraliser; placeholder")
    assert "C2H5OH takes no part" in result.warning
    assert "also a source" in verify("KNbO3", ["Nb2O5", "KOH (mineraliser)"]).warning
