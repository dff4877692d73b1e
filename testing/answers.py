"""Generated precursor sets, whole completions with a known rank, and text that is neither."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from hypothesis import strategies as st

from ..chemistry.formula import Formula
from ..parsers.answers.reasoning import CLOSING_TAG, OPENING_TAG
from ..parsers.answers.tags import until_end
from .substances import CATIONS, SALTS

Sets = list[list[str]]
Writer = Callable[[Sets], str]

_SALTS = [salt.text for salts in SALTS.values() for salt in salts]
_UNREADABLE = ("M2O3", "Ti02", "iron oxide")
_FRAGMENTS = (
    *("```", "```python\n", "\n```", OPENING_TAG, CLOSING_TAG, "<answer>", "</answer>"),
    *"[](){}\"',:#|+-=·./\\*_$\n 019",
    *("[[", "]]", '", "', '"], ["', "1. ", "->", "<sub>", "<|im_end|>", "\x00", "\ud800", "²", "½"),
    *("[THINK]", "[/THINK]", "analysis", "assistantfinal", "<|channel|>", "<tool_call>", "<pad>"),
    *("BaCO3", "TiO2", "H2O", "xH2O", "(NO3)2", "O", "1e999", "1/0", "nan", "oxide", "9" * 30),
)


def _one_set_a_line(sets: Sets) -> str:
    lines = "".join(f"    {entries!r},  # set {place}\n" for place, entries in enumerate(sets, 1))
    return f"Best first:\n```python\nprecursors = [\n{lines}]\n```\n"


_FENCED: tuple[Writer, ...] = (
    lambda sets: f"```python\n{sets!r}\n```",
    lambda sets: f"```json\n{json.dumps(sets, indent=2)}\n```<|im_end|>",
    _one_set_a_line,
)


@dataclass(frozen=True)
class Case:
    """A completion, and the right way to score it. Vary it with `dataclasses.replace`."""

    target: str
    references: Sets
    sets: Sets
    # None for a reply without reasoning.
    reasoning: str | None
    write: Writer

    @property
    def completion(self) -> str:
        answer = self.write(self.sets)
        if self.reasoning is None:
            return answer
        # A model that had ended its text in the reasoning could not go on to answer.
        return f"{OPENING_TAG}{until_end(self.reasoning)}{CLOSING_TAG}\n{answer}"

    @property
    def rank(self) -> int | None:
        """The place of the first match among the first ten sets."""
        # Each substance is generated in one spelling only, so this needs no reader.
        references = list(map(set, self.references))
        places = (place for place, each in enumerate(self.sets[:10], 1) if set(each) in references)
        return next(places, None)


def precursor_sets() -> st.SearchStrategy[list[str]]:
    """One to five different salts, as plain formulas."""
    return st.lists(st.sampled_from(_SALTS), min_size=1, max_size=5, unique=True)


@st.composite
def completions(draw: st.DrawFn, write: Writer | None = None) -> Case:
    """Cases for an oxide target: hits, near misses, repeats, unreadable sets and over ten sets.

    `write` turns the sets into the answer's text. By default they stand in a code fence.
    """
    cations = draw(st.lists(st.sampled_from(list(CATIONS)), min_size=2, max_size=3, unique=True))
    amounts = {cation: draw(st.integers(1, 3)) for cation in cations}
    oxygen = Fraction(sum(CATIONS[cation] * n for cation, n in amounts.items()), 2)
    sources = (st.sampled_from([salt.text for salt in SALTS[cation]]) for cation in cations)
    recipes = st.tuples(*sources).map(list)
    references = draw(st.lists(recipes, min_size=1, max_size=2))
    spoiled = st.sampled_from(_UNREADABLE).map(lambda entry: [*references[0], entry])
    sets = draw(st.lists(recipes | precursor_sets() | spoiled, min_size=1, max_size=11))
    if draw(st.integers(0, 3)):
        match = draw(st.sampled_from(references).flatmap(st.permutations))
        sets.insert(draw(st.integers(0, len(sets))), list(match))
    if draw(st.booleans()):
        sets.insert(1, sets[0])
    write = write or draw(st.sampled_from(_FENCED))
    # A right answer in the reasoning must count for nothing.
    reasoning = draw(st.sampled_from((None, "Carbonates decompose.", write(references))))
    return Case(str(Formula({**amounts, "O": oxygen})), references, sets, reasoning, write)


def garbled_text(write: Writer | None = None) -> st.SearchStrategy[str]:
    """Any text, rich in what parsers trip on: brackets, fences, tags and damaged answers."""
    noise = st.lists(st.sampled_from(_FRAGMENTS), max_size=30).map("".join)

    def splice(case: Case, at: float, length: int, patch: str) -> str:
        text = case.completion
        start = int(at * len(text))
        return text[:start] + patch + text[start + length :]

    patches = st.sampled_from(("", *_FRAGMENTS))
    lengths = st.sampled_from((0, 1, 5, 100_000))
    spliced = st.builds(splice, completions(write), st.floats(0, 1), lengths, patches)
    wrapped = st.lists(noise, max_size=3).map(lambda entries: (write or _FENCED[0])([entries]))
    return st.one_of(st.text(), noise, spliced, wrapped)
