"""What there is to score in one row."""

from typing import NamedTuple

from ..rewards.attempt import Attempt
from .asked import NOT_SAID, Asked
from .matching import ReadReferences
from .references import AnyReference, FullLabel
from .scorer import Score, Scorer


class Item(NamedTuple):
    target: str | None
    references: list[AnyReference] | ReadReferences
    completion: str
    # Sets already parsed, which stand in for the completion unless they are None.
    predictions: list[list[str]] | None
    truncated: bool
    precedents: object = None
    asked: Asked = NOT_SAID

    @property
    def label(self) -> FullLabel | ReadReferences:
        if isinstance(self.references, ReadReferences):
            return self.references
        return FullLabel(self.references, self.target, self.precedents)

    def attempt(self, scorer: Scorer) -> Attempt:
        scorer = scorer.following(self.asked)
        if self.predictions is not None:
            return scorer.attempt_sets(self.predictions, self.label, self.target)
        return scorer.attempt(self.completion, self.label, self.target, truncated=self.truncated)

    def score(self, scorer: Scorer) -> Score:
        scorer = scorer.following(self.asked)
        if self.predictions is not None:
            return scorer.score_sets(self.predictions, self.label, self.target)
        return scorer.score(self.completion, self.label, self.target, truncated=self.truncated)
