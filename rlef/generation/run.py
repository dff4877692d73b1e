"""Asking a back end for each target's replies, and writing them so that a killed run can go on.

The rows go to NAME.jsonl as they come. NAME.run.json lies beside it, and says how they were made.
"""

import hashlib
import inspect
import json
import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel

from ... import __version__
from ...errors import ConfigError, InputError, PluginError
from ...files.settings import changed_settings, read_settings, refuse_changes, validate
from ...files.versions import GENERATION_RECORD_VERSION, check_version
from ...files.writing import atomic_write, json_line, only_writer, write_json
from ...notices import Notices, logger
from ..dataset.examples import Example
from ..dataset.splits import draw
from ..prompts.prompt import Prompt
from ..stages import Advance
from .backend import Backend, Reply, Sampling

_MOST_SAMPLES = 10_000
# Some servers keep a seed in 32 signed bits.
_SEEDS = 2**31


_SECONDS_BETWEEN_RECORDS = 1.0
_SAMPLES = "samples_per_target"
_WAY_OUT = "Write to another file, or delete this one to start again."


class RunRecord(BaseModel):
    """`seconds` and `completion_tokens` add up over resumptions, and leave out loading."""

    format_version: int = GENERATION_RECORD_VERSION
    synreason_version: str = ""
    # The back end with its options and identity, the prompt, the sampling, and the targets.
    settings: dict[str, Any]
    expected_rows: int
    rows: int = 0
    # Rows whose time and tokens a killed run had not yet recorded.
    untimed_rows: int = 0
    seconds: float = 0.0
    completion_tokens: int | None = None
    tokens_per_second: float | None = None
    # As `Backend.peak_memory_bytes` measures it.
    peak_memory_bytes: int | None = None
    # The settings that the back end could not keep, in words.
    departures: list[str] = []
    # The run's targets that its model was trained on; None if its training data is unknown.
    trained_targets: list[str] | None = None
    # As `Backend.marks_reasoning` says.
    marks_reasoning: bool = False

    @property
    def answers_per_second(self) -> float | None:
        return (self.rows - self.untimed_rows) / self.seconds if self.seconds else None


@dataclass(frozen=True)
class Request:
    """One reply that is owed. `sample` counts a target's replies from 0."""

    example: Example
    sample: int
    seed: int
    # Whether the run has any target more than once.
    is_among_samples: bool

    @property
    def key(self) -> str:
        return _row_key(self.example.target, self.example.references)

    def row(self, reply: Reply) -> dict[str, Any]:
        example = self.example
        row = {"target": example.target, "references": example.references, "system": example.system}
        numbered = {"sample": self.sample, "seed": self.seed} if self.sample else {}
        return row | asdict(reply) | numbered | example.beside_references()


def record_path(generations: str | Path) -> Path:
    path = Path(generations)
    return path.parent / f"{path.stem}.run.json"


def read_record(generations: str | Path) -> RunRecord | None:
    """The record of a generation file, or None for a file that was made some other way."""
    path = record_path(generations)
    if not path.is_file():
        return None
    stored = read_settings(path)
    check_version(stored, str(path), GENERATION_RECORD_VERSION)
    record = validate(RunRecord, stored, str(path))
    # Earlier records don't say, and exactly the back ends that recorded their weights did so.
    if "marks_reasoning" not in stored:
        record.marks_reasoning = "weights_checksum" in record.settings
    return record


def write_record(generations: str | Path, record: RunRecord) -> None:
    write_json(record_path(generations), record.model_dump())


def generate_file(
    path: str | Path,
    examples: Sequence[Example],
    backend: Backend,
    prompt: Prompt,
    sampling: Sampling,
    advance: Advance = lambda _: None,
    *,
    samples_per_target: int | None = None,
    trained_targets: list[str] | None = None,
) -> RunRecord:
    """Append to `path` the rows that it lacks, telling `advance` of the rows done."""
    path = Path(path)
    if path.suffix != ".jsonl":
        raise ConfigError(f"{path}: generations are JSON Lines, so the name must end in .jsonl")
    samples = samples_asked(backend, samples_per_target)
    requests = requests_for(examples, samples, sampling.seed)
    fresh = RunRecord(
        synreason_version=__version__,
        settings=_settings(examples, backend, prompt, sampling, samples),
        expected_rows=len(requests),
        trained_targets=trained_targets,
        marks_reasoning=backend.marks_reasoning,
    )
    complete = partial(_complete, requests, backend, prompt, sampling, advance)
    with only_writer(path, path.with_name(f".{path.name}.lock")):
        if not (path.exists() and path.stat().st_size):
            return complete(path, fresh)
        earlier = read_record(path)
        if earlier is None:
            raise InputError(f"{path} exists without its {record_path(path).name}. {_WAY_OUT}")
        # What the back end has come to record since the file was begun.
        added = {k: v for k, v in fresh.settings.items() if k not in (*earlier.settings, _SAMPLES)}
        if added and backend.is_deterministic and not backend.needs_model:
            _refuse_other_settings(path, earlier.settings | added, fresh.settings, backend)
            if not _is_kept(path, earlier, requests):
                return _redone(path, fresh, complete)
            advance(len(requests))
            return earlier
        _refuse_other_settings(path, earlier.settings, fresh.settings, backend)
        renewed = fresh.model_dump(include={"settings", "expected_rows", "trained_targets"})
        known = {key: value for key, value in renewed.items() if value is not None}
        return complete(path, earlier.model_copy(update=known))


def samples_asked(backend: Backend, samples: int | None) -> int:
    """How many replies each target gets, by `samples` or by the back end's own options."""
    n = backend.samples_asked()
    if n is not None and samples is not None and n != samples:
        raise ConfigError(f"{samples} samples a target were asked for, and {n!r} in the options")
    count = next((each for each in (samples, n) if each is not None), 1)
    if type(count) is not int or not 1 <= count <= _MOST_SAMPLES:
        raise ConfigError(f"samples a target must be from 1 to {_MOST_SAMPLES:,}, not {count!r}")
    return count


def requests_for(examples: Sequence[Example], samples: int, seed: int) -> list[Request]:
    """A repeated target's rows are samples too. Asking for more changes no earlier one's seed."""
    repeats = Counter(example.target for example in examples)
    is_among_samples = samples > 1 or len(repeats) < len(examples)
    # Numbered in an order of their own, since a resumed run may list its targets in another.
    seen: Counter[str] = Counter()
    firsts = [0] * len(examples)
    for place in sorted(range(len(examples)), key=lambda place: examples[place].references):
        firsts[place] = seen[examples[place].target]
        seen[examples[place].target] += 1
    # Not seed + 1, which would share samples with the run under the next seed.
    offset = int(draw("samples", seed) * _SEEDS)
    return [
        Request(example, sample, (offset + sample) % _SEEDS if sample else seed, is_among_samples)
        for example, first in zip(examples, firsts, strict=True)
        for sample in range(first, samples * repeats[example.target], repeats[example.target])
    ]


def rounds(
    requests: Sequence[Request], backend: Backend, prompt: Prompt, sampling: Sampling
) -> Iterator[Iterator[tuple[Request, Reply]]]:
    """Start the back end, once if it takes `seeds` and otherwise once a seed, for its replies."""
    if not requests:
        return
    generate: Any = backend.generate
    if requests[0].is_among_samples and "seeds" in inspect.signature(generate).parameters:
        targets, seeds = [r.example.target for r in requests], [r.seed for r in requests]
        yield _checked(generate(targets, prompt, sampling, seeds=seeds), requests, backend.name)
        return
    by_seed: defaultdict[int, list[Request]] = defaultdict(list)
    for request in requests:
        by_seed[request.seed].append(request)
    for seed, group in by_seed.items():
        own = sampling if seed == sampling.seed else sampling.model_copy(update={"seed": seed})
        replies = generate([request.example.target for request in group], prompt, own)
        yield _checked(replies, group, backend.name)


def _checked(
    replies: Iterator[tuple[int, Reply]], requests: Sequence[Request], name: str
) -> Iterator[tuple[Request, Reply]]:
    """Hold a back end to one reply for each request."""
    owed = set(range(len(requests)))
    for index, reply in replies:
        if index not in owed:
            raise PluginError(f"back end {name!r} repeated or made up index {index!r}")
        if not (isinstance(reply, Reply) and isinstance(reply.completion, str)):
            raise PluginError(f"back end {name!r} must give a Reply that holds text")
        owed.remove(index)
        yield requests[index], reply
    if owed:
        target = requests[min(owed)].example.target
        raise PluginError(f"back end {name!r} gave no reply for {target}")


def _complete(
    requests: Sequence[Request],
    backend: Backend,
    prompt: Prompt,
    sampling: Sampling,
    advance: Advance,
    path: Path,
    record: RunRecord,
) -> RunRecord:
    whole = _whole_lines(path)
    waiting = _not_yet_written(path, whole, requests)
    # All the rows of a file are scored alike, so one that was begun without these stays so.
    asked = prompt.asked._asdict() if b'"sets_asked":' in whole or not whole.strip() else {}
    done = len(requests) - len(waiting)
    record.untimed_rows += done - record.rows
    record.rows = done
    advance(record.rows)
    later = rounds(waiting, backend, prompt, sampling)
    # A model that fails to load leaves no file behind.
    first = next(later, iter(()))
    write_record(path, record)
    path.touch()
    if len(whole) < path.stat().st_size:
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


def _is_kept(path: Path, earlier: RunRecord, requests: Sequence[Request]) -> bool:
    """Whether a file of an earlier version of the back end was finished, and so stays as it is."""
    waiting = _not_yet_written(path, _whole_lines(path), requests)
    if min(earlier.rows, len(requests) - len(waiting)) < earlier.expected_rows:
        return False
    cause = f"{path} was finished by an earlier version of its back end"
    if waiting:
        raise ConfigError(f"{cause}, so no sample can be added to it. {_WAY_OUT}")
    logger.warning("%s, and is left as it is. %s", cause, _WAY_OUT)
    return True


def _redone(
    path: Path, fresh: RunRecord, complete: Callable[[Path, RunRecord], RunRecord]
) -> RunRecord:
    """Replace the file once all its rows are made anew, so that it never mixes two methods."""
    logger.warning(
        "%s was begun by an earlier version of its back end, so it is redone from the start.", path
    )
    with TemporaryDirectory() as folder:
        record = complete(anew := Path(folder) / path.name, fresh)
        with atomic_write(path, binary=True) as file:
            file.write(anew.read_bytes())
    # Last, because the new record beside the old rows would let a later run append to them.
    write_record(path, record)
    return record


def _whole_lines(path: Path) -> bytes:
    """A row counts once its line has ended. A kill or a full disk may have left part of one."""
    written = path.read_bytes() if path.exists() else b""
    return written[: written.rfind(b"\n") + 1]


def _not_yet_written(path: Path, lines: bytes, requests: Sequence[Request]) -> list[Request]:
    owed: defaultdict[str, set[int]] = defaultdict(set)
    for request in requests:
        owed[request.key].add(request.sample)
    for number, line in enumerate(lines.splitlines(), start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            samples = owed[_row_key(row["target"], row["references"])]
            samples.remove(row["sample"] if "sample" in row else min(samples))
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{path}, line {number}: damaged, repeated or from another run. "
                "Delete the line to resume."
            ) from None
    return [request for request in requests if request.sample in owed[request.key]]


def _row_key(target: object, references: object) -> str:
    return json.dumps([target, references])


def _append(path: Path, row: Mapping[str, Any]) -> None:
    try:
        with path.open("ab") as file:
            file.write(json_line(row).encode())
    except OSError as error:
        cause = f"{error.strerror}. The rows so far are kept, and the same command resumes"
        raise OSError(error.errno, cause, str(path)) from error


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


def _settings(
    examples: Sequence[Example], backend: Backend, prompt: Prompt, sampling: Sampling, samples: int
) -> dict[str, Any]:
    keys = sorted(_row_key(each.target, each.references) for each in examples)
    return {
        "backend": backend.name,
        "options": backend.model_dump(mode="json"),
        **backend.identity(),
        "prompt": prompt.model_dump(),
        "sampling": sampling.model_dump(),
        **({_SAMPLES: samples} if samples > 1 else {}),
        "targets_checksum": hashlib.sha256("\n".join(keys).encode()).hexdigest(),
    }


def _refuse_other_settings(
    path: Path, earlier: Mapping[str, Any], now: Mapping[str, Any], backend: Backend
) -> None:
    free = {f"options.{name}" for name in backend.free_on_resume}
    if now.get(_SAMPLES, 1) >= earlier.get(_SAMPLES, 1):
        free.add(_SAMPLES)
    defaults = {"options": _defaults(type(backend)), "prompt": _defaults(Prompt)}
    changes = changed_settings(earlier, now, free, defaults | {"sampling": _defaults(Sampling)})
    is_other_backend = earlier.get("backend") != backend.name
    refuse_changes(path, changes[:1] if is_other_backend else changes, _WAY_OUT)


def _defaults(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_construct().model_dump(mode="json")
