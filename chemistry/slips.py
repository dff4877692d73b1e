"""Spellings in which an acronym, a wrong case or a look-alike letter makes other elements.

Unlike the typos, these can stand in stored datasets, so the reader's refusal carries the formula
that they spell. Writing out the amounts (`K1H1P1`, `Li3Po4.0`) says that it is meant.
"""

import re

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
_OTHER_SMALL_LETTER = (
    r"^C[os]\(NH2\)2$|^Cs2$|^(?:NH4|Na|K)(?:Hf2|ScN)$|\(ScN\)\d|H\d?CHo$|^AmOH$|\(OAm\)"
)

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

_CAUSES = {
    f"{_CHLORIDE}|{_ONE_FOR_L}": "a capital I or a 1 is standing for the l of Cl",
    _SYNTHETIC: "wrong letter case or an abbreviation: that is a synthetic element",
    _PHOSPHATE: "wrong letter case: Po is polonium, and phosphate is PO4",
    _CARBONATE: "wrong letter case: Co is cobalt, and carbonate is CO3",
    _OTHER_SMALL_LETTER: "wrong letter case or an abbreviation makes another element",
    _CAPITALS: "wrong letter case for a metal's symbol",
    _ACRONYM: "it looks like an acronym; if it is a formula, write each 1",
}
_SLIPS = [(re.compile(pattern), cause) for pattern, cause in _CAUSES.items()]
# Every slip above holds one of these, and most formulas hold none.
_SUSPECT = re.compile(
    r"[A-Z](?:(?<=C)(?:[IUSBfn]|s2?$|s\(N|1(?![\d.]\.|\.)|O(?!3(?:$|[·)]))"
    r"|o(?:[23](?:$|[·()HLNK])|\)|O[^\d]|\(N))"
    r"|(?<=[NSB])I|(?<=[SI])N|(?<=[PSN])B|(?<=[PN])o|(?<=[BN])h|(?<=[HT])s|(?<=F)l|(?<=A)m"
    r"|(?<=H)(?:f2|o$|F)|(?<=S)cN|[A-Z]{2}(?:$|[·)]))|^P[SCUIP]$|lON$"
)


def find_slip(text: str) -> str | None:
    """Why the text was more likely meant as another substance, if it was."""
    if _SUSPECT.search(text):
        for pattern, cause in _SLIPS:
            if pattern.search(text):
                return cause
    return None
