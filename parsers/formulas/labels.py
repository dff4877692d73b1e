"""Removes phase, state, purity and oxidation-state labels, which don't change the substance.

Only known labels go. Any other note could be a hedge, a dopant or a hydrate.
"""

import re

from ...chemistry.elements import SYMBOLS
from .stated_charges import check_stated_charges
from .vocabulary import ELEMENT_WORDS

_GREEK = "alpha|beta|gamma|delta|epsilon|eta|theta|kappa|lambda|chi"
_WORDS = (
    # Phases
    "anatase|rutile|brookite|wurtzite|amorphous|(?:poly|nano|micro)?crystalline|cubic|hexagonal"
    "|monoclinic|tetragonal|(?:ortho)?rhombic|(?:meso)?porous"
    # States and treatments
    "|metal(?:lic)?|elemental|solid|liquid|gas(?:eous)?|aqueous|solution|sol|molten|fumed|colloidal"
    "|fused|precipitated|activated|electrolytic|sublimed|(?:pre-?)?(?:dried|calcined|heated|fired)"
    r"|dry|anhyd\.|concentrated|conc\.|dilute|glacial|absolute|de-?ionized|distilled"
    # Grades
    "|(?:high|ultra)(?:ly)?[ -]?(?:purity|pure)|pure|purity|commercial|(?:trace )?metals basis"
    "|(?:reagent|analytical|technical|optical|battery|AR|ACS|food|lab(?:oratory)?|electronic"
    "|semiconductor|pharma|HPLC|general purpose)[ -](?:grade|reagent)|(?:extra|chemically)[ -]?pure"
    r"|purified|technical|tech\.|practical|puriss\.?|purum|reagent(?:plus)?|certified|cryst\.?"
    "|for (?:analysis|synthesis)|pro analysi"
    # Roles and forms
    "|(?:in |slight )?excess|flux|fuel|dopant|precursor|(?:ultra-?)?fine|powdered|NPs"
    "|nano(?:-?sized?)?|(?:nano|micro)?-?(?:powder|particle|crystal|wire|rod|tube|sheet)s?"
    "|(?:chip|chunk|flake|foil|granule|grain|ingot|lump|pellet|piece|shot|sponge|turning)s?"
    "|granular|granulated|beads|pearls|prills|shavings|dust"
)
# Not after a name, nor before these: zinc white is not zinc, and red lead is not lead.
_COLOUR = r"(?i:(?:red|yellow|white|black)(?![ -](?:lead|arsenic|antimony|carbon|graphite)))"
_COLOURS = r"(?i:red|yellow|white|black|green|blue|brown|gr[ae]y|orange|violet|pink)"
# The elements whose colours name allotropes or powders. Beside any other, it names a pigment.
_COLOURED = re.compile(
    r"(?i)P4?|phosphoro?us|S|sulf?p?h?ur|Se|selenium|Si|silicon|B|boron|C|carbon"
    r"|Pt|platinum|Pd|palladium|Ru|ruthenium|Sn|tin"
)
_SUPPLIERS = (
    "(?:sigma[ -]?)?aldrich|sigma|alfa(?: aesar)?|merck|fluka|acros|strem|wako|fisher|sinopharm"
    "|aladdin|macklin|degussa|kojundo"
)
_QUANTITY = (
    r"(?:[<>]=?|[≥≤~]|min\.?|-(?=\d+ ?mesh))? ?\d+(?:\.\d+)?\+? ?"
    r"(?:(?:(?:wt|mol|at)\.? ?)?%\+?|[nµμ]m\b|mesh\b|M\b)"
    r"|[2-7] ?N\d?\b"
)
_LABEL = rf"(?:(?i:{_WORDS})(?![A-Za-z])|{_QUANTITY})"
_NOTE_LABEL = (
    rf"(?:{_LABEL}|{_COLOURS}|(?i:{_SUPPLIERS}|{_GREEK}|phase|form|\w+ source)|[α-ω]|[slg]|aq\.?|cr"
    r"|A\.?R\.?|GR|USP|REO|C\.?P\.?|p\.a\.|ACS|P-?25|in (?:H2O|water)|at \d+ ?°C)"
)

_PREFIX = re.compile(
    rf"(?:(?:[α-ω]|(?i:{_GREEK}))['′]*(?: ?-| )|[αβγ]|\d\d?[HRCT]'?-(?=[A-Z])|[PO][23]-(?=Na|K)"
    rf"|[acghmortw]-(?=[A-Z])(?!O?Bu)|(?:{_LABEL}|{_COLOUR})[ -]) ?(?=\S)"
)
# After a formula, some of these could be a second substance.
_GRADE_MARK = r"(?:A\.?R|G\.?R|L\.?R|C\.?P|p\.a|ACS|USP|BP|FCC|Ph\.? ?Eur|tech|min|light|heavy)\.?"
_SUFFIX = re.compile(
    rf"(?:,? |(?<=[\dO])-(?=[a-z]))(?=[^A-Z]|[A-Z][A-Za-z]){_LABEL}$"
    rf"|[ -]P-?25$|(?<!ene),? {_COLOURS}$"
    rf"|(?<=[a-z]{{3}}|[a-z]{{2}}\.|H2O|.\d%),? {_GRADE_MARK}$"
    rf"|, (?:{_LABEL}|{_COLOURS})(?=, (?i:\w*hydr(?:ate|ous))$)"
)
_NOTE = re.compile(rf" ?[(\[] ?(?>(?>{_NOTE_LABEL})[,;: -]*)++[)\]]|(?<=O2) ?\([ABMR]\)$")
_PURITY_IN_NOTE = re.compile(rf"(?>[,;] ?(?>{_NOTE_LABEL}))++(?=[)\]]$)")
# Text miners cut "(99.9%, Aldrich)" at the percent sign.
_CUT_PURITY = re.compile(r" ?\(9\d(?:\.\d+)?\+?\)?$")
_ROMAN = r"\((?:I{1,3}|IV|VI{0,3})\)"
_OXIDATION_STATE = re.compile(
    rf"([A-Z][a-z]?\d?) ?{_ROMAN} ?(?=\d*(?:[(\[]|[A-Z](?![a-z]{{2}})))"
    rf"|([A-Z][a-z]?\d*[A-Z][a-z]?\d*) ?{_ROMAN}$|^([A-Z][a-z]?) ?\(0\)$"
)
_BARE_OXIDATION_STATE = re.compile(r"(?:(?<=[A-Z][a-z])III?|(?<=Mn|Ti|Ce|Sn|Pb|Zr)IV)(?=[A-Z(\[])")
# "Li precursor" and "iron solution" stand for some compound of the element.
_PLACEHOLDER = re.compile(r"(?i)precursor|dopant|\bsol\b|solution|\baq")
_MOST_LABELS = 6


def strip_labels(text: str) -> str:
    """`α-Fe2O3 powder (99.9%)` becomes `Fe2O3`. A label that stands alone is kept."""
    stripped = _strip(_BARE_OXIDATION_STATE.sub("", text))
    is_element = stripped in SYMBOLS or stripped.lower() in ELEMENT_WORDS
    if is_element:
        is_pigment = re.search(rf"\b{_COLOURS}\b", text) and not _COLOURED.fullmatch(stripped)
        return text if is_pigment or _PLACEHOLDER.search(text) else stripped
    if "I" in text or "V" in text:
        check_stated_charges(text, stripped)
    return stripped


def _without_notes(text: str) -> str:
    """From the inside out, as in `(99.9% (metals basis))`."""
    while (rest := _NOTE.sub("", text).strip()) and rest != text:
        text = rest
    return text


def _strip(text: str) -> str:
    if "(" in text or "[" in text:
        text = _without_notes(text)
        text = _CUT_PURITY.sub("", _PURITY_IN_NOTE.sub("", text))
        text = _OXIDATION_STATE.sub(r"\1\2\3", text)
    for _ in range(_MOST_LABELS):
        if not (prefix := _PREFIX.match(text)):
            break
        text = text[prefix.end() :]
    for _ in range(_MOST_LABELS):
        if not (suffix := _SUFFIX.search(text)):
            break
        text = text[: suffix.start()] + text[suffix.end() :]
    return text
