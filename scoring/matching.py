"""Compares an answer's sets with the references."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..chemistry.formula import Formula, FormulaError, LimitError
from ..errors import ConfigError, InputError, PluginError
from ..parsers.answers.answer import Status
from ..parsers.formula_reader import FormulaReader
from ..parsers.formulas.targets import TargetReading
from ..rewards.attempt import Attempt, Candidate, Precedents
from ..rewards.base import Check
from ..rewards.trials import UNSTATED, Trial, Trials
from .asked import NOT_SAID, Asked
from .references import AnyReference

References = tuple[frozenset[Formula], ...]
# Sets by their places.
_Read = dict[int, frozenset[Formula]]

_MOST_SEARCHED = 32
_SHAPE = 'a list of precursor sets, each a list of formulas, such as [["BaCO3", "TiO2"]]'


class _Indexed(tuple[frozenset[Formula], ...]):
    @cached_property
    def _index(self) -> frozenset[frozenset[Formula]]:
        return frozenset(self)

    def __contains__(self, formulas: object) -> bool:
        return formulas in self._index


@dataclass(slots=True)
class ReadReferences:
    """A `GroundTruth` as formulas, read once for any number of answers."""

    # Those that succeeded, and those that only failed.
    sets: References
    failed: References = ()
    trials: Trials = field(default_factory=dict)
    # None if the row has none, or no term needs them.
    precedents: Precedents | None = None
    asked: Asked = NOT_SAID
    target: str | None = None
    # None unless a term or a constraint needs it.
    reading: TargetReading | None = None

    def for_target(self, target: str | None) -> "ReadReferences":
        """A copy for one answer. Many sets are indexed, once for all copies."""
        if len(self.sets) > _MOST_SEARCHED and not isinstance(self.sets, _Indexed):
            self.sets = _Indexed(self.sets)
        known = self.sets, self.failed, self.trials, self.precedents, self.asked
        return ReadReferences(*known, target or self.target)

    def __iter__(self) -> Iterator[frozenset[Formula]]:
        return iter(self.sets)

    def __len__(self) -> int:
        return len(self.sets)

    def __contains__(self, formulas: object) -> bool:
        return formulas in self.sets


def as_sets(value: Any, what: str) -> list[list[str]]:
    """Check that `value` is a list of lists of strings. Tuples, sets and arrays will do."""
    sets = [_as_list(entries, value, what) for entries in _as_list(value, value, what)]
    for entries in sets:
        for entry in entries:
            if not isinstance(entry, str):
                raise InputError(f"{what} must be {_SHAPE}, but hold {entry!r:.80}")
    return sets


def _as_list(value: Any, whole: Any, what: str) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, str | bytes | dict) or not isinstance(value, Iterable):
        raise InputError(f"{what} must be {_SHAPE}, not {whole!r:.80}")
    return list(value)


class Matcher:
    """Reads sets as formulas, drops the ignored species, and applies the constraints."""

    def __init__(
        self, reader: FormulaReader, ignore: Iterable[str], constraints: Iterable[Check]
    ) -> None:
        self._read_set, self._read_stored = reader.read_set, reader.stored.read_set
        self._constraints = tuple(constraints)
        try:
            self._ignored = frozenset(map(reader.read, ignore))
        except FormulaError as error:
            raise ConfigError(f"ignore: {error}") from None

    def read_stored_set(self, entries: Sequence[str]) -> frozenset[Formula]:
        return self._read_stored(entries) - self._ignored

    def read_references(self, references: Sequence[AnyReference]) -> ReadReferences:
        sets = []
        trials: dict[frozenset[Formula], list[Trial]] = {}
        for number, reference in enumerate(references, start=1):
            entries = reference if isinstance(reference, list) else reference.precursors
            try:
                formulas = self._read_stored(entries)
            except FormulaError as error:
                cause: object = "an entry is blank or None" if "" in entries else error
                raise InputError(f"reference {number}: {cause}") from None
            if self._ignored:
                formulas -= self._ignored
            if not formulas:
                cause = "holds only ignored species" if entries else "is empty"
                raise InputError(f"reference {number} {cause}, so nothing could match it")
            if isinstance(reference, list):
                sets.append(formulas)
            else:
                fired = reference.conditions or UNSTATED
                trial = Trial(reference.succeeded, reference.yield_fraction, fired)
                trials.setdefault(formulas, []).append(trial)
        if not trials:
            return ReadReferences(tuple(sets), (), trials)
        succeeded = set(sets)
        sets += (
            s for s, own in trials.items() if s not in succeeded and any(t.succeeded for t in own)
        )
        succeeded.update(sets)
        failed = tuple(each for each in trials if each not in succeeded)
        return ReadReferences(tuple(sets), failed, trials)

    def rank(
        self, sets: Sequence[Sequence[str]], references: References
    ) -> tuple[int | None, Status, _Read]:
        """The place of the first match, the status that follows, and the sets read on the way."""
        read: _Read = {}
        read_set, ignored = self._read_set, self._ignored
        status = Status.NO_MATCH if sets else Status.NO_ANSWER
        for place, entries in enumerate(sets, start=1):
            try:
                formulas = read[place] = read_set(entries)
            except LimitError:
                status = Status.OVER_LIMIT
            except FormulaError:
                continue
            else:
                if (formulas - ignored if ignored else formulas) in references:
                    return place, Status.MATCHED, read
        return None, status, read

    def candidates(self, read: _Read, attempt: Attempt) -> tuple[Candidate, ...]:
        """The attempt's first K sets."""
        sets = enumerate(attempt.answer.sets[: attempt.k], start=1)
        return tuple([self._candidate(tuple(each), read.get(at), attempt) for at, each in sets])

    def _candidate(
        self, entries: tuple[str, ...], formulas: frozenset[Formula] | None, attempt: Attempt
    ) -> Candidate:
        try:
            formulas = formulas or self._read_set(entries)
            if len(formulas) < len(entries):
                # Which of two equal spellings is kept must not depend on their order.
                formulas = self._read_set(sorted(entries))
        except FormulaError as error:
            return Candidate(entries, None, str(error))
        if self._ignored:
            formulas -= self._ignored
        if not formulas:
            return Candidate(entries, None, "the set is empty")
        if formulas in attempt.references:
            return Candidate(entries, formulas, None, True)
        if formulas in attempt.failed:
            return Candidate(entries, None, "the set was tried, and failed", failed=True)
        for constraint in self._constraints:
            try:
                passed, reason = constraint.verdict(formulas, attempt.material)
            except Exception as error:
                raise PluginError(
                    f"the constraint {constraint.name!r} failed: {error!r}"
                ) from error
            if not passed:
                return Candidate(entries, None, f"fails {constraint.name}: {reason}")
        return Candidate(entries, formulas)
