"""What the record says of an experiment, and the list that an episode's experiments make."""

from collections.abc import Sequence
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
    asked = experiment.conditions.temperature_c

    def distance(trial: Trial) -> tuple[float, ...]:
        fired = trial.conditions.temperature_c
        gap = 0 if asked is None else TEMPERATURE_SPREAD if fired is None else abs(fired - asked)
        return gap, not trial.succeeded, -(trial.yield_fraction or 0)

    nearest = min(trials, key=distance)
    told = {
        "outcome": "success" if nearest.succeeded else "failed",
        "yield": nearest.yield_fraction,
        "recorded_at_c": nearest.conditions.temperature_c,
    }
    return {key: value for key, value in told.items() if value is not None}


def after_experiments(
    final: Attempt, experiments: Sequence[Experiment], known: ReadReferences, scorer: Scorer
) -> Attempt:
    """The experiments in their order, and then the final answer's sets that none of them tried."""
    tried = {each.formulas for each in experiments}

    def is_new(entries: Sequence[str]) -> bool:
        try:
            return formulas_of(entries, scorer) not in tried
        except FormulaError:
            return True

    answer = final.answer
    written = zip(answer.sets[: final.k], chain(answer.conditions, repeat(UNSTATED)), strict=False)
    places = [(each.entries, each.conditions) for each in experiments]
    places += (place for place in written if is_new(place[0]))
    sets, conditions = zip(*places[: final.k], strict=True)
    listed = scorer.attempt_sets(sets, known)
    # Terms on the form of a reply judge the final answer, if there is one.
    form = answer if answer.sets else listed.answer
    whole = replace(form, sets=listed.answer.sets, conditions=conditions, spans=())
    return replace(listed, completion=final.completion, answer=whole)
