"""Says what was read from one completion, which set matched, and why the others didn't."""

from collections.abc import Iterable
from typing import Any

from ..chemistry.formula import Formula
from ..files.versions import FORMAT_VERSION
from ..parsers import limits
from ..parsers.answers.answer import Status
from ..rewards.attempt import Attempt, Candidate
from .items import Item
from .scorer import Scorer

_MEANINGS = {
    Status.MATCHED: "a set equals a reference",
    Status.NO_MATCH: "no set equals a reference",
    Status.NO_ANSWER: "the parser found no precursor sets after the reasoning",
    Status.TRUNCATED: "the reasoning or the answer never ends",
    Status.TOO_LONG: f"the completion is over {limits.MAX_COMPLETION_LENGTH:,} characters",
    Status.OVER_LIMIT: "the answer, a set or a formula is past a size cap",
}


def explain(scorer: Scorer, item: Item) -> dict[str, Any]:
    """The score, and a verdict on each set."""
    score, attempt = item.score(scorer), item.attempt(scorer)
    return {
        "format_version": FORMAT_VERSION,
        "config": scorer.name,
        "fingerprint": scorer.fingerprint,
        "reward": score.reward,
        "rank": score.rank,
        "status": score.status,
        "meaning": _MEANINGS[score.status],
        "components": score.components,
        "weights": dict(scorer.weights),
        "references": [_spelled(reference) for reference in attempt.references],
        "sets": [
            {
                "place": place,
                "written": candidate.entries,
                "read": _spelled(candidate.formulas or ()),
                "verdict": _verdict(candidate, place, attempt),
            }
            for place, candidate in enumerate(attempt.candidates, start=1)
        ],
        "sets_past_k": len(attempt.answer.sets) - len(attempt.candidates),
    }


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
    return f"against reference {attempt.references.index(nearest) + 1}: {'; '.join(differences)}"
