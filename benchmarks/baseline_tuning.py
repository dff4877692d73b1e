"""Fit the baseline's weights, and print them for library.py and ranking.py in rlef/baseline.

    python benchmarks/baseline_tuning.py DATASET

Only training splits are read: a prepared dataset's, held out by system, and MSP-LLM's, by target.
"""

import sys
from functools import lru_cache
from pprint import pprint

import numpy as np
from scipy.optimize import minimize

from synreason import Scorer
from synreason.chemistry.sources import AMBIENT_ELEMENTS
from synreason.files.pinned import download_pinned
from synreason.rlef import read_split
from synreason.rlef.baseline.library import LIKENESS, Library, Nearness, known_recipes
from synreason.rlef.baseline.ranking import (
    CHOSEN_WEIGHTS,
    LEAST_WIDTH,
    ShortlistBatch,
    failing,
    features,
    weighted,
)
from synreason.rlef.baseline.shortlist import Shortlist
from synreason.rlef.benchmarks.folds import Chosen, merge
from synreason.rlef.dataset.splits import draw

SCORER = Scorer()
TENTHS_HELD_OUT = 4
# Each element's nearest voters count in full, and a sample stands for the rest.
NEAREST, SAMPLED = 60, 20


def held_out(dataset):
    """Each held-out target with its recipes, and the library of the other nine tenths."""
    msp = merge(Chosen("msp-llm", 1, SCORER, download_pinned).reports(1, "train"), SCORER.reader)[0]
    for examples, key in ((read_split(dataset, "train"), "system"), (msp, "target")):
        tenths = [int(10 * draw(getattr(each, key), 5)) for each in examples]
        for tenth in range(TENTHS_HELD_OUT):
            rest = [each for each, t in zip(examples, tenths, strict=True) if t != tenth]
            library = Library(known_recipes(rest, SCORER.reader))
            for each in (each for each, t in zip(examples, tenths, strict=True) if t == tenth):
                recipes = [
                    frozenset(map(SCORER.reader.stored.read, one)) for one in each.references
                ]
                yield library, SCORER.reader.stored.read_target(each.target).material, recipes


@lru_cache(maxsize=1)
def gauges(library):
    """Nearness is a weighted sum, so a weight of 1 among zeros gives one measure alone."""
    zeros = dict.fromkeys(LIKENESS, 0.0)
    return {n: Nearness(library, zeros | {n: 1.0}) for n in LIKENESS if n not in library.standing}


def measures_of(library, target):
    return {name: gauge.to(target) for name, gauge in gauges(library).items()} | library.standing


def fit(names, groups, penalty=1.0):
    """Maximise the share that a softmax gives each group's right rows: (values, right, offset)."""
    values, right, offset = (np.concatenate(part) for part in zip(*groups, strict=True))
    sizes = [len(group[1]) for group in groups]
    starts = np.cumsum([0, *sizes[:-1]])

    def loss(weights):
        scores = values @ weights.astype(values.dtype) + offset
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        whole, hit = np.add.reduceat(odds, starts), np.add.reduceat(odds * right, starts) + 1e-30
        pull = odds / np.repeat(whole, sizes) - odds * right / np.repeat(hit, sizes)
        return (
            np.log(whole / hit).sum() + penalty * weights @ weights / 2,
            pull.astype(values.dtype) @ values + penalty * weights,
        )

    found = minimize(loss, np.zeros(len(names)), jac=True, method="BFGS", options={"gtol": 0.1})
    return {name: round(float(w), 2) for name, w in zip(names, found.x, strict=True)}


def fit_likeness(cases):
    """So that the recipes which used the reported source of an element get the votes."""
    random, groups = np.random.default_rng(0), []
    for library, target, recipes in cases:
        measures = measures_of(library, target)
        values, rough = np.array([*measures.values()], "f").T, weighted(measures, LIKENESS)
        used = recipes[random.integers(len(recipes))]
        for symbol in sorted(target.elements.keys() - AMBIENT_ELEMENTS):
            ballots = library.ballots[symbol]
            voters, voter = np.unique(ballots.recipes, return_inverse=True)
            is_used = [each.formula in used for each in ballots.sources]
            right = (
                np.bincount(voter, np.repeat(is_used, np.diff([*ballots.starts, len(voter)]))) > 0
            )
            if not right.any() or right.mean() >= 0.97:
                continue
            order = np.argsort(-rough[voters])
            rows, rest = list(order[:NEAREST]), order[NEAREST:]
            offset = [0.0] * len(rows)
            for part in filter(len, (rest[right[rest]], rest[~right[rest]])):
                drawn = random.choice(part, min(SAMPLED, len(part)), replace=False)
                rows += list(drawn)
                offset += [np.log(len(part) / len(drawn))] * len(drawn)
            groups.append((values[voters[rows]], right[rows], np.array(offset)))
    return fit(list(measures), groups)


def fit_features(cases, likeness):
    """So that the reported sets lead their shortlists. Also gives the share that are on them."""
    groups, shortlisted = [], []
    for library, target, recipes in cases:
        shortlist = Shortlist(library, target, weighted(measures_of(library, target), likeness))
        batch = ShortlistBatch([shortlist], [picks := shortlist.sets(LEAST_WIDTH)])
        rows = np.flatnonzero(batch.present)
        sets = [frozenset(each.formula for each in shortlist.members(picks[row])) for row in rows]
        shortlisted.append(np.mean([recipe in sets for recipe in recipes]))
        if shortlisted[-1]:
            found = features(batch) | {"fault": failing(batch, batch.present)}
            values = {name: value[0, rows] for name, value in found.items()}
            offset = weighted({name: values.pop(name) for name in CHOSEN_WEIGHTS}, CHOSEN_WEIGHTS)
            commonest = next(recipe for recipe in recipes if recipe in sets)
            right = np.array([each == commonest for each in sets])
            groups.append((np.array([*values.values()], float).T, right, offset))
    return fit(list(values), groups), round(float(np.mean(shortlisted)), 2)


if __name__ == "__main__":
    cases = list(held_out(sys.argv[1]))
    likeness = fit_likeness(cases)
    pprint((likeness, *fit_features(cases, likeness)), sort_dicts=False)
