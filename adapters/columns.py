"""A dataset's columns, as trainers pass them beside a batch of completions."""

from collections.abc import Callable, Collection, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, PluginError
from ..files.cells import is_empty
from ..files.row import column_key
from ..files.settings import nearest
from ..files.text import excerpt
from ..scoring.references import FURTHER_COLUMNS, GroundTruth, read_truth
from ..scoring.scorer import Scorer
from .scoring import TrainerSample, read_sample, warn_once
from .templates import ChatFormat

# A reward function of TRL's kind: it takes the batch by keyword, and scores each row.
Fallback = Callable[..., Sequence[float | None]]

_OUR_SOURCE = "synreason"
_LEFT_TO_OTHERS = (
    "rows without references are taken for another task's, and left to its reward. To have them "
    "refused, give the dataset a column data_source, and name yours with data_sources="
)


@dataclass(frozen=True)
class ColumnScorer:
    scorer: Scorer
    references_column: str
    target_column: str
    data_sources: tuple[str, ...] = ()
    chat: ChatFormat | None = None

    def samples(
        self,
        completions: Sequence[Any],
        columns: Mapping[str, Any],
        truncated: Sequence[bool] | None = None,
        scorers: Sequence[Scorer] | None = None,
    ) -> list[TrainerSample | None]:
        """Each completion with its row, and None for those of other tasks."""
        count = len(completions)
        references = _column(columns, self.references_column, count)
        if references is None:
            raise _missing(columns, self.references_column, "references_column")
        targets = _column(columns, self.target_column, count)
        # The default column is optional; one that the user named is not.
        if targets is None and self.target_column != "target":
            raise _missing(columns, self.target_column, "target_column")
        targets = [None] * count if targets is None else targets
        others = self._other_tasks(columns, references, targets)
        found = {name: _column(columns, name, count) for name in FURTHER_COLUMNS}
        beside = {name: values for name, values in found.items() if values is not None}
        return [
            None
            if others[index]
            else read_sample(
                scorers[index] if scorers else self.scorer,
                f"sample {index} of the batch",
                completions[index],
                references[index],
                targets[index],
                truncated=None if truncated is None else truncated[index],
                chat=self.chat,
                beside={name: values[index] for name, values in beside.items()},
            )
            for index in range(count)
        ]

    def _other_tasks(
        self, columns: Mapping[str, Any], references: Sequence[Any], targets: Sequence[Any]
    ) -> list[bool]:
        sources = _column(columns, "data_source", len(references))
        if sources is None:
            if self.data_sources:
                raise InputError("data_sources needs the dataset to have a column 'data_source'")
            sources = [None] * len(references)
        rows = zip(references, targets, sources, strict=True)
        others = [is_other_task(*row, self.data_sources) for row in rows]
        # A dataset with nothing but empty references holds no other task.
        if all(others) and sum(isinstance(values, list) for values in columns.values()) < 2:
            return [False] * len(others)
        if any(others) and not self.data_sources:
            warn_once(_LEFT_TO_OTHERS)
        return others


def is_other_task(
    references: object, target: object, source: object, ours: Collection[str]
) -> bool:
    """Joining datasets leaves other tasks' rows with neither references nor a target of ours."""
    if ours and not is_empty(source):
        return source not in ours
    is_foreign = is_empty(target) if is_empty(source) else source != _OUR_SOURCE
    return is_foreign and is_empty(references)


def as_sources(data_sources: str | Sequence[str] | None) -> tuple[str, ...]:
    return (data_sources,) if isinstance(data_sources, str) else tuple(data_sources or ())


def with_fallback(
    rewards: list[float | None], fallback: Fallback | None, batch: Mapping[str, Any]
) -> list[float | None]:
    """The rewards, with each None replaced by the value of `fallback`. It sees only those rows."""
    others = [index for index, reward in enumerate(rewards) if reward is None]
    if fallback is None or not others:
        return rewards
    theirs = {
        key: [values[index] for index in others]
        if isinstance(values, list) and len(values) == len(rewards)
        else values
        for key, values in batch.items()
    }
    given = fallback(**theirs)
    if not isinstance(given, Sized) or len(given) != len(others):
        raise PluginError(f"the fallback returned {excerpt(given)} for {len(others)} completions")
    by_index = dict(zip(others, given, strict=True))
    return [by_index.get(index, reward) for index, reward in enumerate(rewards)]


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


def read_prompt(cell: object) -> list[Mapping[str, object]]:
    """A prompt as chat messages; text is one message from the user."""
    if is_empty(cell) or cell == []:
        raise InputError("the prompt is empty")
    if isinstance(cell, str):
        return [{"role": "user", "content": cell}]
    if isinstance(cell, list) and all(
        isinstance(message, dict) and "role" in message and "content" in message for message in cell
    ):
        return cell
    raise InputError(f"the prompt {excerpt(cell)} is not text or role and content pairs")


def read_verl_truth(reward_model: object, extra_info: object) -> GroundTruth:
    """The two columns in which a verl row holds the references, and all else."""
    extra_info = extra_info or {}
    if not isinstance(reward_model, Mapping) or "ground_truth" not in reward_model:
        raise InputError("reward_model must be a mapping with the references as its ground_truth")
    if not isinstance(extra_info, Mapping):
        raise InputError(f"extra_info must be a mapping, not {excerpt(extra_info)}")
    return read_truth(reward_model["ground_truth"], extra_info.get("target"), extra_info)
