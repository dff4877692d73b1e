"""Removes phase, state, purity and oxidation-state labels, which don't change the substance.

Only known labels go. Any other note could be a hedge, a dopant or a hydrate.
"""

import re

_GREEK = "alpha|beta|gamma|delta|epsilon|eta|theta|kappa|lambda|chi"
_WORDS = (
    "anatase|rutile|brookite|amorphous|(?:poly|nano|micro)?crystalline|cubic|hexagonal|monoclinic"
    "|tetragonal|orthorhombic|fumed|colloidal|fused|precipitated|activated"
    "|electrolytic|metal(?:lic)?|elemental|solid|liquid|gas(?:eous)?|aqueous|solution|sol|molten"
    "|(?:pre-?)?(?:dried|calcined|heated|fired)|dry|concentrated|dilute|glacial|sublimed|absolute"
    "|(?:high|ultra)(?:ly)?[ -]?(?:purity|pure)|pure|purity|commercial|de-?ionized|distilled"
    "|(?:reagent|analytical|technical|optical|battery)[ -](?:grade|reagent)|(?:trace )?metals basis"
    "|(?:in |slight )?excess|(?:ultra-?)?fine|powdered|nano(?:-?sized?)?|flux|fuel|dopant|precursor"
    "|(?:nano|micro)?-?(?:powder|particle|crystal|wire|rod|tube|sheet)s?"
    "|(?:chip|chunk|flake|foil|granule|grain|ingot|lump|pellet|piece|shot|sponge|turning)s?"
)
# Not after a name, nor before these: zinc white is not zinc, and red lead is not lead.
_COLOUR = r"(?i:(?:red|yellow|white|black)(?![ -](?:lead|arsenic|carbon|graphite)))"
_SUPPLIERS = (
    "(?:sigma[ -]?)?aldrich|sigma|alfa(?: aesar)?|merck|fluka|acros|strem|wako|fisher|sinopharm"
)
_QUANTITY = (
    r"[<>≥≤~]? ?\d+(?:\.\d+)?\+? ?(?:(?:wt|mol|at)\.? ?)?%\+?|[2-7] ?N\d?\b|\d+(?:\.\d+)? ?[nµμ]m\b"
)
_LABEL = rf"(?:(?i:{_WORDS})(?![A-Za-z])|{_QUANTITY})"
_NOTE_LABEL = (
    rf"(?:{_LABEL}|{_COLOUR}|(?i:{_SUPPLIERS}|{_GREEK}|phase|form|\w+ source)|[α-ω]|[slg]|aq\.?|cr"
    r"|A\.?R\.?|C\.P\.|ACS|P-?25|\d+(?:\.\d+)? ?M\b)"
)

_PREFIX = re.compile(
    rf"(?:(?:[α-ω]|(?i:{_GREEK}))['′]*[ -]|[αβγ]|\d\d?[HRCT]'?-(?=[A-Z])|[PO][23]-(?=Na|K)"
    rf"|[acghmortw]-(?=[A-Z])(?!O?Bu)|(?:{_LABEL}|{_COLOUR})[ -]) ?(?=\S)"
)
_SUFFIX = re.compile(rf"(?:,? |(?<=[\dO])-(?=[a-z]))(?=[^A-Z]|[A-Z][A-Za-z]){_LABEL}$")
_NOTE = re.compile(rf" ?[(\[] ?(?:(?>{_NOTE_LABEL})[,; -]*)++[)\]]|(?<=O2) ?\([ABMR]\)$")
_PURITY_IN_NOTE = re.compile(rf"(?:[,;] ?(?>{_NOTE_LABEL}))++(?=[)\]]$)")
# Text miners cut "(99.9%, Aldrich)" at the percent sign.
_CUT_PURITY = re.compile(r" ?\(9\d(?:\.\d+)?\+?\)?$")
_ROMAN = r"\((?:I{1,3}|IV|VI{0,3})\)"
_OXIDATION_STATE = re.compile(
    rf"([A-Z][a-z]?) ?{_ROMAN} ?(?=\d*(?:[(\[]|[A-Z](?![a-z]{{2}})))"
    rf"|([A-Z][a-z]?\d*[A-Z][a-z]?\d*) ?{_ROMAN}$|^([A-Z][a-z]?) ?\(0\)$"
)
_MOST_LABELS = 4


def strip_labels(text: str) -> str:
    """`α-Fe2O3 powder (99.9%)` becomes `Fe2O3`. A label that stands alone is kept."""
    if "(" in text or "[" in text:
        text = _NOTE.sub("", text).strip() or text
        text = _CUT_PURITY.sub("", _PURITY_IN_NOTE.sub("", text))
        text = _OXIDATION_STATE.sub(r"\1\2\3", text)
    for _ in range(_MOST_LABELS):
        if not (prefix := _PREFIX.match(text)):
            break
        text = text[prefix.end() :]
    for _ in range(_MOST_LABELS):
        if not (suffix := _SUFFIX.search(text)):
            break
        text = text[: suffix.start()]
    return text
