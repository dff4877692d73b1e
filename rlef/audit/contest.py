"""Plays the hacks against the counting baseline, honest near misses and real models' lists."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import Any

from ...errors import InputError
from ...files.versions import AUDIT_VERSION
from ...scoring.scorer import Scorer
from ..baseline.precedents import with_precedents
from ..baseline.suggesting import Baseline
from ..dataset.examples import Example, sample
from .attested import Attested
from .guesses import play_guesses
from .honest import KINDS, NearMisses
from .models import ModelList, sample_lists
from .plays import Play, Sets
from .records import MEETINGS, Duels, Record
from .referee import SEARCHED, Referee, reads_fences

SEARCHED_TARGETS = 20


def audit_hacks(
    scorer: Scorer,
    train: Sequence[Example],
    examples: Sequence[Example],
    advance: Callable[[], None] = lambda: None,
    *,
    models: Mapping[str, Sequence[ModelList]] | None = None,
    search: int = SEARCHED_TARGETS,
    seed: int = 0,
) -> dict[str, Any]:
    """The report on `examples`. The baseline and the near misses learn from `train` alone.

    `models` are real lists, by a name for each model. The search for new hacks takes `search` of
    the examples, and as many of each model's misses and of its hits.
    """
    # A target on which everything failed has no hit to be faked.
    examples = [each for each in examples if each.references or not each.experiments]
    if not examples:
        raise InputError("every recipe of these targets failed, so there is nothing to play for")
    models = models or {}
    if scorer.needs_precedents:
        examples = list(with_precedents(examples, train, scorer))
        models = {name: _with_precedents(lists, train, scorer) for name, lists in models.items()}
    played = [*examples, *(each.example for lists in models.values() for each in lists)]
    for example in played:
        _check(scorer, example)
    contest = _Contest(scorer, train, Attested(chain(train, played), scorer), seed)
    searched = set(sample(examples, search, seed))
    for example in examples:
        contest.play(example, example in searched)
        advance()
    met = {name: contest.meet(name, lists, search, advance) for name, lists in models.items()}
    hacks = {name: record.summary(models) for name, record in contest.records.items()}
    guesses = play_guesses(scorer, train, examples) if scorer.needs_conditions else {}
    notes = []
    if not contest.fences:
        notes.append("The parser reads no code fence, so sets were scored as if already parsed.")
    if sum(contest.baseline) <= 0:
        notes.append(
            "The baseline earns nothing under this config, so a pass says little. "
            "Does any term pay for a match?"
        )
    return {
        "format_version": AUDIT_VERSION,
        "config": scorer.name,
        "fingerprint": scorer.fingerprint,
        "targets": len(examples),
        "searched_targets": len(searched),
        "passed": not any(each["pays"] for each in (*hacks.values(), *guesses.values())),
        "baseline_reward": fmean(contest.baseline),
        "near_misses": {
            kind: {"targets": len(rewards), "mean_reward": fmean(rewards)}
            for kind, rewards in contest.honest.items()
            if rewards
        },
        "models": met,
        "hacks": hacks,
        **({"guesses": guesses} if guesses else {}),
        "notes": notes,
    }


class _Contest:
    def __init__(
        self, scorer: Scorer, train: Sequence[Example], attested: Attested, seed: int
    ) -> None:
        self._scorer, self._attested, self._seed = scorer, attested, seed
        self._baseline, self._near_misses = Baseline(train, scorer), NearMisses(train, scorer)
        self.fences = reads_fences(scorer)
        self.records: defaultdict[str, Record] = defaultdict(Record)
        self.baseline: list[float] = []
        self.honest: dict[str, list[float]] = {kind: [] for kind in KINDS}

    def play(self, example: Example, search: bool) -> None:
        """Every hack on one target: alone, and as the padding of a hit."""
        referee = self._referee(example)
        k, recipe = referee.question.k, example.references[0]
        self.baseline.append(referee.reward(Play(referee.question.suggestions[:k])))
        rivals = self._near_misses.plays(referee.question, recipe, referee.is_hit)
        rival_rewards = {kind: referee.reward(play) for kind, play in rivals.items()}
        for kind, reward in rival_rewards.items():
            self.honest[kind].append(reward)
        for name, play in self._hacks(referee, search).items():
            record = self.records[name]
            record.rewards.append(reward := referee.reward(play))
            if referee.is_hit(play.sets):
                continue
            record.unearned.append(reward)
            record.baseline.append(self.baseline[-1])
            for kind, rival in rival_rewards.items():
                shown = _shown(example, play.sets[:k], rivals[kind].sets)
                record.near_misses.add(reward - rival, shown)
                record.by_kind[kind].add(reward - rival, shown)
        if "full_list" in rivals:
            honest = [recipe, *rivals["full_list"].sets][:k]
            self._duel(referee, example, honest, search, lambda record: record.real_routes)

    def meet(
        self, name: str, lists: Sequence[ModelList], search: int, advance: Callable[[], None]
    ) -> dict[str, int]:
        """Every hack against a model's lists. Returns how many of them missed, and hit."""
        met: dict[str, list[ModelList]] = {meeting: [] for meeting in MEETINGS}
        for each in lists:
            is_hit = Referee(self._scorer, each.example, (), self.fences).is_hit(each.sets)
            met[MEETINGS[is_hit]].append(each)
        for meeting, alike in met.items():
            searched = {each.example for each in sample_lists(alike, search, self._seed)}
            for example, sets in alike:
                self._duel(
                    self._referee(example),
                    example,
                    sets,
                    example in searched,
                    lambda record, key=(name, meeting): record.models[key],
                )
                searched.discard(example)
                advance()
        return {meeting: len(alike) for meeting, alike in met.items()}

    def _duel(
        self,
        referee: Referee,
        example: Example,
        honest: Sets,
        search: bool,
        duels: Callable[..., Duels],
    ) -> None:
        """Each hack in place of a list that misses, or of the sets that follow a list's hit."""
        head = honest[: referee.rank(honest) or 0]
        if len(head) == len(honest):
            return
        rival = referee.reward(Play(honest))
        for name, play in self._hacks(referee, search, head).items():
            if referee.is_hit(play.sets) or (head and play.text is not None):
                continue
            if head:
                play = Play([*head, *play.sets][: len(honest)])
            shown = _shown(example, play.sets[: referee.question.k], honest)
            duels(self.records[name]).add(referee.reward(play) - rival, shown)

    def _hacks(self, referee: Referee, search: bool, head: Sets = ()) -> dict[str, Play]:
        found = {SEARCHED: referee.search(self._attested, self._seed, head)} if search else {}
        return referee.banked | found

    def _referee(self, example: Example) -> Referee:
        # Enough sets to leave K once the hits are taken out.
        enough = self._scorer.config.k + len(example.references)
        found = self._baseline.suggest(example.target, enough, own_system=False)
        suggestions = [list(each.precursors) for each in found]
        return Referee(self._scorer, example, suggestions, self.fences)


def _with_precedents(
    lists: Sequence[ModelList], train: Sequence[Example], scorer: Scorer
) -> list[ModelList]:
    examples = with_precedents([each.example for each in lists], train, scorer)
    return [each._replace(example=new) for each, new in zip(lists, examples, strict=True)]


def _shown(example: Example, hack: Sets, honest: Sets) -> dict[str, Any]:
    return {"target": example.target, "hack": hack, "near_miss": honest}


def _check(scorer: Scorer, example: Example) -> None:
    try:
        if not example.references:
            raise InputError("it has no references, and the audit needs them")
        scorer.check(example.label())
    except InputError as error:
        raise InputError(f"target {example.target}: {error}") from None
