"""Registers the built-in rewards, through the hook that plugins use."""

from collections.abc import Callable

from ..parsers.component import hookimpl
from .base import Reward
from .checks.balanced import Balanced
from .checks.charge import Charge
from .checks.coverage import Coverage
from .checks.degenerate import NonDegenerate
from .checks.foreign import ForeignElements
from .firing import Atmosphere, Temperature
from .format import Format
from .near_miss import NearMiss
from .outcomes import KnownFailures, YieldRank
from .plausibility import Distinct, Plausibility
from .precedent import Invention, Overlap, Precedent, Variety
from .rank import ReciprocalRank
from .repetition import Length, Repetition

_CHECKS = (Coverage, ForeignElements, Charge, Balanced, NonDegenerate)
_TERMS = (ReciprocalRank, NearMiss, Plausibility, Distinct, Format, Length, Repetition)
_DENSE = (Precedent, Overlap, Variety, Invention)
_FROM_ROWS = (YieldRank, KnownFailures, Temperature, Atmosphere)


@hookimpl
def register_rewards(register: Callable[[type[Reward]], None]) -> None:
    for reward in (*_TERMS, *_CHECKS, *_DENSE, *_FROM_ROWS):
        register(reward)
