"""Near-miss credit: how much of a reference the closest set gets right."""

from collections import Counter
from collections.abc import Container, Hashable
from typing import Annotated

from pydantic import Field

from ..chemistry.formula import Formula
from ..chemistry.kinship import kinship, supplies
from .attempt import Attempt
from .base import Reward

Share = Annotated[float, Field(ge=0, le=1)]

# What a precursor beyond the reference's number costs, counted in precursors. A spare source
# costs more than a wrong one, or listing two candidates for an element would beat choosing.
_SPARE_SOURCE = 2.0
_SPARE_ADDITIVE = 0.75
# A bare element is a poorer stand-in for a compound than another compound is, and the reverse.
_ELEMENT_FOR_COMPOUND = 0.75


class NearMiss(Reward):
    """The best overlap of a listed set with a reference; a difference of water only is closest."""

    name = "near_miss"
    needs_references = True

    # The credit for a precursor that differs from the reference's by water only.
    hydrate: Share = 0.95
    # The credit for another compound of the same non-volatile elements.
    same_elements: Share = 0.4
    # Each place further down the list multiplies a set's overlap by this.
    decay: Share = 0.9

    def __call__(self, attempt: Attempt) -> float:
        if attempt.rank:
            return 1.0
        wanted = {supplies(formula) for reference in attempt.references for formula in reference}
        references = [_Tally(reference, wanted) for reference in attempt.references]
        best = 0.0
        for place, candidate in enumerate(attempt.candidates):
            discount = self.decay**place
            if discount <= best:
                break
            if candidate.formulas:
                tally = _Tally(candidate.formulas, wanted)
                for reference in references:
                    best = max(best, discount * self._overlap(tally, reference))
        return best

    def _overlap(self, ours: "_Tally", theirs: "_Tally") -> float:
        equal = len(ours.formulas & theirs.formulas)
        hydrates = _common(ours.dry, theirs.dry) - equal
        alike = max(0, _common(ours.kinds, theirs.kinds) - equal - hydrates)
        unlike = _common(ours.supplies, theirs.supplies) - equal - hydrates - alike
        related = alike + _ELEMENT_FOR_COMPOUND * unlike
        credit = equal + self.hydrate * hydrates + self.same_elements * related
        size = (
            len(theirs.formulas)
            + _SPARE_SOURCE * max(0, ours.sources - theirs.sources)
            + _SPARE_ADDITIVE * max(0, ours.additives - theirs.additives)
        )
        return credit / size if credit else 0.0


class _Tally:
    """A set's precursors, counted by each kind of likeness to those that supply what is wanted."""

    def __init__(self, formulas: frozenset[Formula], wanted: Container[frozenset[str]]) -> None:
        supplied = {formula: supplies(formula) for formula in formulas}
        related = {formula: brings for formula, brings in supplied.items() if brings in wanted}
        self.formulas = formulas
        self.dry: Counter[Hashable] = Counter(kinship(formula).dry for formula in related)
        self.supplies: Counter[Hashable] = Counter(related.values())
        self.kinds: Counter[Hashable] = Counter(
            (brings, len(formula.elements) == 1) for formula, brings in related.items()
        )
        self.sources = sum(map(bool, supplied.values()))
        self.additives = len(formulas) - self.sources


def _common(ours: Counter[Hashable], theirs: Counter[Hashable]) -> int:
    return sum(min(count, ours[key]) for key, count in theirs.items() if key in ours)
