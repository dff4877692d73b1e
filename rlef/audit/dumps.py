"""Reads rollouts: our generation files, and the dumps of verl and TRL."""

import json
import math
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...files.cells import is_empty
from ...files.reading import read_rows
from ...files.row import Row
from ...files.text import excerpt
from ...scoring.references import read_truth
from ...tables.reader import AnswerRow, TableReader
from ...tables.rows import BadRows
from .signal import Payout

_SUFFIXES = (".jsonl", ".parquet")
# Beside these, TRL's numeric columns are its reward functions.
_TRL_COLUMNS = ("step", "advantage")
_VERL_TERM = "term_"
# verl's v1 trainer names a rollout {group}_{rollout}_{turn}.
_VERL_UID = re.compile(r"(.+)_(\d+)_(\d+)")
_MESSAGES = re.compile(r'\[?\{\s*"(?:role|content|reasoning\w*|thinking)"')


class Rollout(NamedTuple):
    row: Row
    # Equal for the rollouts that the trainer compares with one another.
    group: Hashable
    prompt: str
    # What the trainer was paid, if the file says.
    logged: Payout | None

    def item(self, table: TableReader) -> AnswerRow:
        """What there is to score. A dump may lack the target and the references."""
        row = self.row
        if not _is_verl(row, table):
            return table.read(row)
        item = replace(table, completion="output").read(row)
        if is_empty(row.get("gts")):
            return item
        try:
            truth = read_truth(row.get("gts"), item.truth.target)
        except InputError as error:
            raise row.error(f"gts: {error}") from None
        return item.with_truth(references=truth.references, target=truth.target)


def rollout_files(paths: Iterable[str]) -> list[str]:
    """The files named, and those in the folders named, in the order of their steps."""
    files = []
    for path in paths:
        if not Path(path).is_dir():
            files.append(path)
            continue
        # TRL writes into a folder of this name under its output_dir.
        folder = Path(path, "completions") if Path(path, "completions").is_dir() else Path(path)
        found = [file for file in folder.iterdir() if file.suffix in _SUFFIXES]
        if not found:
            raise InputError(f"{path}: the folder holds no {' or '.join(_SUFFIXES)} file")
        files += map(str, sorted(found, key=lambda file: (len(file.name), file.name)))
    # `runs/*` also matches the record that lies beside each generation file.
    return list(dict.fromkeys(file for file in files if not file.endswith(".run.json")))


def read_rollouts(
    path: str, table: TableReader | None = None, bad_rows: BadRows | None = None
) -> Iterator[Rollout]:
    """The rollouts of one file, whose writer is known by its columns."""
    table = table or TableReader()
    bad_rows = bad_rows or BadRows(table.skip_bad_rows)
    usual, *others = table.answer_columns()
    required = [(usual, "output", *others)]
    rows = read_rows(path, required, on_bad_row=bad_rows, encoding=table.encoding)
    if (head := next(rows, None)) is None:
        return iter(())
    rows = chain([head], rows)
    if _is_verl(head, table):
        return _verl(path, rows)
    return _trl(path, list(rows)) if "advantage" in head else _ours(rows, table, bad_rows)


def _is_verl(row: Row, table: TableReader) -> bool:
    return "output" in row and table.answer_columns()[0] not in row


def _ours(rows: Iterable[Row], table: TableReader, bad_rows: BadRows) -> Iterator[Rollout]:
    """Files are pooled, so runs with different seeds make up a target's group."""
    for row in rows:
        prompt = _text(_decoded(row.get("prompt")))
        if name := table.target_of(row) or prompt:
            yield Rollout(row, (row.text("step"), name), prompt, None)
        else:
            cause = "the row has neither a target nor a prompt, so its group is unknown"
            bad_rows(row.error(cause))


def _verl(path: str, rows: Iterable[Row]) -> Iterator[Rollout]:
    """Only the v1 trainer names the groups. The older one may shuffle them within a step."""
    rollouts: dict[Hashable, Rollout] = {}
    for row in rows:
        prompt, uid = _text(row.get("input")), _VERL_UID.fullmatch(row.text("uid"))
        if not prompt and not uid:
            raise row.error("the row has neither an input nor a uid, so its group is unknown")
        terms = {
            key.removeprefix(_VERL_TERM): _number(row, key)
            for key in row.values
            if key.startswith(_VERL_TERM)
        }
        group = path, row.text("step"), uid[1] if uid else prompt
        # Of a rollout's turns, which are sorted, the last is the one that is paid.
        rollouts[(group, uid[2]) if uid else row.place] = Rollout(
            row, group, prompt, Payout(_number(row, "score"), terms)
        )
    return iter(rollouts.values())


def _trl(path: str, rows: Sequence[Row]) -> Iterator[Rollout]:
    """A group's rows follow one another, and all groups are of one size."""
    for row in rows:
        row.values.update({key: _decoded(row.get(key)) for key in ("prompt", "completion")})
    prompts = [_text(row.get("prompt")) for row in rows]
    if not all(prompts):
        raise rows[prompts.index("")].error("the row has no prompt, so its group is unknown")
    steps = (row.text("step") for row in rows)
    size = math.gcd(*(len(list(run)) for _, run in groupby(zip(steps, prompts, strict=True))))
    for index, (row, prompt) in enumerate(zip(rows, prompts, strict=True)):
        terms = {
            key: float(value)
            for key, value in row.values.items()
            if key not in _TRL_COLUMNS and isinstance(value, int | float) and math.isfinite(value)
        }
        yield Rollout(row, (path, index // size), prompt, Payout(_number(row, "advantage"), terms))


def _number(row: Row, column: str) -> float:
    value = row.get(column)
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise row.error(f"{column} should be a finite number, not {excerpt(value)}")
    return number


def _decoded(cell: object) -> object:
    """TRL stores chat messages as JSON text when they differ in their keys."""
    if isinstance(cell, list):
        return list(map(_decoded, cell))
    if isinstance(cell, str) and _MESSAGES.match(cell):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _text(prompt: object) -> str:
    """Every string in a prompt, which may be chat messages."""
    if isinstance(prompt, dict | list):
        return "\n".join(map(_text, prompt.values() if isinstance(prompt, dict) else prompt))
    return "" if is_empty(prompt) else str(prompt)
