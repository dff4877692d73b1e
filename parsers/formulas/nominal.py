"""Respells targets as substitution series write them. In a precursor these would be slips."""

import re

_ABSENT_ELEMENT = re.compile(r"[A-Z][a-z]?0\.0+(?!\d)")
_BARE_DECIMAL = re.compile(r"(?<=[A-Z][a-z])(?<!Cl|Br)\.(?=\d)")


def respell_nominal(text: str) -> str:
    """`Zn1.0Mg0.0O` becomes `Zn1.0O`, and `BaCo.1Bi.9O3` becomes `BaCo0.1Bi0.9O3`."""
    with_zeros, count = _BARE_DECIMAL.subn("0.", text)
    # A substitution has two such amounts. A single period could join an adduct.
    return _ABSENT_ELEMENT.sub("", with_zeros if count > 1 else text)
