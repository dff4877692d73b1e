"""The learning signal in files of rollouts: as the trainer logged it, and as a config would pay."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from ...errors import InputError
from ...files.versions import AUDIT_VERSION
from ...scoring.scorer import Scorer
from ...tables.reader import TableReader
from ...tables.rows import BadRows
from ..dataset.examples import Example
from .dumps import Rollout, read_rollouts, rollout_files
from .signal import Payout, Signal
from .targets import Targets

# The rollouts at the head of a file, whose prompts show what its template is.
_HEAD = 2048


class _Entry(NamedTuple):
    logged: Payout | None
    # None if the rollout can't be scored again.
    rescored: Payout | None


_Groups = defaultdict[Hashable, list[_Entry]]


def audit_rollouts(
    paths: Iterable[str],
    scorer: Scorer,
    examples: Iterable[Example] = (),
    group_size: int | None = None,
    advance: Callable[[], None] = lambda: None,
    table: TableReader | None = None,
) -> dict[str, Any]:
    """The report. `examples` supply the references that the files lack."""
    reader = _Reader(scorer, Targets(examples, scorer), advance, table or TableReader())
    logged, rescored = Signal(weighted=False), Signal(weighted=True)
    rollouts = alone = 0
    for group in _split(reader.groups(rollout_files(paths)), group_size):
        rollouts += len(group)
        if len(group) == 1:
            alone += 1
            continue
        for signal, outcomes in zip((logged, rescored), zip(*group, strict=True), strict=True):
            if None not in outcomes:
                signal.add(outcomes)
    reader.bad_rows.report()
    if alone == rollouts:
        raise InputError(
            "no prompt has two rollouts, so there is no group to judge. Name a trainer's dump, "
            "or several runs of `synreason predict` on the same targets with different seeds"
        )
    notes = {
        f"{alone:,} rollouts are alone in their group, and were left out.": alone,
        f"{reader.repeats:,} files that repeat a batch were left out.": reader.repeats,
        f"{reader.faults:,} rollouts were not scored again. {reader.first_fault}": reader.faults,
    }
    return {
        "format_version": AUDIT_VERSION,
        "config": scorer.name,
        "fingerprint": scorer.fingerprint,
        "rollouts": rollouts,
        "logged": logged.results() if logged.groups else None,
        "rescored": rescored.results() if rescored.groups else None,
        "notes": [note for note, count in notes.items() if count],
    }


class _Reader:
    def __init__(
        self, scorer: Scorer, targets: Targets, advance: Callable[[], None], table: TableReader
    ) -> None:
        self._scorer, self._targets, self._advance = scorer, targets, advance
        self._table, self.bad_rows = table, BadRows(table.skip_bad_rows)
        self.repeats = self.faults = 0
        self.first_fault = ""

    def groups(self, files: Sequence[str]) -> Iterator[list[_Entry]]:
        """A dump's groups end with its file. Those of generation files span them all."""
        pooled: _Groups = defaultdict(list)
        previous: list[object] = []
        for file in files:
            rollouts = read_rollouts(file, self._table, self.bad_rows)
            head = list(islice(rollouts, _HEAD))
            # TRL writes its last batch again at every logging step until it samples a new one.
            batch: list[object] = [
                (each.prompt, each.row.get("completion"), each.logged)
                for each in head
                if "advantage" in each.row
            ]
            if batch and batch == previous:
                self.repeats += 1
                continue
            previous = batch
            self._targets.learn_template([each.prompt for each in head])
            own: _Groups = defaultdict(list)
            for rollout in chain(head, rollouts):
                entry = _Entry(rollout.logged, self._rescore(rollout))
                if any(entry):
                    (own if rollout.logged else pooled)[rollout.group].append(entry)
                self._advance()
            yield from own.values()
        yield from pooled.values()

    def _rescore(self, rollout: Rollout) -> Payout | None:
        try:
            return self._score(rollout)
        except InputError as error:
            # A dump may mix in other tasks' rows, and its logged rewards still have their use.
            if rollout.logged is None:
                self.bad_rows(error)
                return None
            self.faults += 1
            self.first_fault = self.first_fault or f"The first: {error}"
            return None

    def _score(self, rollout: Rollout) -> Payout:
        item = rollout.item(self._table)
        try:
            item = self._targets.complete(item, rollout.prompt)
            if rollout.logged and not item.truth.references:
                raise InputError("the dump holds no references; name the dataset with --data")
            score = item.score(self._scorer)
        except InputError as error:
            raise rollout.row.error(str(error)) from None
        weights = self._scorer.weights
        terms = {label: weights[label] * value for label, value in score.components.items()}
        return Payout(score.reward, terms, score.rank is not None)


def _split(groups: Iterable[list[_Entry]], size: int | None) -> Iterator[list[_Entry]]:
    for group in groups:
        step = size or len(group)
        yield from (group[start : start + step] for start in range(0, len(group), step))
