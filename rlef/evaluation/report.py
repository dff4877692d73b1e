"""An evaluation as one HTML page that needs no other file, no network and no script."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ... import __version__
from ...files.source import PathLike
from ...files.writing import write_page
from ..dataset.examples import Example
from ..dataset.splits import draw
from . import charts, tables
from .judging import Judged, Judgement

TEMPLATES = Path(__file__).parent / "templates"
_SHOWN = 3
_KINDS = ("gained", "lost", "moved up", "moved down", "matched", "missed")


def write_report(results: tables.Results, runs: Mapping[str, Judged], path: PathLike) -> None:
    answers = {name: [a for _, samples in judged for a in samples] for name, judged in runs.items()}
    lengths = {
        "tokens in the completion": {
            name: [a.tokens for a in found if a.tokens is not None]
            for name, found in answers.items()
        },
        "words in the trace": trace_lengths(runs),
    }
    with charts.chart_style():
        write_page(
            path,
            TEMPLATES / "report.html",
            version=__version__,
            results=results,
            headline=tables.headline(results),
            accuracy=[
                (tables.accuracy_table(results, name), charts.top_k_chart(results, name))
                for name in tables.CONVENTION_TITLES
            ],
            passes=tables.pass_table(results),
            misses=tables.misses_table(results),
            experiments=tables.experiment_tables(results),
            answers=tables.answers_table(results),
            costs=tables.costs_table(results),
            cost_charts={
                label: charts.cost_chart(results, key) for key, (label, _) in tables.COSTS.items()
            },
            length_charts={
                label: charts.length_chart(results, found, label)
                for label, found in lengths.items()
            },
            trace_chart=charts.trace_chart(results),
            groups=list(showcases(runs, results["reference"])),
            miss_labels=tables.MISS_LABELS,
        )


def trace_lengths(runs: Mapping[str, Judged]) -> dict[str, list[int]]:
    return {
        name: [each.trace.words for _, samples in judged for each in samples if each.trace]
        for name, judged in runs.items()
    }


class _Showcase(NamedTuple):
    example: Example
    answers: dict[str, Judgement]


def showcases(runs: Mapping[str, Judged], reference: str) -> Iterator[dict[str, Any]]:
    """Each run beside the reference, by first samples; a run on its own shows hits and misses."""

    def drawn(each: _Showcase) -> tuple[bool, float]:
        # By a hash, so that they are typical. Those that both runs answered come first.
        is_answered = all(answer.completion or answer.sets for answer in each.answers.values())
        return not is_answered, draw(each.example.target, 0)

    for name in [name for name in runs if name != reference] or [reference]:
        found: defaultdict[str | None, list[_Showcase]] = defaultdict(list)
        pairs = zip(runs[reference], runs[name], strict=True)
        for (example, (before, *_)), (_, (after, *_)) in pairs:
            alone = "matched" if after.rank else "missed"
            kind = alone if name == reference else _change(before.rank, after.rank)
            found[kind].append(_Showcase(example, {reference: before, name: after}))
        for kind in _KINDS:
            if alike := found[kind]:
                shown = sorted(alike, key=drawn)[:_SHOWN]
                yield {"run": name, "kind": kind, "targets": len(alike), "shown": shown}


def _change(before: int | None, after: int | None) -> str | None:
    if before == after:
        return None
    if before is None or after is None:
        return "gained" if before is None else "lost"
    return "moved up" if after < before else "moved down"
