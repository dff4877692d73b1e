"""Refuses a formula that contradicts the oxidation states written in it, such as Fe(III)O."""

import re
from collections import defaultdict

from ...chemistry.charge import can_be_neutral_with
from ...chemistry.elements import NONMETALS, SYMBOLS
from ...chemistry.formula import FormulaError
from .abbreviations import write_out
from .ligand_words import write_out_words
from .reader import read_formula
from .vocabulary import ROMAN

_NUMERAL = r"I{1,3}|IV|VI{0,3}"
_AFTER_SYMBOL = re.compile(rf"([A-Z][a-z]?)(?:\d? ?\(({_NUMERAL})\)(?=.)|(?<=[a-z])(III?|IV)(?=.))")
_AFTER_FORMULA = re.compile(rf"([A-Z][a-z]?)\d*[A-Z][a-z]?\d* ?\(({_NUMERAL})\)$()")
_METALS = SYMBOLS - NONMETALS


def check_stated_charges(labelled: str, plain: str) -> None:
    """`plain` is the text without its labels. If it is no formula, later steps judge it."""
    states = defaultdict(list)
    found = _AFTER_SYMBOL.findall(labelled) or _AFTER_FORMULA.findall(labelled)
    for symbol, bracketed, bare in found:
        states[symbol].append(ROMAN[(bracketed or bare).lower()])
    stated = {
        symbol: (min(each), max(each))
        for symbol, each in states.items()
        # An atom without a numeral may be in any state.
        if symbol in _METALS and len(each) == len(re.findall(f"{symbol}(?![a-z])", plain))
    }
    if not stated or plain == labelled:
        return
    try:
        formula = read_formula(write_out_words(write_out(plain)))
    except FormulaError:
        return
    if not can_be_neutral_with(formula, stated):
        raise FormulaError(f"the oxidation state contradicts the formula {formula}")
