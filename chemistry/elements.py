"""Element symbols, names and families, kept here so that reading a formula loads no library."""

import re
from functools import cache

_TABLE = """
H hydrogen He helium Li lithium Be beryllium B boron C carbon N nitrogen O oxygen F fluorine
Ne neon Na sodium Mg magnesium Al aluminium Si silicon P phosphorus S sulfur Cl chlorine Ar argon
K potassium Ca calcium Sc scandium Ti titanium V vanadium Cr chromium Mn manganese Fe iron
Co cobalt Ni nickel Cu copper Zn zinc Ga gallium Ge germanium As arsenic Se selenium Br bromine
Kr krypton Rb rubidium Sr strontium Y yttrium Zr zirconium Nb niobium Mo molybdenum Tc technetium
Ru ruthenium Rh rhodium Pd palladium Ag silver Cd cadmium In indium Sn tin Sb antimony
Te tellurium I iodine Xe xenon Cs caesium Ba barium La lanthanum Ce cerium Pr praseodymium
Nd neodymium Pm promethium Sm samarium Eu europium Gd gadolinium Tb terbium Dy dysprosium
Ho holmium Er erbium Tm thulium Yb ytterbium Lu lutetium Hf hafnium Ta tantalum W tungsten
Re rhenium Os osmium Ir iridium Pt platinum Au gold Hg mercury Tl thallium Pb lead Bi bismuth
Po polonium At astatine Rn radon Fr francium Ra radium Ac actinium Th thorium Pa protactinium
U uranium Np neptunium Pu plutonium Am americium Cm curium Bk berkelium Cf californium
Es einsteinium Fm fermium Md mendelevium No nobelium Lr lawrencium Rf rutherfordium Db dubnium
Sg seaborgium Bh bohrium Hs hassium Mt meitnerium Ds darmstadtium Rg roentgenium Cn copernicium
Nh nihonium Fl flerovium Mc moscovium Lv livermorium Ts tennessine Og oganesson
"""
_WORDS = _TABLE.split()

# Symbol to English name, in order of atomic number.
NAMES = dict(zip(_WORDS[::2], _WORDS[1::2], strict=True))
SYMBOLS = frozenset(NAMES)
HALOGENS = frozenset({"F", "Cl", "Br", "I"})
NONMETALS = HALOGENS | {"H", "C", "N", "O", "P", "S", "Se"}
ALKALI_METALS = frozenset({"Li", "Na", "K", "Rb", "Cs"})
RARE_EARTHS = frozenset(
    {"Sc", "Y", "La", "Ce", "Pr", "Nd", "Pm", "Sm", "Eu", "Gd", "Tb", "Dy", "Ho", "Er", "Tm"}
    | {"Yb", "Lu"}
)
# Zn and Cd keep one state, like main-group metals; the early actinides vary like the d block.
TRANSITION_METALS = frozenset(
    {"Ti", "V", "Cr", "Mn", "Fe", "Co", "Ni", "Cu", "Zr", "Nb", "Mo", "Tc", "Ru", "Rh", "Pd", "Ag"}
    | {"Hf", "Ta", "W", "Re", "Os", "Ir", "Pt", "Au", "Hg", "Th", "Pa", "U", "Np", "Pu", "Am"}
)

# A symbol, and the whole number after it if there is one.
COUNTED_SYMBOL = re.compile(r"([A-Z][a-z]?)(\d*)")


@cache  # bounded: elements
def atomic_mass(symbol: str) -> float:
    from pymatgen.core.periodic_table import Element

    return float(Element(symbol).atomic_mass)
