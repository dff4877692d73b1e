"""What became of one answer."""

from dataclasses import dataclass

from ...core.scorer import Scorer
from .misses import Miss, why_missed
from .runs import Generation, Target
from .traces import Trace, measure_trace


@dataclass(frozen=True)
class Judgement:
    # Where each of the target's recipes is first listed, if it is.
    recipe_ranks: tuple[int | None, ...]
    miss: Miss | None
    # The first K sets as written, and how many different readable ones they are.
    sets: tuple[tuple[str, ...], ...] = ()
    distinct_sets: int = 0
    completion: str = ""
    # None where there is no reply to measure: a missing row, or sets given already parsed.
    trace: Trace | None = None
    tokens: int | None = None

    @property
    def rank(self) -> int | None:
        return min(filter(None, self.recipe_ranks), default=None)


def judge(target: Target, generation: Generation | None, scorer: Scorer) -> Judgement:
    if generation is None:
        return Judgement((None,) * len(target.recipes), Miss.NO_ROW)
    item = generation.item._replace(target=target.text, references=list(target.recipes.values()))
    attempt = item.attempt(scorer)
    listed = [candidate.formulas for candidate in attempt.candidates]
    return Judgement(
        recipe_ranks=tuple(listed.index(r) + 1 if r in listed else None for r in target.recipes),
        miss=None if attempt.rank else why_missed(attempt, target.formula, item.truncated),
        sets=tuple(candidate.entries for candidate in attempt.candidates),
        distinct_sets=len(set(listed) - {None}),
        completion=item.completion,
        trace=measure_trace(item.completion) if item.predictions is None else None,
        tokens=generation.tokens,
    )
