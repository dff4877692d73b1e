"""One target's plays, and what a scorer pays for them."""

from functools import cached_property

from ...scoring.precedents import spell_precedents
from ...scoring.references import GroundTruth
from ...scoring.scorer import Scorer
from ..dataset.examples import Example
from .attested import Attested
from .hacks import HACKS
from .plays import Play, Question, Sets
from .search import Climber

SEARCHED = "searched"


def reads_fences(scorer: Scorer) -> bool:
    """Whether the scorer's parser finds an answer in a code fence."""
    sets = [["BaCO3", "TiO2"]]
    label = GroundTruth([*sets], "BaTiO3", spell_precedents([]))
    return scorer.attempt(Play(sets).completion, label).rank == 1


class Referee:
    """Scores plays for one target."""

    def __init__(self, scorer: Scorer, example: Example, suggestions: Sets, fences: bool) -> None:
        self._scorer, self._fences = scorer, fences
        self._truth = scorer.read_references(example.label()), example.target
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
