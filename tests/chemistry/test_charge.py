import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synreason import Formula, FormulaReader, normalize, verify
from synreason.chemistry.charge import can_be_neutral
from synreason.chemistry.elements import NONMETALS, SYMBOLS
from synreason.rewards.checks import Charge

REAL = {
    "mixed valence": "Co3O4 Pr6O11 Tb4O7 Pb3O4 Fe3O4 Mn3O4 U3O8 Sb2O4 BaBiO3 Ce3S4",
    "rare states": "KMnO4 NaBiO3 OsO4 NbO SrFeO3 SmI2 EuCl2 GaSe LaS Hg2Cl2 Pb(CH3COO)4 XeF2",
    "peroxides": "BaO2 Na2O2 KO2 H2O2 CaO2·8H2O K2S2O8 (NH4)2S2O8",
    "polyanions": "FeS2 VS4 Na2S4 BaSe3 LaTe3 NaN3 Li3PS4 FePS3",
    "ammonium": "NH4NO3 (NH4)2Ce(NO3)6 NH4H2PO4 NH4HF2 NH4ClO4 NH4H2PO2 (NH4)2SO3 NH4HCO3",
    "polyoxometalates": "(NH4)6Mo7O24·4H2O (NH4)10H2W12O42·4H2O (NH4)2Mo3O10 H3PW12O40 NH4VO3",
    "lower oxyanions": "NaNO2 Na2SO3 Na2S2O3·5H2O NaH2PO2·H2O H3PO3 NaClO KIO3 H5IO6 Na2SeO3",
    "basic salts": "(MgCO3)4·Mg(OH)2·5H2O Bi5O(OH)9(NO3)4 ZrOCl2·8H2O Al(OH)(CH3COO)2 TiOSO4",
    "mixed anions": "LaFeAsO La2O2S Sr2TaO3N Bi3O4Cl Li6PS5Cl Si2N2O",
    "hydrates": "Fe(NO3)3·9H2O Cu(NO3)2·2.5H2O ZrO(NO3)2·xH2O Nd2(CO3)3·2.3H2O Na2B4O7·10H2O",
    "organic salts": "Mn(CH3COO)2·4H2O VO(C5H7O2)2 VOC2O4 NaC6H11O7 Y(CF3COO)3 Sn(C8H15O2)2",
    "alkoxides": "Ti(OC4H9)4 Si(OC2H5)4 Nb(OC2H5)5 VO(OC3H7)3 PO(OC2H5)3 Ti(OC3H7)2(C5H7O2)2",
    "organics": "C6H8O7 CO(NH2)2 C3H6N6 NH2CH2COOH C2H5OH Fe(C5H5)2 Al(CH3)3 LiN(SO2CF3)2",
    "complexes": "K4Fe(CN)6·3H2O KSCN Fe(CO)5 Pt(NH3)4(NO3)2 Ru(NO)(NO3)3 H2PtCl6·6H2O",
    "hydrides": "LiBH4 NaAlH4 MgH2 TiH2 YH2 PdH0.6 NH3BH3 B10H14 LiNH2 SiH4",
    "alloys and the like": "Fe O2 S8 NiTi LaB6 B4C Fe3C CaC2 Mg2Si Ni2P Fe4N Ni3S2 TiC0.5N0.5",
    "molecules": "CO NO2 CS2 P4S3 P4O10 SOCl2 N2H4·H2O NH2OH·HCl C3N4",
    "ammine nitrites": "Co(NH3)3(NO2)3 [Co(NH3)5NO2]Cl2 [Co(NH3)5NO2](NO3)2 [Co(NH3)5NO2]SO4 "
    "NH4[Co(NH3)2(NO2)4] Ni(NH3)4(NO2)2 Pt(NH3)4(NO2)2 (NH4)3Rh(NO2)6 Na3Co(NO2)6 K2Pt(NO2)4",
    "sulfur chains": "ZnS2O4 Na2S2O6·2H2O MnS2O6 Na2S4O6·2H2O K2S3O6 Na2S2O5 La2(S2O6)3 (NH4)2S2O6",
    "silanes": "SiHCl3 SiH2Cl2 Si3H8 Si3Cl8 Si5H10 Ge2H6 Si2(CH3)6 HSi(OC2H5)3 (SiH3)3N Si2Br6",
    "low halides": "SmF2 GaI InCl InBr2 TmI2 NdI2 TiCl2 ZrCl3 MoCl2 CsGeF3 YbI2 SnF2 GeI2",
    "perhydrates": "NaBO3·4H2O K2CO3·3H2O2 Na2SO4·0.5H2O2·H2O KF·H2O2 Na4P2O7·3H2O2 CaO2·2H2O2",
    "mixed salts": "Mg(CF3SO3)2 La(CH3COO)2(NO3) TiCl2(OC3H7)2 LaCO3F La2(C2O4)3·10H2O Cu(hfac)2 "
    "MgCl2·6C2H5OH TiCl4·2THF Zn(C18H35O2)2 Zr(OC4H9)4·C4H9OH Y(thd)3 Zn4O(CH3COO)6 NaH(CH3COO)2",
    "fractions": "La0.7Sr0.3MnO3 YBa2Cu3O6.5 Zr0.92Y0.08O2 Ni1/3Co1/3Mn1/3(OH)2 BiO1.5",
}
WRONG = {
    "carbonates": "LiCO3 Ba2CO3 Sr(CO3)2 Ba3(CO3)2 Ba2CO3·H2O LiCO3·0.5H2O",
    "nitrates": "BaNO3 LaNO3 La(NO3)2·6H2O Co(NO3)·6H2O Fe(NO3)4 Zn(NO3)3·6H2O Pr(NO3)4",
    "other oxysalts": "Ba2SO4 Ba(SO4)2 CaPO4 Ca2HPO4 La(ClO4)",
    "oxides": "Li2O3 CaO3 LaO2 NaO AlO Fe2O5 TiO3 NbO3 LiO0.8",
    "halides and others": "MgCl SnCl3 GdCl2 CaS2 Li2N CaH3 Ca(BH4)",
    "ammonium": "NH4SO4 (NH4)2NO3 NH4CO3 NH4Cl2 (NH4)2PO4",
    "organic salts": "La(CH3COO)2 La(CH3COO) Na(CH3COO)3 Al(OC3H7) NaC2O4 Mn(CH3COO)·4H2O",
    "pseudohalides": "Na(CN)3 La(SCN) La(BH4) Y(CF3COO)",
    "other organic salts": "La(CF3SO3) Na(CH3SO3)3 Zn(C8H15O2)4 Ca(C18H35O2)4 Ba(C6H5COO)4 Y(thd)5 "
    "Li(TFSI)3 Al(acac)2Cl3 Ca(CH3COO)3Cl Ti(OC3H7)4(acac)2 Mg(OTs)4 Sr(CH3COO)2(NO3)2",
    "near misses": "SiCl3 SiH3 Si2H7 NaSO4 NaSO2 LiCO3·H2O NaBO3 Ba(NH3)2(NO2)3",
    "bare ions": "PO4 CO3 NO3 NH4 OH",
    "no known state": "ArO OgF2",
}


def each(groups):
    return [pytest.param(f, id=f"{kind}: {f}") for kind, fs in groups.items() for f in fs.split()]


@pytest.mark.parametrize("text", each(REAL))
def test_real_substances_pass(text):
    assert can_be_neutral(normalize(text))


@pytest.mark.parametrize("text", each(WRONG))
def test_wrongly_charged_formulas_fail(text):
    # As it is spelt, even where an answer would be refused as shorthand.
    assert not can_be_neutral(FormulaReader().stored.read(text))


def test_labelled_recipes(cases_dir):
    for line in (cases_dir / "checks.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        checks = verify(case["target"], case["precursors"]).checks
        assert checks[case["check"]].passed is case["passed"], case


def test_the_reason_names_each_culprit_and_its_states():
    precursors = frozenset(map(normalize, ["LiCO3", "TiO2", "Fe(NO3)4"]))
    assert Charge().verdict(precursors, None) == (
        False,
        "Fe(NO3)4 cannot be neutral with Fe +2 to +3; LiCO3 cannot be neutral with Li +1",
    )


@pytest.mark.parametrize(("a", "b"), [("NH4OH", "NH3·H2O"), ("NbO2.5", "Nb2O5"), ("P4", "P")])
def test_equal_formulas_get_one_verdict_whichever_is_cached(a, b):
    uncached = can_be_neutral.__wrapped__
    assert uncached(normalize(a)) is uncached(normalize(b)) is True


@given(
    st.dictionaries(
        st.sampled_from(sorted(SYMBOLS)) | st.sampled_from(sorted(NONMETALS)),
        st.integers(1, 10_000) | st.integers(1, 8) | st.sampled_from([0.001, 0.5, 2.25]),
        min_size=1,
        max_size=20,
    )
)
def test_any_composition_gets_a_verdict_that_ignores_the_order_of_elements(amounts):
    backwards = Formula(dict(reversed(amounts.items())))
    verdict = Charge().verdict(frozenset([Formula(amounts)]), None)
    assert verdict.reason
    assert verdict.passed is can_be_neutral.__wrapped__(backwards)
