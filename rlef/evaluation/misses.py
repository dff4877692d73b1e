"""Why an answer matched no recipe."""

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum

from ...chemistry.formula import Formula
from ...chemistry.sources import missing_elements, supplies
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


class RecipeIndex:
    """A target's recipes, arranged so that the nearest is found without a look at each."""

    def __init__(self, recipes: Iterable[frozenset[Formula]], target: Formula | None) -> None:
        self._target = target
        self._dry = {_dry(recipe) for recipe in recipes}
        self._supplied = set(map(_supplied, self._dry))
        self._holding: defaultdict[Formula, list[frozenset[Formula]]] = defaultdict(list)
        for recipe in self._dry:
            for precursor in recipe:
                self._holding[precursor].append(recipe)
        self._by_rarest: defaultdict[Formula, list[frozenset[Formula]]] = defaultdict(list)
        for recipe in self._dry:
            self._by_rarest[self._rarest(recipe)].append(recipe)

    def difference(self, listed: frozenset[Formula]) -> Miss:
        """How the set differs from the recipe that is nearest to it."""
        ours = _dry(listed)
        if ours in self._dry:
            return Miss.HYDRATE_ONLY
        if any(theirs < ours for each in ours for theirs in self._by_rarest.get(each, ())):
            return Miss.EXTRA_PRECURSOR
        if self._target is not None and missing_elements(listed, self._target):
            return Miss.ELEMENT_NOT_COVERED
        if any(ours < theirs for theirs in self._holding.get(self._rarest(ours), ())):
            return Miss.MISSING_PRECURSOR
        return Miss.OTHER_SOURCE if _supplied(listed) in self._supplied else Miss.OTHER_ELEMENTS

    def _rarest(self, precursors: frozenset[Formula]) -> Formula:
        return min(precursors, key=lambda each: len(self._holding.get(each, ())))


def why_missed(attempt: Attempt, recipes: RecipeIndex, truncated: bool) -> Miss:
    """The one reason for a miss. `truncated` says that the engine cut the reply off."""
    was_cut = truncated or attempt.status is Status.TRUNCATED
    if was_cut and len(attempt.candidates) < attempt.k:
        return Miss.CUT_OFF
    if not attempt.candidates:
        return Miss.NO_ANSWER
    reasons = (recipes.difference(each.formulas) for each in attempt.candidates if each.formulas)
    return min(reasons, key=_NEARNESS.__getitem__, default=Miss.UNREADABLE)


def _dry(precursors: Iterable[Formula]) -> frozenset[Formula]:
    return frozenset(precursor.anhydrous for precursor in precursors)


def _supplied(precursors: Iterable[Formula]) -> frozenset[str]:
    return frozenset().union(*map(supplies, precursors))
