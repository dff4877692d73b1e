"""Spreads a stream of jobs over processes without reading far ahead."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ..errors import SynreasonError

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

# Set once in each worker, so that the function's caches last from job to job.
_function: Callable[[Any], Any]


def map_in_order(
    function: Callable[[_Job], _Result], jobs: Iterable[_Job], workers: int
) -> Generator[_Result, None, None]:
    """`map`, with at most two jobs a worker under way. One worker means this process."""
    if workers == 1:
        yield from map(function, jobs)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    # Spawned, since a fork would copy whatever locks the progress bar's thread holds.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (function,))
    pending: deque[Future[_Result]] = deque()
    try:
        for job in jobs:
            with _interrupts_deferred():
                pending.append(pool.submit(_run, job))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor as error:
        raise SynreasonError("a worker process died, perhaps for lack of memory") from error
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A worker started in here inherits the mask, so Ctrl-C can't catch it while it imports."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(job: object) -> Any:
    return _function(job)
