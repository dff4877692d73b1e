"""Several runs judged on the same targets."""

from collections import Counter
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any

from ...core.row_sources import RowSource
from ...core.scorer import Scorer
from ...core.table_reader import TableReader
from ...errors import ConfigError
from ...files.settings import nearest
from ...files.versions import EVALUATION_VERSION
from .accuracy import CONVENTIONS, Intervals, estimate
from .judgements import Judgement, judge
from .misses import Miss
from .runs import Lineup, Run
from .traces import Trace

# With fewer systems than this, a percentile interval is clearly too narrow.
_FEW_SYSTEMS = 30


def compare_runs(
    runs: Mapping[str, RowSource],
    scorer: Scorer | None = None,
    *,
    reference: str | None = None,
    targets: RowSource | None = None,
    columns: TableReader | None = None,
    resamples: int = 2000,
    seed: int = 0,
) -> "Comparison":
    """Judge generation files by name. Differences are from `reference`, by default the first.

    The test set is the targets in the file `targets`, or else every target of any run.
    """
    if not runs:
        raise ConfigError("there are no runs to compare")
    if reference is not None and reference not in runs:
        raise ConfigError(f"no run is named {reference!r}.{nearest(reference, list(runs))}")
    scorer = scorer or Scorer("lenient")
    lineup = Lineup(runs, scorer, columns or TableReader(), targets)
    return Comparison(lineup, scorer, reference or next(iter(runs)), resamples, seed)


class Comparison:
    def __init__(
        self, lineup: Lineup, scorer: Scorer, reference: str, resamples: int, seed: int
    ) -> None:
        self._lineup, self._scorer, self._resamples, self._seed = lineup, scorer, resamples, seed
        self.reference = reference
        # For each run and target, an outcome for each sample, or one for the lack of a row.
        self.outcomes = {
            run.name: {
                target: judge(target, run.generations.get(target, ()), scorer)
                for target in lineup.targets
            }
            for run in lineup.runs
        }
        self._estimates = {
            name: estimate(outcomes, scorer.config.k, resamples, seed)
            for name, outcomes in self.outcomes.items()
        }

    def answers(self, name: str) -> list[Judgement]:
        """Every outcome of a run, those for missing rows included."""
        return [outcome for samples in self.outcomes[name].values() for outcome in samples]

    def difference(self, name: str, other: str) -> dict[str, Intervals]:
        """The accuracy of `name` less that of `other`, paired, by convention and measure."""
        ours, theirs = self._estimates[name], self._estimates[other]
        return {each: (ours[each] - theirs[each]).intervals() for each in CONVENTIONS}

    def results(self) -> dict[str, Any]:
        """Every figure, for JSON."""
        targets = self._lineup.targets
        systems = len({target.system for target in targets})
        runs = [self._run_results(run) for run in self._lineup.runs]
        notes = list(self._lineup.notes)
        notes += [
            f"{run['name']} has no row for {lacking:,} of the {len(targets):,} targets. They count"
            " as misses; to compare on fewer targets, name them with --targets."
            for run in runs
            if (lacking := run["misses"][Miss.NO_ROW])
        ]
        if systems < _FEW_SYSTEMS:
            notes.append(f"With so few material systems ({systems}), the intervals are too narrow.")
        return {
            "format_version": EVALUATION_VERSION,
            "config": self._scorer.name,
            "fingerprint": self._scorer.fingerprint,
            "k": self._scorer.config.k,
            "targets": len(targets),
            "recipes": sum(len(target.recipes) for target in targets),
            "systems": systems,
            "resamples": self._resamples,
            "seed": self._seed,
            "reference": self.reference,
            "runs": runs,
            "notes": notes,
        }

    def _run_results(self, run: Run) -> dict[str, Any]:
        name, record = run.name, run.record
        answers = self.answers(name)
        misses = Counter(answer.miss for answer in answers)
        traces = [answer.trace for answer in answers if answer.trace]
        return {
            "name": name,
            "rows": len(answers) - misses[Miss.NO_ROW],
            "accuracy": {each: found.intervals() for each, found in self._estimates[name].items()},
            "difference": None if name == self.reference else self.difference(name, self.reference),
            "matched": misses[None],
            "misses": {miss.value: misses[miss] for miss in Miss},
            "distinct_sets": _mean(a.distinct_sets for a in answers if a.distinct_sets),
            "completion_tokens": _mean(a.tokens for a in answers if a.tokens is not None),
            "traces": {f: _mean(getattr(trace, f) for trace in traces) for f in Trace._fields},
            "answers_per_second": record.answers_per_second if record else None,
            "tokens_per_second": record.tokens_per_second if record else None,
            "peak_memory_bytes": record.peak_memory_bytes if record else None,
        }


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None
