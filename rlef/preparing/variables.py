"""The members of a series such as La1-xSrxMnO3, for the values that its row states."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from typing import Any

from ...chemistry.elements import SYMBOLS
from ...files.row import Row
from ...parsers.limits import MAX_FORMULA_LENGTH
from ...tables.recipes import RawRecipe

_MOST_MEMBERS = 100
_NUMBER = r"\d+(?:\.\d+)?"
_PAIRS = "|".join(symbol for symbol in SYMBOLS if len(symbol) == 2)
_VALUES = rf"{_NUMBER}(?:(?: ?[,;] ?|,? and ){_NUMBER})*"
_STATED = re.compile(rf"[ ,;(]+([xyz]) ?= ?({_VALUES})\)?")
_DASHES = str.maketrans("–—−‐", "----")


def members(recipe: RawRecipe) -> Iterator[RawRecipe]:
    """The recipe once for each stated value.

    A member that lacks an element of the series, as at x = 0, is left out: the row's precursors
    were not its own.
    """
    if len(recipe.target) > MAX_FORMULA_LENGTH:
        return
    text = _STATED.sub("", recipe.target).translate(_DASHES)
    values = {name: _numbers(listed) for name, listed in _STATED.findall(recipe.target)}
    origin = recipe.origin
    if isinstance(origin, Row):
        values |= {name: _numbers(str(origin.get(name))) for name in "xyz" if name in origin}
    elif origin:
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            text, values = _as_mined(text, origin)
    values = {name: listed for name, listed in values.items() if listed and name in text}
    for chosen in islice(product(*values.values()), _MOST_MEMBERS):
        with suppress(ArithmeticError):
            target = _filled(text, dict(zip(values, chosen, strict=True))) if values else text
            if target != recipe.target:
                yield replace(recipe, target=target)


def _numbers(text: str) -> list[Fraction]:
    text = text.strip(" []")
    if "." not in text:
        text = re.sub(r"\b0,(?=\d)", "0.", text)
    return list(map(Fraction, re.findall(_NUMBER, text))) if re.fullmatch(_VALUES, text) else []


def _as_mined(text: str, reaction: Mapping[str, Any]) -> tuple[str, dict[str, list[Fraction]]]:
    """The text with this reaction's element for each placeholder, and the paper's values."""
    if elements := reaction["reaction"].get("element_substitution"):
        names = sorted(map(re.escape, elements), key=len, reverse=True)
        text = re.sub("|".join([_PAIRS, *names]), lambda m: elements.get(m[0], m[0]), text)
    return text, {
        name: [Fraction(str(value)) for value in dict.fromkeys(stated["values"])]
        for name, stated in reaction["target"]["amounts_vars"].items()
        if len(name) == 1 and name.isalpha()
    }


def _filled(text: str, values: Mapping[str, Fraction]) -> str:
    """Raises `ArithmeticError` if an amount is ambiguous, or comes out as nothing or less."""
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
        if value <= 0:
            raise ArithmeticError
        return f"{float(value):f}".rstrip("0").rstrip(".")

    # The O3-x of BaTiO3-xBiFeO3 is no amount of oxygen, though that of LaO1-xFx is.
    anion = rf"(?:[FNSH]|Cl|Br|Se|\(OH\))[\d.+(-]*{variable}"
    share = rf"(?:\({total}\)|{term}) ?(?!{anion})[A-Z(\[]"
    host, colon, dopants = text.partition(":")
    text = host + colon + re.sub(r"(?<=[A-Za-z])\d\+", "", dopants)
    parts = re.sub(rf"(O[\d.]*|[δ)\]]) ?[-+] ?(?={share})", "\\1\n", text).splitlines()
    return "-".join(
        re.sub(rf"\b[A-Za-z][a-z]{{4,}}\b|{_PAIRS}|{amount}", worked_out, part) for part in parts
    )
