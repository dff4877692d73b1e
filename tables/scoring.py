"""Scores rows one by one, in order and in bounded memory, on one core or several."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from ..chemistry.formula import FormulaError
from ..errors import InputError, PluginError
from ..files.row import Required, Row
from ..files.source import PathLike, source_name
from ..scoring.accuracy import Summary
from ..scoring.asked import Asked
from ..scoring.explanation import (
    Explanation,
    explain_answer,
)
from ..scoring.scorer import Score, Scorer
from ..scoring.shortcuts import scorer_of
from .reader import AnswerRow, TableReader, read_in_place
from .rows import BadRows, RowSource, TableError, UnmeasuredError, name_of, rows_or_errors
from .workers import map_in_order

_CHUNK_ROWS = 500
_CHUNK_CHARACTERS = 1_000_000


class _Job(NamedTuple):
    number: int
    place: str
    item: AnswerRow
    kept: dict[str, Any]


_Chunk = list[_Job | InputError]


class ScoredRow(NamedTuple):
    # The line, row or item that an error about this row would name.
    number: int
    target: str | None
    kept: dict[str, Any]
    score: Score
    from_predictions: bool
    has_references: bool
    asked: Asked

    def record(self) -> dict[str, Any]:
        """The row of a per-row scores file. A kept column never hides a score."""
        score = self.score
        own = {
            "row": self.number,
            "target": self.target,
            "reward": score.reward,
            "rank": score.rank,
            "status": score.status.value,
            "components": score.components,
        }
        return own | {
            f"input_{name}" if name in own else name: value for name, value in self.kept.items()
        }


@dataclass(frozen=True)
class ScoredRows:
    """Every row's score, and the figures over them."""

    scores: list[Score]
    # Where each of the scores' rows stands in its source, counted from 1.
    rows: list[int]
    mean_reward: float
    mrr: float
    top_k: dict[int, float]
    skipped: int


def score_rows(
    rows: RowSource,
    preset: str | Scorer = "paper",
    *,
    table: TableReader | None = None,
    workers: int = 1,
) -> ScoredRows:
    """Score a file, a DataFrame or a list of rows, each with its references and its answer."""
    scorer, table = scorer_of(preset), table or TableReader()
    summary, bad_rows = Summary(scorer), BadRows(table.skip_bad_rows)
    scored = list(score_file(rows, scorer, table, workers=workers, on_bad_row=bad_rows))
    for row in scored:
        summary.add(row.score, row.asked)
    bad_rows.report()
    results = summary.results()
    return ScoredRows(
        scores=[row.score for row in scored],
        rows=[row.number for row in scored],
        mean_reward=results["mean_reward"],
        mrr=results["mrr"],
        top_k={int(k): share for k, share in results["top_k"].items()},
        skipped=bad_rows.count,
    )


def score_file(
    source: RowSource,
    scorer: Scorer,
    columns: TableReader,
    *,
    keep: Sequence[str] = (),
    workers: int = 1,
    on_bad_row: Callable[[InputError], None] | None = None,
) -> Iterator[ScoredRow]:
    """Each row's score. A bad row raises, or is handed to `on_bad_row` and skipped."""
    on_bad_row, is_any_scored = on_bad_row or BadRows(columns.skip_bad_rows), False
    read = partial(_read_job, scorer, columns, keep)
    chunks = _chunks(source, columns, [*columns.required(scorer), *keep], read)
    with closing(map_in_order(partial(_score_chunk, scorer), chunks, workers)) as results:
        for result in chain.from_iterable(results):
            if isinstance(result, InputError):
                on_bad_row(result)
            else:
                is_any_scored = True
                yield result
    if not is_any_scored:
        raise InputError(f"{name_of(source)}: no row could be scored")
    columns.end_table()


def _chunks(
    source: RowSource, table: TableReader, required: Required, read: Callable[[Row], _Job]
) -> Iterator[_Chunk]:
    """Rows are read here and not in the workers, since what one means may depend on the others.

    Unreadable rows travel with the rest, so that errors come in the order of the file.
    """
    chunk: _Chunk = []
    size = 0
    table.start_table()
    for row in rows_or_errors(source, required, table.encoding):
        chunk.append(job := read_in_place(row, read))
        size += 0 if isinstance(job, InputError) else _size(job)
        if len(chunk) >= _CHUNK_ROWS or size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    yield chunk


def _size(job: _Job) -> int:
    """In characters. A completion may have millions, which `str` of its row would spell out."""
    item = job.item
    return len(item.completion) + len(str((item.truth, item.predictions, job.kept)))


def _read_job(scorer: Scorer, table: TableReader, keep: Sequence[str], row: Row) -> _Job:
    item = table.read(row)
    if scorer.needs_references and not item.truth.references and table.is_unmeasured(row):
        raise UnmeasuredError(f"{row.place}: there is no result to score the answer by")
    return _Job(row.number, row.place, item, {name: row.get(name) for name in keep})


def _score_chunk(scorer: Scorer, chunk: _Chunk) -> list[ScoredRow | InputError]:
    return [job if isinstance(job, InputError) else _score_job(scorer, job) for job in chunk]


def _score_job(scorer: Scorer, job: _Job) -> ScoredRow | InputError:
    item = job.item
    try:
        score = item.score(scorer)
    except PluginError as error:
        raise PluginError(f"{job.place}: {error}") from error
    except (InputError, FormulaError) as error:
        return InputError(f"{job.place}: {error}")
    has = item.predictions is not None, bool(item.truth.references)
    return ScoredRow(job.number, item.truth.target, job.kept, score, *has, item.truth.asked)


def _explain(scorer: Scorer, item: AnswerRow) -> Explanation:
    return explain_answer(scorer, item.score(scorer), item.attempt(scorer))


def explain_row(
    source: PathLike, number: int, scorer: Scorer, table: TableReader
) -> tuple[Explanation, str]:
    """The explanation of the row that errors give that number, and the row's place."""
    row = None
    for each in table.rows(source, table.required(scorer), lambda row: row):
        row = each if row is None and each.number == number else row
        if table.has_yields(each):
            # The other rows show what this one's yield means.
            if isinstance(error := read_in_place(each, table.references_of), TableError):
                raise error
        elif row is not None:
            break
    if row is None:
        raise InputError(
            f"{source_name(source)} has no row {number:,}. Headers and blank lines are counted too"
        )
    result = read_in_place(row, lambda row: _explain(scorer, table.read(row)))
    if isinstance(result, InputError):
        raise result
    return result, row.place
