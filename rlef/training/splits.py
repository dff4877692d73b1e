"""The targets that a run learns from, is validated on, and reports on."""

from pathlib import Path
from typing import NamedTuple

from ...errors import ConfigError, InputError
from ..data.dataset import Example, read_split, sample
from .recipe import Recipe


class Splits(NamedTuple):
    train: list[Example]
    validation: list[Example]
    reported: list[Example]


def read_splits(recipe: Recipe, data: Path) -> Splits:
    scorer = recipe.scorer()
    train = read_split(data, "train", scorer)
    if len(train) < recipe.grpo.batch_size:
        raise ConfigError(
            f"grpo.batch_size is {recipe.grpo.batch_size}, and {data} has only "
            f"{len(train)} training targets. Lower it"
        )
    for example in train:
        try:
            scorer.check(example.references, example.target)
        except InputError as error:
            raise InputError(f"{data}, training target {example.target}: {error}") from error

    def held_out(split: str) -> list[Example]:
        examples = read_split(data, split, scorer)
        return sample(examples, recipe.evaluation.targets or len(examples), seed=0)

    return Splits(train, held_out("validation"), held_out(recipe.evaluation.split))
