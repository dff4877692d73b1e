"""An experiment's outcome, in the words that laboratories use for it."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

_LONGEST = 200
_PRODUCT = r"(?:(?:the |any )?(?:target|product|desired)(?: phase)?)"
_MADE = r"(?:formed|obtained|made|synthesi[sz]ed|detected|observed|found|present)"
_SUBJECT = r"(?:(?:reaction|synthesis|run|experiment) )?"
_YES, _NO = r"true|y(?:es)?|1(?:\.0)?|[✓✔✅]", r"false|no?|0(?:\.0)?|[✗✘❌]"
_FAILED = re.compile(
    rf"{_NO}|{_SUBJECT}(?:fail(?:ed|ure|s)?|unsuccessful)|negative|neg|bad"
    "|unreacted|amorphous|decomposed|(?:wrong|other) phases?"
    f"|no (?:reaction|success|{_PRODUCT})(?: {_MADE})?"
    f"|(?:{_PRODUCT} )?not (?:{_MADE}|successful|ok)|(?:did not|didn['’]t) (?:work|form|react)"
)
_SUCCESS = re.compile(
    f"{_YES}|{_SUBJECT}(?:succe(?:ss(?:ful)?|eded)|worked)|ok(?:ay)?|pass(?:ed)?|good|positive|pos"
    f"|(?:phase )?pure(?: phase)?|single phase|(?:{_PRODUCT} )?{_MADE}"
)
_PARTIAL = re.compile(
    r"partial(?:ly)?(?: \w+)?|partly(?: \w+)?|impure|(?:multi|mixed|two|bi) ?phas(?:es?|ic)"
    r"|(?:mostly|mainly|nearly|almost|not) (?:(?:phase )?pure|single phase|target)"
    r"|(?:(?:minor|some|with) )?(?:impurit(?:y|ies)|second(?:ary)? phases?)|incomplete(?: \w+)?"
)
_CLAUSE = re.compile(r"[():;,]|\s[-–—]\s|\s(?=(?:but|with)\b)")
# A remark that may take a failure back.
_SECOND_THOUGHT = re.compile(
    r"\b(?:but|then|later|first|initially|after|until|or|maybe|except|yet|ok|yes|worked|succe\w+"
    r"|pure|single|impurit\w+)\b|\?"
)


class Outcome(NamedTuple):
    # A `partial` one gave some of the target, and only a yield can say how much.
    kind: Literal["success", "failed", "partial"]
    # Whether the cell says more than was read.
    has_remark: bool = False
    # Whether it is a bare yes or no, whose meaning is the header's.
    is_yes_or_no: bool = False


def read_outcome(cell: object) -> Outcome | None:
    """None for words that say neither. A remark on a success makes it partial."""
    text = str(cell)
    return _outcome(text) if len(text) <= _LONGEST else None


@lru_cache(maxsize=1024)
def _outcome(text: str) -> Outcome | None:
    parts = _CLAUSE.split(unicodedata.normalize("NFKC", text).casefold())
    first, *rest = (re.sub(r"(?<=[a-z])[\s_-]+(?=[a-z])", " ", each.strip()) for each in parts)
    first, *rest = (each.rstrip(".!\ufe0f") for each in (first, *rest))
    # After a number, a comma is a decimal one, and a colon a ratio's.
    if rest and first[:1].isdigit():
        return None
    rest = [each for each in rest if each]
    is_yes_or_no = not rest and bool(re.fullmatch(f"{_YES}|{_NO}", first))
    if _FAILED.fullmatch(first):
        if any(_SECOND_THOUGHT.search(each) or _SUCCESS.fullmatch(each) for each in rest):
            return None
        return Outcome("failed", not all(map(_FAILED.fullmatch, rest)), is_yes_or_no)
    if any(map(_FAILED.fullmatch, rest)):
        return None
    if all(map(_SUCCESS.fullmatch, (first, *rest))):
        return Outcome("success", False, is_yes_or_no)
    is_partial = _SUCCESS.fullmatch(first) or _PARTIAL.fullmatch(first)
    return Outcome("partial", bool(rest)) if is_partial else None
