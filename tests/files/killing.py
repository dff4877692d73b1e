"""A program that kills `prepare` before each of its steps in turn.

Arguments: a table of recipes, and folders. Step N is killed in FOLDER.N, a copy of FOLDER.
"""

import os
import shutil
import signal
import sys
import tempfile
from itertools import count
from pathlib import Path

from synreason.rlef.preparing.prepare import prepare

CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir"}


def is_killed_at(step, table, folder):
    steps = count()

    def kill_in_time(event, arguments):
        is_change = event in CHANGES or (event == "open" and arguments[2] & os.O_WRONLY)
        if is_change and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    if not (child := os.fork()):
        sys.addaudithook(kill_in_time)
        prepare(folder / "data", sources=[table], precedents=False)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


if __name__ == "__main__":
    table, *folders = sys.argv[1:]
    # So that no child spends its time on imports.
    with tempfile.TemporaryDirectory() as scratch:
        prepare(scratch, sources=[table], precedents=False)
    for folder in folders:
        for step in count():
            if not is_killed_at(step, table, Path(shutil.copytree(folder, f"{folder}.{step}"))):
                break
