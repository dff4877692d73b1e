"""The `names` normalizer: a chemical name, alone or beside its formula."""

import re
from collections.abc import Iterator
from fractions import Fraction

from ...chemistry.formula import Formula, FormulaError, is_mistakable
from ..base import Normalizer
from . import vocabulary as words
from .grammar import is_ordinary, read_formula
from .nomenclature import Meaning, read_name, split_water

# No formula has two small letters in a row: "Tin" is a name, "TiN" is not.
_MAYBE_NAME = re.compile(r"[a-z]{2}| [(\[]|^[A-Z][A-Z ()]{4,}$")
_TRAILING_BRACKET = re.compile(
    r"(.*?(?:[a-z]{2}|\S(?= |\([a-z]{3})))[ ,]*[(\[{](?![IV,]+\))(.+)[)\]}]"
)
_NAME_THEN_FORMULA = re.compile(
    r"(.*[a-z]{3}\)?)(?:[,:;]? | - |-(?=[A-Z][a-z]?[A-Z\d(]))([\d(\[]*[A-Z](?![a-z]{2}).*)"
)
_FORMULA_THEN_NAME = re.compile(r"(\S+?)(?:[,:]? |-(?=\d+-))((?:\d+-)?[A-Za-z][a-z]{2}.*)")
_LONGEST_NAME = 120

_CARBON = r"(?:(?:conductive )?(?:carbon(?: black)?|acetylene black|graphite)|(?-i:C))"
_CARBON_GRADE = (
    r"(?:(?:timcal|imerys|timrex|c-nergy) ){0,2}(?:super[ -]?(?:P(?:[ -]Li)?|S|C[ -]?[46]5)"
    r"|C-?[46]5|ketjen ?black(?: EC-?[36]00 ?JD?)?|(?:vulcan )?XC-?72R?"
    r"|N[1-9]\d\d|(?:KS|SFG)-?\d+L?)"
)
_GRADED_CARBON = re.compile(
    rf"{_CARBON}(?:,? {_CARBON_GRADE}| ?\({_CARBON_GRADE}\))"
    rf"|{_CARBON_GRADE}(?: {_CARBON}| \({_CARBON}\))",
    re.IGNORECASE,
)

_NEUTRAL = ("urea", "thiourea", "pyridine", "ethylenediamine", "acetonitrile", "hydrazine")
_LIGANDS = {word: words.Ion(words.TRIVIAL_NAMES[word], 0) for word in _NEUTRAL} | words.ANIONS
_WORD = words.any_of(filter(str.isalpha, _LIGANDS))
_LIGAND = re.compile(rf"\(((?i:{_WORD}))\)(\d*)|(?<=\d)({_WORD})(\d*)(?![a-z])")
_CATION = re.compile(r"(?:([A-Z][a-z]?|NH4|VO|UO2|ZrO|TiO)|\((NH4)\))(\d*)(?:H(\d?))?")
_CHARGES = {ion.formula: (ion.charge,) for ion in words.CATIONS.values()} | words.CHARGES


class Names(Normalizer):
    """Reads unambiguous names, such as nickel nitrate hexahydrate, and names beside formulas."""

    name = "names"

    def __call__(self, text: str) -> str:
        if is_ordinary(text) or not _MAYBE_NAME.search(text) or len(text) > _LONGEST_NAME:
            return text
        if meaning := read_name(text):
            return _definite(meaning)
        if _GRADED_CARBON.fullmatch(text):
            return "C"
        for written, remark in _splits(text):
            if spelling := _reconcile(written, remark):
                return spelling
        return write_out_words(text)


def write_out_words(text: str) -> str:
    """Write out a word that stands for a ligand in a formula: `Zn(acetate)2`, `Na3citrate`.

    The text is left as it is where the word may be only a note, as in `La(nitrate)`.
    """
    return _LIGAND.sub(_ligand_formula, text)


def _definite(meaning: Meaning) -> str:
    if len(meaning.formulas) > 1:
        raise FormulaError(f"the name is ambiguous: {' or '.join(meaning.formulas)}")
    if (formula := meaning.formulas[0]).startswith(("Ac", "Pr")) and is_mistakable(formula):
        raise FormulaError(f"no such compound is known, and {formula} is an organic's shorthand")
    return _hydrated(formula, meaning.water)


def _hydrated(formula: str, water: str | None) -> str:
    if water in (None, "0"):
        return formula
    return f"{formula}·{'' if water == '1' else water}H2O"


def _splits(text: str) -> Iterator[tuple[str, str]]:
    """Ways to see the text as a formula and a remark about it."""
    if match := _TRAILING_BRACKET.fullmatch(text):
        yield match[2], match[1]
        yield match[1], match[2]
    if match := _NAME_THEN_FORMULA.fullmatch(text):
        yield match[2], match[1]
    if match := _FORMULA_THEN_NAME.fullmatch(text):
        yield match[1], match[2]


def _reconcile(written: str, remark: str) -> str | None:
    """The spelling that a formula and a remark agree on; None if either is unreadable."""
    formula = _formula_or_none(written)
    if formula is None:
        return None
    words, water = split_water(remark)
    if "H2O" in remark and not words:
        return None  # The grammar joins a formula's water.
    if not words and water is not None:
        if len(formula.elements) == 1:
            return None
        if not (formula.water or formula.unknown_water):
            return _hydrated(str(formula), water)
        agrees = _same_water(formula, water)
    elif meaning := read_name(remark):
        agrees = _describes(meaning, formula)
    elif _formula_or_none(remark) == formula:
        agrees = True
    else:
        return None
    if not agrees:
        raise FormulaError(f"the words {remark!r} and the formula {formula} disagree")
    return str(formula)


def _describes(meaning: Meaning, formula: Formula) -> bool:
    named = _formula_or_none(meaning.formulas[0])
    if named is None or not _same_water(formula, meaning.water):
        return False
    if meaning.explicit and len(meaning.formulas) == 1:
        return named in (formula, formula.anhydrous)
    # A customary name also covers basic salts and other charges, so only the elements must agree.
    return named.elements.keys() - {"H"} == formula.anhydrous.elements.keys() - {"H"}


def _same_water(formula: Formula, water: str | None) -> bool:
    if water == "x":
        return bool(formula.water or formula.unknown_water)
    return water is None or (formula.water == _amount(water) and not formula.unknown_water)


def _amount(number: str) -> Fraction | None:
    return None if re.search("/0+$", number) else Fraction(number)


def _formula_or_none(text: str) -> Formula | None:
    try:
        return read_formula(text)
    except FormulaError:
        return None


def _ligand_formula(match: re.Match[str]) -> str:
    ligand = _LIGANDS[(match[1] or match[3]).lower()]
    count = match[2] or match[4] or ""
    before, after = match.string[: match.start()], match.string[match.end() :]
    cation = _CATION.fullmatch(before)
    if cation and ligand.charge and not re.match(r"[A-Z(\[]", after):
        # Na2citrate has a hydrogen that it doesn't show.
        protons = 0 if cation[4] is None else int(cation[4] or 1)
        needed = ligand.charge * int(count or 1) - protons
        charges = _CHARGES.get(cation[1] or cation[2], ())
        is_plain = any(charge * int(cation[3] or 1) == needed for charge in charges)
    else:
        is_plain = bool(count)
    return f"({ligand.formula}){count}" if is_plain else match[0]
