"""The base classes of reward terms and of per-set checks."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ..chemistry.equation import Equation, Route
from ..chemistry.formula import Formula
from ..component import ScoringComponent
from ..parsers.formulas.targets import TargetReading
from .attempt import Attempt, Candidate


class Reward(ScoringComponent):
    """One term of the reward."""

    needs_target: ClassVar[bool] = False
    needs_references: ClassVar[bool] = False
    needs_precedents: ClassVar[bool] = False
    needs_conditions: ClassVar[bool] = False
    # Whether it reads failures, yields or firings, which a trainer's dump leaves out.
    needs_experiments: ClassVar[bool] = False
    # Tie-breakers are scaled to the weight of such terms, so that they never reorder ranks.
    is_reciprocal_rank: ClassVar[bool] = False

    @abstractmethod
    def __call__(self, attempt: Attempt) -> float:
        """Return a finite number for any attempt; between 0 and 1 to serve as a tie-breaker."""


class Verdict(NamedTuple):
    """Whether a precursor set passes a check, and why."""

    passed: bool
    reason: str


@dataclass(frozen=True)
class Synthesis:
    """A target and its precursors as `verify` reads them, with their route and their equation."""

    target: TargetReading
    precursors: frozenset[Formula]
    # Those that go into the target: no flux or the like, and no source of an unstated dopant.
    reacting: frozenset[Formula]
    # Those that are weighed, in their order: all but such sources.
    weighed: Sequence[Formula]
    route: Route
    # None if none balances, or if the target's amounts are open.
    equation: Equation | None
    # Why none balances.
    fault: str | None

    @property
    def sources(self) -> frozenset[Formula]:
        """All but the fluxes, solvents, mineralisers and foreign reductants."""
        return self.reacting | self.precursors.difference(self.weighed)


class Check(Reward):
    """A test of one precursor set, usable as a term or as a constraint.

    As a term it is the share of the listed sets that pass. The literature outranks our rules: a set
    that matches a reference passes without being checked.
    """

    # Whether `verify` runs it though no config names it. None: if its plugin was given by the user,
    # and not if that is merely installed.
    in_verify: ClassVar[bool | None] = None
    # Whether `verify` gives no masses for a set that fails it.
    withholds_masses: ClassVar[bool] = False

    @abstractmethod
    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        """Judge one set. `target` is never None if the class sets `needs_target`."""

    def verify(self, synthesis: Synthesis) -> Verdict:
        """The verdict in `verify`, which knows more of a synthesis than its set."""
        judged = synthesis.sources if self.needs_target else synthesis.precursors
        return self.verdict(judged, synthesis.target.material)

    def notes(self, synthesis: Synthesis) -> Iterable[str]:
        """What `verify` should tell whoever weighs it, whether or not it passes."""
        return ()

    def passes(self, candidate: Candidate, attempt: Attempt) -> bool:
        """Whether one of the attempt's sets passes. An unreadable one doesn't."""
        if not candidate.formulas:
            return False
        return candidate.matched or self.verdict(candidate.formulas, attempt.material).passed

    def __call__(self, attempt: Attempt) -> float:
        candidates = attempt.candidates
        passed = sum(self.passes(candidate, attempt) for candidate in candidates)
        return passed / len(candidates) if candidates else 0.0
