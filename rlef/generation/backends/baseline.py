"""The counting baseline, answering in the format that models are asked for."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

from pydantic import Field, PrivateAttr

from ....core.scorer import Scorer
from ...data.dataset import read_manifest, read_split, split_path
from ...data.releases import file_checksum
from ...prompts.prompt import Prompt, fenced_answer
from ..backend import Backend, Reply, Sampling
from ..baseline import PrecursorCounts


class BaselineBackend(Backend):
    """Combine each element's usual precursors in the training split. Needs no model."""

    name: ClassVar[str] = "baseline"
    free_on_resume: ClassVar[frozenset[str]] = frozenset({"data"})

    data: str = Field(description="a prepared dataset's folder")

    _scorer: Scorer | None = PrivateAttr(default=None)

    def reading_with(self, scorer: Scorer) -> Self:
        """Use that scorer's normalizers."""
        self._scorer = scorer
        return self

    def generate(
        self, targets: Sequence[str], prompt: Prompt, sampling: Sampling
    ) -> Iterator[tuple[int, Reply]]:
        counts = PrecursorCounts(read_split(self.data, "train", self._scorer), self._scorer)
        return enumerate(Reply(fenced_answer(counts.suggest(each, prompt.k))) for each in targets)

    def identity(self) -> dict[str, Any]:
        read_manifest(self.data)
        return {"train_checksum": file_checksum(split_path(self.data, "train"))}
