"""What became of one answer: the ranks of the recipes that it lists, or why it lists none."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from ...chemistry.formula import Formula
from ...chemistry.sources import missing_elements, supplies
from ...parsers.answers.answer import Status
from ...parsers.answers.fenced import stated_conditions
from ...rewards.attempt import Candidate
from ...scoring.matching import ReadReferences
from ...scoring.scorer import Scorer
from ..dataset.examples import Example
from .experiments import KnownFirings, Proposal
from .runs import Generation, PrecursorSet
from .traces import Trace, measure_trace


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


@dataclass(frozen=True)
class Judgement:
    # The place of the first listing of each of the target's recipes that is listed, in order.
    recipe_ranks: tuple[int, ...]
    miss: Miss | None
    # The first K sets as written, and how many different readable ones they are.
    sets: tuple[tuple[str, ...], ...] = ()
    distinct_sets: int = 0
    completion: str = ""
    # None where there is no reply to measure: a missing row, or sets given already parsed.
    trace: Trace | None = None
    tokens: int | None = None
    # Whether each set is known to fail. None unless the target has a failed firing.
    failures: tuple[bool, ...] | None = None
    proposal: Proposal | None = None

    @property
    def rank(self) -> int | None:
        return min(self.recipe_ranks, default=None)


# A run's samples for each target.
Judged = Sequence[tuple[Example, Sequence[Judgement]]]


def judge(
    references: ReadReferences, generations: Sequence[Generation], scorer: Scorer
) -> list[Judgement]:
    """One for each of a target's samples, or one for the lack of any."""
    known = KnownFirings(references)
    index = _RecipeIndex(
        references.sets, references.reading.material if references.reading else None
    )

    def formulas(candidate: Candidate) -> PrecursorSet | None:
        # The scorer voids a set that only ever failed. Here it is a miss like any other.
        if candidate.failed:
            return scorer.read_references([list(candidate.entries)]).sets[0]
        return candidate.formulas

    def judged(generation: Generation) -> Judgement:
        item = generation.item
        attempt = item.attempt(scorer, references)
        listed = list(map(formulas, attempt.candidates))
        hits = (each for each in dict.fromkeys(listed) if each in references)
        stated = stated_conditions(attempt.answer, attempt.completion) if references.trials else ()
        is_cut = (item.truncated or attempt.status is Status.TRUNCATED) and len(listed) < attempt.k
        return Judgement(
            recipe_ranks=tuple(listed.index(each) + 1 for each in hits),
            miss=None if attempt.rank else _why_missed(listed, index, is_cut),
            sets=tuple(candidate.entries for candidate in attempt.candidates),
            distinct_sets=len(set(listed) - {None}),
            completion=item.completion,
            trace=measure_trace(item.completion) if item.predictions is None else None,
            tokens=generation.tokens,
            failures=known.failures(listed, stated),
            proposal=known.proposal(listed, stated, attempt.rank),
        )

    return list(map(judged, generations)) or [Judgement((), Miss.NO_ROW)]


class _RecipeIndex:
    """A target's recipes, arranged so that the nearest is found without a look at each."""

    def __init__(self, recipes: Iterable[PrecursorSet], target: Formula | None) -> None:
        self._target = target
        self._dry = {_dry(recipe) for recipe in recipes}
        self._supplied = set(map(_supplied, self._dry))
        self._holding: defaultdict[Formula, list[PrecursorSet]] = defaultdict(list)
        for recipe in self._dry:
            for precursor in recipe:
                self._holding[precursor].append(recipe)
        self._by_rarest: defaultdict[Formula, list[PrecursorSet]] = defaultdict(list)
        for recipe in self._dry:
            self._by_rarest[self._rarest(recipe)].append(recipe)

    def difference(self, listed: PrecursorSet) -> Miss:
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

    def _rarest(self, precursors: PrecursorSet) -> Formula:
        return min(precursors, key=lambda each: len(self._holding.get(each, ())))


def _why_missed(listed: Sequence[PrecursorSet | None], recipes: _RecipeIndex, is_cut: bool) -> Miss:
    if is_cut:
        return Miss.CUT_OFF
    if not listed:
        return Miss.NO_ANSWER
    reasons = (recipes.difference(each) for each in listed if each)
    return min(reasons, key=_NEARNESS.__getitem__, default=Miss.UNREADABLE)


def _dry(precursors: Iterable[Formula]) -> PrecursorSet:
    return frozenset(precursor.anhydrous for precursor in precursors)


def _supplied(precursors: Iterable[Formula]) -> frozenset[str]:
    return frozenset().union(*map(supplies, precursors))
