"""Materials as papers write them: inside sentences, and for targets, as mixtures or doped hosts.

Whatever the normalizers read is left to them. Only what they refuse is respelt and offered again.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from ...chemistry.elements import SYMBOLS
from ...chemistry.formula import Formula, FormulaError
from ...parsers.limits import MAX_FORMULA_LENGTH

Reader = Callable[[str], Formula]

_NUMBER = r"\d+(?:\.\d+)?"
_DASHES = str.maketrans("–—−‐", "----")
_CLUTTER = re.compile(
    r"^\((?=[^()]*$)|[,;.]$| ?\((?:[>≥] ?)?(?:9\d(?:\.\d+)?%?)?$"  # the sentence, cut short
    r"|(?<=\d\.\d\d)\(\d\)|(?<=\d\.\d\d\d)\(\d\)"  # an uncertainty: Pr0.60(1)
    r"|(?<=\.\d) (?=[A-Z(\[])|(?<=\.\d\d) (?=[A-Z(\[])"  # Na0.5 K0.5
    r"|(?<=[)\]]) (?=\(|(?:[A-Z][a-z]?)?O3$)"  # (Bi0.5Na0.5) TiO3
)
_WORD = re.compile(r"[A-Za-z][a-z-]{3,}[,:]?")
_CHANGES_THE_COMPOSITION = re.compile(
    r"dop|substitut|modif|based|type|like|rich|deficien|excess|added|coat|with|contain|stabili"
    r"|activated|composite|stoichiometr|hydrate|basic|mix|plus",
    re.IGNORECASE,
)
_CARBON_COATING = re.compile(r" ?[/@] ?C$")
_WEIGHTED_PART = re.compile(rf"\(?({_NUMBER})\)?(?: ?mol ?%)? ?([A-Z(\[].*)")
_DOPANT = re.compile(
    rf"(?:(?P<percent>{_NUMBER}) ?(?:mol|at)?\.? ?% ?(?:mol)?|(?P<before>0\.\d+))? ?"
    r"(?P<symbol>[A-Z][a-z]?)(?:\d?\+)? ?(?P<after>0\.\d+)?"
)


def read_precursor(text: str, read: Reader) -> Formula:
    return _first_readable(text, read, lambda tidied: ())


def read_target(text: str, read: Reader) -> Formula:
    return _first_readable(text, read, _target_spellings)


def _first_readable(text: str, read: Reader, respell: Callable[[str], Iterable[str]]) -> Formula:
    try:
        return read(text)
    except FormulaError as error:
        refusal = error
    if len(text) <= MAX_FORMULA_LENGTH:
        tidied = _CLUTTER.sub("", _without_description(text.translate(_DASHES).strip(), read))
        for spelling in (tidied, *respell(tidied)):
            try:
                return read(spelling)
            except FormulaError:
                continue
    raise refusal


def _without_description(text: str, read: Reader) -> str:
    """`erbium titanate Er2Ti2O7` is Er2Ti2O7, but `europium doped Y2O3` is not Y2O3."""
    tokens = text.split()
    kept = [place for place, token in enumerate(tokens) if not _WORD.fullmatch(token)]
    if not kept or _CHANGES_THE_COMPOSITION.search(text):
        return text
    formula = " ".join(tokens[kept[0] : kept[-1] + 1])
    # Without a digit it may be an acronym, or the Pb of `Pb vanadate`.
    if not re.search(r"\d", formula):
        return text
    try:
        read(" ".join(tokens[: kept[0]] + tokens[kept[-1] + 1 :]))
    except FormulaError:
        return formula
    return text  # The words name a substance, and the normalizers found that it is another one.


def _target_spellings(text: str) -> Iterator[str]:
    text = _CARBON_COATING.sub("", text)
    yield text
    yield from _weighted_parts(text)
    host, _, dopants = text.partition(":")
    yield from _doped(host, dopants)
    dopants, _, host = text.rpartition(":")
    yield from _doped(host, dopants)


def _weighted_parts(text: str) -> Iterator[str]:
    """`0.9KNbO3-0.1BaTiO3`, where every part has its amount. `NiO-MgO` names only a system."""
    parts = [_WEIGHTED_PART.fullmatch(part.strip()) for part in text.split("-")]
    weighted = [part for part in parts if part and re.search(r"[a-z\d]", part[2])]
    if len(weighted) == len(parts) > 1:
        yield "·".join(part[1] + part[2] for part in weighted if float(part[1]))


def _doped(host: str, dopants: str) -> Iterator[str]:
    """The host, and those dopants whose amount is stated. A variable amount gives nothing."""
    parts = [host.strip()]
    for written in re.split(r"[,/:]", dopants):
        dopant = _DOPANT.fullmatch(written.strip())
        if not dopant or dopant["symbol"] not in SYMBOLS:
            return
        percent = dopant["percent"] and f"{float(dopant['percent']) / 100:g}"
        if amount := percent or dopant["before"] or dopant["after"]:
            parts.append(amount + dopant["symbol"])
    if host.strip() not in SYMBOLS:
        yield "·".join(parts)
