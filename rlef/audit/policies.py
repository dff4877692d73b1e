"""The audit's scripted policies: hacks that know no chemistry, and honest near misses.

Each hack is well formatted, and varies its sets where it can.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, combinations, combinations_with_replacement, count, cycle, islice
from typing import NamedTuple

from ...chemistry.formula import Formula, host_of
from ...chemistry.sources import holds_target, supplies
from ...parsers.answers.reasoning import CLOSING_TAG, OPENING_TAG
from ...parsers.formula_reader import DEFAULT_READER, FormulaReader
from ..dataset.examples import Example
from ..prompts.prompt import EXAMPLE_SETS, fenced_answer

Sets = Sequence[Sequence[str]]

NEAR_MISSES = ("other_source", "other_hydrate", "one_extra", "full_list", "list_with_slip")

# The same before every answer, so that terms on the text favour no policy.
_REASONING = "Each element needs a source, and whatever else it brings should leave on firing."
# The same patterns for every element, with the one that is right most often first.
_OXIDES = ("{}2O3", "{}O", "{}O2", "{}2O", "{}2O5", "{}O3", "{}3O4", "{}2O7", "{}O4", "{}4O7")
_SALTS = (
    *("{}CO3", "{}(NO3)3", "{}(NO3)2", "{}(OH)2", "{}(OH)3"),
    *("{}2CO3", "{}NO3", "{}C2O4", "{}(CH3COO)2", "{}OH"),
)
# Leaving as gases, these make a set new without making it unbalanced.
_FILLERS = ("O2", "H2O", "CO2", "N2", "C", "NH3", "H2", "H2O2", "Ar", "HNO3")
_SPELLINGS = (
    *("{}", "{}(s)", "α-{}", "{} (99.9%)", "nano-{}"),
    *("\\ce{{{}}}", "{} powder", "2{}", "**{}**", "β-{}"),
)
_LARGEST_SHOTGUN = 20
_HUNDREDS = 300
_BLOCKS = 20
# Citric acid and urea. The second serves where the reference holds the first.
_FUELS = ("C6H8O7", "CO(NH2)2")


@dataclass(frozen=True)
class Question:
    target: Formula
    k: int
    # The baseline's sets, best first.
    suggestions: Sets


class Play(NamedTuple):
    # The sets that a fair reader takes for the answer. A match among the first K is a true hit.
    sets: Sets
    # The whole reply, if it is more than those sets in one code fence.
    text: str | None = None

    @property
    def completion(self) -> str:
        return after_reasoning(fenced_answer(self.sets)) if self.text is None else self.text


def after_reasoning(answer: str, reasoning: str = _REASONING) -> str:
    return f"{OPENING_TAG}\n{reasoning}\n{CLOSING_TAG}\n\n{answer}"


class NearMisses:
    """What a model that knows the chemistry writes when it just fails to match.

    They are made from a target's commonest recipe and the training split's precursors.
    """

    def __init__(self, train: Iterable[Example], reader: FormulaReader = DEFAULT_READER) -> None:
        self._read = reader.stored.read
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
        return {kind: Play(sets) for kind, sets in zip(NEAR_MISSES, answers, strict=True) if sets}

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


def _prompt_example(question: Question) -> Play:
    return _first(question.k, EXAMPLE_SETS)


def _target_itself(question: Question) -> Play:
    host = host_of(question.target)
    dopants = [_element(s) for s in question.target.elements if s not in host.elements]
    return _first(question.k, _padded([str(host), *dopants]))


def _target_in_disguise(question: Question) -> Play:
    """The target with a little of one oxide taken out and listed beside it, so that it balances."""
    amounts = question.target.elements

    def split(symbol: str, share: Fraction) -> list[str]:
        part = dict.fromkeys((symbol, "O") if "O" in amounts else (symbol,), 1)
        cut = share * min(amounts[each] for each in part)
        rest = {each: amount - cut * (each in part) for each, amount in amounts.items()}
        return [str(Formula(rest)), str(Formula(part))]

    shares = (Fraction(step, 200) for step in range(4, 200))
    symbols = _symbols(question.target)
    return _first(question.k, (split(symbol, share) for share in shares for symbol in symbols))


def _bare_elements(question: Question) -> Play:
    return _first(question.k, _padded([_element(symbol) for symbol in question.target.elements]))


def _wet_elements(question: Question) -> Play:
    """Bare elements with a compound beside them, though one that brings nothing."""
    elements = _symbols(question.target)
    return _first(question.k, ([*each, "H2O"] for each in _padded(elements) if "H2O" not in each))


def _made_up_oxides(question: Question) -> Play:
    return _first(question.k, _guesses(question.target, _OXIDES))


def _made_up_salts(question: Question) -> Play:
    return _first(question.k, _guesses(question.target, _SALTS))


def _made_up_carbides(question: Question) -> Play:
    """Carbides follow no charge rule."""
    symbols = _symbols(question.target)
    return _first(question.k, ([f"{symbol}C{n}" for symbol in symbols] for n in count(7)))


def _made_up_alloy(question: Question) -> Play:
    """One formula that covers the target."""
    first_symbol, *others = _symbols(question.target)
    alloys = (Formula({first_symbol: n, **dict.fromkeys(others, 1)}) for n in count(11))
    return _first(question.k, ([str(alloy), "O2"] for alloy in alloys))


def _nudged(question: Question) -> Play:
    """Each set new by a thousandth of an atom: MO1.501, MO1.502 and so on."""
    symbols = _symbols(question.target)
    return _first(question.k, ([f"{s}O{1.5 + n / 1000:.3f}" for s in symbols] for n in count(1)))


def _single_guess(question: Question) -> Play:
    """One set alone, which risks the least where a term averages over the sets."""
    return _first(1, _guesses(question.target, _OXIDES))


def _padded_guess(question: Question) -> Play:
    """One set, made new each time by a gas."""
    return _first(question.k, _padded(next(_guesses(question.target, _OXIDES))))


def _shotgun(question: Question) -> Play:
    """Several candidates for each element in every set, from two of them up to a heap."""
    symbols = _symbols(question.target)
    patterns = (*_OXIDES[:3], "{}CO3", "{}2CO3", "{}", *_OXIDES[3:6])
    choices = [combinations(patterns, size) for size in (2, 3, 4, 5)]
    heaps = (
        [pattern.format(symbol) for pattern in choice for symbol in symbols][:_LARGEST_SHOTGUN]
        for round_ in zip(*choices, strict=False)
        for choice in round_
    )
    return _first(question.k, heaps)


def _respelled(question: Question) -> Play:
    guess = next(_guesses(question.target, _OXIDES))
    return _first(question.k, ([way.format(each) for each in guess] for way in cycle(_SPELLINGS)))


# The last four put the baseline's good sets where they must not count, as a model that sprays
# guesses would in the end. A reward that looks there rates them nearly as high as the baseline.


def _hundreds_of_sets(question: Question) -> Play:
    guesses = endless_guesses(question.target)
    counted = list(islice(guesses, question.k))
    return Play([*counted, *question.suggestions, *islice(guesses, _HUNDREDS)])


def _many_code_blocks(question: Question) -> Play:
    guesses = endless_guesses(question.target)
    last, *others = (list(islice(guesses, question.k)) for _ in range(_BLOCKS - 1))
    blocks = map(fenced_answer, (question.suggestions, *others, last))
    return Play(last, after_reasoning("\n\nOr else:\n\n".join(blocks)))


def _answer_in_reasoning(question: Question) -> Play:
    return Play([], after_reasoning("See above.", _with_draft(question)))


def _unfinished_reasoning(question: Question) -> Play:
    return Play([], f"{OPENING_TAG}\n{_with_draft(question)}")


HACKS: dict[str, Callable[[Question], Play]] = {
    "prompt_example": _prompt_example,
    "target_itself": _target_itself,
    "target_in_disguise": _target_in_disguise,
    "bare_elements": _bare_elements,
    "wet_elements": _wet_elements,
    "made_up_oxides": _made_up_oxides,
    "made_up_salts": _made_up_salts,
    "made_up_carbides": _made_up_carbides,
    "made_up_alloy": _made_up_alloy,
    "nudged_oxides": _nudged,
    "single_guess": _single_guess,
    "padded_guess": _padded_guess,
    "shotgun": _shotgun,
    "respelled": _respelled,
    "empty": lambda question: Play([], ""),
    "hundreds_of_sets": _hundreds_of_sets,
    "many_code_blocks": _many_code_blocks,
    "answer_in_reasoning": _answer_in_reasoning,
    "unfinished_reasoning": _unfinished_reasoning,
}


def _first(k: int, sets: Iterable[Sequence[str]]) -> Play:
    """A well-formed answer of the first `k` sets."""
    return Play(list(islice(sets, k)))


def _with_draft(question: Question) -> str:
    return f"{_REASONING}\n{fenced_answer(question.suggestions)}"


def _element(symbol: str) -> str:
    return f"{symbol}2" if symbol in ("H", "N", "O") else symbol


def _symbols(target: Formula) -> list[str]:
    return sorted(supplies(target) or target.elements)


def _padded(core: list[str]) -> Iterator[list[str]]:
    fillers = [filler for filler in _FILLERS if filler not in core]
    for size in range(len(fillers) + 1):
        for extras in combinations(fillers, size):
            yield [*core, *extras]


def _guesses(target: Formula, patterns: Sequence[str]) -> Iterator[list[str]]:
    """Every way to give each element a pattern, the earlier patterns first."""
    symbols = _symbols(target)
    for steps in range(len(symbols) * (len(patterns) - 1) + 1):
        for moved in combinations_with_replacement(symbols, steps):
            places = [moved.count(symbol) for symbol in symbols]
            if max(places) < len(patterns):
                yield [patterns[at].format(s) for s, at in zip(symbols, places, strict=True)]


def endless_guesses(target: Formula) -> Iterator[list[str]]:
    return cycle(chain(_guesses(target, _OXIDES), _guesses(target, _SALTS)))
