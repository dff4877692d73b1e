"""Fit the baseline's constants, and print them as rlef/generation/suggesting/weights.py has them.

    python benchmarks/baseline_tuning.py DATASET

Only training splits are read: a prepared dataset's, held out by system, and MSP-LLM's, by target.
"""

import sys
from pprint import pprint

import numpy as np
from scipy.optimize import minimize

from synreason import Scorer
from synreason.chemistry.sources import AMBIENT_ELEMENTS
from synreason.rlef import read_split
from synreason.rlef.benchmarks.catalog import Chosen
from synreason.rlef.benchmarks.splits import merge
from synreason.rlef.data.releases import download_release
from synreason.rlef.data.splits import draw
from synreason.rlef.generation.suggesting.drafting import Draft
from synreason.rlef.generation.suggesting.library import Library, training_recipes
from synreason.rlef.generation.suggesting.ranking import Candidates, weighted
from synreason.rlef.generation.suggesting.weights import CHOSEN, LIKENESS

SCORER = Scorer()
TENTHS_HELD_OUT = 4
# Each element's nearest voters count in full, and a sample stands for the rest.
NEAREST, SAMPLED = 60, 20


def held_out(dataset):
    """Each held-out target with its recipes, and the library of the other nine tenths."""
    msp = merge(Chosen("msp-llm", 1, SCORER, download_release).reports(1, "train"), SCORER)[0]
    for examples, key in ((read_split(dataset, "train"), "system"), (msp, "target")):
        tenths = [int(10 * draw(getattr(each, key), 5)) for each in examples]
        for tenth in range(TENTHS_HELD_OUT):
            rest = [each for each, t in zip(examples, tenths, strict=True) if t != tenth]
            library = Library(training_recipes(rest, SCORER))
            for each in (each for each, t in zip(examples, tenths, strict=True) if t == tenth):
                recipes = [frozenset(map(SCORER.read_stored, one)) for one in each.references]
                yield library, SCORER.read_target(each.target, stored=True).formula, recipes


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
        measures = library.differences(target) | library.standing
        values, rough = np.array([*measures.values()], "f").T, weighted(measures, LIKENESS)
        used = [library.numbers.get(each, -1) for each in recipes[random.integers(len(recipes))]]
        for symbol in sorted(target.elements.keys() - AMBIENT_ELEMENTS & library.ballots.keys()):
            ballots = library.ballots[symbol]
            right = np.bincount(ballots.voter, np.isin(ballots.source, used)) > 0
            if not 0 < right.mean() < 0.97:
                continue
            order = np.argsort(-rough[ballots.recipes])
            rows, rest = list(order[:NEAREST]), order[NEAREST:]
            offset = [0.0] * len(rows)
            for part in filter(len, (rest[right[rest]], rest[~right[rest]])):
                drawn = random.choice(part, min(SAMPLED, len(part)), replace=False)
                rows += list(drawn)
                offset += [np.log(len(part) / len(drawn))] * len(drawn)
            groups.append((values[ballots.recipes[rows]], right[rows], np.array(offset)))
    return fit(list(measures), groups)


def fit_set_traits(cases, likeness):
    """So that the reported sets lead their drafts. Also gives the share that are drafted."""
    groups, drafted = [], []
    for library, target, recipes in cases:
        weights = weighted(library.differences(target) | library.standing, likeness)
        candidates = Candidates(Draft(library, target, weights))
        sets = list(map(frozenset, candidates.formulas))
        drafted.append(np.mean([recipe in sets for recipe in recipes]))
        if drafted[-1]:
            traits = candidates.traits()
            offset = weighted({name: traits.pop(name) for name in CHOSEN}, CHOSEN)
            commonest = next(recipe for recipe in recipes if recipe in sets)
            right = np.array([each == commonest for each in sets])
            groups.append((np.array([*traits.values()], float).T, right, offset))
    return fit(list(traits), groups), round(float(np.mean(drafted)), 2)


if __name__ == "__main__":
    cases = list(held_out(sys.argv[1]))
    likeness = fit_likeness(cases)
    pprint((likeness, *fit_set_traits(cases, likeness)), sort_dicts=False)
