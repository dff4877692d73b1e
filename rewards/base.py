"""The base classes of reward terms and of per-set checks."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

from ..chemistry.formula import Formula
from ..parsers.component import Component
from .attempt import Attempt, Candidate


class Reward(Component):
    """One term of the reward."""

    needs_target: ClassVar[bool] = False
    needs_references: ClassVar[bool] = False
    needs_precedents: ClassVar[bool] = False
    needs_conditions: ClassVar[bool] = False

    @abstractmethod
    def __call__(self, attempt: Attempt) -> float:
        """Return a finite number for any attempt; between 0 and 1 to serve as a tie-breaker."""


class Verdict(NamedTuple):
    """Whether a precursor set passes a check, and why."""

    passed: bool
    reason: str


class Check(Reward):
    """A test of one precursor set, usable as a term or as a constraint.

    As a term it is the share of the listed sets that pass. The literature outranks our rules: a set
    that matches a reference passes without being checked.
    """

    @abstractmethod
    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        """Judge one set. `target` is never None if the class sets `needs_target`."""

    def passes(self, candidate: Candidate, attempt: Attempt) -> bool:
        """Whether one of the attempt's sets passes. An unreadable one doesn't."""
        if not candidate.formulas:
            return False
        return candidate.matched or self.verdict(candidate.formulas, attempt.material).passed

    def __call__(self, attempt: Attempt) -> float:
        candidates = attempt.candidates
        passed = sum(self.passes(candidate, attempt) for candidate in candidates)
        return passed / len(candidates) if candidates else 0.0
