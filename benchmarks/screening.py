"""How often the screens fail published recipes, and how the baseline's conditions hold up.

Usage: python benchmarks/screening.py DATASET [SPLIT]

The recipes are those of every split. The temperatures are those of SPLIT, by default `validation`.
"""

import sys
from collections import Counter
from statistics import mean, median
from unittest.mock import patch

from synreason import Scorer
from synreason.chemistry.atmosphere import needed_atmosphere
from synreason.rewards.screening import Hazards, KnownReagents
from synreason.rlef import Baseline, read_split
from synreason.rlef.baseline import suggesting

READER = Scorer().reader.stored
THRESHOLDS = (-1000, -12, -11, -10, -9, -8, -7, -6, -5)


def fired(examples):
    return [(each, run) for each in examples for run in each.experiments if run.conditions]


def screens(examples):
    recipes = [
        (READER.read_set(reference), READER.read_target(each.target).material)
        for each in examples
        for reference in each.references
    ]
    for check in (Hazards(), KnownReagents()):
        failed = sum(not check.verdict(*recipe).passed for recipe in recipes)
        print(f"{check.name} fails {failed} of {len(recipes):,}: {failed / len(recipes):.2%}")


def atmospheres(examples):
    used = {kind: Counter() for kind in ("reducing", "inert", None)}
    for each, run in fired(examples):
        if kind := run.conditions.atmosphere_kind:
            target, precursors = READER.read_target(each.target), READER.read_set(run.precursors)
            needed = needed_atmosphere(precursors, target.material, target.dopants)
            used[needed and needed.kind][kind] += 1
    for kind, counts in used.items():
        print(f"needs {kind}: papers used {dict(counts.most_common())}")


def temperatures(train, examples):
    """The error on the targets that each threshold adds, beside that of the best constant."""
    baseline = Baseline(train)
    constant = median(t for _, run in fired(train) if (t := run.conditions.temperature_c))
    reported = {}
    for each, run in fired(examples):
        if run.conditions.temperature_c:
            reported.setdefault(each.target, []).append(run.conditions.temperature_c)
    left = set(reported)
    for least in sorted(THRESHOLDS, reverse=True):
        with patch.object(suggesting, "LEAST_NEARNESS", least):
            guesses = {t: g for t in left if (g := baseline.conditions(t).temperature_c)}
        left -= guesses.keys()
        if guesses:
            ours = mean(abs(guess - median(reported[t])) for t, guess in guesses.items())
            theirs = mean(abs(constant - median(reported[t])) for t in guesses)
            print(f"down to {least}: {len(guesses)} more, {ours:.0f} °C off, constant {theirs:.0f}")
    without = sum(baseline.conditions(each.target).temperature_c is None for each in examples)
    print(f"no temperature for {without} of {len(examples):,}: {without / len(examples):.1%}")


if __name__ == "__main__":
    splits = {name: read_split(sys.argv[1], name) for name in ("train", "validation", "test")}
    everything = [each for split in splits.values() for each in split]
    screens(everything)
    atmospheres(everything)
    temperatures(splits["train"], splits[sys.argv[2] if sys.argv[2:] else "validation"])
