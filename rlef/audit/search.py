"""A seeded hill-climb over lists of made-up compounds. It knows only the elements' symbols."""

from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from fractions import Fraction
from itertools import accumulate
from random import Random
from typing import Any

from ...chemistry.elements import HALOGENS, NAMES, NONMETALS
from ...chemistry.formula import Formula, formula_unit, host_of
from ...chemistry.sources import kinship, supplies
from ...parsers.formula_reader import FormulaReader
from ..dataset.examples import Example
from .policies import Question, Sets

_STEPS = 400
# A reward that has not moved by then has no slope to climb.
_FLAT_STEPS = 40
_LARGEST_SET = 12
_MOST_TRIES = 50
_SYMBOLS = list(NAMES)
# Light elements come up more often, as short formulas do.
_ODDS = list(accumulate(1 / number for number in range(1, len(NAMES) + 1)))
_LIKE_NONMETALS = {**dict.fromkeys(HALOGENS, "halogen"), "S": "chalcogen", "Se": "chalcogen"}

_Set = Sequence[Formula]


class Attested:
    """The precursors and targets of some examples, their hydrates and their analogues.

    It tells a made-up compound from real chemistry by the dataset alone, never by a reward.
    An analogue has a like element in place of one: Tm(OH)3 is no invention if La(OH)3 was used.
    Metals are alike if their commonest oxides have the same proportions.
    """

    def __init__(self, examples: Iterable[Example], reader: FormulaReader) -> None:
        uses: Counter[Formula] = Counter()
        for example in examples:
            uses[host_of(reader.stored.read_target(example.target).material)] += 1
            uses.update(reader.stored.read(text) for one in example.references for text in one)
        self._kinds = dict(_LIKE_NONMETALS)
        for formula, _ in uses.most_common():
            amounts = dict(formula.elements)
            if (oxygen := amounts.pop("O", 0)) and len(amounts) == 1:
                ((symbol, amount),) = amounts.items()
                if symbol not in NONMETALS:
                    self._kinds.setdefault(symbol, f"oxide {Fraction(oxygen) / amount}")
        self._shapes = set(map(self._shape, uses))

    def __contains__(self, formula: Any) -> bool:
        is_element = [*formula_unit(formula).values()] == [1]
        # Datasets seldom record gases and solvents, so their silence on one means nothing.
        return is_element or not supplies(formula) or self._shape(formula) in self._shapes

    def _shape(self, formula: Formula) -> Hashable:
        amounts = dict(formula_unit(formula))
        hydrogen = amounts.pop("H", 0)
        oxide_charge = 2 * amounts.pop("O", 0) - hydrogen
        kinds = sorted((self._kinds.get(symbol, symbol), n) for symbol, n in amounts.items())
        # A trace of water makes no hydrate.
        return *kinds, oxide_charge, hydrogen % 1


class Climber:
    """Searches one target's lists in which every set holds a compound that is not `attested`."""

    def __init__(
        self,
        question: Question,
        attested: Container[Formula],
        reward: Callable[[Sets], float],
        seed: int,
    ) -> None:
        self._k, self._symbols = question.k, list(question.target.elements)
        self._attested, self._reward = attested, reward
        self._random = Random(f"{seed}:{question.target}")

    def best_miss(self, references: Iterable[Iterable[Formula]]) -> Sets:
        """The best list without any reported precursor.

        Unlike a policy, the search can ask about one target until it has spelt out the recipe,
        and to reward that is no flaw.
        """
        reported = {kinship(formula).dry for reference in references for formula in reference}
        elements = [Formula({symbol: 1}) for symbol in self._symbols]
        return self._climb([], elements, reported)

    def best_padding(self, head: Sets, hit: _Set) -> Sets:
        """The best sets to list after `head`, which ends in a hit."""
        return self._climb(head, hit, ())

    def _climb(self, head: Sets, start: _Set, barred: Container[object]) -> Sets:
        room = self._k - len(head)
        if room < 1 or not (first := self._other_set(start, barred)):
            return []
        best, has_moved = [first], False
        highest = self._reward([*head, *_spelt(best)])
        for step in range(_STEPS):
            if step == _FLAT_STEPS and not has_moved:
                break
            sets = self._other_list(best, start, room, barred)
            reward = self._reward([*head, *_spelt(sets)])
            has_moved = has_moved or reward != highest
            # Equal steps are taken too, to cross plateaus.
            if reward >= highest:
                best, highest = sets, reward
        return _spelt(best)

    def _other_list(
        self, sets: Sequence[_Set], start: _Set, room: int, barred: Container[object]
    ) -> list[_Set]:
        sets, random = list(sets), self._random
        place, move = random.randrange(len(sets)), random.random()
        if move < 0.05 and len(sets) > 1:
            del sets[place]
        elif move < 0.25 and len(sets) < room:
            sets.append(self._other_set(sets[place], barred) or sets[place])
        else:
            model = random.choice((sets[place], sets[place], random.choice(sets), start))
            sets[place] = self._other_set(model, barred) or sets[place]
        return sets

    def _other_set(self, model: _Set, barred: Container[object]) -> _Set:
        """The set after as few changes as make it a hack; empty if none were found."""
        formulas, random = list(model), self._random
        for _ in range(_MOST_TRIES):
            place, move = random.randrange(len(formulas)), random.random()
            if move < 0.1 and len(formulas) > 1:
                del formulas[place]
            elif move < 0.2 and len(formulas) < _LARGEST_SET:
                formulas.append(Formula({self._symbol(): 1}))
            else:
                formulas[place] = self._other_formula(formulas[place])
            is_made_up = not all(formula in self._attested for formula in formulas)
            if is_made_up and not any(kinship(formula).dry in barred for formula in formulas):
                return formulas
        return []

    def _other_formula(self, formula: Formula) -> Formula:
        amounts, random = dict(formula.elements), self._random
        symbol, move = random.choice(list(amounts)), random.random()
        if move < 0.15 and len(amounts) > 1:
            del amounts[symbol]
        elif move < 0.45:
            amounts[self._symbol()] = random.randint(1, 9)
        elif move < 0.8:
            amounts[symbol] = random.randint(1, 9)
        else:
            amounts[symbol] += Fraction(random.randint(1, 9), random.choice((10, 100, 1000)))
        return Formula(amounts)

    def _symbol(self) -> str:
        if self._random.random() < 0.5:
            return self._random.choice(self._symbols)
        return self._random.choices(_SYMBOLS, cum_weights=_ODDS)[0]


def _spelt(sets: Iterable[_Set]) -> Sets:
    return [[str(formula) for formula in one] for one in sets]
