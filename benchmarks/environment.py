"""Times the tools, and searches the YBCO sheet: `python benchmarks/environment.py FOLDER DATASET`.

FOLDER holds lab/arrows_ybco_outcomes.csv. It fails if a tool's median is over 10 ms.
"""

import json
import random
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median, quantiles, stdev

from synreason import Scorer
from synreason.adapters.environment import SynthesisEnv
from synreason.rlef import Baseline, read_split
from synreason.rlef.dataset.examples import read_examples
from synreason.scoring.references import spell_experiments
from synreason.tables.reader import TableReader

BUDGET_MS = 10
YBCO = "YBa2Cu3O6.5"
GOAL = 0.8
SEEDS = 200


def time_tools(dataset):
    """Each test target once, so that no call is answered from memory."""
    env, times = SynthesisEnv(dataset), defaultdict(list)
    for example in read_split(dataset, "test", Scorer()):
        env.reset(**example.row())
        recipe = list(example.references[0])
        for tool, arguments in [
            (env.search_literature, [example.target]),
            (env.verify, [example.target, recipe]),
            (env.run_experiment, [recipe, 900]),
        ]:
            began = time.process_time()
            tool(*arguments)
            times[tool.__name__].append(1000 * (time.process_time() - began))
    for name, each in times.items():
        spread = f"median {median(each):.2f} ms, 99th percentile {quantiles(each, n=100)[-1]:.2f}"
        print(f"{name}: {spread}, {len(each):,} calls")
    return max(map(median, times.values()))


def by_feedback(firing, yields):
    """The mean yield so far with each precursor and at this temperature. Each starts at a half."""
    precursors, temperature = firing
    seen = (yields[part] for part in (*precursors, temperature))
    return fmean((0.5 + sum(each)) / (1 + len(each)) for each in seen)


def experiments_needed(env, row, firings, promise, seed):
    """Runs the most promising firing that is left, until one reaches the goal. Ties fall by lot."""
    env.reset(**row)
    left, yields = random.Random(seed).sample(firings, len(firings)), defaultdict(list)
    while True:
        left.remove(firing := max(left, key=lambda each: promise(each, yields)))
        share = json.loads(env.run_experiment(*firing))["yield"]
        if share >= GOAL:
            return len(env.experiments)
        for part in (*firing[0], firing[1]):
            yields[part].append(share)


def search_ybco(folder, dataset):
    sheet = Path(folder) / "lab/arrows_ybco_outcomes.csv"
    rows = read_examples(sheet, table=TableReader(fixed_target=YBCO))
    runs = [run for each in rows for run in each.experiments]
    row = {"target": YBCO, "references": spell_experiments(runs)}
    firings = sorted({(tuple(sorted(e.precursors)), e.conditions.temperature_c) for e in runs})
    good = sum(run.yield_fraction >= GOAL for run in runs)
    print(f"{len(firings)} recorded firings, of which {good} reach {GOAL:.0%}")

    baseline = Baseline.from_dataset(dataset)
    assessed = baseline.assess(YBCO, [precursors for precursors, _ in firings])
    likeliest = baseline.conditions(YBCO).temperature_c
    print(f"The baseline gives {sum(e.probability > 0 for e in assessed)} of them a chance", end="")
    print(f", and would fire at {likeliest} °C")
    order = {
        firing: (each.probability, -abs(firing[1] - likeliest))
        for firing, each in zip(firings, assessed, strict=True)
    }
    policies = {
        "random order": lambda firing, yields: 0,
        "baseline": lambda firing, yields: order[firing],
        "feedback": by_feedback,
    }
    env = SynthesisEnv(reward=Scorer("lab", k=100), max_turns=100)
    for name, promise in policies.items():
        needed = [experiments_needed(env, row, firings, promise, seed) for seed in range(SEEDS)]
        error = stdev(needed) / SEEDS**0.5
        spread = f"median {median(needed):g}, at most {max(needed)}"
        print(f"{name}: mean {fmean(needed):.1f} ± {error:.1f} experiments, {spread}")


def main(folder, dataset):
    slowest = time_tools(dataset)
    search_ybco(folder, dataset)
    return slowest > BUDGET_MS


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
