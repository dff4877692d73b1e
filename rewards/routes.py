"""Dense terms on the routes that a list offers: how near they come, how many are real."""

from functools import lru_cache
from typing import NamedTuple

from ..chemistry.formula import Formula
from ..chemistry.oxidation_states import HALOGENS
from .attempt import Attempt, Candidate
from .base import Reward
from .precedent import needs_chemistry, place_weights
from .traits import Traits, bits, is_invented, traits

# A miss counts for this much of its Jaccard index with the nearest reference.
_MISS = 0.5
_NOT_COUNTER_IONS = ~bits(HALOGENS | {"S"})


class Overlap(Reward):
    """What near misses add to 1/rank: each rise of the best overlap so far, over its place."""

    name = "overlap"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        if attempt.rank == 1:
            return 0.0
        # The hit earns only what is left of 1, so the misses' rises come out of its 1/rank.
        at_hit = 1 / attempt.rank if attempt.rank else 0.0
        total = best = 0.0
        for place, formulas in _survey(attempt).misses:
            value = best
            for reference in attempt.references:
                if shared := len(formulas & reference):
                    value = max(value, _MISS * shared / (len(formulas) + len(reference) - shared))
            total += (value - best) * (1 / place - at_hit)
            best = value
        return total


class Variety(Reward):
    """The share of the K places, weighted by 1/√place, that hold a new route of real compounds."""

    name = "variety"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        return _survey(attempt).new


class Invention(Reward):
    """The same share for invented and unreadable sets, up to `variety`. Weight it negatively."""

    name = "invention"
    needs_references = True

    def __call__(self, attempt: Attempt) -> float:
        survey = _survey(attempt)
        # Without the cap, a weak model would earn more by writing no list.
        return min(survey.invented, survey.new)


class _Survey(NamedTuple):
    new: float
    invented: float
    # The sets of real compounds before the first hit, with their places.
    misses: list[tuple[int, frozenset[Formula]]]


class _Route(NamedTuple):
    # Equal for sets that differ only in water, multiples, gases, solvents or fuels.
    key: str
    elements: int
    # Not bare elements, and no more sources than elements.
    is_recipe: bool
    unlisted: tuple[Traits, ...]


@lru_cache(maxsize=1 << 16)
def _route(formulas: frozenset[Formula]) -> _Route:
    held = [traits(formula) for formula in formulas]
    sources = [each for each in held if each.supplies]
    supplied = 0
    for each in sources:
        supplied |= each.supplies
    return _Route(
        "".join(sorted({each.route or "" for each in sources})),
        supplied & _NOT_COUNTER_IONS,
        needs_chemistry(formulas) and len(sources) <= supplied.bit_count(),
        tuple(each for each in held if not each.is_reagent),
    )


# The three terms of one answer share their work.
_latest: tuple[tuple[Candidate, ...], _Survey] = ((), _Survey(0.0, 0.0, []))


def _survey(attempt: Attempt) -> _Survey:
    global _latest
    candidates, survey = _latest
    if candidates is not attempt.candidates:
        survey = _survey_anew(attempt)
        _latest = attempt.candidates, survey
    return survey


def _survey_anew(attempt: Attempt) -> _Survey:
    references, weights = attempt.references, place_weights(attempt.k)
    wanted = [_route(each).elements for each in references]
    first_hit = attempt.rank or attempt.k + 1
    new = invented = 0.0
    misses, seen = [], set()
    for place, candidate in enumerate(attempt.candidates, start=1):
        formulas = candidate.formulas
        if formulas is None:
            invented += weights[place - 1]
            continue
        key, elements, is_recipe, unlisted = _route(formulas)
        if not candidate.matched:
            is_doubtful = unlisted and formulas not in attempt.precedents
            if is_doubtful and any(is_invented(e, attempt.target, references) for e in unlisted):
                invented += weights[place - 1]
                continue
            if place < first_hit:
                misses.append((place, formulas))
            if not is_recipe or elements not in wanted:
                continue
        if key not in seen:
            seen.add(key)
            new += weights[place - 1]
    return _Survey(new, invented, misses)
