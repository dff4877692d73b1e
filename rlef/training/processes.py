"""Trainers and engines run in processes of their own, which free the GPU when they end."""

import ctypes
import multiprocessing
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from ...errors import SynreasonError

_SET_PARENT_DEATH_SIGNAL = 1
_WAY_ON = "its messages are above. The same command resumes from the last checkpoint"


def run_process(
    name: str, command: Sequence[str], environment: Mapping[str, str] | None = None
) -> None:
    tie = _end_with_parent if sys.platform == "linux" else None
    # Standard output is kept for the results.
    status = subprocess.run(command, stdout=2, env=environment, preexec_fn=tie).returncode
    if status:
        raise SynreasonError(f"{name} stopped with status {status}; {_WAY_ON}")


def call_in_process(name: str, function: Callable[..., Any], *arguments: Any) -> None:
    tie = _end_with_parent if sys.platform == "linux" else None
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), tie) as pool:
        try:
            pool.submit(function, *arguments).result()
        except BrokenProcessPool as error:
            raise SynreasonError(f"{name} was killed or crashed; {_WAY_ON}") from error


def _end_with_parent() -> None:
    """Or a killed run's trainer would go on, holding the GPU and writing beside its successor."""
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGTERM)
