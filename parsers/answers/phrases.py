"""Reads one precursor set from a line of text: `BaCO3 + TiO2`, or a whole reaction.

It also tells a list of precursors from prose, and from a list of firing conditions.
"""

import re
from contextlib import suppress
from itertools import pairwise

from ...chemistry.elements import NAMES
from ...chemistry.formula import FormulaError
from ..formulas.grammar import COUNT, read_formula
from ..formulas.spelling import to_plain_text
from .answer import Span

_EMPHASIS = re.compile(r"\*\*|__|`|\$|\\[()\[\]]|\\(?:quad|qquad)")
_TEX_SPACE = re.compile(r"\\[,; ]")
_TEX_WRAPPER = re.compile(r"\\(?:ce|text|boxed|mathrm)\{(.*\+.*)\}")
_CONDITIONS = r"(?:\[[^\]]{0,40}\])?"
_ARROW = re.compile(
    r"(?P<back><-{1,3}(?!>|-)|<=(?!>|=)|[←⟵⇐]|\\(?:long)?leftarrow|\\gets)"
    rf"|(?P<forth>(?:-{{1,2}}[(\[][^)\]]{{0,40}}[)\]])?<?[-=]{{1,3}}>{_CONDITIONS}|[→⟶⇒⟹⇌↔➔➜]|–>|--Δ-->"
    rf"|\\(?:long)?[rR]ightarrow|\\to\b|\\xrightarrow{_CONDITIONS}\{{(?:[^{{}}]|\{{[^{{}}]*\}}){{0,60}}\}})"
    r"|="
)
_CLAUSE_BREAK = re.compile(
    r": | [-–—#] |—|(?<=[\w)])\. (?=[A-Z][a-z]{2}|A )| \[\d+\]"
    r"|,? (?:at ~?\d|via |in air|(?:then |calcined|fired|heated|sintered|followed by))"
)
_BRACKET_OR_SEPARATOR = re.compile(
    r"(?P<open>[(\[{])|(?P<close>[)\]}])|[,;] ?and |[+,;、，]| (?:and|&|with) |<br ?/?>"
)
_QUOTES = "\"'“”‘’ "
_COUNT = COUNT + r"|[½⅓⅔¼¾]|\(\d+/\d+\)|\\frac\{\d+\}\{\d+\}"
_SPACED_COEFFICIENT = re.compile(rf"^(?:{_COUNT}) +(?=[^·]+(?:·[^·]*H[2₂]O)?$)")
_COEFFICIENT = re.compile(rf"^(?:{_COUNT}|\([\dxy.+/-]+\)|[xy])[ *]*(?=[A-Z(\[\\])")
_ADDUCT = re.compile(r"(?:[·•⋅*]|\.(?=[A-Z]))(?![\d./ xn]*H[2₂]O)")
# A note in words. One that hedges, adds something or names a hydrate is left for the normalizer.
_NOTE = re.compile(
    r" +\((?!(?:or|and|plus|alternatively|optionally) |with [A-Z]|as (?![^()]*source)|\+)"
    r"(?![^()]*hydrate)(?=[^()]*(?:[a-z]{3}|[°\u3040-\u9fff]|\d:\d|\d{3} ?[CK]\b))[^()]*\)\.?$"
)
_FORMULA = r"(?:[α-ω]-)?[\d(\[\\]*+(?:[A-Z][a-z]?+(?![a-z])|text|math|ce\{)\S*+"
_NAME = r"(?:[A-Za-z()-]++ ){0,4}[A-Za-z]++(?<=ide|ate|ite|cid|ica|ina|nia|ria)"
_SUBSTANCE = re.compile(rf"(?:{_FORMULA}(?> ?[·•] ?\S++)*+|{_NAME})(?: ?[(\[].*[)\]])?")
_LONGEST_PHRASE = 1_000

# What may part one reaction's products from the next one's sources, the surest first.
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"[;,.]? (?=\(?\d\d?[.)] )",
        r"[;；] ?|\\\\",
        r"(?<=[\w)$*`])\. ",
        r",? (?:or|and) ",
        r"[,，] ",
    )
]
_BRACKETED = re.compile(r"\([^()]{3,}\)")
_LINK = re.compile(r"(?i) *+(?:or|and|alternatively|also),? ")
_NEXT_STEP = re.compile(r"(?i)\bthen\b|followed by")
_LONGEST_BETWEEN = 300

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
_FORMULA_START = re.compile(r"(?<![A-Za-z])[A-Z][a-z]?[A-Z\d(₀-₉]")
_STARTS_WITH_FORMULA = re.compile(rf"""[\s\[("']*+(?!{_GAS.pattern}){_FORMULA_START.pattern}""")
_ELEMENTS = frozenset({*NAMES, *NAMES.values()})
# No list of conditions is longer, and a longer one isn't worth the time.
_LONGEST_FIRINGS = 4_000


def is_substance(entry: str) -> bool:
    """Whether an entry looks like a formula or a name, rather than prose."""
    return _SUBSTANCE.fullmatch(entry) is not None


def is_set(entries: list[str]) -> bool:
    """Whether the entries look like several substances and nothing else."""
    return len(entries) > 1 and all(map(is_substance, entries))


def has_arrow(text: str) -> bool:
    """Whether the text holds a reaction arrow."""
    return any(arrow.lastgroup for arrow in _ARROW.finditer(text))


def read_phrase(text: str, target: str | None) -> list[str]:
    """The precursors that a line lists, without its label, its notes or a reaction's products."""
    text = _TEX_SPACE.sub(" ", _EMPHASIS.sub("", text)).strip()
    if text.isalnum() or len(text) > _LONGEST_PHRASE:
        return [text]
    clauses = [_read_clause(clause, target) for clause in _CLAUSE_BREAK.split(text, maxsplit=4)]
    several = (entries for entries in clauses if is_set(entries))
    mostly = (e for e in clauses if len(e) > 1 and 2 * sum(map(is_substance, e)) >= len(e))
    # The last, because a label comes first and may be a symbol itself, as in `Ba: BaCO3`.
    single = (entries for entries in reversed(clauses) if entries and is_substance(entries[0]))
    return next(several, None) or next(mostly, None) or next(single, clauses[0])


def split_reactions(line: str) -> list[Span]:
    """One part for each reaction. A chain of arrows, or a later step, stays with its start."""
    if line.lstrip().startswith("|"):
        return [(0, len(line))]
    parts = []
    start = 0
    for first, second in pairwise(_ARROW.finditer(line)):
        between = line[first.end() : second.start()]
        if 6 < len(between) < _LONGEST_BETWEEN and (cut := _last_break(between)):
            parts.append((start, first.end() + cut.start()))
            start = first.end() + cut.end()
            start = link.end() if (link := _LINK.match(line, start)) else start
    return [*parts, (start, len(line))]


def is_firings(source: str) -> bool:
    """Whether a list, as written, gives a condition and names no precursor."""
    if len(source) > _LONGEST_FIRINGS or _STARTS_WITH_FORMULA.match(source):
        return False
    has_condition = False
    for match in _VALUE.finditer(source):
        value = match[1] or match[2] or match[3]
        if value and not match[4]:
            rest, conditions = _CONDITION.subn("", value)
            rest = _GAS.sub("", rest).strip()
            is_whole = rest == value and (rest in _ELEMENTS or is_substance(rest))
            if is_whole or _FORMULA_START.search(rest):
                return False
            has_condition = has_condition or bool(conditions)
    return has_condition


def _read_clause(text: str, target: str | None) -> list[str]:
    text = _NOTE.sub("", text.strip(" ,.:;"))
    if (wrapped := _TEX_WRAPPER.fullmatch(text)) and len(_cut(text)) == 1:
        text = wrapped[1]
    arrow = _ARROW.search(text)
    if arrow is None:
        return [_SPACED_COEFFICIENT.sub("", entry) for entry in _split(text)]
    left = _split(text[: arrow.start()])
    right = _split(_ARROW.split(text[arrow.end() :], maxsplit=1)[0])
    left, right = ([_without_coefficient(entry) for entry in side] for side in (left, right))
    points_back = arrow.lastgroup == "back" or (not arrow.lastgroup and len(right) > len(left))
    sources, products = (right, left) if points_back else (left, right)
    # `BaTiO3 -> BaCO3 + TiO2` is a retrosynthesis, whichever way its arrow points.
    could_be_products = len(sources) == 1 or (not arrow.lastgroup and len(sources) == 2)
    is_reversed = could_be_products and len(products) > 1 and _is_target(sources[0], target)
    return products if is_reversed else sources


def _without_coefficient(entry: str) -> str:
    # In 4MgCO3·Mg(OH)2 the number is part of the formula.
    is_own = _ADDUCT.search(entry) and not re.match(rf"(?:{_COUNT}) ", entry)
    return entry if is_own else _COEFFICIENT.sub("", entry)


def _is_target(entry: str, target: str | None) -> bool:
    if target is None:
        return False
    with suppress(FormulaError):
        return read_formula(to_plain_text(entry)) == read_formula(to_plain_text(target))
    return entry == target


def _split(text: str) -> list[str]:
    """Cut at the separators outside brackets. Brackets around the whole are dropped."""
    text = text.strip()
    entries = _cut(text)
    if len(entries) == 1 and text[:1] + text[-1:] in ("[]", "()", "{}"):
        inner = _cut(text[1:-1])
        entries = inner if len(inner) > 1 or text[1] in _QUOTES else entries
    cleaned = (entry.strip(_QUOTES) for entry in entries)
    return [_without_note(entry) for entry in cleaned if entry]


def _without_note(entry: str) -> str:
    return _NOTE.sub("", entry) if entry.endswith(")") else entry


def _cut(text: str) -> list[str]:
    entries = []
    depth = start = 0
    for mark in _BRACKET_OR_SEPARATOR.finditer(text):
        if mark.lastgroup:
            depth += 1 if mark.lastgroup == "open" else -1
        elif depth == 0:
            entries.append(text[start : mark.start()])
            start = mark.end()
    return [*entries, text[start:]]


def _last_break(between: str) -> re.Match[str] | None:
    if _NEXT_STEP.search(between):
        return None
    outside = _BRACKETED.sub(lambda note: "x" * len(note[0]), between)
    return next((found[-1] for each in _BREAKS if (found := list(each.finditer(outside)))), None)
