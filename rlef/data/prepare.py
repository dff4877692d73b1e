"""From files of recipes to a dataset folder."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field, field_validator

from ... import __version__
from ...core.bad_rows import BadRows
from ...core.batch.recipes import is_text_mined, read_recipes
from ...core.scorer import Scorer
from ...core.shortcuts import default_scorer
from ...core.table_reader import TableReader
from ...errors import InputError
from ...files.settings import nearest, validate
from ...files.versions import DATASET_VERSION
from ...files.writing import atomic_folder, json_line, refuse_overwriting, write_json, write_text
from ..prompts.prompt import Prompt, load_prompt
from .dataset import MANIFEST, Example, read_manifest, split_path
from .merging import DROP_REASONS, RecipeBook
from .releases import CREDIT, RELEASES, Release, download_release, file_checksum, find_release
from .splits import SPLITS, assign, composition_key
from .trainer_files import write_trainer_files

DROPPED = "dropped.jsonl"


class PrepareOptions(BaseModel):
    """Each source is the name of a release, or the path of a file."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    sources: tuple[str, ...] = Field(default=("solid-state",), min_length=1)
    split_by: Literal["system", "random"] = "system"
    seed: int = 0

    @field_validator("sources", mode="before")
    @classmethod
    def _as_texts(cls, sources: Any) -> Any:
        listed = sources if isinstance(sources, list | tuple) else [sources]
        return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in listed]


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


def prepare(
    out: str | Path,
    options: PrepareOptions | None = None,
    prompt: str | Path | Prompt | None = None,
    download: Callable[[Release], Path] = download_release,
    *,
    scorer: Scorer | None = None,
    table: TableReader | None = None,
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
    refuse_overwriting(paths, _entries(Path(out)))
    sources = describe_sources(paths)

    book = RecipeBook(scorer)
    dropped, skipped = [], 0
    for path, source in zip(paths, sources, strict=True):
        bad_rows = BadRows(table.skip_bad_rows)
        for recipe in read_recipes(path, table, bad_rows):
            source["rows"] += 1
            if drop := book.add(recipe):
                written = {"target": recipe.target, "precursors": recipe.precursors}
                dropped.append({"file": path.name, "row": recipe.row, **written, **asdict(drop)})
        skipped += bad_rows.count
    examples = book.examples()
    if not examples:
        first = "; row {row} of {file}: {detail}".format(**dropped[0]) if dropped else ""
        raise InputError(f"no recipe passed the filter{first}")
    splits = _split(examples, options, scorer)
    settings = options.model_dump(exclude={"sources"})
    return write_dataset(out, splits, prompt, sources, settings, dropped, skipped)


def write_dataset(
    out: str | Path,
    splits: Mapping[str, Sequence[Example]],
    prompt: Prompt,
    sources: list[dict[str, Any]],
    options: Mapping[str, Any],
    dropped: Sequence[Mapping[str, Any]] = (),
    skipped: int = 0,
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
        rows_kept=sum(sum(example.counts) for example in examples),
        total=_sizes(examples),
        splits={name: _sizes(splits.get(name, ())) for name in SPLITS},
    )
    with atomic_folder(out) as folder:
        for name in SPLITS:
            rows = splits.get(name, ())
            write_text(split_path(folder, name), "".join(json_line(asdict(row)) for row in rows))
            write_trainer_files(folder, name, rows, prompt)
        write_text(folder / DROPPED, "".join(map(json_line, dropped)))
        write_json(folder / MANIFEST, manifest)
    return manifest


def _entries(out: Path) -> list[Path]:
    splits = [split_path(out, name) for name in SPLITS]
    return [*splits, *(out / name for name in (MANIFEST, DROPPED, "verl", "trl"))]


def refuse_other_files(out: Path) -> None:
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


def _split(
    examples: Sequence[Example], options: PrepareOptions, scorer: Scorer
) -> dict[str, list[Example]]:
    read = scorer.normalize
    splits: dict[str, list[Example]] = {name: [] for name in SPLITS}
    for example in examples:
        by_system = options.split_by == "system"
        key = example.system if by_system else composition_key(read(example.target))
        splits[assign(key, options.seed)].append(example)
    return splits


def _sizes(examples: Sequence[Example]) -> Sizes:
    return {
        "recipes": sum(len(example.references) for example in examples),
        "targets": len(examples),
        "systems": len({example.system for example in examples}),
    }
