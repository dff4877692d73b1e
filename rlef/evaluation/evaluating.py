"""`evaluate`: runs compared on the same targets, with typed figures."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ...errors import ConfigError
from ...files.row_writing import write_rows
from ...files.settings import nearest
from ...files.source import PathLike
from ...files.writing import refuse_overwriting
from ...scoring.scorer import Scorer
from ...tables.reader import TableReader
from ...tables.rows import RowSource
from .accuracy import CONVENTIONS, Intervals
from .comparison import Comparison, compare_runs
from .passes import PassRate, pass_rate
from .runs import name_runs

Convention = Literal["any_recipe", "each_recipe"]


class Interval(NamedTuple):
    """A figure, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Accuracy:
    top_k: dict[int, Interval]
    mrr: Interval


class Evaluation:
    """The figures of each run, by its name."""

    def __init__(self, comparison: Comparison, files: list[PathLike]) -> None:
        self._comparison, self._files = comparison, files

    @property
    def runs(self) -> list[str]:
        return list(self._comparison.outcomes)

    @property
    def notes(self) -> list[str]:
        """What to know before trusting the figures."""
        return list(self.results()["notes"])

    def accuracy(self, run: str | None = None, convention: Convention = "any_recipe") -> Accuracy:
        """By default, that of the reference run."""
        place = self.runs.index(self._known(run))
        return _accuracy(self.results()["runs"][place]["accuracy"], convention)

    def difference(
        self, run: str, other: str | None = None, convention: Convention = "any_recipe"
    ) -> Accuracy:
        """The paired accuracy of `run` less that of `other`, by default the reference run."""
        paired = self._comparison.difference(self._known(run), self._known(other))
        return _accuracy(paired, convention)

    def pass_at_k(self, k: int, run: str | None = None, top: int | None = None) -> Interval:
        """The chance that one of `k` samples hits, within its first `top` sets or else its K."""
        return Interval(**self._comparison.pass_at(self._known(run), [k], top)[str(k)])

    def pass_rates(self, run: str | None = None) -> list[PassRate]:
        """How often each target's samples hit."""
        outcomes = self._comparison.outcomes[self._known(run)]
        return [pass_rate(target, judgements) for target, judgements in outcomes.items()]

    def write_pass_rates(self, path: PathLike) -> None:
        """Write a table with a row for each run and target, in the format that its name asks."""
        refuse_overwriting(self._files, [path])
        rows = ({"run": run, **vars(each)} for run in self.runs for each in self.pass_rates(run))
        write_rows(path, rows)

    def results(self) -> dict[str, Any]:
        """Every figure, as `synreason evaluate --json` prints them."""
        return self._results

    def write_report(self, path: PathLike) -> None:
        """Write a self-contained HTML page with charts."""
        from .report import write_report

        refuse_overwriting(self._files, [path])
        write_report(self._comparison, path)

    @cached_property
    def _results(self) -> dict[str, Any]:
        return self._comparison.results()

    def _known(self, run: str | None) -> str:
        if run is not None and run not in self.runs:
            raise ConfigError(f"no run is named {run!r}.{nearest(run, self.runs)}")
        return run or self._comparison.reference


def evaluate(
    runs: Mapping[str, RowSource] | RowSource,
    scorer: Scorer | None = None,
    *,
    reference: str | None = None,
    targets: RowSource | None = None,
    train: PathLike | Iterable[PathLike] = (),
    table: TableReader | None = None,
    resamples: int = 2000,
    seed: int = 0,
) -> Evaluation:
    """Compare generation files, or what `predict` returned. A mapping gives each run its name.

    Differences are from `reference`, by default the first run. The test set is the rows of
    `targets`, or else every target of any run. The default scorer is `lenient`. `train` names
    the datasets or tables that the models were trained on, for a warning about shared targets.
    """
    named = named_runs(runs)
    train = [train] if isinstance(train, str | os.PathLike) else list(train)
    comparison = compare_runs(
        named,
        scorer,
        reference=reference,
        targets=targets,
        columns=table,
        resamples=resamples,
        seed=seed,
        train=train,
    )
    return Evaluation(comparison, paths_among([*named.values(), targets, *train]))


def paths_among(sources: Iterable[RowSource | None]) -> list[PathLike]:
    return [each for each in sources if isinstance(each, str | os.PathLike)]


def named_runs(runs: Mapping[str, RowSource] | RowSource) -> Mapping[str, RowSource]:
    if isinstance(runs, Mapping):
        return runs
    if hasattr(runs, "iterrows"):
        return {"run": runs}
    listed: Iterable[Any] = [runs] if isinstance(runs, str | os.PathLike) else list(runs)
    if not all(isinstance(each, str | os.PathLike) for each in listed):
        return {"run": listed}
    # `runs/*` also matches the record that lies beside each run.
    return name_runs([path for path in map(os.fspath, listed) if not path.endswith(".run.json")])


def _accuracy(by_convention: Mapping[str, Intervals], convention: str) -> Accuracy:
    if convention not in CONVENTIONS:
        raise ConfigError(f"unknown convention {convention!r}.{nearest(convention, CONVENTIONS)}")
    figures = {name: Interval(**found) for name, found in by_convention[convention].items()}
    mrr = figures.pop("mrr")
    return Accuracy({int(name.removeprefix("top_")): each for name, each in figures.items()}, mrr)
