"""Time and memory of `synreason score` on a large file, against a tenth of it.

    python benchmarks/million_rows.py [--rows 1000000] [--format jsonl] [--reasoning 400]

The rows are made up. Each has ten sets behind its reasoning, and a formula of its own, so that
every cache is pushed past its bound. A million JSON Lines rows take 1.1 GB of temporary disk.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from synreason.cli.output import print_table
from synreason.files.row_writing import write_rows

METALS = ("Mg", "Ca", "Sr", "Ba", "Mn", "Fe", "Co", "Ni", "Cu", "Zn", "Cd", "Pb")
ANIONS = ("O", "CO3", "(OH)2", "(NO3)2", "(NO3)2·6H2O", "C2O4", "Cl2", "(CH3COO)2")
SENTENCE = "Each metal needs a source whose anion leaves as a gas on firing. "
MEMORY_LIMIT_MB = 300


class Measurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    results: dict[str, Any]


def made_up_rows(count: int, reasoning_length: int) -> Iterator[dict[str, Any]]:
    chance = random.Random(0)
    reasoning = (SENTENCE * (reasoning_length // len(SENTENCE) + 1))[:reasoning_length]
    for number in range(count):
        metals = chance.sample(METALS, 3)
        reference, *sets = ([m + chance.choice(ANIONS) for m in metals] for _ in range(11))
        sets[0][0] = f"{metals[0]}O1.{number:07}"
        if chance.random() < 0.7:
            sets[chance.randrange(1, 10)] = reference
        answer = json.dumps(sets, ensure_ascii=False)
        yield {
            "target": "".join(metals) + "O3",
            "references": [reference],
            "completion": f"<think>{reasoning}</think>\n```python\n{answer}\n```",
        }


def measure(path: Path, workers: int) -> Measurement:
    """Memory is the resident size of the command and its workers together, ten times a second."""
    command = [sys.executable, "-m", "synreason", "score", str(path), f"--workers={workers}"]
    before, start, peak = os.times(), time.perf_counter(), 0
    with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE) as process:
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [watched, *watched.children()]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
        output, _ = process.communicate()
    if process.returncode:
        sys.exit("synreason score failed")
    seconds, after = time.perf_counter() - start, os.times()
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    return Measurement(seconds, cpu, peak / 1e6, json.loads(output))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--format", default="jsonl", choices=["jsonl", "json", "csv", "parquet"])
    parser.add_argument("--reasoning", type=int, default=400, help="characters in each row")
    options = parser.parse_args()

    plan = [(options.rows // 10, 1), (options.rows, 1), (options.rows, 2)]
    with tempfile.TemporaryDirectory() as folder:
        paths = {rows: Path(folder) / f"{rows}.{options.format}" for rows, _ in plan}
        for rows, path in paths.items():
            write_rows(path, made_up_rows(rows, options.reasoning))
        measured = [measure(paths[rows], workers) for rows, workers in plan]
    small, large, parallel = measured
    if large.results != parallel.results or large.results["n"] != options.rows:
        sys.exit("the results differ between one worker and two, or rows were lost")

    print_table(
        ["rows", "workers", "seconds", "CPU seconds", "peak MB"],
        [
            [f"{rows:,}", workers, f"{m.seconds:.1f}", f"{m.cpu_seconds:.1f}", f"{m.peak_mb:.0f}"]
            for (rows, workers), m in zip(plan, measured, strict=True)
        ],
    )
    print(
        f"\nTen times the rows: {large.seconds / small.seconds:.1f} times the time,"
        f" {large.cpu_seconds / small.cpu_seconds:.1f} times the CPU time,"
        f" {large.peak_mb / small.peak_mb:.2f} times the memory."
        f"\nTwo workers: {large.seconds / parallel.seconds:.2f} times the speed,"
        f" on {parallel.cpu_seconds / parallel.seconds:.2f} cores."
    )
    if max(each.peak_mb for each in measured) > MEMORY_LIMIT_MB:
        sys.exit(f"memory passed {MEMORY_LIMIT_MB} MB")


if __name__ == "__main__":
    main()
