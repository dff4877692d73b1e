"""The `abbreviations` normalizer: ligand shorthand and the acronyms of single compounds."""

import re

from ..component import Normalizer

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
    "DMF": "C3H7NO",
    "DMSO": "C2H6OS",
    "THF": "C4H8O",
}
# An acronym inside a formula, as in Na2EDTA, stands for an ion with fewer hydrogens.
_ACRONYM = re.compile(rf"(?:^|(?<= )|(?<= \()|(?<=·)|(?<=·\d))(?:{'|'.join(_ACRONYMS)})(?=$| |\)$)")

_ISOMER = r"(?:iso|sec|tert|[inst])"
_END = r"(?![a-z])"
# Ac, Pr and Me are also actinium, praseodymium and "any metal", so they need their context.
_LIGANDS = {
    r"(?<![a-z]{2})(?i:acac)" + _END: "C5H7O2",
    r"hfac" + _END: "C5HF6O2",
    r"(?<=\()(?i:tmhd|thd|dpm)(?=\))": "C11H19O2",
    r"(?<=\()en(?=\))": "C2H8N2",
    r"(?<=\()ox(?=\))": "C2O4",
    r"(?<=\()TFA(?=\))": "CF3COO",
    r"OTf" + _END: "CF3SO3",
    r"Cp" + _END: "C5H5",
    r"^HO?Ac$": "CH3COOH",
    r"OAc(?![a-z]|0)|(?<=\()(?:AcO|OAC|Oac|AC|ac)(?=\))|^AcO(?=H$|Li|Na|K|NH4|Ag)": "CH3COO",
    r"(?<=[A-Za-z\d(])Ac(?=[2-4]?(?:$|[·*. )\]]))(?![2-4]\.\d+$)": "CH3COO",
    rf"{_ISOMER}-OPr|(?<=\(){_ISOMER}OPr|O-?{_ISOMER}-?Pr|OPr-?[in]{_END}|(?<=\()OPr(?=\))": (
        "OC3H7"
    ),
    r"(?<=\()O-Pr(?=\))|(?<=\()PrO(?=\)[3-5]$)|(?:(?<=^Li)|(?<=^Na)|(?<=^K))OPr$": "OC3H7",
    rf"(?:^|(?<=\()){_ISOMER}-?Pr(?=O)|^Pr(?=OH$)": "C3H7",
    rf"(?:{_ISOMER}-|(?<=\(){_ISOMER})?O-?{_ISOMER}?-?Bu(?:-?{_ISOMER})?{_END}": "OC4H9",
    rf"(?:(?:^|(?<=\()){_ISOMER}-?)?Bu{_END}": "C4H9",
    rf"(?<=\()(?:O-(?:{_ISOMER}-)?|{_ISOMER}-O)(?=C\d)": "O",
    rf"(?<=\(){_ISOMER}-(?=C\d)|(?<=H[79])-{_ISOMER}(?=\))": "",
    r"OEt" + _END: "OC2H5",
    r"Et" + _END: "C2H5",
    r"OMe(?![a-z\d])|(?<=\()MeO(?=\))": "OCH3",
    r"^Me(?=OH$|ONa$)|Me(?=COO|4N)|(?<=\(N)Me(?=2\))|(?:(?<=^Al)|(?<=^Ga)|(?<=^In))Me(?=3$)": "CH3",
    r"Ph" + _END: "C6H5",
}
_LIGAND = re.compile("|".join(f"({pattern})" for pattern in _LIGANDS))
_GROUPS = list(_LIGANDS.values())
_MAYBE_ABBREVIATED = re.compile(
    r"[A-Z]{3}(?:$|[ )])|A[cC]|ac|Pr[)O]|OPr|Pr[in-]|[inst-]Pr|Bu|Et|Me|Ph|Cp|Tf|\([a-z]|-"
)


class Abbreviations(Normalizer):
    """Writes out ligand shorthand (OAc, acac, OiPr) and acronyms such as TEOS."""

    name = "abbreviations"

    def __call__(self, text: str) -> str:
        if not _MAYBE_ABBREVIATED.search(text):
            return text
        return _LIGAND.sub(_write_out, _ACRONYM.sub(lambda match: _ACRONYMS[match[0]], text))


def _write_out(match: re.Match[str]) -> str:
    group = _GROUPS[(match.lastindex or 1) - 1]
    takes_subscript = match.string[match.end() : match.end() + 1].isdigit()
    return f"({group})" if takes_subscript else group
