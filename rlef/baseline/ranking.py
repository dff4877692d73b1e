"""The order of shortlisted sets: a weighted sum of their features, and the faults that they have.

Several targets are ranked together as arrays, since one alone is too small to keep NumPy busy.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry.elements import HALOGENS
from ...chemistry.equation import Route, UnbalancedError, balance_fault, solve
from ...chemistry.formula import Doped, Formula
from ...chemistry.hazards import hazards
from ...chemistry.sources import AMBIENT_ELEMENTS, VOLATILE_ELEMENTS
from ...parsers.limits import MAX_SET_SIZE
from ...rewards.checks import NonDegenerate
from ...rewards.screening import unknown_reagents
from .library import FLAGS, ROUTE_FLAGS, ROWS, Floats, Substance
from .shortlist import SHARPNESS, Picks, Shortlist

Flags = NDArray[np.bool_]
_Features = dict[str, NDArray[Any]]
_Chances = list[tuple[list[Substance], float]]

# The literature is mostly oxides, and has too few cases to fit these.
CHOSEN_WEIGHTS = {"salts_where_thin": 4.0, "reactive_metals": -3.0}

# What each of a set's `features` adds to the logarithm of its odds. benchmarks/baseline_tuning.py
# fits the rest, and `SHORTLISTED`. These values were fitted on a dataset that kept the literature's
# typos and showed no dopants, so a new fit differs.
FEATURE_WEIGHTS = CHOSEN_WEIGHTS | {
    "votes": 0.67,
    "wide_votes": 0.27,
    "near_votes": 0.24,
    "size": -0.93,
    "second_sources": 1.88,
    "fault": -4.03,
    "salts": -1.47,
    "elements": -0.29,
    "only_elements": 2.21,
    "nitrates": 0.99,
    "any_nitrate": -1.23,
    "only_nitrates": 1.4,
    "any_hydroxide": -0.4,
    "any_carbonate": -0.34,
    "any_hydrate": -0.72,
    "unwanted_oxygen": -1.25,
    "oxygen_as_needed": 0.84,
    "oxygen_given_off": -1.26,
    "used_together": 0.97,
    "within_a_recipe": -0.27,
    "a_whole_recipe": 0.05,
    "route": 0.27,
}

# The share of reported recipes that are among a shortlist's sets.
SHORTLISTED = 0.93


LEAST_WIDTH = 60
_AT_ONCE = 32
# A set with a fault is at most half as likely as the best without.
_STEP_BEHIND = np.log(2)
_SALT_FORMERS = HALOGENS | {"S"}
# How often a recipe's choice for one element is taken to be chance rather than habit.
_CHANCE = 0.03
# The odds of a source that got no vote, for each sharpness.
_FLOORS = np.array([0.03, 1e-4, 0.03], np.float32)
_HEAPS = NonDegenerate()
_STAYS = np.array([symbol not in VOLATILE_ELEMENTS for symbol in ROWS])


class Ranked(NamedTuple):
    """`fault` is why `verify` would fail the set."""

    precursors: list[Formula]
    probability: float
    fault: str | None


class ShortlistBatch:
    """The shortlists share a library and their number of slots.

    Arrays run over the shortlists, and then over sets, pool or slots, padded with zeros.
    """

    def __init__(self, shortlists: Sequence[Shortlist], sets: Sequence[Sequence[Picks]]) -> None:
        self.shortlists, self.sets = shortlists, sets
        places = max(1, *(len(one.pool) for one in shortlists))
        size, most = (places + 7) // 8, max(1, *map(len, self.sets))
        packed = b"".join(
            b"".join([picks.to_bytes(size, "little") for picks in own]).ljust(most * size, b"\0")
            for own in sets
        )
        bits = np.frombuffer(packed, np.uint8).reshape(len(shortlists), most, size)
        self.holds = np.unpackbits(bits, -1, places, "little").astype(np.float32)

        known = [*dict.fromkeys(chain.from_iterable(one.pool for one in shortlists))]
        order = {each: place for place, each in enumerate(known)}
        pools = np.full((len(shortlists), places), -1)
        for pool, shortlist in zip(pools, shortlists, strict=True):
            pool[: len(shortlist.pool)] = [order[each] for each in shortlist.pool]
        # What the library has never seen goes with the padding of its `members`.
        number_of = shortlists[0].library.number_of
        self.numbers = np.array([*(number_of.get(each, -1) for each in known), -1])[pools]
        rows = np.array([*(each.row for each in known), np.zeros(len(ROWS) + len(FLAGS))])
        self.slots = np.array([[ROWS[slot] for slot in one.slots] for one in shortlists], int)
        self.amounts: Floats = rows[pools[:, :, None], self.slots[:, None]]
        self.brings = (self.amounts > 0).astype(np.float32)
        flags = rows[:, len(ROWS) :].astype(np.float32)[pools]
        self.flags = dict(zip(FLAGS, np.moveaxis(flags, -1, 0), strict=True))
        # How many of each set's precursors have each flag, and bring each slot's element.
        self.counts = dict(zip(FLAGS, np.moveaxis(self.holds @ flags, -1, 0), strict=True))
        self.sources = self.holds @ self.brings
        self.sizes = self.counts["any"]

        self.solid = np.array(
            [[s not in AMBIENT_ELEMENTS for s in one.slots] for one in shortlists], bool
        )
        self.wanted = np.array(
            [[float(one.target.elements[s]) for s in one.slots] for one in shortlists]
        )
        self.needed_oxygen = np.array(
            [[float(one.target.elements.get("O", 0))] for one in shortlists]
        )
        self.doubt = np.array([[max(map(one.doubt, one.slots), default=1.0)] for one in shortlists])

        # A salt beside its own hydrate is one precursor twice.
        dry = _numbered([*(each.dry for each in known), None])[pools]
        twins = (dry[:, :, None] == dry[:, None]).astype(np.float32)
        is_plain = np.einsum("dsp,dsp->ds", self.holds @ twins, self.holds) == self.sizes
        # Which rows are sets to rank.
        self.present: Flags = is_plain & (self.sizes > 0) & (self.sizes <= MAX_SET_SIZE)

    def summed(self, values: NDArray[Any]) -> Floats:
        """For each set, the sum of its precursors' values."""
        return np.asarray((self.holds @ values.astype(np.float32)[:, :, None])[:, :, 0])


def rank(shortlist: Shortlist, k: int) -> list[Ranked]:
    """The `k` likeliest sets. One with a fault never leads while there is one without."""
    [found] = likeliest([shortlist], k)
    sets = (([each.formula for each in members], chance) for members, chance in found)
    target = shortlist.target
    return [Ranked(s, p, _fault_in_verify(s, target)) for s, p in sets]


def likeliest(
    shortlists: Iterable[Shortlist], k: int | None = None, least: float = 0.0
) -> list[_Chances]:
    """For each shortlist, its `k` likeliest sets of those with a probability of at least `least`.

    The others aren't balanced, which can move the last digit of a probability.
    """
    listed = [(one, one.sets(max(k or 0, LEAST_WIDTH))) for one in shortlists]
    # Those of a like size go together, since the arrays are as large as the largest needs.
    sizes = [(len(one.slots), len(one.pool) // 24, len(sets) // 48) for one, sets in listed]
    found: dict[int, _Chances] = {}
    for _, alike in groupby(sorted(range(len(sizes)), key=sizes.__getitem__), sizes.__getitem__):
        while batch := list(islice(alike, _AT_ONCE)):
            sets = ShortlistBatch([listed[n][0] for n in batch], [listed[n][1] for n in batch])
            found.update(zip(batch, _likeliest(sets, k, least), strict=True))
    return [found[n] for n in range(len(sizes))]


def weighted(values: Mapping[str, NDArray[Any]], weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weights[name] * value for name, value in values.items()))


def features(sets: ShortlistBatch) -> _Features:
    """All but `fault`, by shortlist and set."""
    odds = _odds(sets)
    second_sources = (np.maximum(sets.sources - 1, 0) * sets.solid[:, None]).sum(axis=-1)
    is_salts = np.zeros(sets.sizes.shape)
    for number, shortlist in enumerate(sets.shortlists):
        for picks in shortlist.salt_sets:
            is_salts[number, sets.sets[number].index(picks)] = 1
    return {
        **dict(zip(SHARPNESS, _log_products(sets, odds), strict=True)),
        "size": sets.sizes,
        "second_sources": second_sources,
        "salts": is_salts,
        "salts_where_thin": is_salts * sets.doubt,
        **_families(sets),
        **_oxygen(sets, second_sources == 0),
        **_precedent(sets, odds[..., 0].max(axis=1, initial=0)),
    }


def fault_of(precursors: list[Formula], target: Formula) -> str | None:
    """But for the screens, the other checks pass: a pool is neutral, and lacks the target."""
    return balance_fault(precursors, target) or _HEAPS.heap(precursors)


def failing(sets: ShortlistBatch, matters: Flags) -> Flags:
    """Whether `verify` would fail each set. Counting settles most, and the rest are balanced.

    One that needs balancing is taken to fail, unless it `matters`.
    """
    stays, sources = _STAYS[sets.slots], sets.counts["source"]
    elements = stays.sum(axis=1, keepdims=True)
    lacks_element = (sets.sources == 0).any(axis=-1)
    brings_other = sets.counts["staying"] > (sets.sources * stays[:, None]).sum(axis=-1)
    is_heap = sources > elements + _HEAPS.spare_sources
    is_heap |= sets.sizes - sources > _HEAPS.additives
    fails: Flags = lacks_element | brings_other | is_heap

    is_mixed = sets.flags["staying"] > 1
    is_simple = sets.summed(is_mixed) <= 1
    # A dopant's source is set aside, whatever else it brings.
    is_dopant = np.array(
        [
            [isinstance(one.target, Doped) and s in one.target.dopants for s in one.slots]
            for one in sets.shortlists
        ]
    )
    is_simple &= sets.summed(is_mixed & (sets.brings * is_dopant[:, None]).any(axis=-1)) == 0
    fails |= is_simple & ~_can_top_up(sets, is_mixed, stays)
    # The proportions are all that counts, unless the target holds a gas or oxygen is in its way.
    is_plain = stays.all(axis=1, keepdims=True)
    is_plain = is_plain & ((sets.needed_oxygen > 0) | (sets.counts["oxygen"] == 0))
    doubtful = sets.present & ~fails & ~(is_simple & is_plain)
    fails |= doubtful

    verdicts: dict[object, bool] = {}
    for number, row in np.argwhere(doubtful & matters).tolist():
        shortlist = sets.shortlists[number]
        members = shortlist.members(sets.sets[number][row])
        key = number, frozenset([each.core for each in members]) if is_plain[number, row] else row
        if key not in verdicts:
            verdicts[key] = bool(
                balance_fault([each.formula for each in members], shortlist.target)
            )
        fails[number, row] = verdicts[key]
    return fails


def _likeliest(sets: ShortlistBatch, k: int | None, least: float) -> list[_Chances]:
    scores = np.where(sets.present, weighted(features(sets), FEATURE_WEIGHTS), -np.inf)
    fails = failing(sets, _shares(scores) >= least)
    scores += FEATURE_WEIGHTS["fault"] * fails
    # Papers do report such sets, so they only step behind the best that passes.
    fails |= _failing_screens(sets)
    best = scores.max(axis=1, keepdims=True, where=~fails, initial=-np.inf)
    scores = np.where(fails & np.isfinite(best), np.minimum(scores, best - _STEP_BEHIND), scores)
    order = (-scores).argsort(axis=1, kind="stable")[:, :k]
    chances = np.take_along_axis(_shares(scores) * SHORTLISTED * (1 - sets.doubt / 2), order, 1)
    listed = ((chances >= least) & np.take_along_axis(sets.present, order, 1)).sum(axis=1)
    return [
        [(shortlist.members(picks[row]), odds[place]) for place, row in enumerate(rows[:n])]
        for shortlist, picks, n, rows, odds in zip(
            sets.shortlists,
            sets.sets,
            listed.tolist(),
            order.tolist(),
            chances.tolist(),
            strict=True,
        )
    ]


def _fault_in_verify(precursors: list[Formula], target: Formula) -> str | None:
    """Unlike a reward, `verify` also lets a salt be washed out."""
    fault = fault_of(precursors, target)
    if fault and not isinstance(target, Doped):
        with suppress(UnbalancedError):
            solve(precursors, target, Route())
            fault = _HEAPS.heap(precursors)
    return _screened_out(precursors, target) or fault


def _screened_out(precursors: list[Formula], target: Formula) -> str | None:
    return "; ".join(hazards(precursors)) or unknown_reagents(precursors, target)


def _failing_screens(sets: ShortlistBatch) -> Flags:
    fails = np.zeros_like(sets.present)
    for number, row in np.argwhere(sets.present & (sets.counts["suspect"] > 0)).tolist():
        shortlist = sets.shortlists[number]
        members = [each.formula for each in shortlist.members(sets.sets[number][row])]
        fails[number, row] = bool(_screened_out(members, shortlist.target))
    return fails


def _shares(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True, initial=-1e9))
    return np.asarray(odds / np.maximum(odds.sum(axis=1, keepdims=True), 1))


def _odds(sets: ShortlistBatch) -> Floats:
    """By shortlist, slot, precursor and sharpness."""
    shortlists = sets.shortlists
    votes = [shortlist.votes[slot] for shortlist in shortlists for slot in shortlist.slots]
    starts = np.cumsum([0, *(each.shape[1] for each in votes)])[:-1].reshape(sets.slots.shape)
    places = shortlists[0].library.places[sets.slots[:, :, None], sets.numbers[:, None]]
    odds = np.hstack([*votes, np.empty((len(SHARPNESS), 0))]).T[starts[:, :, None] + places]
    odds *= np.array([[1 - one.doubt(slot) for slot in one.slots] for one in shortlists])[
        :, :, None, None
    ]
    for number, shortlist in enumerate(shortlists):
        for row, built in enumerate(shortlist.built.values()):
            for source, share in built.items():
                if source in shortlist.pool:
                    odds[number, row, shortlist.pool.index(source)] += share
    return np.asarray(odds, np.float32)


def _log_products(sets: ShortlistBatch, odds: Floats) -> Floats:
    """A precursor that brings several elements counts once, by the mean of its odds."""
    slots = sets.brings.sum(axis=-1, keepdims=True)
    total = (np.log(odds + _FLOORS) * sets.brings.swapaxes(1, 2)[..., None]).sum(axis=1)
    means = np.where(slots, total / np.maximum(slots, 1), np.log(_FLOORS))
    return np.moveaxis(sets.holds @ means, -1, 0)


def _families(sets: ShortlistBatch) -> _Features:
    counts = sets.counts
    is_salt = np.array([[not _SALT_FORMERS.isdisjoint(each.slots)] for each in sets.shortlists])
    return {
        "elements": counts["element"],
        "reactive_metals": counts["reactive"] * is_salt,
        "only_elements": counts["element"] == sets.sizes,
        "nitrates": counts["nitrate"],
        "any_nitrate": counts["nitrate"] > 0,
        "only_nitrates": counts["nitrate"] == sets.sizes,
        "any_hydroxide": counts["hydroxide"] > 0,
        "any_carbonate": counts["carbonate"] > 0,
        "any_hydrate": counts["hydrated"] > 0,
    }


def _oxygen(sets: ShortlistBatch, one_source_each: Flags) -> _Features:
    """Chemists favour sources whose metals are already in the target's oxidation states."""
    needed = sets.needed_oxygen
    # How much of each precursor one of the target takes.
    richest = (sets.amounts * (sets.solid / sets.wanted)[:, None]).max(axis=-1, initial=0)
    brought = sets.summed(sets.flags["oxygen_left"] / np.where(richest, richest, np.inf))
    known = one_source_each & (sets.counts["unclear_oxygen"] == 0) & (needed > 0)
    surplus = (brought - needed) / np.maximum(sets.wanted.sum(axis=1, keepdims=True), 1e-9) * known
    return {
        "unwanted_oxygen": (sets.counts["oxygen"] > 0) & (needed == 0),
        "oxygen_as_needed": known & (np.abs(surplus) < 1e-4),
        "oxygen_given_off": np.clip(surplus, 0, 0.3),
    }


def _precedent(sets: ShortlistBatch, odds: Floats) -> _Features:
    """How far like recipes used the set's precursors together, rather than each apart."""
    library, shortlists = sets.shortlists[0].library, np.arange(len(sets.shortlists))[:, None]
    near = np.array([each.neighbours for each in sets.shortlists])
    roots = np.array([each.roots for each in sets.shortlists], np.float32)[:, :, None]
    all_roots = np.array([[each.all_roots or 1] for each in sets.shortlists])
    by_route = np.array([each.by_route for each in sets.shortlists])
    whole = np.maximum(by_route.sum(axis=1, keepdims=True), 1)
    shares = roots**2 / whole[:, :, None].astype(np.float32)

    # By shortlist, place in the pool and neighbour. The last place is for all that the pool lacks.
    places = np.full((len(near), len(library.substances) + 1), -1)
    places[shortlists, sets.numbers] = np.arange(odds.shape[1])
    places[:, -1] = -1
    used = np.zeros((len(near), odds.shape[1] + 1, near.shape[1]), np.float32)
    members = library.members[near, : library.sizes[near].max()]
    columns = np.arange(near.shape[1])[:, None]
    used[shortlists[..., None], places[shortlists[..., None], members], columns] = 1
    used = used[:, :-1]
    has_slot = library.holding.take(
        sets.slots[:, :, None] * len(library.sizes) + near[:, None]
    ).astype(np.float32)
    had_the_choice = (sets.brings * sets.solid[:, None]) @ has_slot > 0
    lifts = np.log1p((1 - _CHANCE) / _CHANCE / (odds + 1e-3))
    log_lifts = (used * lifts[:, :, None] + float(np.log(_CHANCE))) * had_the_choice
    together = (np.exp(sets.holds @ log_lifts) @ shares)[..., 0]
    together += np.maximum(1 - shares.sum(axis=1), 0)

    sizes = sets.sizes[:, :, None]
    within = (sets.holds @ used == sizes).astype(np.float32)
    # By the number of precursors: a set is a whole recipe if it is within one of its own size.
    counts = np.arange(library.sizes.max() + 1)
    by_size = within @ (roots * (library.sizes[near][:, :, None] == counts))
    scale = np.exp([[each.best / 2] for each in sets.shortlists])
    routes = sum((sets.counts[name] > 0) << bit for bit, name in enumerate(ROUTE_FLAGS))
    return {
        "used_together": np.log(together + 1e-9),
        "within_a_recipe": np.log1p(30 * by_size.sum(axis=-1) / all_roots),
        "a_whole_recipe": np.log1p(30 * (by_size * (sizes == counts)).sum(axis=-1) * scale),
        "route": np.log((by_route / whole)[shortlists, routes] + 1e-3),
    }


def _can_top_up(sets: ShortlistBatch, is_mixed: Flags, stays: Flags) -> Flags:
    """For sets with at most one source of several elements: can the others make up the rest?"""
    has_own = (sets.holds @ (sets.brings * ~is_mixed[:, :, None]) > 0) | ~stays[:, None]
    shares = sets.holds @ (sets.amounts * (stays / sets.wanted)[:, None] * is_mixed[:, :, None])
    is_full = shares > shares.max(axis=-1, keepdims=True, initial=0) * (1 - 1e-9)
    return np.asarray(has_own.all(axis=-1) | (has_own != is_full).all(axis=-1))


def _numbered(keys: Iterable[Hashable]) -> NDArray[np.int64]:
    """Equal keys get the same number."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
