"""Reads a plain-text formula in one pass, or refuses it with the cause.

Before that, each way of joining a hydrate or adduct becomes a middle dot, and spaces are closed up.
A period joins before a solvent, but not before a ligand (SiO1.5CH3). Between salts it joins if a
whole, neutral salt stands before it and the anion comes back after it. A leading number belongs to
the first part of a hydrate or adduct, but with a space after it, a simple hydrate drops it.
"""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NoReturn

from ...chemistry.elements import COUNTED_SYMBOL, HALOGENS, NONMETALS, SYMBOLS
from ...chemistry.formula import (
    RARER_SOLVENTS,
    SOLVENTS,
    Amount,
    Formula,
    FormulaError,
    LimitError,
    SlipError,
    exact,
)
from ...chemistry.slips import find_slip, find_typo
from .. import limits
from .vocabulary import CHARGES

# The grammar.
_NUMBER = r"[0-9]+(?:[./][0-9]+)?"
_TOKEN = re.compile(rf"([A-Z][a-z]?|[)\]}}]|·x?|.)({_NUMBER})?", re.DOTALL)
_SYMBOL = re.compile(r"([A-Z][a-z]?)")
# With each element once, a period can only be a decimal point, unless a solvent follows it.
_PLAIN_NUMBER = r"[0-9]{1,3}+(?>\.[0-9]{1,8}+(?!N?H|N2H|[NO]?C[0-9HOSC]))?+"
_FLAT = re.compile(rf"(?>[A-Z][a-z]?+(?>{_PLAIN_NUMBER})?+){{1,{limits.MAX_ELEMENTS}}}+")
_LEADING_NUMBER = re.compile(_NUMBER)
_NEEDS_SEPARATORS_UNIFIED = re.compile(r"[^A-Za-z0-9()\[\].]|[^0]\.|[1-9]0\.|H2O")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_WATER_ATOMS = {"H": 2, "O": 1}

_VARIABLE = re.compile(r"[xyzδ]|(?<=[\d)+-])[a-z](?![a-z\d])")
_SEVERAL = re.compile(r"[,;/&:@]| (?:or|and|\+) |\+[A-Z(]|[\w)][ -]\(?\d*[A-Z]")

# Plain oxides.
_SMALL_NUMBER = r"(?>\d\d?+(?>\.\d++)?+)?+"
# Symbols that are part of no abbreviation, label or slip, given what follows them.
_SAFE_SYMBOL = (
    r"[A-Z][abdgiy]|[BCFGRST]e|[IMSZ]n|[CEISZ]r|[ACELR]u|[AT]l|[MH]o|[ST]m|Sc|Hf|Cs|Pt"
    r"|O(?=\d)|[BKPVWY](?=\d(?<!P2)|O\d|[A-Z][a-z]|2[O.])|(?:Co|Pr)(?=\d?(?:\.\d|O\d|[A-Z][a-z]))"
)
_OXIDE = re.compile(rf"(?>\(*+(?:{_SAFE_SYMBOL}){_SMALL_NUMBER}(?>\){_SMALL_NUMBER})*+){{2,}}+")
_ENDS_IN_OXYGEN = re.compile(r"O[\d.)]+$")

# Separators and spaces.
COUNT = r"\d+(?:[./]\d+)?"
_WATER = r"(?:H2O(?![\dA-Za-z(])|\(H2O\))"
_PART_ENDS = r"(?=$|[·.)\]}])"
_SOLVENT = rf"(?:{SOLVENTS}|H2O|\(H2O\)){_PART_ENDS}"
# A molecule of carbon and hydrogen without a metal, but not an anion such as (CH3COO)2.
_ATOM = r"(?:Cl|Br|[CHNOSPFI])(?![a-z])\d*+"
_ORGANIC = (
    rf"(?=[\w()]*C(?![a-z]))(?=[\w()]*H)(?!\(\w+\)\d+{_PART_ENDS})"
    rf"(?>{_ATOM}|\((?>{_ATOM})++\)\d*+)++(?<!COO)"
)
_MOLECULE = rf"(?:{_ORGANIC}|{RARER_SOLVENTS})(?=$|·|\.(?:{COUNT})?H2O)"

_DOT = re.compile(r" ?[·*×] ?|(?<=[\w)\]]) \. ?|\. (?=[\dxnA-Z])")
_SPACED_WATER = re.compile(r"H ?2 ?O$")
_UNKNOWN_WATER = re.compile(
    rf"(?:[·. -]|(?<=[\d)\]]))[xnyzmXχ] ?·?{_WATER}|[·. ]?\(H2O\)[xny]\b|[·.]aq\b"
)
_WATER_RANGE = re.compile(rf"[·.]\d+ ?[-~] ?{COUNT} ?H2O")
_DECIMAL_COMMA = re.compile(r"([·.(]|(?<=[\w)\]]) ?[-x,] ?|(?<=\d) )(\d\d?),(\d+)(?= ?\(?H2O)")
_USUAL_DECIMALS = frozenset({"5", "50", "25", "75", "33", "67"})
_BARE_DECIMAL_WATER = re.compile(r"(?<=·)\.(?=\d+ ?H2O)")
_BRACKETED_WATER = re.compile(rf" ?\(({COUNT} ?H2O)\)$")
_JOINED_WATER = re.compile(rf"(?: ?[-x:,] ?| )({COUNT}) ?(?={_WATER})")
_JOINED_SINGLE_WATER = re.compile(r"(?<=[A-Za-z)\]])(\d*)[ -](?=H2O$)")
_GAS_AND_WATER = re.compile(r"(?:[HNO]2|[CN]O2?|Ar)[ -]H2O")
_SPACED_COEFFICIENT = re.compile(rf"(^|[·.])({COUNT}) (?=[A-Z(\[{{])")
_BRACKETED_COEFFICIENT = re.compile(rf"(^|·)\(({COUNT})\) ?(?=[A-Z(\[])")
_EQUATION_COEFFICIENT = re.compile(rf"^{COUNT} (?=[^·]+(?:·[\d./x]*{_WATER})?$)")

_PERIODS_BEFORE_SOLVENT = re.compile(rf"(\d*)\.(\d+)\.(\d+)(?={_SOLVENT})")
_PERIOD_BEFORE_SOLVENT = re.compile(rf"(?<![\d.·])(\d*)\.(?=(?:\d+(?:/\d+)?)?{_SOLVENT})")
# After a metal, as in Zn1.5C6H5O7, the period is a decimal point.
_PERIOD_BEFORE_MOLECULE = re.compile(
    r"((?:[FIOHSN)\]]|Cl|Br)(?:[1-9]\d*)?|C[67]0)\."
    rf"(?=(?:[1-9]\d?(?:/\d)?|\d\.(?:5|25|75|33|67))({_MOLECULE}))"
)
_GROUP = re.compile(r"\((\w+)\)(\d*)")
_PERIOD_BEFORE_UNIT = re.compile(r"\.(?=[A-Z(\[{])")
_ANION_CHARGES = {"CO3": 2, "SO4": 2, "PO4": 3, "NO3": 1, "OH": 1, "O": 2, "S": 2}
_ANION_CHARGES |= dict.fromkeys(sorted(HALOGENS), 1)
_SALT = re.compile(rf"\d*((?:[A-Z][a-z]?\d*)+?)(\()?({'|'.join(_ANION_CHARGES)})(?(2)\))((?!0)\d*)")
# Nobody writes a decimal subscript on one of these and then goes on with a metal.
_OXYSALT = re.compile(r"[\w()]*(?:(?:[CN]O3|[SP]O4|COO|C2O4)(?:\)[2-9])?|\(NH4\)2O)")
_NEXT_SALT = re.compile(r"[1-9]\d?(?:\(?NH4|(?![CHNO](?![a-z]))[A-Z])[A-Za-z\d()]*")

_BARE_DECIMAL = re.compile(r"([A-Z][a-z]?|\))\.(?=\d)")
_ANION = r"(?:[OFSNCI]|Cl|Br|Se|\([A-Z\d]+\))"
_SHARED_SITE = re.compile(rf"(?:{_ANION}\d*\.\d+){{2,}}(?![\d.])")

_SPACE_BEFORE_GROUP = re.compile(r"(?<=[A-Za-z\d]) (?=[(\[][^ ]*[)\]]\d)")
_SPACE_AFTER_CATION = re.compile(r"^([A-Z][a-z]?) (?=\d[\d.]*[A-Z(]|\([CHNOPS\d]+\)(?:$|·))")
_SPACE_BEFORE_SUBSCRIPT = re.compile(r"(?<=[A-Za-z)]) (?=1?\d(?:$|[ ·)]))")
_SPACE_AFTER_AMMONIUM = re.compile(r"(?<=^NH4) ")
_SPACE_INSIDE_BRACKET = re.compile(r"(?<=[(\[]) | (?=[)\]])")
_FRAGMENT = re.compile(rf"(?:[A-Z][a-z]?|\(\w+\)){COUNT}")
_MOST_PASSES = 4
_MOLECULES = frozenset({"H2", "N2", "O2", "O3", "F2", "Cl2", "Br2", "I2", "S8", "P4", "C60"})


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


# Each normalizer and then the grammar ask about the same text.
@lru_cache(maxsize=16)
def is_ordinary(text: str) -> bool:
    """Whether it is a plain oxide, the commonest text, which no step would change or refuse."""
    return bool(_OXIDE.fullmatch(text) and _ENDS_IN_OXYGEN.search(text))


def unify_separators(text: str) -> str:
    """`La(NO3)3.6 H2O` becomes `La(NO3)3·6H2O`, and unknown water becomes `·xH2O`."""
    text = _DOT.sub("·", _SPACED_WATER.sub("H2O", text))
    text = _BRACKETED_COEFFICIENT.sub(r"\1\2", text)
    if "H2O" in text or "aq" in text:
        if _WATER_RANGE.search(text):
            raise FormulaError("the amount of water is a range")
        text = _BARE_DECIMAL_WATER.sub("0.", _DECIMAL_COMMA.sub(_with_decimal_point, text))
        text = _BRACKETED_WATER.sub(r"·\1", text)
        text = _UNKNOWN_WATER.sub("·xH2O", text)
        text = _JOINED_WATER.sub(r"·\1", text)
        if not _GAS_AND_WATER.fullmatch(text):
            text = _JOINED_SINGLE_WATER.sub(r"\1·", text)
    if "." in text:
        text = _resolve_periods(text)
    if " " in text:
        # Closing a space can complete the salt that a period stands beside.
        text = _resolve_periods(_close_spaces(text))
    return _with_zeros(text) if _BARE_DECIMAL.search(text) else text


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
        is_water = self.part == _WATER_ATOMS
        if self.coefficient == 1 and not self.total:
            self.total = self.part
        elif self.coefficient:
            _add(self.total, self.part, self.coefficient)
        elif not is_water:
            raise FormulaError("it has a variable amount")
        self.water += self.coefficient * (1 if is_water else self.part_water)
        self.part, self.part_water = {}, 0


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


def _with_decimal_point(match: re.Match[str]) -> str:
    """After a period, the comma may instead join water to a decimal subscript: BiO1.5,2H2O."""
    joint, whole, decimals = match.groups()
    if joint != ".":
        return f"{joint}{whole}.{decimals}"
    if decimals not in _USUAL_DECIMALS or re.search(r"\D[01]$", match.string[: match.start()]):
        raise FormulaError("the period or the comma could be the decimal point; use '·'")
    return f"·{whole}.{decimals}"


def _with_zeros(text: str) -> str:
    """`La.7Sr.3MnO3` lacks its zeros, but a period after a whole salt may join another to it."""
    text = _SHARED_SITE.sub(lambda site: _BARE_DECIMAL.sub(r"\g<1>0.", site[0]), text)
    symbols = [symbol for symbol, _ in COUNTED_SYMBOL.findall(text)]
    if text.count(".") == 1 and text.rpartition(".")[2].isdigit():
        return text  # It may be a footnote's number.

    def with_zero(match: re.Match[str]) -> str:
        is_metal = match[1] not in NONMETALS and symbols.count(match[1]) == 1
        ends_a_salt = "CO" in text[: match.start()]  # CH3COONa.2NaCl
        return f"{match[1]}0." if is_metal and not ends_a_salt else match[0]

    return _BARE_DECIMAL.sub(with_zero, text)


def _resolve_periods(text: str) -> str:
    """One that turns out to be a dot can show the one before it to be a dot too."""
    for _ in range(_MOST_PASSES):
        before, text = text, _resolve_once(text)
        if text == before or "." not in text:
            return text
    raise FormulaError("too many periods could join its parts; use '·'")


def _resolve_once(text: str) -> str:
    text = re.sub(r"(?<=\d) (?=H2O)", "", text) if "." in text.rpartition("·")[2] else text
    text = _PERIODS_BEFORE_SOLVENT.sub(_choose_period, text)
    text = _PERIOD_BEFORE_SOLVENT.sub(_separate_solvent, text)
    text = _PERIOD_BEFORE_MOLECULE.sub(_separate_molecule, text)
    text = _PERIOD_BEFORE_UNIT.sub("·", text)
    return "·".join(map(_separate_salts, text.split("·")))


def _separate_salts(text: str) -> str:
    """Tell 3Al2O3.2SiO2 from LaFeO2.5F0.5: a whole, neutral salt, and its anion comes back."""
    pieces = text.split(".")
    return "·".join(pieces) if all(map(_are_salts, pieces, pieces[1:])) else text


def _are_salts(left: str, right: str) -> bool:
    if not _NEXT_SALT.fullmatch(right):
        return False
    if _OXYSALT.fullmatch(left):
        return "O" in right
    if not (salt := _SALT.fullmatch(left)):
        return False
    cations, _, anion, anions = salt.groups()
    if ("O" if "O" in anion else anion) not in dict(COUNTED_SYMBOL.findall(right)):
        return False
    counted = [(CHARGES.get(s, (0,)), int(n or 1)) for s, n in COUNTED_SYMBOL.findall(cations)]
    lowest, highest = (sum(pick(charges) * n for charges, n in counted) for pick in (min, max))
    return lowest <= _ANION_CHARGES[anion] * int(anions or 1) <= highest


def _choose_period(match: re.Match[str]) -> str:
    """Decide which of the two periods in `2.2.5H2O` is the decimal point."""
    first, second, third = match.groups()
    if not first or second == "0" or (first not in "01" and third in ("5", "25", "75")):
        return f"{first}·{second}.{third}"
    if first in ("0", "1") or len(second) > 2:
        return f"{first}.{second}·{third}"
    raise FormulaError(f"either period in {match[0]!r} could be the decimal point; use '·'")


def _separate_solvent(match: re.Match[str]) -> str:
    is_decimal = match[1] == "0" or match.start() == 0
    return match[0] if is_decimal else f"{match[1]}·"


def _separate_molecule(match: re.Match[str]) -> str:
    is_decimal = match[1][-1].isdigit() and _is_ligand(match[2])
    return match[0] if is_decimal else f"{match[1]}·"


def _is_ligand(organic: str) -> bool:
    """Whether it has an unpaired electron, as acetate and methyl do, and so is no solvent.

    With N, P or S it may be the cation of a salt written in parts, as in Mo6O19.2C16H36N.
    """
    atoms = COUNTED_SYMBOL.findall(_GROUP.sub(lambda group: group[1] * _parity(group[2]), organic))
    unpaired = sum(_parity(n) for symbol, n in atoms if symbol == "H" or symbol in HALOGENS)
    return unpaired % 2 == 1 and not re.search("[NPS]", organic)


def _parity(count: str) -> int:
    return int(count[-1:] or 1) % 2


def _close_spaces(text: str) -> str:
    """Remove the spaces that can only lie inside one formula. Others separate substances."""
    text = _EQUATION_COEFFICIENT.sub("", text)
    text = _SPACED_COEFFICIENT.sub(r"\1\2", text)
    text = _SPACE_INSIDE_BRACKET.sub("", text)
    text = _SPACE_AFTER_AMMONIUM.sub("", text)
    text = _SPACE_BEFORE_GROUP.sub("", text)
    text = _SPACE_AFTER_CATION.sub(r"\1", text)
    text = _SPACE_BEFORE_SUBSCRIPT.sub("", text)
    *fragments, last = chunks = text.split(" ")
    if not all(map(_FRAGMENT.fullmatch, fragments)):
        return text
    # `Fe2 O3` is one substance; `N2 O2` and `S8 Li2S` are two.
    if chunks[0] in _MOLECULES and (_MOLECULES.issuperset(chunks) or not _FRAGMENT.fullmatch(last)):
        return text
    return "".join(chunks)
