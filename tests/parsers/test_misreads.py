"""Model-written examples of each kind of misread, beside real compounds that look like them."""

import random

import pytest

from synreason import Formula, FormulaError, normalize
from synreason.chemistry import slips
from synreason.chemistry.formula import SlipError
from synreason.chemistry.slips import find_typo
from synreason.chemistry.sources import kinship
from synreason.parsers.formulas.abbreviations import write_out
from synreason.parsers.formulas.grammar import is_ordinary
from synreason.parsers.formulas.spelling import strip_labels


def entries(text):
    return [entry.strip() for entry in text.replace("\n", ";").split(";") if entry.strip()]


def pairs(text):
    return [tuple(side.strip() for side in entry.split("=")) for entry in entries(text)]


SLIPS = """
KHP BHF PBS NHS KPS BCP HFIP PFOS YVO BVO BSO YCOB CIS PFN NaPSS NiHCF Na2HCF LiPON LiBOB
H3BBC Ru(BPY)3Cl2 Au(NHC)Cl SiAlON PS CB AuNCs
H3Po4 LiFePo4 (NH4)2HPo4 Li3V2(Po4)3 NaPo3 PoCl3 Li2Co3 Na2Co3 CaCo3 SrCo3 NH4HCo3 KHCo3 Co2
Cu2(OH)2Co3 Bi2O2Co3 MnCo3·H2O Mo(Co)6 Co(NH2)2 CH3CoONa Zn(CH3CoO)2 NaBh4 KCn K4Fe(Cn)6 CaFl2
Cf3COOH NH4Hf2 KScN TsOH LiCOO2 LiNIO2 LiNBO3 Na2SIO3 YBa2CU3O7 PBI2 CsPBBr3 CUI SI3N4 BI2Te3
SmCO5 NiCO2O4 COFe2O4 LiNI0.5Mn1.5O4 SrHFO3
CI2 CCI4 PCI5 BCI3 VCI3 YCI3 SOCI2 CHCI3 CH2CI2 NaCIO3 Mg(CIO4)2 Li6PS5CI
[Co(NH3)6]CI3 CH3NH3CI VOCI3 NaC1 FeC13 ZnC12
""".split()
REAL = """
KOH HCN KCN HSCN HCOOK HCHO COS YOF YSI BiSI SbSI BiOI LaFePO NaOCN CuSCN NaHS FeOOH SiCN NH4SCN
Fe(SCN)3 Ca(HCOO)2 CH3COOH BN BP VN WC KI NO ICN SmCo5 Sm2Co17 YCo3 LaCo5 La2Co3 PtCo3 Co3W MgCo2
FeCo3 LiCoO2 HCoO2 Co3O4 NiCo2O4 Co2(CO)8 Co(OH)2 CoCO3 PoO2 PoCl4 Na2Po PbPo Po(SO4)2 CfCl3 ScN
CI4 CHI3 CH2I2 CF3I NI3 BI3 Ca2NI Zr6CI12 (CH3)3CI (CH3)4NI (C4H9)4NBF4 NaBH4 PBr3 CS2 LiC12 Ti1C1
YB6 Pr2O3 PrN Pr3NS3 Pr4N2S3 PrOCl Pr2NiO4 AcCl3 Zn1.5C6H5O7 Ti(OH)2.5(CH3COO)1.5 Li1.2Mn0.8O2
""".split()
READ = pairs("""
LiTFSI = LiC2F6NO4S2; KFSI = KF2NO4S2; Mg(FSI)2 = MgF4N2O8S4; Cp*2Fe = C20H30Fe
(Cp*)2ZrCl2 = C20H30ZrCl2; Ni(MeCp)2 = NiC12H14; La(iPrCp)3 = LaC24H33; Mg(CpEt)2 = MgC14H18
MeCpPtMe3 = C9H16Pt; (EtCp)2Ru = C14H18Ru; PrCp3 = PrC15H15; Fe(Me5Cp)2 = FeC20H30
MgBr2·2OEt2 = MgBr2C8H20O2; BF3.OEt2 = BF3C4H10O; MgBr2(OEt2)2 = MgBr2C8H20O2; TiOEt4 = TiC8H20O4
NPr4Br = C12H28NBr; Pr4NI = C12H28NI; (n-Pr)4NOH = C12H29NO; (Pr4N)2SO4 = C24H56N2SO4
iPr2NH = C6H15N; iPrMgCl = C3H7MgCl; Pr3N = C9H21N; Ac2O = C4H6O3; AcOEt = C4H8O2; BH3·SMe2 = BC2H9S
TiCl4.2THF = TiCl4C8H16O2; CrCl3(thf)3 = CrCl3C12H24O3; PbI2.2DMSO = PbI2C4H12O2S2
MgCl2.6EtOH = MgCl2C12H36O6; CuCl2.2C5H5N = CuCl2C10H10N2; PdCl2.2MeCN = PdCl2C4H6N2
MoO2Cl2.2(CH3)2SO = MoO4Cl2C4H12S2; BF3.2CH3COOH = BF3C4H8O4; ZnCl2.2N2H4 = ZnCl2N4H8
SiO1.5CH3 = CH3SiO1.5; SiO1.5(C6H5) = C6H5SiO1.5; Cu2(OH)3.2(CH3COO)·H2O = Cu2C2H8.2O6.2
TiO1.5(OEt) = TiC2H5O2.5; BaC2H2O1.5(CH3COO)·6.5H2O = Ba(CH3COO)2·6H2O; YO1.2(C5H7O2) = YC5H7O3.2
Mo6O19.2C16H36N = Mo6O19C32H72N2; ZnCl2.2(CH3)2CO = ZnCl2C6H12O2; PtCl2.2CHCl3 = PtCl8C2H2
Ca(O1.5S)(OH) = CaSHO2.5; Cl3O0.5YH3(OH)2 = YCl3H5O2.5
AlCl3.1.5C4H8O2 = AlCl3C6H12O3; LiCl.2CH3CN = LiClC4H6N2; CuCl.3CS(NH2)2 = CuClC3S3N6H12
Fe(II)O = FeO; Fe(II)S2 = FeS2; Cu(I)2O = Cu2O; Fe(II)Fe(III)2O4 = Fe3O4; V(IV)OSO4 = VSO5
Mn(III)(acac)3 = MnC15H21O6; Ru(VIII)O4 = RuO4; Pt(II)(NH3)2Cl2 = PtN2H6Cl2; FeCl3 (III) = FeCl3
tantalum nitride = TaN; zirconium hydride = ZrH2; tantalum(V) nitride = Ta3N5; lead telluride = PbTe
titanium trisulfide = TiS3; gallium monoselenide = GaSe; magnesium nitride = Mg3N2
rhenium heptasulfide = Re2S7; phosphorus pentasulfide = P2S5; mercurous chloride = Hg2Cl2
Li1.2Ni.2Mn.6O2 = Li1.2Ni0.2Mn0.6O2; Fe.95O = Fe0.95O; K.5Na.5NbO3 = K0.5Na0.5NbO3
Ni.8Co.1Mn.1(OH)2 = Ni0.8Co0.1Mn0.1O2H2; TiC.5N.5 = TiC0.5N0.5; CaSO4·.5H2O = CaSO4.5H
CsPbI2.5Br.5 = CsPbI2.5Br0.5; \u202aTiO2\u202c = TiO2; \u2066zinc oxide\u2069 = ZnO
sodium carbonate-10-water = Na2CO3·10H2O; calcium sulfate-0.5-water = CaSO4·0.5H2O
copper(II) sulfate.5H2O = CuSO4·5H2O; zinc acetate x 2 H2O = ZnC4H6O4·2H2O
MgSO4-7-water = MgSO11H14
lithium hydroxide·H2O = LiOH·H2O; zirconyl nitrate·xH2O = ZrO(NO3)2·xH2O
cobalt chloride (6H2O) = CoCl2·6H2O; citric acid 1-water = C6H10O8
sodium sulfate(IV) = Na2SO3; sodium nitrate(III) = NaNO2; sodium chlorate(I) = NaClO
potassium dichromate(VI) = K2Cr2O7; copper(II) sulfate(VI) = CuSO4; iron chloride(III) = FeCl3
potassium hexacyanoferrate(II) trihydrate = K4Fe(CN)6·3H2O; lithium hexafluorophosphate = LiPF6
potassium tetrachloroplatinate(II) = K2PtCl4; sulfuric(VI) acid = H2SO4
lead(II) oxide, yellow = PbO; nickel(II) oxide green = NiO; magnesium oxide light = MgO
sodium chloride, ACS = NaCl; urea extra pure = CH4N2O; zinc oxide puriss. p.a. = ZnO
calcium chloride, granular, anhydrous = CaCl2; phosphorus, red = P; acetylene black = C
sodium phosphate, dibasic = Na2HPO4; potassium nitrate AR = KNO3; boric acid, 99.5% min = H3BO3
Ti(isopropoxide)4 = TiC12H28O4; K2oxalate = K2C2O4; Ca(lactate)2·5H2O = CaC6H20O11
Fe(citrate) = FeC6H5O7; (NH4)2(oxalate) = N2H8C2O4; ZnCl2(pyridine)2 = ZnCl2C10H10N2
titanium diboride = TiB2; molybdenum disilicide = MoSi2; magnesium silicide = Mg2Si
zinc phosphide = Zn3P2; indium antimonide = InSb; calcium carbide = CaC2
ammonium iron(II) sulfate hexahydrate = (NH4)2Fe(SO4)2·6H2O; ferric ammonium sulfate = NH4Fe(SO4)2
potassium sodium tartrate tetrahydrate = KNaC4H12O10; chromium potassium sulfate = KCrS2O8
ammonium magnesium phosphate = NH4MgPO4; zirconium oxychloride octahydrate = ZrOCl2·8H2O
vanadium(V) oxytrichloride = VOCl3; titanium(IV) oxysulfate = TiOSO4; bismuth oxyiodide = BiOI
n-butanol = C4H10O; ethane-1,2-diol = C2H6O2; n-hexane = C6H14; N,N-dimethylformamide = C3H7NO
N-methyl-2-pyrrolidone = C5H9NO; triethylamine = C6H15N; tetrabutylammonium bromide = C16H36NBr
hydroxylamine hydrochloride = NH4OCl; formamidinium iodide = CH5N2I; MAI = CH6NI; FABr = CH5N2Br
MAPbI3 = CH6NPbI3; methylammonium lead iodide = CH6NPbI3; MA3Bi2I9 = C3H18N3Bi2I9
Cs0.1FA0.9PbI3 = Cs0.1C0.9H4.5N1.8PbI3; (FAPbI3)0.5(MAPbBr3)0.5 = CH5.5N1.5PbI1.5Br1.5
""")
REFUSED = entries("""
Fe(II)2O3; Mn(II)O2; Cu(II)I; Fe(III)SO4; Co(II)3O4; FeIIICl2; Ce(IV)(NO3)3·6H2O; Cu(I)(OAc)2
FeCl2 (III); K4[Fe(III)(CN)6]; calcium(III) chloride; diiron(II) trioxide; sodium nitrate(VII)
cerium sulfate(IV); lanthanum hydride; samarium sulfide; lanthanum tritelluride; sodium nitride
iron boride; bismuth tungstate; yttrium orthosilicate; potassium magnesium sulfate
copper pentahydrate; Ni hexahydrate; calcium hydrate; zinc-7-water; lead, red; arsenic (white)
cobalt blue; La(nitrate); Na2citrate; Zn(acetate); LiF.2NaCl; BaO.2; MAX; MAl2O4; TMAI; Me2Cp*Zr
""")
SAME = pairs("""
3CdSO4·8H2O = CdSO4·8/3H2O; 2K2CO3·3H2O = K2CO3·1.5H2O; 2Cu(NO3)2·5H2O = Cu(NO3)2·2.5H2O
2H3PO4·H2O = H3PO4·0.5H2O; 2PbCO3·Pb(OH)2 = PbCO3·0.5Pb(OH)2; Cu2(OAc)4·2H2O = Cu(OAc)2·H2O
K2SO4·Al2(SO4)3·24H2O = KAl(SO4)2·12H2O; 2AlCl3·3C4H8O2 = AlCl3·1.5C4H8O2; Nb2Cl10 = NbCl5
Hg2I2 = HgI; Hg2(NO3)2·2H2O = HgNO3·H2O; Cu2Br2 = CuBr; As4S4 = AsS; As4O6 = As2O3; Fe2Cl6 = FeCl3
""")
DIFFERENT = pairs("""
K2S2O8 = KSO4; K2C2O4·H2O = KCO2·0.5H2O; N2O4 = NO2; C2H2 = C6H6; Ca2P2O7·H2O = CaHPO4
Fe2O3·3H2O = Fe(OH)3; Si2Cl6 = SiCl3; Na2S2 = NaS; Hg2Cl2 = HgCl2; Ba2Ti2O6 = BaTiO3
""")


@pytest.mark.parametrize("text", SLIPS)
def test_a_slip_is_refused_with_the_formula_that_it_spells(text):
    with pytest.raises(SlipError) as refusal:
        normalize(text)
    literal = refusal.value.literal
    assert str(literal) == text
    assert normalize(str(Formula(literal.elements))).elements == literal.elements


@pytest.mark.parametrize("text", REAL)
def test_real_compounds_read_as_written(text):
    assert str(normalize(text)) == text


@pytest.mark.parametrize(("text", "meant"), READ)
def test_spellings_read_as_meant(text, meant):
    formula = normalize(text)
    assert formula.elements == normalize(meant).elements
    assert normalize(str(formula)) == formula == normalize(meant)


@pytest.mark.parametrize("text", REFUSED)
def test_what_would_be_a_guess_is_refused(text):
    with pytest.raises(FormulaError):
        normalize(text)


@pytest.mark.parametrize(("a", "b"), SAME + DIFFERENT)
def test_multiples_are_equal_unless_they_are_other_substances(a, b):
    assert (len({normalize(a), normalize(b)}) == 1) is ((a, b) in SAME)


@pytest.mark.parametrize("salt", ["CaSO4", "K2C2O4", "Ce(OAc)3", "La2(C2O4)3", "Na2B4O7"])
def test_all_hydrates_of_a_salt_differ_only_by_water(salt):
    hydrates = [salt, f"{salt}·H2O", f"{salt}·1.5H2O", f"2{salt}·H2O"]
    assert len({kinship(normalize(text)).dry for text in hydrates}) == 1


def test_the_quick_looks_let_nothing_pass():
    pieces = "0 1 2 3 4 25 0.5 . · ( ) O O3 H N C I S B P K V Y U F".split()
    pieces += "Co Pr Cs Ni Hf Ho Sc Li Po Cl".split()
    rng = random.Random(0)
    texts = {"".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(40_000)}
    ordinary = [text for text in texts | {text + "O2" for text in texts} if is_ordinary(text)]
    assert len(ordinary) > 1000
    for text in ordinary:
        assert not (find_typo(text) or slips.find_slip(text)), text
        assert write_out(text) == strip_labels(text) == text
    found = [text for text in texts if any(pattern.search(text) for pattern, _ in slips._SLIPS)]
    assert len(found) > 1000
    assert [text for text in found if not slips.find_slip(text)] == []


@pytest.mark.parametrize("text", ["TiO2 (99.9% (metals basis))", "TiO2((s)2N)"])
def test_a_label_within_a_label_is_no_part_of_the_formula(text):
    assert normalize(text) == normalize("TiO2")


@pytest.mark.parametrize("text", ["Pr4N", "PrOH", "Pr4NBr", "Ac2O", "TEOS", "Ac2O3", "Pr6O11"])
def test_a_leading_count_changes_no_shorthand(text):
    assert normalize(f"2{text}") == normalize(text)


@pytest.mark.parametrize("text", ["CuSO4·5HOH", "Cu(HOH)4SO4", "Cu[H2(O)]4SO4", "Cu(O{H}2)4SO4"])
def test_water_in_any_spelling_leaves_the_dry_salts_text(text):
    assert normalize(str(normalize(text).anhydrous)) == normalize("CuSO4")


def test_periods_before_two_solvents():
    assert normalize("TiCl4.2C4H8O.2C5H5N") == normalize("TiCl4·2C4H8O·2C5H5N")


@pytest.mark.parametrize("dot", ["*", ".", " ", " . "])
@pytest.mark.parametrize("salt", ["Pr4NBr", "LiFSI", "Pr(NO3)3"])
def test_shorthand_is_read_before_any_kind_of_dot(salt, dot):
    assert normalize(f"{salt}{dot}2H2O") == normalize(f"{salt}·2H2O")


def test_calcium_and_carbon_do_not_spell_acac():
    assert normalize("BaCaC2O6-H2O") == normalize("BaCa(CO3)2·H2O")


@pytest.mark.parametrize("name", ["Ac(I) oxide", "praseodymium(I) hydroxide"])
def test_a_name_never_prints_as_another_substances_shorthand(name):
    with pytest.raises(FormulaError):
        normalize(name)
