"""What becomes of a row that can't be read."""

from ..errors import InputError
from .notices import Notices, logger


class BadRows:
    """Raises each row's error, or counts it and says that the row was skipped."""

    def __init__(self, skip: bool) -> None:
        self._skip = skip
        self._notices = Notices("bad rows")
        self.count = 0

    def __call__(self, error: InputError) -> None:
        if not self._skip:
            raise error
        self.count += 1
        self._notices.say(f"Skipped {error}")

    def report(self) -> None:
        if self.count:
            logger.warning("Bad rows skipped, and left out of every figure: %s.", f"{self.count:,}")
