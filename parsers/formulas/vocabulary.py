"""The words that chemical names are built from."""

from typing import NamedTuple

from ...chemistry.elements import NAMES


class Ion(NamedTuple):
    formula: str
    charge: int


def _by_symbol(*rows: tuple[tuple[int, ...], str]) -> dict[str, tuple[int, ...]]:
    return {symbol: charges for charges, symbols in rows for symbol in symbols.split()}


ELEMENT_WORDS = {name: symbol for symbol, name in NAMES.items()} | {
    "aluminum": "Al",
    "cesium": "Cs",
    "phosphorous": "P",
}
DIATOMIC = frozenset({"H", "N", "O", "F", "Cl", "Br", "I"})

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

STRONG_BASES = frozenset({"Li", "Na", "K", "Rb", "Cs", "Ca", "Sr", "Ba"})

ALKOXIDES = {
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
        (4, "Ti Si Ge", " ".join(ALKOXIDES)),
        (4, "Si", "nitride"),
        (5, "Nb", " ".join(ALKOXIDES)),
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
HYDRATE_NAMES = {("ammoniummolybdate", "4"): "(NH4)6Mo7O24", ("sodiumcitrate", "2"): "Na3C6H5O7"}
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
    "boric": Ion("B", 3),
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
} | {word: Ion(formula, 1) for word, formula in ALKOXIDES.items()}
ANIONS = COUNTABLE_ANIONS | {
    "peroxide": Ion("O2", 2),
    "carbonate": Ion("CO3", 2),
    "bicarbonate": Ion("HCO3", 1),
    "hydrogencarbonate": Ion("HCO3", 1),
    "nitrite": Ion("NO2", 1),
    "sulfate": Ion("SO4", 2),
    "hydrogensulfate": Ion("HSO4", 1),
    "sulfite": Ion("SO3", 2),
    "thiosulfate": Ion("S2O3", 2),
    "phosphate": Ion("PO4", 3),
    "orthophosphate": Ion("PO4", 3),
    "hydrogenphosphate": Ion("HPO4", 2),
    "monohydrogenphosphate": Ion("HPO4", 2),
    "hydrogenorthophosphate": Ion("HPO4", 2),
    "phosphatedibasic": Ion("HPO4", 2),
    "dihydrogenphosphate": Ion("H2PO4", 1),
    "dihydrogenorthophosphate": Ion("H2PO4", 1),
    "phosphatemonobasic": Ion("H2PO4", 1),
    "metaphosphate": Ion("PO3", 1),
    "pyrophosphate": Ion("P2O7", 4),
    "chlorate": Ion("ClO3", 1),
    "perchlorate": Ion("ClO4", 1),
    "iodate": Ion("IO3", 1),
    "permanganate": Ion("MnO4", 1),
    "perrhenate": Ion("ReO4", 1),
    "chromate": Ion("CrO4", 2),
    "dichromate": Ion("Cr2O7", 2),
    "molybdate": Ion("MoO4", 2),
    "heptamolybdate": Ion("Mo7O24", 6),
    "paramolybdate": Ion("Mo7O24", 6),
    "tungstate": Ion("WO4", 2),
    "metavanadate": Ion("VO3", 1),
    "orthovanadate": Ion("VO4", 3),
    "metasilicate": Ion("SiO3", 2),
    "metaborate": Ion("BO2", 1),
    "tetraborate": Ion("B4O7", 2),
    "borohydride": Ion("BH4", 1),
    "cyanide": Ion("CN", 1),
    "thiocyanate": Ion("SCN", 1),
    "azide": Ion("N3", 1),
    "formate": Ion("HCOO", 1),
    "oxalate": Ion("C2O4", 2),
    "citrate": Ion("C6H5O7", 3),
    "tartrate": Ion("C4H4O6", 2),
    "stearate": Ion("C18H35O2", 1),
    "trifluoroacetate": Ion("CF3COO", 1),
}
# Names that the trade uses for several salts, unless a prefix counts the cations.
LOOSE_NAMES = frozenset(
    [(cation, "phosphate") for cation in ("NH4", "Na", "K", "Ca", "Mg", "Zr")]
    + [(cation, anion) for cation in ("Ga", "In") for anion in ("sulfide", "selenide", "telluride")]
    + [("B", "hydride")]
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
    "tetradeca": "14",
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
        "SiC": "siliconcarbide",
        "B4C": "boroncarbide",
        "WC": "tungstencarbide",
        "TiN": "titaniumnitride",
        "FeS2": "irondisulfide pyrite",
        "TiC": "titaniumcarbide",
        "BaTiO3": "bariumtitanate",
        "SrTiO3": "strontiumtitanate",
        "CaHPO4": "dicalciumphosphate",
        "ZrOCl2": "zirconiumoxychloride zirconium(iv)oxychloride",
        "ZrO(NO3)2": "zirconiumoxynitrate zirconium(iv)oxynitrate",
        "BiOCl": "bismuthoxychloride",
        "NH4VO3": "ammoniumvanadate",
        "(NH4)2Ce(NO3)6": "cericammoniumnitrate ammoniumceriumnitrate ceriumammoniumnitrate"
        " ammoniumcerium(iv)nitrate cerium(iv)ammoniumnitrate",
        "H3BO3": "boricacid orthoboricacid",
        "H3PO4": "phosphoricacid orthophosphoricacid",
        "HNO3": "nitricacid",
        "H2SO4": "sulfuricacid",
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
        "CH3OH": "methanol",
        "C2H5OH": "ethanol ethylalcohol",
        "C3H7OH": "isopropanol propanol isopropylalcohol",
        "C2H4(OH)2": "ethyleneglycol",
        "C3H5(OH)3": "glycerol",
        "CH3OC2H4OH": "2methoxyethanol",
        "CH3COCH3": "acetone",
        "C5H8O2": "acetylacetone",
        "Si(OC2H5)4": "tetraethylorthosilicate tetraethoxysilane tetraethylsilicate",
        "Si(OCH3)4": "tetramethylorthosilicate tetramethoxysilane",
        "Ti(OC4H9)4": "tetrabutyltitanate tetranbutyltitanate tetrabutylorthotitanate",
        "Ti(OC3H7)4": "tetraisopropyltitanate tetraisopropylorthotitanate",
        "PO(OC2H5)3": "triethylphosphate",
    }.items()
    for name in names.split()
}
