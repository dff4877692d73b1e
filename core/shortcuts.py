"""The two verbs that need no set-up."""

from functools import lru_cache

from .parsers.formula import Formula
from .scorer import Score, Scorer, Sets


@lru_cache(maxsize=16)
def _scorer(preset: str) -> Scorer:
    return Scorer(preset=preset)


def normalize(text: str) -> Formula:
    """Read a precursor's formula or name. Raises `FormulaError`, with the cause, to refuse it."""
    return _scorer("paper").normalize(text)


def score(
    completion: str, references: Sets, target: str | None = None, preset: str = "paper"
) -> Score:
    """Score a model's reply against the literature's precursor sets. See `Scorer` for options."""
    return _scorer(preset).score(completion, references, target)
