"""What a parser found in a completion."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from ...chemistry.conditions import Conditions


class Status(StrEnum):
    """Why a completion scored as it did."""

    MATCHED = "matched"
    NO_MATCH = "no_match"
    NO_ANSWER = "no_answer"
    TRUNCATED = "truncated"
    TOO_LONG = "too_long"
    OVER_LIMIT = "over_limit"


@dataclass(frozen=True, slots=True)
class Answer:
    """Every precursor set written, best first, as strings."""

    sets: Sequence[Sequence[str]] = ()
    # The status to report if no set matches, when there is more to say than "no match".
    problem: Status | None = None
    # Whether the sets were a list of lists in a closed code fence.
    fenced: bool = False
    # The text after that fence, less end-of-turn tokens.
    trailing: str = ""
    # How to fire each set, from a parser that reads that.
    conditions: Sequence[Conditions] = ()

    def __post_init__(self) -> None:
        # A string would pass for a set of its letters, and "CO" would match C and O.
        if str in map(type, self.sets):
            raise TypeError("each set must be a list of strings, not one string")


END_OF_TURN = re.compile(r"<[|｜][^|｜<\s]{1,30}[|｜]>|</s>|<(?:eos|pad|end_of_turn)>")
