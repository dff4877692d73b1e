"""The `spelling` normalizer: Unicode, markup and labels."""

import html
import re
import unicodedata

from ...chemistry.formula import FormulaError
from ..base import Normalizer
from .labels import strip_labels
from .ordinary import is_ordinary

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
