"""Variables with their values, as in `La1-xSrxMnO3 (x = 0.3)`."""

import re
from collections.abc import Mapping
from fractions import Fraction

from ...chemistry.elements import SYMBOLS
from ...chemistry.formula import FormulaError, spell_amount

DASHES = str.maketrans("–—−‐", "----")
TWO_LETTER_SYMBOLS = "|".join(symbol for symbol in sorted(SYMBOLS) if len(symbol) == 2)

_NUMBER = r"\d+(?:\.\d+)?"
_VALUE = rf"{_NUMBER}(?:/[1-9]\d*)?"
_VALUES = rf"{_VALUE}(?:(?: ?[,;] ?|,? and ){_VALUE})*"
_STATED = re.compile(rf"[ ,;(\[]+(?:(?:with|where|for|and) )?([xyzδ]) ?= ?({_VALUES})[)\]]?")
_CHARGE = re.compile(r"(?<=[A-Za-z])\d\+")
_RAISED = str.maketrans("123456789+", "¹²³⁴⁵⁶⁷⁸⁹⁺")


def split_values(text: str) -> tuple[str, dict[str, list[Fraction]]]:
    """The text without the values that it states, and those values for each variable."""
    values: dict[str, list[Fraction]] = {}
    for name, listed in _STATED.findall(text):
        values.setdefault(name, []).extend(read_values(listed))
    return _STATED.sub("", text), values


def with_its_values(text: str) -> tuple[str, str]:
    """The one member of a series that the text names, and the values in words."""
    bare, listed = split_values(text)
    # Whatever follows the values, such as the end of a range or a unit, changes their meaning.
    # So may a comma: 0,1 is one value or two.
    is_plain = text.startswith(bare) and not re.search(r"= ?\d+,\d", text)
    if not (listed and is_plain) or any(len(each) != 1 for each in listed.values()):
        raise FormulaError("give each variable one plain value, as in La1-xSrxMnO3 (x = 0.3)")
    values = {name: value for name, (value,) in listed.items()}
    if unused := [name for name in values if name not in re.sub(TWO_LETTER_SYMBOLS, "", bare)]:
        raise FormulaError(f"the formula holds no {unused[0]}")
    # A dopant's charge may decide its site. Raised, it is kept, and is no term of a sum.
    host, colon, dopants = bare.partition(":")
    bare = host + colon + _CHARGE.sub(lambda charge: charge[0].translate(_RAISED), dopants)
    try:
        member = filled(bare, values, allow_zero=True)
    except ArithmeticError:
        raise FormulaError("an amount is negative or ambiguous; write the formula out") from None
    return member, " and ".join(f"{name} is {spell_amount(n)}" for name, n in values.items())


def read_values(text: str) -> list[Fraction]:
    text = text.strip(" []")
    if "." not in text:
        text = re.sub(r"\b0,(?=\d)", "0.", text)
    return list(map(_fraction, re.findall(_VALUE, text))) if re.fullmatch(_VALUES, text) else []


def filled(text: str, values: Mapping[str, Fraction], *, allow_zero: bool = False) -> str:
    """Raises `ArithmeticError` if an amount is ambiguous, or comes out as too little."""
    variable = f"[{''.join(values)}]"
    term = rf"(?:(?:{_NUMBER})?{variable}|{_NUMBER})(?:/{_NUMBER})?"
    total = rf"{term}(?: ?[-+] ?{term})*"
    amount = rf"({_NUMBER})?\(({total})\)(?:/({_NUMBER}))?|({total})"

    def worked_out(match: re.Match[str]) -> str:
        factor, bracketed, divisor, bare = match.groups()
        if not re.search(variable, bracketed or bare or ""):
            return match[0]
        if re.match(r"[\d/]", match.string[match.start() - 1 : match.start()]):
            raise ArithmeticError  # The x of 2/3x may be above the line or below it.
        terms = re.findall(
            rf"(-?) ?(?=[\w])({_NUMBER})?({variable})?(?:/({_NUMBER}))?", bracketed or bare
        )
        value = sum(
            Fraction(sign + (times or "1")) * values.get(name, 1) / Fraction(over or 1)
            for sign, times, name, over in terms
        )
        value = round(value * Fraction(factor or 1) / Fraction(divisor or 1), 6)
        if value < 0 or not (value or allow_zero):
            raise ArithmeticError
        return f"{float(value):f}".rstrip("0").rstrip(".") if value else "0.0"

    # The O3-x of BaTiO3-xBiFeO3 is no amount of oxygen, though that of LaO1-xFx is.
    anion = rf"(?:[FNSHI]|Cl|Br|Se|Te|\(OH\))[\d.+(-]*{variable}"
    share = rf"(?:\({total}\)|{term}) ?(?!{anion})[A-Z(\[]"
    host, colon, dopants = text.partition(":")
    text = host + colon + _CHARGE.sub("", dopants)
    parts = re.sub(rf"(O[\d.]*|[δ)\]]) ?[-+] ?(?={share})", "\\1\n", text).splitlines()
    return "-".join(
        re.sub(rf"\b[A-Za-z][a-z]{{4,}}\b|{TWO_LETTER_SYMBOLS}|{amount}", worked_out, part)
        for part in parts
    )


def _fraction(text: str) -> Fraction:
    above, _, below = text.partition("/")
    return Fraction(above) / int(below or 1)
