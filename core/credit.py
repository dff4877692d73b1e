"""What each set adds to its answer, and where it stands in the text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..chemistry.formula import Formula
from ..rewards.attempt import Attempt, Candidate
from ..rewards.base import Reward
from ..rewards.outcomes import YieldRank
from ..rewards.precedent import Precedent, worth_of_sets
from ..rewards.traits import holds_invention
from ..rewards.trials import best_yield

# A miss counts for this much of its overlap with the nearest reference.
_OVERLAP = 0.5
# A place that is repeated, unreadable, known to fail or left empty; any of a reply without a list.
_WASTED = -0.1
_BROKEN = -0.2
_QUOTES = ('"', "'")
_BETWEEN = " \t\r\n\"',"


class SetCredit(NamedTuple):
    """The gain at one place of the list. `completion[start:end]` is the text that earned it."""

    gain: float
    start: int
    end: int


def set_credits(
    attempt: Attempt, reply_start: int, terms: Sequence[Reward]
) -> tuple[SetCredit, ...]:
    """One for each of the K places. The text before `reply_start` is reasoning."""
    text, listed = attempt.completion, len(attempt.candidates)
    if not listed:
        return (SetCredit(_BROKEN, reply_start, len(text)),) * attempt.k
    spans = _spans(text, reply_start, attempt.answer.sets, attempt.answer.fenced)[:listed]
    # What closes the list answers for the first place that it leaves empty.
    last = max(end for _, end in spans)
    closing = len(text) - len(text[last:].lstrip(_BETWEEN)) + 1
    spans += [(last, min(closing, len(text)) if last else 0), *[(0, 0)] * attempt.k]
    gains = [*_gains(attempt, terms), *[_WASTED] * (attempt.k - listed)]
    return tuple(SetCredit(gain, *span) for gain, span in zip(gains, spans, strict=False))


def _gains(attempt: Attempt, terms: Sequence[Reward]) -> Iterator[float]:
    """How far each set raises the best of the list so far, plus its precedent."""
    kinds = set(map(type, terms))
    worths = worth_of_sets(attempt) if Precedent in kinds else [0.0] * len(attempt.candidates)
    best, seen = 0.0, set()
    for candidate, worth in zip(attempt.candidates, worths, strict=True):
        formulas = candidate.formulas
        if formulas is None or formulas in seen or _is_invented(candidate, attempt):
            yield _WASTED
            continue
        seen.add(formulas)
        if YieldRank in kinds:
            # Any overlap would outweigh a poor yield.
            value = best_yield(attempt.trials.get(formulas, ())) * candidate.matched
        else:
            value = 1.0 if candidate.matched else _OVERLAP * _overlap(formulas, attempt.references)
        yield max(0.0, value - best) + worth
        best = max(best, value)


def _is_invented(candidate: Candidate, attempt: Attempt) -> bool:
    """The right precursors beside a misspelt one must not pay for it."""
    formulas = candidate.formulas or frozenset()
    is_vouched_for = candidate.matched or formulas in attempt.precedents
    return not is_vouched_for and holds_invention(formulas, attempt.target, attempt.references)


def _overlap(formulas: frozenset[Formula], references: Sequence[frozenset[Formula]]) -> float:
    return max((len(formulas & each) / len(formulas | each) for each in references), default=0.0)


def _spans(
    text: str, start: int, sets: Sequence[Sequence[str]], is_fenced: bool
) -> list[tuple[int, int]]:
    """Where the sets stand, whichever parser read them; (0, 0) for one that isn't in the text.

    The answer is the last list, so the entries are first found from the end, to see where it
    starts, and then from there, so that a later mention of a formula isn't taken for its set.
    """
    end = max(start, text.rfind("```")) if is_fenced else len(text)
    end = end if end > start else len(text)
    spelled = [[_as_written(entry, text, start, end) for entry in entries] for entries in sets]
    at = end
    for entries in reversed(spelled):
        for entry in reversed(entries):
            found = text.rfind(entry, start, at)
            at = found if entry and found >= 0 else at
    spans = []
    for entries in spelled:
        first = None
        for entry in filter(None, entries):
            if (found := text.find(entry, at, end)) >= 0:
                first, at = found if first is None else first, found + len(entry)
        spans.append((0, 0) if first is None else _with_brackets(text, first, at))
    return spans


def _as_written(entry: str, text: str, start: int, end: int) -> str:
    """With its quotes if it has any, so that BaO isn't found in BaO2 or in a comment."""
    quoted = (f"{quote}{entry}{quote}" for quote in _QUOTES)
    return next((each for each in quoted if text.find(each, start, end) >= 0), entry)


def _with_brackets(text: str, start: int, end: int) -> tuple[int, int]:
    """The closing bracket is the set's own choice to take no further precursor."""
    before, after = text[max(0, start - 40) : start].rstrip(), text[end : end + 40]
    rest = after.lstrip(_BETWEEN)
    if before.endswith(("[", "(")) and rest.startswith(("]", ")")):
        return max(0, start - 40) + len(before) - 1, end + len(after) - len(rest) + 1
    return start, end
