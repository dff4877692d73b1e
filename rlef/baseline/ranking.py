"""The traits of drafts' sets, and their order by a weighted sum of those."""

from collections.abc import Iterable, Mapping
from itertools import groupby, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry.elements import HALOGENS
from ...chemistry.formula import Formula
from .candidates import Candidates, Flags
from .drafting import SHARPNESS, Draft
from .faults import failing, fault_of
from .substances import ROUTE_FLAGS, Floats, Substance
from .weights import DRAFTED, SET_TRAITS

Traits = dict[str, NDArray[Any]]
_Chances = list[tuple[list[Substance], float]]

LEAST_WIDTH = 60
_AT_ONCE = 32
# A set with a fault is at most half as likely as the best without.
_STEP_BEHIND = np.log(2)
_SALT_FORMERS = HALOGENS | {"S"}
# How often a recipe's choice for one element is taken to be chance rather than habit.
_CHANCE = 0.03
# The odds of a source that got no vote, for each sharpness.
_FLOORS = np.array([0.03, 1e-4, 0.03], np.float32)


class Ranked(NamedTuple):
    """`fault` is why `verify` would fail the set."""

    precursors: list[Formula]
    probability: float
    fault: str | None


def weighted(values: Mapping[str, NDArray[Any]], weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weights[name] * value for name, value in values.items()))


def rank(draft: Draft, k: int) -> list[Ranked]:
    """The `k` likeliest sets. One with a fault never leads while there is one without."""
    [found] = likeliest([draft], k)
    sets = (([each.formula for each in members], chance) for members, chance in found)
    return [Ranked(each, chance, fault_of(each, draft.target)) for each, chance in sets]


def likeliest(drafts: Iterable[Draft], k: int, least: float = 0.0) -> list[_Chances]:
    """For each draft, its `k` likeliest sets of those with a probability of at least `least`.

    The others aren't balanced, which can move the last digit of a probability.
    """
    drafted = [(draft, draft.sets(max(k, LEAST_WIDTH))) for draft in drafts]
    # Those of a like size go together, since the arrays are as large as the largest needs.
    sizes = [(len(draft.slots), len(draft.pool) // 24, len(sets) // 48) for draft, sets in drafted]
    found: dict[int, _Chances] = {}
    for _, alike in groupby(sorted(range(len(sizes)), key=sizes.__getitem__), sizes.__getitem__):
        while batch := list(islice(alike, _AT_ONCE)):
            sets = Candidates([drafted[n][0] for n in batch], [drafted[n][1] for n in batch])
            found.update(zip(batch, _likeliest(sets, k, least), strict=True))
    return [found[n] for n in range(len(sizes))]


def _likeliest(sets: Candidates, k: int, least: float) -> list[_Chances]:
    scores = np.where(sets.present, weighted(traits(sets), SET_TRAITS), -np.inf)
    fails = failing(sets, _shares(scores) >= least)
    scores += SET_TRAITS["fault"] * fails
    best = scores.max(axis=1, keepdims=True, where=~fails, initial=-np.inf)
    scores = np.where(fails & np.isfinite(best), np.minimum(scores, best - _STEP_BEHIND), scores)
    order = (-scores).argsort(axis=1, kind="stable")[:, :k]
    chances = np.take_along_axis(_shares(scores) * DRAFTED * (1 - sets.doubt / 2), order, 1)
    listed = ((chances >= least) & np.take_along_axis(sets.present, order, 1)).sum(axis=1)
    return [
        [(draft.members(picks[row]), odds[place]) for place, row in enumerate(rows[:n])]
        for draft, picks, n, rows, odds in zip(
            sets.drafts, sets.sets, listed.tolist(), order.tolist(), chances.tolist(), strict=True
        )
    ]


def _shares(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True, initial=-1e9))
    return np.asarray(odds / np.maximum(odds.sum(axis=1, keepdims=True), 1))


def traits(sets: Candidates) -> Traits:
    """All but `fault`, by draft and set."""
    odds = _odds(sets)
    second_sources = (np.maximum(sets.sources - 1, 0) * sets.solid[:, None]).sum(axis=-1)
    is_salts = np.zeros(sets.sizes.shape)
    for number, draft in enumerate(sets.drafts):
        for picks in draft.salt_sets:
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


def _odds(sets: Candidates) -> Floats:
    """By draft, slot, precursor and sharpness."""
    drafts = sets.drafts
    votes = [draft.votes[slot] for draft in drafts for slot in draft.slots]
    starts = np.cumsum([0, *(each.shape[1] for each in votes)])[:-1].reshape(sets.slots.shape)
    places = drafts[0].library.places[sets.slots[:, :, None], sets.numbers[:, None]]
    odds = np.hstack([*votes, np.empty((len(SHARPNESS), 0))]).T[starts[:, :, None] + places]
    odds *= np.array([[1 - d.doubt(slot) for slot in d.slots] for d in drafts])[:, :, None, None]
    for number, draft in enumerate(drafts):
        for row, built in enumerate(draft.built.values()):
            for source, share in built.items():
                if source in draft.pool:
                    odds[number, row, draft.pool.index(source)] += share
    return np.asarray(odds, np.float32)


def _log_products(sets: Candidates, odds: Floats) -> Floats:
    """A precursor that brings several elements counts once, by the mean of its odds."""
    slots = sets.brings.sum(axis=-1, keepdims=True)
    total = (np.log(odds + _FLOORS) * sets.brings.swapaxes(1, 2)[..., None]).sum(axis=1)
    means = np.where(slots, total / np.maximum(slots, 1), np.log(_FLOORS))
    return np.moveaxis(sets.holds @ means, -1, 0)


def _families(sets: Candidates) -> Traits:
    counts = sets.counts
    is_salt = np.array([[not _SALT_FORMERS.isdisjoint(each.slots)] for each in sets.drafts])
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


def _oxygen(sets: Candidates, one_source_each: Flags) -> Traits:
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


def _precedent(sets: Candidates, odds: Floats) -> Traits:
    """How far like recipes used the set's precursors together, rather than each apart."""
    library, drafts = sets.drafts[0].library, np.arange(len(sets.drafts))[:, None]
    near = np.array([each.neighbours for each in sets.drafts])
    roots = np.array([each.roots for each in sets.drafts], np.float32)[:, :, None]
    all_roots = np.array([[each.all_roots or 1] for each in sets.drafts])
    by_route = np.array([each.by_route for each in sets.drafts])
    whole = np.maximum(by_route.sum(axis=1, keepdims=True), 1)
    shares = roots**2 / whole[:, :, None].astype(np.float32)

    # By draft, place in the pool and neighbour. The last place is for all that the pool lacks.
    places = np.full((len(near), len(library.substances) + 1), -1)
    places[drafts, sets.numbers] = np.arange(odds.shape[1])
    places[:, -1] = -1
    used = np.zeros((len(near), odds.shape[1] + 1, near.shape[1]), np.float32)
    members = library.members[near, : library.sizes[near].max()]
    columns = np.arange(near.shape[1])[:, None]
    used[drafts[..., None], places[drafts[..., None], members], columns] = 1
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
    scale = np.exp([[each.best / 2] for each in sets.drafts])
    routes = sum((sets.counts[name] > 0) << bit for bit, name in enumerate(ROUTE_FLAGS))
    return {
        "used_together": np.log(together + 1e-9),
        "within_a_recipe": np.log1p(30 * by_size.sum(axis=-1) / all_roots),
        "a_whole_recipe": np.log1p(30 * (by_size * (sizes == counts)).sum(axis=-1) * scale),
        "route": np.log((by_route / whole)[drafts, routes] + 1e-3),
    }
