"""Registers the built-in rewards, through the hook that plugins use."""

from collections.abc import Callable

from ..parsers.component import hookimpl
from .base import Reward
from .charge import Charge
from .coverage import Coverage
from .degenerate import NonDegenerate
from .foreign import ForeignElements
from .format import Format
from .near_miss import NearMiss
from .plausibility import Distinct, Plausibility
from .rank import ReciprocalRank
from .reaction import Balanced
from .repetition import Length, Repetition

_CHECKS = (Coverage, ForeignElements, Charge, Balanced, NonDegenerate)
_TERMS = (ReciprocalRank, NearMiss, Plausibility, Distinct, Format, Length, Repetition)


@hookimpl
def register_rewards(register: Callable[[type[Reward]], None]) -> None:
    for reward in (*_TERMS, *_CHECKS):
        register(reward)
