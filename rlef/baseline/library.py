"""The training split's recipes and precursors as arrays, and how like a target each recipe is."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...chemistry.charge import can_be_neutral
from ...chemistry.elements import ALKALI_METALS, HALOGENS, NAMES
from ...chemistry.formula import Formula
from ...chemistry.hazards import is_suspect
from ...chemistry.reagents import is_reagent
from ...chemistry.sources import AMBIENT_ELEMENTS, kinship, supplies
from ...errors import InputError
from ...parsers.formula_reader import FormulaReader
from ..dataset.examples import Example
from ..dataset.splits import system_of

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.int64]

# Each element's place in an array of amounts.
ROWS = {symbol: row for row, symbol in enumerate(NAMES)}
# What sets a route apart from firing oxides. A set has those of any of its precursors.
ROUTE_FLAGS = ("element", "oxygen_free", "nitrate", "organic", "hydrated", "several_elements")
# What is counted over a set's precursors.
FLAGS = (
    *ROUTE_FLAGS,
    *("any", "hydroxide", "carbonate", "reactive", "source", "staying"),
    *("oxygen", "oxygen_left", "unclear_oxygen", "suspect"),
)
ROUTES = 2 ** len(ROUTE_FLAGS)

# Few would heat these with sulfur or a halogen, when their salts can be bought.
_REACTIVE_METALS = ALKALI_METALS | {"Ca", "Sr", "Ba"}
# Text mining reads "under nitrogen" as N, which nobody can buy.
_LONE_ATOMS = frozenset(Formula({symbol: 1}) for symbol in HALOGENS | {"H", "N", "O"})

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
_GROUPS = np.vstack([_GROUPS, ~_GROUPS.any(axis=0)]).astype(np.float32)
_GROUP_OF: list[int] = _GROUPS.argmax(axis=0).tolist()


# What each measure of `Nearness` and of `Library.standing` adds to the logarithm of a recipe's
# vote. benchmarks/baseline_tuning.py fits them.
LIKENESS = {
    "lacking_elements": -1.26,
    "further_elements": -0.58,
    "proportions": -0.51,
    "fine_proportions": -0.07,
    "other_amounts": -1.7,
    "group_proportions": -1.41,
    "oxygen": -1.59,
    "oxygen_ratio": -1.98,
    "oxygen_count": -0.79,
    "chalcogen": -1.44,
    "halogen": -1.38,
    "nitrogen": -1.24,
    "phosphorus": -0.56,
    "carbon": -0.41,
    "reports": 0.84,
    "reports_of_target": -0.39,
    "targets_in_system": -0.52,
}


@dataclass(frozen=True, eq=False)
class Substance:
    """`oxygen` is what stays once it has decomposed: 1 for BaCO3. None where that isn't plain."""

    formula: Formula
    supplies: frozenset[str]
    family: str
    hydrated: bool
    oxygen: float | None

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset(self.formula.elements)

    @cached_property
    def is_sound(self) -> bool:
        """Whether it is no slip of the literature's."""
        return (
            bool(self.symbols) and self.formula not in _LONE_ATOMS and can_be_neutral(self.formula)
        )

    @cached_property
    def dry(self) -> Hashable:
        """The same for a salt and its hydrates. As text, which remembers its hash."""
        return repr(kinship(self.formula).dry)

    @cached_property
    def core(self) -> Hashable:
        """The same for sources of the same elements in the same proportions: TiO2 and Ti(OH)3."""
        amounts = {s: self.formula.elements[s] for s in sorted(supplies(self.formula))}
        return repr([(s, Fraction(n, sum(amounts.values()))) for s, n in amounts.items()])

    @cached_property
    def row(self) -> Floats:
        """The amount of each element, and then the `FLAGS`."""
        flags: dict[str, float] = {
            "any": True,
            self.family: True,
            "hydrated": self.hydrated,
            "several_elements": len(self.supplies) > 1,
            "reactive": self.family == "element" and bool(self.supplies & _REACTIVE_METALS),
            "unclear_oxygen": self.oxygen is None,
            "oxygen": "O" in self.symbols,
            "oxygen_left": self.oxygen or 0,
            # Whether a set can fail `hazards` or `known_reagents` because of it.
            "suspect": is_suspect(self.formula) or not is_reagent(self.formula),
            "source": bool(supplies(self.formula)),
            # Its elements that can't leave as gases.
            "staying": len(supplies(self.formula)),
        }
        row = np.zeros(len(ROWS) + len(FLAGS))
        for symbol, amount in self.formula.elements.items():
            row[ROWS[symbol]] = amount
        row[len(ROWS) :] = [flags.get(name, 0) for name in FLAGS]
        return row

    @property
    def route(self) -> int:
        """Its `ROUTE_FLAGS`, a bit each."""
        return sum(int(self.row[len(ROWS) + n]) << n for n in range(len(ROUTE_FLAGS)))


@lru_cache(maxsize=8192)
def substance(formula: Formula) -> Substance:
    dry = formula.anhydrous.elements or formula.elements
    c, h, n, o = (float(dry.get(symbol, 0)) for symbol in "CHNO")
    oxygen: float | None
    if not o:
        family, oxygen = "element" if len(dry) == 1 else "oxygen_free", 0
    elif n > h:
        family, oxygen = "nitrate", o - 2.5 * n - h / 2
    elif c and o == 2 * c and not h:  # oxalates
        family, oxygen = "organic", c / 2
    elif c and h and o < 3 * c:
        family, oxygen = "organic", c / 4 if (o, h) == (c, 1.5 * c) else None  # acetates
    elif c:
        family, oxygen = "carbonate", o - 2 * c - h / 2
    else:
        family, oxygen = "hydroxide" if h else "oxide", o - (h - 3 * n) / 2
    brought = frozenset(dry) - AMBIENT_ELEMENTS
    return Substance(formula, brought, family, bool(formula.water or formula.unknown_water), oxygen)


@dataclass(frozen=True)
class KnownRecipe:
    """One reference of one training example, read, with how often it was reported."""

    target: Formula
    precursors: frozenset[Formula]
    reports: int
    example: int
    reference: int


def known_recipes(train: Sequence[Example], reader: FormulaReader) -> list[KnownRecipe]:
    recipes = [
        KnownRecipe(
            reader.stored.read_target(example.target).material,
            frozenset(map(reader.stored.read, reference)),
            max(example.counts[place], 1) if example.counts else 1,
            number,
            place,
        )
        for number, example in enumerate(train)
        for place, reference in enumerate(example.references)
        if reference
    ]
    if not recipes:
        raise InputError("the baseline needs recipes to learn from, and no example has one")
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

    def __init__(self, recipes: Sequence[KnownRecipe]) -> None:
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


class Nearness:
    """The weighted sum of the ways in which two targets differ, for all recipes at once.

    In single precision, which halves the time.
    """

    def __init__(self, library: Library, weights: Mapping[str, float]) -> None:
        self._weights = weights
        profiles = [_profile(each.target) for each in library.recipes]
        self._shares = np.zeros((len(ROWS), len(profiles)), np.float32)
        alike: defaultdict[tuple[int, float], list[int]] = defaultdict(list)
        for column, (shares, _, _) in enumerate(profiles):
            for row, share in shares.items():
                self._shares[row, column] = share
                alike[row, share].append(column)
        self._with_share = {key: np.array(columns) for key, columns in alike.items()}
        is_held = (self._shares > 0).astype(np.float32)
        self._if_shared = -(weights["lacking_elements"] + weights["further_elements"]) * is_held
        self._further = weights["further_elements"] * is_held.sum(axis=0)
        self._group_shares = _GROUPS @ self._shares
        self._oxygen = np.array([oxygen for _, oxygen, _ in profiles], np.float32)
        self._oxygen_ratio = np.array([ratio for _, _, ratio in profiles], np.float32)
        self._kinds: dict[tuple[bool, ...], Floats] = {}

    def to(self, target: Formula) -> Floats:
        weights, (shares, oxygen, ratio) = self._weights, _profile(target)
        groups: defaultdict[int, float] = defaultdict(float)
        for row, share in shares.items():
            groups[_GROUP_OF[row]] += share
        # As if nothing were shared. What is shared is then taken off.
        total = self._by_kind(oxygen > 0, *(row in groups for row in range(len(_ANION_GROUPS))))
        total = total + (
            weights["lacking_elements"] * len(shares)
            + weights["other_amounts"] * bool(shares)
            + weights["group_proportions"]
        )
        apart = np.ones_like(total)
        for row, share in shares.items():
            apart -= np.minimum(self._shares[row], share)
            total += self._if_shared[row]
            if (alike := self._with_share.get((row, share))) is not None:
                total[alike] -= weights["other_amounts"] / len(shares)
        total += weights["proportions"] * apart
        total += weights["fine_proportions"] * np.log(1 + 50 * apart)
        for row, share in groups.items():
            total -= weights["group_proportions"] * np.minimum(self._group_shares[row], share)
        total += weights["oxygen_ratio"] * np.minimum(np.abs(self._oxygen_ratio - ratio), 1)
        total += np.float32(weights["oxygen_count"]) * (self._oxygen != np.float32(oxygen))
        return total

    def _by_kind(self, *kind: bool) -> Floats:
        """The part that depends only on whether the target has oxygen, and each kind of anion."""
        if kind not in self._kinds:
            theirs = [self._oxygen, *self._group_shares[: len(_ANION_GROUPS)]]
            total = self._further.copy()
            for name, amounts, has in zip(("oxygen", *_ANION_GROUPS), theirs, kind, strict=True):
                total += self._weights[name] * ((amounts > 0) != has)
            self._kinds[kind] = total
        return self._kinds[kind]


def _brought(precursor: Formula, target: Formula) -> set[str]:
    """NiCl2 brings an oxide only its nickel. A dopant's oxide still says how the dopant is sold."""
    shared = precursor.elements.keys() & target.elements.keys() - {"O"}
    return shared or precursor.elements.keys() - AMBIENT_ELEMENTS


def _profile(target: Formula) -> tuple[dict[int, float], float, float]:
    """Each element's share of the atoms that aren't oxygen, the oxygen, and its ratio to those."""
    amounts = {ROWS[symbol]: float(amount) for symbol, amount in target.elements.items()}
    oxygen = amounts.pop(ROWS["O"], 0.0)
    atoms = sum(amounts.values()) or 1.0
    return {row: round(n / atoms, 9) for row, n in sorted(amounts.items())}, oxygen, oxygen / atoms
