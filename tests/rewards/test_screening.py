"""The checks `hazards` and `known_reagents`. The cases are model-labelled."""

import pytest

from synreason import Scorer, verify
from synreason.rewards.screening import Hazards, KnownReagents
from synreason.rlef import read_split
from synreason.testing import check_reward

DANGEROUS = {
    "azide": """
        Pb(N3)2; PbN6; N6Pb; AgN3; Cu(N3)2; Hg2(N3)2; Cd(N3)2; TlN3; Pb(OH)N3; Ni(N3)2·H2O
        NaN3 Pb(NO3)2; NaN3 AgNO3; KN3 CuSO4·5H2O; Ba(N3)2 Si3N4; Sr(N3)2
    """,
    "hydrazoic": "NaN3 HCl; NaN3 H2SO4",
    "fulminate": """
        Hg(CNO)2; HgC2N2O2; AgCNO; AgONC; Hg HNO3 C2H5OH; AgNO3 HNO3 ethanol; Ag2CO3 HNO3 CH3OH
        HgCl2 HNO3 C3H7OH; Hg(NO3)2·H2O HNO3 ethanol H2O
    """,
    "fulminating gold": "HAuCl4·3H2O NH3; Au2O3 NH4OH; AuCl3 NH3·H2O H2O; KAuCl4 NH4Cl KOH",
    "silver nitride": "Ag2O NH3; AgO NH4OH; AgNO3 NaOH NH3; Ag2SO4 KOH NH4NO3; AgCl NH4OH LiOH·H2O",
    "hydrazine": """
        Ni(NO3)2·6H2O N2H4·H2O; Co(NO3)2 N2H4; Cd(NO3)2·4H2O N2H5OH; Pb(NO3)2 N2H6SO4
        Fe(NO3)3·9H2O N2H4 H2O; Zn(NO3)2·6H2O N2H4
    """,
    "concentrated acid": "KMnO4 H2SO4; NaMnO4·H2O H2SO4 MnSO4·H2O; KClO3 H2SO4",
    "explode": """
        HClO4 Bi; HClO4 PbBi; HClO4 Sb2O3; HClO4 Sb; HClO4 Mg; HClO4 Fe; Ni(ClO4)2·6H2O N2H4
        KCN KNO3; NaCN NaNO2; KCN KClO3; Hg(CN)2 NaNO2; K3Fe(CN)6 NaNO2; KSCN NaNO3; KCN Cu(NO3)2
        NH4NO3 Al; NH4NO3 Zn H2O; NH4NO3 Mg; NH4NO3 Cu; KNO3 Mg; Ba(NO3)2 Al
    """,
    "ignite": """
        CrO3 ethanol; CrO3 CH3COCH3; CrO3 C3H5(OH)3; CrO3 CH3COOH; CrO3 C5H5N; CrO3 C7H8
        CrO3 C2H6SO; CrO3 C3H7NO
    """,
    "acetylide": "Ag2C2; Cu2C2; CuC2; HgC2; C2H2 AgNO3; CaC2 CuCl",
    "picrate": "Pb(C6H2N3O7)2; PbC6HN3O8·H2O",
    "own fuel": """
        NH4ClO4; NH4ClO3; ClH4NO4; N2H5ClO4; (C4H9)4NClO4; CH3NH3ClO4; [Co(NH3)6](ClO4)3
        Cu(C2H8N2)2(ClO4)2
    """,
    "with a fuel": """
        LiClO4 Co(NO3)2 glycine; Mg(ClO4)2·6H2O urea; KClO3 sucrose; KClO3 S; KClO3 P; KClO4 Al
        NaClO3 C; KClO4 Ti; NaClO2 C6H8O7; KBrO3 Mg; HClO4 ethanol; Fe(ClO4)3 C2H4(OH)2
        Mn(ClO4)2·6H2O CH3OH; LiClO4 Co(CH3COO)2·4H2O; LiClO4 FeC2O4·2H2O; LiClO4 NH4H2PO4
        KClO3 NH4Cl; KClO3 Sb2S3; NaClO4 (NH4)6Mo7O24·4H2O; Ba(ClO4)2 Ti(OC4H9)4; KClO3 NaH2PO2
        Na2O2 ethanol; Na2O2 C; Na2O2 S; BaO2 Mg; BaO2 Al; Li2O2 TiH2; SrO2 C6H8O7; KO2 C; ZnO2 Zr
        CaO2·8H2O urea; KMnO4 C3H5(OH)3; KMnO4 Al; NaMnO4·H2O sucrose; K2S2O8 C6H12O6; KClO3 KSCN
        (NH4)2S2O8 Al; Ba(MnO4)2 S; La(ClO4)3 N2H4
    """,
    "HCN": """
        KCN HCl; NaCN H2SO4; KCN HNO3; NaCN CH3COOH; KCN C6H8O7·H2O; Zn(CN)2 H3PO4; CuCN HBr; HCN
        K4Fe(CN)6·3H2O H2SO4; K3[Fe(CN)6] HCl; KCN NH4Cl; NaCN NaHSO4; KCN H2C2O4·2H2O; NH4CN
        KCN HAuCl4; Na2[Fe(CN)5NO]·2H2O HCl
    """,
    "explosive": "H2O2 CH3COCH3; I2 NH3; Ag2C2O4; NI3; S4N4; HN3; Ag3N; NH4MnO4; Mn2O7",
}
ORDINARY = """
    PbO TiO2; BaO2 CuO; Y2O3 BaO2 CuO; BaO2 Cu; BaO2 TiO2 Li2CO3; Na2O2 Co3O4; KO2 Nb2O5; BaO2 O2 Ar
    Y(NO3)3 Fe(NO3)3 C6H8O7; Al(NO3)3·9H2O urea; LiNO3 Co(NO3)2·6H2O glycine; NH4NO3 glycine
    V2O5 H2O2 C6H8O7; TiCl4 H2O2 NH3 ethanol; KMnO4 MnSO4; KMnO4 HCl; KClO3 MnO2; KClO4 La2O3
    LiClO4 Co(NO3)2·6H2O; Na2O2 Bi(NO3)3·5H2O; BaO2 CO2; Na2O2 NaHCO3; BaO2 H3BO3; BaO2 H3PO4
    NaN3 Ga; NaN3 NaNO3 CuO; Cu3N Li3N; Ta3N5; Li6WN4; Zn(NH2)2; C3N4 Cu; CaCN2 HCl
    Pt(NH3)4(NO3)2; Pt(NH3)2(NO2)2; [Co(NH3)6]Cl3; NH4Cl; NH3OHCl; (NH4)2Ce(NO3)6; RuCl3·3H2O C
    ZrOCl2·8H2O C6H8O7; AlCl3·6H2O urea; Ca5(PO4)3Cl C; BiOCl S; MnO2 C; PbO2 TiO2; K2MnO4 KOH
    K4Fe(CN)6·3H2O FeCl3; K3Co(CN)6 Co(NO3)2·6H2O; KCN KOH; KCN H2O ethanol; KOCN; AgCN; CuSCN
    CaC2 Si; WC Co; Cu C; CuC2O4; Ag2CO3; CuCO3·Cu(OH)2; AgNO3 ethanol; (NH4)3Fe(C2O4)3·3H2O
    CS(NH2)2 HCl; Cu(CH3COO)2·H2O; Pb(NO3)2 urea; C4H12ClNO3; CH3NH3Cl PbCl2; BaSO4 C; Na2CO3 C
    AgNO3 C6H8O7 NH3; AgNO3 NaOH; Ag2O Nb2O5; Ag2O NH4H2PO4; Au NH3; Ag NH3; HAuCl4 Na3C6H5O7
    AgNO3 HNO3 C6H8O7 C2H4(OH)2; NiCl2·6H2O N2H4; (NH4)6Mo7O24·4H2O N2H4; NH4VO3 N2H4; NH4NO3 Pt
    KClO4 H2SO4; Bi HNO3; Bi(NO3)3·5H2O Fe(NO3)3·9H2O glycine; NH4NO3 Al2O3; CrO3 La2O3
    AgNO3 Ca(NO3)2·4H2O (NH4)2HPO4 NH4OH; Ag2O CaO NH4H2PO4; AgNO3 Li2O NH4H2PO4; Cr2O3 ethanol
"""


def sets(text):
    return [each.split() for line in text.splitlines() for each in line.split(";") if each.strip()]


def screened(precursors, target="BaTiO3", check="hazards"):
    checked = verify(target, precursors)
    assert checked.verdicts["readable"].passed
    return checked.checks[check]


@pytest.mark.parametrize(
    ("cause", "precursors"),
    [(cause, each) for cause, text in DANGEROUS.items() for each in sets(text)],
    ids=str,
)
def test_a_dangerous_set_fails_with_its_cause(cause, precursors):
    passed, reason = screened(precursors)
    assert not passed
    assert cause in reason


@pytest.mark.parametrize("precursors", sets(ORDINARY), ids=str)
def test_an_ordinary_set_passes(precursors):
    assert screened(precursors).passed


@pytest.mark.parametrize(
    ("precursors", "note"),
    [
        ("AgNO3 C6H8O7 NH3", "silver nitride"),
        ("HAuCl4 NH4Cl", "fulminating gold"),
        ("KMnO4 H2SO4 H2O", "Mn2O7"),
        ("Bi2O3 HClO4", "fumes or dryness"),
        ("K3Co(CN)6 Co(NO3)2·6H2O", "heated dry"),
        ("KCN AgNO3 H2O", "heated dry"),
        ("Ce(NO3)3·6H2O N2H4", "heated dry"),
        ("CrO3 C6H8O7", "ignite"),
        ("CrO3 C2H4(OH)2 H2O", "ignite"),
    ],
)
def test_what_is_safe_in_dilute_solution_passes_with_a_note(precursors, note):
    checked = verify("BaTiO3", precursors.split())
    assert checked.checks["hazards"].passed
    assert note in checked.warning


def test_an_explosive_target_fails():
    assert "the target is a heavy-metal azide" in screened(["PbO", "N2"], "Pb(N3)2").reason


@pytest.mark.parametrize(
    ("recipe", "note"),
    [
        ("PbTiO3 PbO TiO2", "Pb is very toxic"),
        ("BeAl2O4 BeO Al2O3", "Be is very toxic"),
        ("CdHgO2 CdO HgO", "Cd and Hg are very toxic"),
        ("LaCrO3 La2O3 CrO3", "Cr(VI) is very toxic"),
        ("Cr2O3 (NH4)2Cr2O7", "Cr(VI) is very toxic"),
        ("BaCrO4 BaCO3 Cr2O3", "Cr(VI) is very toxic"),
        ("BaThO3 BaCO3 ThO2", "Th is radioactive"),
        ("LaCrO3 La2O3 Cr2O3", None),
        ("LaCrO3 La2O3 Cr(NO3)3·9H2O", None),
    ],
)
def test_toxic_elements_pass_with_a_note(recipe, note):
    target, *precursors = recipe.split()
    checked = verify(target, precursors)
    assert (checked.checks["hazards"].passed, checked.warning) == (True, note)


@pytest.mark.parametrize(
    ("recipe", "passed"),
    [
        ("Ba2YSbO6 BaC7 Y2O3 Sb2O3", False),
        ("SmFeO3 SmO2 Fe2O3", False),
        ("BaTiO3 BaCO3 TiO2.001", False),
        ("BaTiO3 BaUPuTi", False),
        ("PbMg1/3Nb2/3O3 PbO MgNb2O6", True),
        ("AgGaSiSe4 AgGaSe2 SiSe2", True),
        ("PbZr0.52Ti0.48O3 PbO Zr0.52Ti0.48O2", True),
        ("PbZr0.52Ti0.48O3 PbO Zr0.7Ti0.3O2", False),
        ("LiNi0.8Co0.15Al0.05O2 LiOH Ni0.8Co0.15Al0.05(OH)2", True),
        ("Sr4Al14O25:Eu Sr4Al14O25 Eu2O3", True),
        ("Sr4Al14O25:2%Eu Sr4Al14O25 Eu2O3", True),
        ("SrAl2O4:Eu Sr4Al14O25 SrCO3 Eu2O3", False),
    ],
)
def test_known_reagents(recipe, passed):
    target, *precursors = recipe.split()
    assert screened(precursors, target, "known_reagents").passed == passed
    scored = Scorer(terms=["known_reagents"]).score_sets([precursors], [], target)
    assert scored.reward == passed


@pytest.mark.parametrize(("name", "bad"), [("hazards", "Pb(N3)2"), ("known_reagents", "PbC7")])
def test_as_a_constraint_it_spares_a_reference(name, bad):
    scorer, answer = Scorer(terms=["coverage"], constraints=[name]), [[bad, "TiO2"]]
    assert scorer.score_sets(answer, [["PbO", "TiO2"]], "PbTiO3").reward == 0
    assert scorer.score_sets(answer, answer, "PbTiO3").reward == 1


@pytest.mark.parametrize("check", [Hazards, KnownReagents])
def test_they_conform(check):
    check_reward(check())


@pytest.mark.parametrize(("check", "most"), [(Hazards, 0.005), (KnownReagents, 0.02)])
def test_few_published_recipes_fail(dataset_dir, check, most):
    reader, judge = Scorer().reader.stored, check().verdict
    failed = [
        not judge(reader.read_set(recipe), reader.read_target(each.target).material).passed
        for split in ("train", "validation", "test")
        for each in read_split(dataset_dir, split)
        for recipe in each.references
    ]
    assert sum(failed) <= most * len(failed)
