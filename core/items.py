"""What there is to score in one row of a file."""

from dataclasses import dataclass
from typing import NamedTuple

from .errors import InputError
from .files.cells import is_empty
from .files.row import Required, Row
from .scorer import Score, Scorer


class Item(NamedTuple):
    target: str | None
    references: list[list[str]]
    completion: str
    # Sets already parsed, which stand in for the completion unless they are None.
    predictions: list[list[str]] | None
    truncated: bool

    def score(self, scorer: Scorer) -> Score:
        if self.predictions is not None:
            return scorer.score_sets(self.predictions, self.references, self.target)
        return scorer.score(self.completion, self.references, self.target, truncated=self.truncated)


@dataclass(frozen=True)
class Columns:
    """The columns to read. One that is named must be there; None stands for the usual name."""

    target: str | None = None
    references: str | None = None
    completion: str | None = None
    predictions: str | None = None

    def required(self, scorer: Scorer) -> Required:
        names: list[str | tuple[str, ...]] = []
        if self.target or scorer.needs_target:
            names.append(self.target or "target")
        if self.references or _needs_references(scorer):
            names.append(self.references or "references")
        return [*names, self.answers()]

    def answers(self) -> tuple[str, ...]:
        """The columns of which one must hold the answer."""
        named = self.predictions or self.completion
        return (named,) if named else ("completion", "predictions")

    def read(self, row: Row) -> Item:
        """A row's `predictions` count if they were asked for, or if it has no completion."""
        completion, predictions = "", None
        if self.predictions:
            predictions = row.sets(self.predictions)
        else:
            name = self.completion or "completion"
            value = row.get(name)
            completion = value if isinstance(value, str) else row.text(name)
            if not self.completion and is_empty(completion):
                predictions = row.sets("predictions") or None
        return Item(
            row.text(self.target or "target") or None,
            row.sets(self.references or "references"),
            completion,
            predictions,
            row.text("finish_reason").lower() == "length",
        )


def _needs_references(scorer: Scorer) -> bool:
    try:
        scorer.check([], "BaTiO3")
    except InputError:
        return True
    return False
