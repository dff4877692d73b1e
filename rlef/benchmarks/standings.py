"""Each model's Top-K on a benchmark's questions, with intervals and paired differences."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, TypedDict

from ..evaluation.accuracy import Estimate, Intervals, estimate
from ..evaluation.judgements import Judgement
from ..evaluation.runs import Target
from .definition import Published
from .splits import ExamQuestion

KS = (1, 5, 10)
_RESAMPLES = 2000
_Z = 1.959964

Kind = Literal["baseline", "yours", "rescored", "quoted"]
# For each question, the rank of each sample's first hit.
Ranks = Mapping[ExamQuestion, Sequence[int | None]]


class Standing(TypedDict):
    """`accuracy` and `minus_baseline` go by `top_1` and so on, and hold shares of 1."""

    name: str
    kind: Kind
    source: str
    questions: int
    accuracy: Intervals
    # On the model's own questions. Empty for the baseline, and for quoted figures.
    minus_baseline: Intervals


def measured(
    name: str, kind: Kind, source: str, ranks: Ranks, baseline: Ranks, ks: Collection[int] = KS
) -> Standing:
    own = _estimate(ranks)
    difference = {}
    if kind != "baseline":
        difference = (own - _estimate({each: baseline[each] for each in ranks})).intervals()
    shown = [f"top_{k}" for k in ks]
    return Standing(
        name=name,
        kind=kind,
        source=source,
        questions=len(ranks),
        accuracy={key: value for key, value in own.intervals().items() if key in shown},
        minus_baseline={key: value for key, value in difference.items() if key in shown},
    )


def quoted(model: Published, questions: int) -> Standing:
    return Standing(
        name=model.name,
        kind="quoted",
        source=model.source,
        questions=questions,
        accuracy={f"top_{k}": _wilson(p / 100, questions) for k, p in model.figures.items()},
        minus_baseline={},
    )


def _estimate(ranks: Ranks) -> Estimate:
    outcomes = {
        _as_target(each): [Judgement((rank,) if rank else (), None) for rank in samples]
        for each, samples in ranks.items()
    }
    return estimate(outcomes, max(KS), _RESAMPLES, seed=0)["any_recipe"]


def _as_target(question: ExamQuestion) -> Target:
    """Hits are found by the benchmark's convention, so one blank recipe stands for the answers."""
    system = question.example.system if question.example else question.target
    return Target(question.target, None, system, "", {frozenset(): []})


def _wilson(share: float, n: int) -> dict[str, float]:
    """The 95% interval of a share of independent trials."""
    spread = _Z * math.sqrt(share * (1 - share) * n + _Z**2 / 4)
    low, high = ((share * n + _Z**2 / 2 + side * spread) / (n + _Z**2) for side in (-1, 1))
    return {"value": round(share, 6), "low": low, "high": high}
