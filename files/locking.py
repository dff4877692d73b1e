"""One writer at a time, for outputs that grow over a long run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from ..errors import InputError


@contextmanager
def only_writer(output: Path, lock_file: Path) -> Iterator[None]:
    """Hold `output`, or refuse at once if another process does."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another run is writing {output}") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows deletes it on release instead.
            lock_file.unlink()
        lock.release()
