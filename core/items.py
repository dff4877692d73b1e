"""What there is to score in one row of a file."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import InputError
from ..files.cells import is_empty
from ..files.notation import decode_messages
from ..files.row import Required, Row
from ..rewards.attempt import Attempt
from .replies import Turn, read_reply
from .scorer import Score, Scorer


class Item(NamedTuple):
    target: str | None
    references: list[list[str]]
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
        if self.references or scorer.needs_references:
            names.append(self.references or "references")
        return [*names, self.answers()]

    def answers(self) -> tuple[str, ...]:
        """The columns of which one must hold the answer."""
        named = self.predictions or self.completion
        return (named,) if named else ("completion", "predictions")

    def names(self) -> tuple[str, ...]:
        """Every column that `read` looks at."""
        target, references = self.target or "target", self.references or "references"
        return (target, references, *self.answers(), "finish_reason")

    def read(self, row: Row) -> Item:
        """A row's `predictions` count if they were asked for, or if it has no completion."""
        target = row.text(self.target or "target") or None
        references = row.sets(self.references or "references")
        truncated = row.text("finish_reason").lower() == "length"
        if self.predictions:
            return Item(target, references, "", row.sets(self.predictions), truncated)
        reply = _reply(row, self.completion or "completion")
        predictions = None
        if not self.completion and is_empty(reply.text):
            predictions = row.sets("predictions") or None
        return Item(target, references, reply.text, predictions, truncated or reply.truncated)


def _reply(row: Row, column: str) -> Turn:
    value = row.get(column)
    if isinstance(value, str):
        # A model may write anything, so text that only resembles messages is no error.
        with suppress(InputError):
            return read_reply(decode_messages(value) or value)
        return Turn(value)
    if not isinstance(value, list | dict):
        return Turn(row.text(column))
    try:
        return read_reply(value)
    except InputError as error:
        raise row.error(str(error)) from None
