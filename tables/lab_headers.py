"""Which of a laboratory's columns hold the outcome, the yield and the conditions."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

Role = Literal["outcome", "yield", "temperature", "atmosphere", "time"]

_UNITS: dict[Role, dict[str, str]] = {
    "temperature": {
        **dict.fromkeys("c degc oc celsius centigrade".split(), "C"),
        **dict.fromkeys("k kelvin".split(), "K"),
        **dict.fromkeys("f degf fahrenheit".split(), "F"),
    },
    "time": {
        **dict.fromkeys("h hr hrs hour hours".split(), "h"),
        **dict.fromkeys("min mins minute minutes".split(), "min"),
        **dict.fromkeys("d day days".split(), "d"),
        **dict.fromkeys("s sec seconds".split(), "s"),
    },
    "yield": dict.fromkeys("% percent percentage pct".split(), "%"),
}
_FILLER = frozenset("in deg degree degrees of the by wt mol weight mass total".split())
_NAMES: dict[Role, str] = {
    "outcome": "outcomes?|results?|status|success|successful|succeeded|worked|failed|failure",
    "yield": "yields?|(?:phase|target|product) (?:fraction|purity)",
    "temperature": "temperatures?|temps?|tmax",
    "atmosphere": "atmospheres?|atmos|gas",
    "time": "time|duration|dwell|hold",
}
# A Curie temperature or a milling time is no part of the firing.
_OF_FIRING = re.compile(
    r"\b(?:max|maximum|highest|peak|final|fir(?:e|ing)|sinter(?:ing)?|calcin\w+|anneal(?:ing)?"
    r"|synthesis|reaction|experiment|furnace|heat(?:ing)?|hold(?:ing)?|dwell|soak(?:ing)?)\b"
)
_MAY_QUALIFY = frozenset("target product phase fraction xrd set setpoint step gas fail".split())


class LabColumn(NamedTuple):
    key: str
    role: Role
    # What the header says of the unit, if anything.
    unit: str | None


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|%", text.casefold())


def unit_in(text: str, role: Role) -> str | None:
    units = _UNITS.get(role, {})
    return next((units[word] for word in reversed(words_of(text)) if word in units), None)


def lab_columns(keys: Iterable[str], target: str) -> list[LabColumn]:
    """`ybco_fraction` is the yield where the target's elements have those initials."""
    aliases = {"".join(re.findall("[A-Z]", target)).lower(), "".join(words_of(target))}
    found = ((key, _role(key, aliases)) for key in keys)
    return [LabColumn(key, role, unit_in(key, role)) for key, role in found if role]


def _role(key: str, aliases: set[str]) -> Role | None:
    if re.fullmatch(r"t_?(?:[(\[/]|[°º]).{0,8}", key) and unit_in(key, "temperature"):
        return "temperature"
    if key == "atm":
        return "atmosphere"
    words = ["target" if word in aliases else word for word in words_of(key)]
    if words[:1] in (["target"], ["phase"]) and "%" in words:
        words.insert(1, "fraction")
    for role, names in _NAMES.items():
        text = " ".join(w for w in words if w not in _FILLER and w not in _UNITS.get(role, ()))
        rest, count = re.subn(rf"\b(?:{names})\b", "", text)
        is_plain = _MAY_QUALIFY.issuperset(rest.split())
        # A yield in grams says nothing of the share, and a rate is no time or temperature.
        is_other = re.search(r"\b(?:m?g|grams?|rate|ramp|flow|pressure|cooling)\b", rest)
        if count and not is_other and (is_plain or _OF_FIRING.search(rest)):
            return role
    return None
