"""The bar for every model: precursor sets and their conditions, from a training split."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ...chemistry.atmosphere import must_stay_oxidised, needed_atmosphere
from ...chemistry.by_products import OXYGEN
from ...chemistry.conditions import ATMOSPHERES, Conditions
from ...chemistry.elements import NAMES
from ...chemistry.equation import Route, UnbalancedError, solve
from ...chemistry.formula import Formula, FormulaError, host_of
from ...chemistry.redox import atoms_of, holds_ammonia, holds_burnable_carbon
from ...chemistry.sources import for_the_host
from ...errors import InputError
from ...parsers.formulas.targets import TargetReading
from ...rewards.trials import UNSTATED, Trial, atmospheres, best_yield, temperatures
from ...scoring.matching import ReadReferences
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ..dataset.examples import Example, read_examples, read_split, split_path
from .library import LIKENESS, Floats, Indices, Library, Nearness, known_recipes
from .ranking import Ranked, likeliest, rank, weighted
from .shortlist import Shortlist, count_support, highest, named_anions

_PRECEDENTS = 3
# What using all of a set's precursors adds to a recipe's nearness, as its precedent.
_SHARED_PRECURSORS = 6.0

# For the conditions, chosen on the validation split.
_RIDGE = 3.0
_SHARPNESS = 1.5
# At 0 the commonest atmosphere wins nearly always, and at 1 every kind counts alike.
_BALANCE = 0.5
# With no fired target this near, the error grows by half: see benchmarks/screening.py.
LEAST_NEARNESS = -6.0
_OXIDISING = ("air", "oxygen")


@dataclass(frozen=True)
class CitedRecipe:
    """A recipe of the training split, with the papers that report it."""

    target: str
    precursors: tuple[str, ...]
    dois: tuple[str, ...]


@dataclass(frozen=True)
class Suggestion:
    """A precursor set, and the chance that a paper on the target reports it."""

    precursors: tuple[str, ...]
    probability: float
    # The training split's recipes that are nearest in their target and their precursors.
    precedents: tuple[CitedRecipe, ...] = ()
    # Why the set fails `verify`, if it does.
    fault: str | None = None
    # Said of each of a target's sets when nothing like the target was seen.
    warning: str | None = None
    # Set if a lab sheet has a failed run of this set for this target, whatever else succeeded.
    failed: str | None = None


class Baseline:
    """Suggests precursors from the recipes of `train`. It needs no model.

    With `own_system=False`, a method leaves out the recipes of the target's own material system.
    """

    def __init__(self, train: Sequence[Example], scorer: Scorer | None = None) -> None:
        if isinstance(train, str | Path):
            raise InputError("Baseline takes examples. For a folder, use Baseline.from_dataset")
        self._train = list(train)
        self._folder: str | Path | None = None
        self._scorer = scorer or default_scorer()
        self._reader = self._scorer.reader.stored
        self._library = Library(known_recipes(self._train, self._scorer.reader))
        self._nearness = Nearness(self._library, LIKENESS)
        self._standing = weighted(self._library.standing, LIKENESS).astype(np.float32)
        spellings: defaultdict[Formula, Counter[str]] = defaultdict(Counter)
        written = Counter(text for each in self._train for row in each.references for text in row)
        for text, count in written.items():
            precursor = self._reader.read(text)
            spellings[precursor][str(precursor)] += count
        self._spellings = {each: seen.most_common(1)[0][0] for each, seen in spellings.items()}

    @classmethod
    def from_dataset(cls, folder: str | Path, scorer: Scorer | None = None) -> Self:
        """The baseline of a prepared dataset's training split."""
        baseline = cls(read_split(folder, "train", scorer), scorer)
        baseline._folder = folder
        return baseline

    def suggest(self, target: str, k: int = 10, *, own_system: bool = True) -> list[Suggestion]:
        """The `k` likeliest sets, in order, less those that only ever failed for the target."""
        if k < 1:
            raise InputError(f"k must be at least 1, not {k}")
        formula, nearness, left_out = self._read(target, own_system)
        shortlist = self._shortlist(formula, nearness, left_out)
        warning = _warning(formula, shortlist.support)
        near = highest(nearness, 200)
        tried = self._tried.get(formula) if own_system else None
        if tried is None:
            ranked = rank(shortlist, k)
        else:
            ranked = _in_light_of(tried, rank(shortlist, k + len(tried.trials)))
        return [
            Suggestion(
                tuple(self._spelt(each.precursors)),
                each.probability,
                self._precedents(each.precursors, near, nearness),
                each.fault,
                warning,
                self._failed.get((formula, frozenset(each.precursors))) if own_system else None,
            )
            for each in ranked[:k]
        ]

    def assess(self, target: str, sets: Sequence[Sequence[str]]) -> list[Suggestion | None]:
        """What `suggest` would say of each of these sets, but for its `fault`: ask `verify`.

        An unreadable set gives None, and one outside the shortlist has a probability of 0.
        """
        formula, nearness, left_out = self._read(target, own_system=True)
        shortlist = self._shortlist(formula, nearness, left_out)
        [listed] = likeliest([shortlist])
        chances = {frozenset([each.formula for each in members]): p for members, p in listed}
        warning, near = _warning(formula, shortlist.support), highest(nearness, 200)

        def assessed(entries: Sequence[str]) -> Suggestion | None:
            try:
                precursors = self._scorer.reader.read_set(entries)
            except FormulaError:
                return None
            if not precursors:
                return None
            return Suggestion(
                tuple(entries),
                chances.get(precursors, 0.0),
                self._precedents(precursors, near, nearness),
                warning=warning,
                failed=self._failed.get((formula, precursors)),
            )

        return list(map(assessed, sets))

    def all_chances(
        self, targets: Sequence[str], k: int, least: float = 0.0
    ) -> list[list[tuple[list[str], float]]]:
        """Each target's `k` likeliest sets and their probabilities, without its own system.

        It takes far less time than `suggest` for each. Sets below `least` are left out.
        """
        shortlists = (self._shortlist(*self._read(target, own_system=False)) for target in targets)
        spell = cache(lambda each: self._spelt([each.formula])[0])
        return [
            [(sorted(map(spell, each)), chance) for each, chance in sets]
            for sets in likeliest(shortlists, k, least)
        ]

    def nearest(self, target: str, n: int = 5, *, own_system: bool = True) -> list[Example]:
        """The `n` training examples whose targets are most like this one, nearest first."""
        _, nearness, _ = self._read(target, own_system)
        by_example = np.full(len(self._train), -np.inf)
        by_example[self._library.examples] = nearness
        return [self._train[place] for place in highest(by_example, n)] if n > 0 else []

    def conditions(self, target: str, precursors: Iterable[str] = ()) -> Conditions:
        """How to fire: as in the set's best experiment on this target, or as like targets were.

        The atmosphere is one that the reaction allows. A target unlike any gets no temperature.
        """
        formula, nearness, _ = self._read(target, own_system=True)
        tried = self._tried.get(formula)
        formulas = frozenset(map(self._reader.read, precursors))
        trials = tried.trials.get(formulas, ()) if tried else ()
        return self._conditions.guess(self._reader.read_target(target), formulas, nearness, trials)

    @cached_property
    def _conditions(self) -> "_ConditionsModel":
        return _ConditionsModel(self._library, self._train)

    @cached_property
    def _tried(self) -> dict[Formula, ReadReferences]:
        """For the training targets on which a laboratory recorded failures or yields."""
        read = self._scorer.with_options(ignore=[]).read_references
        return {
            self._reader.read_target(each.target).material: read(each.ground_truth().references)
            for each in self._train
            if any(e.yield_fraction is not None or not e.succeeded for e in each.experiments)
        }

    @cached_property
    def _failed(self) -> dict[tuple[Formula, frozenset[Formula]], str]:
        """By target and set. A mark changes no answer, so held-out rows may give one too."""
        examples = list(self._train)
        for split in ("validation", "test") if self._folder else ():
            path = split_path(self._folder or "", split)
            if path.is_file() and path.stat().st_size:
                examples += read_examples(path, self._scorer)
        runs: defaultdict[tuple[Formula, frozenset[Formula]], list[Conditions]] = defaultdict(list)
        for example in examples:
            for run in example.experiments:
                if not run.succeeded:
                    target = self._reader.read_target(example.target).material
                    precursors = self._reader.read_set(run.precursors)
                    runs[target, precursors].append(run.conditions or UNSTATED)
        return {key: _failure_in_words(failed) for key, failed in runs.items()}

    def _spelt(self, precursors: Iterable[Formula]) -> list[str]:
        return sorted(self._spellings.get(each) or str(each) for each in precursors)

    def _shortlist(self, target: Formula, nearness: Floats, left_out: set[int]) -> Shortlist:
        return Shortlist(self._library, target, nearness + self._standing, left_out)

    def _read(self, target: str, own_system: bool) -> tuple[Formula, Floats, set[int]]:
        """The material, each recipe's nearness as a logarithm, and the systems left out."""
        formula = self._reader.read_target(target).material
        nearness = self._nearness.to(formula)
        left_out = set() if own_system else self._library.own_systems(formula)
        for system in left_out:
            nearness[self._library.of_system[system]] = -np.inf
        return formula, nearness, left_out

    def _precedents(
        self, precursors: Iterable[Formula], near: Indices, nearness: Floats
    ) -> tuple[CitedRecipe, ...]:
        numbers = [self._library.numbers.get(each, -2) for each in precursors]
        shared = (self._library.members[near, :, None] == numbers).sum(axis=(1, 2)) / len(numbers)
        precedents = []
        for place in near[highest(nearness[near] + _SHARED_PRECURSORS * shared, _PRECEDENTS)]:
            recipe = self._library.recipes[place]
            example = self._train[recipe.example]
            dois = example.dois[recipe.reference] if example.dois else ()
            precedents.append(
                CitedRecipe(example.target, example.references[recipe.reference], dois)
            )
        return tuple(precedents)


class _ConditionsModel:
    """The temperature and atmosphere for a target, from those of the training targets.

    A ridge regression on the elements' shares gives the trend, and like targets correct it.
    """

    def __init__(self, library: Library, train: Sequence[Example]) -> None:
        self._library = library
        # One recipe stands for each example, since nearness depends on the target alone.
        numbers, self._recipes = np.unique(library.examples, return_index=True)
        trials = [
            [Trial(e.succeeded, None, e.conditions or UNSTATED) for e in train[n].experiments]
            for n in numbers.tolist()
        ]
        reported = list(map(temperatures, trials))
        self._is_stated = np.array([bool(each) for each in reported])
        medians = np.array([np.median(each) for each in reported if each])
        self._mean = float(medians.mean()) if len(medians) else 0.0
        targets = (library.recipes[place].target for place in self._recipes[self._is_stated])
        features = np.array([*map(_shares, targets)]).reshape(len(medians), 2 * len(NAMES))
        penalty = _RIDGE * np.eye(features.shape[1])
        self._slopes = np.linalg.solve(
            features.T @ features + penalty, features.T @ (medians - self._mean)
        )
        self._residuals = medians - self._mean - features @ self._slopes
        self._order = np.argsort(self._residuals, kind="stable")
        self._range = medians.min(initial=np.inf), medians.max(initial=-np.inf)
        counts = np.array([[atmospheres(t).count(kind) for kind in ATMOSPHERES] for t in trials])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        self._votes = shares / np.maximum(shares.sum(axis=0), 1) ** _BALANCE

    def guess(
        self,
        reading: TargetReading,
        precursors: Collection[Formula],
        nearness: Floats,
        trials: Sequence[Trial],
    ) -> Conditions:
        """`trials` are the set's own on this target, of which the best success decides."""
        successes = (each for each in trials if each.succeeded and each.conditions != UNSTATED)
        best = max(successes, key=lambda each: each.yield_fraction or 0, default=None)
        own = best.conditions if best else UNSTATED
        target, near = reading.material, nearness[self._recipes]
        temperature = own.temperature_c
        if temperature is None and self._is_familiar(target, near[self._is_stated]):
            temperature = self._temperature(target, near[self._is_stated] * _SHARPNESS)
        return Conditions(temperature, self._atmosphere(reading, precursors, near, own))

    def _atmosphere(
        self, reading: TargetReading, precursors: Collection[Formula], near: Floats, own: Conditions
    ) -> str | None:
        target = reading.material
        if needed := needed_atmosphere(precursors, target, reading.dopants):
            return own.atmosphere if own.atmosphere_kind == needed.kind else needed.kind
        votes = np.exp((near - near.max()) * _SHARPNESS) @ self._votes
        kinds = [ATMOSPHERES[n] for n in (-votes).argsort(kind="stable") if votes[n]]
        if must_stay_oxidised(reading.dopants):
            kinds = [each for each in kinds if each != "reducing"] or ["air"]
        kind = own.atmosphere_kind or next(iter(kinds), None)
        if kind in ("inert", "reducing") and precursors and _takes_up_oxygen(precursors, target):
            return next((each for each in kinds if each in _OXIDISING), "air")
        return own.atmosphere or kind

    def _is_familiar(self, target: Formula, near: Floats) -> bool:
        """Whether other targets' temperatures say anything of this one's."""
        host = host_of(target)
        nearest = near.max(initial=-np.inf)
        atoms = atoms_of(host)
        is_carbide = not atoms["H"] and atoms["O"] < 2 * atoms["C"]
        if (holds_burnable_carbon(atoms) and not is_carbide) or holds_ammonia(atoms):
            # Unless it was itself fired: nearness sees an organic ion only as so much C and H.
            return bool(nearest > -1e-3)
        return bool(nearest >= LEAST_NEARNESS) and all(count_support(self._library, host).values())

    def _temperature(self, target: Formula, near: Floats) -> float:
        totals = np.exp(near - near.max())[self._order].cumsum()
        median = self._residuals[self._order][np.searchsorted(totals, totals[-1] / 2)]
        guess = np.clip(self._mean + _shares(target) @ self._slopes + median, *self._range)
        return int(round(float(guess), -1))


def _takes_up_oxygen(precursors: Collection[Formula], target: Formula) -> bool:
    try:
        equation = solve(for_the_host(precursors, target), host_of(target), Route())
    except UnbalancedError:
        return False
    return OXYGEN in equation.reactants


def _in_light_of(tried: ReadReferences, ranked: Sequence[Ranked]) -> list[Ranked]:
    """Without failures. Sets of known yield swap places, so that the best comes first."""
    kept = [each for each in ranked if frozenset(each.precursors) not in tried.failed]
    firings = (tried.trials.get(frozenset(each.precursors), ()) for each in kept)
    yields = {
        place: best_yield(trials)
        for place, trials in enumerate(firings)
        if any(trial.yield_fraction for trial in trials)
    }
    moves = dict(zip(yields, sorted(yields, key=lambda place: -yields[place]), strict=True))
    return [kept[moves.get(place, place)] for place in range(len(kept))]


def _failure_in_words(runs: Sequence[Conditions]) -> str:
    stated = sorted({each.temperature_c for each in runs if each.temperature_c is not None})
    return "failed" + (f" at {', '.join(f'{each:g}' for each in stated)} °C" if stated else "")


def _warning(target: Formula, support: dict[str, int]) -> str | None:
    anions = named_anions(target)
    unseen = [symbol for symbol in target.elements if support.get(symbol) == 0]
    if not unseen:
        return None
    cations = [symbol for symbol in unseen if symbol not in anions]
    beside = [f"with {' and '.join(anions)}"] if anions and cations else []
    if "O" not in anions:
        beside.append("without oxygen")
    held = " or ".join(cations) or " and ".join(anions)
    return (
        f"Nothing like this target was seen: no training target has {held} "
        f"{' and '.join(beside)}".rstrip()
        + ". The sets rest on oxidation states and on distant recipes."
    )


def _shares(target: Formula) -> Floats:
    """Each element's share of the atoms other than oxygen, and its square root."""
    amounts = np.array([float(target.elements.get(symbol, 0)) for symbol in NAMES])
    shares = amounts / ((amounts.sum() - float(target.elements.get("O", 0))) or amounts.sum())
    return np.concatenate([shares, np.sqrt(shares)])
