"""Terms for the form of a reply: its format, its length, and reasoning that repeats itself."""

import re
from functools import cache, lru_cache
from typing import Any, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from ..chemistry.elements import NAMES
from ..parsers.answers.reasoning import CLOSING_TAG, split_reasoning, usual_reply
from .attempt import Attempt, Candidate
from .base import Reward

# A loop runs to the end of the text, so the end is the part to read.
_MAX_TEXT_LENGTH = 100_000
_BASE = 6364136223846793005


def repeated_share(text: str, words: int = 4) -> float:
    """The share of the runs of `words` words that repeat an earlier run."""
    tokens = text[-_MAX_TEXT_LENGTH:].split()
    runs = len(tokens) - words + 1
    if runs < 1:
        return 0.0
    import numpy as np

    # A rolling hash of the bytes, in half the time that hashing each word takes.
    data = np.frombuffer(f" {' '.join(tokens)} ".encode(errors="surrogatepass"), np.uint8)
    powers, inverses = _powers()
    sums, gaps = np.cumsum(powers[: len(data)] * data), np.flatnonzero(data == ord(" "))
    starts = gaps[:runs]
    keys = (sums[gaps[words:]] - sums[starts]) * inverses[starts]
    keys.sort()
    return 1 - (1 + int(np.count_nonzero(keys[1:] != keys[:-1]))) / runs


@cache
def _powers() -> tuple[Any, ...]:
    """Of the hash's base and of its inverse, modulo 2**64, for each byte of the longest text."""
    import numpy as np

    bases, size = (_BASE, pow(_BASE, -1, 2**64)), 4 * _MAX_TEXT_LENGTH + 2
    return tuple(np.cumprod(np.full(size, base, np.uint64)) for base in bases)


def has_readable_set(attempt: Attempt) -> bool:
    """Terms on the text are 0 without an answer, or saying nothing would be a way to earn them."""
    return bool(attempt.rank) or any(candidate.formulas for candidate in attempt.candidates)


class Repetition(Reward):
    """1 less the share of repeated word runs in the text before the answer."""

    name = "repetition"

    words: PositiveInt = 4

    def __call__(self, attempt: Attempt) -> float:
        if not has_readable_set(attempt):
            return 0.0
        text = attempt.completion
        if (reply := usual_reply(text)) is None:
            reasoning, reply = split_reasoning(text)
        else:
            reasoning = text[: -len(CLOSING_TAG + reply)]
        # The list itself repeats precursors by nature, so the last code block is left out.
        prose = (reply or "").rsplit("```", 2)[0]
        return 1 - repeated_share(f"{reasoning[-_MAX_TEXT_LENGTH:]} {prose}", self.words)


class Length(Reward):
    """1 for a completion of up to `free` characters, falling evenly to 0 at `limit`."""

    name = "length"

    # About 1,000 and 2,000 tokens of chemistry.
    free: NonNegativeInt = 4_000
    limit: PositiveInt = 8_000

    @model_validator(mode="after")
    def _limit_follows_free(self) -> Self:
        if self.limit <= self.free:
            raise ValueError(f"limit ({self.limit}) must be above free ({self.free})")
        return self

    def __call__(self, attempt: Attempt) -> float:
        if not has_readable_set(attempt):
            return 0.0
        left = (self.limit - len(attempt.completion)) / (self.limit - self.free)
        return min(1.0, max(0.0, left))


# No symbol has two small letters. Brackets may hold a ligand's abbreviation, as in Fe(acac)3.
_WORD = re.compile(r"(?<![(a-z])[a-z]{3}")
_ELEMENT_NAMES = frozenset(NAMES.values())


class Format(Reward):
    """A quarter each for: a code fence, exactly K sets, formulas only, nothing after the fence."""

    name = "format"

    def __call__(self, attempt: Attempt) -> float:
        if not has_readable_set(attempt):
            return 0.0
        answer = attempt.answer
        rules = (
            answer.fenced,
            len(answer.sets) == attempt.k,
            all(map(_is_all_formulas, attempt.candidates)),
            answer.fenced and not answer.trailing.strip(),
        )
        return sum(rules) / len(rules)


def _is_all_formulas(candidate: Candidate) -> bool:
    return candidate.formulas is not None and not any(map(_is_name, candidate.entries))


# Only readable entries come here, and those are short.
@lru_cache(maxsize=8192)
def _is_name(entry: str) -> bool:
    return bool(_WORD.search(entry)) or entry.lower() in _ELEMENT_NAMES
