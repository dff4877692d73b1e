"""A prompt that first shows the training recipes nearest to the target."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import PrivateAttr

from ...errors import ConfigError
from ...files.settings import validate
from ...scoring.scorer import Scorer
from ..baseline.suggesting import Baseline
from ..dataset.examples import Example
from .dopants import dopants_in_words
from .prompt import Prompt

MAX_SHOTS = 100
_HEADING = "Precursors reported for related materials:"


class FewShotPrompt(Prompt):
    shots: int
    # Of the recipes that the shots are taken from, so that a record notices others.
    shots_checksum: str

    _recipes: Baseline = PrivateAttr()

    def messages(self, target: str) -> list[dict[str, str]]:
        """The target's own system is never shown: its recipes would give the answer away."""
        *earlier, last = super().messages(target)
        lines = [
            f"{_label(each.target)}: {json.dumps(each.references[0], ensure_ascii=False)}"
            for each in self._recipes.nearest(target, self.shots, own_system=False)
        ]
        if lines:
            last["content"] = "\n".join([_HEADING, *lines, "", last["content"]])
        return [*earlier, last]


def _label(target: str) -> str:
    dopants = dopants_in_words(target)
    return f"{target} (doped with {dopants})" if dopants else target


def with_shots(prompt: Prompt, shots: int, train: Sequence[Example], scorer: Scorer) -> Prompt:
    if type(shots) is not int or not 0 <= shots <= MAX_SHOTS:
        raise ConfigError(f"shots must be from 0 to {MAX_SHOTS}, not {shots!r}")
    if not shots:
        return prompt
    if not train:
        raise ConfigError("shots are training recipes, and the training split is empty")
    recipes = json.dumps([(each.target, each.references, each.counts) for each in train])
    checksum = hashlib.sha256(recipes.encode()).hexdigest()
    shown = FewShotPrompt(**prompt.model_dump(), shots=shots, shots_checksum=checksum)
    shown._recipes = Baseline(train, scorer)
    return shown


def stored_prompt(stored: Mapping[str, Any]) -> tuple[Prompt, int]:
    """The plain prompt in a manifest or a run's record, and its number of shots."""
    plain = {key: value for key, value in stored.items() if key in Prompt.model_fields}
    return validate(Prompt, plain, "the stored prompt"), stored.get("shots", 0)
