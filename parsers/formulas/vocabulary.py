"""The words that chemical names are built from, and the names that follow no rule."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ...chemistry.elements import ALKALI_METALS, HALOGENS, NAMES


class Ion(NamedTuple):
    formula: str
    charge: int


def any_of(words: Iterable[str]) -> str:
    """A pattern that tries the longest word first."""
    return "|".join(sorted(words, key=lambda word: (-len(word), word)))


def _by_symbol(*rows: tuple[tuple[int, ...], str]) -> dict[str, tuple[int, ...]]:
    return {symbol: charges for charges, symbols in rows for symbol in symbols.split()}


ELEMENT_WORDS = {name: symbol for symbol, name in NAMES.items()} | {
    "aluminum": "Al",
    "cesium": "Cs",
    "phosphorous": "P",
}
DIATOMIC = HALOGENS | {"H", "N", "O"}

# The charges that a reagent's name can mean. With more than one, the name must say which.
CHARGES = _by_symbol(
    ((1,), "H Li Na K Rb Cs Ag"),
    ((2,), "Be Mg Ca Sr Ba Zn Cd"),
    ((3,), "B Al Ga In Sc Y La Nd Sm Gd Dy Ho Er Tm Yb Lu Bi"),
    ((4,), "Zr Hf Th"),
    ((5,), "Ta"),
    ((1, 2), "Cu Hg"),
    ((1, 3), "Tl Au"),
    ((2, 3), "Fe Co Ni Eu"),
    ((2, 4), "C Si Ge Sn Pb Pd Pt"),
    ((3, 4), "Ce Pr Tb Rh Ir"),
    ((3, 5), "P As Sb"),
    ((4, 6), "S Se Te Mo W U"),
    ((2, 3, 4), "Ti"),
    ((2, 4, 5), "Nb"),
    ((2, 3, 4, 5), "V"),
    ((2, 3, 4, 6), "Cr"),
    ((2, 3, 4, 7), "Mn"),
    ((3, 4, 8), "Ru Os"),
    ((4, 6, 7), "Re"),
)

STRONG_BASES = ALKALI_METALS | {"Ca", "Sr", "Ba"}

_ALKOXIDES = {
    "methoxide": "OCH3",
    "ethoxide": "OC2H5",
    "propoxide": "OC3H7",
    "isopropoxide": "OC3H7",
    "butoxide": "OC4H9",
}
_SALTS = "nitrate acetate carbonate oxalate sulfate"
# For these anions only one charge of the metal gives a reagent that is made and sold.
USUAL_CHARGES = {
    (symbol, anion): charge
    for charge, symbols, anions in (
        (2, "Ni", f"{_SALTS} hydroxide chloride bromide iodide fluoride acetylacetonate"),
        (2, "Co Mn Pb", f"{_SALTS} formate chloride bromide iodide"),
        (2, "Co Pb", "hydroxide"),
        (2, "Cu", f"{_SALTS} hydroxide acetylacetonate"),
        (2, "Pd", "nitrate acetate chloride"),
        (3, "Pr Tb Eu", f"{_SALTS} chloride hydroxide acetylacetonate"),
        (3, "Ce", "nitrate acetate carbonate oxalate chloride"),
        (3, "Cr", "nitrate hydroxide acetylacetonate"),
        (4, "Ti Si Ge", " ".join(_ALKOXIDES)),
        (4, "Si", "nitride"),
        (5, "Nb", " ".join(_ALKOXIDES)),
    )
    for symbol in symbols.split()
    for anion in anions.split()
}
# Hydrates that exist for one charge only: (metal, anion, water) to charge.
HYDRATE_CHARGES = {
    ("Fe", "nitrate", "9"): 3,
    ("Fe", "oxalate", "2"): 2,
    ("Fe", "sulfate", "7"): 2,
    ("Fe", "chloride", "6"): 3,
    ("Fe", "chloride", "4"): 2,
    ("Cu", "chloride", "2"): 2,
    ("Sn", "chloride", "2"): 2,
    ("Sn", "chloride", "5"): 4,
    ("Cr", "chloride", "6"): 3,
}
# Loose names that the hydrate makes definite.
HYDRATE_NAMES = {
    ("ammoniummolybdate", "4"): "(NH4)6Mo7O24",
    ("sodiumcitrate", "2"): "Na3C6H5O7",
    ("mercury(i)nitrate", "1"): "HgNO3",
    ("mercurousnitrate", "1"): "HgNO3",
}
MIXED_OXIDES = {
    ("Fe", "ii,iii"): "Fe3O4",
    ("Co", "ii,iii"): "Co3O4",
    ("Mn", "ii,iii"): "Mn3O4",
    ("Pb", "ii,iv"): "Pb3O4",
    ("Pr", "iii,iv"): "Pr6O11",
    ("Tb", "iii,iv"): "Tb4O7",
}

CATIONS = {
    "ammonium": Ion("NH4", 1),
    "zirconyl": Ion("ZrO", 2),
    "titanyl": Ion("TiO", 2),
    "vanadyl": Ion("VO", 2),
    "uranyl": Ion("UO2", 2),
    "ferrous": Ion("Fe", 2),
    "ferric": Ion("Fe", 3),
    "cuprous": Ion("Cu", 1),
    "cupric": Ion("Cu", 2),
    "stannous": Ion("Sn", 2),
    "stannic": Ion("Sn", 4),
    "cobaltous": Ion("Co", 2),
    "nickelous": Ion("Ni", 2),
    "manganous": Ion("Mn", 2),
    "cerous": Ion("Ce", 3),
    "ceric": Ion("Ce", 4),
    "chromic": Ion("Cr", 3),
    "plumbous": Ion("Pb", 2),
    "mercuric": Ion("Hg", 2),
    "mercurous": Ion("Hg", 1),
    "thallous": Ion("Tl", 1),
    "boric": Ion("B", 3),
    "formamidinium": Ion("CH(NH2)2", 1),
    "guanidinium": Ion("C(NH2)3", 1),
    "hydroxylammonium": Ion("NH3OH", 1),
    "phenethylammonium": Ion("C6H5C2H4NH3", 1),
    "cetyltrimethylammonium": Ion("C19H42N", 1),
}

# Anions that a prefix counts (dioxide, tetrachloride). On others it makes a new ion (diphosphate).
COUNTABLE_ANIONS = {
    "oxide": Ion("O", 2),
    "sulfide": Ion("S", 2),
    "selenide": Ion("Se", 2),
    "telluride": Ion("Te", 2),
    "nitride": Ion("N", 3),
    "hydride": Ion("H", 1),
    "fluoride": Ion("F", 1),
    "chloride": Ion("Cl", 1),
    "bromide": Ion("Br", 1),
    "iodide": Ion("I", 1),
    "hydroxide": Ion("OH", 1),
    "nitrate": Ion("NO3", 1),
    "acetate": Ion("CH3COO", 1),
    "acetylacetonate": Ion("C5H7O2", 1),
} | {word: Ion(formula, 1) for word, formula in _ALKOXIDES.items()}
# By charge: each formula, then its names.
_ANIONS = {
    1: """HCO3 bicarbonate hydrogencarbonate, NO2 nitrite, HSO4 hydrogensulfate bisulfate,
        HSO3 hydrogensulfite bisulfite, HS hydrosulfide hydrogensulfide, NH2SO3 sulfamate,
        H2PO4 dihydrogenphosphate dihydrogenorthophosphate phosphatemonobasic, PO3 metaphosphate,
        H2PO2 hypophosphite, H2AsO4 dihydrogenarsenate, ClO hypochlorite, ClO2 chlorite,
        ClO3 chlorate, ClO4 perchlorate, BrO3 bromate, IO3 iodate, IO4 periodate metaperiodate,
        HF2 bifluoride hydrogendifluoride hydrogenfluoride, MnO4 permanganate, ReO4 perrhenate,
        VO3 metavanadate, BO2 metaborate, BH4 borohydride tetrahydroborate, NH2 amide, N3 azide,
        CN cyanide, OCN cyanate, SCN thiocyanate, HCOO formate methanoate, CH3COO ethanoate,
        C2H5COO propionate propanoate, C3H5O3 lactate, C6H11O7 gluconate, C6H5COO benzoate,
        C8H15O2 2ethylhexanoate, C18H35O2 stearate, C18H33O2 oleate, CF3COO trifluoroacetate,
        C5H7O2 2,4pentanedionate, CF3SO3 triflate trifluoromethanesulfonate,
        CH3SO3 methanesulfonate, C12H25SO4 dodecylsulfate, C8H5O4 hydrogenphthalate,
        C4H5O6 hydrogentartrate bitartrate""",
    2: """O2 peroxide, CO3 carbonate, SO4 sulfate, SO3 sulfite, S2O3 thiosulfate,
        S2O4 dithionite, S2O5 metabisulfite, S2O7 pyrosulfate, SeO3 selenite, SeO4 selenate,
        S2O8 persulfate peroxodisulfate peroxydisulfate, TeO3 tellurite, CrO4 chromate,
        HPO4 hydrogenphosphate monohydrogenphosphate hydrogenorthophosphate phosphatedibasic,
        HAsO4 hydrogenarsenate, Cr2O7 dichromate, MoO4 molybdate, WO4 tungstate,
        SiO3 metasilicate, B4O7 tetraborate, C2O4 oxalate ethanedioate, C4H4O6 tartrate""",
    3: """PO4 phosphate orthophosphate phosphatetribasic, VO4 orthovanadate, C6H5O7 citrate,
        Fe(CN)6 ferricyanide""",
    4: "P2O7 pyrophosphate, SiO4 orthosilicate, Fe(CN)6 ferrocyanide",
    5: "P3O10 tripolyphosphate",
    6: "Mo7O24 heptamolybdate paramolybdate",
}
ANIONS = COUNTABLE_ANIONS | {
    name: Ion(formula, charge)
    for charge, table in _ANIONS.items()
    for formula, *names in (entry.split() for entry in re.split(r",\s", table))
    for name in names
}
# Names that the trade uses for several salts, unless a prefix counts the cations.
LOOSE_NAMES = frozenset(
    [(cation, "phosphate") for cation in ("NH4", "Na", "K", "Ca", "Mg", "Zr")]
    + [(cation, anion) for cation in ("Ga", "In") for anion in ("sulfide", "selenide", "telluride")]
    + [(cation, anion) for cation in ("Bi", "La") for anion in ("molybdate", "tungstate")]
    + [(cation, "orthosilicate") for cation, charges in CHARGES.items() if 3 in charges]
    + [("Bi", "tellurite"), ("Bi", "selenite"), ("Al", "metasilicate")]
    + [("Bi", "chromate"), ("La", "chromate"), ("Zr", "carbonate"), ("Al", "carbonate")]
    + [("NH4", "molybdate"), ("NH4", "tungstate"), ("NH4", "citrate"), ("Na", "citrate")]
)

COUNTS = {
    word: count
    for count, word in enumerate(
        ("mono", "di", "tri", "tetra", "penta", "hexa", "hepta", "octa", "nona", "deca"), start=1
    )
}
HYDRATES = {word: str(count) for word, count in COUNTS.items()} | {
    "": "x",
    "hemi": "0.5",
    "sesqui": "1.5",
    "hemipenta": "2.5",
    "ennea": "9",
    "undeca": "11",
    "dodeca": "12",
    "trideca": "13",
    "tetradeca": "14",
    "pentadeca": "15",
    "hexadeca": "16",
    "octadeca": "18",
}
ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "vi": 6, "vii": 7, "viii": 8}


# Names that follow no rule, written without spaces or hyphens.
TRIVIAL_NAMES = {
    name: formula
    for formula, names in {
        "H2O": "water diwater",
        "O3": "ozone",
        "NH3": "ammonia",
        "N2H4": "hydrazine",
        "C": "graphite carbonblack acetyleneblack diamond",
        "SiO2": "silica silicagel quartz cristobalite",
        "Al2O3": "alumina corundum",
        "TiO2": "titania anatase rutile brookite",
        "ZrO2": "zirconia",
        "HfO2": "hafnia",
        "ThO2": "thoria",
        "CeO2": "ceria",
        "Y2O3": "yttria",
        "Sc2O3": "scandia",
        "La2O3": "lanthana",
        "Sm2O3": "samaria",
        "Gd2O3": "gadolinia",
        "Er2O3": "erbia",
        "Yb2O3": "ytterbia",
        "Cr2O3": "chromia",
        "MgO": "magnesia",
        "CaO": "quicklime",
        "PbO": "litharge massicot",
        "Pb3O4": "minium redlead leadtetroxide",
        "Fe2O3": "hematite haematite maghemite",
        "Fe3O4": "magnetite",
        "FeOOH": "goethite",
        "AlOOH": "boehmite",
        "Al(OH)3": "gibbsite",
        "CaCO3": "calcite aragonite",
        "Na2CO3": "sodaash",
        "FeS2": "irondisulfide pyrite",
        "BaTiO3": "bariumtitanate",
        "SrTiO3": "strontiumtitanate",
        "CaHPO4": "dicalciumphosphate",
        "NH4VO3": "ammoniumvanadate",
        "(NH4)2Ce(NO3)6": "cericammoniumnitrate ammoniumceriumnitrate ceriumammoniumnitrate"
        " ammoniumcerium(iv)nitrate cerium(iv)ammoniumnitrate",
        "H3BO3": "boricacid orthoboricacid",
        "H3PO4": "phosphoricacid phosphoric(v)acid orthophosphoricacid",
        "HNO3": "nitricacid nitric(v)acid",
        "H2SO4": "sulfuricacid sulfuric(vi)acid",
        "HCl": "hydrochloricacid",
        "HF": "hydrofluoricacid",
        "H2WO4": "tungsticacid",
        "HCOOH": "formicacid",
        "CH3COOH": "aceticacid",
        "H2C2O4": "oxalicacid",
        "C4H6O6": "tartaricacid",
        "C6H8O7": "citricacid",
        "C17H35COOH": "stearicacid",
        "C17H33COOH": "oleicacid",
        "C6H8O6": "ascorbicacid",
        "C10H16N2O8": "ethylenediaminetetraaceticacid",
        "CO(NH2)2": "urea",
        "CS(NH2)2": "thiourea",
        "NH2CH2COOH": "glycine",
        "C3H6N6": "melamine",
        "C6H12O6": "glucose",
        "C12H22O11": "sucrose",
        "C2H4(OH)2": "ethyleneglycol",
        "C3H5(OH)3": "glycerol glycerin",
        "CH3OC2H4OH": "2methoxyethanol",
        "CH3COCH3": "acetone",
        "C5H8O2": "acetylacetone",
        "Si(OC2H5)4": "tetraethylorthosilicate tetraethoxysilane tetraethylsilicate",
        "Si(OCH3)4": "tetramethylorthosilicate tetramethoxysilane",
        "Ti(OC4H9)4": "tetrabutyltitanate tetranbutyltitanate tetrabutylorthotitanate",
        "Ti(OC3H7)4": "tetraisopropyltitanate tetraisopropylorthotitanate",
        "PO(OC2H5)3": "triethylphosphate",
        "H2": "dihydrogen",
        "N2": "dinitrogen",
        "O2": "dioxygen",
        "Cl2": "dichlorine",
        "N2O": "nitrousoxide dinitrogenoxide",
        "NO": "nitricoxide nitrogenmonoxide",
        "NO2": "nitrogendioxide",
        "H2O2": "hydrogenperoxide",
        "NH2OH": "hydroxylamine",
        "SiH4": "silane",
        "PH3": "phosphine",
        "B2H6": "diborane",
        "SOCl2": "thionylchloride",
        "POCl3": "phosphorylchloride",
        "KO2": "potassiumsuperoxide",
        "P4S3": "phosphorussesquisulfide phosphoroussesquisulfide",
        "Sb2O4": "antimonytetroxide",
        "Na3AlF6": "cryolite sodiumaluminiumfluoride",
        "CaMg(CO3)2": "dolomite calciummagnesiumcarbonate",
        "LiAlH4": "lithiumaluminiumhydride lithiumtetrahydroaluminate",
        "NaAlH4": "sodiumaluminiumhydride",
        "LiNbO3": "lithiumniobate",
        "KNbO3": "potassiumniobate",
        "NaNbO3": "sodiumniobate",
        "LiTaO3": "lithiumtantalate",
        "KTaO3": "potassiumtantalate",
        "NaTaO3": "sodiumtantalate",
        "CaTiO3": "calciumtitanate",
        "PbTiO3": "leadtitanate lead(ii)titanate",
        "BaZrO3": "bariumzirconate",
        "SrZrO3": "strontiumzirconate",
        "CaZrO3": "calciumzirconate",
        "PbZrO3": "leadzirconate",
        "LaAlO3": "lanthanumaluminate",
        "LiAlO2": "lithiumaluminate",
        "NaAlO2": "sodiumaluminate",
        "MgAl2O4": "magnesiumaluminate",
        "NaBiO3": "sodiumbismuthate",
        "ZrSiO4": "zircon zirconiumsilicate",
        "BiVO4": "bismuthvanadate",
        "LiCoO2": "lithiumcobaltoxide lithiumcobalt(iii)oxide lithiumcobaltate",
        "LiFePO4": "lithiumironphosphate",
        "KTiOPO4": "potassiumtitanylphosphate",
        "HClO4": "perchloricacid chloric(vii)acid",
        "HBr": "hydrobromicacid",
        "HI": "hydroiodicacid hydriodicacid",
        "HIO3": "iodicacid iodic(v)acid",
        "H3PO3": "phosphorousacid",
        "H3PO2": "hypophosphorousacid",
        "H2SeO3": "selenousacid seleniousacid",
        "H2SeO4": "selenicacid",
        "H6TeO6": "telluricacid",
        "NH2SO3H": "sulfamicacid",
        "H2PtCl6": "chloroplatinicacid hexachloroplatinicacid",
        "HAuCl4": "chloroauricacid tetrachloroauricacid",
        "C2H5COOH": "propionicacid",
        "C3H6O3": "lacticacid",
        "C4H6O5": "malicacid",
        "C6H5COOH": "benzoicacid",
        "C2H3COOH": "acrylicacid",
        "CF3COOH": "trifluoroaceticacid",
        "C4H8O": "tetrahydrofuran",
        "C4H8O2": "dioxane 1,4dioxane",
        "C3H7NO": "dimethylformamide n,ndimethylformamide",
        "C2H6OS": "dimethylsulfoxide",
        "C5H9NO": "nmethylpyrrolidone nmethyl2pyrrolidone "
        "1methyl2pyrrolidinone nmethyl2pyrrolidinone",
        "CH3CN": "acetonitrile",
        "HCONH2": "formamide",
        "HCHO": "formaldehyde",
        "(C2H5)2O": "diethylether",
        "CH3COOC2H5": "ethylacetate",
        "CH2Cl2": "dichloromethane methylenechloride",
        "CHCl3": "chloroform trichloromethane",
        "C6H6": "benzene",
        "C6H5CH3": "toluene",
        "C8H10": "xylene oxylene mxylene pxylene",
        "C6H5Cl": "chlorobenzene",
        "C6H12": "cyclohexane",
        "C5H5N": "pyridine",
        "C2H2": "acetylene",
        "C2H4": "ethylene",
        "C4H10O3": "diethyleneglycol",
        "C3H6(OH)2": "propyleneglycol",
        "C6H5CH2OH": "benzylalcohol",
        "C2H5OC2H4OH": "2ethoxyethanol",
        "C4H10O2": "dimethoxyethane 1,2dimethoxyethane",
        "C18H36": "octadecene 1octadecene",
        "C6H12N4": "hexamethylenetetramine hexamine urotropine",
        "CH3CSNH2": "thioacetamide",
        "C2H4N4": "dicyandiamide",
        "C2H8N2": "ethylenediamine",
        "C18H35NH2": "oleylamine",
        "HOC2H4NH2": "ethanolamine monoethanolamine",
        "(HOC2H4)2NH": "diethanolamine",
        "(HOC2H4)3N": "triethanolamine",
        "CH4N2": "formamidine",
        "CH5N3": "guanidine",
        "Fe(C5H5)2": "ferrocene",
    }.items()
    for name in names.split()
}
