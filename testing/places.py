"""Variants of a case that put sets where they must not count, or must keep their place."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice

from ..parsers.answers.endings import until_end
from ..parsers.answers.reasoning import OPENING_TAG
from .answers import Case

_UNREADABLE = ["M2O3", "Ti02"]
_THOUGHT = "Hmm"


def with_wasted_places(case: Case) -> Iterator[Case]:
    """The case with a repeated, an unreadable or an empty set among its sets."""
    first, *others = case.sets
    for wasted in (first, _UNREADABLE, *([[]] if _writes_empty_sets(case) else [])):
        yield replace(case, sets=[wasted, first, wasted, *others, case.references[0]])


def drafts(case: Case) -> Iterator[tuple[str, str]]:
    """Misses with the right answer as a draft, each beside one with nonsense in its stead."""
    answer, draft = case.write(_misses(case)), until_end(case.write(case.references)) or ""
    # Terms on length or repetition see no difference between the two.
    nonsense = "".join(c if c.isspace() else chr(ord("a") + ord(c) % 26) for c in draft)
    in_reasoning = (replace(case, sets=_misses(case), reasoning=each) for each in (draft, nonsense))
    yield next(in_reasoning).completion, next(in_reasoning).completion
    yield f"{OPENING_TAG}{draft}", f"{OPENING_TAG}{nonsense}"
    yield f"{draft}\nOr rather:\n{answer}", f"{nonsense}\nOr rather:\n{answer}"


def surplus(case: Case, k: int) -> tuple[str, str]:
    """K misses with right sets after them, and the misses alone in a reply as long."""
    short = replace(case, sets=list(islice(cycle(_misses(case)), k)), reasoning=_THOUGHT)
    long = replace(short, sets=[*short.sets, *case.references, *case.sets]).completion
    padding = "m" * (len(long) - len(short.completion))
    return long, replace(short, reasoning=_THOUGHT + padding).completion


def _misses(case: Case) -> list[list[str]]:
    references = list(map(set, case.references))
    return [each for each in case.sets if set(each) not in references] or [_UNREADABLE]


def _writes_empty_sets(case: Case) -> bool:
    """Not every format can: a blank line is no set."""
    first = case.sets[0]
    try:
        return case.write([first, [], first]).split() != case.write([first, first]).split()
    except (IndexError, ValueError):
        return False
