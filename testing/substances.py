"""Strategies for formulas, their spellings, and precursor sets."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from fractions import Fraction
from math import gcd
from typing import NamedTuple

from hypothesis import strategies as st

from ..chemistry.elements import NAMES
from ..chemistry.formula import Amount, Formula, is_mistakable, spell_amount, spell_in_full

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


# What is sold under these names is a basic salt, so they are refused.
_LOOSE_NAMES = {"aluminium carbonate", "zirconium carbonate"}
_NAMES = {
    salt.formula: salt.name
    for salts in SALTS.values()
    for salt in salts
    if salt.name not in _LOOSE_NAMES
}
_SUBSCRIPT = re.compile(r"(?<=[A-Za-z)\]}])[\d./]+")
# The period of O3.5NH3 may as well join five molecules on, so such an amount is written 7/2.
_DECIMAL_OR_DOT = re.compile(r"(?<![\d.])[1-9]\d*\.\d*[1-9](?=[^.]*[CHO](?![a-z]))")
_SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_CYRILLIC = str.maketrans("OHCK", "ОНСК")
_DOTS = ("·", "⋅", "•", "*", " · ")
_LABELS = ("{}", "α-{}", "{}(s)", "{} (99.9%)", "nano-{}", "{} powder", " {} ")


def _subscripts(template: str, text: str) -> str:
    return _SUBSCRIPT.sub(lambda match: template % match[0], text)


def _latex(text: str) -> str:
    escaped = text.replace("{", "\\{").replace("}", "\\}")
    return "$\\mathrm{" + _subscripts("_{%s}", escaped).replace("·", "\\cdot ") + "}$"


_MARKUPS: tuple[Callable[[str], str], ...] = (
    str,
    lambda text: _SUBSCRIPT.sub(lambda match: match[0].translate(_SUBSCRIPT_DIGITS), text),
    lambda text: _subscripts("<sub>%s</sub>", text),
    lambda text: text.translate(_FULL_WIDTH),
    lambda text: text.translate(_CYRILLIC),
    "**{}**".format,
    _latex,
    lambda text: "\\ce{" + text.replace("{", "\\{").replace("}", "\\}").replace("·", "*") + "}",
)


def spellings(formula: Formula) -> st.SearchStrategy[str]:
    """Texts that mean `formula`: regrouped, as a hydrate, in markup, labelled, or by name."""
    written = _dressed(formula)
    return written | st.just(_NAMES[formula]) if formula in _NAMES else written


@st.composite
def _dressed(draw: st.DrawFn, formula: Formula) -> str:
    amounts = dict(formula.elements)
    most_water = _room(amounts, WATER) if amounts.keys() - WATER.keys() else 0
    halves = draw(st.integers(0, min(24, 2 * most_water)))
    water = Fraction(halves, 2)
    text = draw(_grouped(_less(amounts, WATER, water)))
    text = _DECIMAL_OR_DOT.sub(lambda amount: str(Fraction(amount[0])), text)
    if formula.unknown_water:
        text += "·" + draw(st.sampled_from("xn")) + "H2O"
    if water:
        # Beside a decimal amount, a period could be read in two ways.
        dot = draw(st.sampled_from("·" if "." in text or halves % 2 else "·."))
        text += f"{dot}{_amount(water)}H2O"
        if dot == ".":
            return draw(st.sampled_from(_LABELS)).format(text)
    text = draw(st.sampled_from(_MARKUPS))(text)
    if "·" in text:
        text = text.replace("·", draw(st.sampled_from(_DOTS)))
    return draw(st.sampled_from(_LABELS)).format(text)


@st.composite
def _grouped(draw: st.DrawFn, amounts: Mapping[str, Amount]) -> str:
    """The elements in any order, some gathered into ions or into brackets of any kind."""
    ions = []
    for ion, elements in GROUPS.items():
        times = _room(amounts, elements)
        if times and amounts.keys() - elements.keys() and draw(st.booleans()):
            amounts = _less(amounts, elements, times)
            short = "OAc" if ion == "CH3COO" and draw(st.booleans()) else ion
            ions.append(f"({short}){_amount(times)}")
    # After another element, Ac means acetate.
    order = sorted(draw(st.permutations(list(amounts))), key=lambda symbol: symbol != "Ac")
    text = _bracketed(draw, {symbol: amounts[symbol] for symbol in order})
    if is_mistakable(text + "".join(ions)) or is_mistakable(text + "·"):
        # PVC and SIO2 are refused as slips, unless every 1 is written out.
        text = spell_in_full({symbol: amounts[symbol] for symbol in order})
    return text + "".join(ions)


def _bracketed(draw: st.DrawFn, amounts: Mapping[str, Amount]) -> str:
    symbols = list(amounts)
    cut = len(symbols) - draw(st.integers(0, len(symbols) - 1))
    if symbols[cut:] in (["I"], ["V"]):
        cut += 1  # Alone in brackets, it would be an oxidation state.
    text = "".join(symbol + _amount(amounts[symbol]) for symbol in symbols[:cut])
    if inner := symbols[cut:]:
        times = gcd(*(amounts[s].numerator if amounts[s].denominator == 1 else 1 for s in inner))
        opener, closer = draw(st.sampled_from([("(", ")"), ("[", "]"), ("{", "}")]))
        shares = {symbol: Fraction(amounts[symbol], times) for symbol in inner}
        text += f"{opener}{_bracketed(draw, shares)}{closer}{_amount(times)}"
    return text


def _amount(amount: Amount) -> str:
    return "" if amount == 1 else spell_amount(amount)


def _room(amounts: Mapping[str, Amount], part: Mapping[str, int]) -> int:
    """How many whole times `part` fits."""
    return min(amounts.get(symbol, 0) // amount for symbol, amount in part.items())


def _less(
    amounts: Mapping[str, Amount], part: Mapping[str, int], times: Amount
) -> dict[str, Amount]:
    left = {symbol: amount - times * part.get(symbol, 0) for symbol, amount in amounts.items()}
    return {symbol: amount for symbol, amount in left.items() if amount}
