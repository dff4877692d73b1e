"""The machine that a run is on: its libraries, its GPUs, the precision that suits it, processes."""

import ctypes
import importlib.metadata
import multiprocessing
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

import psutil
from packaging.specifiers import SpecifierSet

from ...errors import SynreasonError
from ...extras import require
from .recipe import TrainingRecipe

_T = TypeVar("_T")
_SET_PARENT_DEATH_SIGNAL = 1
# The trainer's own processes need the rest.
_GPU_SHARE_OF_THE_HOST = 0.75
_WAY_ON = "its messages are above. The same command resumes from the last checkpoint"


def has_version(package: str, versions: str) -> bool:
    try:
        return SpecifierSet(versions).contains(importlib.metadata.version(package), True)
    except importlib.metadata.PackageNotFoundError:
        return False


def has_gpu(recipe: TrainingRecipe) -> bool:
    return not recipe.hardware.rehearsal and bool(require("torch", "trl").cuda.device_count())


def card_bytes() -> int | None:
    """The memory of the smallest GPU here. An integrated one, as in a DGX Spark, has the host's."""
    import torch

    shared = int(_GPU_SHARE_OF_THE_HOST * psutil.virtual_memory().available)
    cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    return min((shared if c.is_integrated else c.total_memory for c in cards), default=None)


def uses_cpu_bfloat16(recipe: TrainingRecipe) -> bool:
    """Only where the processor has instructions for it: without them it is many times slower."""
    torch = require("torch", recipe.trainer)
    is_asked = recipe.hardware.cpu_bfloat16 and not torch.cuda.device_count()
    return bool(is_asked and torch.cpu._is_avx512_bf16_supported())


@contextmanager
def in_own_precision(model: Any) -> Iterator[None]:
    """Autocast, if the weights are bfloat16.

    PEFT would copy each layer's input to float32, and autocast would copy it back: a fifth of a
    step's time on a CPU.
    """
    import torch
    from peft.helpers import disable_input_dtype_casting

    is_half = model.dtype == torch.bfloat16
    with (
        torch.autocast(model.device.type, torch.bfloat16, is_half),
        disable_input_dtype_casting(model, is_half),
    ):
        yield


def run_process(
    name: str, command: Sequence[str], environment: Mapping[str, str] | None = None
) -> None:
    """Trainers and engines run in processes of their own, which free the GPU when they end."""
    tie = _end_with_parent if sys.platform == "linux" else None
    # Standard output is kept for the results.
    status = subprocess.run(command, stdout=2, env=environment, preexec_fn=tie).returncode
    if status:
        raise SynreasonError(f"{name} stopped with status {status}; {_WAY_ON}")


def call_in_process(name: str, function: Callable[..., _T], *arguments: Any) -> _T:
    tie = _end_with_parent if sys.platform == "linux" else None
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), tie) as pool:
        try:
            return pool.submit(function, *arguments).result()
        except BrokenProcessPool as error:
            raise SynreasonError(f"{name} was killed or crashed; {_WAY_ON}") from error


def _end_with_parent() -> None:
    """Or a killed run's trainer would go on, holding the GPU and writing beside its successor."""
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGTERM)
