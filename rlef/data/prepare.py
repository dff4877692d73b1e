"""From files of recipes to a dataset folder."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ... import __version__
from ...core.scorer import Scorer
from ...errors import InputError
from ...files.settings import nearest
from ...files.versions import FORMAT_VERSION
from ...files.writing import atomic_folder, json_line, refuse_overwriting, write_json, write_text
from ..prompts.prompt import Prompt, load_prompt
from .dataset import MANIFEST, Example, read_manifest, split_path
from .merging import DROP_REASONS, RecipeBook
from .recipes import is_text_mined, read_recipes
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


def prepare(
    out: str | Path,
    options: PrepareOptions | None = None,
    prompt: Prompt | None = None,
    download: Callable[[Release], Path] = download_release,
) -> dict[str, Any]:
    """Write the dataset to `out`, whole or not at all, and return its manifest."""
    options = options or PrepareOptions()
    prompt = prompt or load_prompt()
    _refuse_to_overwrite_other_files(Path(out))
    paths = [_locate(source, download) for source in options.sources]
    refuse_overwriting(paths, _entries(Path(out)))
    sources = _describe(paths)

    book = RecipeBook()
    dropped = []
    for path, source in zip(paths, sources, strict=True):
        for recipe in read_recipes(path):
            source["rows"] += 1
            if drop := book.add(recipe):
                written = {"target": recipe.target, "precursors": recipe.precursors}
                dropped.append({"file": path.name, "row": recipe.row, **written, **asdict(drop)})
    examples = book.examples()
    if not examples:
        first = "; row {row} of {file}: {detail}".format(**dropped[0]) if dropped else ""
        raise InputError(f"no recipe passed the filter{first}")

    splits = _split(examples, options)
    reasons = Counter(row["reason"] for row in dropped)
    manifest = {
        "format_version": FORMAT_VERSION,
        "synreason_version": __version__,
        "sources": sources,
        "options": {**options.model_dump(exclude={"sources"}), "prompt": prompt.model_dump()},
        "rows_read": sum(source["rows"] for source in sources),
        "dropped": {reason: reasons[reason] for reason in DROP_REASONS},
        "rows_kept": sum(sum(example.counts) for example in examples),
        "total": _sizes(examples),
        "splits": {name: _sizes(rows) for name, rows in splits.items()},
    }
    with atomic_folder(out) as folder:
        for name, rows in splits.items():
            write_text(split_path(folder, name), "".join(json_line(asdict(row)) for row in rows))
            write_trainer_files(folder, name, rows, prompt)
        write_text(folder / DROPPED, "".join(map(json_line, dropped)))
        write_json(folder / MANIFEST, manifest)
    return manifest


def _entries(out: Path) -> list[Path]:
    splits = [split_path(out, name) for name in SPLITS]
    return [*splits, *(out / name for name in (MANIFEST, DROPPED, "verl", "trl"))]


def _refuse_to_overwrite_other_files(out: Path) -> None:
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


def _describe(paths: Sequence[Path]) -> list[dict[str, Any]]:
    """No folder is named, so that the same files give the same manifest on any machine."""
    sources: list[dict[str, Any]] = []
    for path in paths:
        checksum = file_checksum(path)
        if any(source["sha256"] == checksum for source in sources):
            raise InputError(f"{path} is given twice, which would double its counts")
        credit = CREDIT if is_text_mined(path) else None
        sources.append({"file": path.name, "sha256": checksum, "credit": credit, "rows": 0})
    return sources


def _split(examples: Sequence[Example], options: PrepareOptions) -> dict[str, list[Example]]:
    read = Scorer().normalize
    splits: dict[str, list[Example]] = {name: [] for name in SPLITS}
    for example in examples:
        by_system = options.split_by == "system"
        key = example.system if by_system else composition_key(read(example.target))
        splits[assign(key, options.seed)].append(example)
    return splits


def _sizes(examples: Sequence[Example]) -> dict[str, int]:
    return {
        "recipes": sum(len(example.references) for example in examples),
        "targets": len(examples),
        "systems": len({example.system for example in examples}),
    }
