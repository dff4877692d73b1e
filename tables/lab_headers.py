"""Which of a laboratory's columns hold the outcome, the yield and the conditions."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from .lab_cells import TEMPERATURE_UNITS, TIME_UNITS

# A `property` is a temperature that was measured. An `unclear` one may be that or a firing's.
Role = Literal["outcome", "yield", "temperature", "atmosphere", "time", "property", "unclear"]

_UNITS: dict[Role, dict[str, str]] = {
    "temperature": TEMPERATURE_UNITS,
    "time": TIME_UNITS | {"hh": "h"},
    "yield": dict.fromkeys("% percent percentage pct".split(), "%"),
}
_FILLER = frozenset("in deg degree degrees of the by wt mol weight mass mm ss".split())
_NAMES: dict[Role, str] = {
    "yield": "yields?|(?:phase|target|product) (?:fraction|purity)",
    "outcome": "outcomes?|results?|status|success|successful|succeeded|worked|failed|failure"
    "|(?:pass )?fail",
    "temperature": "temperatures?|temps?|tmax|t",
    "atmosphere": "atmospheres?|atmos|atm|gas",
    "time": "times?|duration|dwell|hold|t",
}
_OF_FIRING = re.compile(
    r"\b(?:max|maximum|highest|peak|final|(?:re|pre)?(?:fir(?:e|ed|ing)|sinter\w*|calc(?:in\w+)?"
    r"|anneal\w*|heat(?:ing)?)|synthesis|reaction|experiment|furnace|hold(?:ing)?|dwell|melt"
    r"|soak(?:ing)?|growth|step|stage)\b"
)
_MAY_QUALIFY = frozenset(
    "target product phase fraction xrd set setpoint gas fail total conditions result results run "
    "overall isolated first second third st nd rd at temperature temp".split()
)
_STEPS = (
    r"(?:re|pre|post)?(?:fir(?:e|ed|ing)|sinter(?:ed|ing)?|calc(?:in(?:e|ed|ing|ation))?"
    r"|anneal(?:ed|ing)?)|growth"
)
_OF_RESULT = "target|product|phase|p?xrd|overall|final|reaction|synthesis|experiment(?:al)?|run"
_OF_CONDITION = (
    rf"{_STEPS}|(?:re|pre)?heat(?:ing)?|treatment|melt|soak(?:ing)?|hold(?:ing)?|dwell(?:ing)?"
    r"|sps|hot press(?:ing)?|reduction|nitridation|pyrolysis|reaction|synthesis|experiment|furnace"
    r"|max|maximum|highest|peak|final|step|stage|first|second|third|st|nd|rd|th|re|pre|post|set"
    r"|conditions|(?:at (?:max |peak )?)?temp(?:erature)?"
)
# A header has a role only if these are all of its other words. Any other may change what it is of.
_QUALIFIERS: dict[Role, str] = {
    "yield": rf"{_OF_RESULT}|fraction|purity|total|isolated|measured|from|rietveld|results?",
    "outcome": rf"{_OF_RESULT}|{_STEPS}",
    "atmosphere": rf"{_OF_CONDITION}|type|used",
    "time": rf"{_OF_CONDITION}|total|overall",
}
_OF_BY_PRODUCT = re.compile(
    r"impurit|(?:second(?:ary)?|2nd|minor|other|side|extra|by)[ -]?(?:phase|product)|unreacted"
)
# A yield in grams says nothing of the share, and a rate is no time or temperature.
_OF_ANOTHER_KIND = re.compile(
    r"\b(?:m?g|grams?|rates?|ramp|flow|pressure|cooling|milling|storage|start|quantum|strength"
    r"|stress|theoretical|expected|predicted|notes?|comments?|method)\b"
)
_OF_PREPARATION = re.compile(r"\b(?:mill|dry|drying|grinding|mixing|stirring|ramps|ramping)\b")
# Not the 300 K at which something was measured, nor °C/min, nor µV/K.
_IN_DEGREES = re.compile(
    r"(?<!\d\d)(?<!\d\d )(?<!/)(?:(?:°|\bdeg(?:rees?)?\.?) ?[cfk]|[(\[] ?o?[cfk] ?[)\]]"
    r"|\b(?:oc|celsius|centigrade|kelvin|fahrenheit))(?![a-z]| ?[/·]| ?(?:per|min|h|s)\b| ?\^?-?1)"
)
_ENDS_IN_UNIT = re.compile(r"(?<!\d\d)[ /,]+(?:o|° ?)?[cfk]$")
_ENDS_IN_HOURS = re.compile(r"(?<![cfk]/)\b(?:h|hrs?|hours|min|minutes|days)\W*$")
_PROPERTY = re.compile(
    r"\b(?:curie|n[eé]el|weiss|debye|critical|transition|superconduct\w*|blocking|onset|boiling"
    r"|(?:melting|softening|freezing|dew|flash) (?:point|pt)|liquidus|solidus|[mb]\.? ?p|θ\w*"
    r"|t ?(?:[cngmbdx]|cw|mi|[159]0)\b(?= ?[(\[/°]| [cfk]$| in\b)|^t[cngm]$|measurement|measured at"
    r"|test(?:ing)?|operating|dsc|dta|tga?|room|ambient|storage|error|uncertainty|std|tolerance"
    r"|theta|coefficient|δt|delta)\b|±"
)
_PROPERTY_OR_STEP = re.compile(
    r"\b(?:melting|decomposition|crystalli[sz]ation|ordering|ignition|xrd)\b|^t c$"
)
_OF_PRODUCT = re.compile(
    r"xrd|phase|pur(?:e|ity)|\bform(?:ed|s|ation)\b|synthesi[sz]ed|obtained|\bmade\b|reacted|yield"
    r"|conversion|outcome|succe"
)
# Y, N and NO are symbols and initials here.
_OF_SYMBOLS = re.compile(
    r"dopant|element|\bsite|cation|anion|metal|system|additive|formula|operator|initials|\bby\b"
    r"|^(?:[abmrx]|re|ln)$"
)


class LabColumn(NamedTuple):
    key: str
    role: Role | None
    # What the header says of the unit, if anything.
    unit: str | None
    # Its other words and numbers, which tell the steps of a firing apart.
    step: str
    # Whether the header names its role among words that we don't know, as `Char yield` does.
    is_doubtful: bool = False

    @property
    def is_dwell(self) -> bool:
        return bool(re.search("dwell|hold|soak|at_(?:max_|peak_)?temp", self.key))

    @property
    def is_total(self) -> bool:
        return bool(re.search("total|overall", self.key))

    @property
    def is_of_firing(self) -> bool:
        return bool(_OF_FIRING.search(_spaced(self.key)))

    @property
    def is_of_product(self) -> bool:
        return bool(_OF_PRODUCT.search(_spaced(self.key)))

    @property
    def may_be_yield(self) -> bool:
        return bool(re.search("purity|conversion|rietveld", self.key))

    @property
    def holds_symbols(self) -> bool:
        return bool(_OF_SYMBOLS.search(_spaced(self.key)))

    @property
    def is_turned(self) -> bool:
        """Under the header `failed`, yes is a failure."""
        return "fail" in self.key and not re.search("pass|succe|ok", self.key)

    @property
    def may_be_of_reply(self) -> bool:
        """Whether a record of a model's reply could have such a column too."""
        if self.role == "time":
            return self.unit != "h" and not self.is_of_firing
        if self.role == "temperature":
            return not (self.unit or self.is_of_firing)
        return self.role == "outcome" and "status" in self.key


def column_as(key: str, role: Role | None) -> LabColumn:
    units = _UNITS.get(role, {}) if role else {}
    # A second firing is not timed in seconds.
    words = re.findall(r"[^\W\d_]+|%|\d+", re.sub(r"second(?=_[a-z])", "2_nd", key))
    unit = next((units[word] for word in reversed(words) if word in units), None)
    if role == "temperature" and (degrees := _IN_DEGREES.search(_spaced(key))):
        unit = next((units[word] for word in _words_of(degrees[0]) if word in units), unit)
    names = _NAMES.get(role, "") if role else ""
    rest = (w for w in words if not (w in units or w in _FILLER or re.fullmatch(names, w)))
    # Sinter and sintering are one step.
    return LabColumn(key, role, unit, " ".join(word[:5] for word in rest))


@lru_cache(maxsize=1024)
def lab_column(key: str, target: str = "") -> LabColumn:
    """`ybco_fraction` is the yield where the target's elements have those initials."""
    header = _spaced(key[:200])
    for alias in filter(None, (target[:200], "".join(re.findall("[A-Z]", target[:200])))):
        header = re.sub(rf"(?<![\w.]){re.escape(alias.casefold())}(?![\w.])", "target", header)
    role, is_whole = _role(header)
    return column_as(key, role)._replace(is_doubtful=not is_whole)


@lru_cache(maxsize=64)
def result_column(keys: tuple[str, ...]) -> str | None:
    """The first that is named as only an experiment's outcome or yield would be."""
    results = (each for each in map(lab_column, keys) if each.role in ("outcome", "yield"))
    return next(
        (each.key for each in results if not (each.may_be_of_reply or each.is_doubtful)), None
    )


def _role(header: str) -> tuple[Role | None, bool]:
    """The role that the header names, and whether all of its words are understood."""
    words = _words_of(header)
    if _is_temperature(header, words):
        if _PROPERTY.search(header):
            return "property", True
        return "unclear" if _PROPERTY_OR_STEP.search(header) else "temperature", True
    if _PROPERTY.search(header) and "result" not in header:
        return None, True
    if "%" in words and {"target", "phase"} & {*words}:
        words.insert(words.index("target" if "target" in words else "phase") + 1, "fraction")
    doubted: Role | None = None
    for role, qualifiers in _QUALIFIERS.items():
        units = _UNITS.get(role, {})
        text = " ".join(w for w in words if w not in _FILLER and w not in units)
        rest, count = re.subn(rf"\b(?:{_NAMES[role]})\b", "", text)
        is_condition = role in ("atmosphere", "time")
        if _OF_ANOTHER_KIND.search(rest) or (is_condition and _OF_PREPARATION.search(rest)):
            continue
        # In brackets, atm is a pressure's unit.
        if role == "atmosphere" and re.search(r"[(\[]atm", header):
            continue
        if count or (role == "time" and _ENDS_IN_HOURS.search(header) and _OF_FIRING.search(rest)):
            if not (
                re.sub(rf"\b(?:{qualifiers})\b", "", rest).strip() or _leaves_doubt(role, header)
            ):
                return role, True
            doubted = doubted or role
    if not doubted and _OF_BY_PRODUCT.search(header):
        doubted = "outcome"
    return doubted, not doubted


def _leaves_doubt(role: Role, header: str) -> bool:
    """Though each word is known: phase 2 is not the target, and a total may include milling."""
    if role == "time":
        return bool(re.search("total|overall", header)) and not _OF_FIRING.search(header)
    is_numbered = re.search(r"\d", header) and (role == "yield" or "phase" in header)
    return bool(is_numbered or _OF_BY_PRODUCT.search(header))


def _is_temperature(header: str, words: list[str]) -> bool:
    if re.search(r"\b(?:rates?|per)\b|[cfk] ?/ ?(?:min|h|s)", header):
        return False
    if _IN_DEGREES.search(header):
        return True
    names = [word for word in words if re.fullmatch(_NAMES["temperature"], word)]
    if _ENDS_IN_UNIT.search(header):
        return bool(names or _OF_FIRING.search(header) or _PROPERTY.search(header))
    if not names or TIME_UNITS.keys() & words[-1:]:
        return False
    rest = " ".join(word for word in words if word not in names and word not in _FILLER)
    if _OF_ANOTHER_KIND.search(rest) or re.search(r"\b(?:time|sampling)\b", rest):
        return False
    is_plain = _MAY_QUALIFY.issuperset(rest.split()) or bool(_OF_FIRING.search(rest))
    return is_plain or words[-1].startswith("temp")


def _spaced(key: str) -> str:
    return key.replace("_\u030a", "°").replace("_", " ")


def _words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|%", text.casefold())
