"""The learning signal in rollouts: as the trainer logged it, and as a config would score them.

Rollouts come from our generation files, and from the dumps of verl and TRL.
"""

import json
import math
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from ...chemistry.formula import Formula, FormulaError
from ...errors import InputError
from ...files.cells import is_empty
from ...files.reading import read_rows
from ...files.row import Row
from ...files.text import excerpt
from ...files.versions import AUDIT_VERSION
from ...scoring.asked import NOT_SAID
from ...scoring.references import AnyReference, read_truth
from ...scoring.scorer import Scorer
from ...tables.reader import AnswerRow, TableReader
from ...tables.rows import BadRows
from ..dataset.examples import Example
from ..prompts.prompt import EXAMPLE_SETS, fenced_answer
from .signal import RolloutReward, Signal

# The rollouts at the head of a file, whose prompts show what its template is.
_HEAD = 2048
_SUFFIXES = (".jsonl", ".parquet")
# Beside these, TRL's numeric columns are its reward functions.
_TRL_COLUMNS = ("step", "advantage")
_VERL_TERM = "term_"
# verl's v1 trainer names a rollout {group}_{rollout}_{turn}.
_VERL_UID = re.compile(r"(.+)_(\d+)_(\d+)")
_MESSAGES = re.compile(r'\[?\{\s*"(?:role|content|reasoning\w*|thinking)"')
# A word goes on over a target's dopants, as in `SrAl2O4:Eu2+, Dy3+`.
_DOPANT = r" ?(?:[\d.]+ ?(?:mol|at)?%? ?)?[A-Z][a-z]?(?:\d?\+)?(?:0\.\d+)?(?![\w(])"
_WORD = re.compile(rf"[\w().·/\[\]]+(?::{_DOPANT}(?:[,/]{_DOPANT})*)?")


class _RolloutRow(NamedTuple):
    row: Row
    # Equal for the rollouts that the trainer compares with one another.
    group: Hashable
    prompt: str
    # What the trainer received, if the file says.
    logged: RolloutReward | None

    def item(self, table: TableReader) -> AnswerRow:
        """What there is to score. A dump may lack the target and the references."""
        row = self.row
        if not _is_verl(row, table):
            return table.read(row)
        item = replace(table, completion="output").read(row)
        if is_empty(row.get("gts")):
            return item
        try:
            truth = read_truth(row.get("gts"), item.truth.target)
        except InputError as error:
            raise row.error(f"gts: {error}") from None
        return item.with_truth(references=truth.references, target=truth.target)


class _BothRewards(NamedTuple):
    logged: RolloutReward | None
    # None if the rollout can't be scored again.
    rescored: RolloutReward | None


_Groups = defaultdict[Hashable, list[_BothRewards]]


def audit_rollouts(
    paths: Iterable[str],
    scorer: Scorer,
    examples: Iterable[Example] = (),
    group_size: int | None = None,
    advance: Callable[[], None] = lambda: None,
    table: TableReader | None = None,
) -> dict[str, Any]:
    """The report. `examples` supply the references that the files lack."""
    reader = _Rescorer(scorer, TargetFinder(examples, scorer), advance, table or TableReader())
    logged, rescored = Signal(weighted=False), Signal(weighted=True)
    rollouts = alone = 0
    for group in _split(reader.groups(_rollout_files(paths)), group_size):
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


class TargetFinder:
    """Fills in what a dump lacks: the target from its prompt, the references from a dataset."""

    def __init__(self, examples: Iterable[Example], scorer: Scorer) -> None:
        self._scorer = scorer
        # A laboratory's table gives each of a target's recipes a row of its own.
        self._references: defaultdict[Formula | None, list[AnyReference]] = defaultdict(list)
        self._precedents: dict[Formula | None, str | None] = {}
        asked = set()
        for example in examples:
            asked.add(example.asked)
            formula = self._formula(example.target)
            self._references[formula] += example.ground_truth().references
            self._precedents[formula] = example.precedents
        # A dataset has one prompt, which a dump says nothing of.
        self._asked = asked.pop() if len(asked) == 1 else NOT_SAID
        # One prompt shows no template, so until there are two, it is our own worked example.
        self._template = _words(f"BaTiO3 {fenced_answer(EXAMPLE_SETS)}")
        self._found: dict[str, list[str]] = {}

    def learn_template(self, prompts: Sequence[str]) -> None:
        """What several prompts all hold, such as a worked example, is the target of none."""
        self._found = {}
        if len(distinct := set(prompts)) > 1:
            self._template = reduce(operator.and_, map(_words, distinct))

    def complete(self, item: AnswerRow, prompt: str) -> AnswerRow:
        if item.truth.asked == NOT_SAID:
            item = item.with_truth(asked=self._asked)
        # A trainer's dump holds the successful sets at most.
        reads_more = self._scorer.needs_precedents or self._scorer.needs_experiments
        needs_row = reads_more and not item.truth.precedents
        lacks_references = not item.truth.references or needs_row
        if not item.truth.target and (
            self._scorer.needs_target or (lacks_references and self._references)
        ):
            item = item.with_truth(target=self._target(prompt))
        if lacks_references and self._references:
            if (references := self._references.get(self._formula(item.truth.target))) is None:
                raise InputError(f"the dataset has no target {item.truth.target}")
            precedents = self._precedents[self._formula(item.truth.target)]
            return item.with_truth(references=[*references], precedents=precedents)
        return item

    def _target(self, prompt: str) -> str:
        if prompt not in self._found:
            words = _words(prompt)
            own = words - self._template if self._template <= words else words
            found = self._formulas(own) or self._formulas(words)
            known = [word for word in found if self._formula(word) in self._references]
            self._found[prompt] = known or found
        found = self._found[prompt]
        if len(found) != 1:
            seen = f"it could be any of {', '.join(found[:5])}" if found else "it holds no formula"
            raise InputError(f"the target can't be told from the prompt: {seen}")
        return found[0]

    def _formulas(self, words: Iterable[str]) -> list[str]:
        # Not names, and not words such as "I" or "In", which prose holds too.
        return [
            word
            for word in words
            if not word[0].islower() and (formula := self._formula(word))
            if len(formula.elements) > 1 or formula in self._references
        ]

    def _formula(self, text: str | None) -> Formula | None:
        with suppress(FormulaError):
            return self._scorer.reader.stored.read_target(text or "").material
        return None


def _words(text: str) -> Counter[str]:
    words = (word.strip("._") for word in _WORD.findall(text))
    return Counter(filter(None, words))


class _Rescorer:
    def __init__(
        self, scorer: Scorer, targets: TargetFinder, advance: Callable[[], None], table: TableReader
    ) -> None:
        self._scorer, self._targets, self._advance = scorer, targets, advance
        self._table, self.bad_rows = table, BadRows(table.skip_bad_rows)
        self.repeats = self.faults = 0
        self.first_fault = ""

    def groups(self, files: Sequence[str]) -> Iterator[list[_BothRewards]]:
        """A dump's groups end with its file. Those of generation files span them all."""
        pooled: _Groups = defaultdict(list)
        previous: list[object] = []
        for file in files:
            rollouts = _read_rollouts(file, self._table, self.bad_rows)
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
                entry = _BothRewards(rollout.logged, self._rescore(rollout))
                if any(entry):
                    (own if rollout.logged else pooled)[rollout.group].append(entry)
                self._advance()
            yield from own.values()
        yield from pooled.values()

    def _rescore(self, rollout: _RolloutRow) -> RolloutReward | None:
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

    def _score(self, rollout: _RolloutRow) -> RolloutReward:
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
        return RolloutReward(score.reward, terms, score.rank is not None)


def _split(groups: Iterable[list[_BothRewards]], size: int | None) -> Iterator[list[_BothRewards]]:
    for group in groups:
        step = size or len(group)
        yield from (group[start : start + step] for start in range(0, len(group), step))


def _rollout_files(paths: Iterable[str]) -> list[str]:
    """The files named, and those in the folders named, in the order of their steps."""
    files = []
    for path in paths:
        if not Path(path).is_dir():
            files.append(path)
            continue
        # TRL writes into a folder of this name under its output_dir.
        folder = Path(path, "completions") if Path(path, "completions").is_dir() else Path(path)
        found = [file for file in folder.iterdir() if file.suffix in _SUFFIXES]
        if not found:
            raise InputError(f"{path}: the folder holds no {' or '.join(_SUFFIXES)} file")
        files += map(str, sorted(found, key=lambda file: (len(file.name), file.name)))
    # `runs/*` also matches the record that lies beside each generation file.
    return list(dict.fromkeys(file for file in files if not file.endswith(".run.json")))


def _read_rollouts(path: str, table: TableReader, bad_rows: BadRows) -> Iterator[_RolloutRow]:
    """The rollouts of one file, whose writer is known by its columns."""
    usual, *others = table.answer_columns()
    required = [(usual, "output", *others)]
    rows = read_rows(path, required, on_bad_row=bad_rows, encoding=table.encoding)
    if (head := next(rows, None)) is None:
        return iter(())
    rows = chain([head], rows)
    if _is_verl(head, table):
        return _verl(path, rows)
    return _trl(path, list(rows)) if "advantage" in head else _ours(rows, table, bad_rows)


def _is_verl(row: Row, table: TableReader) -> bool:
    return "output" in row and table.answer_columns()[0] not in row


def _ours(rows: Iterable[Row], table: TableReader, bad_rows: BadRows) -> Iterator[_RolloutRow]:
    """Files are pooled, so runs with different seeds make up a target's group."""
    for row in rows:
        prompt = _text(_decoded(row.get("prompt")))
        if name := table.target_of(row) or prompt:
            yield _RolloutRow(row, (row.text("step"), name), prompt, None)
        else:
            cause = "the row has neither a target nor a prompt, so its group is unknown"
            bad_rows(row.error(cause))


def _verl(path: str, rows: Iterable[Row]) -> Iterator[_RolloutRow]:
    """Only the v1 trainer names the groups. The older one may shuffle them within a step."""
    rollouts: dict[Hashable, _RolloutRow] = {}
    for row in rows:
        prompt, uid = _text(row.get("input")), _VERL_UID.fullmatch(row.text("uid"))
        if not prompt and not uid:
            raise row.error("the row has neither an input nor a uid, so its group is unknown")
        terms = {
            key.removeprefix(_VERL_TERM): _number(row, key)
            for key in row.values
            if key.startswith(_VERL_TERM)
        }
        group = path, row.text("step"), uid[1] if uid else prompt
        # Of a rollout's turns, which are sorted, the last is the one that is rewarded.
        rollouts[(group, uid[2]) if uid else row.place] = _RolloutRow(
            row, group, prompt, RolloutReward(_number(row, "score"), terms)
        )
    return iter(rollouts.values())


def _trl(path: str, rows: Sequence[Row]) -> Iterator[_RolloutRow]:
    """A group's rows follow one another, and all groups are of one size."""
    for row in rows:
        row.values.update({key: _decoded(row.get(key)) for key in ("prompt", "completion")})
    prompts = [_text(row.get("prompt")) for row in rows]
    if not all(prompts):
        raise rows[prompts.index("")].error("the row has no prompt, so its group is unknown")
    steps = (row.text("step") for row in rows)
    size = math.gcd(*(len(list(run)) for _, run in groupby(zip(steps, prompts, strict=True))))
    for index, (row, prompt) in enumerate(zip(rows, prompts, strict=True)):
        terms = {
            key: float(value)
            for key, value in row.values.items()
            if key not in _TRL_COLUMNS and isinstance(value, int | float) and math.isfinite(value)
        }
        yield _RolloutRow(
            row, (path, index // size), prompt, RolloutReward(_number(row, "advantage"), terms)
        )


def _number(row: Row, column: str) -> float:
    value = row.get(column)
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise row.error(f"{column} should be a finite number, not {excerpt(value)}")
    return number


def _decoded(cell: object) -> object:
    """TRL stores chat messages as JSON text when they differ in their keys."""
    if isinstance(cell, list):
        return list(map(_decoded, cell))
    if isinstance(cell, str) and _MESSAGES.match(cell):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _text(prompt: object) -> str:
    """Every string in a prompt, which may be chat messages."""
    if isinstance(prompt, dict | list):
        return "\n".join(map(_text, prompt.values() if isinstance(prompt, dict) else prompt))
    return "" if is_empty(prompt) else str(prompt)
