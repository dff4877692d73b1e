"""How a set was fired, and the four kinds of atmosphere that rewards and reports tell apart."""

import math
import re
import sys
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any

from ..errors import InputError
from ..files.text import excerpt

ABSOLUTE_ZERO_C = -273.15
ATMOSPHERES = ("air", "inert", "reducing", "oxygen")

_PERCENT = r"(?:(\d{1,3}(?:\.\d{1,6})?) ?(?:vol\.? ?)?% ?)?"
_ABSENT = re.compile(r"\b(?:air|oxygen|o2)[ -]?(?:free|less)\b|\b(?:no|without) (?:air|oxygen|o2)")
_REDUCING = re.compile(
    r"(?<![a-z])(?:h2s?|co|nh3|ch4)(?![a-z\d])|hydrogen|monoxide|ammonia|forming|reduc"
    r"|carbotherm|thermal carbon"
)
_OXYGEN = re.compile(rf"{_PERCENT}(?<![a-z])(?<![a-z]\d)(?:o2|oxygen)(?![a-z\d])")
_INERT = re.compile(
    r"(?<![a-z])(?:ar|he|n2|vac)(?![a-z\d])|argon|helium|nitrogen|vacu|inert|protective|glove"
)
_AIR = re.compile(r"\bair\b|ambient")


@dataclass(frozen=True)
class Conditions:
    """How a set was fired. None stands for not stated."""

    temperature_c: float | None = None
    atmosphere: str | None = None
    time_h: float | None = None

    def __post_init__(self) -> None:
        check_number("temperature_c", self.temperature_c, ABSOLUTE_ZERO_C, math.inf)
        check_number("time_h", self.time_h, 0, math.inf)
        if not isinstance(self.atmosphere, str | None):
            raise InputError(f"atmosphere should be text, not {excerpt(self.atmosphere)}")

    @property
    def atmosphere_kind(self) -> str | None:
        """Air, inert, reducing or oxygen; any other is its own text, in small letters."""
        return _kind(self.atmosphere[:100]) if self.atmosphere else None


@lru_cache(maxsize=1024)
def _kind(atmosphere: str) -> str | None:
    """Of several gases, the one that does the most decides: 5% H2 in Ar reduces."""
    text = _ABSENT.sub("inert", unicodedata.normalize("NFKC", atmosphere).casefold()).strip()
    if _REDUCING.search(text):
        return "reducing"
    if oxygen := _OXYGEN.search(text):
        percent = float(oxygen[1] or 100)
        return "oxygen" if percent > 30 else "air" if percent >= 5 else "inert"
    if _INERT.search(text):
        return "inert"
    return "air" if _AIR.search(text) else text or None


def check_number(name: str, value: Any, low: float, high: float) -> None:
    if value is None:
        return
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= min(high, sys.float_info.max)):
        bounds = f"from {low:g} to {high:g}" if high < math.inf else f"above {low:g}"
        raise InputError(f"{name} should be a number {bounds}, not {excerpt(value)}")
