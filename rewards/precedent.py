"""Dense terms, which reward every set of a list and not only its first hit."""

from functools import cache, lru_cache
from math import sqrt
from typing import NamedTuple

from ..chemistry.elements import HALOGENS
from ..chemistry.formula import Formula
from ..chemistry.oxidation_states import reported_states
from ..chemistry.reagents import listed_reagents
from .attempt import Attempt, Candidate
from .base import Reward
from .grading import is_suboxide
from .traits import Traits, bits, is_invented, traits

# A list with this share of invented sets is blind guessing, and its lucky misses earn nothing.
_BLIND = 0.5
# A miss counts for this much of its Jaccard index with the nearest reference.
_MISS = 0.5


class _Surveyed(Reward):
    revision = 2

    def model_post_init(self, context: object, /) -> None:
        # Loaded now, or the first answer would take their time.
        reported_states()
        listed_reagents()


class Precedent(_Surveyed):
    """The mean worth of the K places, weighted by 1/√place. A reference is worth 1."""

    name = "precedent"
    revision = 3
    needs_precedents = True

    def __call__(self, attempt: Attempt) -> float:
        found = survey(attempt)
        if not found.invented_sets:
            return found.hits + found.likely
        blindness = found.invented_sets / len(attempt.candidates) / _BLIND
        return found.hits + found.likely * max(0.0, 1 - blindness)


class Overlap(_Surveyed):
    """What near misses add to 1/rank: each rise of the best overlap so far, over its place."""

    name = "overlap"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        # A hit earns only what is left of 1, so the misses' rises come out of its 1/rank.
        at_hit = 1 / attempt.rank if attempt.rank else 0.0
        total = best = 0.0
        for place, formulas in survey(attempt).early_misses:
            for reference in attempt.references:
                if shared := len(formulas & reference):
                    value = _MISS * shared / (len(formulas) + len(reference) - shared)
                    if value > best:
                        total += (value - best) * (1 / place - at_hit)
                        best = value
        return total


class Variety(_Surveyed):
    """The share of the K places, weighted by 1/√place, that hold a new route of real compounds."""

    name = "variety"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        found = survey(attempt)
        return found.hit_routes + found.missed_routes


class Invention(_Surveyed):
    """That share for invented and unreadable sets, up to the misses' `variety`. It is a cost."""

    name = "invention"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        found = survey(attempt)
        # Without the cap, no list would beat a weak one, and padding an honest list with a slip.
        return min(found.invented_or_unreadable, found.missed_routes)


# A route without a precedent counts for less, or a search for rare reagents would beat a model.
_UNPRECEDENTED = 0.25
_NOT_COUNTER_IONS = ~bits(HALOGENS | {"S"})


class Survey(NamedTuple):
    """The first five are shares of the K places, weighted by 1/√place."""

    hits: float
    # Each miss at the root of its probability, which keeps the tenth set worth getting right.
    likely: float
    hit_routes: float
    missed_routes: float
    invented_or_unreadable: float
    invented_sets: int
    # The sets of real compounds before the first hit, with their places.
    early_misses: list[tuple[int, frozenset[Formula]]]


class _SetTraits(NamedTuple):
    # Equal for sets that differ only in water, multiples, gases, solvents or fuels.
    key: str
    elements: int
    # Bare elements can be copied from any target, so only a paper can vouch for them.
    has_compound: bool
    # One compound for each element, and no bare element or suboxide.
    is_plain: bool
    unlisted: tuple[Traits, ...]


# So that the terms of one answer share their work.
_latest: tuple[tuple[Candidate, ...], Survey] = ((), Survey(0.0, 0.0, 0.0, 0.0, 0.0, 0, []))


def survey(attempt: Attempt) -> Survey:
    global _latest
    candidates, found = _latest
    if candidates is not attempt.candidates:
        found = _survey_anew(attempt)
        _latest = attempt.candidates, found
    return found


def _survey_anew(attempt: Attempt) -> Survey:
    references, chance_of = attempt.references, attempt.precedents.get
    wanted = [_set_traits(each).elements for each in references]
    first_hit = attempt.rank or attempt.k + 1
    hits = likely = hit_routes = missed_routes = spoilt = 0.0
    invented = place = 0
    misses, sets, routes = [], set(), set()
    for candidate, weight in zip(attempt.candidates, _place_weights(attempt.k), strict=False):
        place += 1
        if (formulas := candidate.formulas) is None:
            spoilt += weight
            continue
        key, elements, has_compound, is_plain, unlisted = _set_traits(formulas)
        if candidate.matched:
            hits += 0.0 if formulas in sets else weight
            sets.add(formulas)
        else:
            if chance := chance_of(formulas):
                likely += sqrt(chance) * weight if has_compound and formulas not in sets else 0.0
                sets.add(formulas)
            elif unlisted and any(is_invented(e, attempt.material, references) for e in unlisted):
                spoilt += weight
                invented += 1
                continue
            if place < first_hit and has_compound:
                misses.append((place, formulas))
            if not (chance and has_compound):
                if not is_plain or elements not in wanted:
                    continue
                weight *= _UNPRECEDENTED
        if key not in routes:
            routes.add(key)
            if candidate.matched:
                hit_routes += weight
            else:
                missed_routes += weight
    return Survey(hits, likely, hit_routes, missed_routes, spoilt, invented, misses)


@lru_cache(maxsize=1 << 15)
def _set_traits(formulas: frozenset[Formula]) -> _SetTraits:
    held = [traits(formula) for formula in formulas]
    sources = [each for each in held if each.supplies]
    supplied = 0
    for each in sources:
        supplied |= each.supplies
    elements = supplied & _NOT_COUNTER_IONS
    return _SetTraits(
        "".join(sorted({each.route or "" for each in sources})),
        elements,
        any(each.size > 1 for each in sources),
        len(sources) <= elements.bit_count()
        and all(each.size > 1 and not is_suboxide(each) for each in sources),
        tuple(each for each in held if not each.is_reagent),
    )


@cache  # bounded: K is at most 100
def _place_weights(k: int) -> tuple[float, ...]:
    weights = [1 / sqrt(place) for place in range(1, k + 1)]
    # A hair under 1 in all, so that rounding can't carry a full list past it.
    return tuple(weight / (sum(weights) + 1e-12) for weight in weights)
