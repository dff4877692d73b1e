import json
from collections import Counter

import pytest

from synreason import FormulaError, normalize
from synreason.chemistry.charge import can_be_neutral
from synreason.chemistry.elements import SYMBOLS
from synreason.chemistry.reagents import is_coprecipitate, is_reagent, listed_reagents
from synreason.lab.hydrates import _hydrates
from synreason.tables.recipes import read_recipes

REAL = """
BaCO3 BaCl2·2H2O Ba(OH)2·8H2O Ba(HO)2 TiO2 Ti(OC4H9)4 TiC BaC2 Pr6O11 NbO2.5 Nb2O5·xH2O P4O10 S8 O2
Al2(SO4)3·18H2O CaSO4·0.5H2O (NH4)6Mo7O24·4H2O PH6NO4 NaCO2 Lu(NO3)3·5H2O H3BO3 LiAlH4 Si3N4 FeAs
C6H8O7·H2O NH4OH CO(NH2)2 SrTiO3 MgNb2O6 Li3PO4 SiO RuO4 UO2(NO3)2·6H2O Pu
AgGaSe2 CuInS2 LiGaS2 Sb2O4 ZnNb2O6 Ni4Nb2O9 BaBiO3 LiAl5O8 CaCu3Ti4O12 SrBi2Ta2O9 KCa2Nb3O10
CsPbBr3 NaYF4 LiMgPO4 Cr2AlC SmCo5 La(NO3)3·5.7H2O Sb2O5·2.74H2O (CH3)4NOH C18H36 Fe2(CO)9
Na3AlH6 BaGeO3 Na3C6H5O7·2H2O K3C6H5O7·H2O (NH4)6H2W12O40·xH2O K2Sb2(C4H2O6)2·3H2O
K(SbO)C4H4O6·0.5H2O Na2C10H14N2O8·2H2O Nd2(C2O4)3·10H2O KHC4H4O6 Pt(NH3)2Cl2 Na2Fe(CN)5NO·2H2O
""".split()
INVENTED = """
BaC7 TiC9 BaUPuTi BaTi TiO2.001 Ti1.01O2 Ti7O13 Ba2O3 Ba3Ti5O13 Ba0.98TiO2.98 Ti2 TiH9 TiN3 BaH2O
Ti·xH2O TiC·H2O TiO2·0.001H2O TiO2·40H2O BaCO3.1 BaC2H4O9 LiCO3 Al2(CO3)3 C7H3N O5 Og NaO
SmO2 Sr5C13 La2O5 BaO3 AgGa3Se2 MgNb2O7 Sb3O4 Al2O5 NaCl2 ZrO3 Y3O4 CaTi7O3 LaO2 Ca2CO3 K3O
""".split()


@pytest.mark.parametrize("text", REAL)
def test_real_compounds_are_reagents(text):
    assert is_reagent(normalize(text))


@pytest.mark.parametrize("text", INVENTED)
def test_invented_compounds_are_not(text):
    assert not is_reagent(normalize(text))


def test_the_table_names_only_elements():
    assert {symbol for dry in listed_reagents() for symbol, _ in dry} <= SYMBOLS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ni0.8Co0.1Mn0.1(OH)2", True),
        ("Ni0.8Co0.1Mn0.1CO3", True),
        ("Co0.5Mn0.5C2O4·2H2O", True),
        ("Ni1.6Co0.2Mn0.2(OH)4", True),
        ("Ni2.4Co0.3Mn0.3O4", True),
        ("Ni0.8Co0.1Mn0.1O7", False),
        ("Ni0.7Co0.2Mn0.1(OH)2", False),
        ("Ni0.8Co0.1Mn0.1C7O", False),
        ("Ni0.8Co0.1Mn0.1", False),
    ],
)
def test_a_coprecipitate_has_the_targets_proportions(text, expected):
    assert is_coprecipitate(normalize(text), normalize("LiNi0.8Co0.1Mn0.1O2")) == expected


def known_share(texts):
    """Of the uses that can be read and be neutral, which leaves out most of the sources' typos."""
    uses = Counter()
    for text, count in Counter(texts).items():
        try:
            formula = normalize(text)
        except FormulaError:
            continue
        if can_be_neutral(formula):
            uses[is_reagent(formula)] += count
    return uses[True] / uses.total()


def test_nearly_all_that_papers_use_and_models_suggest_is_known(data_dir):
    recipes = read_recipes(data_dir / "solid-state_dataset_2019-12-03.json.xz")
    assert known_share(text for recipe in recipes for text in recipe.precursors) > 0.99
    for path in (data_dir / "prein2025").glob("results_*.json"):
        rows = json.loads(path.read_bytes())
        assert known_share(text for row in rows for one in row["response"] for text in one) > 0.98


def test_every_usual_bottle_is_a_reagent():
    assert [text for text in _hydrates().values() if not is_reagent(normalize(text))] == []
