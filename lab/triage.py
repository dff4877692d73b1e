"""A verdict on every set that a model suggests, for targets that have no references."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ..chemistry.weighing import Batch
from ..errors import InputError
from ..files.row import Row, column_key
from ..files.row_writing import write_rows
from ..files.source import STANDARD_STREAM, PathLike, source_name
from ..files.versions import VERIFICATION_VERSION
from ..files.writing import to_json, write_page
from ..parsers.answers.answer import Status
from ..rewards.base import Verdict
from ..scoring.references import BESIDE_REFERENCES, GroundTruth
from ..scoring.scorer import Scorer
from ..scoring.shortcuts import default_scorer
from ..tables.reader import TableReader
from ..tables.recipes import is_text_mined
from ..tables.rows import BadRows, RowSource, rows_or_errors
from .batch import result_cells
from .verification import READABLE, Verification, Verifier, checks_of

_NO_SETS = {
    Status.TRUNCATED: "the reply was cut off before its answer",
    Status.TOO_LONG: "the reply is past the cap on its length",
    Status.OVER_LIMIT: "the answer is past a cap on its size",
}


class Assessor(Protocol):
    """What `synreason.rlef.Baseline` does for a triage."""

    def assess(self, target: str, sets: Sequence[Sequence[str]]) -> Sequence[Any]:
        """Each set's `Suggestion`, or None if it can't be read."""


class TriagedSet(NamedTuple):
    """One suggested set. A reply that lists none has one of these, without a place."""

    row: int
    place: int | None
    result: Verification
    # The baseline's `Suggestion`, with its probability and its nearest recipes.
    evidence: Any
    # The row's other columns.
    kept: dict[str, Any]


@dataclass(frozen=True)
class Triage:
    """Every suggested set, in the order of the file."""

    sets: list[TriagedSet]
    checks: list[str]
    has_evidence: bool
    has_energies: bool
    skipped: int

    def rows(self) -> Iterator[dict[str, Any]]:
        """All with the same columns. A kept column never hides one of ours."""
        kept = dict.fromkeys(name for each in self.sets for name in each.kept)
        for each in self.sets:
            verdicts = each.result.verdicts
            own = {
                "row": each.row,
                "target": each.result.target,
                "place": each.place,
                "precursors": list(each.result.precursors),
                **result_cells(each.result, self.has_energies),
                "checks": {n: verdicts[n].passed if n in verdicts else None for n in self.checks},
                **(_evidence_cells(each.evidence) if self.has_evidence else {}),
            }
            yield own | {_free_name(name, own, kept): each.kept.get(name) for name in kept}

    def summary(self) -> dict[str, Any]:
        listed = [each.result for each in self.sets if each.place]
        failed = Counter(name for result in listed for name in result.faults)
        return {
            "format_version": VERIFICATION_VERSION,
            "targets": len({each.result.target for each in self.sets}),
            "sets": len(listed),
            "passed": sum(result.passed for result in listed),
            "unanswered": len(self.sets) - len(listed),
            "skipped": self.skipped,
            "failed_by_check": {name: failed[name] for name in self.checks},
        }

    def results(self) -> dict[str, Any]:
        """The summary and the rows, for JSON."""
        return self.summary() | {"rows": list(self.rows())}

    def best_first(self) -> dict[str, list[list[TriagedSet]]]:
        """Each target's different sets, each with all the places where it is listed."""
        found: defaultdict[str, defaultdict[object, list[TriagedSet]]]
        found = defaultdict(lambda: defaultdict(list))
        for each in self.sets:
            result = each.result
            is_read = result.verdicts[READABLE].passed
            key = (
                frozenset(result.reagents.items())
                if is_read
                else (result.precursors, each.place is None)
            )
            found[result.target][key].append(each)
        return {target: sorted(sets.values(), key=_badness) for target, sets in found.items()}

    def write(self, path: PathLike) -> None:
        """A row for each set, in the format that the file's name asks for."""
        rows = self.rows()
        if Path(path).suffix.lower() not in ("", ".json", ".jsonl"):
            # A table would spread a user's mapping over columns, which may differ from row to row.
            rows = ({k: _flat(v) if k != "checks" else v for k, v in r.items()} for r in rows)
        write_rows(path, rows)

    def write_page(self, path: PathLike) -> None:
        """One HTML page that needs no other file, no network and no script."""
        write_page(
            path,
            Path(__file__).with_name("triage.html"),
            summary=self.summary(),
            targets=self.best_first(),
            has_evidence=self.has_evidence,
            cells=partial(result_cells, with_energy=False),
        )


class _Suggested(NamedTuple):
    row: int
    target: str
    sets: Sequence[Sequence[str]]
    # Why there are none.
    problem: str
    kept: dict[str, Any]


def holds_answers(path: PathLike, table: TableReader) -> tuple[bool, RowSource]:
    """Whether a file holds a model's answers rather than recipes, and what to read it from."""
    if table.completion or table.predictions:
        return True, path
    if table.references or (path != STANDARD_STREAM and is_text_mined(path)):
        return False, path
    required = [table.target_columns(), (*table.reference_columns(), *table.answer_columns())]
    rows, seen = rows_or_errors(path, required, table.encoding), []
    for row in rows:
        seen.append(row)
        if isinstance(row, Row):
            break
    answers = [name for name in table.answer_columns() if isinstance(row, Row) and name in row]
    recipes = [name for name in table.reference_columns() if isinstance(row, Row) and name in row]
    if answers and recipes and recipes != ["references"]:
        raise InputError(
            f"{source_name(path)} has both {answers[0]!r} and {recipes[-1]!r}. Name the one to"
            f" check with --{answers[0]}-column or --precursors-column"
        )
    # Standard input can't be opened twice.
    return bool(answers), chain(seen, rows) if path == STANDARD_STREAM else path


def triage(
    rows: RowSource,
    *,
    baseline: Assessor | None = None,
    scorer: Scorer | None = None,
    table: TableReader | None = None,
) -> Triage:
    """Verify each set in a file, a DataFrame or a list of targets with a model's answers.

    A `synreason.rlef.Baseline` adds each set's probability and its nearest papers.
    """
    scorer = scorer or default_scorer()
    verifier = Verifier(scorer.reader, checks_of(scorer))
    return triage_with(verifier, Batch(), rows, scorer, table or TableReader(), baseline)


def triage_with(
    verifier: Verifier,
    batch: Batch,
    source: RowSource,
    scorer: Scorer,
    table: TableReader,
    baseline: Assessor | None,
    advance: Callable[[int], None] = lambda _: None,
) -> Triage:
    # A target's samples mostly list the same sets.
    verify = lru_cache(maxsize=4096)(partial(verifier.verify, batch=batch))
    required = [table.target_columns(), table.answer_columns()]
    bad_rows = BadRows(table.skip_bad_rows)
    read = partial(_listing, scorer.for_evaluation(), table)
    sets = []
    for listing in table.rows(source, required, read, bad_rows):
        results = [verify(listing.target, tuple(entries)) for entries in listing.sets]
        evidence = _assessed(baseline, listing.target, results)
        for place, result in enumerate(results, start=1):
            sets.append(TriagedSet(listing.row, place, result, evidence[place - 1], listing.kept))
        if not listing.sets:
            nothing = Verification(
                {READABLE: Verdict(False, listing.problem)}, target=listing.target
            )
            sets.append(TriagedSet(listing.row, None, nothing, None, listing.kept))
        advance(len(listing.sets))
    verifier.bench.refuse_unused({each for one in sets for each in one.result.reagents})
    has = baseline is not None, verifier.thermodynamics is not None
    return Triage(sets, verifier.names, *has, bad_rows.count)


def _listing(scorer: Scorer, table: TableReader, row: Row) -> _Suggested:
    if not (target := table.target_of(row)):
        raise row.error("the target is empty")
    answer = table.answer_of(row, GroundTruth([], target))
    status = Status.TRUNCATED if answer.truncated else None
    sets: Sequence[Sequence[str]] | None = answer.predictions
    if sets is None:
        parsed = scorer.parse(answer.completion, target, truncated=answer.truncated)
        sets, status = parsed.sets, parsed.problem or status
    used = next((name for name in table.target_columns() if name in row), "")
    ours = {*map(column_key, (used, *table.answer_columns())), *BESIDE_REFERENCES}
    kept = {name: row.get(name) for name in row.names if name and column_key(name) not in ours}
    problem = _NO_SETS.get(status or Status.NO_ANSWER, "the reply lists no precursor set")
    return _Suggested(row.number, target, sets, problem, kept)


def _assessed(baseline: Assessor | None, target: str, results: list[Verification]) -> Sequence[Any]:
    # Without their labels, and empty for what can't be read.
    sets = [
        [*map(str, each.reagents)] if each.verdicts[READABLE].passed else [] for each in results
    ]
    return baseline.assess(target, sets) if baseline and any(sets) else [None] * len(sets)


def _evidence_cells(evidence: Any) -> dict[str, Any]:
    if evidence is None:
        return {"probability": None, "failed_before": "", "nearest": "", "dois": ""}
    nearest = evidence.precedents
    return {
        "probability": round(evidence.probability, 4),
        "failed_before": evidence.failed or "",
        "nearest": "; ".join(
            f"{each.target} from {' + '.join(each.precursors)}" for each in nearest
        ),
        "dois": "; ".join(dict.fromkeys(doi for each in nearest for doi in each.dois[:1])),
    }


def _badness(listings: list[TriagedSet]) -> tuple[Any, ...]:
    """What passes comes first; then what is likely in the literature, or early in the lists."""
    result, evidence = listings[0].result, listings[0].evidence
    return (
        not result.passed,
        # Its masses were withheld, as for a hazard.
        bool(result.equation and not result.product),
        bool(evidence and evidence.failed),
        not result.verdicts[READABLE].passed,
        len(result.faults),
        -evidence.probability if evidence else 0,
        -sum(1 / each.place for each in listings if each.place),
    )


def _free_name(name: str, own: dict[str, Any], kept: dict[str, None]) -> str:
    free = name
    while column_key(free) in own or (free != name and free in kept):
        free = f"input_{free}"
    return free


def _flat(value: object) -> object:
    return to_json(value) if isinstance(value, dict) else value
