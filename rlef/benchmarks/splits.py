"""A benchmark's reports as examples to train on, and as questions to answer."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from ...chemistry.formula import FormulaError
from ...scoring.scorer import Scorer
from ..dataset.examples import Example, bare_example
from .definition import Benchmark, ReportedRecipe


@dataclass(frozen=True, eq=False)
class ExamQuestion:
    """`example` is what a model is asked. It is None if the target can't be read."""

    fold: int
    target: str
    example: Example | None
    # The right answers, as the benchmark spells them.
    answers: frozenset[frozenset[str]]


def read_example(target: str, scorer: Scorer) -> Example | None:
    try:
        return bare_example(target, scorer.reader.stored)
    except FormulaError:
        return None


def ask(
    benchmark: Benchmark, fold: int, reports: Iterable[ReportedRecipe], scorer: Scorer
) -> list[ExamQuestion]:
    """A fold's questions, in the order of the authors' file."""
    grouped: defaultdict[object, list[ReportedRecipe]] = defaultdict(list)
    for row, report in enumerate(reports):
        grouped[report.target if benchmark.any_recipe else row].append(report)
    return [
        ExamQuestion(
            fold,
            group[0].target,
            read_example(group[0].target, scorer),
            frozenset(benchmark.spell(each.precursors, scorer) for each in group),
        )
        for group in grouped.values()
    ]


def merge(
    reports: Iterable[ReportedRecipe], scorer: Scorer
) -> tuple[list[Example], list[dict[str, Any]]]:
    """One example a target, in the authors' spellings, and the rows that can't be read."""
    recipes: defaultdict[Example, dict[tuple[str, ...], list[str]]] = defaultdict(dict)
    dropped = []
    for row, report in enumerate(reports, start=1):
        reason = "unreadable_target"
        try:
            example = bare_example(report.target, scorer.reader.stored)
            reason = "unreadable_precursor"
            for text in report.precursors:
                scorer.reader.stored.read(text)
        except FormulaError as error:
            written = {"target": report.target, "precursors": report.precursors}
            dropped.append({"row": row, **written, "reason": reason, "detail": str(error)})
        else:
            reference = tuple(sorted(set(report.precursors)))
            recipes[example].setdefault(reference, []).append(report.doi)
    return [_with_recipes(example, dois) for example, dois in recipes.items()], dropped


def _with_recipes(example: Example, dois: dict[tuple[str, ...], list[str]]) -> Example:
    references = tuple(sorted(dois, key=lambda reference: -len(dois[reference])))
    return replace(
        example,
        references=references,
        counts=tuple(len(dois[each]) for each in references),
        dois=tuple(tuple(sorted(set(dois[each]) - {""})) for each in references),
    )
