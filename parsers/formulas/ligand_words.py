"""Writes out a word that stands for a ligand in a formula: `Zn(acetate)2`, `Na3citrate`."""

import re

from . import vocabulary as words
from .trivial_names import TRIVIAL_NAMES

_NEUTRAL = ("urea", "thiourea", "pyridine", "ethylenediamine", "acetonitrile", "hydrazine")
_LIGANDS = {word: words.Ion(TRIVIAL_NAMES[word], 0) for word in _NEUTRAL} | words.ANIONS
_WORD = "|".join(sorted(filter(str.isalpha, _LIGANDS), key=len, reverse=True))
_LIGAND = re.compile(rf"\(((?i:{_WORD}))\)(\d*)|(?<=\d)({_WORD})(\d*)(?![a-z])")
_CATION = re.compile(r"(?:([A-Z][a-z]?|NH4|VO|UO2|ZrO|TiO)|\((NH4)\))(\d*)(?:H(\d?))?")
_CHARGES = {ion.formula: (ion.charge,) for ion in words.CATIONS.values()} | words.CHARGES


def write_out_words(text: str) -> str:
    """The text is left as it is where the word may be only a note, as in `La(nitrate)`."""
    return _LIGAND.sub(_write_out, text)


def _write_out(match: re.Match[str]) -> str:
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
