"""The bar for every model: precursor sets from the recipes of a training split."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ...chemistry.conditions import Conditions
from ...chemistry.formula import Formula
from ...errors import InputError
from ...rewards.trials import best_yield
from ...scoring.matching import ReadReferences
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ..dataset.examples import Example, read_split
from .counts import PrecursorCounts
from .drafting import Draft, count_support, highest, named_anions
from .firings import Firings
from .library import Indices, Library, training_recipes
from .nearness import Nearness
from .ranking import Ranked, likeliest, rank, weighted
from .substances import Floats
from .weights import LIKENESS

__all__ = ["Baseline", "Precedent", "PrecursorCounts", "Suggestion"]

Chances = list[tuple[list[str], float]]

_PRECEDENTS = 3
# What using all of a set's precursors adds to a recipe's nearness, as its precedent.
_SHARED_PRECURSORS = 6.0


@dataclass(frozen=True)
class Precedent:
    """A training recipe, with the papers that report it."""

    target: str
    precursors: tuple[str, ...]
    dois: tuple[str, ...]


@dataclass(frozen=True)
class Suggestion:
    """A precursor set, and the chance that a paper on the target reports it."""

    precursors: tuple[str, ...]
    probability: float
    # The training recipes that are nearest in their target and their precursors.
    precedents: tuple[Precedent, ...] = ()
    # Why the set fails `verify`, if it does.
    fault: str | None = None
    # Said of each of a target's sets when nothing like the target was seen.
    warning: str | None = None


class Baseline:
    """Suggests precursors from the recipes of `train`. It needs no model.

    With `own_system=False`, a method leaves out the recipes of the target's own material system.
    """

    def __init__(self, train: Sequence[Example], scorer: Scorer | None = None) -> None:
        if isinstance(train, str | Path):
            raise InputError("Baseline takes examples. For a folder, use Baseline.from_dataset")
        self._train = list(train)
        self._scorer = scorer or default_scorer()
        self._library = Library(training_recipes(self._train, self._scorer))
        self._nearness = Nearness(self._library, LIKENESS)
        self._standing = weighted(self._library.standing, LIKENESS).astype(np.float32)
        spellings: defaultdict[Formula, Counter[str]] = defaultdict(Counter)
        written = Counter(text for each in self._train for row in each.references for text in row)
        for text, count in written.items():
            precursor = self._scorer.reader.stored.read(text)
            spellings[precursor][str(precursor)] += count
        self._spellings = {each: seen.most_common(1)[0][0] for each, seen in spellings.items()}

    @classmethod
    def from_dataset(cls, folder: str | Path, scorer: Scorer | None = None) -> Self:
        """The baseline of a prepared dataset's training split."""
        return cls(read_split(folder, "train", scorer), scorer)

    def suggest(self, target: str, k: int = 10, *, own_system: bool = True) -> list[Suggestion]:
        """The `k` likeliest sets, in order, less those that only ever failed for the target."""
        if k < 1:
            raise InputError(f"k must be at least 1, not {k}")
        formula, nearness, left_out = self._read(target, own_system)
        draft = self._draft(formula, nearness, left_out)
        warning = _warning(formula, draft.support)
        near = highest(nearness, 200)
        tried = self._tried.get(formula) if own_system else None
        if tried is None:
            ranked = rank(draft, k)
        else:
            ranked = _in_light_of(tried, rank(draft, k + len(tried.trials)))
        return [
            Suggestion(
                tuple(self._spelt(each.precursors)),
                each.probability,
                self._precedents(each.precursors, near, nearness),
                each.fault,
                warning,
            )
            for each in ranked[:k]
        ]

    def chances(self, target: str, k: int) -> Chances:
        """The likeliest sets and their probabilities alone, without the target's own system."""
        return self.all_chances([target], k)[0]

    def all_chances(self, targets: Sequence[str], k: int, least: float = 0.0) -> list[Chances]:
        """`chances` for many targets, in far less time, and without the sets below `least`."""
        drafts = (self._draft(*self._read(target, own_system=False)) for target in targets)
        spell = cache(lambda each: self._spelt([each.formula])[0])
        return [
            [(sorted(map(spell, each)), chance) for each, chance in sets]
            for sets in likeliest(drafts, k, least)
        ]

    def _draft(self, target: Formula, nearness: Floats, left_out: set[int]) -> Draft:
        return Draft(self._library, target, nearness + self._standing, left_out)

    def conditions(self, target: str, precursors: Iterable[str] = ()) -> Conditions:
        """How to fire: as in the set's best experiment on this target, or as like targets were."""
        formula, nearness, _ = self._read(target, own_system=True)
        tried = self._tried.get(formula)
        formulas = frozenset(map(self._scorer.reader.stored.read, precursors))
        trials = tried.trials.get(formulas, ()) if tried else ()
        return self._firings.guess(formula, nearness, trials)

    @cached_property
    def _firings(self) -> Firings:
        return Firings(self._library, self._train)

    @cached_property
    def _tried(self) -> dict[Formula, ReadReferences]:
        """For the training targets on which a laboratory recorded failures or yields."""
        read = self._scorer.with_options(ignore=[]).read_references
        return {
            self._scorer.reader.stored.read_target(each.target).material: read(each.label()[0])
            for each in self._train
            if any(e.yield_fraction is not None or not e.succeeded for e in each.experiments)
        }

    def _spelt(self, precursors: Iterable[Formula]) -> list[str]:
        return sorted(self._spellings.get(each) or str(each) for each in precursors)

    def nearest(self, target: str, n: int = 5, *, own_system: bool = True) -> list[Example]:
        """The `n` training examples whose targets are most like this one, nearest first."""
        _, nearness, _ = self._read(target, own_system)
        by_example = np.full(len(self._train), -np.inf)
        by_example[self._library.examples] = nearness
        return [self._train[place] for place in highest(by_example, n)] if n > 0 else []

    def warning(self, target: str, *, own_system: bool = True) -> str | None:
        """Says so if nothing like the target was seen."""
        formula, _, left_out = self._read(target, own_system)
        return _warning(formula, count_support(self._library, formula, left_out))

    def _read(self, target: str, own_system: bool) -> tuple[Formula, Floats, set[int]]:
        """The material, each recipe's nearness as a logarithm, and the systems left out."""
        formula = self._scorer.reader.stored.read_target(target).material
        nearness = self._nearness.to(formula)
        left_out = set() if own_system else self._library.own_systems(formula)
        for system in left_out:
            nearness[self._library.of_system[system]] = -np.inf
        return formula, nearness, left_out

    def _precedents(
        self, precursors: Iterable[Formula], near: Indices, nearness: Floats
    ) -> tuple[Precedent, ...]:
        numbers = [self._library.numbers.get(each, -2) for each in precursors]
        shared = (self._library.members[near, :, None] == numbers).sum(axis=(1, 2)) / len(numbers)
        precedents = []
        for place in near[highest(nearness[near] + _SHARED_PRECURSORS * shared, _PRECEDENTS)]:
            recipe = self._library.recipes[place]
            example = self._train[recipe.example]
            dois = example.dois[recipe.reference] if example.dois else ()
            precedents.append(Precedent(example.target, example.references[recipe.reference], dois))
        return tuple(precedents)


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
