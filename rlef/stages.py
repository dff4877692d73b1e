"""How a run tells its caller what it is doing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[int], None]
Stage = Callable[[str, int | None], AbstractContextManager[Advance]]
"""Called with a stage's name and size. The size is None if the stage shows its own progress."""


@contextmanager
def unreported(name: str, total: int | None) -> Iterator[Advance]:
    yield lambda _: None
