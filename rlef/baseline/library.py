"""The training recipes as arrays."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...chemistry.formula import Formula
from ...chemistry.sources import AMBIENT_ELEMENTS
from ...errors import InputError
from ...scoring.scorer import Scorer
from ..dataset.examples import Example
from ..dataset.splits import system_of
from .substances import ROWS, Floats, Substance, substance

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class TrainingRecipe:
    """One reference of one training example, read, with how often it was reported."""

    target: Formula
    precursors: frozenset[Formula]
    reports: int
    example: int
    reference: int


def training_recipes(train: Sequence[Example], scorer: Scorer) -> list[TrainingRecipe]:
    recipes = [
        TrainingRecipe(
            scorer.reader.stored.read_target(example.target).material,
            frozenset(map(scorer.reader.stored.read, reference)),
            max(example.counts[place], 1) if example.counts else 1,
            number,
            place,
        )
        for number, example in enumerate(train)
        for place, reference in enumerate(example.references)
        if reference
    ]
    if not recipes:
        raise InputError("the baseline needs training recipes, and no example has one")
    return recipes


@dataclass(frozen=True)
class Ballots:
    """A ballot for each source of one element in each recipe, sorted by source."""

    recipes: Indices
    # The sources, and where the ballots of each start.
    sources: list[Substance]
    starts: Indices
    # One over the number of ballots that the recipe casts.
    parts: Floats

    def shares(self, weights: Floats) -> Floats:
        """For each row of the recipes' weights, each source's share, and then a 0."""
        cast = weights.take(self.recipes, axis=1)
        shares = np.zeros((len(weights), len(self.sources) + 1))
        if self.sources:
            whole = np.maximum(cast @ self.parts, np.finfo(cast.dtype).tiny)
            shares[:, :-1] = np.add.reduceat(cast, self.starts, axis=1) / whole[:, None]
        return shares


class Library:
    """Each array runs over the recipes, and precursors go by their place in `substances`."""

    def __init__(self, recipes: Sequence[TrainingRecipe]) -> None:
        self.recipes = recipes
        self.numbers: dict[Formula, int] = {}
        used: list[list[int]] = []
        cast: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        for row, recipe in enumerate(recipes):
            used.append([])
            for precursor in sorted(recipe.precursors, key=str):
                used[row].append(number := self.numbers.setdefault(precursor, len(self.numbers)))
                for symbol in _brought(precursor, recipe.target):
                    cast[symbol].append((number, row))
        self.substances = list(map(substance, self.numbers))
        self.number_of = {each: number for number, each in enumerate(self.substances)}
        self.used = [[self.substances[number] for number in each] for each in used]
        self.sizes = np.array(list(map(len, used)))
        widest = int(self.sizes.max())
        self.members = np.array([each + [-1] * (widest - len(each)) for each in used])
        # The last entry is for the padding of `members`.
        routes = np.array([*(each.route for each in self.substances), 0])
        self.routes = np.bitwise_or.reduce(routes[self.members], axis=1)
        self.ballots = {symbol: self._ballots(cast[symbol]) for symbol in ROWS}
        # By element and precursor, the place among the element's sources, or that after the last.
        self.places = np.empty((len(ROWS), len(self.substances) + 1), int)
        for places, ballots in zip(self.places, self.ballots.values(), strict=True):
            places[:] = len(ballots.sources)
            places[[self.number_of[each] for each in ballots.sources]] = range(len(ballots.sources))

        # Whether each recipe's target has each element.
        self.holding = np.zeros((len(ROWS), len(recipes)), bool)
        for row, recipe in enumerate(recipes):
            for symbol in recipe.target.elements:
                self.holding[ROWS[symbol], row] = True
        systems = [system_of(each.target) for each in recipes]
        self._system_numbers = {name: number for number, name in enumerate(dict.fromkeys(systems))}
        self.systems = np.array([self._system_numbers[name] for name in systems])
        self.of_system: list[list[int]] = [[] for _ in self._system_numbers]
        for row, system in enumerate(self.systems.tolist()):
            self.of_system[system].append(row)
        self._systems_with: dict[tuple[bool, frozenset[str]], set[int]] = {}
        self.examples = examples = np.array([each.example for each in recipes])
        reports = np.array([each.reports for each in recipes])
        crowd = Counter(dict(zip(examples.tolist(), systems, strict=True)).values())
        self.standing = {
            "reports": np.log(reports),
            "reports_of_target": np.log(np.bincount(examples, reports)[examples]),
            # A much-studied system would otherwise outvote all the rest.
            "targets_in_system": np.log([crowd[name] for name in systems]),
        }

    def substance(self, formula: Formula) -> Substance:
        """The library's own object if it has one, since substances go by identity."""
        number = self.numbers.get(formula)
        return substance(formula) if number is None else self.substances[number]

    def own_systems(self, target: Formula) -> set[int]:
        """The host's system, and that with the dopants."""
        names = system_of(target), "-".join(sorted(target.elements))
        return {self._system_numbers[name] for name in names if name in self._system_numbers}

    def systems_with(self, symbols: Collection[str], oxygen: bool) -> set[int]:
        """Those in which a target has all these elements, and has or lacks oxygen."""
        key = oxygen, frozenset(symbols)
        if key not in self._systems_with:
            alike = self.holding[[ROWS[symbol] for symbol in symbols]].all(axis=0)
            alike &= self.holding[ROWS["O"]] == oxygen
            self._systems_with[key] = set(self.systems[alike].tolist())
        return self._systems_with[key]

    def _ballots(self, pairs: Sequence[tuple[int, int]]) -> Ballots:
        numbers, recipes = np.array(sorted(pairs), int).reshape(-1, 2).T.copy()
        sources, starts = np.unique(numbers, return_index=True)
        parts = 1 / np.bincount(recipes)[recipes].astype(np.float32)
        return Ballots(recipes, [self.substances[n] for n in sources], starts, parts)


def _brought(precursor: Formula, target: Formula) -> set[str]:
    """NiCl2 brings an oxide only its nickel. A dopant's oxide still says how the dopant is sold."""
    shared = precursor.elements.keys() & target.elements.keys() - {"O"}
    return shared or precursor.elements.keys() - AMBIENT_ELEMENTS
