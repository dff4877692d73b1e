"""One quick look for the commonest texts: plain oxides, which no step would change or refuse."""

import re
from functools import lru_cache

_NUMBER = r"(?>\d\d?+(?>\.\d++)?+)?+"
# Symbols that are part of no abbreviation, label or slip, given what follows them.
_SYMBOL = (
    r"[A-Z][abdgiy]|[BCFGRST]e|[IMSZ]n|[CEISZ]r|[ACELR]u|[AT]l|[MH]o|[ST]m|Sc|Hf|Cs|Pt"
    r"|O(?=\d)|[BKPVWY](?=\d(?<!P2)|O\d|[A-Z][a-z]|2[O.])|(?:Co|Pr)(?=\d?(?:\.\d|O\d|[A-Z][a-z]))"
)
_OXIDE = re.compile(rf"(?>\(*+(?:{_SYMBOL}){_NUMBER}(?>\){_NUMBER})*+){{2,}}+")
_ENDS_IN_OXYGEN = re.compile(r"O[\d.)]+$")


# Each normalizer and then the reader ask about the same text.
@lru_cache(maxsize=16)
def is_ordinary(text: str) -> bool:
    return bool(_OXIDE.fullmatch(text) and _ENDS_IN_OXYGEN.search(text))
