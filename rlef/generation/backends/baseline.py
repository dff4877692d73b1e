"""The baseline, answering in the format that models are asked for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

from pydantic import Field, PrivateAttr

from ....files.pinned import file_checksum
from ....scoring.scorer import Scorer
from ...baseline.suggesting import Baseline, PrecursorCounts, Suggestion
from ...dataset.examples import read_manifest, read_split, split_path
from ...prompts.prompt import Prompt, fenced_answer, fenced_recipes
from ..backend import Backend, Reply, Sampling


class BaselineBackend(Backend):
    """Combine each element's usual precursors in the training split. Needs no model."""

    name: ClassVar[str] = "baseline"
    free_on_resume: ClassVar[frozenset[str]] = frozenset({"data"})

    data: str = Field(description="a prepared dataset's folder")

    _scorer: Scorer | None = PrivateAttr(default=None)
    _is_first_method: bool = PrivateAttr(default=False)
    _given: dict[str, list[Suggestion]] = PrivateAttr(default_factory=dict)

    def reading_with(self, scorer: Scorer) -> Self:
        """Use that scorer's normalizers."""
        self._scorer = scorer
        return self

    def continuing(self, settings: Mapping[str, Any]) -> Self:
        """A file that the first release began names no method, and is finished by that one's."""
        if "method" in settings:
            return self
        earlier = self.model_copy()
        earlier._is_first_method = True
        return earlier

    def suggestions(self, target: str) -> list[Suggestion]:
        """What stands behind the reply that `generate` gave for the target, if it gave one."""
        return self._given.get(target, [])

    def generate(
        self, targets: Sequence[str], prompt: Prompt, sampling: Sampling
    ) -> Iterator[tuple[int, Reply]]:
        train = read_split(self.data, "train", self._scorer)
        answers: Iterator[str]
        if self._is_first_method:
            counts = PrecursorCounts(train, self._scorer)
            answers = (fenced_answer(counts.suggest(each, prompt.k)) for each in targets)
        else:
            answers = self._answers(Baseline(train, self._scorer), targets, prompt)
        return enumerate(map(Reply, answers))

    def identity(self) -> dict[str, Any]:
        read_manifest(self.data)
        method = {} if self._is_first_method else {"method": "ranked votes"}
        return {"train_checksum": file_checksum(split_path(self.data, "train")), **method}

    def _answers(self, baseline: Baseline, targets: Sequence[str], prompt: Prompt) -> Iterator[str]:
        self._given = {}
        for target in targets:
            if target not in self._given:
                self._given[target] = baseline.suggest(target, prompt.k)
            sets = [list(each.precursors) for each in self._given[target]]
            if prompt.asks_for_conditions or (self._scorer and self._scorer.needs_conditions):
                yield fenced_recipes([(each, baseline.conditions(target, each)) for each in sets])
            else:
                yield fenced_answer(sets)
