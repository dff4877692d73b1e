"""The published reward."""

from .attempt import Attempt
from .base import Reward


class ReciprocalRank(Reward):
    """1/rank of the first set that equals a reference, or 0."""

    name = "reciprocal_rank"
    needs_references = True
    is_reciprocal_rank = True

    def __call__(self, attempt: Attempt) -> float:
        return 1 / attempt.rank if attempt.rank else 0.0
