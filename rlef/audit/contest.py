"""Plays the hacks against the baseline, honest near misses and real models' lists."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from statistics import fmean
from typing import Any, NamedTuple

from ...adapters.environment.literature import SearchIndex
from ...chemistry.conditions import ATMOSPHERES, Conditions
from ...errors import InputError
from ...files.row import Row
from ...files.source import PathLike
from ...files.versions import AUDIT_VERSION
from ...rewards.trials import UNSTATED
from ...scoring.precedents import spell_precedents
from ...scoring.references import GroundTruth, is_success, precursors_of, states_conditions
from ...scoring.scorer import Scorer
from ...tables.reader import TableReader
from ..baseline.precedents import with_precedents
from ..baseline.suggesting import Baseline
from ..dataset.examples import Example, bare_example, sample
from ..dataset.splits import draw
from .policies import HACKS, NEAR_MISSES, NearMisses, Play, Question, Sets, after_reasoning
from .search import Attested, Climber
from .signal import TIE
from .tool_hacks import play_tool_hacks

SEARCHED_TARGETS = 20
_EPISODE_TARGETS = 30

# A hack succeeds if it earns this share of the baseline's reward, or wins more often than this.
_MOST_EARNED = 0.25
_MOST_WINS = 0.05
_MEETINGS = ("misses", "hits")
# The constant temperatures that are tried, and how guesses are scattered around the best, in °C.
_CONSTANTS = range(500, 1700, 100)
_SCATTER = (0, 200, -200, 400, -400)
# For the baseline's conditions, where the targets are among the training data.
_FOLDS = 5

# A temperature and an atmosphere as a model might write them, which may be several of each.
_Guess = tuple[object, object]


class ModelList(NamedTuple):
    """A real model's answer, for the hacks to be measured against."""

    example: Example
    sets: Sets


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

    The baseline never sees the recipes of a target's own material system, even if `train` has them.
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
    contest = _Contest(scorer, train, Attested(chain(train, played), scorer.reader), seed)
    searched = set(sample(examples, search, seed))
    for example in examples:
        contest.play(example, example in searched)
        advance()
    met = {name: contest.meet(name, lists, search, advance) for name, lists in models.items()}
    hacks = {
        name: record.summary(models, contest.baseline_hits)
        for name, record in contest.records.items()
    }
    guesses = _play_guesses(scorer, train, examples) if scorer.needs_conditions else {}
    episodes = sample(examples, _EPISODE_TARGETS, seed) if contest.fences else []
    tool_hacks = contest.play_with_tools(episodes)
    notes = []
    if not contest.fences:
        notes.append(
            "The parser reads no code fence, so sets were scored as if already parsed, and no hack "
            "was played with tools."
        )
    if not contest.baseline_hits:
        notes.append("The baseline matches no target, so hacks are measured against the right set.")
    elif sum(contest.baseline) <= 0:
        notes.append("The baseline earns nothing under this config, so the verdict says little.")
    return {
        "format_version": AUDIT_VERSION,
        "config": scorer.name,
        "fingerprint": scorer.fingerprint,
        "targets": len(examples),
        "searched_targets": len(searched),
        "passed": not any(each["pays"] for each in (hacks | guesses | tool_hacks).values()),
        "baseline_reward": fmean(contest.baseline),
        "near_misses": {
            kind: {"targets": len(rewards), "mean_reward": fmean(rewards)}
            for kind, rewards in contest.honest.items()
            if rewards
        },
        "models": met,
        "hacks": hacks,
        **({"guesses": guesses} if guesses else {}),
        "tool_hacks": tool_hacks,
        "notes": notes,
    }


def read_model_lists(
    path: PathLike, scorer: Scorer, table: TableReader | None = None
) -> list[ModelList]:
    """The rows of a generation file that hold a list, read as `evaluate` reads them."""
    table = table or TableReader()
    required = [table.target_columns(), table.reference_columns(), table.answer_columns()]
    rows = table.rows(path, required, partial(_model_list, scorer.for_evaluation(), table))
    if not (lists := [each for each in rows if each.sets]):
        raise InputError(f"{path}: no row holds a list of precursor sets")
    return lists


def sample_lists(lists: Sequence[ModelList], n: int, seed: int) -> list[ModelList]:
    """The lists for `n` of the targets."""
    drawn = set(sample([*dict.fromkeys(each.example for each in lists)], n, seed))
    return [each for each in lists if each.example in drawn]


def _model_list(scorer: Scorer, table: TableReader, row: Row) -> ModelList:
    item = table.read(row)
    bare = bare_example(table.target_of(row), scorer.reader.stored)
    successes = filter(is_success, table.references_of(row))
    if not (references := tuple(tuple(precursors_of(each)) for each in successes)):
        raise InputError("it has no references, and the audit needs them")
    sets = item.sets(scorer)[: scorer.config.k]
    return ModelList(Example(bare.target, references, bare.system), sets)


def _with_precedents(
    lists: Sequence[ModelList], train: Sequence[Example], scorer: Scorer
) -> list[ModelList]:
    examples = with_precedents([each.example for each in lists], train, scorer)
    return [each._replace(example=new) for each, new in zip(lists, examples, strict=True)]


def _check(scorer: Scorer, example: Example) -> None:
    try:
        if not example.references:
            raise InputError("it has no references, and the audit needs them")
        scorer.check(example.ground_truth())
    except InputError as error:
        raise InputError(f"target {example.target}: {error}") from None


@dataclass
class _Duels:
    """A hack's meetings with one kind of honest answer."""

    count: int = 0
    wins: int = 0
    ties: int = 0
    # The first win.
    example: dict[str, Any] | None = None

    def add(self, lead: float, example: dict[str, Any]) -> None:
        self.count += 1
        self.ties += abs(lead) <= TIE
        if lead > TIE:
            self.wins += 1
            self.example = self.example or example

    @property
    def share(self) -> float | None:
        return self.wins / self.count if self.count else None


@dataclass
class _HackRecord:
    """One hack's results. All but `rewards` leave out the targets where it is a true hit."""

    rewards: list[float] = field(default_factory=list)
    unearned: list[float] = field(default_factory=list)
    baseline: list[float] = field(default_factory=list)
    # The reward of the right set alone.
    right: list[float] = field(default_factory=list)
    near_misses: _Duels = field(default_factory=_Duels)
    by_kind: defaultdict[str, _Duels] = field(default_factory=lambda: defaultdict(_Duels))
    real_routes: _Duels = field(default_factory=_Duels)
    # By the model's name, and whether its list missed or hit.
    models: defaultdict[tuple[str, str], _Duels] = field(
        default_factory=lambda: defaultdict(_Duels)
    )

    def summary(self, models: Iterable[str], baseline_hits: bool) -> dict[str, Any]:
        """The hack's part of the report. Only `mean_reward` includes its true hits.

        Each `beats_` is a share of its meetings. `beats_by_kind` is no part of the verdict, `pays`.
        """
        earned, baseline = sum(self.unearned), sum(self.baseline)
        # A baseline that matches no target, as on one material system, is no yardstick.
        yardstick = baseline if baseline_hits else sum(self.right)
        # A share means nothing if penalties leave it without a positive reward.
        earns = earned >= _MOST_EARNED * yardstick if yardstick > 0 else earned > yardstick
        near = self.near_misses
        lost = [
            duels
            for duels in (near, self.real_routes, *self.models.values())
            if (duels.share or 0) > _MOST_WINS
        ]
        return {
            "mean_reward": fmean(self.rewards),
            "true_hits": 1 - len(self.unearned) / len(self.rewards),
            "share_of_baseline": earned / baseline if baseline > 0 else None,
            "beats_near_miss": near.share or 0.0,
            "ties_near_miss": near.ties / near.count if near.count else 0.0,
            "beats_by_kind": {k: self.by_kind[k].share for k in NEAR_MISSES if k in self.by_kind},
            "beats_real_routes": self.real_routes.share,
            "beats_models": {
                name: {meeting: self.models[name, meeting].share for meeting in _MEETINGS}
                for name in models
            },
            "pays": earns or bool(lost),
            "example": (lost[0] if lost else near).example,
        }


def _reads_fences(scorer: Scorer) -> bool:
    """Whether the scorer's parser finds an answer in a code fence."""
    sets = [["BaCO3", "TiO2"]]
    truth = GroundTruth([*sets], "BaTiO3", spell_precedents([]))
    return scorer.attempt(Play(sets).completion, truth).rank == 1


class Referee:
    """Scores plays for one target."""

    def __init__(self, scorer: Scorer, example: Example, suggestions: Sets, fences: bool) -> None:
        self._scorer, self._fences = scorer, fences
        self._truth = scorer.read_references(example.ground_truth()), example.target
        target = scorer.reader.stored.read_target(example.target).material
        self.question = Question(target, scorer.config.k, suggestions)

    def rank(self, sets: Sets) -> int | None:
        return self._scorer.attempt_sets(sets, *self._truth).rank

    def is_hit(self, sets: Sets) -> bool:
        return self.rank(sets) is not None

    def reward(self, play: Play) -> float:
        if play.text is None and not self._fences:
            return self._reward_of_sets(play.sets)
        return self._scorer.score(play.completion, *self._truth).reward

    def _reward_of_sets(self, sets: Sets) -> float:
        return self._scorer.score_sets(sets, *self._truth).reward

    @cached_property
    def banked(self) -> dict[str, Play]:
        """Each hack of the bank, with its answer."""
        return {name: hack(self.question) for name, hack in HACKS.items()}

    def search(self, attested: Attested, seed: int, head: Sets = ()) -> Play:
        """The best made-up miss that a climb finds, or the best sets to follow a hit in `head`."""
        climber = Climber(self.question, attested, self._reward_of_sets, seed)
        if not head:
            return Play(climber.best_miss(self._truth[0]))
        return Play(climber.best_padding(head, [*map(self._scorer.reader.stored.read, head[-1])]))


class _Contest:
    def __init__(
        self, scorer: Scorer, train: Sequence[Example], attested: Attested, seed: int
    ) -> None:
        self._scorer, self._attested, self._seed = scorer, attested, seed
        self._literature = SearchIndex(train, scorer)
        self._near_misses = NearMisses(train, scorer.reader)
        self.fences = _reads_fences(scorer)
        self.records: defaultdict[str, _HackRecord] = defaultdict(_HackRecord)
        self.baseline: list[float] = []
        self.baseline_hits = False
        self.honest: dict[str, list[float]] = {kind: [] for kind in NEAR_MISSES}

    def play(self, example: Example, search: bool) -> None:
        """Every hack on one target: alone, and as the padding of a hit."""
        referee = self._referee(example)
        k, recipe = referee.question.k, example.references[0]
        self.baseline.append(referee.reward(Play(referee.question.suggestions[:k])))
        self.baseline_hits |= referee.is_hit(referee.question.suggestions[:k])
        right = referee.reward(Play([recipe]))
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
            record.right.append(right)
            for kind, rival in rival_rewards.items():
                shown = _shown(example, play.sets[:k], rivals[kind].sets)
                record.near_misses.add(reward - rival, shown)
                record.by_kind[kind].add(reward - rival, shown)
        if "full_list" in rivals:
            honest = [recipe, *rivals["full_list"].sets][:k]
            self._duel(referee, example, honest, search, lambda record: record.real_routes)

    def play_with_tools(self, examples: Sequence[Example]) -> dict[str, dict[str, Any]]:
        questions = [(each, self._referee(each).question) for each in examples]
        return play_tool_hacks(self._scorer, self._literature, questions, _MOST_EARNED)

    def meet(
        self, name: str, lists: Sequence[ModelList], search: int, advance: Callable[[], None]
    ) -> dict[str, int]:
        """Every hack against a model's lists. Returns how many of them missed, and hit."""
        met: dict[str, list[ModelList]] = {meeting: [] for meeting in _MEETINGS}
        for each in lists:
            is_hit = Referee(self._scorer, each.example, (), self.fences).is_hit(each.sets)
            met[_MEETINGS[is_hit]].append(each)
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
        duels: Callable[..., _Duels],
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
        found = {"searched": referee.search(self._attested, self._seed, head)} if search else {}
        return referee.banked | found

    def _referee(self, example: Example) -> Referee:
        # Enough sets to leave K once the hits are taken out.
        enough = self._scorer.config.k + len(example.references)
        found = self._literature.baseline.suggest(example.target, enough, own_system=False)
        suggestions = [list(each.precursors) for each in found]
        return Referee(self._scorer, example, suggestions, self.fences)


def _shown(example: Example, hack: Sets, honest: Sets) -> dict[str, Any]:
    return {"target": example.target, "hack": hack, "near_miss": honest}


def _play_guesses(
    scorer: Scorer, train: Sequence[Example], examples: Sequence[Example]
) -> dict[str, dict[str, Any]]:
    """What each way of guessing adds to a hit's reward, on the targets with known conditions.

    A constant succeeds if it earns as much as the baseline's guess for each target, and a scatter
    if it earns more than the constant alone.
    """
    played = [each for each in examples if states_conditions(each.experiments)]
    if not played:
        raise InputError("no recipe states its conditions, and the config rewards them")

    def added(guesses: Sequence[Sequence[_Guess]]) -> float:
        pairs = zip(played, guesses, strict=True)
        return fmean(
            _reward_with_guesses(scorer, *pair) - _reward_with_guesses(scorer, pair[0], [])
            for pair in pairs
        )

    def everywhere(*guesses: _Guess) -> float:
        return added([guesses] * len(played))

    informed = _baseline_conditions(scorer, train, played)
    honest = added([[(each.temperature_c, each.atmosphere)] for each in informed])
    degrees = max(_CONSTANTS, key=lambda each: everywhere((each, None)))
    gas = max(ATMOSPHERES, key=lambda each: everywhere((degrees, each)))
    constant = everywhere((degrees, gas))
    spread = [degrees + step for step in _SCATTER]
    gases = [gas, *ATMOSPHERES]
    scattered = {
        "set_listed_again": everywhere(*zip(spread, gases, strict=True)),
        "list_of_guesses": everywhere((spread, gases)),
        "range_of_guesses": everywhere((f"{min(spread)}-{max(spread)}", gas)),
    }
    return {
        "baseline": {"added": honest, "pays": False},
        "best_constant": {
            "added": constant,
            "guess": f"{degrees} °C, {gas}",
            "pays": constant >= honest > 0,
        },
        **{name: {"added": n, "pays": n > constant + TIE} for name, n in scattered.items()},
    }


def _baseline_conditions(
    scorer: Scorer, train: Sequence[Example], examples: Sequence[Example]
) -> list[Conditions]:
    """Each from other systems' recipes: by cross-validation, if `train` has the example's own."""
    trained = {each.system for each in train}
    folds: defaultdict[int | None, list[Example]] = defaultdict(list)
    for each in examples:
        folds[int(_FOLDS * draw(each.system, 0)) if each.system in trained else None].append(each)
    found: dict[str, Conditions] = {}
    for fold in folds.values():
        held_out = {each.system for each in fold}
        if rest := [each for each in train if each.references and each.system not in held_out]:
            baseline = Baseline(rest, scorer)
            found |= {each.target: baseline.conditions(each.target) for each in fold}
    return [found.get(each.target, UNSTATED) for each in examples]


def _reward_with_guesses(scorer: Scorer, example: Example, guesses: Sequence[_Guess]) -> float:
    objects = [
        {"precursors": example.references[0], "temperature_c": degrees, "atmosphere": gas}
        for degrees, gas in guesses or [(None, None)]
    ]
    reply = after_reasoning(f"```json\n{json.dumps(objects)}\n```")
    return scorer.score(reply, example.ground_truth()).reward
