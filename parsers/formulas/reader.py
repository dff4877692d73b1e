"""Reads a plain-text formula in one pass, or refuses it with the cause."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NoReturn

from ...chemistry.elements import SYMBOLS
from ...chemistry.formula import Formula, FormulaError, LimitError, SlipError
from ...chemistry.slips import find_slip
from ...chemistry.typos import find_typo
from ...chemistry.units import Amount, exact
from .. import limits
from .adducts import unify_separators
from .ordinary import is_ordinary

_NUMBER = r"[0-9]+(?:[./][0-9]+)?"
_TOKEN = re.compile(rf"([A-Z][a-z]?|[)\]}}]|·x?|.)({_NUMBER})?", re.DOTALL)
_SYMBOL = re.compile(r"([A-Z][a-z]?)")
# With each element once, a period can only be a decimal point, unless a solvent follows it.
_PLAIN_NUMBER = r"[0-9]{1,3}+(?>\.[0-9]{1,8}+(?!N?H|N2H|[NO]?C[0-9HOSC]))?+"
_FLAT = re.compile(rf"(?>[A-Z][a-z]?+(?>{_PLAIN_NUMBER})?+){{1,{limits.MAX_ELEMENTS}}}+")
_LEADING_NUMBER = re.compile(_NUMBER)
_NEEDS_SEPARATORS_UNIFIED = re.compile(r"[^A-Za-z0-9()\[\].]|[^0]\.|[1-9]0\.|H2O")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_WATER = {"H": 2, "O": 1}

_VARIABLE = re.compile(r"[xyzδ]|(?<=[\d)+-])[a-z](?![a-z\d])")
_SEVERAL = re.compile(r"[,;/&:@]| (?:or|and|\+) |\+[A-Z(]|[\w)][ -]\(?\d*[A-Z]")


class _Sum:
    """The elements gathered so far inside one pair of brackets, or outside all of them."""

    __slots__ = ("closer", "coefficient", "part", "part_water", "total", "water")

    def __init__(self, closer: str, coefficient: Amount) -> None:
        self.closer = closer
        self.total: dict[str, Amount] = {}
        self.water: Amount = 0
        # The part since the last dot. A coefficient of 0 stands for x.
        self.coefficient = coefficient
        self.part: dict[str, Amount] = {}
        self.part_water: Amount = 0

    def end_part(self) -> None:
        if not self.part:
            raise FormulaError("a bracket or a side of a dot holds no element")
        is_water = self.part == _WATER
        if self.coefficient == 1 and not self.total:
            self.total = self.part
        elif self.coefficient:
            _add(self.total, self.part, self.coefficient)
        elif not is_water:
            raise FormulaError("it has a variable amount")
        self.water += self.coefficient * (1 if is_water else self.part_water)
        self.part, self.part_water = {}, 0


def read_formula(text: str) -> Formula:
    """Read element symbols, amounts, brackets, hydrates and adducts."""
    if len(text) > limits.MAX_FORMULA_LENGTH:
        raise LimitError(f"it is longer than {limits.MAX_FORMULA_LENGTH} characters")
    amounts = _read_flat(text)
    formula = _read_any(text) if amounts is None else Formula._trusted(amounts, text)
    if not is_ordinary(spelling := formula._spelling):
        if cause := find_typo(spelling):
            raise FormulaError(cause)
        if cause := find_slip(spelling):
            raise SlipError(cause, formula)
    return formula


def _read_any(text: str) -> Formula:
    if _NEEDS_SEPARATORS_UNIFIED.search(text):
        text = unify_separators(text.strip())
    coefficient: Amount = 1
    body = text
    if leading := _LEADING_NUMBER.match(text):
        coefficient, body = _number(leading[0]), text[leading.end() :]
        if "·" not in body:
            if "." in body and unify_separators(body) != body:
                raise FormulaError("a period could be a decimal point or join two parts; use '·'")
            # On a single substance it says how much to take, not what the substance is.
            coefficient, text = 1, body
    if not body:
        raise FormulaError("it names no element")
    whole, unknown_water = _sum_up(body, coefficient)
    try:
        amounts = _checked(whole.total)
    except LimitError:
        if cause := find_typo(text):
            raise FormulaError(cause) from None
        raise
    is_hydrate = whole.water and (len(amounts) > 2 or amounts["H"] != 2 * amounts["O"])
    return Formula._trusted(amounts, text, exact(whole.water) if is_hydrate else 0, unknown_water)


def _read_flat(text: str) -> dict[str, Amount] | None:
    """The short cut for the commonest shape: distinct elements with small amounts, as in Li2CO3."""
    if not _FLAT.fullmatch(text):
        return None
    pieces = _SYMBOL.split(text)
    amounts = dict(zip(pieces[1::2], map(_number, pieces[2::2]), strict=False))
    return amounts if len(amounts) == len(pieces) // 2 and SYMBOLS.issuperset(amounts) else None


def _sum_up(text: str, coefficient: Amount) -> tuple[_Sum, bool]:
    tokens = _TOKEN.findall(text)
    if len(tokens) > limits.MAX_FORMULA_UNITS:
        if _VARIABLE.search(text) or " " in text:
            _refuse_token(text, " ")
        raise LimitError(f"it has more than {limits.MAX_FORMULA_UNITS} symbols and brackets")
    current = _Sum("", coefficient)
    outer: list[_Sum] = []
    unknown_water = False
    for token, number in tokens:
        amount = _number(number)
        if token in SYMBOLS:
            part = current.part
            part[token] = part[token] + amount if token in part else amount
        elif token in _CLOSERS:
            if len(outer) == limits.MAX_NESTING:
                raise LimitError(f"its brackets nest deeper than {limits.MAX_NESTING}")
            outer.append(current)
            current = _Sum(_CLOSERS[token], amount)
        elif token == current.closer:
            current.end_part()
            inner, current = current, outer.pop()
            _add(current.part, inner.total, amount)
            current.part_water += inner.water * amount
        elif token == "·" or (token == "·x" and not number):
            current.end_part()
            current.coefficient = amount if token == "·" else 0
            unknown_water |= token == "·x"
        else:
            _refuse_token(text, token)
    if outer:
        raise FormulaError("a bracket is never closed")
    current.end_part()
    return current, unknown_water


def _add(total: dict[str, Amount], part: dict[str, Amount], times: Amount) -> None:
    for symbol, amount in part.items():
        scaled = amount if times == 1 else amount * times
        total[symbol] = total[symbol] + scaled if symbol in total else scaled


@lru_cache(maxsize=4096)
def _number(text: str) -> Amount:
    if not text:
        return 1
    if text[0] == "0" and text[1:2].isdigit():
        raise FormulaError(f"{text!r} starts with a zero; is it standing for the letter O?")
    if "/" in text:
        numerator, denominator = map(int, text.split("/"))
    else:
        whole, _, decimals = text.partition(".")
        numerator, denominator = int(whole + decimals), 10 ** len(decimals)
    if not numerator or not denominator:
        raise FormulaError(f"an amount can't be {text}")
    if numerator % denominator == 0:
        return numerator // denominator
    return Fraction(numerator, denominator)


def _checked(amounts: dict[str, Amount]) -> dict[str, Amount]:
    if len(amounts) > limits.MAX_ELEMENTS:
        raise LimitError(f"it has more than {limits.MAX_ELEMENTS} elements")
    for symbol, amount in amounts.items():
        numerator, denominator = amount.as_integer_ratio()
        if numerator > limits.MAX_AMOUNT * denominator:
            raise LimitError(f"the amount of {symbol} is over {limits.MAX_AMOUNT}")
        if denominator == 1:
            amounts[symbol] = numerator
        elif numerator / denominator < limits.MIN_AMOUNT:
            raise LimitError(f"the amount of {symbol} is under {limits.MIN_AMOUNT}")
    return amounts


def _refuse_token(text: str, token: str) -> NoReturn:
    if token in ")]}":
        raise FormulaError("its brackets don't match")
    has_words = re.search(r"[a-z]{3}", re.sub(" and ", " ", text))
    if not has_words and not token.isalpha() and _SEVERAL.search(text):
        raise FormulaError("it names more than one substance")
    if text.islower() and text[0] not in "xyzδ" and re.fullmatch(r"[\w()·]*\d[\w()]*", text):
        raise FormulaError("wrong letter case: element symbols start with a capital")
    if has_words or token == " ":
        raise FormulaError("it is neither a formula nor a known name of one substance")
    if token[0].isupper() and not (token[0] in SYMBOLS and token[1:] in ("x", "y", "z")):
        raise FormulaError(f"{token!r} is not an element (a placeholder, or wrong letter case?)")
    if _VARIABLE.search(text):
        raise FormulaError("it has a variable amount")
    if token in "+-^":
        raise FormulaError(f"{token!r} marks a charge or a range, not a neutral substance")
    raise FormulaError(f"{token!r} has no meaning in a formula")
