"""Scores a file row by row, in order and in bounded memory, on one core or several."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from ...errors import InputError, PluginError
from ...files.reading import read_rows_or_errors
from ...files.row import Required, Row, column_key
from ...files.source import PathLike
from ..items import Columns
from ..scorer import Score, Scorer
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


def score_file(
    source: PathLike,
    scorer: Scorer,
    columns: Columns,
    *,
    keep: Sequence[str] = (),
    workers: int = 1,
    on_bad_row: Callable[[InputError], None] | None = None,
) -> Iterator[ScoredRow]:
    """Each row's score. A bad row raises, or is handed to `on_bad_row` and skipped."""
    chunks = _chunks(source, [*columns.required(scorer), *keep], [*columns.names(), *keep])
    score_chunk = partial(_score_chunk, scorer, columns, keep)
    with closing(map_in_order(score_chunk, chunks, workers)) as results:
        for chunk in results:
            for result in chunk:
                if not isinstance(result, InputError):
                    yield result
                elif on_bad_row is None:
                    raise result
                else:
                    on_bad_row(result)


def _chunks(source: PathLike, required: Required, used: Sequence[str]) -> Iterator[_Chunk]:
    """Unreadable rows travel with the rest, so that errors come in the order of the file."""
    chunk: _Chunk = []
    size = 0
    keys = set(map(column_key, used))
    for row in read_rows_or_errors(source, required):
        chunk.append(row)
        if isinstance(row, Row):
            # Other columns, such as token ids and log-probabilities, may be most of the row.
            row.values = {key: value for key, value in row.values.items() if key in keys}
            size += sum(map(len, map(str, row.values.values())))
        if len(chunk) >= _CHUNK_ROWS or size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    yield chunk


def _score_chunk(
    scorer: Scorer, columns: Columns, keep: Sequence[str], chunk: _Chunk
) -> list[ScoredRow | InputError]:
    results: list[ScoredRow | InputError] = []
    for row in chunk:
        try:
            results.append(_score_row(scorer, columns, keep, row) if isinstance(row, Row) else row)
        except InputError as error:
            results.append(error)
    return results


def _score_row(scorer: Scorer, columns: Columns, keep: Sequence[str], row: Row) -> ScoredRow:
    item = columns.read(row)
    try:
        score = item.score(scorer)
    except InputError as error:
        raise row.error(str(error)) from None
    except PluginError as error:
        raise PluginError(f"{row.place}: {error}") from error
    kept = {name: row.get(name) for name in keep}
    return ScoredRow(
        row.number, item.target, kept, score, item.predictions is not None, bool(item.references)
    )
