"""The hidden `.part` files and folders in which output waits until it is whole.

A writer holds a lock on its draft, which the system drops however the writer ends. So a draft
that can be locked is one that a killed run left.
"""

import glob
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def held(draft: Path, create: Callable[[Path], object]) -> Iterator[None]:
    """Create the draft and hold it. Whatever is left of it is removed at the end."""
    with ExitStack() as stack:
        stack.callback(_remove, draft)
        # Another writer may clear it in the moment before it is locked.
        while not draft.exists():
            create(draft)
            stack.enter_context(in_turn(draft))
        yield


@contextmanager
def in_turn(path: Path) -> Iterator[None]:
    """Hold `path` once no other writer does."""
    with ExitStack() as stack:
        with suppress(OSError):  # a file system without locks, where no draft is cleared either
            stack.enter_context(_locked(path, wait=True))
        yield


def draft_name(folder: Path, name: str) -> Path:
    return folder / f".{name[:50]}.{os.urandom(4).hex()}.part"


def clear_abandoned(folder: Path, name: str) -> None:
    """Remove the drafts of `name` that have no living writer."""
    with suppress(OSError):
        for draft in list(folder.glob(f".{glob.escape(name[:50])}.{'[0-9a-f]' * 8}.part")):
            with suppress(OSError), _locked(draft, wait=False):
                _remove(draft)


@contextmanager
def _locked(path: Path, *, wait: bool) -> Iterator[None]:
    if sys.platform == "win32":
        raise OSError("Windows can't rename what is locked")
    import fcntl

    # NFS locks only what is open for writing.
    mode = os.O_RDONLY if path.is_dir() else os.O_WRONLY
    descriptor = os.open(path, mode | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)
