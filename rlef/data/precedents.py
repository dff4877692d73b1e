"""Each row's precedents: the baseline's likely sets, counted without the row's own system."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core.precedents import spell_precedents
from ...core.scorer import Scorer
from ..generation.baseline import Baseline
from .dataset import Example

_MOST_SETS = 30
_LEAST_CHANCE = 0.0005


def with_precedents(
    examples: Sequence[Example], train: Sequence[Example], scorer: Scorer
) -> Iterator[Example]:
    """The examples in their order. Those that have precedents keep them."""
    is_needed = any(each.precedents is None for each in examples)
    baseline = Baseline(train, scorer) if is_needed and any(e.references for e in train) else None
    for example in examples:
        if example.precedents is None:
            chances = baseline.chances(example.target, _MOST_SETS) if baseline else []
            likely = (each for each in chances if each[1] >= _LEAST_CHANCE)
            example = replace(example, precedents=spell_precedents(likely))
        yield example
