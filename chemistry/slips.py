"""Spellings that the grammar accepts, but as a substance that nobody meant.

A typo is always refused. A slip is an acronym, a wrong case or a look-alike letter that can stand
in a stored dataset, so its refusal carries the formula that it spells. Writing out the amounts
(`K1H1P1`, `Li3Po4.0`) says that the formula is meant.
"""

import re

# Typos.
_MISCASED = "(?:CO|SI|BI|NB|CU|NI|SN|PB|SB|IN|YB|CS|SC|HF|HO)"
# Real as written: yttrium borate, phosgene, thiophosgene and hypochlorous acid.
_RIGHTLY_CASED = "(?:YBO3(?:$|·)|(?:C[OS]Cl2|HOCl)$)"
_ANIONS = r"(?:(?:O\d?|CO3|SO4|Cl\d?)(?:$|·)|\((?:NO3|OH|CH3COO|CO3|SO4)\)\d)"
_TYPO_CAUSES = {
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
_TYPOS = [(re.compile(pattern), cause) for pattern, cause in _TYPO_CAUSES.items()]
# Every typo above holds one of these, and most formulas hold none.
_MAYBE_TYPO = re.compile(
    r"\d(?:(?<![.\d]\d)(?:\d\d|0)|\dH2O|·)|N[oh]|[IVr]\)|Ac|Ts|CI|I[IV]"
    rf"|^(?:{_MISCASED}|[A-Z]{{3,}}$|P25)"
)

# Slips.
_END = r"(?:$|·)"
_START = r"(?:^|·)\d*"
_WHOLE = r"(?![\d./])"
_HALIDE = r"(?:F|Cl|Br|I)"

# Nobelium, bohrium and the like, where NO, BH, CF, CN, HS, NH, F or tosyl was meant.
_SYNTHETIC = (
    rf"(?:Bh[34]|Cf[34]|Nh2){_WHOLE}|\((?:S?Cn|No|Hs)\)|[A-Za-z4](?:Cn|Hs|No|Fl[2-6]?){_END}"
    r"|^Ts[A-Z](?![a-z]?[\d.])|OTs(?![\d.])"
)
# Polonium's own compounds hold one atom of it: PoO2, Na2Po.
_PHOSPHATE = rf"Po4{_WHOLE}|(?<=[\w(])Po[23]{_WHOLE}|^Po{_HALIDE}3{_END}"
# Cobalt alloys with none of these. BaCo3 is the documented example of case that matters.
_NO_ALLOY = r"(?:(?:Li|Na|K|Rb|Cs|Ag|Tl|\(NH4\))2?|NaK|KNa|Mg|Ca|Sr|Zn|Cd|Pb|Co)"
_CARBONATE = (
    rf"{_START}{_NO_ALLOY}Co3{_END}|(?:[a-zK4]H|\(OH\)\d?|[a-z]2O2|^H2)Co3{_END}|Co3(?:·|\(OH\)\d?$)"
    rf"|\(H?Co[23]\)|\(Co\)\d{_WHOLE}|^Co2$|H3Co(?:O(?![\d.])|2(?:H|Li|Na|K|\)))|^HCoO[HKLN]|\(HCoO\)"
)
_OTHER_SMALL_LETTER = r"^C[os]\(NH2\)2$|^Cs2$|^(?:NH4|Na|K)(?:Hf2|ScN)$|\(ScN\)\d|H\d?CHo$"
# Nobody has weighed these, and the light noble gases form no compounds: CDs, NaMt, Ti(OAr)4.
_NO_COMPOUNDS = "Fm|Md|Lr|Rf|Db|Sg|Mt|Ds|Rg|Mc|Lv|Og|At|Fr|He|Ne|Ar"
# A metal stands before its anions, so after one, Am is an amine and Np neopentyl. Americium and
# neptunium are never monovalent, so with a single anion they are ammonium, amyl or naphthyl.
_SHORTHAND = (
    rf"(?:{_NO_COMPOUNDS})(?<!^..)(?![a-z\d])|^(?:{_NO_COMPOUNDS})[A-Z(]"
    r"|(?:[BCFHINOPS]|C\d*H\d+(?:\)\d)?)(?:Am|Np|Cm|Pm|Es|Cf)(?!1|\d*\.\d|\d*O\d)"
    rf"|^(?:Am|Np)(?:(?:{_HALIDE}|OH|NH2|NO3|SCN|HCO3|CH3COO|Li)|2(?:SO4|CO3)){_END}"
    r"|^(?:Ag|Au|Pt|Pd)Np$|^RaNi$"
)
# Super C65 is a carbon black. A fullerene has an even number of atoms, from 60 on.
_CARBON_GRADE = r"^C(?:[1-5]\d|\d[13579])$"

_PAIR = r"(?:CU|NI|SI|SN|PB|SB|NB|BI|IN)(?![a-z])"
_CAPITALS = (
    rf"^(?![NB]I3{_END})\(?{_PAIR}|CU"
    rf"|(?:[a-z]|^[KY])[\d.]*\(?(?!INO3)(?:{_PAIR}|HF(?=O))(?:0\.\d+[A-Z]|[\d.]*O\d)"
    rf"|[a-z]\d?(?:PB|SN|SB|IN)\d?(?:Cl|Br|I|S|Se)\d|^CS(?:I|Br|F|OH|NO3)$|^CS(?:Pb|Sn)"
    r"|(?<!CH)[a-z\d]CO(?:O[23](?![\d.]*H)|[2-4]O[4-9]|PO4|0\.\d+[A-Z][a-z\d])|^(?:Y|La|Ce|Pr|Nd|Sm|Gd)(?:CO5|2CO17)$"
    r"|^CO\d?(?:Fe|Al|Cr|Mn|Mo|Ti|Sb|WO|S[2-8]|Se2|F3)"
)

# Carbon's own iodides, and the carbide iodides of early metals.
_IODIDE = (
    r"(?:CI4|(?:[HF]|\(C[HF]3\)|\(C6H5\))3CI"
    r"|[^O]*(?:Sc|Y|La|Ce|Pr|Nd|Eu|Gd|Tb|Dy|Er|Lu|Zr)(?:[2-9]|1\d)(?:B2)?\(?CI[^OH]*)$"
)
_CHLORIDE = rf"^(?!{_IODIDE}).*CI(?![a-z])"
_ONE_FOR_L = rf"^(?!LiC12)(?:[A-Z][a-z]O?|[HK]|NH4)C1(?:[2-6]?{_END}|O[34]{_END})"

# The runs of one-letter symbols without a number that formulas do hold. Any other is an acronym.
_GROUP = (
    r"(?!NHC)[CHNO]+|H?(?:SCN|NCS|CNS|CSN)|COS|OCS|[NH]OF|ONF|FNO|NSF|OHF|FOH|HOI|HIO"
    r"|[FI]CN|CN[FI]|CIN|BCN|BNC"
)
_SALT = (
    rf"K(?:OH|HO|CN|NC|SH|HS|IO|OI|SCN|NCS|CNS|OCN|NCO|CNO|HCOO|OOCH)|HCOOK|HOK|{_GROUP}|PON|PNO"
    r"|[YVU](?:[OS][FIH]|HO|OOH|CN)|Y(?:FS|IO|BC|PS)|U(?:N[FI]|IN|OS|SO|PS|B[CN])|WCN"
)
_CATIONS = r"(?:(?:[A-Z][a-z])+\d?|[HK]\d|NH4|\(NH4\)\d?)"
_ACRONYM = (
    rf"^(?!(?:{_SALT}){_END})[A-Z]{{3,}}{_END}|\((?!(?:{_GROUP})\))[A-Z]{{3,}}\)"
    rf"|^{_CATIONS}(?!(?:{_GROUP}){_END})[HBCNOFPSI]{{3,}}{_END}"
    r"|^(?:P[SCUIP]|CB|SiAlON|[A-Za-z]*(?:N|VO|P)Cs)$"
)

_SLIP_CAUSES = {
    f"{_CHLORIDE}|{_ONE_FOR_L}": "a capital I or a 1 is standing for the l of Cl",
    _SYNTHETIC: "wrong letter case or an abbreviation: that is a synthetic element",
    _PHOSPHATE: "wrong letter case: Po is polonium, and phosphate is PO4",
    _CARBONATE: "wrong letter case: Co is cobalt, and carbonate is CO3",
    _OTHER_SMALL_LETTER: "wrong letter case or an abbreviation makes another element",
    _SHORTHAND: "it looks like shorthand that spells a rare element; write the formula or the name",
    _CARBON_GRADE: "it looks like a grade of carbon; write C",
    _CAPITALS: "wrong letter case for a metal's symbol",
    _ACRONYM: "it looks like an acronym; if it is a formula, write each 1",
}
_SLIPS = [(re.compile(pattern), cause) for pattern, cause in _SLIP_CAUSES.items()]
# Every slip above holds one of these, and most formulas hold none.
_MAYBE_SLIP = re.compile(
    r"[A-Z](?:(?<=C)(?:[IUSBfn]|s2?$|s\(N|1(?![\d.]\.|\.)|O(?!3(?:$|[·)]))"
    r"|o(?:[23](?:$|[·()HLNK])|\)|O[^\d]|\(N))"
    r"|(?<=[NSB])I|(?<=[SI])N|(?<=[PSN])B|(?<=[PN])o|(?<=[BN])h|(?<=[HT])s|(?<=F)l|(?<=A)m"
    r"|(?<=H)(?:f2|o$|F)|(?<=S)cN|[A-Z]{2}(?:$|[·)]))|^P[SCUIP]$|lON$"
    rf"|{_NO_COMPOUNDS}|Np|[CP]m|Es|^RaNi|^C\d\d$"
)


def find_typo(text: str) -> str | None:
    """Why the text is more likely a typing error than the formula it spells, if it is."""
    return _first_cause(_TYPOS, text) if _MAYBE_TYPO.search(text) else None


def find_slip(text: str) -> str | None:
    """Why the text was more likely meant as another substance, if it was."""
    return _first_cause(_SLIPS, text) if _MAYBE_SLIP.search(text) else None


def _first_cause(causes: list[tuple[re.Pattern[str], str]], text: str) -> str | None:
    return next((cause for pattern, cause in causes if pattern.search(text)), None)
