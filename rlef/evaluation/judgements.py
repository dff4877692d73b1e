"""What became of one answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...parsers.answers.fenced import stated_conditions
from ...scoring.matching import ReadReferences
from ...scoring.scorer import Scorer
from .experiments import KnownFirings, Proposal
from .misses import Miss, RecipeIndex, why_missed
from .runs import Generation, Target
from .traces import Trace, measure_trace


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


def judge(target: Target, generations: Sequence[Generation], scorer: Scorer) -> list[Judgement]:
    """One for each sample, or one for the lack of any."""
    references = ReadReferences(tuple(target.recipes), precedents={}, target=target.text)
    known = KnownFirings(target)
    index = RecipeIndex(references.sets, target.formula)

    def judged(generation: Generation) -> Judgement:
        item = generation.item
        attempt = item.attempt(scorer, references)
        listed = [candidate.formulas for candidate in attempt.candidates]
        hits = (each for each in dict.fromkeys(listed) if each in references)
        stated = stated_conditions(attempt.answer, attempt.completion) if target.firings else ()
        return Judgement(
            recipe_ranks=tuple(listed.index(each) + 1 for each in hits),
            miss=None if attempt.rank else why_missed(attempt, index, item.truncated),
            sets=tuple(candidate.entries for candidate in attempt.candidates),
            distinct_sets=len(set(listed) - {None}),
            completion=item.completion,
            trace=measure_trace(item.completion) if item.predictions is None else None,
            tokens=generation.tokens,
            failures=known.failures(listed, stated),
            proposal=known.proposal(listed, stated, attempt.rank),
        )

    return list(map(judged, generations)) or [Judgement((), Miss.NO_ROW)]
