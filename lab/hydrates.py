"""The salts whose usual bottle is a hydrate, by a model-written table of suppliers' forms."""

from collections.abc import Mapping
from functools import cache

from ..chemistry.formula import Formula
from ..parsers.formulas.grammar import read_formula

_LIGHT = "La Ce Pr Nd"
_HEAVY = "Y Sm Eu Gd Tb Dy Ho Er Tm Yb Lu"
# Each salt's pattern, and the cations that come with so much water; x where that varies.
_USUAL_WATER = {
    "{}(NO3)2": {"6": "Mg Co Ni Zn UO2", "4": "Ca Mn Cd", "3": "Cu", "1": "Hg", "x": "ZrO HfO Pd"},
    "{}(NO3)3": {"9": "Al Cr Fe", "6": f"{_LIGHT} Y Sm Gd", "5": "Bi"}
    | {"x": "Sc Ga In Rh Eu Tb Dy Ho Er Tm Yb Lu"},
    "{}(NO3)4": {"5": "Zr", "x": "Th"},
    "{}Cl2": {"6": "Mg Sr Co Ni", "4": "Mn Fe", "2": "Ca Ba Cu Sn", "2.5": "Cd", "8": "ZrO HfO"},
    "{}Cl3": {"7": "La Ce", "6": f"Al Cr Fe Sc Pr Nd {_HEAVY}", "4": "In", "x": "Ru Rh Ir"},
    "{}Cl4": {"5": "Sn"},
    "{}Br2": {"6": "Mg Sr", "4": "Mn Cd", "2": "Ba", "x": "Ca Co Ni"},
    "{}(ClO4)2": {"6": "Mn Co Ni Cu Zn", "4": "Ca", "3": "Pb"},
    "{}CH3COO": {"2": "Li", "3": "Na"},
    "{}(CH3COO)2": {"4": "Mg Mn Co Ni", "3": "Pb", "2": "Zn Cd UO2", "1": "Ca Cu", "0.5": "Sr"},
    "{}(CH3COO)3": {"2": "Mn", "x": f"Sc {_LIGHT} {_HEAVY}"},
    "{}(C5H7O2)2": {"x": "Mg Ca Sr Ba Zn"},
    "{}(C5H7O2)3": {"x": f"{_LIGHT} {_HEAVY}"},
    "{}SO4": {"7": "Mg Fe Co Zn", "6": "Ni", "5": "Cu", "4": "Be", "2": "Ca", "1": "Mn"}
    | {"x": "Cd VO TiO"},
    "{}2(SO4)3": {"18": "Al", "8": f"Pr Nd {_HEAVY}", "x": "Cr Fe Ga In La Ce"},
    "{}(SO4)2": {"12": "KAl NH4Al NH4Fe KCr", "6": "(NH4)2Fe (NH4)2Ni (NH4)2Co", "4": "Zr Ce"},
    "{}C2O4": {"2": "H2 Mg Mn Fe Co Ni Zn", "1": "Ca K2 (NH4)2", "x": "VO"},
    "{}2(C2O4)3": {"6": "Fe", "x": f"{_LIGHT} {_HEAVY}"},
    "{}2(CO3)3": {"x": f"{_LIGHT} {_HEAVY}"},
    "{}(OH)2": {"8": "Sr Ba"},
    "{}OH": {"1": "Li Cs", "x": "Rb"},
    "{}": {
        "1": "C6H8O7 N2H4 NaH2PO2 Ca(H2PO4)2 (NH4)2TiO(C2O4)2 Li2SO4",
        "2": "Na2MoO4 Na2WO4 Na3C6H5O7 NaH2PO4 Na2Cr2O7 CaHPO4 FePO4 K2TiO(C2O4)2 NaAuCl4",
        "3": "HAuCl4 K4Fe(CN)6 Na2SnO3 K2SnO3 K3Fe(C2O4)3 (NH4)3Fe(C2O4)3",
        "4": "(NH4)6Mo7O24 KNaC4H4O6 Zn3(PO4)2",
        "5": "Na2S2O3",
        "6": "H2PtCl6",
        "9": "Na2S Na2SiO3",
        "10": "Na2B4O7 Na4P2O7 Na4Fe(CN)6",
        "12": "Na3PO4 Na2HPO4",
        "x": "NH4NbO(C2O4)2 (NH4)10H2W12O42 (NH4)10W12O41 (NH4)6H2W12O40 H3PW12O40 H3PMo12O40",
    },
}


def usual_hydrate(formula: Formula) -> str | None:
    """How the hydrate is written, if the formula is such a salt without its water."""
    return None if formula.water else _hydrates().get(formula)


@cache
def _hydrates() -> Mapping[Formula, str]:
    return {
        read_formula(salt): f"{salt}·{'' if water == '1' else water}H2O"
        for pattern, waters in _USUAL_WATER.items()
        for water, cations in waters.items()
        for salt in map(pattern.format, cations.split())
    }
