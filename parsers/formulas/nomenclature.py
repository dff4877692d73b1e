"""Builds a formula from a chemical name's cation, anion and hydrate words."""

import re
from collections.abc import Iterable
from math import gcd
from typing import NamedTuple

from ...chemistry.elements import NAMES, SYMBOLS
from . import binaries, organic
from . import vocabulary as words
from .anions import ANION_WORD, double_salt_counts, read_anion
from .trivial_names import TRIVIAL_NAMES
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


_CATIONS = words.CATIONS | organic.AMMONIUMS
_NUMBER = r"\d+(?:[./]\d+)?"
_HYDRATE = re.compile(
    rf"({_any_of(words.HYDRATES)}|{_NUMBER})hydrate[ds]?$|[,(]?({_NUMBER})water\)?$"
    rf"|(?:[·.*×,(]|(?<=[e)])x(?=\d))?({_NUMBER}|(?<=[·.*e])[xn]|(?<=[·.*]))h2o\)?$"
)
_ANHYDROUS = re.compile(r"^anhydrous|anhydrous$")
_CATION = rf"({_any_of([*words.ELEMENT_WORDS, *_CATIONS])})(?:\(([iv,]+)\))?"
_SALT = re.compile(
    rf"(?P<cations>{_any_of(words.COUNTS)})??"
    rf"(?P<cation>{_any_of([*words.ELEMENT_WORDS, *_CATIONS])})"
    r"(?:\((?P<charge>[iv,]+)\))?(?P<oxo>oxy|oxide)??"
    rf"(?P<anions>{_any_of(words.COUNTS)}|mon|tetr|pent|hept|sesqui)??"
    r"(?:(?:n|i|iso|sec|tert|t)(?=propox|butox))?"
    rf"(?P<anion>{ANION_WORD}|{_any_of(binaries.ANIONS)})s?(?:\((?P<state>[iv]+)\))?"
)
_DOUBLE_SALT = re.compile(rf"{_CATION}{_CATION}(?:tri(?=[ibc]\w+ide))?({ANION_WORD})")
_LEADING_SYMBOL = re.compile(r"[A-Z][a-z]?(?=[ (-])")
_BARE_NUMERAL = re.compile(r" (I{1,3}|IV|VI?) ")
_DROPPED = str.maketrans("", "", " -")
# Metals that no numeral can give another charge.
_ONE_CHARGE = words.STRONG_BASES | {"Be", "Mg", "Zn", "Cd", "Al", "Sc", "Y", "La"}


def read_name(text: str) -> Meaning | None:
    """Interpret a name, or return None if its words aren't known."""
    # The N of N-methylpyrrolidone is a place, not nitrogen.
    if (symbol := _LEADING_SYMBOL.match(text)) and symbol[0] in SYMBOLS - {"N"}:
        text = NAMES[symbol[0]] + text[symbol.end() :]
    name, water = split_water(text)
    formula = TRIVIAL_NAMES.get(name) or words.HYDRATE_NAMES.get((name, water or ""))
    if formula := formula or organic.read_organic(name):
        return Meaning((formula,), water)
    if element := words.ELEMENT_WORDS.get(name):
        # "Nickel hexahydrate" has lost its anion, and "aluminium trihydrate" is a hydroxide.
        formula = element + "2" if element in words.DIATOMIC else element
        return None if water not in (None, "0") else Meaning((formula,), water)
    if salt := _SALT.fullmatch(name):
        return _read_salt(salt, water)
    double = _DOUBLE_SALT.fullmatch(name)
    return _read_double_salt(double, water) if double else None


def split_water(text: str) -> tuple[str, str | None]:
    """Return a name in lower case without spaces or hydrate words, and what those words say."""
    name = _BARE_NUMERAL.sub(r"(\1)", text).lower().replace(" n-hydrate", " hydrate")
    name = name.translate(_DROPPED).replace("sulph", "sulf").replace("aluminum", "aluminium")
    name = re.sub(r"[,(](\w*(?:hydr(?:ate|ated|ous)|basic))\)?(?=$|,)", r"\1", name)
    if hydrate := _HYDRATE.search(name):
        count = hydrate[hydrate.lastindex or 1]
        known = words.HYDRATES if hydrate.lastindex == 1 else {"": "1", "n": "x"}
        return name[: hydrate.start()], known.get(count, count)
    if name.startswith("hydrated"):
        return name.removeprefix("hydrated"), "x"
    name, is_anhydrous = _ANHYDROUS.subn("", name)
    return name, "0" if is_anhydrous else None


def _read_cation(word: str, numeral: str | None) -> tuple[str, tuple[int, ...]]:
    """The cation's formula, and its possible charges: none if the numeral contradicts it."""
    known = _CATIONS.get(word)
    cation = known.formula if known else words.ELEMENT_WORDS[word]
    charges = (known.charge,) if known else words.CHARGES.get(cation, ())
    if not numeral:
        return cation, charges
    stated = words.ROMAN.get(numeral, 0)
    if word.endswith("yl"):  # Zirconyl(IV) gives the state of its metal.
        return cation, charges if stated == charges[0] + (4 if cation == "UO2" else 2) else ()
    is_fixed = known or cation in _ONE_CHARGE
    return cation, (stated,) if stated and (stated in charges or not is_fixed) else ()


def _read_salt(salt: re.Match[str], water: str | None) -> Meaning | None:
    word, numeral = salt["anion"], salt["charge"]
    anion = read_anion(word, salt["state"])
    cation, charges = _read_cation(salt["cation"], numeral)
    if salt["state"] and not numeral and len(charges) > 1:
        # In "iron sulfate(II)" the numeral is the metal's. In "cerium sulfate(IV)" it may be.
        is_metals = words.ROMAN.get(salt["state"]) in charges
        if is_metals == bool(anion):
            return None
        if is_metals:
            numeral, anion = salt["state"], read_anion(word, None)
            charges = (words.ROMAN[numeral],)
    elif salt["state"] and not anion:
        return None
    cations, anions = words.COUNTS.get(salt["cations"]), _count(salt["anions"])
    if salt["oxo"]:
        return _read_oxo_salt(cation, charges, anion, anions, water) if not cations else None
    if word == "oxide" and (mixed := words.MIXED_OXIDES.get((cation, numeral))):
        return Meaning((mixed,), water, explicit=True)
    is_stated = bool(numeral or salt["cation"] in _CATIONS)
    if not is_stated and word in binaries.ANIONS:
        if formula := binaries.read_binary(cation, cations, word, anions):
            return Meaning((formula,), water, explicit=bool(anions))
        if not (cations and anions) and not binaries.follows_valence(cation, word, anions):
            loose = _join(cation, 1, binaries.ANIONS[word], 1)
            return Meaning((loose, "other ratios"), water)
    if not anion or (numeral and not charges):
        return None
    if salt["anions"]:
        formula = _counted(cation, charges, cations, salt, is_stated)
        return Meaning((formula,), water, explicit=True) if formula else None

    usual = words.HYDRATE_CHARGES.get((cation, word, water or ""))
    if not is_stated and (usual := usual or words.USUAL_CHARGES.get((cation, word))):
        charges = (usual,)
    if (cation, charges) == ("Hg", (1,)):
        cation, charges, cations = "Hg2", (2,), None
    if anion.formula == "PO4" and charges == (1,) and cations in (1, 2):
        anion = Ion("HPO4", 2) if cations == 2 else Ion("H2PO4", 1)
    ratios = [_neutral_ratio(charge, anion) for charge in charges]
    formulas = [_join(cation, m, anion.formula, n) for m, n in ratios if cations in (None, m)]
    if not formulas:
        return None
    if not cations and (cation, word) in words.LOOSE_NAMES:
        formulas.append("another compound of that name")
    # Beside a formula, "barium oxide" can only be BaO. "Magnesium carbonate" may be a basic one.
    is_fixed = cation in words.STRONG_BASES
    return Meaning(tuple(formulas), water, bool(is_stated or cations or is_fixed))


def _count(prefix: str | None) -> int | None:
    counts = (count for word, count in words.COUNTS.items() if prefix and word.startswith(prefix))
    return next(counts, None)


def _counted(
    cation: str, charges: tuple[int, ...], cations: int | None, salt: re.Match[str], stated: bool
) -> str | None:
    """The formula of a name that counts its anions, such as vanadium pentoxide."""
    if not (anion := words.COUNTABLE_ANIONS.get(salt["anion"])):
        return None
    if not (anions := _count(salt["anions"])):  # sesqui
        is_possible = anion.charge == 2 and (3 in charges or not stated)
        return _join(cation, 2, anion.formula, 3) if is_possible else None
    if not cations:
        # Chromium trioxide is CrO3, not Cr2O3: the fewest cations that balance.
        ratios = (_neutral_ratio(charge, anion) for charge in charges)
        cations = min((m for m, n in ratios if n == anions), default=None)
    if not cations or (salt["charge"] and cations * charges[0] != anions * anion.charge):
        return None
    return _join(cation, cations, anion.formula, anions)


def _read_oxo_salt(
    metal: str, charges: tuple[int, ...], anion: Ion | None, anions: int | None, water: str | None
) -> Meaning | None:
    """A salt with one oxide ion to a metal, such as zirconium oxychloride."""
    if not anion or metal not in binaries.OXO_METALS or anion.formula in ("N", "O", "O2", "PO4"):
        return None
    if len(charges) > 1 and metal in ("P", "Ti", "Se"):
        charges = (5 if metal == "P" else 4,)
    ratios = [_neutral_ratio(charge - 2, anion) for charge in charges if charge > 2]
    formulas = [_join(f"{metal}O", m, anion.formula, n) for m, n in ratios if anions in (None, n)]
    return Meaning(tuple(formulas), water) if formulas else None


def _read_double_salt(salt: re.Match[str], water: str | None) -> Meaning | None:
    """The families in which a singly charged cation and another have one usual ratio."""
    pair = (_read_cation(salt[1], salt[2]), _read_cation(salt[3], salt[4]))
    (first, single), (second, charges) = sorted(pair, key=lambda cation: cation[1] != (1,))
    anion = read_anion(salt[5], None)
    if single != (1,) or first in (second, "H") or second == "H" or not anion:
        return None
    if len(charges) > 1:
        only = 2 if second in ("Ni", "Co", "Cu", "Mn", "Pb") else 3 if second == "Cr" else None
        usual = only or {"6": 2, "12": 3}.get(water or "") if anion.formula == "SO4" else only
        usual = 2 if second == "Sn" else usual
        charges = (usual,) if usual in charges else charges
    formulas = []
    for charge in charges:
        if not (counts := double_salt_counts(first, second, charge, anion.formula, water)):
            return None
        formulas.append(_times(first, counts[0]) + _join(second, 1, anion.formula, counts[1]))
    return Meaning(tuple(formulas), water) if formulas else None


def _neutral_ratio(charge: int, anion: Ion) -> tuple[int, int]:
    common = gcd(charge, anion.charge)
    return anion.charge // common, charge // common


def _join(cation: str, cations: int, anion: str, anions: int) -> str:
    return _times(cation, cations) + _times(anion, anions)


def _times(ion: str, count: int) -> str:
    if count == 1:
        return ion
    return f"{ion}{count}" if ion in SYMBOLS else f"({ion}){count}"
