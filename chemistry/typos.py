"""Spellings that the grammar would accept, but as a substance that nobody meant."""

import re

_MISCASED = "(?:CO|SI|BI|NB|CU|NI|SN|PB|SB|IN|YB|CS|SC|HF|HO)"
# Real as written: yttrium borate, phosgene, thiophosgene and hypochlorous acid.
_RIGHTLY_CASED = "(?:YBO3|C[OS]Cl2|HOCl)$"
_ANIONS = r"(?:(?:O\d?|CO3|SO4|Cl\d?)(?:$|·)|\((?:NO3|OH|CH3COO|CO3|SO4)\)\d)"
_CAUSES = {
    r"(?:^|·)\d*(?!C[67]0)[A-Z][a-z]?(?:\d{3,}|[2-9]0)(?:$|·)|\.\d+H20$"
    r"|^[^O.]*\d0[1-9]\d?(?:$|·)": (
        "the number is not a plausible subscript; is a zero standing for the letter O?"
    ),
    r"(?:No[23]|Nh[34])(?![\d./])|^No$|NTs$": "wrong letter case: that is a synthetic element",
    rf"^(?!{_RIGHTLY_CASED}){_MISCASED}\d?{_ANIONS}": "wrong letter case for a metal's symbol",
    r"(?:^[HK]|[a-z]|NH4)CI\d?(?:$|·|O4$)": "a capital I is standing for the l of Cl",
    r"(?<=[\w(])Ac[2-4]?(?:$|[·)\]])|OAc(?!0)|\((?:OPr|AcO)\)|^AcO(?:H$|Li|Na|K|NH4|Ag)": (
        "Ac or Pr looks like a ligand's abbreviation here, not like an element"
    ),
    r"(?:[)OFSI]|Cl|Br)[1-9]\dH2O$": "the dot before the water is missing",
    r"(?:^[A-Z][a-z]\d+|[a-z]1)·\d++(?!H2O|NH3|[./(])": "the dot could be a decimal point; use '.'",
    r"\((?:I{2,3}|IV|VI{1,3})\)|\([IV]\)$": "an oxidation state alone names an ion",
    r"[a-z]II|(?:(?:Mn|Ti|Ce|Sn|Pb|Zr)IV|[A-Za-z]\d?\([IV]\)\d*)[A-Z(\[]": (
        "a Roman numeral stands among the symbols"
    ),
    # Formulas repeat only H and O without a number (HCOOH). Acronyms repeat anything (PVP, KNN).
    r"^(?=[A-Z]{3,}$)(?:.*(?P<twice>[^HO]).*(?P=twice).*|PV[BCF]|PVOH|NVP|CN[FS]|YBCO|BSCF"
    r"|[BCNSY]FO|SBN|BCY|PCS|FSP)$|^P25$": "it is an acronym with no single formula",
}
_TYPOS = [(re.compile(pattern), cause) for pattern, cause in _CAUSES.items()]
# Every typo above holds one of these, and most formulas hold none.
_SUSPECT = re.compile(
    r"\d(?:(?<![.\d]\d)(?:\d\d|0)|\dH2O|·)|N[oh]|[IVr]\)|Ac|Ts|CI|I[IV]"
    rf"|^(?:{_MISCASED}|[A-Z]{{3,}}$|P25)"
)


def find_typo(text: str) -> str | None:
    """Why the text is more likely a slip than the formula it spells, if it is."""
    if _SUSPECT.search(text):
        for pattern, cause in _TYPOS:
            if pattern.search(text):
                return cause
    return None
