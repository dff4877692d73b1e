"""The two verbs that need no set-up."""

from functools import lru_cache

from ..chemistry.formula import Formula
from ..errors import ConfigError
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
    if not isinstance(preset, str):
        raise ConfigError(f"preset is a name, not {preset!r:.80}. Give a config to `Scorer`")
    return _scorer(preset).score(completion, references, target)
