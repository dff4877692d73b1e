"""`Formula`: one definite substance, and what makes two of them the same precursor.

They are compared by their formula unit, which all multiples of one substance share.
"""

import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from fractions import Fraction
from math import gcd
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from ..errors import SynreasonError
from .elements import NAMES, NONMETALS, SYMBOLS
from .slips import find_slip, find_typo

if TYPE_CHECKING:
    from pymatgen.core.composition import Composition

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

_HYDRATE_PART = re.compile(r"·[\d./x]*H2O(?=$|·)|\((?:H2O|OH2)\)[\d./]*")
_LEFTOVER = re.compile(
    r"H2[(\[{]?O|OH2|O[(\[{]H[)\]}]2|[(\[{·][\dx./]*HOH(?!\w)"
    r"|^[\d·][^·]*$|^·|·[\d./]*(?:$|·)|[(\[{][\d./·]*[)\]}]|^$"
)
# Besides water, the molecules that a period joins to a formula instead of being a decimal point:
# a solvent always, and one of the others only after an anion.
SOLVENTS = "H2O2|NH3|HCl|HF|HNO3|CH3OH|C2H5OH"
RARER_SOLVENTS = "N2H4|NH2OH|HBr|HI|H2SO4|H3PO4|CCl4|CS2"
# Read as a hydrate, a solvate or a ligand.
_READS_AS_OTHER = re.compile(
    rf"\.\d+H2O$|[1-9]\d*\.\d+(?:{SOLVENTS})$"
    rf"|(?:[FIOHSN]|Cl|Br)[1-9]\d*\.[1-9]\d?(?:[NO]?C[\dHOSC]|N2H|(?:{RARER_SOLVENTS})$"
    r"|(?=\w*C(?![a-z]))(?=\w*H)(?:(?:Cl|Br|[CHNOSPFI])\d*)+$)"
    r"|OPr\d?$|^Pr(?:[OS]H$|NH2$|2O$|2NH$|3N$|4N(?![\d.a-z]))"
    r"|^NPr[34]|^Ac(?:2O|Cl|Br|NH2)$|FSI"
)

# The share of the host's atoms that stands in for a dopant's unstated amount.
_TRACE = Fraction(1, 1000)


class FormulaError(SynreasonError, ValueError):
    """The text is not one definite substance. The message names the cause."""


class LimitError(FormulaError):
    """The text is past one of the size caps."""


class SlipError(FormulaError):
    """The text spells a formula, `literal`, but was more likely meant as another.

    Stored datasets may hold such a text, so `FormulaReader.stored` takes it as written.
    """

    def __init__(self, message: str, literal: "Formula") -> None:
        super().__init__(message)
        self.literal = literal

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.literal)


class Formula:
    """An immutable composition. Equal formulas are the same precursor.

    Equality compares total composition in exact fractions, water included, per formula unit.
    Unknown water equals only unknown water.
    """

    __slots__ = ("_amounts", "_hash", "_literal", "_spelling", "_unit", "_unknown_water", "_water")

    def __init__(self, elements: Mapping[str, float | Fraction]) -> None:
        if not elements:
            raise FormulaError("a formula needs at least one element")
        amounts = {}
        for symbol, amount in elements.items():
            if symbol not in SYMBOLS:
                raise FormulaError(f"{symbol!r} is not an element")
            if not 0 < amount < float("inf"):
                raise FormulaError(f"the amount of {symbol} must be positive, not {amount}")
            amounts[symbol] = exact(Fraction(str(amount)))
        self._fill(amounts, _spell(amounts), 0, False, None)

    @classmethod
    def _trusted(
        cls,
        amounts: dict[str, Amount],
        spelling: str,
        water: Amount = 0,
        unknown_water: bool = False,
        literal: str | None = None,
    ) -> Self:
        """Build from checked parts. With `literal`, that string alone decides equality."""
        formula = cls.__new__(cls)
        formula._fill(amounts, spelling, water, unknown_water, literal)
        return formula

    def _fill(
        self,
        amounts: dict[str, Amount],
        spelling: str,
        water: Amount,
        unknown_water: bool,
        literal: str | None,
    ) -> None:
        self._amounts = amounts
        self._spelling = spelling
        self._water = water
        self._unknown_water = unknown_water
        self._literal = literal
        self._hash: int | None = None
        self._unit: Mapping[str, Amount] | None = None

    @property
    def elements(self) -> Mapping[str, Amount]:
        """Symbol to exact amount, as written, water included."""
        return MappingProxyType(self._amounts)

    @property
    def water(self) -> Amount:
        """How many molecules of hydrate water were written."""
        return self._water

    @property
    def unknown_water(self) -> bool:
        """Whether the formula holds an unknown amount of water, as in `·xH2O`."""
        return self._unknown_water

    @property
    def anhydrous(self) -> "Formula":
        """The formula without its hydrate water."""
        if not self._water and not self._unknown_water:
            return self
        water = {"H": 2 * self._water, "O": self._water}
        left = {s: exact(n - water.get(s, 0)) for s, n in self._amounts.items()}
        amounts = {symbol: amount for symbol, amount in left.items() if amount}
        spelling = _HYDRATE_PART.sub("", self._spelling)
        # Otherwise what is left would read as something else: 2CaSO4, or 9 from ·9(H2O).
        plain = not (_LEFTOVER.search(spelling) or find_typo(spelling) or find_slip(spelling))
        return self._trusted(amounts, spelling if plain else _spell(amounts))

    def to_composition(self) -> "Composition":
        """The pymatgen `Composition`. Unknown water is left out."""
        from pymatgen.core.composition import Composition

        return Composition({symbol: float(amount) for symbol, amount in self._amounts.items()})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Formula):
            return NotImplemented
        if self._literal or other._literal:
            return self._literal == other._literal
        same_water = self._unknown_water == other._unknown_water
        return same_water and formula_unit(self) == formula_unit(other)

    def __hash__(self) -> int:
        if self._hash is None:
            unit = formula_unit(self)
            # Floats hash several times faster than fractions, and equal amounts give equal floats.
            pairs = frozenset(zip(unit, map(float, unit.values()), strict=True))
            self._hash = hash(self._literal or pairs)
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        # Rebuilt rather than copied, because the stored hash depends on the process's hash seed.
        parts = (self._amounts, self._spelling, self._water, self._unknown_water, self._literal)
        return self._trusted, parts

    def __str__(self) -> str:
        return self._spelling

    def __repr__(self) -> str:
        return f"<Formula {self._spelling}>"


class Doped(Formula):
    """A host with its dopants, as one formula that the checks and the baseline can judge.

    `dopants` are amounts by symbol, None where unstated. `elements` then holds a trace. It equals
    only the same host with the same dopants, in whichever order. Those `in_percent` are spelt so,
    since a percentage is a share of a site, and is not weighed as a plain amount is.
    """

    __slots__ = ("dopants", "host", "in_percent")

    def __init__(
        self, host: Formula, dopants: Mapping[str, Amount | None], in_percent: Collection[str] = ()
    ) -> None:
        self.host, self.dopants, self.in_percent = host, dict(dopants), tuple(in_percent)
        amounts = dict(host.elements)
        trace = _TRACE * sum(amounts.values())
        for symbol, amount in dopants.items():
            amounts[symbol] = exact(Fraction(amounts.get(symbol, 0) + (amount or trace)))
        listed = ",".join(
            (f"{spell_amount(100 * n)}%" if s in in_percent else spell_amount(n)) + s if n else s
            for s, n in dopants.items()
        )
        self._fill(amounts, f"{host}:{listed}", host.water, host.unknown_water, None)

    @property
    def anhydrous(self) -> "Doped":
        return Doped(self.host.anhydrous, self.dopants, self.in_percent)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Doped) and (self.host, self.dopants) == (other.host, other.dopants)

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((self.host, frozenset(self.dopants.items())))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Doped, (self.host, self.dopants, self.in_percent)


def host_of(target: Formula) -> Formula:
    return target.host if isinstance(target, Doped) else target


def formula_unit(formula: "Formula") -> Mapping[str, Amount]:
    """The element amounts that equality compares: P2O5's for P4O10."""
    if formula._unit is None:
        formula._unit = unit_of(formula._amounts)
    return formula._unit


def unit_of(amounts: Amounts) -> Amounts:
    """VO2's amounts for V2O4, and CaSO4·0.5H2O's for 2CaSO4·H2O."""
    metals = len(amounts.keys() - _CHAIN_FORMERS)
    if "H" in amounts and metals <= 1 and _has_half_a_molecule(amounts, metals):
        amounts = scaled(amounts, 2)
    is_salt = (metals == 1 and len(amounts) > 1) or (metals and "H" in amounts and "O" in amounts)
    if is_salt and (units := _salt_units(amounts)) > 1:
        amounts = scaled(amounts, Fraction(1, units))
    return _MULTIPLES.get(frozenset(amounts.items()), amounts) if len(amounts) <= 2 else amounts


def exact(amount: Amount) -> Amount:
    """The amount as an `int` when it is whole."""
    return amount.numerator if amount.denominator == 1 else amount


def scaled(amounts: Amounts, factor: Amount) -> Amounts:
    return {symbol: exact(amount * factor) for symbol, amount in amounts.items()}


def spell_amount(amount: Amount) -> str:
    """An amount as a subscript: a decimal where one is exact, otherwise a fraction."""
    decimal = Decimal(amount.numerator) / amount.denominator
    return f"{decimal:f}" if decimal == amount else str(amount)


def is_mistakable(text: str) -> bool:
    """Whether a formula's plain spelling would be refused, or read as something else."""
    return bool(find_typo(text) or find_slip(text) or _READS_AS_OTHER.search(text))


def spell_in_full(amounts: Mapping[str, Amount]) -> str:
    """With every amount written out, it can't be taken for an acronym, a hydrate or a slip."""
    ones = "".join(symbol + spell_amount(amount) for symbol, amount in amounts.items())
    if not is_mistakable(ones):
        return ones
    return "".join(
        symbol + spell_amount(amount) + (".0" if amount.denominator == 1 else "")
        for symbol, amount in amounts.items()
    )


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


def _spell(amounts: Mapping[str, Amount]) -> str:
    # Actinium goes first, since after another symbol Ac reads as acetate.
    ordered = {s: amounts[s] for s in sorted(amounts, key=lambda symbol: symbol != "Ac")}
    text = "".join(s + (spell_amount(n) if n != 1 else "") for s, n in ordered.items())
    return spell_in_full(ordered) if is_mistakable(text) else text
