"""Near-miss credit: how much of a reference the closest set gets right."""

from operator import itemgetter
from typing import Annotated

from pydantic import Field

from ..chemistry.formula import Formula
from ..chemistry.reagents import listed_reagents
from .attempt import Attempt
from .base import Reward
from .traits import Traits, is_invented, traits

Share = Annotated[float, Field(ge=0, le=1)]

# What a precursor beyond the reference's number costs, counted in precursors. A spare source
# costs more than a wrong one, or listing two candidates for an element would beat choosing.
_SPARE_SOURCE = 2.0
_SPARE_ADDITIVE = 0.75
# A bare element is a poorer stand-in for a compound than another compound is, and the reverse.
_ELEMENT_FOR_COMPOUND = 0.75
# An invented compound has the right element, and no more.
_INVENTED_FOR_REAL = 0.1


class NearMiss(Reward):
    """The best overlap of a listed set with a reference; a difference of water only is closest."""

    name = "near_miss"
    revision = 3
    needs_references = True

    # The credit for a precursor that differs from the reference's by water only.
    hydrate: Share = 0.95
    # The credit for another compound of the same non-volatile elements.
    same_elements: Share = 0.4
    # Each place further down the list multiplies a set's overlap by this.
    decay: Share = 0.9

    def model_post_init(self, context: object, /) -> None:
        listed_reagents()

    def __call__(self, attempt: Attempt) -> float:
        if attempt.rank:
            return 1.0
        best = 0.0
        for place, candidate in enumerate(attempt.candidates):
            discount = self.decay**place
            if discount <= best:
                break
            if formulas := candidate.formulas:
                for reference in attempt.references:
                    best = max(best, discount * self._overlap(formulas, reference, attempt))
        return best

    def _overlap(
        self, formulas: frozenset[Formula], reference: frozenset[Formula], attempt: Attempt
    ) -> float:
        ours = [*map(traits, formulas - reference)]
        theirs = [*map(traits, reference - formulas)]
        pairs = [
            (_distance(one, other, attempt), one, other)
            for one in ours
            for other in theirs
            if one.supplies == other.supplies
        ]
        credit: float = len(formulas) - len(ours)
        alike = self.same_elements
        credits = self.hydrate, alike, alike * _ELEMENT_FOR_COMPOUND, alike * _INVENTED_FOR_REAL
        paired: set[Traits] = set()
        for distance, one, other in sorted(pairs, key=itemgetter(0)):
            if one not in paired and other not in paired:
                paired.update((one, other))
                credit += credits[distance]
        if not credit:
            return 0.0
        spare = sum([each.supplies > 0 for each in ours])
        spare -= sum([each.supplies > 0 for each in theirs])
        additives = len(ours) - len(theirs) - spare
        size = len(reference) + _SPARE_SOURCE * max(0, spare) + _SPARE_ADDITIVE * max(0, additives)
        return credit / size


def _distance(ours: Traits, theirs: Traits, attempt: Attempt) -> int:
    """Between sources of the same elements: 0 for hydrates, up to 3 for an invented one."""
    if is_invented(ours, attempt.material, attempt.references):
        return 3
    if ours.dry == theirs.dry:
        return 0
    return 1 if (ours.size == 1) == (theirs.size == 1) else 2
