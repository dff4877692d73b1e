"""Trainers run in processes of their own, which give the GPU's memory back when they end."""

import subprocess
from collections.abc import Sequence

from ...errors import SynreasonError


def run_process(name: str, command: Sequence[str]) -> None:
    # Standard output is kept for the results.
    status = subprocess.run(command, stdout=2).returncode
    if status:
        raise SynreasonError(
            f"{name} stopped with status {status}; its messages are above. "
            "The same command resumes from the last checkpoint"
        )
