"""Writing a generation file row by row, so that a run that was killed can go on."""

import hashlib
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ... import __version__
from ...errors import ConfigError, InputError, PluginError
from ...files.locking import only_writer
from ...files.resuming import changed_settings, refuse_changes
from ...files.writing import json_line
from ..data.dataset import Example
from ..prompts.prompt import Prompt
from .backend import Backend, Reply, Sampling
from .record import RunRecord, read_record, record_path, write_record

_SECONDS_BETWEEN_RECORDS = 1.0


def generate_file(
    path: str | Path,
    examples: Sequence[Example],
    backend: Backend,
    prompt: Prompt,
    sampling: Sampling,
    advance: Callable[[int], None] = lambda _: None,
) -> RunRecord:
    """Append to `path` a row for each example that it lacks, telling `advance` of the rows done."""
    path = Path(path)
    if path.suffix != ".jsonl":
        raise ConfigError(f"{path}: generations are JSON Lines, so the name must end in .jsonl")
    if path.is_file() and path.stat().st_size and (earlier := read_record(path)):
        backend = backend.continuing(earlier.settings)
    record = RunRecord(
        synreason_version=__version__,
        settings=_settings(examples, backend, prompt, sampling),
        expected_rows=len(examples),
    )
    with only_writer(path, path.with_name(f".{path.name}.lock")):
        written = path.read_bytes() if path.exists() else b""
        if written:
            record = _resumed(path, record, backend)
        # A row counts once its line has ended; a kill or a full disk may have left part of one.
        whole = written[: written.rfind(b"\n") + 1]
        waiting = _not_yet_written(path, whole, examples)
        done = len(examples) - len(waiting)
        record.untimed_rows += done - record.rows
        record.rows = done
        advance(record.rows)
        replies = replies_for([each.target for each in waiting], backend, prompt, sampling)
        write_record(path, record)
        path.touch()
        if len(whole) < len(written):
            os.truncate(path, len(whole))
        with _metered(path, record, backend) as count:
            for index, reply in replies:
                _append(path, generation_row(waiting[index], reply))
                count(reply)
                advance(1)
    return record


def generation_row(example: Example, reply: Reply) -> dict[str, Any]:
    return {
        "target": example.target,
        "references": example.references,
        "system": example.system,
        **asdict(reply),
    }


def replies_for(
    targets: Sequence[str], backend: Backend, prompt: Prompt, sampling: Sampling
) -> Iterator[tuple[int, Reply]]:
    """Start the back end, if there is work for it, and hold it to one reply for each target."""

    def checked(replies: Iterator[tuple[int, Reply]]) -> Iterator[tuple[int, Reply]]:
        owed = set(range(len(targets)))
        for index, reply in replies:
            if index not in owed:
                raise PluginError(f"back end {backend.name!r} repeated or made up index {index!r}")
            if not (isinstance(reply, Reply) and isinstance(reply.completion, str)):
                raise PluginError(f"back end {backend.name!r} must give a Reply that holds text")
            owed.remove(index)
            yield index, reply
        if owed:
            raise PluginError(f"back end {backend.name!r} gave no reply for {targets[min(owed)]}")

    return checked(backend.generate(targets, prompt, sampling) if targets else iter(()))


def _append(path: Path, row: Mapping[str, Any]) -> None:
    try:
        with path.open("ab") as file:
            file.write(json_line(row).encode())
    except OSError as error:
        cause = f"{error.strerror}. The rows so far are kept, and the same command resumes"
        raise OSError(error.errno, cause, str(path)) from error


def _settings(
    examples: Sequence[Example], backend: Backend, prompt: Prompt, sampling: Sampling
) -> dict[str, Any]:
    keys = sorted(_key(each.target, each.references) for each in examples)
    return {
        "backend": backend.name,
        "options": backend.model_dump(mode="json"),
        **backend.identity(),
        "prompt": prompt.model_dump(),
        "sampling": sampling.model_dump(),
        "targets_checksum": hashlib.sha256("\n".join(keys).encode()).hexdigest(),
    }


def _key(target: object, references: object) -> str:
    return json.dumps([target, references])


def _resumed(path: Path, fresh: RunRecord, backend: Backend) -> RunRecord:
    way_out = "Write to another file, or delete this one to start again."
    earlier = read_record(path)
    if earlier is None:
        raise InputError(f"{path} exists without its {record_path(path).name}. {way_out}")
    free = {f"options.{name}" for name in backend.free_on_resume}
    defaults = {"options": _defaults(type(backend)), "prompt": _defaults(Prompt)}
    changes = changed_settings(
        earlier.settings, fresh.settings, free, defaults | {"sampling": _defaults(Sampling)}
    )
    is_other_backend = earlier.settings.get("backend") != backend.name
    refuse_changes(path, changes[:1] if is_other_backend else changes, way_out)
    return earlier.model_copy(update={"settings": fresh.settings})


def _defaults(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_construct().model_dump(mode="json")


def _not_yet_written(path: Path, lines: bytes, examples: Sequence[Example]) -> list[Example]:
    owed = Counter(_key(each.target, each.references) for each in examples)
    for number, line in enumerate(lines.splitlines(), start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            key = _key(row["target"], row["references"])
        except (ValueError, KeyError, TypeError):
            key = ""
        if not owed[key]:
            raise InputError(
                f"{path}, line {number}: damaged, repeated or from another run. "
                "Delete the line to resume."
            )
        owed[key] -= 1
    waiting = []
    for example in examples:
        key = _key(example.target, example.references)
        if owed[key]:
            owed[key] -= 1
            waiting.append(example)
    return waiting


@contextmanager
def _metered(path: Path, record: RunRecord, backend: Backend) -> Iterator[Callable[[Reply], None]]:
    """Add each reply to `record`, and save it between batches, at most once a second."""
    counted = saved = time.perf_counter()
    rows_at_start = record.rows

    def save() -> None:
        if record.rows == rows_at_start:
            return
        if record.completion_tokens is not None and record.seconds:
            record.tokens_per_second = record.completion_tokens / record.seconds
        if peak := backend.peak_memory_bytes():
            record.peak_memory_bytes = max(peak, record.peak_memory_bytes or 0)
        write_record(path, record)

    def count(reply: Reply) -> None:
        nonlocal counted, saved
        now = time.perf_counter()
        # Saving first keeps whole batches in the record, not a batch's time with one row's tokens.
        if now - saved >= _SECONDS_BETWEEN_RECORDS:
            save()
            saved = now
        record.rows += 1
        record.seconds += now - counted
        counted = now
        if reply.completion_tokens is not None:
            record.completion_tokens = (record.completion_tokens or 0) + reply.completion_tokens

    try:
        yield count
    finally:
        save()
