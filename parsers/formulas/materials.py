"""Materials as text miners cut them out of a paper's sentences."""

import re
from collections.abc import Callable
from contextlib import suppress

from ...chemistry.formula import Formula, FormulaError
from ..limits import MAX_FORMULA_LENGTH

Reader = Callable[[str], Formula]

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


def read_precursor(text: str, read: Reader) -> Formula:
    try:
        return read(text)
    except FormulaError:
        if len(text) <= MAX_FORMULA_LENGTH:
            with suppress(FormulaError):
                return read(out_of_its_sentence(text, read))
        raise


def out_of_its_sentence(text: str, read: Reader) -> str:
    return _CLUTTER.sub("", _without_description(text.translate(_DASHES).strip(), read))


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
