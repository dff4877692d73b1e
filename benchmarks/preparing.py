"""The CPU time of `synreason data prepare`, beside that at ten times the size.

    python benchmarks/preparing.py [OTHER_CHECKOUT]

The larger source holds copies of the solid-state release, each with like elements swapped, so
its targets are new. Another checkout, such as an earlier release's, prepares the usual size.
"""

import json
import lzma
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import synreason
from synreason.files.pinned import download_pinned, find_pinned
from synreason.rlef.dataset.releases import RELEASES

# Some swapped targets coincide, so ten copies would fall short of ten times the targets.
COPIES = 11
ALIKE = ("Na K Rb Cs", "Ca Sr Ba", "Y La Nd Sm Eu Gd Dy Ho Er Tm Yb Lu", "Ti Zr Hf", "Nb Ta")
ALIKE += ("Mo W", "Al Ga In", "Si Ge", "Mg Zn")


def swapped(text, swaps):
    return re.sub("[A-Z][a-z]*", lambda symbol: swaps.get(symbol[0], symbol[0]), text)


def nudged(target, copy):
    """With a few thousandths more of its last element, in case no swap changed it."""
    host, colon, dopants = target.partition(":")
    digits = "" if re.search(r"\.\d+$", host) else "." if host[-1:].isdigit() else "1."
    return f"{host}{digits}0{copy:02}1{colon}{dopants}"


def write_larger(release, path):
    with lzma.open(release) as file:
        reactions = json.load(file)["reactions"]
    chance = random.Random(0)
    with lzma.open(path, "wt", preset=0) as file:
        file.writelines(json.dumps(each) + "\n" for each in reactions)
        for copy in range(1, COPIES):
            swaps = {}
            for group in map(str.split, ALIKE):
                swaps |= zip(group, chance.sample(group, len(group)), strict=True)
            for reaction in reactions:
                target, *precursors = (
                    each | {"material_string": swapped(each["material_string"], swaps)}
                    for each in (reaction["target"], *reaction["precursors"])
                )
                target["additives"] = [swapped(each, swaps) for each in target["additives"]]
                if re.fullmatch(r"[^:]*[A-Z][a-z]?[\d.]*(:.*)?", target["material_string"]):
                    target["material_string"] = nudged(target["material_string"], copy)
                file.write(json.dumps(reaction | {"target": target, "precursors": precursors}))
                file.write("\n")


def prepare(checkout, source, folder):
    """The CPU seconds of one run, and the dataset's sizes."""
    place = Path(tempfile.mkdtemp(dir=folder))
    (place / "synreason").symlink_to(Path(checkout).resolve())
    command = [sys.executable, "-m", "synreason", "data", "prepare", "--json"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(
        [*command, "--source", source, "--out", "data"],
        cwd=place,
        env=os.environ | {"PYTHONPATH": str(place), "OMP_NUM_THREADS": "1"},
        capture_output=True,
        check=True,
    )
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return seconds, json.loads(done.stdout)["total"]


def report(name, seconds, sizes, ratio=""):
    counts = f"{sizes['targets']:9,} targets{sizes['recipes']:9,} recipes"
    print(f"{name:16}{seconds:7.1f} s{counts}{ratio}", flush=True)


def main(others):
    ours = Path(synreason.__file__).parent
    release = find_pinned(RELEASES["solid-state"]) or download_pinned(RELEASES["solid-state"])
    release = release.resolve()
    with tempfile.TemporaryDirectory() as folder:
        usual, sizes = prepare(ours, release, folder)
        report("this checkout", usual, sizes)
        for other in others:
            seconds, sizes = prepare(other, release, folder)
            report("the other", seconds, sizes, f"   this takes {usual / seconds:.2f} of that")
        write_larger(release, larger := Path(folder) / "larger.jsonl.xz")
        seconds, sizes = prepare(ours, larger, folder)
        report("ten times", seconds, sizes, f"   {seconds / usual:.1f} times as long")


if __name__ == "__main__":
    main(sys.argv[1:])
