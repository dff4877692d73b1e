"""What there is to score in one row."""

from typing import NamedTuple

from ..rewards.attempt import Attempt
from .matching import ReadReferences
from .references import AnyReference
from .scorer import Score, Scorer


class Item(NamedTuple):
    target: str | None
    references: list[AnyReference] | ReadReferences
    completion: str
    # Sets already parsed, which stand in for the completion unless they are None.
    predictions: list[list[str]] | None
    truncated: bool

    def attempt(self, scorer: Scorer) -> Attempt:
        if self.predictions is not None:
            return scorer.attempt_sets(self.predictions, self.references, self.target)
        return scorer.attempt(self.completion, self.references, self.target)

    def score(self, scorer: Scorer) -> Score:
        if self.predictions is not None:
            return scorer.score_sets(self.predictions, self.references, self.target)
        return scorer.score(self.completion, self.references, self.target, truncated=self.truncated)
