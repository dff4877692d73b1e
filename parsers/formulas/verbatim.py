"""The `verbatim` normalizer: string equality, to reproduce older papers."""

from ...chemistry.formula import Formula, FormulaError, SlipError
from ..base import Normalizer
from .grammar import read_formula


class Verbatim(Normalizer):
    """Two precursors are the same only if their strings are, outer spaces aside."""

    name = "verbatim"

    def __call__(self, text: str) -> Formula:
        text = text.strip()
        if not text:
            raise FormulaError("it is empty")
        try:
            # Equality ignores the elements, but checks such as coverage need them.
            amounts = dict(read_formula(text).elements)
        except SlipError as slip:
            amounts = dict(slip.literal.elements)
        except FormulaError:
            amounts = {}
        return Formula._trusted(amounts, text, literal=text)
