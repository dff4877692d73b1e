"""The figures of a study's finished arms, and of each comparison between two of them."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np

from ...files.versions import STUDY_RESULTS_VERSION
from ..evaluation.evaluating import Evaluation, evaluate
from .folder import ArmRecord, StudyFolder
from .plan import BASELINE, Arm, Comparison, Study

_LENGTH_GROUPS = 4


def findings(study: Study, folder: StudyFolder) -> tuple[dict[str, Any], Evaluation]:
    """What results.json holds, and the evaluation that it comes from."""
    shared = folder.read_record()
    records = {name: folder.arm_record(arm) for name, arm in study.arms.items()}
    finished = [study.arms[name] for name, each in records.items() if each and not each.failure]
    files = {BASELINE: folder.baseline(study), **{a.name: folder.answers(a) for a in finished}}
    evaluation = evaluate(files, study.scorer().for_evaluation())
    results = {
        "format_version": STUDY_RESULTS_VERSION,
        "study": study.name,
        "split": shared.split,
        "rehearsal": shared.rehearsal,
        "arms": [_arm(arm, records[name], evaluation) for name, arm in study.arms.items()],
        "comparisons": [
            _comparison(each, evaluation)
            for each in study.comparisons()
            if {each.arm, each.against} <= {*files}
        ],
        "evaluation": evaluation.results(),
    }
    return results, evaluation


def _arm(arm: Arm, record: ArmRecord | None, evaluation: Evaluation) -> dict[str, Any]:
    is_finished = arm.name in evaluation.runs
    measured = record.model_dump(exclude={"format_version", "identity"}) if record else {}
    return {
        "name": arm.name,
        "state": "finished" if is_finished else "failed" if record else "not finished",
        "trained": arm.trainer is not None,
        "thinking": arm.prompt.thinking,
        "k": arm.prompt.k,
        "precision": arm.settings.precision,
        **measured,
        "by_length": list(_by_length(arm.name, evaluation)) if is_finished else [],
    }


def _comparison(pair: Comparison, evaluation: Evaluation) -> dict[str, Any]:
    return pair.model_dump() | {
        "accuracy": evaluation.difference_results(pair.arm, pair.against)["any_recipe"],
        "traces": evaluation.trace_difference(pair.arm, pair.against),
    }


def _by_length(name: str, evaluation: Evaluation) -> Iterator[dict[str, float]]:
    """Top-1 in each quarter of the answers, by their words of reasoning.

    The baseline's on the same targets shows how much of a trend is only that of harder targets.
    """
    pairs = zip(evaluation.judged(name), evaluation.judged(BASELINE), strict=True)
    answers = [
        (answer.trace.words, answer.rank == 1, bar.rank == 1)
        for (_, samples), (_, (bar, *_)) in pairs
        for answer in samples
        if answer.trace
    ]
    if not any(lengths := [words for words, *_ in answers]):
        return
    edges = np.quantile(lengths, np.linspace(0, 1, _LENGTH_GROUPS + 1)[1:-1])
    groups = np.searchsorted(edges, lengths)
    for group in np.unique(groups):
        alike = [answers[place] for place in np.flatnonzero(groups == group)]
        words, hits, bars = map(fmean, zip(*alike, strict=True))
        yield {"words": words, "answers": len(alike), "top_1": hits, "baseline_top_1": bars}
