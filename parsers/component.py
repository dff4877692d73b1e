"""The base classes of everything a plugin can register."""

from abc import abstractmethod
from typing import ClassVar

import pluggy
from pydantic import BaseModel, ConfigDict

from ..chemistry.formula import Formula
from .answers.answer import Answer

hookimpl = pluggy.HookimplMarker("synreason")


class Component(BaseModel):
    """A named step whose fields are its validated options, and whose docstring is its help."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: ClassVar[str]


class Normalizer(Component):
    """One step from a precursor's text towards its `Formula`."""

    @abstractmethod
    def __call__(self, text: str) -> str | Formula:
        """Return text for the next step, or the `Formula`. Raise `FormulaError` to refuse."""


class Parser(Component):
    """Finds the ranked precursor sets in a model's reply."""

    # The answer formats that it can read, "sets" or "conditions". None if it doesn't say.
    formats: ClassVar[frozenset[str] | None] = None

    @abstractmethod
    def __call__(self, text: str, target: str | None) -> Answer:
        """Read `text`, which has its reasoning cut off. Never raise for bad text."""
