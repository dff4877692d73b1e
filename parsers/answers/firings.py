"""Tells a list of firing conditions from a list of precursors."""

import re

from ...chemistry.elements import NAMES
from .phrases import is_substance

# A comment, a string or a bare value. What a colon follows is a key.
_VALUE = re.compile(
    r"""(?:\#|//)[^\n]*+|(?:"([^"\n]*+)"?|'([^'\n]*+)'?|([^\s\[\](){},:"'\#]++))(\s*+:)?"""
)
_CONDITION = re.compile(
    r"^[~≈<>]?[\d.\s–-]++$|(?<![\w.)])\d[\d.]*+\s?(?:[°º]\s?[CFK]?|℃|%|[CK](?![\w(])"
    r"|(?:h|hrs?|hours?|min\w*|days?|deg\w*|atm|bar|[kMG]?Pa|rpm)\b)"
    r"|(?i:\b(?:air|argon|nitrogen|oxygen|hydrogen|inert|vacuum|ambient|reducing|oxidi[sz]ing"
    r"|solid.state|sol.gel|(?:calcin|sinter|anneal|quench|grind|mill|hydrotherm)[a-z]*+)\b)"
)
# These may be the atmosphere, or precursors.
_GAS = re.compile(r"(?<![A-Za-z)])(?:[OHN][2₂]|Ar|He|CO[2₂]?|NH[3₃])(?![\w(])")
_FORMULA = re.compile(r"(?<![A-Za-z])[A-Z][a-z]?[A-Z\d(₀-₉]")
_STARTS_WITH_FORMULA = re.compile(rf"""[\s\[("']*+(?!{_GAS.pattern}){_FORMULA.pattern}""")
_ELEMENTS = frozenset({*NAMES, *NAMES.values()})
# No list of conditions is longer, and a longer one isn't worth the time.
_LONGEST = 4_000


def is_firings(source: str) -> bool:
    """Whether a list, as written, gives a condition and names no precursor."""
    if len(source) > _LONGEST or _STARTS_WITH_FORMULA.match(source):
        return False
    has_condition = False
    for match in _VALUE.finditer(source):
        value = match[1] or match[2] or match[3]
        if value and not match[4]:
            rest, conditions = _CONDITION.subn("", value)
            rest = _GAS.sub("", rest).strip()
            is_whole = rest == value and (rest in _ELEMENTS or is_substance(rest))
            if is_whole or _FORMULA.search(rest):
                return False
            has_condition = has_condition or bool(conditions)
    return has_condition
