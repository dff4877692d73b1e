"""Our speed beside what users write instead, as ratios within one run.

Usage: python benchmarks/speed.py DATA_DIR DATASET

Each answer holds ten real sets (GPT-4's five for a target, and five for the next) behind 4 KB of
reasoning. No scorer sees an answer twice, though it may have seen its formulas.
"""

import ast
import gc
import json
import random
import re
import sys
import time
import warnings
from pathlib import Path

from pymatgen.core import Composition

import synreason
from synreason.rlef.baseline.precedents import with_precedents
from synreason.rlef.dataset.examples import bare_example, read_split
from synreason.scoring import shortcuts

ROUNDS = 5
WORDS = "the oxide or carbonate reacts at high temperature, so we could try a nitrate first".split()
FENCE = re.compile(r"```python(.*?)```", re.DOTALL)


def make_work(rows, round_number):
    rng = random.Random(round_number)
    work = []
    for row, other in zip(rows, rows[1:] + rows[:1], strict=True):
        sets = [rng.sample(s, len(s)) for s in (row["predictions"] + other["predictions"])[:10]]
        rng.shuffle(sets)
        reasoning = " ".join(rng.choices(WORDS, k=800))[:4096]
        lines = ",\n".join(f"    {json.dumps(entries, ensure_ascii=False)}" for entries in sets)
        completion = f"<think>\n{reasoning}\n</think>\n\n```python\n[\n{lines}\n]\n```"
        work.append((completion, row["references"], row["target"]))
    return work


def precedents_of(rows, dataset):
    """What `data prepare` would write for each target."""
    scorer = synreason.Scorer()
    examples = [bare_example(row["target"], scorer.reader) for row in rows]
    counted = with_precedents(examples, read_split(dataset, "train"), scorer)
    return {row["target"]: each.precedents for row, each in zip(rows, counted, strict=True)}


def by_hand(completion, references, key):
    sets = ast.literal_eval(FENCE.findall(completion)[-1].strip())
    wanted = [key(reference) for reference in references]
    return next((1 / rank for rank, s in enumerate(sets, 1) if key(s) in wanted), 0.0)


def reduced(entries):
    try:
        return {Composition(entry).reduced_formula for entry in entries}
    except ValueError:
        return None


def clear_caches():
    for name, module in list(sys.modules.items()):
        if name.startswith(("synreason.", "pymatgen.core.composition")) and module is not shortcuts:
            for value in vars(module).values():
                if hasattr(value, "cache_clear"):
                    value.cache_clear()


def seconds_each(function, work):
    gc.collect()
    start = time.process_time()
    for item in work:
        function(*item)
    return (time.process_time() - start) / len(work)


def uncached_formulas(rows, column):
    """Seconds for us and for `Composition` to read a formula that neither has seen."""
    if column == "target":
        texts = {row["target"] for row in rows}
    else:
        texts = {entry for row in rows for entries in row[column] for entry in entries}
    work = [(text,) for text in sorted(texts) if is_readable(text) and reduced([text])]
    clear_caches()
    return seconds_each(synreason.Scorer().normalize, work), seconds_each(Composition, work)


def is_readable(text):
    try:
        return bool(synreason.normalize(text))
    except synreason.FormulaError:
        return False


def main(data_dir, dataset):
    warnings.simplefilter("ignore")
    lines = (Path(data_dir) / "synthgpt-gpt4-fold1.jsonl").read_text("utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if is_readable(row["target"])]
    precedents = precedents_of(rows, dataset)
    forgetful = synreason.Scorer("precedent")

    def first_sight(completion, references, target):
        forgetful._precedents._known.clear()
        row = {"references": references, "precedents": precedents[target]}
        return forgetful.score(completion, row, target)

    contenders = {
        "string sets": lambda c, r, t: by_hand(c, r, set),
        "pymatgen": lambda c, r, t: by_hand(c, r, reduced),
        "paper": lambda c, r, t: synreason.score(c, r, t, "paper"),
        "lenient": lambda c, r, t: synreason.score(c, r, t, "lenient"),
        "constrained": lambda c, r, t: synreason.score(c, r, t, "constrained"),
        "shaped": lambda c, r, t: synreason.score(c, r, t, "shaped"),
        "precedent": lambda c, r, t: synreason.score(
            c, {"references": r, "precedents": precedents[t]}, t, "precedent"
        ),
        "…, a new row": first_sight,
    }
    times = {name: [] for name in contenders}
    for round_number in range(ROUNDS):
        work = make_work(rows, round_number)
        for name, function in contenders.items():
            times[name].append(seconds_each(function, work))
    median = {name: sorted(values)[ROUNDS // 2] for name, values in times.items()}
    print(f"{len(rows):,} answers a round, median of {ROUNDS} rounds")
    print(f"{'':14}{'µs each':>9}{'× string sets':>15}{'× pymatgen':>12}   (speed)")
    for name, seconds in median.items():
        strings, pymatgen = median["string sets"] / seconds, median["pymatgen"] / seconds
        print(f"{name:14}{seconds * 1e6:9.0f}{strings:15.2f}{pymatgen:12.2f}")
    for column in ("predictions", "target"):
        rounds = [uncached_formulas(rows, column) for _ in range(ROUNDS)]
        ours, theirs = (sorted(side)[ROUNDS // 2] for side in zip(*rounds, strict=True))
        print(
            f"uncached formula ({column}): {ours * 1e6:.1f} µs, "
            f"Composition {theirs * 1e6:.1f} µs, {theirs / ours:.2f} times its speed"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
