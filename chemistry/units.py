"""The formula unit: one set of amounts for a substance that is written in several multiples."""

from collections.abc import Mapping
from fractions import Fraction
from math import gcd

from .elements import NAMES, NONMETALS

Amount = int | Fraction
Amounts = Mapping[str, Amount]

_ORDER = list(NAMES)
_ODD_ELECTRONS = frozenset(_ORDER[::2])
# These bond to themselves, so a multiple is another molecule: C2H2 and C6H6, SiH2 and Si5H10.
_CHAIN_FORMERS = NONMETALS | {"B", "Si", "Ge"}
# The d and f blocks, whose salts may hold unpaired electrons.
_OPEN_SHELLS = frozenset(_ORDER[21:29] + _ORDER[39:47] + _ORDER[57:80] + _ORDER[89:])


def _pairs(**amounts: int) -> frozenset[tuple[str, Amount]]:
    return frozenset(amounts.items())


# Molecules that are also written as their formula unit. Reducing every molecule instead would
# merge acetic acid with glucose, and O3 with O2.
_MULTIPLES: dict[frozenset[tuple[str, Amount]], Amounts] = {
    _pairs(S=8): {"S": 1},
    _pairs(Se=8): {"Se": 1},
    _pairs(P=4): {"P": 1},
    _pairs(As=4): {"As": 1},
    _pairs(P=4, O=10): {"P": 2, "O": 5},
    _pairs(P=4, O=6): {"P": 2, "O": 3},
    _pairs(P=4, S=10): {"P": 2, "S": 5},
    _pairs(As=2, S=2): {"As": 1, "S": 1},
    _pairs(Sb=2, O=4): {"Sb": 1, "O": 2},
}
# Ceramists write oxides per cation: LiO0.5, BiO1.5, NbO2.5.
_MULTIPLES.update(
    (frozenset({(symbol, 1), ("O", Fraction(oxygen, 2))}), {symbol: 2, "O": oxygen})
    for oxygen, symbols in (
        (1, "Li Na K Rb Cs Ag Tl Cu"),
        (3, "B Al Ga In Sc Y La Ce Pr Nd Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Bi Sb As"),
        (3, "Ti V Cr Mn Fe Co Ni Rh Tl"),
        (5, "P V Nb Ta Sb As"),
    )
    for symbol in symbols.split()
)


def exact(amount: Amount) -> Amount:
    """The amount as an `int` when it is whole."""
    return amount.numerator if amount.denominator == 1 else amount


def scaled(amounts: Amounts, factor: Amount) -> Amounts:
    return {symbol: exact(amount * factor) for symbol, amount in amounts.items()}


def unit_of(amounts: Amounts) -> Amounts:
    """VO2's amounts for V2O4, and CaSO4·0.5H2O's for 2CaSO4·H2O."""
    metals = len(amounts.keys() - _CHAIN_FORMERS)
    if "H" in amounts and metals <= 1 and _has_half_a_molecule(amounts, metals):
        amounts = scaled(amounts, 2)
    is_salt = (metals == 1 and len(amounts) > 1) or (metals and "H" in amounts and "O" in amounts)
    if is_salt and (units := _salt_units(amounts)) > 1:
        amounts = scaled(amounts, Fraction(1, units))
    return _MULTIPLES.get(frozenset(amounts.items()), amounts) if len(amounts) <= 2 else amounts


def _has_half_a_molecule(amounts: Amounts, metals: int) -> bool:
    """As in H3PO4·0.5H2O. A salt's water is left a fraction, so all its hydrates share a unit."""
    halves = {symbol for symbol, amount in amounts.items() if amount.denominator != 1}
    if any(amounts[symbol].denominator != 2 for symbol in halves):
        return False
    return bool(halves - {"H", "O"} if metals else halves)


def _salt_units(amounts: Amounts) -> int:
    """How many whole units of the salt there are, whatever its water."""
    # Water cancels out of this.
    oxide_charge = 2 * amounts.get("O", 0) - amounts.get("H", 0)
    core = {symbol: amount for symbol, amount in amounts.items() if symbol not in ("H", "O")}
    if any(amount.denominator != 1 for amount in (oxide_charge, *core.values())):
        return 1
    units = gcd(int(oxide_charge), *map(int, core.values()))
    if units % 2:
        return units
    if oxide_charge // units % 2:
        # Half of La2O3·3H2O is a hydroxide, and half of Ca2P2O7·H2O an acid salt.
        is_whole = "C" in core
    else:
        # Half of Na2O2 or of K2C2O4 is a radical.
        odd = sum(amount for symbol, amount in core.items() if symbol in _ODD_ELECTRONS)
        is_whole = odd // units % 2 == 0 or not _OPEN_SHELLS.isdisjoint(core)
    return units if is_whole else units // 2
