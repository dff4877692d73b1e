"""What users should know though nothing failed. The command line prints this logger."""

import logging

logger = logging.getLogger("synreason")

_MOST_SHOWN = 10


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
