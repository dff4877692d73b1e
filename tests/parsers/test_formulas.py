"""Model-labelled spellings, each standing for a kind of input."""

import json
import lzma
import pickle
import re
from fractions import Fraction

import pytest

from synreason import Formula, FormulaError, Scorer, normalize
from synreason.chemistry.formula import LimitError


def cases(path):
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    assert rows
    return rows


def read_or_none(text):
    try:
        return normalize(text)
    except FormulaError:
        return None


def test_labelled_formulas(cases_dir):
    for case in cases(cases_dir / "formulas.jsonl"):
        formula = read_or_none(case["text"])
        if case["elements"] is None:
            assert formula is None, case
        elif formula or not case.get("or_refused"):
            assert formula, case
            assert dict(formula.elements) == pytest.approx(case["elements"], abs=1e-4), case
            assert normalize(str(formula)) == formula


def test_labelled_identities(cases_dir):
    for case in cases(cases_dir / "identity.jsonl"):
        pair = {normalize(case["a"]), normalize(case["b"])}
        assert (len(pair) == 1) == case["same"], case


# What is printed, and the spellings that must print so.
SPELLINGS = {
    "Fe(NO3)3·9H2O": [
        "Fe(NO3)3 x 9H2O",
        "Fe(NO3)3 × 9H2O",
        "Fe(NO3)3,9H2O",
        "Fe(NO3)3. 9H2O",
        "Fe(NO3)3.9 H2O",
        "Fe(III)(NO3)3·9H2O",
        "Fe(NO3)3 nonahydrate",
        "iron nitrate nonahydrate",
        "Ferric Nitrate, nonahydrate",
        "iron(III) nitrate {Fe(NO3)3·9H2O}",
        "2 Fe(NO3)3·9H2O",
        r"$\mathrm{Fe(NO_3)_3 \cdot 9H_2O}$",
        "Fe(NO<sub>3</sub>)<sub>3</sub>&middot;9H<sub>2</sub>O",
    ],
    "ZrO(NO3)2·xH2O": ["ZrO(NO3)2.nH2O", "ZrO(NO3)2 x H2O", "zirconyl nitrate hydrate"],
    "CaSO4·0.5H2O": ["CaSO4.0.5H2O", "calcium sulphate hemihydrate"],
    "Cu(NO3)2·2.5H2O": ["Cu(NO3)2·2½H2O", "Cu(NO3)2·2,5H2O", "copper nitrate hemipentahydrate"],
    "LiOH·H2O": ["LiOH H2O", "LiOH (monohydrate)"],
    "3Al2O3·2SiO2": ["3Al2O3.2SiO2", "3 Al2O3 · 2 SiO2"],
    "2NiCO3·3Ni(OH)2·4H2O": ["2NiCO3.3Ni(OH)2.4H2O"],
    "(ZnCO3)2·3Zn(OH)2": ["(ZnCO3)2.3Zn(OH)2"],
    "Ce(SO4)2·2(NH4)2SO4·2H2O": ["Ce(SO4)2.2(NH4)2SO4.2H2O"],
    "5(NH4)2O·12WO3·5H2O": ["5(NH4)2O.12WO3.5H2O"],
    "K3[Fe(CN)6]": ["K3[FeIII(CN)6]"],
    "Cu2O": ["Cu2(I)O"],
    "C": ["C(graphite)", "carbon black"],
    "H3PO4": ["H3PO4 (85 wt% in H2O)", "1 M H3PO4"],
    "CaO·6Al2O3": ["CaO.6Al2O3", "CaO.6Al2O 3"],
    "BiO1.5·2H2O": ["BiO1.5.2H2O"],
    "Li2CO3": ["Li$_2$CO$_3$", "Li~2~CO~3~", "Li2 CO3", "Li2CO3 (5% excess)", "LITHIUM CARBONATE"],
    "TiO2": ["TiO2 (P25)", "TiO2(B)", "TiO2-anatase", "TiO2 (99.9%, Aldrich)", "`TiO2`", "TiO2."],
    "Fe2O3": ["Fe2 O3", r"$\alpha$-Fe$_2$O$_3$", "Fe(III)2O3", "iron (III) oxide", "Fe2O3(99.9"],
    "MoS2": ["2H-MoS2", "molybdenum disulfide"],
    "Mn(CH3COO)2·4H2O": [
        "Mn(Ac)2.4H2O",
        "MnAc2·4H2O",
        "Mn(\fAc)2·4H2O",
        "manganese acetate tetrahydrate",
    ],
    "Ti(OC3H7)4": [
        "Ti(OiPr)4",
        "Ti(O-i-Pr)4",
        "Ti(PrO)4",
        "Ti(OⁱPr)4",
        "Ti(O-i-C3H7)4",
        "Ti(IV) isopropoxide",
    ],
    "Ti(OC4H9)4": ["Ti(OBu)4", "Ti(O-n-Bu)4", "tetra-n-butyl titanate"],
    "Si(OC2H5)4": ["Si(OEt)4", "tetraethyl orthosilicate (TEOS)"],
    "(NH4)2HPO4": ["diammonium hydrogen phosphate", "diammonium phosphate"],
    "(NH4)6Mo7O24·4H2O": [
        "ammonium heptamolybdate tetrahydrate",
        "ammonium molybdate tetrahydrate",
    ],
    "V2O5": ["vanadium pentoxide", "vanadium(V) oxide"],
    "Sb2O3": ["antimony trioxide"],
    "CrO3": ["chromium trioxide"],
    "Co3O4": ["tricobalt tetroxide", "cobalt(II,III) oxide"],
    "Pb3O4": ["red lead"],
    "P": ["red P", "red phosphorus"],
    "O2": ["oxygen", "1/2O2"],
}
UNCHANGED = [
    "Li6.4La3Zr1.4Ta0.6O12",
    "LaFeO2.5F0.5",
    "La2O2.5Cu(CO3)",
    "Sr2FeO2.5Ti(OH)2",
    "N4O8.5Zr(OH)7",
    "(La0.7Sr0.3)1.05MnO3",
    "3CdSO4·8H2O",
    "K3{Fe(CN)6}",
    "Pb(I)2",
    "Pr(OH)3",
    "O11Pr6",
    "Ac2O3",
    "TiN",
    "HCOOH",
    "KSCN",
    "CO(NH2)2",
    "KIO3",
    "BI3",
    "C60",
]


@pytest.mark.parametrize(
    ("text", "printed"),
    [(text, printed) for printed, texts in SPELLINGS.items() for text in texts]
    + [(text, text) for text in UNCHANGED],
)
def test_spellings(text, printed):
    assert str(normalize(text)) == printed
    assert normalize(text) == normalize(printed)


@pytest.mark.parametrize("text", ["½25OCaSO4½SOO", "0.5Al2O3.2SiO2", "1/2Al2O3.2SiO2"])
def test_a_coefficient_does_not_turn_a_joining_period_into_a_decimal_point(text):
    with pytest.raises(FormulaError, match="use '·'"):
        normalize(text)
    assert normalize("0.5LaFeO2.5F0.5") == normalize("LaFeO2.5F0.5")


@pytest.mark.parametrize("text", ["YBO3", "COCl2", "CSCl2", "HOCl", "CS2", "HF", "CO2"])
def test_capitals_that_are_right_are_read(text):
    assert str(normalize(text)) == text


REFUSALS = {
    "variable": ["MnOx", "La(1-x)SrxMnO3", "Li1+xAlO2", "xLi2O", "xH2O", "Fe2O3·xSiO2"],
    "not an element": ["Me2O3", "Ln2O3", "ABO3", "Na2EDTA"],
    "letter case": (
        "tio2 Fe(No3)3 CO3O4 SIO2 CO(NO3)2·6H2O Nh4Cl CUSO4 CUSO4·5H2O NICO3 CS2CO3 SC2O3 HFO2 "
        "HO2O3 YB2O3 NICl2 COCl2·6H2O"
    ).split(),
    "letter O": [
        "Al203",
        "Li2C03",
        "H20",
        "LiMn204",
        "Li4Ti5012",
        "FeC204·2H2O",
        "La(NO3)3·6H20",
        "La(NO3)3.6H20",
    ],
    "dot before the water": ["Zn(NO3)26H2O", "NiBr23H2O"],
    "Roman numeral": ["LiIIIIIIO", "1PP^V^VP"],
    "l of Cl": ["FeCI3", "NaCI"],
    "range": ["Mn(NO3)2.4-6H2O"],
    "more than one": [
        "BaCO3 TiO2",
        "N2 O2",
        "BaO (BaCO3)",
        "BaCO3 (or BaO)",
        "Y2O3:Eu",
        "Fe/Co",
        "O2 H2O",
        "CO2 H2O",
    ],
    "ambiguous": ["copper oxide", "titanium oxide", "iron nitrate", "ammonium phosphate"],
    "disagree": [
        "barium carbonate TiO2",
        "sodium sulfate (Na2SO3)",
        "iron(II) oxide Fe2O3",
        "LiOH·H2O (dihydrate)",
    ],
    "charge": ["Fe3+", "Fe³⁺", "SO4^2-", "H3¹¹BO3"],
    "ion": ["Fe(III)"],
    "acronym": ["YBCO", "UNKNOWN"],
    "decimal point": ["Na0.35CoO2.1.3H2O", "Mn1·5Co1·5O4"],
    "bracket": ["Fe(NO3]3", "Fe()"],
    "neither": [
        "Li precursor",
        "zinc white",
        "white lead",
        "calcium diphosphate",
        "TiO2 (Eu doped)",
    ],
}


@pytest.mark.parametrize(
    ("text", "cause"), [(text, cause) for cause, texts in REFUSALS.items() for text in texts]
)
def test_refusals_quote_the_text_and_name_the_cause(text, cause):
    with pytest.raises(FormulaError, match=f"{re.escape(repr(text))}: .*{cause}"):
        normalize(text)


@pytest.mark.parametrize(
    "text",
    [
        "Fe" * 200,
        "CH2" * 40,
        "(" * 9 + "Fe" + ")" * 9,
        "FeO20000",
        "((FeO)500)500",
        "Fe0.0000000001O",
        "HLiBeBCNOFNaMgAlSiPSClKCaScTiVCr",
    ],
)
def test_caps(text):
    with pytest.raises(LimitError):
        normalize(text)


def test_amounts_are_exact_and_as_written():
    assert normalize("Ni1/3Co2/3O").elements["Ni"] == Fraction(1, 3)
    assert normalize("Fe0.1Fe0.2O") == normalize("Fe0.3O")
    assert normalize("Ni1/3O") != normalize("Ni0.3333O")
    assert normalize("LaO1.5") == normalize("La2O3")
    assert normalize("LaO1.5").elements == {"La": 1, "O": 1.5}


def test_a_formula_is_immutable_and_picklable():
    formula = normalize("ZrO(NO3)2·2H2O·xH2O")
    with pytest.raises(TypeError):
        formula.elements["Zr"] = 2
    with pytest.raises(AttributeError):
        formula.water = 1
    copy = pickle.loads(pickle.dumps(formula))
    assert (copy, str(copy), copy.water, copy.unknown_water) == (formula, str(formula), 2, True)


@pytest.mark.parametrize(
    ("text", "water", "dry"),
    [
        ("[Cu(H2O)4]SO4·H2O", 5, "[Cu]SO4"),
        ("[Cu(OH2)4]SO4", 4, "[Cu]SO4"),
        ("2CaSO4·H2O", 1, "Ca2S2O8"),
        ("H2O", 0, "H2O"),
    ],
)
def test_water(text, water, dry):
    assert (normalize(text).water, str(normalize(text).anhydrous)) == (water, dry)


@pytest.mark.parametrize(
    "elements",
    [
        {"Li": 2, "O": 1},
        {"P": 1, "V": 1, "C": 1},
        {"Ca": 2.5, "H": 2, "O": 1},
        {"Ba": 3, "Ac": 4},
        {"S": 1, "I": 1, "O": 2},
        {"O": 1, "H": 1, "Ac": 1},
    ],
)
def test_a_formula_built_from_amounts_reads_back(elements):
    assert normalize(str(Formula(elements))).elements == elements


@pytest.mark.parametrize("elements", [{}, {"Xx": 1}, {"Fe": 0}, {"Fe": float("nan")}])
def test_bad_amounts_are_refused(elements):
    with pytest.raises(FormulaError):
        Formula(elements)


def test_converts_to_pymatgen():
    assert normalize("CuSO4.5H2O").to_composition().weight == pytest.approx(249.68, abs=0.01)


@pytest.mark.parametrize(
    ("step", "text"), [("spelling", "TiO₂"), ("abbreviations", "LiOAc"), ("names", "silica")]
)
def test_each_normalizer_works_alone(step, text):
    assert Scorer(normalizers=[step]).normalize(text) == normalize(text)
    with pytest.raises(FormulaError):
        Scorer(normalizers=[]).normalize(text)


def test_verbatim_compares_strings():
    read = Scorer(normalizers=["verbatim"]).normalize
    assert read("H3BO3") != read("B(OH)3")
    assert read("some flux") == read(" some flux")
    assert read("H3BO3").elements == {"H": 3, "B": 1, "O": 3}


@pytest.mark.parametrize(
    ("name", "share"),
    [("solid-state_dataset_2019-12-03.json.xz", 0.97), ("sol-gel_dataset_20200713.json.xz", 0.88)],
)
def test_reads_the_literature(data_dir, name, share):
    with lzma.open(data_dir / name) as file:
        reactions = json.load(file)["reactions"]
    uses = [p["material_string"] for reaction in reactions for p in reaction["precursors"]]
    assert sum(read_or_none(text) is not None for text in uses) >= share * len(uses)
