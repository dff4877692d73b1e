"""The cases are model-labelled: a target, and then its precursors."""

import pytest

from synreason import verify

NEEDS = {
    "reducing": """
        EuTiO3 Eu2O3 TiO2; SrVO3 SrCO3 V2O5; LiFePO4 Li2CO3 Fe2O3 NH4H2PO4; LaTiO3 La2O3 TiO2
        LaVO3 La2O3 NH4VO3; SrMoO3 SrCO3 MoO3; Sr2FeMoO6 SrCO3 Fe2O3 MoO3; FeTiO3 Fe2O3 TiO2
        Fe3O4 Fe2O3; Ti4O7 TiO2; V2O3 V2O5; MoO2 (NH4)6Mo7O24·4H2O; CeAlO3 CeO2 Al2O3; MnO MnO2
        Li3V2(PO4)3 Li2CO3 V2O5 NH4H2PO4; Eu2SiO4 Eu2O3 SiO2; SrNbO3 SrCO3 Nb2O5; UO2 U3O8
        EuTiO3 Eu(NO3)3 Ti(OC4H9)4 ethanol; FeAl2O4 Fe(NO3)3·9H2O Al2O3; Ni NiO; LiFePO4 LiOH FePO4
        Na0.5WO3 Na2WO4 WO3; EuTiO3 Eu2O3 TiO2 Ar; Y3Al5O12:1%Ce3+ Y2O3 Al2O3 CeO2
        SrAl2O4:2%Eu2+ SrCO3 Al2O3 Eu2O3; SrAl2O4:Eu2+ SrCO3 Al2O3 Eu2O3; ZnS ZnSO4·7H2O
        SrAl2O4:1%Eu2+,2%Dy3+ SrCO3 Al2O3 Eu2O3 Dy2O3; BaSO4:Sm2+ BaCO3 H2SO4 Sm2O3
        LiMn0.8Fe0.2PO4 Li2CO3 MnCO3 Fe2O3 NH4H2PO4; Sr0.98Eu0.02Al2O4 SrCO3 Al2O3 Eu2O3
    """,
    "inert": """
        EuTiO3 EuO TiO2; EuTiO3 Eu2O3 Ti2O3; EuTiO3 Eu2O3 TiO2 Ti; LaTiO3 La2O3 Ti2O3; FeO Fe Fe2O3
        LiFePO4 Li2CO3 FeC2O4·2H2O NH4H2PO4; LiFePO4 Li2CO3 Fe2O3 NH4H2PO4 C; VO2 V2O3 V2O5
        LiFePO4 LiOH FePO4 sucrose; ZnS Zn S; Li3PS4 Li2S P2S5; Li3YCl6 LiCl YCl3; TiAl Ti Al
        CaSiN2 Ca3N2 Si3N4; La2O2S La2O3 La2S3; LaFeAsO LaAs Fe Fe2O3; CuCrO2 CuO Cr2O3
        SiC SiO2 C; CaF2 CaCO3 NH4F; MnO MnCO3; SnWO4 SnO WO3; SrAl2O4:Eu2+ SrCO3 Al2O3 EuO
        LiTaOCl4 LiOH TaCl5; Li3OCl Li2O LiCl; Na3OBr Na2O NaBr; Li2OHCl LiOH LiCl
        NbOCl3 Nb2O5 NbCl5; LiMnO2 Li2CO3 Mn2O3; LaTiO2N La2O3 TiN
    """,
    None: """
        LaMnO3 La2O3 MnO2; BaTiO3 BaO2 TiO2; PbTiO3 PbO2 TiO2; CoAl2O4 Co3O4 Al2O3; Mn3O4 MnO2
        PrFeO3 Pr6O11 Fe2O3; TbMnO3 Tb4O7 Mn2O3; YFeO3 Y(NO3)3 Fe(NO3)3; LaCrO3 La2O3 CrO3
        CePO4 CeO2 NH4H2PO4; MnWO4 MnO2 WO3; YBa2Cu3O6.5 Y2O3 BaO2 CuO; LiCoO2 Li2CO3 Co3O4
        NiFe2O4 Ni2O3 Fe3O4; Ca0.98Eu0.02TiO3 CaCO3 Eu2O3 TiO2; BaTi0.99Nb0.01O3 BaCO3 TiO2 Nb2O5
        Y2O3:Eu Y2O3 Eu2O3; BaSO4 BaCO3 H2SO4; Ca5(PO4)3F CaCO3 CaF2 NH4H2PO4; AgCl AgNO3 NaCl
        Ag Ag2O; CaCO3 CaO CO2; V2O5 NH4VO3; EuTiO3 Eu2O3 TiO2 H2; GaN Ga2O3 NH3; Ni(OH)2 NiO H2O
        BaTeO3 BaCO3 TeO2; Ce0.8Gd0.2O1.9 CeO2 Gd2O3; Bi2MoO6 Bi2O3 MoO3; LiMn2O4 Li2CO3 MnO2
        In1.8Sn0.2O3 In2O3 SnO2; In2O3:10%Sn In2O3 SnO2; Zn0.98Ti0.02O ZnO TiO2
        Li7La3Zr2O12:10%Ta Li2CO3 La2O3 ZrO2 Ta2O5; Li7La3Zr1.8Nb0.2O12 Li2CO3 La2O3 ZrO2 Nb2O5
        Y2O3:5%Eu3+ Y2O3 Eu2O3; LaPO4:Ce3+ La2O3 NH4H2PO4 CeO2; Al2O3:Cr3+ Al2O3 Cr2O3
        ZnS ZnSO4·7H2O Na2S·9H2O; ZnS Zn(CH3COO)2·2H2O Na2S·9H2O; CdS Cd(NO3)2·4H2O Na2S
        Na2MnFe(CN)6 Na4Fe(CN)6·10H2O MnCl2·4H2O; BiOCl Bi2O3 HCl; LaOCl La2O3 NH4Cl
        Ca5(PO4)3Cl CaCO3 CaCl2 NH4H2PO4; Bi4NbO8Cl Bi2O3 BiOCl Nb2O5; ZrOCl2·8H2O ZrCl4 H2O
        Li2MnO3 Li2CO3 MnO2; LiNi0.5Mn0.5O2 Li2CO3 NiO MnO2; NaClO3 NaOH Cl2
    """,
}


@pytest.mark.parametrize(
    ("kind", "recipe"),
    [
        (kind, recipe.strip())
        for kind, text in NEEDS.items()
        for recipe in text.strip().replace("\n", ";").split(";")
    ],
)
def test_verify_names_the_atmosphere_that_a_recipe_needs(kind, recipe):
    target, *precursors = recipe.split()
    notes = verify(target, precursors).warning or ""
    named = [each for each in ("reducing", "inert") if f"{each} atmosphere" in notes]
    assert named == ([kind] if kind else [])


def test_the_note_allows_for_the_oxygen_that_the_equation_takes_up():
    assert "as much O2 as the equation" in verify("LaTiO2N", ["La2O3", "TiN"]).warning
    assert "O2" not in verify("ZnS", ["Zn", "S"]).warning
