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

# The grammar of an atmosphere that is read whole.
_GASES = {
    "oxygen": "o2|oxygen",
    "air": "air|ambient",
    "reducing": "h2s?|co|nh3|ch4|hydrogen|carbon monoxide|ammonia|methane|forming|reducing",
    "inert": "ar|he|n2|argon|helium|nitrogen|vac|vacuum|vacuo|evacuated|inert|protective"
    "|glove ?box",
    "mild": "co2|carbon dioxide|h2o|water|steam|moisture",
    "reactive": "cl2|f2|so2|n2o|hcl|chlorine|fluorine",
}
_GAS = rf"(?<![a-z])(?:{'|'.join(_GASES.values())})(?![a-z\d])"
_NUMBER = r"(?<![\d.])(?:\d+(?:[.,]\d+)?|\.\d+)(?:e-?\d\d?)?"
_NEGATED = re.compile(rf"(?P<a>{_GAS})[ -]?(?:free|less)\b|\b(?:no|without|free of) (?P<b>{_GAS})")
_BARS = {"bar": 1, "atm": 1, "mbar": 1e-3, "pa": 1e-5, "kpa": 0.01, "mpa": 10, "torr": 1.3e-3}
_TOKEN = re.compile(
    rf"""
      (?P<pressure>(?:[<~]\ ?)?(?P<size>10\^?-\d\d?|{_NUMBER})\ ?(?P<unit>{"|".join(_BARS)})\b)
    | {_NUMBER}\ ?(?:sccm|slm|(?:ml|l|cc|cm3)\ ?/\ ?(?:min|h))\b | [3-7]n\b
    | (?P<ratio>{_NUMBER}(?:\ ?[:/]\ ?{_NUMBER})+(?:\ ?(?:vol\.?\ ?)?%)?)
    | (?P<share>
        (?P<bound>[<≤>≥]=?|~)?\ ?(?P<number>{_NUMBER})\ ?(?:vol\.?\ ?)?(?P<scale>%|pp[mb])
        | traces?\b)
    | (?P<gas>{_GAS})
    | (?:flow(?:ing)?|stream|static|dynamic|dry|wet|humid|moist|pure|high|purity|uhp|gas
        |atmosphere|environment|synthetic|lab|compressed|open|gettered|balance|sealed|quartz|silica
        |mix(?:ture)?|tube|ampo?ule|furnace|vapou?r|in|under|with|and|of|at|g)\b
    | [-\s,;:/+=()]
    """,
    re.VERBOSE,
)
_PERCENT_OF = {"%": 1, "ppm": 1e-4, "ppb": 1e-7, None: 0}
_OXYGEN_IN_AIR = 0.21
# In percent. Less is an impurity of the gas.
_TRACE = 0.1
_LONGEST = 100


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
        return _kind(self.atmosphere[:_LONGEST]) if self.atmosphere else None


@lru_cache(maxsize=1024)
def _kind(atmosphere: str) -> str | None:
    """A model's words and a paper's list of gases can't be refused: the most active gas decides."""
    if kind := read_atmosphere(atmosphere):
        return kind
    text = _ABSENT.sub("inert", unicodedata.normalize("NFKC", atmosphere).casefold()).strip()
    if _REDUCING.search(text):
        return "reducing"
    if oxygen := _OXYGEN.search(text):
        return _by_oxygen(float(oxygen[1] or 100))
    if _INERT.search(text):
        return "inert"
    return "air" if _AIR.search(text) else text or None


@lru_cache(maxsize=1024)
def read_atmosphere(written: str) -> str | None:
    """The kind of a gas or a mixture. None unless all of the text is read, and settles it."""
    if len(written) > _LONGEST:
        return None
    whole = " ".join(unicodedata.normalize("NFKC", written).casefold().split())
    whole = re.sub(r"\bp(?=o2 ?[<≤])", "", re.sub("[–−]", "-", whole))
    absent = {_class_of(each["a"] or each["b"]) for each in _NEGATED.finditer(whole)}
    text, tokens, end = _NEGATED.sub(" ", whole), [], 0
    while token := _TOKEN.match(text, end):
        tokens.append(token)
        end = token.end()
    shares = _shares(tokens) if end == len(text) else None
    if shares is None:
        return None
    oxidants = shares.keys() & {"oxygen", "air"}
    if absent & {"oxygen", "air"} and ("air" in shares or "oxygen" in absent & oxidants):
        return None
    if not shares:
        return "inert" if absent & {"oxygen", "air"} else None
    if shares.keys() in ({"mild"}, {"reactive"}):
        return whole
    if "reactive" in shares or (oxidants and any(map(_is_low_pressure, tokens))):
        return None
    # The rest of 5% Ar could be anything.
    is_passive = shares.keys() <= {"inert", "mild"} and None not in shares.values()
    if is_passive and sum(filter(None, shares.values())) < 99:
        return None
    percent = _percent_oxygen(shares)
    if percent is None:
        return None
    if "reducing" in shares and shares["reducing"] != 0:
        is_plain = percent < _TRACE <= (shares["reducing"] or 100)
        return "reducing" if is_plain else None
    return _by_oxygen(percent)


def _class_of(gas: str) -> str:
    return next(name for name, words in _GASES.items() if re.fullmatch(words, gas))


def _shares(tokens: list[re.Match[str]]) -> dict[str, float | None] | None:
    """The percentage of each class of gas, or None for one that isn't stated."""
    marks = [each for each in tokens if each["gas"] or each["share"]]
    gases: dict[int, float | None] = {n: None for n, each in enumerate(marks) if each["gas"]}
    for n, mark in enumerate(marks):
        if n in gases:
            continue
        # Shares stand before their gases, as in 5% H2/Ar, or after them, as in H2 (5%)/Ar.
        is_next = n + 1 in gases and marks[n + 1].string[mark.end() : marks[n + 1].start()].strip()
        leads = 0 not in gases or (len(marks) - 1 in gases and is_next in ("", "of"))
        owner = n + 1 if leads else n - 1
        percent = _percent(mark)
        if gases.get(owner, 0) is not None or percent is None:
            return None
        gases[owner] = percent
    if ratios := [each["ratio"] for each in tokens if each["ratio"]]:
        parts = [float(each.replace(",", ".")) for each in re.findall(_NUMBER, ratios[0])]
        if len(ratios) > 1 or not len(parts) == len(gases) == len(marks) or not sum(parts):
            return None
        gases = {n: 100 * part / sum(parts) for n, part in enumerate(parts)}
    if sum(filter(None, gases.values())) > 101:
        return None
    shares: dict[str, float | None] = {}
    for n, share in gases.items():
        name = _class_of(marks[n]["gas"])
        other = shares.get(name, 0)
        shares[name] = None if share is None or other is None else share + other
    return shares


def _percent(share: re.Match[str]) -> float | None:
    """None for a bound that leaves the kind open."""
    percent = float((share["number"] or "0").replace(",", ".")) * _PERCENT_OF[share["scale"]]
    if (bound := share["bound"] or "~")[0] in "<≤":
        return 0 if percent <= 1 else None
    return percent if bound == "~" or percent > 30 else None


def _percent_oxygen(shares: dict[str, float | None]) -> float | None:
    oxygen, air = shares.get("oxygen", 0), shares.get("air", 0)
    if len(shares) == 1:
        oxygen, air = (100 if each is None else each for each in (oxygen, air))
    if air is None and oxygen and _by_oxygen(oxygen) == "air":
        return oxygen
    return None if oxygen is None or air is None else oxygen + air * _OXYGEN_IN_AIR


def _is_low_pressure(token: re.Match[str]) -> bool:
    if not token["pressure"]:
        return False
    size = re.sub(r"^10\^?-", "1e-", token["size"]).replace(",", ".")
    return "<" in token[0] or float(size) * _BARS[token["unit"]] < 0.5


def _by_oxygen(percent: float) -> str:
    return "oxygen" if percent > 30 else "air" if percent >= 5 else "inert"


def check_number(name: str, value: Any, low: float, high: float) -> None:
    if value is None:
        return
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= min(high, sys.float_info.max)):
        bounds = f"from {low:g} to {high:g}" if high < math.inf else f"above {low:g}"
        raise InputError(f"{name} should be a number {bounds}, not {excerpt(value)}")
