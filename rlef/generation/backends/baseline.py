"""The baseline, answering in the format that models are asked for."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import Field, PrivateAttr

from ....files.pinned import file_checksum
from ....scoring.scorer import Scorer
from ...baseline.suggesting import Baseline, Suggestion
from ...dataset.examples import read_manifest, split_path
from ...prompts.prompt import Prompt, fenced_answer, fenced_recipes
from ..backend import Backend, Reply, Sampling


class BaselineBackend(Backend):
    """Combine each element's usual precursors in the training split. Needs no model."""

    name: ClassVar[str] = "baseline"
    needs_model: ClassVar[bool] = False
    is_deterministic: ClassVar[bool] = True
    free_on_resume: ClassVar[frozenset[str]] = frozenset({"data"})

    data: str = Field(description="a prepared dataset's folder")

    _scorer: Scorer | None = PrivateAttr(default=None)
    _given: dict[str, list[Suggestion]] = PrivateAttr(default_factory=dict)

    def generate(
        self, targets: Sequence[str], prompt: Prompt, sampling: Sampling
    ) -> Iterator[tuple[int, Reply]]:
        baseline = Baseline.from_dataset(self.data, self._scorer)
        # A model can learn to give conditions from the reward alone, whatever its prompt says.
        is_rewarded = bool(self._scorer and self._scorer.needs_conditions)
        gives_conditions = prompt.asked.answer_format == "conditions" or is_rewarded

        @cache
        def reply(target: str) -> Reply:
            self._given[target] = baseline.suggest(target, prompt.k)
            sets = [each.precursors for each in self._given[target]]
            if gives_conditions:
                return Reply(fenced_recipes([(s, baseline.conditions(target, s)) for s in sets]))
            return Reply(fenced_answer(sets))

        return enumerate(map(reply, targets))

    def reading_with(self, scorer: Scorer) -> Self:
        copy = self.model_copy()
        copy._scorer, copy._given = scorer, {}
        return copy

    def identity(self) -> dict[str, Any]:
        read_manifest(self.data)
        checksum = file_checksum(split_path(self.data, "train"))
        return {"train_checksum": checksum, "method": "ranked votes"}

    def suggestions(self, target: str) -> list[Suggestion]:
        return self._given.get(target, [])
