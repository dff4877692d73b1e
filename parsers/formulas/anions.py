"""Anions named with a numeral or by their ligands, and the double salts that anions form."""

import re

from .vocabulary import ANIONS, COUNTS, ROMAN, Ion

# In Stock's names the numeral picks the ion: sulfate(IV) is sulfite.
_BY_NUMERAL = {
    ("sulfate", 4): ANIONS["sulfite"],
    ("hydrogensulfate", 4): ANIONS["hydrogensulfite"],
    ("selenate", 4): ANIONS["selenite"],
    ("tellurate", 4): ANIONS["tellurite"],
    ("nitrate", 3): ANIONS["nitrite"],
    ("chlorate", 1): ANIONS["hypochlorite"],
    ("chlorate", 3): ANIONS["chlorite"],
    ("chlorate", 7): ANIONS["perchlorate"],
    ("iodate", 7): ANIONS["periodate"],
    ("rhenate", 7): ANIONS["perrhenate"],
    ("manganate", 7): ANIONS["permanganate"],
    ("manganate", 6): Ion("MnO4", 2),
    ("ferrate", 6): Ion("FeO4", 2),
    ("thiosulfate", 6): ANIONS["thiosulfate"],
    ("peroxodisulfate", 6): ANIONS["persulfate"],
}
_OXYANION = re.compile(r"(?:H(\d?))?[A-Z][a-z]?(\d*)O(\d*)")

_LIGANDS = {"fluoro": "F", "chloro": "Cl", "bromo": "Br", "iodo": "I", "cyano": "(CN)"}
# The central atom, and the state that it has with so many ligands if no numeral says.
_CENTRES: dict[str, tuple[str, dict[int, int]]] = {
    "borate": ("B", {4: 3}),
    "aluminate": ("Al", {4: 3, 6: 3}),
    "silicate": ("Si", {6: 4}),
    "germanate": ("Ge", {6: 4}),
    "stannate": ("Sn", {6: 4}),
    "titanate": ("Ti", {6: 4}),
    "zirconate": ("Zr", {6: 4}),
    "phosphate": ("P", {6: 5}),
    "arsenate": ("As", {6: 5}),
    "antimonate": ("Sb", {6: 5}),
    "niobate": ("Nb", {7: 5}),
    "tantalate": ("Ta", {7: 5}),
    "aurate": ("Au", {2: 1, 4: 3}),
    "palladate": ("Pd", {4: 2, 6: 4}),
    "platinate": ("Pt", {4: 2, 6: 4}),
    "nickelate": ("Ni", {4: 2}),
    "iridate": ("Ir", {}),
    "ferrate": ("Fe", {}),
    "cobaltate": ("Co", {}),
}
_COMPLEX = f"(?:{'|'.join(COUNTS)})(?:{'|'.join(_LIGANDS)})(?:{'|'.join(_CENTRES)})"
_COMPLEX_PARTS = re.compile(_COMPLEX.replace("?:", ""))
_WORDS = sorted({*ANIONS, *(word for word, _ in _BY_NUMERAL)}, key=lambda w: (-len(w), w))
ANION_WORD = f"{_COMPLEX}|{'|'.join(_WORDS)}"

_SMALL_CATIONS = ("Li", "Na", "K", "NH4")
_LARGE_CATIONS = ("K", "Rb", "Cs", "NH4")
_PEROVSKITE_CATIONS = ("Cs", "CH3NH3", "CH(NH2)2")


def read_anion(word: str, numeral: str | None) -> Ion | None:
    """None if the numeral can't be the anion's, or if the word needs one."""
    state = ROMAN.get(numeral or "")
    if numeral and not state:
        return None
    if parts := _COMPLEX_PARTS.fullmatch(word):
        ligands, (centre, usual) = COUNTS[parts[1]], _CENTRES[parts[3]]
        state = state or usual.get(ligands)
        formula = f"{centre}{_LIGANDS[parts[2]]}{ligands}"
        return Ion(formula, ligands - state) if state and ligands > state else None
    anion = ANIONS.get(word)
    if not state:
        return anion
    if anion and (atoms := _OXYANION.fullmatch(anion.formula)):
        hydrogen, centres, oxygen = (0 if n is None else int(n or 1) for n in atoms.groups())
        if state * centres == 2 * oxygen - hydrogen - anion.charge:
            return anion
    return _BY_NUMERAL.get((word, state))


def double_salt_counts(
    single: str, other: str, charge: int, anion: str, water: str | None
) -> tuple[int, int] | None:
    """How many singly charged cations, and anions, go with one of the other cation."""
    if charge == 1:
        return (1, 1) if anion in ("C4H4O6", "CO3", "HPO4") else None
    if anion == "SO4" and charge == 3:  # alums
        return 1, 2
    if anion == "SO4" and charge == 2 and single in _LARGE_CATIONS:  # Tutton's salts
        return (2, 2) if single == "NH4" or water == "6" else None
    if (single, other, charge, anion) == ("NH4", "Ce", 4, "SO4"):
        return 4, 4
    if anion == "PO4" and charge == 2 and single in _SMALL_CATIONS and "O" not in other:
        return 1, 1
    if anion == "C2O4" and charge == 3 and other in ("Fe", "Cr", "Al"):
        return 3, 3
    if anion in ("Cl", "Br", "I") and charge == 2 and other in ("Pb", "Sn"):
        return (1, 3) if single in _PEROVSKITE_CATIONS else None
    return None
