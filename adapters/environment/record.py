"""What the record says of an experiment, and the list that an episode's experiments make."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, repeat
from typing import Any, NamedTuple

from ...chemistry.conditions import Conditions
from ...chemistry.formula import Formula, FormulaError
from ...rewards.attempt import Attempt
from ...rewards.trials import TEMPERATURE_SPREAD, UNSTATED, Trial
from ...scoring.matching import ReadReferences
from ...scoring.scorer import Scorer


class Experiment(NamedTuple):
    entries: Sequence[str]
    formulas: frozenset[Formula]
    conditions: Conditions


def formulas_of(entries: Sequence[str], scorer: Scorer) -> frozenset[Formula]:
    """The set as the scorer compares it, or a `FormulaError`."""
    return scorer.reader.read_set(entries).difference(map(scorer.normalize, scorer.config.ignore))


def replay(experiment: Experiment, known: ReadReferences) -> dict[str, Any]:
    """The nearest recorded firing, with its own temperature. Of equally near ones, the best."""
    trials = [*known.trials.get(experiment.formulas, ())]
    if experiment.formulas in known and not any(each.succeeded for each in trials):
        # A paper's report, which says only that the set works.
        trials.append(Trial(True, None, UNSTATED))
    if not trials:
        return {"outcome": "no record"}
    nearest = _nearest(trials, experiment.conditions.temperature_c)
    told = {
        "outcome": "success" if nearest.succeeded else "failed",
        "yield": nearest.yield_fraction,
        "recorded_at_c": nearest.conditions.temperature_c,
    }
    if experiment.conditions.temperature_c is not None and told["recorded_at_c"] is None:
        told["recorded_at_c"] = "unknown"
    return {key: value for key, value in told.items() if value is not None}


def _nearest(trials: Sequence[Trial], asked: float | None) -> Trial:
    best_first = sorted(trials, key=lambda t: (not t.succeeded, -(t.yield_fraction or 0)))
    fired = [(t, t.conditions.temperature_c) for t in best_first]
    gaps = [(abs(at - asked), t) for t, at in fired if at is not None and asked is not None]
    gap, nearest = min(gaps, key=lambda pair: pair[0], default=(0, best_first[0]))
    if nearest.succeeded or gap <= TEMPERATURE_SPREAD:
        return nearest
    # So distant a failure says less than a success at an unknown temperature.
    return next((t for t, at in fired if at is None and t.succeeded), nearest)


def after_experiments(
    final: Attempt, experiments: Sequence[Experiment], known: ReadReferences, scorer: Scorer
) -> Attempt:
    """The experiments in their order, and then the final answer's sets that none of them tried."""
    answer = final.answer
    written = zip(answer.sets[: final.k], chain(answer.conditions, repeat(UNSTATED)), strict=False)
    tried, rest = {each.formulas for each in experiments}, []
    # An experiment has no atmosphere and reveals none, so the answer may give it.
    atmospheres: dict[frozenset[Formula], str | None] = {}
    for entries, stated in written:
        with suppress(FormulaError):
            if (formulas := formulas_of(entries, scorer)) in tried:
                atmospheres.setdefault(formulas, stated.atmosphere)
                continue
        rest.append((entries, stated))
    places = [
        (each.entries, replace(each.conditions, atmosphere=atmospheres.get(each.formulas)))
        for each in experiments
    ]
    places += rest
    sets, conditions = zip(*places[: final.k], strict=True)
    listed = scorer.attempt_sets(sets, known)
    # Terms on the form of a reply judge the final answer, if there is one.
    form = answer if answer.sets else listed.answer
    whole = replace(form, sets=listed.answer.sets, conditions=conditions, spans=())
    return replace(listed, completion=final.completion, answer=whole)
