"""Several runs judged on the same targets."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from statistics import fmean, median_low
from typing import Any

from ...errors import ConfigError
from ...files.settings import nearest
from ...files.source import PathLike
from ...files.versions import EVALUATION_VERSION
from ...scoring.scorer import Scorer
from ...tables.reader import TableReader
from ...tables.rows import RowSource
from .accuracy import CONVENTIONS, Intervals, estimate
from .experiments import atmosphere_figures, failure_figures, temperature_figures
from .judgements import Judgement, judge
from .leaks import leak_note, trained_targets
from .misses import Miss
from .passes import pass_at, reported_ks, sample_counts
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
    train: Sequence[PathLike] = (),
) -> "Comparison":
    """Judge generation files by name. Differences are from `reference`, by default the first.

    The test set is the targets in the file `targets`, or else every target of any run. `train` is
    what every run's model was trained on, beside what its record says.
    """
    if not runs:
        raise ConfigError("there are no runs to compare")
    if reference is not None and reference not in runs:
        raise ConfigError(f"no run is named {reference!r}.{nearest(reference, list(runs))}")
    scorer = scorer or Scorer("lenient")
    lineup = Lineup(runs, scorer, columns or TableReader(), targets)
    trained = trained_targets(lineup, train, scorer, columns)
    return Comparison(lineup, scorer, reference or next(iter(runs)), resamples, seed, trained)


class Comparison:
    def __init__(
        self,
        lineup: Lineup,
        scorer: Scorer,
        reference: str,
        resamples: int,
        seed: int,
        trained: Mapping[str, list[str]] | None = None,
    ) -> None:
        self._trained = trained or {}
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
        self._reported = scorer.following_all(each for run in lineup.runs for each in run.asked)
        self._estimates = {
            name: estimate(outcomes, self._reported.config.k, resamples, seed)
            for name, outcomes in self.outcomes.items()
        }

    def answers(self, name: str) -> list[Judgement]:
        """Every outcome of a run, those for missing rows included."""
        return [outcome for samples in self.outcomes[name].values() for outcome in samples]

    def difference(self, name: str, other: str) -> dict[str, Intervals]:
        """The accuracy of `name` less that of `other`, paired, by convention and measure."""
        ours, theirs = self._estimates[name], self._estimates[other]
        return {each: (ours[each] - theirs[each]).intervals() for each in CONVENTIONS}

    def pass_at(self, name: str, ks: Sequence[int], top: int | None = None) -> Intervals:
        """Pass@k by k, where a sample passes by a hit among its first `top` sets, or else K."""
        outcomes, most = self.outcomes[name], self._reported.config.k
        fewest = min(sample_counts(outcomes), default=0)
        if not all(1 <= k <= fewest for k in ks):
            raise ConfigError(f"k must be from 1 to {fewest}, the fewest samples a target has")
        if top is not None and not 1 <= top <= most:
            raise ConfigError(f"top must be from 1 to {most}, the sets that are scored")
        found = pass_at(outcomes, ks, top or most, self._resamples, self._seed)
        return found.intervals([str(k) for k in ks])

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
        for run in self._lineup.runs:
            outcomes, counts = self.outcomes[run.name], sample_counts(self.outcomes[run.name])
            if trained := self._trained.get(run.name):
                notes.append(leak_note(run.name, trained, outcomes))
            if (k := self._scorer.following_all(run.asked).config.k) < self._reported.config.k:
                notes.append(f"{run.name} was asked for {k} sets, and no later set counts.")
            if counts and min(counts) < median_low(counts):
                notes.append(
                    f"{run.name} has from {min(counts)} to {max(counts)} samples a target."
                    " Pass@k stops at the fewest."
                )
            notes += [f"{run.name}: {each}" for each in run.record.departures] if run.record else []
        if systems < _FEW_SYSTEMS:
            notes.append(f"With so few material systems ({systems}), the intervals are too narrow.")
        return {
            "format_version": EVALUATION_VERSION,
            "config": self._scorer.name,
            "fingerprint": self._reported.fingerprint,
            "k": self._reported.config.k,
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
        samples = min(sample_counts(self.outcomes[name]), default=0)
        tops = sorted({1, self._reported.config.k}) if samples > 1 else []
        passes = {f"top_{top}": self.pass_at(name, reported_ks(samples), top) for top in tops}
        return {
            "name": name,
            "rows": len(answers) - misses[Miss.NO_ROW],
            "accuracy": {each: found.intervals() for each, found in self._estimates[name].items()},
            "difference": None if name == self.reference else self.difference(name, self.reference),
            "samples_per_target": samples,
            "pass_at_k": passes or None,
            "trained_targets": len(self._trained[name]) if name in self._trained else None,
            "matched": misses[None],
            "misses": {miss.value: misses[miss] for miss in Miss},
            **self._experiment_results(run, answers),
            "distinct_sets": _mean(a.distinct_sets for a in answers if a.distinct_sets),
            "completion_tokens": _mean(a.tokens for a in answers if a.tokens is not None),
            "traces": {f: _mean(getattr(trace, f) for trace in traces) for f in Trace._fields},
            "answers_per_second": record.answers_per_second if record else None,
            "tokens_per_second": record.tokens_per_second if record else None,
            "peak_memory_bytes": record.peak_memory_bytes if record else None,
        }

    def _experiment_results(self, run: Run, answers: list[Judgement]) -> dict[str, Any]:
        targets, unmade = self._lineup.targets, self._lineup.unmade
        # They have no references, which a reward would refuse.
        reader = self._scorer.with_options(terms=["format"]) if unmade else self._scorer
        hopeless = (judge(each, run.generations.get(each, ()), reader) for each in unmade)
        failures = [a.failures for a in chain(answers, *hopeless) if a.failures is not None]
        proposals = [answer.proposal for answer in answers if answer.proposal]
        return {
            "known_failures": failure_figures(failures),
            "temperature": temperature_figures(proposals, targets),
            "atmosphere": atmosphere_figures(proposals, targets),
        }


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None
