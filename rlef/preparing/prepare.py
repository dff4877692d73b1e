"""From files of recipes to a dataset folder."""

import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.pinned import PinnedFile, download_pinned, file_checksum, find_pinned
from ...files.settings import nearest, validate
from ...files.writing import refuse_overwriting
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ...tables.reader import TableReader
from ...tables.recipes import is_text_mined
from ..baseline.precedents import with_precedents, with_shots
from ..benchmarks.catalog import BENCHMARKS
from ..benchmarks.folds import benchmark_systems
from ..dataset.examples import Example
from ..dataset.overlap import read_targets
from ..dataset.releases import CREDIT, RELEASES
from ..dataset.splits import systems_of
from ..dataset.writing import Manifest, dataset_entries, refuse_other_files, write_dataset
from ..prompts.prompt import Prompt, load_prompt
from ..stages import Stage, unreported
from .options import PrepareOptions
from .selecting import Selection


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
    download: Callable[[PinnedFile], Path] = download_pinned,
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
    refuse_overwriting([*paths, *files], [out, *dataset_entries(Path(out))])
    sources = _describe_sources(paths)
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
    names: Sequence[str], scorer: Scorer, table: TableReader, download: Callable[[PinnedFile], Path]
) -> dict[str, str]:
    excluded: dict[str, str] = {}
    for name in names:
        if _is_benchmark(name):
            systems = benchmark_systems(name, scorer, download)
        elif Path(name).exists():
            targets = read_targets(name, "test", scorer.reader, table)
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


def _locate(source: str, download: Callable[[PinnedFile], Path]) -> Path:
    if release := RELEASES.get(source):
        return find_pinned(release) or download(release)
    if not Path(source).is_file():
        raise InputError(
            f"source {source!r} is neither a file nor a release.{nearest(source, RELEASES)}"
        )
    return Path(source)


def _describe_sources(paths: Sequence[Path]) -> list[dict[str, Any]]:
    """No folder is named, so that the same files give the same manifest on any machine."""
    sources: list[dict[str, Any]] = []
    for path in paths:
        checksum = file_checksum(path)
        if any(source["sha256"] == checksum for source in sources):
            raise InputError(f"{path} is given twice, which would double its counts")
        credit = CREDIT if is_text_mined(path) else None
        sources.append({"file": path.name, "sha256": checksum, "credit": credit, "rows": 0})
    return sources
