"""Measures of a reply's reasoning: its length, its repetition, and the chemistry it mentions."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from ...chemistry.elements import SYMBOLS
from ...chemistry.formula import Formula, FormulaError
from ...parsers.answers.answer import END_OF_TURN
from ...parsers.answers.reasoning import MARKERS, split_reasoning
from ...parsers.answers.tags import until_end
from ...parsers.formula_reader import normalize
from ...parsers.formulas.vocabulary import DIATOMIC, ELEMENT_WORDS
from ...rewards.style import repeated_share


class Trace(NamedTuple):
    """The measures of one trace. A reply with neither reasoning nor a fence is its own trace."""

    words: int
    # The share of four-word runs that repeat an earlier one, as the term `repetition` has it.
    repetition: float
    # Mentions of a compound or a diatomic gas. Names, ions and lone symbols don't count.
    formulas: int
    # Mentions of a route or a step, such as sol-gel or calcination.
    methods: int
    # Stated values: Ti4+, Fe(III), +2, "trivalent". The phrase "oxidation state" doesn't count.
    oxidation_states: int
    # Different elements, by name, by symbol or in a formula. Symbols that are also words, such as
    # In, count only in ions and formulas.
    elements: int
    # Mentions of a class of compound, such as oxide or nitrate.
    precursor_types: int


_MARKER = re.compile(
    "|".join([*(re.escape(marker) for pair in MARKERS for marker in pair), END_OF_TURN.pattern])
)
_MARKUP = re.compile(r"\\[a-zA-Z]+|[$_{}^*`]|</?su[bp]>")
_METHOD = re.compile(
    r"""\b(?:
      solid[- ]?(?:state|phase) | ceramic\ (?:method|route) | sol[- ]?gel | pechini
    | (?:hydro|solvo|carbo)thermal\w* | (?:co-?)?precipitation | (?:auto-?)?combustion
    | molten[- ]salt | flux\ (?:method|growth|synthesis|route) | mechano-?chemical\w*
    | ball[- ]?mill\w* | (?:spray[- ])?pyrolysis | (?:spray|freeze)[- ]drying | microwave
    | arc[- ]melting | melt[- ]quench\w* | ion[- ]exchange | vapou?r[- ](?:deposition|transport)
    | calcin(?:ation|ed|ing|e) | sinter(?:ed|ing)? | anneal(?:ed|ing)?
    )\b""",
    re.VERBOSE,
)
_PRECURSOR_TYPE = re.compile(
    r"""\b(?:oxy|di|tri|tetra|tetr|penta|pent|mon|sesqui|per|bi)?(?:
      oxide | hydroxide | carbonate | nitrate | acetate | oxalate | citrate | sulfate | sulphate
    | phosphate | halide | fluoride | chloride | bromide | iodide | sulfide | sulphide | nitride
    | carbide | hydride | alkoxide | (?:meth|eth|isoprop|prop|but)oxide | acetylacetonate
    )s?\b""",
    re.VERBOSE,
)
_OXIDATION_STATE = re.compile(
    r"""
      (?<![\w)])(?P<ion>[A-Z][a-z]?)(?:[1-8][+-]|\+[1-8]?)(?![\w(])                  # Ti4+, Li+
    | (?<=[A-Za-z])\ ?\((?:I{1,3}|IV|VI{0,3}|[1-8][+-]|[+-][1-8])\)             # Fe(III)
    | (?<![\w)+.-])(?:[+-][1-8]|[1-8]\+)(?![\w%]|\.\d|\ ?°|\ [A-Z][a-z]?[\dA-Z(])  # is +4
    | \b(?i:(?:mono|uni|di|bi|tri|tetra|penta|hexa|hepta)valent)\b
    """,
    re.VERBOSE,
)
_TOKEN = re.compile(r"(?<![\w)\]])[A-Z(\[][A-Za-z\d()\[\].·]*+(?P<charge>[+-](?![\w(]))?")
_STATE_LABEL = re.compile(r"\((?:[IV]+)\)$")
_WORD_OUTSIDE_BRACKETS = re.compile(r"(?<![(a-z])[a-z]{3}")
# Capitals alone are usually a word or an acronym: OK, IS, UV, CIF.
_FORMULA_IN_CAPITALS = re.compile(r".+OH|[HK][FI]|[CNV]O|BN|WC|HCN|KCN|[A-Z]OF")
_ALSO_ENGLISH = frozenset({"I", "In", "As", "At", "Be", "He", "No", "Am"})
_UNIT = re.compile(r"(?:°|\d) ?[CFKVW]\b")
_LEAD_THE_VERB = re.compile(r"\blead to\b")


def trace_of(completion: str) -> str:
    """The reasoning, and any prose between it and the answer's code fence."""
    reasoning, reply = split_reasoning(until_end(completion) or "")
    prose = reply or ""
    if "```" in prose:
        prose = prose.rsplit("```", 2)[0]
    elif reasoning.strip():
        prose = ""
    return _MARKER.sub(" ", f"{reasoning} {prose}").strip()


def measure_trace(completion: str) -> Trace:
    trace = trace_of(completion)
    text = unicodedata.normalize("NFKC", trace).replace("\\cdot", "·")
    text = _MARKUP.sub("", re.sub("[−–‐]", "-", text))
    lower = text.lower()
    formulas = []
    elements = {
        ELEMENT_WORDS[word]
        for word in re.findall(r"[a-z]+", _LEAD_THE_VERB.sub("", lower))
        if word in ELEMENT_WORDS
    }
    for token, is_ion in _tokens(_UNIT.sub(_drop_unit, text)):
        symbol = token.rstrip("0123456789") if is_ion else _STATE_LABEL.sub("", token)
        if symbol in SYMBOLS:
            if is_ion or token not in _ALSO_ENGLISH:
                elements.add(symbol)
        elif not is_ion and (formula := _as_formula(token)):
            formulas.append(formula)
            elements.update(formula.elements)
    states = _OXIDATION_STATE.finditer(text)
    return Trace(
        words=len(trace.split()),
        repetition=repeated_share(trace),
        formulas=len(formulas),
        methods=len(_METHOD.findall(lower)),
        oxidation_states=sum(state["ion"] is None or state["ion"] in SYMBOLS for state in states),
        elements=len(elements),
        precursor_types=len(_PRECURSOR_TYPE.findall(lower)),
    )


def _drop_unit(match: re.Match[str]) -> str:
    """The C of "900 °C" is not carbon; that of "Fe3C" is."""
    return "" if "°" in match[0] or " " in match[0] else match[0]


def _tokens(text: str) -> Iterator[tuple[str, bool]]:
    """Words that could be formulas, less any punctuation, and whether a charge follows."""
    for match in _TOKEN.finditer(text):
        token = match[0].rstrip("+-.([")
        opened, closed = (sum(map(token.count, brackets)) for brackets in ("([", ")]"))
        if opened > closed:
            token = token[1:]
        elif closed > opened:
            token = token[: opened - closed].rstrip(".")
        elif opened == 1 and token[0] in "([" and token[-1] in ")]":
            token = token[1:-1]
        yield token, bool(match["charge"])


def _as_formula(token: str) -> Formula | None:
    if _WORD_OUTSIDE_BRACKETS.search(token):
        return None
    if token.isalpha() and token.isupper() and not _FORMULA_IN_CAPITALS.fullmatch(token):
        return None
    try:
        formula = normalize(token)
    except FormulaError:
        return None
    is_gas = token[:-1] in DIATOMIC and token[-1] == "2"
    return formula if len(formula.elements) > 1 or is_gas else None
