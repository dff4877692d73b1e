"""Generated compositions. They are built by arithmetic, so the reader can be tested on them."""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from math import gcd
from typing import NamedTuple

from hypothesis import strategies as st

from ..chemistry.elements import NAMES
from ..chemistry.formula import Amount, Formula

# Polyatomic ions, by their spelling.
GROUPS: Mapping[str, Mapping[str, int]] = {
    "CH3COO": {"C": 2, "H": 3, "O": 2},
    "C2O4": {"C": 2, "O": 4},
    "NO3": {"N": 1, "O": 3},
    "SO4": {"S": 1, "O": 4},
    "PO4": {"P": 1, "O": 4},
    "CO3": {"C": 1, "O": 3},
    "NH4": {"N": 1, "H": 4},
    "OH": {"O": 1, "H": 1},
}
WATER = {"H": 2, "O": 1}

CATIONS = {
    **dict.fromkeys(("Li", "Na", "K"), 1),
    **dict.fromkeys(("Ba", "Sr", "Ca", "Mg", "Zn"), 2),
    **dict.fromkeys(("La", "Y", "Al", "Ga"), 3),
    **dict.fromkeys(("Zr", "Hf"), 4),
}
_ANIONS = {
    "oxide": ("O", 2),
    "carbonate": ("CO3", 2),
    "nitrate": ("NO3", 1),
    "hydroxide": ("OH", 1),
    "acetate": ("CH3COO", 1),
    "oxalate": ("C2O4", 2),
    "sulfate": ("SO4", 2),
    "chloride": ("Cl", 1),
}
_HYDRATES = {0: "", 1: " monohydrate", 4: " tetrahydrate", 6: " hexahydrate"}
# Those after plutonium are never precursors, and No and Nh are refused as typos of NO and NH.
_SYMBOLS = list(NAMES)[:94]


class Salt(NamedTuple):
    formula: Formula
    text: str
    name: str


def _salt(cation: str, anion: str, water: int) -> Salt:
    group, charge = _ANIONS[anion]
    common = gcd(charge, CATIONS[cation])
    cations, anions = charge // common, CATIONS[cation] // common
    amounts = Counter({cation: cations})
    for part, times in ((GROUPS.get(group, {group: 1}), anions), (WATER, water)):
        amounts += Counter({symbol: amount * times for symbol, amount in part.items()})
    unit = f"({group})" if anions > 1 and group in GROUPS else group
    text = f"{cation}{_count(cations)}{unit}{_count(anions)}"
    hydrate = f"·{_count(water)}H2O" if water else ""
    return Salt(Formula(amounts), text + hydrate, f"{NAMES[cation]} {anion}{_HYDRATES[water]}")


def _count(number: int) -> str:
    return str(number) if number > 1 else ""


# By cation. No two have the same composition.
SALTS = {
    cation: [
        _salt(cation, anion, water)
        for anion in _ANIONS
        for water in (_HYDRATES if anion not in ("oxide", "carbonate") else (0,))
    ]
    for cation in CATIONS
}

_AMOUNTS: st.SearchStrategy[Amount] = st.one_of(
    st.integers(1, 4),
    st.integers(1, 48),
    st.builds(Fraction, st.integers(1, 3000), st.sampled_from((10, 100, 1000))),
    st.builds(Fraction, st.integers(1, 8), st.sampled_from((3, 6, 7))),
)


def formulas() -> st.SearchStrategy[Formula]:
    """Salts and hydrates, elements, and compositions with whole, decimal and fractional amounts."""
    symbols = st.sampled_from(_SYMBOLS)
    mixed = st.dictionaries(st.sampled_from("OHCN") | symbols, _AMOUNTS, min_size=2, max_size=6)
    return st.one_of(
        st.sampled_from([salt.formula for salts in SALTS.values() for salt in salts]),
        symbols.map(lambda symbol: Formula({symbol: 1})),
        mixed.map(Formula),
    )
