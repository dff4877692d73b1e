"""An experiment's outcome, in the words that laboratories use for it."""

import re
from typing import Literal

Outcome = Literal["success", "failed"]

_PRODUCT = r"(?:(?:the |any )?(?:target|product|desired)(?: phase)?)"
_MADE = r"(?:formed|obtained|made|synthesi[sz]ed|detected|observed|found|present)"
_WORDS: dict[Outcome, re.Pattern[str]] = {
    "failed": re.compile(
        r"fail(?:ed|ure|s)?|unsuccessful|negative|neg|bad|false|no?|0(?:\.0)?|[✗✘❌]"
        "|unreacted|amorphous|decomposed|(?:wrong|other) phases?"
        f"|no (?:reaction|success|{_PRODUCT})(?: {_MADE})?"
        f"|(?:{_PRODUCT} )?not (?:{_MADE}|successful|ok)|(?:did not|didn['’]t) (?:work|form|react)"
    ),
    "success": re.compile(
        "succe(?:ss(?:ful)?|eded)|ok(?:ay)?|pass(?:ed)?|worked|good|positive|pos|true|y(?:es)?"
        rf"|1(?:\.0)?|[✓✔✅]|(?:phase )?pure(?: phase)?|single phase|(?:{_PRODUCT} )?{_MADE}"
        "|partial(?:ly successful| success)?"
    ),
}
# "Failed (melted)", "success: trace of CuO".
_REMARK = re.compile(r"\s*[(:;,]|\s[-–—]\s")


def read_outcome(cell: object) -> Outcome | None:
    """None for words that say neither. A remark may follow them."""
    text = _REMARK.split(str(cell)[:200].casefold(), maxsplit=1)[0]
    words = " ".join(re.split(r"[\s_-]+", text.strip(" .!\ufe0f\t\n")))
    return next((outcome for outcome, usual in _WORDS.items() if usual.fullmatch(words)), None)
