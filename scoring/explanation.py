"""Says what was read from one completion, which set matched, and why the others didn't."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from ..chemistry.formula import Formula
from ..files.versions import EXPLANATION_VERSION
from ..parsers import limits
from ..parsers.answers.answer import Status
from ..rewards.attempt import Attempt, Candidate
from ..rewards.traits import is_invented, traits
from .scorer import Score, Scorer

_MEANINGS = {
    Status.MATCHED: "a set equals a reference",
    Status.NO_MATCH: "no set equals a reference",
    Status.NO_ANSWER: "the parser found no precursor sets after the reasoning",
    Status.TRUNCATED: "the reasoning or the answer never ends",
    Status.TOO_LONG: f"the completion is over {limits.MAX_COMPLETION_LENGTH:,} characters",
    Status.OVER_LIMIT: "the answer, a set or a formula is past a size cap",
}


@dataclass(frozen=True)
class ExplainedSet:
    place: int
    written: tuple[str, ...]
    # Empty if the set could not be read.
    read: list[str]
    verdict: str


@dataclass(frozen=True)
class Explanation:
    """A score, and a verdict on each of the first K sets."""

    config: str
    fingerprint: str
    reward: float
    rank: int | None
    status: Status
    meaning: str
    components: dict[str, float]
    weights: dict[str, float]
    # The successful ones, which the verdicts number from 1.
    references: list[list[str]]
    sets: list[ExplainedSet]
    sets_past_k: int

    def results(self) -> dict[str, Any]:
        """The same for JSON."""
        return {"format_version": EXPLANATION_VERSION, **asdict(self)}


def explain_answer(scorer: Scorer, score: Score, attempt: Attempt) -> Explanation:
    return Explanation(
        config=scorer.name,
        fingerprint=scorer.fingerprint,
        reward=score.reward,
        rank=score.rank,
        status=score.status,
        meaning=_MEANINGS[score.status],
        components=score.components,
        weights=dict(scorer.weights),
        references=[_spelled(reference) for reference in attempt.references],
        sets=[
            ExplainedSet(
                place, each.entries, _spelled(each.formulas or ()), _verdict(each, place, attempt)
            )
            for place, each in enumerate(attempt.candidates, start=1)
        ],
        sets_past_k=len(attempt.answer.sets) - len(attempt.candidates),
    )


def _spelled(formulas: Iterable[Formula]) -> list[str]:
    return sorted(map(str, formulas))


def _verdict(candidate: Candidate, place: int, attempt: Attempt) -> str:
    formulas = candidate.formulas
    if formulas is None:
        return candidate.problem or ""
    first = [other.formulas for other in attempt.candidates].index(formulas) + 1
    if first < place:
        return f"repeats set {first}"
    if candidate.matched:
        match = f"matches reference {attempt.references.index(formulas) + 1}"
        return match if place == attempt.rank else f"{match}, but only the first match counts"
    if not attempt.references:
        return "there is no reference to compare with"
    nearest = min(attempt.references, key=lambda reference: len(reference ^ formulas))
    differences = [
        f"{verb} {', '.join(_spelled(some))}"
        for verb, some in (("lacks", nearest - formulas), ("adds", formulas - nearest))
        if some
    ]
    if {f.anhydrous for f in formulas} == {f.anhydrous for f in nearest}:
        differences.append("only the water differs")
    invented = [f for f in formulas if is_invented(traits(f), attempt.material, attempt.references)]
    if invented:
        differences.append(f"no known reagent: {', '.join(_spelled(invented))}")
    return f"against reference {attempt.references.index(nearest) + 1}: {'; '.join(differences)}"
