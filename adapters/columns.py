"""Scoring for trainers that pass a batch of completions beside the dataset's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.scorer import Score, Scorer
from ..errors import InputError
from ..files.row import column_key
from ..files.settings import nearest
from .scoring import score_sample


@dataclass(frozen=True)
class ColumnScorer:
    scorer: Scorer
    references_column: str
    target_column: str

    def score(
        self,
        completions: Sequence[Any],
        columns: Mapping[str, Any],
        truncated: Sequence[bool] | None = None,
    ) -> list[Score]:
        count = len(completions)
        references = _column(columns, self.references_column, count)
        if references is None:
            raise _missing(columns, self.references_column, "references_column")
        targets = _column(columns, self.target_column, count)
        # The default column is optional; one that the user named is not.
        if targets is None and self.target_column != "target":
            raise _missing(columns, self.target_column, "target_column")
        return [
            score_sample(
                self.scorer,
                f"sample {index} of the batch",
                completions[index],
                references[index],
                None if targets is None else targets[index],
                truncated=truncated is not None and truncated[index],
            )
            for index in range(count)
        ]


def _column(columns: Mapping[str, Any], name: str, count: int) -> Sequence[Any] | None:
    """The column of that name, matched as in files, so that the preflight check speaks for it."""
    alike = (values for key, values in columns.items() if column_key(key) == column_key(name))
    values = columns[name] if name in columns else next(alike, None)
    if values is not None and (isinstance(values, str) or len(values) != count):
        raise InputError(f"column {name!r} must hold one value for each of {count} completions")
    return values


def _missing(columns: Mapping[str, Any], name: str, option: str) -> InputError:
    known = [key for key, values in columns.items() if isinstance(values, list)]
    return InputError(
        f"the dataset has no column {name!r}; the trainer passed {', '.join(known) or 'none'}."
        f"{nearest(name, known)} Add the column, or name yours with {option}=, and keep"
        " remove_unused_columns off."
    )
