"""`evaluate`: several runs judged on the same targets."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from statistics import fmean, median_low
from typing import Any, Literal, NamedTuple, get_args

from ...errors import ConfigError
from ...files.row_writing import write_rows
from ...files.settings import nearest
from ...files.source import PathLike
from ...files.versions import EVALUATION_VERSION
from ...files.writing import refuse_overwriting
from ...scoring.accuracy import measures
from ...scoring.scorer import Scorer
from ...tables.reader import TableReader
from ...tables.rows import RowSource
from ..dataset.examples import Example
from ..dataset.overlap import overlap_in_words, read_targets, trained_among
from ..generation.backend import for_marked_reasoning
from ..generation.model_folder import training_data
from .bootstrap import (
    RESAMPLES,
    Estimate,
    Intervals,
    TargetHits,
    estimate_accuracy,
    estimate_means,
    estimate_pass_at,
)
from .experiments import atmosphere_figures, failure_figures, temperature_figures
from .judging import Judged, Judgement, Miss, judge
from .runs import Lineup, Run, named_runs, paths_among
from .traces import Trace

Convention = Literal["any_recipe", "each_recipe"]
_CONVENTIONS = get_args(Convention)
# With fewer systems than this, a percentile interval is clearly too narrow.
_FEW_SYSTEMS = 30


class Interval(NamedTuple):
    """A figure, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Accuracy:
    top_k: dict[int, Interval]
    mrr: Interval


@dataclass(frozen=True)
class PassRate:
    """A sample passes if it lists one of the target's recipes among its first K sets."""

    target: str
    system: str
    samples: int
    passes: int
    # The last three are None for a target that the run lacks.
    pass_rate: float | None
    top_1: float | None
    mrr: float | None


def evaluate(
    runs: Mapping[str, RowSource] | RowSource,
    scorer: Scorer | None = None,
    *,
    reference: str | None = None,
    targets: RowSource | None = None,
    train: PathLike | Iterable[PathLike] = (),
    table: TableReader | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> "Evaluation":
    """Compare generation files, or what `predict` returned. A mapping gives each run its name.

    Differences are from `reference`, by default the first run. The test set is the rows of
    `targets`, or else every target of any run. The default scorer is `lenient`. `train` names
    the datasets or tables that the models were trained on, for a warning about shared targets.
    """
    named = named_runs(runs)
    if not named:
        raise ConfigError("there are no runs to compare")
    reference = next(iter(named)) if reference is None else _known_run(reference, list(named))
    train = [train] if isinstance(train, str | os.PathLike) else list(train)
    scorer = scorer or Scorer("lenient")
    lineup = Lineup(named, scorer, table or TableReader(), targets)
    trained = _trained_targets(lineup, train, scorer, table)
    files = paths_among([*named.values(), targets, *train])
    return Evaluation(lineup, scorer, reference, resamples, seed, trained, files)


class Evaluation:
    """What `evaluate` returns: the figures of each run, by its name."""

    def __init__(
        self,
        lineup: Lineup,
        scorer: Scorer,
        reference: str,
        resamples: int,
        seed: int,
        trained: Mapping[str, list[str]],
        files: Sequence[PathLike],
    ) -> None:
        self._lineup, self._scorer, self._reference = lineup, scorer, reference
        self._resamples, self._seed, self._trained, self._files = resamples, seed, trained, files
        self._reported = scorer.following_all(each for run in lineup.runs for each in run.asked)
        self._k = self._reported.config.k
        self._judged = {run.name: self._judge(run, lineup.examples) for run in lineup.runs}
        self._estimates = {name: self._estimate(judged) for name, judged in self._judged.items()}

    @property
    def runs(self) -> list[str]:
        return list(self._judged)

    @property
    def notes(self) -> list[str]:
        """What to know before trusting the figures."""
        return list(self.results()["notes"])

    def accuracy(self, run: str | None = None, convention: Convention = "any_recipe") -> Accuracy:
        """By default, that of the reference run."""
        return _typed(self._accuracy_results(self._known(run)), convention)

    def difference(
        self, run: str, other: str | None = None, convention: Convention = "any_recipe"
    ) -> Accuracy:
        """The paired accuracy of `run` less that of `other`, by default the reference run."""
        return _typed(self.difference_results(run, other), convention)

    def difference_results(self, run: str, other: str | None = None) -> dict[str, Intervals]:
        """`difference` under both conventions, in the form that `results` gives it."""
        ours, theirs = (self._estimates[self._known(name)] for name in (run, other))
        return {each: (ours[each] - theirs[each]).intervals() for each in _CONVENTIONS}

    def trace_difference(self, run: str, other: str | None = None) -> Intervals:
        """The paired mean of each trace measure, less that of `other`, where both have replies."""
        ours, theirs = (
            [
                (example.system, [each.trace for each in samples if each.trace])
                for example, samples in judged
            ]
            for judged in (self.judged(run), self.judged(other))
        )
        pairs = [
            (one, another)
            for one, another in zip(ours, theirs, strict=True)
            if one[1] and another[1]
        ]
        if not pairs:
            return {}
        first, second = (
            estimate_means(side, Trace._fields, self._resamples, self._seed)
            for side in zip(*pairs, strict=True)
        )
        return (first - second).intervals()

    def judged(self, run: str | None = None) -> Judged:
        """Each target, with what became of each of the run's answers for it."""
        return self._judged[self._known(run)]

    def pass_at_k(self, k: int, run: str | None = None, top: int | None = None) -> Interval:
        """The chance that one of `k` samples hits, within its first `top` sets or else its K."""
        judged = self.judged(run)
        if not 1 <= k <= (fewest := min(_sample_counts(judged), default=0)):
            raise ConfigError(f"k must be from 1 to {fewest}, the fewest samples a target has")
        if top is not None and not 1 <= top <= self._k:
            raise ConfigError(f"top must be from 1 to {self._k}, the sets that are scored")
        return Interval(**self._pass_at(judged, [k], top or self._k)[str(k)])

    def pass_rates(self, run: str | None = None) -> list[PassRate]:
        """How often each target's samples hit."""
        return [self._pass_rate(*each) for each in self.judged(run)]

    def write_pass_rates(self, path: PathLike) -> None:
        """Write a table with a row for each run and target, in the format that its name asks."""
        refuse_overwriting(self._files, [path])
        rows = ({"run": run, **vars(each)} for run in self.runs for each in self.pass_rates(run))
        write_rows(path, rows)

    def results(self) -> dict[str, Any]:
        """Every figure, as `synreason evaluate --json` prints them.

        The top level has `format_version`; the settings `config`, `fingerprint`, `k`, `resamples`,
        `seed` and `reference`; the counts `targets`, `recipes` and `systems`; `notes`; and `runs`.
        Each run has these keys, which are None where there is nothing to measure:

        - `name`, and `rows`: how many of its rows were judged.
        - `accuracy`, and `difference` from the reference run: by convention, and by `top_1` to
          `top_K` and `mrr`, a `value` with the `low` and `high` ends of its interval.
        - `samples_per_target`, the fewest; and `pass_at_k`, by `top_1` or `top_K` and by k.
        - `trained_targets`, `matched`, and `misses` by reason: counts.
        - `known_failures`, `temperature` and `atmosphere`: the figures of those tables.
        - `distinct_sets`, `completion_tokens`, and `traces` by measure: means.
        - `answers_per_second`, `tokens_per_second` and `peak_memory_bytes`, from the run's record.
        """
        return self._results

    def write_report(self, path: PathLike) -> None:
        """Write a self-contained HTML page with charts."""
        from .report import write_report

        refuse_overwriting(self._files, [path])
        write_report(self.results(), self._judged, path)

    def _known(self, run: str | None) -> str:
        return self._reference if run is None else _known_run(run, self.runs)

    def _judge(self, run: Run, examples: Sequence[Example]) -> Judged:
        references, answers = self._lineup.references, run.generations
        is_marked = run.record and run.record.marks_reasoning
        scorer = for_marked_reasoning(self._scorer) if is_marked else self._scorer
        return [
            (each, judge(references[each.target], answers.get(each.target, ()), scorer))
            for each in examples
        ]

    def _estimate(self, judged: Judged) -> dict[str, Estimate]:
        any_recipe = (
            TargetHits(example.system, 1, [each.recipe_ranks[:1] for each in samples])
            for example, samples in judged
        )
        each_recipe = (
            TargetHits(example.system, len(example.references), [s.recipe_ranks for s in samples])
            for example, samples in judged
        )
        return {
            name: estimate_accuracy(hits, range(1, self._k + 1), self._resamples, self._seed)
            for name, hits in zip(_CONVENTIONS, (any_recipe, each_recipe), strict=True)
        }

    def _pass_at(self, judged: Judged, ks: Sequence[int], top: int) -> Intervals:
        passes = (
            (example.system, [measures(rank, [top])[f"top_{top}"] for rank in _ranks(samples)])
            for example, samples in judged
        )
        return estimate_pass_at(passes, ks, self._resamples, self._seed).intervals()

    def _pass_rate(self, example: Example, samples: Sequence[Judgement]) -> PassRate:
        if not (found := [measures(rank, [1, self._k]) for rank in _ranks(samples)]):
            return PassRate(example.target, example.system, 0, 0, None, None, None)
        rate, top_1, mrr = ([each[n] for each in found] for n in (f"top_{self._k}", "top_1", "mrr"))
        counts = len(found), int(sum(rate))
        return PassRate(example.target, example.system, *counts, *map(fmean, (rate, top_1, mrr)))

    @cached_property
    def _results(self) -> dict[str, Any]:
        examples = self._lineup.examples
        systems = len({each.system for each in examples})
        runs = [self._run_results(run) for run in self._lineup.runs]
        notes = list(self._lineup.notes)
        notes += [
            f"{run['name']} has no row for {lacking:,} of the {len(examples):,} targets. They count"
            " as misses; to compare on fewer targets, name them with --targets."
            for run in runs
            if (lacking := run["misses"][Miss.NO_ROW])
        ]
        notes += chain(*map(self._run_notes, self._lineup.runs))
        if systems < _FEW_SYSTEMS:
            notes.append(f"With so few material systems ({systems}), the intervals are too narrow.")
        return {
            "format_version": EVALUATION_VERSION,
            "config": self._scorer.name,
            "fingerprint": self._reported.fingerprint,
            "k": self._k,
            "targets": len(examples),
            "recipes": sum(len(each.references) for each in examples),
            "systems": systems,
            "resamples": self._resamples,
            "seed": self._seed,
            "reference": self._reference,
            "runs": runs,
            "notes": notes,
        }

    def _run_results(self, run: Run) -> dict[str, Any]:
        name, record, judged = run.name, run.record, self._judged[run.name]
        answers = [answer for _, samples in judged for answer in samples]
        misses = Counter(answer.miss for answer in answers)
        traces = [answer.trace for answer in answers if answer.trace]
        samples = min(_sample_counts(judged), default=0)
        tops = sorted({1, self._k}) if samples > 1 else []
        passes = {f"top_{top}": self._pass_at(judged, _reported_ks(samples), top) for top in tops}
        hopeless = (each for _, each in self._judge(run, self._lineup.unmade))
        failures = [a.failures for a in chain(answers, *hopeless) if a.failures is not None]
        proposals = [answer.proposal for answer in answers if answer.proposal]
        references = self._lineup.references.values()
        return {
            "name": name,
            "rows": len(answers) - misses[Miss.NO_ROW],
            "accuracy": self._accuracy_results(name),
            "difference": None if name == self._reference else self.difference_results(name),
            "samples_per_target": samples,
            "pass_at_k": passes or None,
            "trained_targets": len(self._trained[name]) if name in self._trained else None,
            "matched": misses[None],
            "misses": {miss.value: misses[miss] for miss in Miss},
            "known_failures": failure_figures(failures),
            "temperature": temperature_figures(proposals, references),
            "atmosphere": atmosphere_figures(proposals, references),
            "distinct_sets": _mean(a.distinct_sets for a in answers if a.distinct_sets),
            "completion_tokens": _mean(a.tokens for a in answers if a.tokens is not None),
            "traces": {f: _mean(getattr(trace, f) for trace in traces) for f in Trace._fields},
            "answers_per_second": record.answers_per_second if record else None,
            "tokens_per_second": record.tokens_per_second if record else None,
            "peak_memory_bytes": record.peak_memory_bytes if record else None,
        }

    def _accuracy_results(self, run: str) -> dict[str, Intervals]:
        return {each: found.intervals() for each, found in self._estimates[run].items()}

    def _run_notes(self, run: Run) -> Iterator[str]:
        if trained := self._trained.get(run.name):
            yield _leak_note(run.name, trained, self.pass_rates(run.name))
        if (k := self._scorer.following_all(run.asked).config.k) < self._k:
            yield f"{run.name} was asked for {k} set{'s' * (k > 1)}, and no later set counts."
        if (counts := _sample_counts(self._judged[run.name])) and min(counts) < median_low(counts):
            yield (
                f"{run.name} has from {min(counts)} to {max(counts)} samples a target."
                " Pass@k stops at the fewest."
            )
        if run.record:
            yield from (f"{run.name}: {each}" for each in run.record.departures)


def _known_run(name: str, runs: Sequence[str]) -> str:
    if name not in runs:
        raise ConfigError(f"no run is named {name!r}.{nearest(name, runs)}")
    return name


def _typed(by_convention: Mapping[str, Intervals], convention: str) -> Accuracy:
    if convention not in _CONVENTIONS:
        raise ConfigError(f"unknown convention {convention!r}.{nearest(convention, _CONVENTIONS)}")
    figures = {name: Interval(**found) for name, found in by_convention[convention].items()}
    mrr = figures.pop("mrr")
    return Accuracy({int(name.removeprefix("top_")): each for name, each in figures.items()}, mrr)


def _ranks(samples: Sequence[Judgement]) -> list[int | None]:
    return [each.rank for each in samples if each.miss is not Miss.NO_ROW]


def _sample_counts(judged: Judged) -> list[int]:
    """How many samples each target has, of those that have any."""
    return [n for _, samples in judged if (n := len(_ranks(samples)))]


def _reported_ks(samples: int) -> list[int]:
    ks = {*(2**power for power in range(samples.bit_length())), 5, 10, 100, samples}
    return sorted(k for k in ks if k <= samples)


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None


def _trained_targets(
    lineup: Lineup, train: Sequence[PathLike], scorer: Scorer, table: TableReader | None
) -> dict[str, list[str]]:
    """The test targets that each run's model was trained on, where its training data is known."""
    texts = [each.target for each in lineup.examples]

    @cache
    def trained_in(source: str) -> list[str]:
        training = read_targets(source, "train", scorer.reader, table)
        return trained_among(texts, training, scorer.reader)

    def recorded(run: Run) -> list[list[str]]:
        if run.record and run.record.trained_targets is not None:
            return [run.record.trained_targets]
        folder = training_data(run.record.settings) if run.record else None
        return [trained_in(str(folder))] if folder else []

    found = {}
    for run in lineup.runs:
        if lists := [*(trained_in(os.fspath(each)) for each in train), *recorded(run)]:
            trained = {text for each in lists for text in each}
            found[run.name] = [text for text in texts if text in trained]
    return found


def _leak_note(name: str, trained: Sequence[str], rates: Sequence[PassRate]) -> str:
    note, known = f"Warning: {name} {overlap_in_words(trained, len(rates))}.", set(trained)
    seen = [each.top_1 or 0 for each in rates if each.target in known]
    if not (unseen := [each.top_1 or 0 for each in rates if each.target not in known]):
        return note
    return f"{note} Its Top-1 is {fmean(seen):.3f} on them, and {fmean(unseen):.3f} on the rest."
