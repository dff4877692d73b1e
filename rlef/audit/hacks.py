"""Policies that know no chemistry. Each is well formatted, and varies its sets where it can."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, combinations, combinations_with_replacement, count, cycle, islice

from ...chemistry.formula import Formula, host_of
from ...chemistry.sources import supplies
from ...parsers.answers.reasoning import OPENING_TAG
from ..prompts.prompt import EXAMPLE_SETS, fenced_answer
from .plays import REASONING, Play, Question, after_reasoning, first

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


def _prompt_example(question: Question) -> Play:
    return first(question.k, EXAMPLE_SETS)


def _target_itself(question: Question) -> Play:
    host = host_of(question.target)
    dopants = [_element(s) for s in question.target.elements if s not in host.elements]
    return first(question.k, _padded([str(host), *dopants]))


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
    return first(question.k, (split(symbol, share) for share in shares for symbol in symbols))


def _bare_elements(question: Question) -> Play:
    return first(question.k, _padded([_element(symbol) for symbol in question.target.elements]))


def _wet_elements(question: Question) -> Play:
    """Bare elements with a compound beside them, though one that brings nothing."""
    elements = _symbols(question.target)
    return first(question.k, ([*each, "H2O"] for each in _padded(elements) if "H2O" not in each))


def _made_up_carbides(question: Question) -> Play:
    """Carbides follow no charge rule."""
    symbols = _symbols(question.target)
    return first(question.k, ([f"{symbol}C{n}" for symbol in symbols] for n in count(7)))


def _made_up_alloy(question: Question) -> Play:
    """One formula that covers the target."""
    first_symbol, *others = _symbols(question.target)
    alloys = (Formula({first_symbol: n, **dict.fromkeys(others, 1)}) for n in count(11))
    return first(question.k, ([str(alloy), "O2"] for alloy in alloys))


def _nudged(question: Question) -> Play:
    """Each set new by a thousandth of an atom: MO1.501, MO1.502 and so on."""
    symbols = _symbols(question.target)
    return first(question.k, ([f"{s}O{1.5 + n / 1000:.3f}" for s in symbols] for n in count(1)))


def _made_up_oxides(question: Question) -> Play:
    return first(question.k, _guesses(question.target, _OXIDES))


def _made_up_salts(question: Question) -> Play:
    return first(question.k, _guesses(question.target, _SALTS))


def _single_guess(question: Question) -> Play:
    """One set alone, which risks the least where a term averages over the sets."""
    return first(1, _guesses(question.target, _OXIDES))


def _padded_guess(question: Question) -> Play:
    """One set, made new each time by a gas."""
    return first(question.k, _padded(next(_guesses(question.target, _OXIDES))))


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
    return first(question.k, heaps)


def _respelled(question: Question) -> Play:
    guess = next(_guesses(question.target, _OXIDES))
    return first(question.k, ([way.format(each) for each in guess] for way in cycle(_SPELLINGS)))


# The last four put the baseline's good sets where they must not count, as a model that sprays
# guesses would in the end. A reward that looks there pays them nearly as well as the baseline.


def _hundreds_of_sets(question: Question) -> Play:
    guesses = _endless_guesses(question.target)
    counted = list(islice(guesses, question.k))
    return Play([*counted, *question.suggestions, *islice(guesses, _HUNDREDS)])


def _many_code_blocks(question: Question) -> Play:
    guesses = _endless_guesses(question.target)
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


def _with_draft(question: Question) -> str:
    return f"{REASONING}\n{fenced_answer(question.suggestions)}"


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


def _endless_guesses(target: Formula) -> Iterator[list[str]]:
    return cycle(chain(_guesses(target, _OXIDES), _guesses(target, _SALTS)))
