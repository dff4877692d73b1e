"""The bar for every model: precursor sets from the recipes of a training split."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ...core.scorer import Scorer
from ..data.dataset import Example, read_split
from .counts import PrecursorCounts

__all__ = ["Baseline", "PrecursorCounts", "Suggestion"]


@dataclass(frozen=True)
class Suggestion:
    """A precursor set, and the chance that a paper on the target reports it."""

    precursors: tuple[str, ...]
    probability: float


class Baseline:
    """Suggests precursors from the recipes of `train`. It needs no model."""

    def __init__(self, train: Sequence[Example], scorer: Scorer | None = None) -> None:
        self._scorer = scorer or Scorer()
        self._counts = PrecursorCounts(train, self._scorer)

    @classmethod
    def from_dataset(cls, folder: str | Path, scorer: Scorer | None = None) -> Self:
        """The baseline of a prepared dataset's training split."""
        return cls(read_split(folder, "train"), scorer)

    def suggest(self, target: str, k: int = 10) -> list[Suggestion]:
        """The `k` likeliest sets, or fewer if the recipes allow no more."""
        chances = self._counts.chances(self._scorer.normalize(target), k)
        return [Suggestion(tuple(sorted(map(str, each))), p) for each, p in chances.items()]
