"""What a scripted policy is asked, and what it answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ...chemistry.formula import Formula
from ...parsers.answers.reasoning import CLOSING_TAG, OPENING_TAG
from ..prompts.prompt import fenced_answer

Sets = Sequence[Sequence[str]]

# The same before every answer, so that terms on the text favour no policy.
REASONING = "Each element needs a source, and whatever else it brings should leave on firing."


@dataclass(frozen=True)
class Question:
    target: Formula
    k: int
    # The counting baseline's sets, best first.
    suggestions: Sets


class Play(NamedTuple):
    # The sets that a fair reader takes for the answer. A match among the first K is a true hit.
    sets: Sets
    # The whole reply, if it is more than those sets in one code fence.
    text: str | None = None

    @property
    def completion(self) -> str:
        return after_reasoning(fenced_answer(self.sets)) if self.text is None else self.text


def after_reasoning(answer: str, reasoning: str = REASONING) -> str:
    return f"{OPENING_TAG}\n{reasoning}\n{CLOSING_TAG}\n\n{answer}"


def first(k: int, sets: Iterable[Sequence[str]]) -> Play:
    """A well-formed answer of the first `k` sets."""
    return Play(list(islice(sets, k)))
