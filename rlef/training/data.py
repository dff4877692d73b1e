"""The targets that a run learns from, is validated on and reports on, and their order."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from ...errors import ConfigError, InputError
from ...scoring.references import states_conditions
from ..baseline.precedents import with_precedents
from ..dataset.examples import Example, read_split, sample
from .recipe import TrainingRecipe

_T = TypeVar("_T")


class Splits(NamedTuple):
    train: list[Example]
    validation: list[Example]
    reported: list[Example]


def read_splits(recipe: TrainingRecipe, data: Path) -> Splits:
    scorer = recipe.scorer()
    train = read_split(data, "train", scorer)
    if len(train) < recipe.grpo.batch_size:
        raise ConfigError(
            f"grpo.batch_size is {recipe.grpo.batch_size}, and {data} has only "
            f"{len(train)} training targets. Lower it"
        )
    sft = recipe.supervised or recipe.warm_start
    if scorer.needs_precedents or (sft and sft.lessons != "format"):
        train = list(with_precedents(train, train, scorer))
    for example in train:
        try:
            scorer.check(example.ground_truth())
        except InputError as error:
            raise InputError(f"{data}, training target {example.target}: {error}") from error
    if scorer.needs_conditions and not any(states_conditions(e.experiments) for e in train):
        raise InputError(
            f"no training recipe in {data} states a temperature or an atmosphere, and the reward "
            "scores them. Make the dataset again with `synreason data prepare`"
        )

    def held_out(split: str) -> list[Example]:
        examples = read_split(data, split, scorer)
        drawn = sample(examples, recipe.evaluation.targets or len(examples), seed=0)
        return list(with_precedents(drawn, train, scorer)) if scorer.needs_precedents else drawn

    return Splits(train, held_out("validation"), held_out(recipe.evaluation.split))


def endless_batches(
    items: Sequence[_T], size: int, seed: int, length: Callable[[_T], float] | None = None
) -> Iterator[list[_T]]:
    """Shuffled, full batches, epoch after epoch. Items of like `length` go together.

    That spares a small model about a third of its work, which would be padding.
    """
    rng = random.Random(seed)
    size = min(size, len(items))
    while True:
        epoch = rng.sample(items, len(items) - len(items) % size)
        if length:
            epoch.sort(key=length)
        batches = [epoch[start : start + size] for start in range(0, len(epoch), size)]
        rng.shuffle(batches)
        yield from batches
