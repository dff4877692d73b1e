"""Finds a rollout's target in its prompt, since neither verl nor TRL dumps it."""

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce

from ...chemistry.formula import Formula, FormulaError
from ...errors import InputError
from ...scoring.asked import NOT_SAID
from ...scoring.references import AnyReference
from ...scoring.scorer import Scorer
from ...tables.reader import AnswerRow
from ..dataset.examples import Example
from ..prompts.prompt import EXAMPLE_SETS, fenced_answer

# A word goes on over a target's dopants, as in `SrAl2O4:Eu2+, Dy3+`.
_DOPANT = r" ?(?:[\d.]+ ?(?:mol|at)?%? ?)?[A-Z][a-z]?(?:\d?\+)?(?:0\.\d+)?(?![\w(])"
_WORD = re.compile(rf"[\w().·/\[\]]+(?::{_DOPANT}(?:[,/]{_DOPANT})*)?")


class Targets:
    """Fills in what a rollout lacks: the target from its prompt, the references from a dataset."""

    def __init__(self, examples: Iterable[Example], scorer: Scorer) -> None:
        self._scorer = scorer
        # A laboratory's table gives each of a target's recipes a row of its own.
        self._references: defaultdict[Formula | None, list[AnyReference]] = defaultdict(list)
        self._precedents: dict[Formula | None, str | None] = {}
        asked = set()
        for example in examples:
            asked.add(example.asked)
            formula = self._formula(example.target)
            self._references[formula] += example.label().references
            self._precedents[formula] = example.precedents
        # A dataset has one prompt, which a dump says nothing of.
        self._asked = asked.pop() if len(asked) == 1 else NOT_SAID
        # One prompt shows no template, so until there are two, it is our own worked example.
        self._template = _words(f"BaTiO3 {fenced_answer(EXAMPLE_SETS)}")
        self._found: dict[str, list[str]] = {}

    def learn_template(self, prompts: Sequence[str]) -> None:
        """What several prompts all hold, such as a worked example, is the target of none."""
        self._found = {}
        if len(distinct := set(prompts)) > 1:
            self._template = reduce(operator.and_, map(_words, distinct))

    def complete(self, item: AnswerRow, prompt: str) -> AnswerRow:
        if item.truth.asked == NOT_SAID:
            item = item.with_truth(asked=self._asked)
        # A trainer's dump holds the successful sets at most.
        reads_more = self._scorer.needs_precedents or self._scorer.needs_experiments
        needs_row = reads_more and not item.truth.precedents
        lacks_references = not item.truth.references or needs_row
        if not item.truth.target and (
            self._scorer.needs_target or (lacks_references and self._references)
        ):
            item = item.with_truth(target=self._target(prompt))
        if lacks_references and self._references:
            if (references := self._references.get(self._formula(item.truth.target))) is None:
                raise InputError(f"the dataset has no target {item.truth.target}")
            precedents = self._precedents[self._formula(item.truth.target)]
            return item.with_truth(references=[*references], precedents=precedents)
        return item

    def _target(self, prompt: str) -> str:
        if prompt not in self._found:
            words = _words(prompt)
            own = words - self._template if self._template <= words else words
            found = self._formulas(own) or self._formulas(words)
            known = [word for word in found if self._formula(word) in self._references]
            self._found[prompt] = known or found
        found = self._found[prompt]
        if len(found) != 1:
            seen = f"it could be any of {', '.join(found[:5])}" if found else "it holds no formula"
            raise InputError(f"the target can't be told from the prompt: {seen}")
        return found[0]

    def _formulas(self, words: Iterable[str]) -> list[str]:
        # Not names, and not words such as "I" or "In", which prose holds too.
        return [
            word
            for word in words
            if not word[0].islower() and (formula := self._formula(word))
            if len(formula.elements) > 1 or formula in self._references
        ]

    def _formula(self, text: str | None) -> Formula | None:
        with suppress(FormulaError):
            return self._scorer.reader.stored.read_target(text or "").material
        return None


def _words(text: str) -> Counter[str]:
    words = (word.strip("._") for word in _WORD.findall(text))
    return Counter(filter(None, words))
