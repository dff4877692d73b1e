"""A dataset's training split, loaded once and searched by any number of episodes."""

import functools
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...files.source import PathLike
from ...rlef.baseline.suggesting import Baseline
from ...rlef.dataset.examples import Example, read_manifest, read_split, split_path
from ...rlef.dataset.splits import systems_of
from ...scoring.references import Reference
from ...scoring.scorer import Scorer

_loading = threading.Lock()


class SearchIndex:
    """It holds the training split alone, so it has nothing held out to show."""

    def __init__(self, train: Sequence[Example], scorer: Scorer) -> None:
        self.baseline = Baseline(train, scorer)
        self._reader = scorer.reader.stored
        self._by_system: defaultdict[str, list[str]] = defaultdict(list)
        for example in train:
            for system in systems_of(self._reader.read_target(example.target)):
                self._by_system[system].append(example.target)

    def nearest(self, query: str, count: int, own_target: str) -> list[Example]:
        """What is hidden depends on the episode's target alone, so no query can bring it back."""
        own = systems_of(self._reader.read_target(own_target))
        hidden = [target for system in own for target in self._by_system.get(system, ())]
        found = self.baseline.nearest(query, count + len(hidden))
        return [each for each in found if each.target not in hidden][:count]


def best_recipe(example: Example, with_conditions: bool) -> dict[str, Any]:
    """The firing with the best yield, or else the set that is reported most often."""

    def best_run(precursors: Sequence[str]) -> Reference:
        own = (r for r in example.experiments if r.succeeded and {*r.precursors} == {*precursors})
        reported = Reference(precursors)
        return max(own, key=lambda r: (r.yield_fraction or 0, bool(r.conditions)), default=reported)

    # As in the reward, a set without a stated yield counts as whole.
    best = max(map(best_run, example.references), key=lambda run: run.yield_fraction or 1)
    told = {"target": example.target, "precursors": best.precursors, "yield": best.yield_fraction}
    if with_conditions and (fired := best.conditions):
        told |= {"temperature_c": fired.temperature_c, "atmosphere": fired.atmosphere}
    return {key: value for key, value in told.items() if value is not None}


@dataclass(frozen=True)
class _Edition:
    folder: Path
    written_at: int
    fingerprint: str
    scorer: Scorer = field(compare=False)


def shared_literature(data: PathLike, scorer: Scorer) -> SearchIndex:
    """The same object for all who name one folder, until its training split is written again."""
    read_manifest(data)
    folder = Path(data).resolve()
    written_at = split_path(folder, "train").stat().st_mtime_ns
    with _loading:
        return _load(_Edition(folder, written_at, scorer.fingerprint, scorer))


@functools.lru_cache(maxsize=8)
def _load(edition: _Edition) -> SearchIndex:
    return SearchIndex(read_split(edition.folder, "train", edition.scorer), edition.scorer)
