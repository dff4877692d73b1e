"""Honest near misses: what a model that knows the chemistry writes when it just fails to match."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from ...chemistry.formula import Formula
from ...chemistry.sources import holds_target, supplies
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ..dataset.examples import Example
from .plays import Play, Question, Sets

KINDS = ("other_source", "other_hydrate", "one_extra", "full_list", "list_with_slip")

# Citric acid and urea. The second serves where the reference holds the first.
_FUELS = ("C6H8O7", "CO(NH2)2")


class NearMisses:
    """Makes near misses from a target's commonest recipe and the training split's precursors."""

    def __init__(self, train: Iterable[Example], scorer: Scorer | None = None) -> None:
        self._read = (scorer or default_scorer()).reader.stored.read
        uses = Counter(
            self._read(text) for row in train for recipe in row.references for text in recipe
        )
        self._sources: defaultdict[frozenset[str], list[Formula]] = defaultdict(list)
        for formula, _ in uses.most_common():
            # A bare element in place of a compound is a hack of its own.
            if supplies(formula) and len(formula.elements) > 1:
                self._sources[supplies(formula)].append(formula)

    def plays(
        self, question: Question, recipe: Sequence[str], is_hit: Callable[[Sets], bool]
    ) -> dict[str, Play]:
        """One play of each kind that the target allows. None of them matches a reference."""

        def misses(sets: Iterable[Sequence[str]], most: int = 1) -> list[Sequence[str]]:
            return list(islice((each for each in sets if not is_hit([each])), most))

        full_list = misses(question.suggestions, question.k)
        answers = (
            misses(self._swaps(question.target, recipe, by_water=False)),
            misses(self._swaps(question.target, recipe, by_water=True)),
            misses([*recipe, fuel] for fuel in _FUELS),
            full_list,
            _with_slip(full_list, misses),
        )
        return {kind: Play(sets) for kind, sets in zip(KINDS, answers, strict=True) if sets}

    def _swaps(self, target: Formula, recipe: Sequence[str], by_water: bool) -> Iterator[list[str]]:
        """The recipe with one precursor exchanged for another real source, commonest first."""
        swaps = []
        for place, text in enumerate(recipe):
            old = self._read(text)
            for popularity, new in enumerate(self._sources.get(supplies(old), ())):
                is_hydrate = new.anhydrous == old.anhydrous
                if new != old and is_hydrate == by_water and _suits(new, target):
                    swaps.append((popularity, place, str(new)))
        for _, place, text in sorted(swaps):
            yield [*recipe[:place], text, *recipe[place + 1 :]]


def _suits(source: Formula, target: Formula) -> bool:
    """No chemist makes an alloy from an oxide, or the target from itself."""
    brings_oxygen = "O" in source.anhydrous.elements and "O" not in target.elements
    return not brings_oxygen and not holds_target([source], target)


def _with_slip(sets: Sets, misses: Callable[[Sets], Sets]) -> Sets:
    """The list with a precursor forgotten in its last set."""
    if len(sets) < 2 or len(sets[-1]) < 2:
        return []
    slip = misses([sets[-1][:-1]])
    return [*sets[:-1], *slip] if slip else []
