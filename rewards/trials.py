"""What came of each firing of one precursor set."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..chemistry.conditions import Conditions
from ..chemistry.formula import Formula

# Two papers on one recipe differ by about this much, in °C.
TEMPERATURE_SPREAD = 100.0
UNSTATED = Conditions()


class Trial(NamedTuple):
    succeeded: bool
    yield_fraction: float | None
    conditions: Conditions


Trials = Mapping[frozenset[Formula], Sequence[Trial]]


def best_yield(trials: Iterable[Trial]) -> float:
    """Of a set that succeeded. Without a stated yield, it counts as whole."""
    return max((t.yield_fraction for t in trials if t.succeeded and t.yield_fraction), default=1.0)


def temperatures(trials: Iterable[Trial]) -> list[float]:
    stated = (trial.conditions.temperature_c for trial in trials if trial.succeeded)
    return [each for each in stated if each is not None]


def atmospheres(trials: Iterable[Trial]) -> list[str]:
    return [kind for t in trials if t.succeeded and (kind := t.conditions.atmosphere_kind)]


def is_known_failure(trials: Iterable[Trial], proposed: Conditions) -> bool:
    """Whether the firing nearest to the proposed one failed, and is near enough to speak for it."""
    gaps = [(_gap(trial.conditions, proposed), not trial.succeeded) for trial in trials]
    # At an equal distance, a success comes first.
    gap, has_failed = min(gaps, default=(0.0, False))
    return has_failed and gap <= TEMPERATURE_SPREAD


def _gap(tried: Conditions, proposed: Conditions) -> float:
    """In °C. What either leaves unstated may be anything."""
    kinds = {tried.atmosphere_kind, proposed.atmosphere_kind} - {None}
    if len(kinds) > 1:
        return float("inf")
    if proposed.temperature_c is None:
        return 0.0
    if tried.temperature_c is None:
        # It says something of every temperature, but less than any firing near this one.
        return TEMPERATURE_SPREAD
    return abs(tried.temperature_c - proposed.temperature_c)
