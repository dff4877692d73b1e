"""The `spelling` normalizer: Unicode, markup, and labels of phase, state, purity and charge.

Only known labels go. Any other note could be a hedge, a dopant or a hydrate.
"""

import html
import re
import unicodedata
from collections import defaultdict

from ...chemistry.charge import can_be_neutral_with
from ...chemistry.elements import NONMETALS, SYMBOLS
from ...chemistry.formula import FormulaError
from ..base import Normalizer
from .abbreviations import write_out
from .grammar import is_ordinary, read_formula
from .names import write_out_words
from .vocabulary import ELEMENT_WORDS, ROMAN

# Nothing here can be markup or a label, so most formulas skip all the work.
_PLAIN = re.compile(r"(?>(?!I[IV])[A-Z][a-z]?+|[0-9.·)]|\((?![AGIV0-9]|P2|C?[BMPR]\)))*+(?<!\.)")

_CHARACTERS = str.maketrans(
    {
        **dict.fromkeys("⋅•∙・･‧●◦∘⸱᛫✕⨯", "·"),
        **dict.fromkeys("∗⁎", "*"),
        **dict.fromkeys("‐‑‒–—−", "-"),
        **dict.fromkeys("⁄∕", "/"),
        "ß": "β",
        # Cyrillic and Greek letters drawn like Latin ones.
        **dict(zip("АВСЕНІКМОРЅТХУасеіорѕху", "ABCEHIKMOPSTXYaceiopsxy", strict=True)),
        **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο", "ABEZHIKMNOPTYXo", strict=True)),
    }
)
# Marks of direction, joining and variants, which pasted text carries and nobody sees.
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]"
)
_MIXED_NUMBER = re.compile(r"(\d+) ?([¼-¾⅐-⅞])")
_SUPERSCRIPT = re.compile(r"[⁰¹²³⁴-⁹⁺⁻]|<sup>|\^")
_SUPERSCRIPT_FRACTION = re.compile(r"[¹²³⁴-⁹]+[⁄/][₀-₉]+")
_SUPERSCRIPT_LABEL = re.compile(
    r"\^\{?(?:\\[a-z]+\{)?([IVint]+)\}{0,2}|<sup>([IVint]+)</sup>|([ⁱⁿᵗ])"
)

_MARKDOWN_ESCAPE = re.compile(r"\\(?=[*_])")
_HTML_TAG = re.compile(r"</?(?:sub|i|b|em|strong|inf|code|span(?: [^<>]*)?)>", re.IGNORECASE)
_TEX_WORDS = {"cdot": "·", "bullet": "·", "times": "×", "ast": "·", "textperiodcentered": "·"}
_TEX_WORDS |= {name: f"{name} " for name in ("alpha", "beta", "gamma", "theta", "eta", "epsilon")}
_TEX_WORDS |= {"delta": "δ", "varepsilon": "ε"}
_TEX_WORD = re.compile(rf"\\({'|'.join(_TEX_WORDS)})(?![a-z]) ?")
_TEX_FRACTION = re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}")
_TEX_NOISE = re.compile(
    r"\\(?:text(?:rm|bf|it|subscript)?|math(?:rm|bf|it|sf)|ce|ch|rm|boxed|left|right)(?![a-z]) ?"
    r"|\\[()\[\],;:! ]|[$~]|\} (?=\\(?:text|math)\w*\{[A-Z(])|(?<!\\)[{}]|\\(?=[{}%])"
)
_SUBSCRIPT = re.compile(r"_\{([^{}]*)\}|(?<=[A-Za-z)\]}$])_(?=[\d(a-z\\])|~([\d./]+)~")
_WRAPPED = re.compile(r"""(\*{1,3}|_{1,2}|`|["'])(.+?)\1(?=$| [(\[])|[“‘](.+)[”’]$""")

# Labels.
_GREEK = "alpha|beta|gamma|delta|epsilon|eta|theta|kappa|lambda|chi"
_PHARMACOPOEIA = r"(?:USP|NF|BP|EP|JP|IP|FCC|Ph\.? ?Eur\.?)"
_PHARMACOPOEIAS = rf"{_PHARMACOPOEIA}(?:(?:[/-]|, ?){_PHARMACOPOEIA}){{0,5}}"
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
    rf"|semiconductor|pharma(?:ceutical|copo?eial?)?|cosmetic|industrial|ceramic|{_PHARMACOPOEIAS}"
    "|[GL]R|CP|HPLC|general purpose)[ -](?:grade|reagent)|(?:extra|chemically)[ -]?pure"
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
    r"|A\.?R\.?|GR|REO|C\.?P\.?|p\.a\.|ACS|P-?25|in (?:H2O|water)|at \d+ ?°C"
    # Alone in a bracket, BP and NF may be formulas.
    rf"|(?!(?:BP|NF|IP)[)\]]){_PHARMACOPOEIAS})"
)

_PREFIX = re.compile(
    rf"(?:(?:[α-ω]|(?i:{_GREEK}))['′]*(?: ?-| )|[αβγ]|\d\d?[HRCT]'?-(?=[A-Z])|[PO][23]-(?=Na|K)"
    rf"|[acghmortw]-(?=[A-Z])(?!O?Bu)|(?:{_LABEL}|{_COLOUR})[ -]) ?(?=\S)"
)
# After a formula, some of these could be a second substance.
_GRADE_MARK = rf"(?:A\.?R|G\.?R|L\.?R|C\.?P|p\.a|ACS|{_PHARMACOPOEIAS}|tech|min|light|heavy)\.?"
_SUFFIX = re.compile(
    rf"(?:,? |(?<=[\dO])-(?=[a-z]))(?=[^A-Z]|[A-Z][A-Za-z]){_LABEL}$"
    rf"|[ -]P-?25$|(?<!ene),? {_COLOURS}$"
    rf"|(?<=[a-z]{{3}}|[a-z]{{2}}\.|H2O|.\d%),? {_GRADE_MARK}$"
    rf"|,? (?:{_LABEL}|{_COLOURS}|USP|FCC|ACS)(?=,? \(?(?i:[\w.-]*hydr(?:ate|ous))\)?$)"
)
_NOTE = re.compile(rf" ?[(\[] ?(?>(?>{_NOTE_LABEL})[,;: -]*)++[)\]]|(?<=O2) ?\([ABMR]\)$")
_PURITY_IN_NOTE = re.compile(rf"(?>[,;] ?(?>{_NOTE_LABEL}))++(?=[)\]]$)")
# Text miners cut "(99.9%, Aldrich)" at the percent sign.
_CUT_PURITY = re.compile(r" ?\(9\d(?:\.\d+)?\+?\)?$")
_NUMERAL = r"I{1,3}|IV|VI{0,3}"
_ROMAN = rf"\((?:{_NUMERAL})\)"
_OXIDATION_STATE = re.compile(
    rf"([A-Z][a-z]?\d?) ?{_ROMAN} ?(?=\d*(?:[(\[]|[A-Z](?![a-z]{{2}})))"
    rf"|([A-Z][a-z]?\d*[A-Z][a-z]?\d*) ?{_ROMAN}$|^([A-Z][a-z]?) ?\(0\)$"
)
_BARE_OXIDATION_STATE = re.compile(r"(?:(?<=[A-Z][a-z])III?|(?<=Mn|Ti|Ce|Sn|Pb|Zr)IV)(?=[A-Z(\[])")
# "Li precursor" and "iron solution" stand for some compound of the element.
_PLACEHOLDER = re.compile(r"(?i)precursor|dopant|\bsol\b|solution|\baq")
_MOST_LABELS = 6

_AFTER_SYMBOL = re.compile(rf"([A-Z][a-z]?)(?:\d? ?\(({_NUMERAL})\)(?=.)|(?<=[a-z])(III?|IV)(?=.))")
_AFTER_FORMULA = re.compile(rf"([A-Z][a-z]?)\d*[A-Z][a-z]?\d* ?\(({_NUMERAL})\)$()")
_METALS = SYMBOLS - NONMETALS


class Spelling(Normalizer):
    """Cleans up Unicode, LaTeX, mhchem, HTML and Markdown, and drops phase and purity labels."""

    name = "spelling"

    def __call__(self, text: str) -> str:
        if is_ordinary(text) or _PLAIN.fullmatch(text):
            return text
        return strip_labels(to_plain_text(text))


def to_plain_text(text: str) -> str:
    """Remove markup and fold Unicode variants."""
    if "&" in text:
        text = html.unescape(text)
    text = _MARKDOWN_ESCAPE.sub("", text.replace("<sup>.</sup>", "·"))
    text = _SUPERSCRIPT_LABEL.sub(_lower_superscript, text)
    # Folding would silently turn a charge or an isotope into a subscript.
    if _SUPERSCRIPT.search(_SUPERSCRIPT_FRACTION.sub("", text)):
        raise FormulaError("a superscript marks a charge or an isotope")
    if not text.isascii():
        text = _INVISIBLE.sub("", text)
        text = _MIXED_NUMBER.sub(lambda m: f"{int(m[1]) + unicodedata.numeric(m[2]):g}", text)
        text = unicodedata.normalize("NFKC", text).translate(_CHARACTERS)
    text = _unwrap(" ".join(text.split()).removesuffix("."))
    text = _HTML_TAG.sub("", text).replace("**", "")
    text = _TEX_FRACTION.sub(r"\1/\2", text)
    is_tex = "\\" in text or "$" in text
    text = _SUBSCRIPT.sub(r"\1\2", text)
    if is_tex:
        text = _TEX_NOISE.sub("", _TEX_WORD.sub(lambda match: _TEX_WORDS[match[1]], text))
        text = text.replace(" -", "-")
    return text.replace("( ", "(").replace(" )", ")").strip()


def strip_labels(text: str) -> str:
    """`α-Fe2O3 powder (99.9%)` becomes `Fe2O3`. A label that stands alone is kept."""
    stripped = _strip(_BARE_OXIDATION_STATE.sub("", text))
    is_element = stripped in SYMBOLS or stripped.lower() in ELEMENT_WORDS
    if is_element:
        is_pigment = re.search(rf"\b{_COLOURS}\b", text) and not _COLOURED.fullmatch(stripped)
        return text if is_pigment or _PLACEHOLDER.search(text) else stripped
    if "I" in text or "V" in text:
        _check_stated_charges(text, stripped)
    return stripped


def _lower_superscript(match: re.Match[str]) -> str:
    """Keep an oxidation state (Fe^III) or an isomer mark (O^iPr) in its plain spelling."""
    label = match[1] or match[2] or unicodedata.normalize("NFKC", match[3])
    return f"({label})" if label.isupper() else label


def _unwrap(text: str) -> str:
    for _ in range(3):
        if not (wrapped := _WRAPPED.match(text)):
            break
        text = (wrapped[2] or wrapped[3]) + text[wrapped.end() :]
    return text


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


def _check_stated_charges(labelled: str, plain: str) -> None:
    """Refuse a formula that contradicts the oxidation states written in it, such as Fe(III)O.

    `plain` is the text without its labels. If it is no formula, later steps judge it.
    """
    states = defaultdict(list)
    found = _AFTER_SYMBOL.findall(labelled) or _AFTER_FORMULA.findall(labelled)
    for symbol, bracketed, bare in found:
        states[symbol].append(ROMAN[(bracketed or bare).lower()])
    stated = {
        symbol: (min(each), max(each))
        for symbol, each in states.items()
        # An atom without a numeral may be in any state.
        if symbol in _METALS and len(each) == len(re.findall(f"{symbol}(?![a-z])", plain))
    }
    if not stated or plain == labelled:
        return
    try:
        formula = read_formula(write_out_words(write_out(plain)))
    except FormulaError:
        return
    if not can_be_neutral_with(formula, stated):
        raise FormulaError(f"the oxidation state contradicts the formula {formula}")
