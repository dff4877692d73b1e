"""The base classes of normalizers and of answer parsers."""

from abc import abstractmethod
from typing import ClassVar

from ..chemistry.formula import Formula
from ..component import ScoringComponent
from .answers.answer import Answer


class Normalizer(ScoringComponent):
    """One step from a precursor's text towards its `Formula`."""

    @abstractmethod
    def __call__(self, text: str) -> str | Formula:
        """Return text for the next step, or the `Formula`. Raise `FormulaError` to refuse."""


class Parser(ScoringComponent):
    """Finds the ranked precursor sets in a model's reply."""

    # The answer formats that it can read, "sets" or "conditions". None if it doesn't say.
    formats: ClassVar[frozenset[str] | None] = None
    # Whether its answers hold `conditions`, without which their terms are always 0.
    gives_conditions: ClassVar[bool | None] = None

    @abstractmethod
    def __call__(self, text: str, target: str | None) -> Answer:
        """Read `text`, which has its reasoning cut off. Never raise for bad text."""

    def lenient_counterpart(self) -> str | None:
        """The parser that evaluation uses in its place, which must read all that this one does."""
        return None
