"""The order in which examples are learnt."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def endless_batches(
    items: Sequence[Item], size: int, seed: int, length: Callable[[Item], float] | None = None
) -> Iterator[list[Item]]:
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
