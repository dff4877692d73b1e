"""The benchmarks by name, and their files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...errors import ConfigError
from ...files.settings import nearest
from ...notices import logger
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ..preparing.releases import Release, download_release, find_release
from .definition import Benchmark, ReportedRecipe
from .msp_llm import MSP_LLM
from .prein2025 import PREIN2025
from .splits import read_example
from .synthgpt import SYNTHGPT

BENCHMARKS = {each.name: each for each in (SYNTHGPT, MSP_LLM, PREIN2025)}

Download = Callable[[Release], Path]


class Chosen:
    """A benchmark and the folds to use. It fetches each file when that is first needed."""

    def __init__(
        self, name: str, fold: int | None, scorer: Scorer | None, download: Download
    ) -> None:
        if name not in BENCHMARKS:
            raise ConfigError(f"there is no benchmark {name!r}.{nearest(name, BENCHMARKS)}")
        self.benchmark: Benchmark = BENCHMARKS[name]
        count = self.benchmark.folds
        if fold is not None and not 1 <= fold <= count:
            folds = f"folds 1 to {count}" if count > 1 else "only one fold"
            raise ConfigError(f"{name} has {folds}, so there is no fold {fold}")
        self.folds = [fold] if fold else list(range(1, count + 1))
        self.scorer = scorer or default_scorer()
        self.files: dict[Release, Path] = {}
        self._download = download

    def locate(self, release: Release) -> Path:
        if release not in self.files:
            self.files[release] = find_release(release) or self._download(release)
        return self.files[release]

    def reports(self, fold: int, split: str) -> list[ReportedRecipe]:
        with _without_notices():
            return list(self.benchmark.reports(fold, split, self.locate, self.scorer))


@contextmanager
def _without_notices() -> Iterator[None]:
    """How the pinned files spell their targets is nothing that a user could act on."""

    def refuse(record: object) -> bool:
        return False

    logger.addFilter(refuse)
    try:
        yield
    finally:
        logger.removeFilter(refuse)


def benchmark_systems(
    name: str, scorer: Scorer | None = None, download: Download = download_release
) -> set[str]:
    """The material systems of a benchmark's test targets. `synthgpt:1` is one fold's."""
    bare, _, fold = name.rpartition(":") if name.rpartition(":")[2].isdecimal() else (name, "", "")
    chosen = Chosen(bare, int(fold) if fold else None, scorer, download)
    targets = {each.target for fold in chosen.folds for each in chosen.reports(fold, "test")}
    examples = (read_example(target, chosen.scorer) for target in sorted(targets))
    return {example.system for example in examples if example}
