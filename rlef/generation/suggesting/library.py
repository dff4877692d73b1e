"""The training recipes as arrays, and how like a target each one is."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....chemistry.elements import NAMES
from ....chemistry.formula import Formula
from ....chemistry.sources import AMBIENT_ELEMENTS
from ....core.scorer import Scorer
from ....errors import InputError
from ...data.dataset import Example
from ...data.splits import system_of
from .substances import substance

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

_ROWS = {symbol: row for row, symbol in enumerate(NAMES)}
# Elements that stand in for each other. Those of no group make one more.
_CATION_GROUPS = (
    *("Li", "Na K Rb Cs", "Ca Sr Ba", "Sc Y La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu"),
    *("Ti Zr Hf Sn", "Nb Ta", "V Mo W Re", "Cr Mn Fe Co Ni", "Cu Ag", "Be Mg Zn Cd"),
    *("Ru Rh Pd Os Ir Pt Au", "Al Ga In", "B Si Ge", "Hg Tl Pb Bi", "Sb"),
)
_ANION_GROUPS = {
    "chalcogen": "S Se Te",
    "halogen": "F Cl Br I",
    "nitrogen": "N",
    "phosphorus": "P As",
    "carbon": "C H",
}
_GROUPS = np.array(
    [[s in group.split() for s in NAMES] for group in (*_ANION_GROUPS.values(), *_CATION_GROUPS)]
)
_GROUPS = np.vstack([_GROUPS, ~_GROUPS.any(axis=0)]).astype(float)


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
            scorer.read_target(example.target, stored=True).material,
            frozenset(map(scorer.read_stored, reference)),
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
    """The recipes that bring an element, and in pairs, each one's place there and its source."""

    recipes: Indices
    voter: Indices
    source: Indices


class Library:
    """Each array runs over the recipes, and precursors go by their place in `precursors`."""

    def __init__(self, recipes: Sequence[TrainingRecipe]) -> None:
        self.recipes = recipes
        self.numbers: dict[Formula, int] = {}
        self.members = np.full((len(recipes), max(len(r.precursors) for r in recipes)), -1)
        cast: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        for row, recipe in enumerate(recipes):
            for place, precursor in enumerate(sorted(recipe.precursors, key=str)):
                number = self.numbers.setdefault(precursor, len(self.numbers))
                self.members[row, place] = number
                for symbol in _brought(precursor, recipe.target):
                    cast[symbol].append((row, number))
        self.precursors = list(self.numbers)
        # The last entry is for the padding of `members`.
        routes = np.array([*(substance(each).route for each in self.precursors), 0])
        self.routes = np.bitwise_or.reduce(routes[self.members], axis=1)
        self.ballots = {symbol: _ballots(pairs) for symbol, pairs in cast.items()}

        shares, oxygen, atoms = zip(*(_profile(each.target) for each in recipes), strict=True)
        self._shares = np.array(shares).T.copy()
        self._group_shares = _GROUPS @ self._shares
        self._sizes = (self._shares > 0).sum(axis=0)
        self.oxygen = np.array(oxygen)
        self._oxygen_ratio = self.oxygen / np.array(atoms)

        systems = [system_of(each.target) for each in recipes]
        self._system_numbers = {name: number for number, name in enumerate(dict.fromkeys(systems))}
        self.systems = np.array([self._system_numbers[name] for name in systems])
        self.examples = examples = np.array([each.example for each in recipes])
        reports = np.array([each.reports for each in recipes])
        crowd = Counter(dict(zip(examples.tolist(), systems, strict=True)).values())
        self.standing = {
            "reports": np.log(reports),
            "reports_of_target": np.log(np.bincount(examples, reports)[examples]),
            # A much-studied system would otherwise outvote all the rest.
            "targets_in_system": np.log([crowd[name] for name in systems]),
        }

    def in_system(self, target: Formula) -> NDArray[np.bool_]:
        """Whether each recipe is of the host's system, or of that with the dopants."""
        names = system_of(target), "-".join(sorted(target.elements))
        own, with_dopants = (self._system_numbers.get(name, -1) for name in names)
        return np.asarray((self.systems == own) | (self.systems == with_dopants))

    def votes(self, symbol: str, likeness: Floats) -> Floats:
        """For each precursor, the share of weight that used it among recipes with the element."""
        if (ballots := self.ballots.get(symbol)) is not None:
            log_weights = likeness[ballots.recipes]
            if np.isfinite(best := log_weights.max()):
                weights = np.exp(log_weights - best)
                used = np.bincount(ballots.source, weights[ballots.voter], len(self.precursors))
                return np.asarray(used / weights.sum())
        return np.zeros(len(self.precursors))

    def holding(self, symbol: str) -> NDArray[np.bool_]:
        """Whether each recipe's target has the element."""
        return np.asarray((self.oxygen if symbol == "O" else self._shares[_ROWS[symbol]]) > 0)

    def differences(self, target: Formula) -> dict[str, Floats]:
        """The ways in which each recipe's target differs from `target`."""
        shares, oxygen, atoms = _profile(target)
        own = np.flatnonzero(shares)
        theirs, wanted = self._shares[own], shares[own, None]
        shared = (theirs > 0).sum(axis=0)
        apart = np.maximum(1 - np.minimum(theirs, wanted).sum(axis=0), 0)
        groups = _GROUPS @ shares
        held = np.flatnonzero(groups)
        in_groups = np.minimum(self._group_shares[held], groups[held, None]).sum(axis=0)
        return {
            "lacking_elements": len(own) - shared,
            "further_elements": self._sizes - shared,
            "proportions": apart,
            "fine_proportions": np.log1p(50 * apart),
            "other_amounts": (np.abs(theirs - wanted) > 1e-9).sum(axis=0) / max(len(own), 1),
            "group_proportions": 1 - in_groups,
            "oxygen": (self.oxygen > 0) != (oxygen > 0),
            "oxygen_ratio": np.minimum(np.abs(self._oxygen_ratio - oxygen / atoms), 1),
            "oxygen_count": np.abs(self.oxygen - oxygen) > 1e-9,
            **{
                name: (self._group_shares[row] > 0) != (groups[row] > 0)
                for row, name in enumerate(_ANION_GROUPS)
            },
        }


def _profile(target: Formula) -> tuple[Floats, float, float]:
    """Each element's share of the atoms that aren't oxygen, the oxygen, and those atoms."""
    amounts = np.zeros(len(_ROWS))
    for symbol, amount in target.elements.items():
        amounts[_ROWS[symbol]] = 0 if symbol == "O" else amount
    atoms = float(amounts.sum()) or 1.0
    return amounts / atoms, float(target.elements.get("O", 0)), atoms


def _brought(precursor: Formula, target: Formula) -> set[str]:
    """NiCl2 brings an oxide only its nickel. A dopant's oxide still says how the dopant is sold."""
    shared = precursor.elements.keys() & target.elements.keys() - {"O"}
    return shared or precursor.elements.keys() - AMBIENT_ELEMENTS


def _ballots(pairs: Sequence[tuple[int, int]]) -> Ballots:
    rows, source = np.array(pairs).T
    recipes, voter = np.unique(rows, return_inverse=True)
    return Ballots(recipes, voter, source)
