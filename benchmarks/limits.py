"""The costliest input we can build: completions under the caps, files and requests past them.

Usage: python benchmarks/limits.py [completions] [files] [service]. Exits with 1 if a completion
takes over 100 ms of CPU time, or a file or request over 2 s or 500 MB. Needs Linux.
"""

import gc
import json
import random
import sys
import time

import limits_files
import limits_service

from synreason import Scorer
from synreason.parsers import limits
from synreason.rewards.builtin import PRESETS

BUDGET = 0.1
MAX_SECONDS, MAX_MB = 2, 500
METALS = "Li Na K Mg Ca Sr Ba Ti V Cr Mn Fe Co Ni Cu Zn Al Ga Y La".split()
TARGET = "".join(METALS[:19]) + "O30"
REFERENCES = [[metal + "O" for metal in METALS[:19]]]
# fmt: off
RUNS = [
    "[", "]", "(", "{", "[]", "[[],", "()", '"', "'", '["a"],', '"a",', '{"a":', '{"a":[1]},',
    "x=[]\n", "`", "```", "```python\n", "```\n[\n```\n", "<think>", "</think", "<answer>",
    "</answer>", "<|", "<", ",", ";", "+", "A+", "A, ", " ", "\n", "\t", "|", "|A", "|A|B|\n",
    "|-", "|\n\n", "-", "- A\n", "->", "A->", "<-", "=", ": ", "A: ", "1. A + B\n", "1.", "1",
    "#", "#\n", "/", "*", "\\", "$", "·", "a", "a ", "a b c d ", "Fe", "H2O", " (", "(a)",
    "(abc", " (abc)", "\\text{", "é", "😀",
]
ENTRY_RUNS = [
    "(", "(s)", " ", "1", "1.", ".", "·H2O", "·1.5H2O", "O2.2Fe", "α-", "nano ", " powder",
    "(99%", "_{", "\\text{", "<sub>", "&amp;", "*", "₂", "ﷺ", "Ac", "OiPr", "iron ", " (a",
    "[abc ", "Fe2 ", "A", "^I",
]
# fmt: on


def fence(code):
    return f"```python\n{code}\n```"


def repeat(piece, length):
    return piece * (length // len(piece))


def full_sets(make_entry):
    sets = [[make_entry() for _ in range(limits.MAX_SET_SIZE)] for _ in range(10)]
    for entries in sets:
        while len("".join(entries)) > limits.MAX_SET_LENGTH:
            entries.pop()
    return fence(json.dumps(sets, ensure_ascii=False))


def completions(rng):
    """Made afresh for each preset and try, so that no cache has seen them."""
    for run in RUNS:
        yield f"{run!r} everywhere", repeat(run, limits.MAX_COMPLETION_LENGTH)
        block = fence("[" + repeat(run, limits.MAX_BLOCK_LENGTH - 10) + "]")
        yield f"{run!r} in a block", block
        tagged = "[[" + repeat(run, limits.MAX_TAGGED_LENGTH - 10)
        yield f"{run!r} in a block, then a tag", f"{block}<answer>{tagged}"
        yield f"{run!r} in a tagged block", "<answer>" + block
        yield f"{run!r} in the window", "[[" + repeat(run, limits.MAX_LOOSE_LENGTH - 10)
        yield f"{run!r} in long lines", repeat(f"- {repeat(run, 990)}\n", limits.MAX_LOOSE_LENGTH)
        yield f"{run!r} in short lines", repeat(f"- {repeat(run, 17)}\n", limits.MAX_LOOSE_LENGTH)
    for run in ENTRY_RUNS:
        for length in (20, 110, limits.MAX_FORMULA_LENGTH - 12):
            entry = repeat(run, length)
            yield f"{run!r} in entries", full_sets(lambda e=entry: f"Fe{rng.random():.6f}{e}")
            yield f"{run!r} first", full_sets(lambda e=entry: f"{e}Fe{rng.random():.6f}")
    amounts = {
        "whole": lambda: rng.randint(1, limits.MAX_AMOUNT),
        "decimal": lambda: f"{rng.uniform(0.1, 9):.4f}",
        "fraction": lambda: f"{rng.randint(1, 99)}/{rng.randint(1000, 9999)}",
    }
    shapes = {
        "plain": "{}",
        "nested": "((((((({})1.1)1.3)0.7)1.9)1/3)1/7)1.1",
        "hydrated": "**α-{}·2.5H₂O** (99%)",
    }
    reasoning = repeat("a b c d e ", limits.MAX_COMPLETION_LENGTH - 60_000) + "</think>"
    for kind, amount in amounts.items():
        for shape, form in shapes.items():
            for count in (1, 3, 18):

                def entry(amount=amount, form=form, count=count):
                    body = "".join(f"{metal}{amount()}" for metal in rng.sample(METALS[:19], count))
                    return form.format(f"{body}O{amount()}")

                yield f"{count} metals, {kind}, {shape}", reasoning + full_sets(entry)
    yield "past the length cap", "[" * (limits.MAX_COMPLETION_LENGTH + 1)
    yield "huge subscript", fence(json.dumps([["Fe" + "9" * 40_000]]))


def seconds(scorer, completion):
    start = time.process_time()
    scorer.score(completion, {"references": REFERENCES, "precedents": "BaO + TiO2: 0.1"}, TARGET)
    return time.process_time() - start


def completions_pass():
    # A full collection of this script's own megabytes would be charged to one unlucky completion.
    gc.disable()
    worst = 0.0
    for preset in PRESETS:
        scorer = Scorer(preset)
        tries = [
            [(seconds(scorer, text), name) for name, text in completions(random.Random(seed))]
            for seed in (f"{preset} 1", f"{preset} 2")
        ]
        times = sorted(map(min, zip(*tries, strict=True)), reverse=True)
        print(f"{preset}: {len(times)} completions; the slowest")
        for spent, name in times[:3]:
            print(f"  {spent * 1e3:6.1f} ms  {name}")
        worst = max(worst, times[0][0])
        gc.collect()
    gc.enable()
    return worst <= BUDGET


def cases_pass(cases):
    print(f"{'CPU s':>7} {'MB':>4}")
    passed = True
    for name, spent, peak, outcome, is_right in cases:
        is_right &= spent < MAX_SECONDS and peak < MAX_MB
        print(f"{spent:7.2f} {peak:4.0f}  {name}: {outcome}{'' if is_right else '  FAILED'}")
        passed &= is_right
    return passed


def main():
    parts = {
        "completions": completions_pass,
        "files": lambda: cases_pass(limits_files.measure()),
        "service": lambda: cases_pass(limits_service.measure()),
    }
    if not set(sys.argv[1:]) <= set(parts):
        return __doc__
    return False in [parts[name]() for name in sys.argv[1:] or parts]


if __name__ == "__main__":
    sys.exit(main())
