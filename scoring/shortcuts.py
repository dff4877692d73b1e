"""The verbs that need no set-up."""

from functools import lru_cache

from ..errors import ConfigError
from .explanation import Explanation, explain_answer
from .scorer import AnyReferences, Completion, Score, Scorer


@lru_cache(maxsize=16)
def _preset_scorer(preset: str) -> Scorer:
    return Scorer(preset=preset)


def default_scorer() -> Scorer:
    """For a caller who brings none of their own."""
    return _preset_scorer("paper")


def scorer_of(preset: str | Scorer) -> Scorer:
    if not isinstance(preset, str | Scorer):
        raise ConfigError(f"preset is a name, not {preset!r:.80}. Give a config to `Scorer`")
    return _preset_scorer(preset) if isinstance(preset, str) else preset


def score(
    completion: Completion,
    references: AnyReferences,
    target: str | None = None,
    preset: str | Scorer = "paper",
) -> Score:
    """Score a model's reply against the literature's precursor sets. See `Scorer` for options."""
    return scorer_of(preset).score(completion, references, target)


def explain(
    completion: Completion,
    references: AnyReferences,
    target: str | None = None,
    preset: str | Scorer = "paper",
) -> Explanation:
    """The score, with what was read from each set and why it did or did not match."""
    scorer = scorer_of(preset)
    row = completion, references, target
    return explain_answer(scorer, scorer.score(*row), scorer.attempt(*row))
