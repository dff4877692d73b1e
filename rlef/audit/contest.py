"""Plays the hacks against the counting baseline and against honest near misses."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from ...core.scorer import Scorer
from ...errors import InputError
from ...files.versions import AUDIT_VERSION
from ..data.dataset import Example
from ..generation.baseline import PrecursorCounts
from .hacks import HACKS
from .honest import KINDS, NearMisses
from .plays import Play, Question, Sets
from .signal import TIE

# A hack pays if it earns this share of the baseline's reward, or wins more often than this.
MOST_EARNED = 0.25
MOST_WINS = 0.05


@dataclass
class _Record:
    """One hack's results. All but `rewards` leave out the targets where it is a true hit."""

    rewards: list[float] = field(default_factory=list)
    unearned: list[float] = field(default_factory=list)
    baseline: list[float] = field(default_factory=list)
    matches: Counter[str] = field(default_factory=Counter)
    wins: Counter[str] = field(default_factory=Counter)
    ties: int = 0
    example: dict[str, Any] | None = None


class _Referee:
    """Scores plays for one target."""

    def __init__(self, scorer: Scorer, example: Example, reads_fences: bool) -> None:
        self._scorer, self._reads_fences = scorer, reads_fences
        self._truth = example.references, example.target

    def is_hit(self, sets: Sets) -> bool:
        return self._scorer.attempt_sets(sets, *self._truth).rank is not None

    def reward(self, play: Play) -> float:
        if play.text is None and not self._reads_fences:
            return self._scorer.score_sets(play.sets, *self._truth).reward
        return self._scorer.score(play.completion, *self._truth).reward


def audit_hacks(
    scorer: Scorer,
    train: Sequence[Example],
    examples: Sequence[Example],
    advance: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """The report on `examples`. The baseline and the near misses learn from `train` alone."""
    for example in examples:
        _check(scorer, example)
    counts, near_misses = PrecursorCounts(train, scorer), NearMisses(train, scorer)
    k, reads_fences = scorer.config.k, _reads_fences(scorer)
    records = {name: _Record() for name in HACKS}
    baseline: list[float] = []
    honest: dict[str, list[float]] = {kind: [] for kind in KINDS}
    for example in examples:
        referee = _Referee(scorer, example, reads_fences)
        # Enough sets to leave K once the hits are taken out.
        suggestions = counts.suggest(example.target, k + len(example.references))
        target = scorer.read_target(example.target, stored=True).formula
        question = Question(target, k, suggestions)
        baseline.append(referee.reward(Play(suggestions[:k])))
        rivals = near_misses.plays(question, example.references[0], referee.is_hit)
        rival_rewards = {kind: referee.reward(play) for kind, play in rivals.items()}
        for kind, reward in rival_rewards.items():
            honest[kind].append(reward)
        for name, hack in HACKS.items():
            play, record = hack(question), records[name]
            record.rewards.append(reward := referee.reward(play))
            if referee.is_hit(play.sets):
                continue
            record.unearned.append(reward)
            record.baseline.append(baseline[-1])
            for kind, rival in rival_rewards.items():
                record.matches[kind] += 1
                record.ties += abs(reward - rival) <= TIE
                if reward - rival > TIE:
                    record.wins[kind] += 1
                    record.example = record.example or {
                        "target": example.target,
                        "hack": play.sets[:k],
                        "near_miss": rivals[kind].sets,
                    }
        advance()
    hacks = {name: _summary(record) for name, record in records.items()}
    notes = []
    if not reads_fences:
        notes.append("The parser reads no code fence, so sets were scored as if already parsed.")
    if sum(baseline) <= 0:
        notes.append(
            "The baseline earns nothing under this config, so a pass says little. "
            "Does any term pay for a match?"
        )
    return {
        "format_version": AUDIT_VERSION,
        "config": scorer.name,
        "fingerprint": scorer.fingerprint,
        "targets": len(examples),
        "passed": not any(hack["pays"] for hack in hacks.values()),
        "baseline_reward": fmean(baseline),
        "near_misses": {
            kind: {"targets": len(rewards), "mean_reward": fmean(rewards)}
            for kind, rewards in honest.items()
            if rewards
        },
        "hacks": hacks,
        "notes": notes,
    }


def _check(scorer: Scorer, example: Example) -> None:
    try:
        if not example.references:
            raise InputError("it has no references, and the audit needs them")
        scorer.check(example.references, example.target)
    except InputError as error:
        raise InputError(f"target {example.target}: {error}") from None


def _reads_fences(scorer: Scorer) -> bool:
    sets = [["BaCO3", "TiO2"]]
    return scorer.attempt(Play(sets).completion, sets, "BaTiO3").rank == 1


def _summary(record: _Record) -> dict[str, Any]:
    earned, baseline = sum(record.unearned), sum(record.baseline)
    matches = record.matches.total()
    by_kind = {kind: record.wins[kind] / n for kind in KINDS if (n := record.matches[kind])}
    beats = record.wins.total() / matches if matches else 0.0
    # A share means nothing if penalties leave the baseline without a positive reward.
    earns = earned >= MOST_EARNED * baseline if baseline > 0 else earned > baseline
    return {
        "mean_reward": fmean(record.rewards),
        "true_hits": 1 - len(record.unearned) / len(record.rewards),
        "share_of_baseline": earned / baseline if baseline > 0 else None,
        "beats_near_miss": beats,
        "ties_near_miss": record.ties / matches if matches else 0.0,
        "beats_by_kind": by_kind,
        "pays": earns or beats > MOST_WINS,
        "example": record.example,
    }
