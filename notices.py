"""What users should know though nothing failed. The command line prints this logger."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger("synreason")

_MOST_SHOWN = 10


@contextmanager
def no_notices() -> Iterator[None]:
    """For input that we made up ourselves, which a user could do nothing about."""
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


class Notices:
    """Says each thing once, and only the first few of its kind."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._said: set[str] = set()

    def say(self, message: str) -> None:
        if message in self._said or len(self._said) > _MOST_SHOWN:
            return
        self._said.add(message)
        is_last = len(self._said) > _MOST_SHOWN
        logger.warning("%s", f"Further {self._kind} are not shown." if is_last else message)
