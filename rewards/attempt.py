"""What reward terms are given: one completion, read and compared with the references."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..chemistry.formula import Doped, Formula
from ..parsers.answers.answer import Answer, Status
from .trials import Trials

Precedents = Mapping[frozenset[Formula], float]


class Candidate(NamedTuple):
    """One of the first K precursor sets."""

    # The strings as the model wrote them.
    entries: tuple[str, ...]
    # Without ignored species. None if the set is empty, unreadable, known to fail or fails a
    # constraint.
    formulas: frozenset[Formula] | None
    # Why `formulas` is None.
    problem: str | None = None
    matched: bool = False
    # Whether it was tried, and never succeeded.
    failed: bool = False


@dataclass(slots=True)
class Attempt:
    """A completion and what was read from it. Terms must not change it."""

    completion: str
    answer: Answer
    # The successful sets alone, so that no term rewards a failure.
    references: tuple[frozenset[Formula], ...]
    # None unless a term or constraint in the config sets `needs_target`.
    target: Formula | None
    # The 1-based place of the first match.
    rank: int | None
    status: Status
    k: int
    _read_candidates: Callable[["Attempt"], tuple[Candidate, ...]] = field(repr=False)
    _candidates: tuple[Candidate, ...] | None = field(default=None, repr=False)
    # Sets that were tried and never succeeded. As candidates they have no formulas.
    failed: tuple[frozenset[Formula], ...] = ()
    # The outcome and conditions of each firing, for the sets of which any are known.
    trials: Trials = field(default_factory=dict)
    # Each likely set's probability. Empty unless a term sets `needs_precedents`.
    precedents: Precedents = field(default_factory=dict)
    # The host and its dopants, if the target names any.
    doped: Doped | None = None

    @property
    def material(self) -> Formula | None:
        """What checks judge by: the target, with any dopants among its elements."""
        return self.doped or self.target

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        """The first K sets. Read on first use, since the rank alone stops at the first match."""
        if self._candidates is None:
            self._candidates = self._read_candidates(self)
        return self._candidates

    def first(self, count: int) -> "Attempt":
        """The attempt, had its list ended after so many sets."""
        whole, is_hit = self.answer, bool(self.rank and self.rank <= count)
        stated = whole.conditions[:count]
        missed = whole.problem or (Status.NO_MATCH if count else Status.NO_ANSWER)
        # Spelled out, since `replace` would take as long as all the terms.
        return Attempt(
            self.completion,
            Answer(whole.sets[:count], whole.problem, whole.fenced, whole.trailing, stated),
            self.references,
            self.target,
            self.rank if is_hit else None,
            Status.MATCHED if is_hit else missed,
            self.k,
            self._read_candidates,
            self.candidates[:count],
            self.failed,
            self.trials,
            self.precedents,
            self.doped,
        )
