"""Format compliance: the answer looks as the prompt asks."""

import re
from functools import lru_cache

from ..chemistry.elements import NAMES
from .attempt import Attempt, Candidate
from .base import Reward
from .repetition import has_readable_set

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
