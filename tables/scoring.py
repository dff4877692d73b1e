"""Scores rows one by one, in order and in bounded memory, on one core or several."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

from ..errors import InputError, PluginError
from ..files.row import Required, Row, column_key
from ..files.source import PathLike, source_name
from ..scoring.accuracy import Summary
from ..scoring.asked import Asked
from ..scoring.explanation import (
    Explanation,
    explain_answer,
)
from ..scoring.scorer import Score, Scorer
from ..scoring.shortcuts import scorer_of
from .lab_cells import LONGEST_CELL
from .reader import AnswerRow, TableReader, read_in_place
from .rows import BadRows, RowSource, UnmeasuredError, name_of, rows_or_errors
from .workers import map_in_order

_CHUNK_ROWS = 500
_CHUNK_CHARACTERS = 1_000_000

_Chunk = list[Row | InputError]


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
    chunks = _chunks(source, columns, [*columns.required(scorer), *keep], keep)
    score_chunk = partial(_score_chunk, partial(_score_row, scorer, columns, keep))
    with closing(map_in_order(score_chunk, chunks, workers)) as results:
        for result in chain.from_iterable(results):
            if isinstance(result, InputError):
                on_bad_row(result)
            else:
                is_any_scored = True
                yield result
    if not is_any_scored:
        raise InputError(f"{name_of(source)}: no row could be scored")


def _chunks(
    source: RowSource, table: TableReader, required: Required, keep: Sequence[str]
) -> Iterator[_Chunk]:
    """Unreadable rows travel with the rest, so that errors come in the order of the file."""
    chunk: _Chunk = []
    size = 0
    kept = set(map(column_key, keep))
    is_used = lru_cache(maxsize=1024)(lambda key: key in kept or table.looks_at(key))
    table.start_table()
    for row in rows_or_errors(source, required, table.encoding):
        chunk.append(row)
        if isinstance(row, Row):
            # Other columns, such as token ids and log-probabilities, may be most of the row.
            row.values = {
                key: value for key, value in row.values.items() if is_used(key) or _is_short(value)
            }
            size += sum(map(len, map(str, row.values.values())))
        if len(chunk) >= _CHUNK_ROWS or size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    yield chunk


def _is_short(value: object) -> bool:
    """Such a cell may be an outcome or a yield under a header of the user's own."""
    return (
        len(value) <= LONGEST_CELL if isinstance(value, str) else not isinstance(value, list | dict)
    )


def _score_chunk(score: Callable[[Row], ScoredRow], chunk: _Chunk) -> list[ScoredRow | InputError]:
    return [read_in_place(row, score) for row in chunk]


def _score_row(scorer: Scorer, table: TableReader, keep: Sequence[str], row: Row) -> ScoredRow:
    item = table.read(row)
    if scorer.needs_references and not item.truth.references and table.is_unmeasured(row):
        raise UnmeasuredError(f"{row.place}: there is no result to score the answer by")
    try:
        score = item.score(scorer)
    except PluginError as error:
        raise PluginError(f"{row.place}: {error}") from error
    kept = {name: row.get(name) for name in keep}
    has = item.predictions is not None, bool(item.truth.references)
    return ScoredRow(row.number, item.truth.target, kept, score, *has, item.truth.asked)


def _explain(scorer: Scorer, item: AnswerRow) -> Explanation:
    return explain_answer(scorer, item.score(scorer), item.attempt(scorer))


def explain_row(
    source: PathLike, number: int, scorer: Scorer, table: TableReader
) -> tuple[Explanation, str]:
    """The explanation of the row that errors give that number, and the row's place."""
    rows = table.rows(source, table.required(scorer), lambda row: row)
    row = next((row for row in rows if row.number == number), None)
    if row is None:
        raise InputError(
            f"{source_name(source)} has no row {number:,}. Headers and blank lines are counted too"
        )
    result = read_in_place(row, lambda row: _explain(scorer, table.read(row)))
    if isinstance(result, InputError):
        raise result
    return result, row.place
