"""Keys that tell how closely two different precursors are related."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from math import gcd, lcm
from typing import NamedTuple

from ..parsers.formula import _MULTIPLES, Amount, Formula
from .foreign import VOLATILE_ELEMENTS


class Kinship(NamedTuple):
    """Each key is equal for the precursors named beside it, however they are spelled."""

    # Multiples of one composition: BaTiO3 and Ba2Ti2O6.
    proportions: Hashable
    # A difference of water only: LiOH and LiOH·H2O.
    dry: Hashable
    # Both at once: LiOH and Li2O.
    dry_proportions: Hashable
    # Sources of the same non-volatile elements: LiOH and Li2CO3. Empty for gases and fuels.
    supplies: frozenset[str]
    is_element: bool


@lru_cache(maxsize=4096)
def kinship(formula: Formula) -> Kinship:
    pairs = frozenset(formula.elements.items())
    amounts = dict(_MULTIPLES.get(pairs, pairs))
    # Taking out all hydrogen as water may leave negative oxygen, which is fine for a key.
    dry = {symbol: 2 * amount for symbol, amount in amounts.items() if symbol != "H"}
    dry["O"] = dry.get("O", 0) - amounts.get("H", 0)
    return Kinship(
        proportions=_reduced(amounts),
        dry=tuple(sorted((symbol, n.numerator, n.denominator) for symbol, n in dry.items())),
        dry_proportions=_reduced(dry),
        supplies=frozenset(amounts) - VOLATILE_ELEMENTS,
        is_element=len(amounts) == 1,
    )


def _reduced(amounts: Mapping[str, Amount]) -> Hashable:
    scale = lcm(*(amount.denominator for amount in amounts.values()))
    whole = {s: amount.numerator * (scale // amount.denominator) for s, amount in amounts.items()}
    divisor = gcd(*whole.values()) or 1
    return tuple(sorted((symbol, amount // divisor) for symbol, amount in whole.items()))
