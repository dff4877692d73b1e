"""Writing a generation file row by row, so that a run that was killed can go on."""

import hashlib
import json
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ... import __version__
from ...errors import ConfigError, InputError
from ...files.settings import changed_settings, refuse_changes
from ...files.writing import json_line, only_writer
from ...notices import Notices
from ..dataset.examples import Example
from ..prompts.prompt import Prompt
from .backend import Backend, Reply, Sampling
from .record import RunRecord, read_record, record_path, write_record
from .samples import Request, requests_for, rounds, row_key, samples_asked

_SECONDS_BETWEEN_RECORDS = 1.0
_SAMPLES = "samples_per_target"


def generate_file(
    path: str | Path,
    examples: Sequence[Example],
    backend: Backend,
    prompt: Prompt,
    sampling: Sampling,
    advance: Callable[[int], None] = lambda _: None,
    *,
    samples_per_target: int | None = None,
    trained_targets: list[str] | None = None,
) -> RunRecord:
    """Append to `path` the rows that it lacks, telling `advance` of the rows done."""
    path = Path(path)
    if path.suffix != ".jsonl":
        raise ConfigError(f"{path}: generations are JSON Lines, so the name must end in .jsonl")
    if path.is_file() and path.stat().st_size and (earlier := read_record(path)):
        backend = backend.continuing(earlier.settings)
    samples = samples_asked(backend, samples_per_target)
    requests = requests_for(examples, samples, sampling.seed)
    record = RunRecord(
        synreason_version=__version__,
        settings=_settings(examples, backend, prompt, sampling, samples),
        expected_rows=len(requests),
        trained_targets=trained_targets,
    )
    with only_writer(path, path.with_name(f".{path.name}.lock")):
        written = path.read_bytes() if path.exists() else b""
        if written:
            record = _resumed(path, record, backend)
        # A row counts once its line has ended; a kill or a full disk may have left part of one.
        whole = written[: written.rfind(b"\n") + 1]
        waiting = _not_yet_written(path, whole, requests)
        # All the rows of a file are scored alike, so one that was begun without these stays so.
        asked = prompt.asked() if b'"sets_asked":' in whole or not whole.strip() else {}
        done = len(requests) - len(waiting)
        record.untimed_rows += done - record.rows
        record.rows = done
        advance(record.rows)
        later = rounds(waiting, backend, prompt, sampling)
        # A model that fails to load leaves no file behind.
        first = next(later, iter(()))
        write_record(path, record)
        path.touch()
        if len(whole) < len(written):
            os.truncate(path, len(whole))
        notices = Notices("settings that were not kept")
        for replies in chain([first], later):
            with _metered(path, record, backend) as count:
                for request, reply in replies:
                    _append(path, request.row(reply) | asked)
                    count(reply)
                    for departure in record.departures:
                        notices.say(departure)
                    advance(1)
    return record


def _append(path: Path, row: Mapping[str, Any]) -> None:
    try:
        with path.open("ab") as file:
            file.write(json_line(row).encode())
    except OSError as error:
        cause = f"{error.strerror}. The rows so far are kept, and the same command resumes"
        raise OSError(error.errno, cause, str(path)) from error


def _settings(
    examples: Sequence[Example], backend: Backend, prompt: Prompt, sampling: Sampling, samples: int
) -> dict[str, Any]:
    keys = sorted(row_key(each.target, each.references) for each in examples)
    return {
        "backend": backend.name,
        "options": backend.model_dump(mode="json"),
        **backend.identity(),
        "prompt": prompt.model_dump(),
        "sampling": sampling.model_dump(),
        **({_SAMPLES: samples} if samples > 1 else {}),
        "targets_checksum": hashlib.sha256("\n".join(keys).encode()).hexdigest(),
    }


def _resumed(path: Path, fresh: RunRecord, backend: Backend) -> RunRecord:
    way_out = "Write to another file, or delete this one to start again."
    earlier = read_record(path)
    if earlier is None:
        raise InputError(f"{path} exists without its {record_path(path).name}. {way_out}")
    free = {f"options.{name}" for name in backend.free_on_resume}
    if fresh.settings.get(_SAMPLES, 1) >= earlier.settings.get(_SAMPLES, 1):
        free.add(_SAMPLES)
    defaults = {"options": _defaults(type(backend)), "prompt": _defaults(Prompt)}
    changes = changed_settings(
        earlier.settings, fresh.settings, free, defaults | {"sampling": _defaults(Sampling)}
    )
    is_other_backend = earlier.settings.get("backend") != backend.name
    refuse_changes(path, changes[:1] if is_other_backend else changes, way_out)
    renewed = fresh.model_dump(include={"settings", "expected_rows"})
    if fresh.trained_targets is not None:
        renewed["trained_targets"] = fresh.trained_targets
    return earlier.model_copy(update=renewed)


def _defaults(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_construct().model_dump(mode="json")


def _not_yet_written(path: Path, lines: bytes, requests: Sequence[Request]) -> list[Request]:
    owed: defaultdict[str, set[int]] = defaultdict(set)
    for request in requests:
        owed[request.key].add(request.sample)
    for number, line in enumerate(lines.splitlines(), start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            samples = owed[row_key(row["target"], row["references"])]
            samples.remove(row["sample"] if "sample" in row else min(samples))
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{path}, line {number}: damaged, repeated or from another run. "
                "Delete the line to resume."
            ) from None
    return [request for request in requests if request.sample in owed[request.key]]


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
        record.departures = list(dict.fromkeys([*record.departures, *backend.departures()]))
        if reply.completion_tokens is not None:
            record.completion_tokens = (record.completion_tokens or 0) + reply.completion_tokens

    try:
        yield count
    finally:
        save()
