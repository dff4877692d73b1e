"""Times `synreason verify` on GPT-4's replies: `python benchmarks/triage.py FOLDER DATASET`.

FOLDER holds synthgpt-gpt4-fold1.jsonl. It fails past 30 CPU-seconds for 10,000 sets.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

BUDGET = 30 / 10_000


def main(folder, dataset):
    replies = Path(folder) / "synthgpt-gpt4-fold1.jsonl"
    slowest = 0
    with tempfile.TemporaryDirectory() as scratch:
        outputs = ["--out", f"{scratch}/sets.jsonl", "--html", f"{scratch}/sets.html"]
        for name, options in [("checks alone", []), ("with the baseline", ["--data", dataset])]:
            began = sum(os.times()[2:4])
            command = [sys.executable, "-m", "synreason", "verify", replies, *outputs, *options]
            subprocess.run(command, stdout=subprocess.DEVNULL)
            seconds = sum(os.times()[2:4]) - began
            rows = Path(scratch, "sets.jsonl")
            sets = sum(bool(json.loads(line)["place"]) for line in rows.read_bytes().splitlines())
            rows.unlink()
            print(f"{name}: {sets:,} sets in {seconds:.1f} CPU-seconds")
            slowest = max(slowest, seconds / sets)
    return slowest > BUDGET


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
