"""Builds a formula from a chemical name's cation, anion and hydrate words."""

import re
from collections.abc import Iterable
from math import gcd
from typing import NamedTuple

from ...chemistry.elements import NAMES, SYMBOLS
from . import vocabulary as words
from .vocabulary import Ion


class Meaning(NamedTuple):
    """What a name says."""

    # The anhydrous formulas it could stand for. A definite name has one.
    formulas: tuple[str, ...]
    # The hydrate's coefficient ("x" if unknown, "0" if anhydrous); None if the name doesn't say.
    water: str | None = None
    # Whether the name itself fixes the charge or the counts, rather than custom.
    explicit: bool = False


def _any_of(options: Iterable[str]) -> str:
    return "|".join(sorted(options, key=len, reverse=True))


_HYDRATE = re.compile(rf"({_any_of(words.HYDRATES)}|\d+)hydrate[ds]?$")
_ANHYDROUS = re.compile(r"^anhydrous|anhydrous$")
_SALT = re.compile(
    rf"(?P<cations>{_any_of(words.COUNTS)})??"
    rf"(?P<cation>{_any_of([*words.ELEMENT_WORDS, *words.CATIONS])})"
    r"(?:\((?P<charge>[iv,]+)\))?"
    rf"(?P<anions>{_any_of(words.COUNTS)}|mon|tetr|pent|hept|sesqui)??"
    r"(?:(?:n|i|iso|sec|tert|t)(?=propox|butox))?"
    rf"(?P<anion>{_any_of(words.ANIONS)})s?"
)
_LEADING_SYMBOL = re.compile(r"[A-Z][a-z]?(?=[ (-])")
_BARE_NUMERAL = re.compile(r" (II|III|IV|VI) ")
_DROPPED = str.maketrans("", "", " -")


def read_name(text: str) -> Meaning | None:
    """Interpret a name, or return None if its words aren't known."""
    if (symbol := _LEADING_SYMBOL.match(text)) and symbol[0] in SYMBOLS:
        text = NAMES[symbol[0]] + text[symbol.end() :]
    name, water = split_water(text)
    if formula := words.TRIVIAL_NAMES.get(name) or words.HYDRATE_NAMES.get((name, water or "")):
        return Meaning((formula,), water)
    if element := words.ELEMENT_WORDS.get(name):
        return Meaning((element + "2" if element in words.DIATOMIC else element,), water)
    salt = _SALT.fullmatch(name)
    return _read_salt(salt, water) if salt else None


def split_water(text: str) -> tuple[str, str | None]:
    """Return a name in lower case without spaces or hydrate words, and what those words say."""
    name = _BARE_NUMERAL.sub(r"(\1)", text).lower().replace(" n-hydrate", " hydrate")
    name = name.translate(_DROPPED).replace("sulph", "sulf")
    name = re.sub(r"[,(](\w*hydr(?:ate|ated|ous))\)?$", r"\1", name)
    if hydrate := _HYDRATE.search(name):
        return name[: hydrate.start()], words.HYDRATES.get(hydrate[1], hydrate[1])
    if name.startswith("hydrated"):
        return name.removeprefix("hydrated"), "x"
    name, is_anhydrous = _ANHYDROUS.subn("", name)
    return name, "0" if is_anhydrous else None


def _read_salt(salt: re.Match[str], water: str | None) -> Meaning | None:
    known = words.CATIONS.get(salt["cation"])
    cation = known.formula if known else words.ELEMENT_WORDS[salt["cation"]]
    anion_word, anion = salt["anion"], words.ANIONS[salt["anion"]]
    cations = words.COUNTS.get(salt["cations"])
    if anion_word == "oxide" and (mixed := words.MIXED_OXIDES.get((cation, salt["charge"]))):
        return Meaning((mixed,), water, explicit=True)

    stated = known.charge if known else words.ROMAN.get(salt["charge"])
    if salt["charge"] and stated != words.ROMAN.get(salt["charge"], 0):
        return None
    charges = (stated,) if stated else words.CHARGES.get(cation, ())
    if salt["anions"]:
        formula = _counted(cation, charges, cations, salt)
        return Meaning((formula,), water, explicit=True) if formula else None

    usual = words.HYDRATE_CHARGES.get((cation, anion_word, water or ""))
    if not stated and (usual := usual or words.USUAL_CHARGES.get((cation, anion_word))):
        charges = (usual,)
    if anion.formula == "PO4" and charges == (1,) and cations in (1, 2):
        anion = Ion("HPO4", 2) if cations == 2 else Ion("H2PO4", 1)
    ratios = [_neutral_ratio(charge, anion) for charge in charges]
    formulas = [_join(cation, m, anion.formula, n) for m, n in ratios if cations in (None, m)]
    if not formulas:
        return None
    if not cations and (cation, anion_word) in words.LOOSE_NAMES:
        formulas.append("another compound of that name")
    # Beside a formula, "barium oxide" can only be BaO. "Magnesium carbonate" may be a basic one.
    is_fixed = cation in words.STRONG_BASES
    return Meaning(tuple(formulas), water, bool(salt["charge"] or known or cations or is_fixed))


def _counted(
    cation: str, charges: tuple[int, ...], cations: int | None, salt: re.Match[str]
) -> str | None:
    """The formula of a name that counts its anions, such as vanadium pentoxide."""
    if not (anion := words.COUNTABLE_ANIONS.get(salt["anion"])):
        return None
    prefix = salt["anions"]
    if prefix == "sesqui":
        return _join(cation, 2, anion.formula, 3) if anion.charge == 2 else None
    anions = next(count for word, count in words.COUNTS.items() if word.startswith(prefix))
    if not cations:
        # Chromium trioxide is CrO3, not Cr2O3: the fewest cations that balance.
        ratios = (_neutral_ratio(charge, anion) for charge in charges)
        cations = min((m for m, n in ratios if n == anions), default=None)
    return _join(cation, cations, anion.formula, anions) if cations else None


def _neutral_ratio(charge: int, anion: Ion) -> tuple[int, int]:
    common = gcd(charge, anion.charge)
    return anion.charge // common, charge // common


def _join(cation: str, cations: int, anion: str, anions: int) -> str:
    return _times(cation, cations) + _times(anion, anions)


def _times(ion: str, count: int) -> str:
    if count == 1:
        return ion
    return f"{ion}{count}" if ion in SYMBOLS else f"({ion}){count}"
