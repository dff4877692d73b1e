"""The traits of a draft's sets, and their order by a weighted sum of those."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....chemistry.formula import Formula
from ....chemistry.oxidation_states import ALKALI_METALS, HALOGENS
from ....chemistry.reaction import balance_fault
from ....chemistry.sources import AMBIENT_ELEMENTS
from ....rewards.checks.degenerate import NonDegenerate
from .drafting import Draft, Picks, highest
from .library import Floats
from .substances import ROUTES
from .weights import DRAFTED, SET_TRAITS

Traits = dict[str, NDArray[Any]]

_HEAPS = NonDegenerate()
_LEAST_WIDTH = 60
# A set with a fault is at most half as likely as the best without.
_STEP_BEHIND = np.log(2)
# Few would heat these with those, when their salts can be bought.
_REACTIVE_METALS = ALKALI_METALS | {"Ca", "Sr", "Ba"}
_SALT_FORMERS = HALOGENS | {"S"}
# How often a recipe's choice for one element is taken to be chance rather than habit.
_CHANCE = 0.03


class Ranked(NamedTuple):
    """`fault` is why `verify` would fail the set."""

    precursors: list[Formula]
    probability: float
    fault: str | None


def weighted(values: Mapping[str, NDArray[Any]], weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weights[name] * value for name, value in values.items()))


def rank(draft: Draft, k: int) -> list[Ranked]:
    """The `k` likeliest sets. One with a fault never leads while there is one without."""
    candidates = Candidates(draft, max(k, _LEAST_WIDTH))
    if not candidates.sets:
        return []
    traits = candidates.traits()
    scores, failing = weighted(traits, SET_TRAITS), traits["fault"]
    if not failing.all():
        scores = np.minimum(scores, scores[~failing].max() - failing * _STEP_BEHIND)
    chances = np.exp(scores - scores.max())
    chances *= DRAFTED * (1 - candidates.doubt / 2) / chances.sum()
    return [
        Ranked(candidates.formulas[row], float(chances[row]), candidates.faults[row])
        for row in highest(scores, k).tolist()
    ]


class Candidates:
    """A draft's sets. Matrices run over the sets, the draft's pool and its slots."""

    def __init__(self, draft: Draft, width: int = _LEAST_WIDTH) -> None:
        self._draft = draft
        self.sets: Sequence[Picks] = draft.sets(width)
        pool = draft.pool
        self.formulas = [[pool[place].formula for place in sorted(each)] for each in self.sets]
        # The other checks need no asking: the pool is neutral, and doesn't hold the target.
        self.faults = [
            balance_fault(each, draft.target) or _HEAPS.heap(each) for each in self.formulas
        ]
        self.doubt = max(map(draft.doubt, draft.slots), default=1.0)
        self._holds = np.zeros((len(self.sets), len(pool)))
        for row, picks in enumerate(self.sets):
            self._holds[row, list(picks)] = 1
        self._sizes = self._holds.sum(axis=1)
        self._amounts = np.array(
            [[float(p.formula.elements.get(s, 0)) for s in draft.slots] for p in pool]
        )
        self._solid = np.array([slot not in AMBIENT_ELEMENTS for slot in draft.slots], dtype=bool)
        # Unlike the padding of the library's `members`, for what it has never seen.
        self._numbers = np.array([draft.library.numbers.get(each.formula, -2) for each in pool])

    def traits(self) -> Traits:
        odds = self._odds(1)
        second_sources = np.maximum(self._holds @ (self._amounts > 0) - 1, 0) @ self._solid
        is_salts = np.array([each in self._draft.salt_sets for each in self.sets])
        return {
            "votes": self._log_product(odds, 0.03),
            "wide_votes": self._log_product(self._odds(0.3), 1e-4),
            "near_votes": self._log_product(self._odds(2), 0.03),
            "size": self._sizes,
            "second_sources": second_sources,
            "fault": np.array([fault is not None for fault in self.faults]),
            "salts": is_salts,
            "salts_where_thin": is_salts * self.doubt,
            **self._families(),
            **self._oxygen(second_sources == 0),
            **self._precedent(odds.max(axis=1)),
        }

    def _count(self, flags: Sequence[bool]) -> Floats:
        return np.asarray(self._holds @ np.array(flags))

    def _odds(self, sharpness: float) -> Floats:
        """Each precursor's odds for each slot. The sharper, the more the nearest recipes decide."""
        draft = self._draft
        likeness = draft.likeness * sharpness
        odds = np.zeros(self._amounts.shape)
        known = self._numbers >= 0
        for column, slot in enumerate(draft.slots):
            votes = draft.library.votes(slot, likeness)[self._numbers[known]]
            odds[known, column] = votes * (1 - draft.doubt(slot))
            for place, share in draft.built[slot].items():
                odds[place, column] += share
        return odds

    def _log_product(self, odds: Floats, floor: float) -> Floats:
        """A precursor that brings several elements counts once, by the mean of its odds."""
        brings = self._amounts > 0
        slots = brings.sum(axis=1)
        mean = (np.log(odds + floor) * brings).sum(axis=1) / np.maximum(slots, 1)
        return np.asarray(self._holds @ np.where(slots, mean, np.log(floor)))

    def _families(self) -> Traits:
        pool = self._draft.pool
        elements, nitrates, hydroxides, carbonates = (
            self._count([each.family == family for each in pool])
            for family in ("element", "nitrate", "hydroxide", "carbonate")
        )
        reactive = [
            each.family == "element" and bool(each.supplies & _REACTIVE_METALS) for each in pool
        ]
        is_salt = not _SALT_FORMERS.isdisjoint(self._draft.slots)
        return {
            "elements": elements,
            "reactive_metals": self._count(reactive) * is_salt,
            "only_elements": elements == self._sizes,
            "nitrates": nitrates,
            "any_nitrate": nitrates > 0,
            "only_nitrates": nitrates == self._sizes,
            "any_hydroxide": hydroxides > 0,
            "any_carbonate": carbonates > 0,
            "any_hydrate": self._count([each.hydrated for each in pool]) > 0,
        }

    def _oxygen(self, one_source_each: NDArray[np.bool_]) -> Traits:
        """Chemists favour sources whose metals are already in the target's oxidation states."""
        draft = self._draft
        needed = float(draft.target.elements.get("O", 0))
        wanted = np.array([float(draft.target.elements[slot]) for slot in draft.slots])
        # How much of each precursor one of the target takes.
        richest = (self._amounts * self._solid / wanted).max(axis=1)
        moles = np.divide(1, richest, out=np.zeros(len(richest)), where=richest > 0)
        brought = self._holds @ (moles * [each.oxygen or 0 for each in draft.pool])
        is_plain = self._count([each.oxygen is None for each in draft.pool]) == 0
        known = one_source_each & is_plain & (needed > 0)
        surplus = (brought - needed) / wanted.sum() * known
        with_oxygen = self._count(["O" in each.formula.elements for each in draft.pool]) > 0
        return {
            "unwanted_oxygen": with_oxygen & (needed == 0),
            "oxygen_as_needed": known & (np.abs(surplus) < 1e-4),
            "oxygen_given_off": np.clip(surplus, 0, 0.3),
        }

    def _precedent(self, odds: Floats) -> Traits:
        """How far like recipes used the set's precursors together, rather than each apart."""
        draft, near = self._draft, self._draft.neighbours
        library = draft.library
        weights = np.exp(draft.likeness)
        shares = weights / (weights.sum() or 1)
        members = library.members[near]
        used = (members[:, :, None] == self._numbers).any(axis=1)
        has_slot = np.array([library.holding(slot)[near] for slot in draft.slots]).T
        had_the_choice = has_slot @ ((self._amounts > 0) & self._solid).T
        lifts = np.where(had_the_choice, (1 - _CHANCE) * used / (odds + 1e-3) + _CHANCE, 1)
        together = np.exp(self._holds @ np.log(lifts).T) @ shares[near] + 1 - shares[near].sum()

        within = self._holds @ used.T == self._sizes[:, None]
        same = within & (self._sizes[:, None] == (members >= 0).sum(axis=1))
        roots = np.sqrt(shares)
        routes = np.bitwise_or.reduce(
            self._holds.astype(int) * [p.route for p in draft.pool], axis=1
        )
        return {
            "used_together": np.log(together + 1e-9),
            "within_a_recipe": np.log1p(30 * within @ roots[near] / (roots.sum() or 1)),
            "a_whole_recipe": np.log1p(30 * same @ np.sqrt(weights[near])),
            "route": np.log(np.bincount(library.routes, shares, ROUTES)[routes] + 1e-3),
        }
