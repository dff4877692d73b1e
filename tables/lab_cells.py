"""The grammar of a sheet's temperatures, times and yields. A cell fits it whole, or is refused."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from ..chemistry.conditions import ABSOLUTE_ZERO_C

LONGEST_CELL = 200
TEMPERATURE_UNITS = {
    **dict.fromkeys("c degc oc celsius centigrade".split(), "C"),
    **dict.fromkeys("k kelvin".split(), "K"),
    **dict.fromkeys("f degf fahrenheit".split(), "F"),
}
TIME_UNITS = {
    **dict.fromkeys("wk wks week weeks".split(), "wk"),
    **dict.fromkeys("d day days".split(), "d"),
    **dict.fromkeys("h hr hrs hour hours".split(), "h"),
    **dict.fromkeys("m min mins minute minutes".split(), "min"),
    **dict.fromkeys("s sec secs second seconds".split(), "s"),
}
_HOURS = {"wk": 168, "d": 24, "h": 1, "min": 1 / 60, "s": 1 / 3600}
# Beside other steps, a smaller number is a time, a rate or part of a date.
_COOLEST_STEP_C, _ROOM_C, _HOTTEST_C = 20, 25, 4000

_MARKS = str.maketrans(
    {**dict.fromkeys("‐‑‒–—−", "-"), **dict.fromkeys("º˚", "°"), "×": "x", "*": "x", "’": "'"}
    | {each: f" {each}" for each in "¼½¾⅓⅔"}
)
# Folding would make a digit of a footnote's mark or an exponent.
_FOLDED = re.compile(r"[^\0-\x7f²³¹\u2070-\u2089\u2460-\u24ff]+")
_NUMBER = r"(?:(?:0|[1-9]\d*)(?:[.,]\d+)?|\.\d+)(?:e[+-]?\d{1,2})?"
_ABOUT = r"(?:(?:~|≈|ca\.?|approx\.?|about) ?)?"
_TOLERANCE = rf" ?± ?{_NUMBER}"
_THEN = r";|,(?!\d)|(?<=[a-z°]),|(?<!\de)\+|/|→|->|\band\b"
_NEXT_STEP = re.compile(rf",? then\b|{_THEN}")
_NEXT_TEMPERATURE = re.compile(rf"{_NEXT_STEP.pattern}|(?<!\de)-|\bto\b|(?<=\d{{3}}),(?=\d{{3}})")
# No furnace runs at 1.2 degrees.
_THOUSANDS = re.compile(r"(?<![\d.,])([1-9])[ ,.'](?=\d{3}(?![\de]))")
_DEGREES = rf"(?: ?(?:°|deg\.?|degrees?))?(?: ?({'|'.join(TEMPERATURE_UNITS)}))?"
_TEMPERATURE = re.compile(
    rf"{_ABOUT}({_NUMBER})(?:\(\d\d?\))?{_DEGREES}(?:{_TOLERANCE}{_DEGREES})?"
)
_ROOM = re.compile(r"r\.?t\.?|room temp(?:\.|erature)?|ambient")

_TIME_UNIT = rf"(?:{'|'.join(TIME_UNITS)})(?![a-z])\.?"
_TIME_PART = re.compile(rf"({_NUMBER}) ?({_TIME_UNIT}) ?")
_TIME = re.compile(
    rf"{_ABOUT}(?:(?P<low>{_NUMBER}) ?(?:-|to) ?|(?P<before>[1-9]\d?) ?x ?)?"
    rf"(?P<number>{_NUMBER})(?:{_TOLERANCE})? ?(?P<unit>{_TIME_UNIT})?(?: ?x ?(?P<after>[2-9]))?"
)
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?( ?(?:h|hrs?|hours?))?")
_FRACTION = re.compile(r"(?<![\d.,/])(?:(\d+) ([1-7])/|(?:(\d+) )?([1-7])⁄)([2-8])(?![\d.,/])")
# A fraction or two steps; a date; a thousand or a decimal; a decimal or two steps.
_TWO_READINGS = re.compile(
    r"(?<![\d.,/])(?:\d ?/ ?\d(?![\d.,/])|1 ?/ ?\d+(?![\d.,/]))|\d/\d+/\d{4}"
    r"|(?<![\d.])[1-9]\d*,(?!(?:\d|[05]0|[27]5)(?!\d)|\d+e[+-]?\d)\d"
)
_YIELD = re.compile(
    rf"(?P<bound>(?:>=?|≥) ?)?{_ABOUT}(?P<number>{_NUMBER})(?:\(\d\d?\)|(?: ?%)?{_TOLERANCE})?"
    r"(?: ?(?:(?:wt|mol)\.?[ -]?)?(?:%|percent))?"
)


class Amount(NamedTuple):
    number: float
    # Whether the cell gave a range or a bound, of which this is one end.
    is_end: bool = False


def plain_cell(cell: str) -> str:
    """In small letters, with one spelling for each mark."""
    text = cell[: LONGEST_CELL + 1].translate(_MARKS)
    text = _FOLDED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = " ".join(re.sub(r"\+/?-", "±", text).casefold().split())
    return f"{text}…" if len(cell) > LONGEST_CELL else text


def read_temperature(text: str, unit: str | None) -> Amount | None:
    """The hottest step in °C. `unit` is the column's."""
    steps = [each.strip() for each in _NEXT_TEMPERATURE.split(_THOUSANDS.sub(r"\1", text))]
    numbers, units = [], []
    for step in steps:
        if _ROOM.fullmatch(step):
            continue
        if not (found := _TEMPERATURE.fullmatch(step)):
            return None
        if len(own := {TEMPERATURE_UNITS[each] for each in found.groups()[1:] if each}) > 1:
            return None
        numbers.append(_number(found[1]))
        units.append(own.pop() if own else None)
    if not numbers:
        return Amount(_ROOM_C)
    degrees = [*map(_celsius, numbers, _each_unit(units, unit))]
    if not degrees or max(degrees) > _HOTTEST_C:
        return None
    return None if len(steps) > 1 and min(degrees) < _COOLEST_STEP_C else Amount(max(degrees))


def read_time(text: str, unit: str | None, *, may_be_of_day: bool = False) -> Amount | None:
    """The sum of the steps in hours. `unit` is the column's."""
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds, says_hours = clock.groups()
        if says_hours or unit == "h" or (seconds and not may_be_of_day):
            return Amount(int(hours) + int(minutes) / 60 + float(seconds or 0) / 3600)
        return None
    text = re.sub(r"^(\d+h[0-5]\d)$", r"\1min", text)
    text = _FRACTION.sub(_decimal, re.sub(r"(?<=[a-z])( ?)0(?=\d)", r"\1", text))
    if _TWO_READINGS.search(text):
        return None
    numbers, units, is_end = [], list[str | None](), False
    for step in map(str.strip, _NEXT_STEP.split(text)):
        if found := _TIME.fullmatch(step):
            number, own = _number(found["number"]), _time_unit(found["unit"])
            if found["low"] and _number(found["low"]) >= number:
                return None
            # 1.440 min is a day in half the world's spreadsheets.
            if (own or unit) in ("min", "s") and re.fullmatch(r"[1-9]\d*\.\d{3}", found["number"]):
                return None
            is_end |= bool(found["low"])
            numbers.append(number * int(found["before"] or 1) * int(found["after"] or 1))
            units.append(own)
        elif (total := _in_parts(step)) is not None:
            numbers.append(total)
            units.append("h")
        else:
            return None
    if not (stated := _each_unit(units, unit)):
        return None
    return Amount(sum(n * _HOURS[each] for n, each in zip(numbers, stated, strict=True)), is_end)


def read_yield(text: str) -> Amount | None:
    """The number as it is written, on either scale."""
    found = _YIELD.fullmatch(text)
    if not found or (found["bound"] and not _number(found["number"])):
        return None
    return Amount(_number(found["number"]), bool(found["bound"]))


def _each_unit(own: Sequence[str | None], usual: str | None) -> list[str]:
    """A step without a unit has the column's or the last step's. Empty if that leaves a doubt."""
    if None in own:
        usual = usual or own[-1]
        if not usual or set(own) - {None, usual}:
            return []
    return [each or usual or "" for each in own]


def _in_parts(step: str) -> float | None:
    """The hours of `2 h 30 min`, in which each part is less than one of the unit before it."""
    total, most, end = 0.0, float("inf"), 0
    while part := _TIME_PART.match(step, end):
        size = _HOURS[_time_unit(part[2]) or ""]
        if not size < most or not _number(part[1]) * size < most:
            return None
        total, most, end = total + _number(part[1]) * size, size, part.end()
    return total if step and end == len(step) else None


def _decimal(fraction: re.Match[str]) -> str:
    above, below = int(fraction[2] or fraction[4]), int(fraction[5])
    whole = int(fraction[1] or fraction[3] or 0)
    return str(whole + above / below) if above < below else fraction[0]


def _time_unit(word: str | None) -> str | None:
    return TIME_UNITS[word.rstrip(".")] if word else None


def _celsius(degrees: float, unit: str) -> float:
    return {"C": degrees, "K": degrees + ABSOLUTE_ZERO_C, "F": (degrees - 32) / 1.8}[unit]


def _number(text: str) -> float:
    return float(text.replace(",", "."))
