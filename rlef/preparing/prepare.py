"""From files of recipes to a dataset folder."""

import gc
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict

from ... import __version__
from ...errors import InputError
from ...files.pinned import file_checksum
from ...files.settings import nearest, validate
from ...files.versions import DATASET_VERSION
from ...files.writing import (
    atomic_folder,
    json_line,
    refuse_overwriting,
    unfinished,
    write_json,
    write_text,
)
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ...tables.reader import TableReader
from ...tables.recipes import is_text_mined
from ..baseline.precedents import with_precedents
from ..benchmarks.catalog import BENCHMARKS, benchmark_systems
from ..dataset.examples import MANIFEST, Example, read_manifest, split_path
from ..dataset.overlap import read_targets
from ..dataset.splits import SPLITS, systems_of
from ..dataset.trainer_files import further_columns, write_trainer_files
from ..prompts.few_shot import with_shots
from ..prompts.prompt import Prompt, load_prompt
from ..stages import Stage, unreported
from .merging import DROP_REASONS
from .options import PrepareOptions
from .releases import CREDIT, RELEASES, Release, download_release, find_release
from .selecting import Selection

DROPPED = "dropped.jsonl"


class Sizes(TypedDict):
    recipes: int
    targets: int
    systems: int


class Manifest(TypedDict):
    """The contents of manifest.json."""

    format_version: int
    synreason_version: str
    sources: list[dict[str, Any]]
    options: dict[str, Any]
    rows_read: int
    # Bad rows, which are not among those read.
    rows_skipped: int
    dropped: dict[str, int]
    rows_kept: int
    total: Sizes
    splits: dict[str, Sizes]


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """All rows are kept to the end, and the collector would look them over again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_garbage_collection()
def prepare(
    out: str | Path,
    options: PrepareOptions | None = None,
    prompt: str | Path | Prompt | None = None,
    download: Callable[[Release], Path] = download_release,
    *,
    scorer: Scorer | None = None,
    table: TableReader | None = None,
    stage: Stage = unreported,
    **changes: Any,
) -> Manifest:
    """Write the dataset to `out`, whole or not at all, and return its manifest.

    `changes` are keys of `PrepareOptions`, such as `sources=["lab.csv"]`.
    """
    options = validate(PrepareOptions, dict(options or {}) | changes, "prepare")
    prompt = load_prompt(prompt or "paper")
    scorer, table = scorer or default_scorer(), table or TableReader()
    refuse_other_files(Path(out))
    paths = [_locate(source, download) for source in options.sources]
    files = [name for name in options.exclude if not _is_benchmark(name)]
    refuse_overwriting([*paths, *files], [out, *_entries(Path(out))])
    sources = describe_sources(paths)
    excluded = _excluded_systems(options.exclude, scorer, table, download)

    selection = Selection(paths, options, excluded, scorer, table)
    for place, rows in selection.rows_by_source().items():
        sources[place]["rows"] = rows
    settings: dict[str, Any] = {"split_by": None, "seed": options.seed}
    settings |= (
        options.model_dump(exclude={"sources", "shots"}, exclude_defaults=True) | selection.settings
    )
    if options.exclude:
        settings["exclude"] = [Path(each).name for each in options.exclude]
    dropped, splits = selection.dropped, selection.splits
    prompt = with_shots(prompt, options.shots, splits["train"], scorer)
    # With one material system there is no other to count.
    if options.precedents and len({each.system for rows in splits.values() for each in rows}) > 1:
        splits = _with_precedents(splits, scorer, stage)
    kept = sum(source["rows"] for source in sources) - len(dropped)
    return write_dataset(out, splits, prompt, sources, settings, dropped, selection.skipped, kept)


def _with_precedents(
    splits: Mapping[str, Sequence[Example]], scorer: Scorer, stage: Stage
) -> dict[str, list[Example]]:
    examples = [example for rows in splits.values() for example in rows]
    done = []
    with stage("Counting precedents", len(examples)) as advance:
        for example in with_precedents(examples, splits["train"], scorer):
            done.append(example)
            advance(1)
    rest = iter(done)
    return {name: list(islice(rest, len(rows))) for name, rows in splits.items()}


def _excluded_systems(
    names: Sequence[str], scorer: Scorer, table: TableReader, download: Callable[[Release], Path]
) -> dict[str, str]:
    excluded: dict[str, str] = {}
    for name in names:
        if _is_benchmark(name):
            systems = benchmark_systems(name, scorer, download)
        elif Path(name).exists():
            targets = read_targets(name, "test", scorer, table)
            systems = {system for each in targets for system in systems_of(each)}
        else:
            hint = nearest(name, BENCHMARKS)
            raise InputError(f"{name!r}, to exclude, is neither a file nor a benchmark.{hint}")
        if not systems:
            raise InputError(f"{name} has no test target whose system could be excluded")
        excluded = dict.fromkeys(systems, Path(name).name) | excluded
    return excluded


def _is_benchmark(name: str) -> bool:
    return name.partition(":")[0] in BENCHMARKS


def write_dataset(
    out: str | Path,
    splits: Mapping[str, Sequence[Example]],
    prompt: Prompt,
    sources: list[dict[str, Any]],
    options: Mapping[str, Any],
    dropped: Sequence[Mapping[str, Any]] = (),
    skipped: int = 0,
    kept: int | None = None,
) -> Manifest:
    """Write examples that are already split. A split that is not given is empty."""
    refuse_other_files(Path(out))
    examples = [example for rows in splits.values() for example in rows]
    reasons = Counter(row["reason"] for row in dropped)
    manifest = Manifest(
        format_version=DATASET_VERSION,
        synreason_version=__version__,
        sources=sources,
        options={**options, "prompt": prompt.model_dump()},
        rows_read=sum(source["rows"] for source in sources),
        rows_skipped=skipped,
        dropped={reason: reasons[reason] for reason in (*DROP_REASONS, *reasons)},
        rows_kept=sum(sum(example.counts) for example in examples) if kept is None else kept,
        total=_sizes(examples),
        splits={name: _sizes(splits.get(name, ())) for name in SPLITS},
    )
    asked = prompt.asked()
    with atomic_folder(out, MANIFEST) as folder:
        for name in SPLITS:
            rows = splits.get(name, ())
            lines = (json_line(row.row() | asked) for row in rows)
            write_text(split_path(folder, name), "".join(lines))
            write_trainer_files(folder, name, rows, prompt, further_columns(examples))
        write_text(folder / DROPPED, "".join(map(json_line, dropped)))
        write_json(folder / MANIFEST, manifest)
    return manifest


def _entries(out: Path) -> list[Path]:
    splits = [split_path(out, name) for name in SPLITS]
    return [*splits, *(out / name for name in (MANIFEST, DROPPED, "verl", "trl"))]


def refuse_other_files(out: Path) -> None:
    if unfinished(out / MANIFEST).is_file():
        return
    if (out / MANIFEST).is_file() and "splits" in read_manifest(out):
        return
    for path in _entries(out):
        if path.exists():
            raise InputError(
                f"{path} would be replaced, and is no part of a prepared dataset. "
                "Choose another folder."
            )


def _locate(source: str, download: Callable[[Release], Path]) -> Path:
    if release := RELEASES.get(source):
        return find_release(release) or download(release)
    if not Path(source).is_file():
        raise InputError(
            f"source {source!r} is neither a file nor a release.{nearest(source, RELEASES)}"
        )
    return Path(source)


def describe_sources(paths: Sequence[Path]) -> list[dict[str, Any]]:
    """No folder is named, so that the same files give the same manifest on any machine."""
    sources: list[dict[str, Any]] = []
    for path in paths:
        checksum = file_checksum(path)
        if any(source["sha256"] == checksum for source in sources):
            raise InputError(f"{path} is given twice, which would double its counts")
        credit = CREDIT if is_text_mined(path) else None
        sources.append({"file": path.name, "sha256": checksum, "credit": credit, "rows": 0})
    return sources


def _sizes(examples: Sequence[Example]) -> Sizes:
    return {
        "recipes": sum(len(example.references) for example in examples),
        "targets": len(examples),
        "systems": len({example.system for example in examples}),
    }
