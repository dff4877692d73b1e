"""The first release's baseline, kept exact for the lessons and the files that rest on it.

Every training recipe votes for the precursor it used for an element, and its vote weighs more the
more its target resembles the one asked about. Sets are then built one element at a time.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from ...chemistry.elements import SYMBOLS
from ...chemistry.formula import Formula
from ...chemistry.sources import AMBIENT_ELEMENTS
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ..dataset.examples import Example

_COLUMNS = {symbol: column for column, symbol in enumerate(sorted(SYMBOLS))}
# The slot for precursors of C, H, N and O alone, such as graphite or urea. Most recipes have none.
_EXTRAS = ""
_OXYGEN_FREE, _NITRATE, _ORGANIC, _OXIDE_LIKE = 1, 2, 4, 8

# What each difference takes off the logarithm of a vote. Tuned on the validation split.
_UNSHARED_ELEMENT = 1.5
_UNSHARED_OXYGEN = 4.5
_OTHER_PROPORTIONS = 4.0
_UNSHARED_FAMILY = 0.75
_COSTS = np.array([_UNSHARED_OXYGEN if each == "O" else _UNSHARED_ELEMENT for each in _COLUMNS])
_BITS_SET = np.array([bits.bit_count() for bits in range(16)])


@dataclass(frozen=True)
class _Choice:
    """One way to fill a slot, and the elements that it is known to bring to a target."""

    precursors: frozenset[Formula]
    brings: frozenset[str]
    families: int


@dataclass(frozen=True)
class _Votes:
    """Parallel arrays: the recipe, its choice, and the families of its other precursors."""

    choices: list[_Choice]
    recipe: NDArray[np.int64]
    choice: NDArray[np.int64]
    company: NDArray[np.int64]


class PrecursorCounts:
    """The votes of a training split."""

    def __init__(self, train: Sequence[Example], scorer: Scorer | None = None) -> None:
        self._scorer = scorer or default_scorer()
        crowd = Counter(example.system for example in train)
        targets: list[NDArray[np.float64]] = []
        log_weights = []
        ballots: defaultdict[str, list[tuple[int, _Choice, int]]] = defaultdict(list)
        for example in train:
            target = self._target(example.target)
            for reference in example.references:
                precursors = [self._scorer.reader.stored.read(text) for text in reference]
                for slot, choice in _choices(target, precursors):
                    company = _families(p for p in precursors if p not in choice.precursors)
                    ballots[slot].append((len(targets), choice, company))
                targets.append(_proportions(target))
                # A much-studied system would otherwise outvote all the rest.
                log_weights.append(-math.log(crowd[example.system]))
        self._targets = np.array(targets).T.copy()
        self._log_weights = np.array(log_weights)
        self._votes = {slot: _tally(cast) for slot, cast in ballots.items()}
        self._popularity = Counter({slot: len(cast) for slot, cast in ballots.items()})
        self._total_costs = _COSTS @ (self._targets > 0)

    def suggest(self, target: str, k: int) -> list[list[str]]:
        """The `k` likeliest sets, or fewer if the counts allow no more."""
        formula = self._target(target)
        likeness = self._log_weights - self._distances(formula)
        slots = [symbol for symbol in formula.elements if symbol not in AMBIENT_ELEMENTS]
        # A fixed order, so that the answer doesn't depend on how the target is spelt.
        slots.sort(key=lambda slot: (-self._popularity[slot], slot))
        beam = {_Choice(frozenset(), frozenset(), 0): 1.0}
        for slot in [*slots, _EXTRAS]:
            odds = {
                families: self._odds(slot, formula, likeness, families, k + 1)
                for families in {partial.families for partial in beam}
            }
            grown: defaultdict[_Choice, float] = defaultdict(float)
            for partial, chance in beam.items():
                if slot in partial.brings:
                    grown[partial] += chance
                    continue
                for choice, share in odds[partial.families]:
                    grown[_joined(partial, choice)] += chance * share
            beam = dict(heapq.nlargest(max(2 * k, 20), grown.items(), key=itemgetter(1)))
        sets = dict.fromkeys(partial.precursors for partial in beam if partial.precursors)
        return [sorted(map(str, precursors)) for precursors in sets][:k]

    def _target(self, text: str) -> Formula:
        return self._scorer.reader.stored.read_target(text).material

    def _distances(self, target: Formula) -> NDArray[np.float64]:
        """How unlike `target` each recipe's target is: by unshared elements, and by proportions."""
        wanted = _proportions(target)
        own = np.flatnonzero(wanted)
        theirs = self._targets[own]
        unshared = self._total_costs + _COSTS[own] @ np.where(theirs > 0, -1.0, 1.0)
        overlap = np.minimum(theirs, wanted[own, None]).sum(axis=0)
        return np.asarray(unshared + _OTHER_PROPORTIONS * (1 - overlap))

    def _odds(
        self, slot: str, target: Formula, likeness: NDArray[np.float64], families: int, n: int
    ) -> list[tuple[_Choice, float]]:
        """The `n` best choices for a slot, given the families of the precursors chosen so far."""
        votes = self._votes.get(slot)
        odds = []
        if votes is not None:
            log_weights = likeness[votes.recipe]
            if families:
                log_weights -= _UNSHARED_FAMILY * _BITS_SET[votes.company ^ families]
            totals = np.bincount(votes.choice, np.exp(log_weights - log_weights.max()))
            odds = [
                (choice, total)
                for choice, total in zip(votes.choices, totals.tolist(), strict=True)
                if choice.brings <= target.elements.keys() and target not in choice.precursors
            ]
        whole = sum(total for _, total in odds)
        if not whole:
            alone = [Formula({slot: 1})] if slot != _EXTRAS else []
            return [(_Choice(frozenset(alone), frozenset(), 0), 1.0)]
        best = heapq.nlargest(n, odds, key=itemgetter(1))
        return [(choice, total / whole) for choice, total in best]


def _choices(target: Formula, precursors: Sequence[Formula]) -> Iterable[tuple[str, _Choice]]:
    extras = []
    for precursor in precursors:
        elements = frozenset(precursor.elements) - AMBIENT_ELEMENTS
        if not elements:
            extras.append(precursor)
        # NiCl2 brings an oxide only its nickel. A dopant's oxide still says how the dopant is sold.
        brings = elements.intersection(target.elements) or elements
        for symbol in sorted(brings):
            yield symbol, _Choice(frozenset([precursor]), brings, _families([precursor]))
    yield _EXTRAS, _Choice(frozenset(extras), frozenset(), 0)


def _tally(ballots: Sequence[tuple[int, _Choice, int]]) -> _Votes:
    numbers: dict[_Choice, int] = {}
    rows = [
        (recipe, numbers.setdefault(choice, len(numbers)), company)
        for recipe, choice, company in ballots
    ]
    return _Votes(list(numbers), *np.array(rows).T)


def _joined(first: _Choice, second: _Choice) -> _Choice:
    return _Choice(
        first.precursors | second.precursors,
        first.brings | second.brings,
        first.families | second.families,
    )


def _families(precursors: Iterable[Formula]) -> int:
    """A bit for each family present. Nitrates go with nitrates, and metals with metals."""
    families = 0
    for precursor in precursors:
        amounts = precursor.anhydrous.elements
        if "O" not in amounts:
            families |= _OXYGEN_FREE
        elif "C" in amounts and "H" in amounts:
            families |= _ORGANIC
        elif "N" in amounts and amounts.get("H", 0) < amounts["N"]:
            families |= _NITRATE
        else:
            families |= _OXIDE_LIKE
    return families


def _proportions(formula: Formula) -> NDArray[np.float64]:
    amounts = np.zeros(len(_COLUMNS))
    for symbol, amount in formula.elements.items():
        amounts[_COLUMNS[symbol]] = amount
    return np.asarray(amounts / amounts.sum())
