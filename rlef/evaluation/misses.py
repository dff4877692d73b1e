"""Why an answer matched no recipe."""

from collections.abc import Iterable
from enum import StrEnum

from ...chemistry.formula import Formula
from ...chemistry.kinship import supplies
from ...chemistry.sources import missing_elements
from ...parsers.answers.answer import Status
from ...rewards.attempt import Attempt


class Miss(StrEnum):
    """From HYDRATE_ONLY on they are in order of nearness, and an answer gets its nearest set's."""

    NO_ROW = "no_row"
    NO_ANSWER = "no_answer"
    CUT_OFF = "cut_off"
    UNREADABLE = "unreadable"
    HYDRATE_ONLY = "hydrate_only"
    EXTRA_PRECURSOR = "extra_precursor"
    MISSING_PRECURSOR = "missing_precursor"
    OTHER_SOURCE = "other_source"
    OTHER_ELEMENTS = "other_elements"
    ELEMENT_NOT_COVERED = "element_not_covered"


_NEARNESS = {miss: place for place, miss in enumerate(Miss)}


def why_missed(attempt: Attempt, target: Formula | None, truncated: bool) -> Miss:
    """The one reason for a miss. `truncated` says that the engine cut the reply off."""
    was_cut = truncated or attempt.status is Status.TRUNCATED
    if was_cut and len(attempt.candidates) < attempt.k:
        return Miss.CUT_OFF
    if not attempt.candidates:
        return Miss.NO_ANSWER
    reasons = (
        _difference(candidate.formulas, recipe, target)
        for candidate in attempt.candidates
        if candidate.formulas
        for recipe in attempt.references
    )
    return min(reasons, key=_NEARNESS.__getitem__, default=Miss.UNREADABLE)


def _difference(
    listed: frozenset[Formula], recipe: frozenset[Formula], target: Formula | None
) -> Miss:
    ours, theirs = ({each.anhydrous for each in side} for side in (listed, recipe))
    if ours == theirs:
        return Miss.HYDRATE_ONLY
    if ours > theirs:
        return Miss.EXTRA_PRECURSOR
    if target is not None and missing_elements(listed, target):
        return Miss.ELEMENT_NOT_COVERED
    if ours < theirs:
        return Miss.MISSING_PRECURSOR
    return Miss.OTHER_SOURCE if _supplied(listed) == _supplied(recipe) else Miss.OTHER_ELEMENTS


def _supplied(precursors: Iterable[Formula]) -> set[str]:
    return {symbol for precursor in precursors for symbol in supplies(precursor)}
