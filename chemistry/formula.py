"""`Formula`: one definite substance, and what makes two of them the same precursor."""

import re
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from ..errors import SynreasonError
from .elements import SYMBOLS
from .slips import find_slip
from .typos import find_typo
from .units import Amount, exact, unit_of

if TYPE_CHECKING:
    from pymatgen.core.composition import Composition


class FormulaError(SynreasonError, ValueError):
    """The text is not one definite substance. The message names the cause."""


class LimitError(FormulaError):
    """The text is past one of the size caps."""


class SlipError(FormulaError):
    """The text spells a formula, `literal`, but was more likely meant as another.

    An earlier release read it, so stored datasets may hold it.
    """

    def __init__(self, message: str, literal: "Formula") -> None:
        super().__init__(message)
        self.literal = literal

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.literal)


_HYDRATE_PART = re.compile(r"·[\d./x]*H2O(?=$|·)|\((?:H2O|OH2)\)[\d./]*")
_LEFTOVER = re.compile(
    r"H2[(\[{]?O|OH2|O[(\[{]H[)\]}]2|[(\[{·][\dx./]*HOH(?!\w)"
    r"|^[\d·][^·]*$|^·|·[\d./]*(?:$|·)|[(\[{][\d./·]*[)\]}]|^$"
)
# Read as a hydrate, a solvate or a ligand.
_READS_AS_OTHER = re.compile(
    r"\.\d+H2O$|[1-9]\d*\.\d+(?:H2O2|NH3|HCl|HF|HNO3)$"
    r"|(?:[FIOHSN]|Cl|Br)[1-9]\d*\.[1-9]\d?(?:[NO]?C[\dHOSC]|N2H|(?:HBr|HI|H2SO4|H3PO4)$"
    r"|(?=\w*C(?![a-z]))(?=\w*H)(?:(?:Cl|Br|[CHNOSPFI])\d*)+$)"
    r"|OPr\d?$|^Pr(?:[OS]H$|NH2$|2O$|2NH$|3N$|4N(?![\d.a-z]))"
    r"|^NPr[34]|^Ac(?:2O|Cl|Br|NH2)$|FSI"
)


def formula_unit(formula: "Formula") -> Mapping[str, Amount]:
    """The element amounts that equality compares: P2O5's for P4O10."""
    if formula._unit is None:
        formula._unit = unit_of(formula._amounts)
    return formula._unit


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


def _spell(amounts: Mapping[str, Amount]) -> str:
    # Actinium goes first, since after another symbol Ac reads as acetate.
    ordered = {s: amounts[s] for s in sorted(amounts, key=lambda symbol: symbol != "Ac")}
    text = "".join(s + (spell_amount(n) if n != 1 else "") for s, n in ordered.items())
    return spell_in_full(ordered) if is_mistakable(text) else text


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
