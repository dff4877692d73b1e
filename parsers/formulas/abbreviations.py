"""The `abbreviations` normalizer: ligand shorthand and the acronyms of single compounds."""

import re
from contextlib import suppress

from ...chemistry.formula import FormulaError
from ..base import Normalizer
from .grammar import COUNT, is_ordinary, unify_separators

_ACRONYMS = {
    "TEOS": "Si(OC2H5)4",
    "TMOS": "Si(OCH3)4",
    "TTIP": "Ti(OC3H7)4",
    "TBOT": "Ti(OC4H9)4",
    "TEP": "PO(OC2H5)3",
    "EDTA": "C10H16N2O8",
    "CTAB": "C19H42BrN",
    "HMTA": "C6H12N4",
    "TMAOH": "(CH3)4NOH",
}
# An acronym inside a formula, as in Na2EDTA, stands for an ion with fewer hydrogens.
_ACRONYM = re.compile(rf"(?:^|(?<= )|(?<= \()|(?<=·)|(?<=·\d))(?:{'|'.join(_ACRONYMS)})(?=$| |\)$)")

# These stay whole in a solvate or a complex, where they are also written in small letters.
_SOLVATES = {"DMF": "C3H7NO", "DMSO": "C2H6OS", "THF": "C4H8O", "NMP": "C5H9NO"}
_SOLVATE = re.compile(
    rf"(?:^|(?<= ))(?:{'|'.join(_SOLVATES)})(?=$| )"
    rf"|(?:(?<=[(·.*])|(?<=[(·.*/]\d)|(?<=[·.*]\d\d))(?i:{'|'.join(_SOLVATES)})(?=$|[ )·.*])"
)

_ISOMER = r"(?:iso|sec|tert|[inst])"
_END = r"(?![a-z])"
_ALKYLS = {"Me": "CH3", "Et": "C2H5", "Pr": "C3H7", "Bu": "C4H9", "CH3": "CH3", "C2H5": "C2H5"}
_ALKYL = rf"(?:{_ISOMER}-?)?(Me|Et|Pr|Bu|CH3|C2H5)"
# A group on the ring takes the place of a hydrogen. PrCp3 is praseodymium's.
_SUBSTITUTED_RING = re.compile(
    rf"(?:^|(?<=\())(?!PrCp(?!\))){_ALKYL}([2-5]?)Cp{_END}(?!\*)"
    rf"|(?:^|(?<=\())Cp-?{_ALKYL}([2-5]?)(?=\)|[A-Z][a-z]?(?:[(\d]|Me))"
)
_UNCLEAR = re.compile(
    rf"(?:Me|Et|Bu|[in-]Pr)\d?-?Cp{_END}|Cp\*?-?{_ISOMER}?(?:Me|Et|Bu){_END}|Cp·\d*[A-Z][a-z]"
    r"|PtBu[23]|(?<![a-z])[PS]O(?:Et|Bu)[23]"
)

# The organic cations of halide perovskites. Without a halide, MA and FA could be anything.
_ORGANIC_CATIONS = {"MA": "CH3NH3", "FA": "CH(NH2)2", "PEA": "C6H5C2H4NH3"}
_ORGANIC_CATION = re.compile(
    rf"(?<![A-Z])(?<!^Cs)(?:{'|'.join(_ORGANIC_CATIONS)})(?![a-z]|[MF]A)"
    r"(?=(?:I|Br|Cl|SCN|O?Ac)(?:$|[ ·)])|.*(?:Pb|Sn|Ge|Bi|Sb|Cu|Mn|Cd|In).*(?:I(?![a-z])|Br|Cl))"
)

# Where a whole molecule can start.
_ALONE = r"(?:^|(?<=[(·.*\d\]]))"
_COUNTER_ION = r"(?:OH|F|Cl|Br|I3?|NO3|BF4|PF6|ClO4|HSO4|BH4|RuO4|SCN|OAc)"
# Ac, Pr and Me are also actinium, praseodymium and "any metal", so they need their context.
_LIGANDS = {
    r"(?<![a-z]{2})(?:[aA]cac|AcAc|ACAC)" + _END: "C5H7O2",
    r"hfac" + _END: "C5HF6O2",
    r"(?<=\()(?i:tmhd|thd|dpm)(?=\))": "C11H19O2",
    r"(?<=\()en(?=\))": "C2H8N2",
    r"(?<=\()py(?=\))": "C5H5N",
    r"(?<=\()bi?py(?=\))": "C10H8N2",
    r"(?<=\()phen(?=\))": "C12H8N2",
    r"(?<=\()ox(?=\))": "C2O4",
    r"(?<=\()TFA(?=\))": "CF3COO",
    r"OTf" + _END: "CF3SO3",
    r"(?<=\()OTs(?=\))": "C7H7SO3",
    r"(?:(?<=[a-z(])|(?<=^K))(?:TFSI|NTf2)(?=$|[)·])": "N(SO2CF3)2",
    r"(?:(?<=^Li|^Na|^Rb|^Cs)|(?<=^K)|(?<=\())FSI(?=$|[)·])": "N(SO2F)2",
    r"Cp\*": "C10H15",
    r"Cp" + _END: "C5H5",
    r"^HO?Ac$": "CH3COOH",
    r"^Ac(?=2O$|Cl$|Br$|NH2$|O(?:Et|Me|Bu)$)": "CH3CO",
    r"OAc(?![a-z]|0)|(?<=\()(?:AcO|OAC|Oac|AC|ac)(?=\))|^AcO(?=H$|Li|Na|K|NH4|Ag)": "CH3COO",
    r"(?<=[A-Za-z\d(])Ac(?=[2-4]?(?:$|[·*. )\]]))(?![2-4]\.\d+$)": "CH3COO",
    # An ether has one oxygen, where MgOEt2 is short for Mg(OEt)2.
    rf"{_ALONE}OMe2{_END}": "O(CH3)2",
    rf"{_ALONE}OEt2{_END}": "O(C2H5)2",
    rf"{_ALONE}O(?:{_ISOMER}-?Pr2|Pr2(?=$|\))){_END}": "O(C3H7)2",
    rf"{_ALONE}O{_ISOMER}?-?Bu2{_END}": "O(C4H9)2",
    rf"{_ISOMER}-OPr|(?<=\(){_ISOMER}OPr|O-?{_ISOMER}-?Pr|OPr-?[in]{_END}|(?<=\()OPr(?=\))": (
        "OC3H7"
    ),
    r"(?<=\()O-Pr(?=\))|(?<=\()PrO(?=\)[3-5]$)|(?:(?<=^Li)|(?<=^Na)|(?<=^K))OPr$": "OC3H7",
    r"(?<=\()NiPr2(?=\)\d)": "N(C3H7)2",
    rf"(?:^|(?<=\(|·))(?:iso|[in])-?Pr{_END}|(?:^|(?<=\()){_ISOMER}-?Pr(?=O)"
    rf"|^Pr(?=[OS]H$|NH2$|COOH$|Mg(?:Cl|Br)$|2O$|2NH$|3N$|4N{_COUNTER_ION}?(?:$|·))"
    rf"|(?<=[(\[])Pr(?=4N[)\]]|[23]N\)|2NH2\))|(?:(?<=^N)|(?<=[(\[]N))Pr(?=[2-4](?:$|[)\]]|{_COUNTER_ION}$))"
    r"|(?<=^\()Pr(?=\)[34]N(?![a-z\d]))|(?<=N\()Pr(?=\)[2-4])": "C3H7",
    rf"(?:{_ISOMER}-|(?<=\(){_ISOMER})?O-?{_ISOMER}?-?Bu(?:-?{_ISOMER})?{_END}": "OC4H9",
    rf"(?:(?:^|(?<=\()){_ISOMER}-?)?Bu{_END}": "C4H9",
    rf"(?<=\()(?:O-(?:{_ISOMER}-)?|{_ISOMER}-O)(?=C\d)": "O",
    rf"(?<=\(){_ISOMER}-(?=C\d)|(?<=H[79])-{_ISOMER}(?=\))": "",
    r"OEt" + _END: "OC2H5",
    r"Et" + _END: "C2H5",
    r"OMe(?![a-z\d])|(?<=\()MeO(?=\))": "OCH3",
    rf"{_ALONE}Me(?=(?:OH|ONa|CN|NH2|NH3(?:I|Br|Cl)|2NH|3N|2SO?|2CO|3Al|3Ga|3In|2Zn)(?:$|[)·]))"
    r"|Me(?=COO|4N|3Si(?![a-zO\d]))|(?<=[(·.][NS])Me(?=[2-4](?:$|\)))|(?<=Pt)Me(?=3$)"
    r"|(?<=^Al|^Ga|^In)Me(?=3$)|(?<=^Zn|^Cd)Me(?=2$)": "CH3",
    r"Ph" + _END: "C6H5",
}
_LIGAND = re.compile("|".join(f"({pattern})" for pattern in _LIGANDS))
_GROUPS = list(_LIGANDS.values())
_LEADING_COUNT = re.compile(rf"{COUNT}(?=[A-Z(])")
_ALSO_ELEMENTS = re.compile("Pr|Ac|FSI")
_MAYBE_ABBREVIATED = re.compile(
    r"[-a(A-Z](?:(?<=-)|(?<=a)c|(?<=\()[a-z]|(?<=A)[cC]|(?<=[MFE])A|(?<=B)u|(?<=E)t|(?<=M)e|(?<=C)p"
    r"|(?<=T)[fs]|(?<=P)(?:h|r(?!\d*\.\d))|(?<=[A-Z])[A-Z]{2}(?:$|[ )·.*]))|thf|dm[fs]|nmp"
)


class Abbreviations(Normalizer):
    """Writes out ligand shorthand (OAc, acac, OiPr) and acronyms such as TEOS."""

    name = "abbreviations"

    def __call__(self, text: str) -> str:
        if is_ordinary(text) or not _MAYBE_ABBREVIATED.search(text):
            return text
        text = _after_the_count(text)
        # Shorthand that also spells elements must not get by because of how its dot is written.
        if _ALSO_ELEMENTS.search(text):
            with suppress(FormulaError):
                if (written := _after_the_count(dotted := unify_separators(text))) != dotted:
                    return written
        return text


def _after_the_count(text: str) -> str:
    """Some shorthand counts only at the start, where a number may stand before it."""
    count = found[0] if (found := _LEADING_COUNT.match(text)) else ""
    return count + write_out(text[len(count) :])


def write_out(text: str) -> str:
    """`Ru(EtCp)2` becomes `Ru(C2H5C5H4)2`."""
    text = _ACRONYM.sub(lambda match: _ACRONYMS[match[0]], text)
    text = _SOLVATE.sub(lambda match: _SOLVATES[match[0].upper()], text)
    text = _ORGANIC_CATION.sub(lambda match: _group(match, _ORGANIC_CATIONS[match[0]]), text)
    text = _SUBSTITUTED_RING.sub(_ring, text)
    if unclear := _UNCLEAR.search(text):
        raise FormulaError(f"the shorthand {unclear[0]!r} can be read in two ways")
    return _LIGAND.sub(lambda match: _group(match, _GROUPS[(match.lastindex or 1) - 1]), text)


def _ring(match: re.Match[str]) -> str:
    alkyl, count = _ALKYLS[match[1] or match[3]], int(match[2] or match[4] or 1)
    hydrogen = {4: "H", 5: ""}.get(count, f"H{5 - count}")
    return _group(match, f"{alkyl if count == 1 else f'({alkyl}){count}'}C5{hydrogen}")


def _group(match: re.Match[str], group: str) -> str:
    after = match.string[match.end() :]
    if group in _ORGANIC_CATIONS.values() and re.match(r"\.\d+(?!H2O)", after):
        return f"({group})0"  # MA.15
    return f"({group})" if after[:1].isdigit() else group
