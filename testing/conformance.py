"""The rules that every normalizer, parser and reward must keep, as ready tests."""

import json
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from itertools import chain, cycle, islice
from math import isclose
from operator import index
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from ..chemistry.conditions import Conditions
from ..chemistry.formula import Formula, FormulaError
from ..component import Component
from ..errors import SynreasonError
from ..parsers.answers.answer import Answer, Status, spans_for
from ..parsers.answers.reasoning import OPENING_TAG
from ..parsers.answers.tags import until_end
from ..parsers.base import Normalizer, Parser
from ..rewards.attempt import Attempt
from ..rewards.base import Check, Reward, Verdict
from ..scoring.precedents import spell_precedents
from ..scoring.references import GroundTruth, Reference
from ..scoring.scorer import Scorer
from .answers import Case, Writer, completions, garbled_text
from .substances import formulas, spellings

_T = TypeVar("_T")
_PHASES = (Phase.generate, Phase.shrink)
_TARGET, _REFERENCES = "BaTiO3", [["BaCO3", "TiO2"]]
_FIRING = Conditions(900, "air")


def check_normalizer(normalizer: Normalizer, *, exact: bool = True, examples: int = 100) -> None:
    """Raise `AssertionError`, with a small example, if the normalizer breaks a rule.

    Pass `exact=False` for one that changes or refuses plain formulas on purpose.
    """
    scorer = _scorer(normalizer, normalizers=[_choice(normalizer)])
    twin = _pickled(normalizer)

    def outcome(which: Normalizer, text: str) -> str | Formula | None:
        try:
            result = which(text)
        except FormulaError:
            return None
        _require(isinstance(result, str | Formula), "it must return a string or a Formula")
        return result

    def takes_any_text(text: str) -> None:
        with _rule("it may raise FormulaError only"):
            results = [outcome(which, text) for which in (normalizer, normalizer, twin)]
        _require_same(results)

    def keeps_plain_formulas(formula: Formula) -> None:
        with _rule("it must pass on a plain formula"):
            read = scorer.normalize(str(formula))
        _require(read.elements == formula.elements, f"it must not turn {formula} into {read}")

    _for_all(garbled_text() | formulas().flatmap(spellings), takes_any_text, examples)
    if exact:
        _for_all(formulas(), keeps_plain_formulas, examples)


def check_parser(parser: Parser, write: Writer | None = None, *, examples: int = 100) -> None:
    """Raise `AssertionError`, with a small example, if the parser breaks a rule.

    `write` turns sets into the text that the parser expects. The default is a code fence.
    """
    scorer = _scorer(parser, parser=_choice(parser))
    twin = _pickled(parser)

    def read(text: str, target: str | None, which: Parser = parser) -> list[list[str]]:
        with _rule("it must not raise, whatever the text and the target"):
            answer = which(text, target)
        _require(isinstance(answer, Answer), "it must return an Answer")
        _require(isinstance(answer.problem, Status | None), "its problem must be a Status or None")
        is_shaped = _is_list(answer.sets) and all(
            _is_list(entries) and all(isinstance(entry, str) for entry in entries)
            for entries in answer.sets
        )
        _require(is_shaped, f"its sets must be lists of strings, not {answer.sets!r}")
        _check_spans(answer, text)
        return list(map(list, answer.sets))

    def takes_any_text(text: str) -> None:
        read(text, None)
        read(text, "not a formula")
        _require_same([read(text, _TARGET, which) for which in (parser, parser, twin)])

    def reads_what_was_written(case: Case) -> None:
        text = case.write(case.sets)
        sets = read(text, case.target)
        _require(
            [set(entries) - {""} for entries in sets] == list(map(set, case.sets)),
            "it must return every set in its place, empty and unreadable ones and repeats too, "
            f"but gave {sets} for {case.sets}",
        )
        if all(entry in text for entry in chain(*sets)):
            spans = spans_for(parser(text, case.target), text)
            for entries, (start, end) in zip(sets, spans, strict=False):
                _require(
                    all(entry in text[start:end] for entry in entries),
                    f"each span must hold its set, but that of {entries} is {text[start:end]!r}",
                )
        rank = scorer.score(case.completion, case.references, case.target).rank
        _require(rank == case.rank, f"the rank must be {case.rank}, not {rank}")

    def promotes_no_set(case: Case) -> None:
        for each in with_wasted_places(case):
            reads_what_was_written(each)

    def runs_no_code(case: Case) -> None:
        text = case.write([["SUM", "TiO2"]])
        for quote in "\"'":
            text = text.replace(f"{quote}SUM{quote}", "'BaO'.replace('O', 'CO3')")
        is_computed = any("BaCO3" in entries for entries in read(text, _TARGET))
        _require(not is_computed, "it must not evaluate what a model wrote")

    # First, so that no garbled text reaches a parser that evaluates it.
    _for_all(completions(write), runs_no_code, 10)
    _require(not any(read("", _TARGET)), "it must find no set in empty text")
    _for_all(completions(write), reads_what_was_written, examples)
    _for_all(completions(write), promotes_no_set, 10)
    _for_all(garbled_text(write), takes_any_text, examples)


def check_reward(reward: Reward, *, bounded: bool = True, examples: int = 100) -> None:
    """Raise `AssertionError`, with a small example, if the reward or check breaks a rule.

    Pass `bounded=False` for one that leaves 0 to 1, and so can't be a tie-breaker.
    """
    choice = _choice(reward)
    scorer = _scorer(
        reward, terms=[choice], parser="conditions" if reward.needs_conditions else "fenced"
    )
    twin = _pickled(scorer)

    def row(references: list[list[str]], target: str) -> GroundTruth:
        fired = [
            Reference(each, conditions=_FIRING) for each in references if reward.needs_conditions
        ]
        likely = spell_precedents((each, 0.1) for each in (*references, ["BaO", "TiO2"]))
        return GroundTruth([*references, *fired], target, likely)

    def value_of(completion: str, references: list[list[str]], target: str) -> float:
        label = row(references, target)
        with _rule("it must give any completion a finite number (does it set needs_target?)"):
            values = [each.score(completion, label, target).reward for each in (scorer, twin)]
            attempt = scorer.attempt(completion, label, target)
            before = _state(attempt)
            values.append(float(reward(attempt)))
        _require(_state(attempt) == before, "it must not change the attempt")
        _require_same(values)
        _require(not bounded or 0 <= values[0] <= 1, f"it must lie in 0 to 1, not at {values[0]}")
        return values[0]

    def judges_sets(case: Case) -> None:
        if reward.needs_conditions:
            case = replace(case, write=_with_conditions)
        value = value_of(case.completion, case.references, case.target)
        turned = replace(case, sets=[entries[::-1] for entries in case.sets])
        other = value_of(turned.completion, case.references, case.target)
        _require(isclose(value, other, abs_tol=1e-12), "the order within a set must not matter")
        if not reward.needs_references:
            with _rule("it must work without references, or set needs_references"):
                scorer.score(case.completion, row([], case.target), case.target)

    def pays_only_the_answer(case: Case) -> None:
        if reward.needs_conditions:
            case = replace(case, write=_with_conditions)
        pairs = [("a draft", pair) for pair in drafts(case)]
        for what, pair in (*pairs, ("sets past K", surplus(case, scorer.config.k))):
            more, less = (value_of(each, case.references, case.target) for each in pair)
            _require(
                more <= less + 1e-12,
                f"it must not reward {what} (judge attempt.candidates), but gave {more} for "
                f"{pair[0]!r} and {less} for {pair[1]!r}",
            )

    def takes_any_substances(drawn: list[Formula]) -> None:
        target, *precursors = drawn
        value_of(f"```python\n{[list(map(str, precursors))]}\n```", _REFERENCES, str(target))
        if isinstance(reward, Check):
            with _rule("its verdict must not raise"):
                verdict = reward.verdict(
                    frozenset(precursors), target if reward.needs_target else None
                )
            _require(isinstance(verdict, Verdict), "it must return a Verdict")
            _require(bool(verdict.reason), "its verdict must give a reason")

    _for_all(completions(), judges_sets, examples)
    _for_all(garbled_text(), lambda text: value_of(text, _REFERENCES, _TARGET), examples)
    _for_all(st.lists(formulas(), min_size=2, max_size=5), takes_any_substances, examples)
    _for_all(completions(), pays_only_the_answer, examples)


def _check_spans(answer: Answer, text: str) -> None:
    with _rule("its spans must be pairs of whole numbers"):
        spans = list(spans_for(answer, text))
        bounds = [index(bound) for start, end in spans for bound in (start, end)]
    _require(len(spans) in (0, len(answer.sets)), f"it must give one span for each set: {spans}")
    _require(all(0 <= at <= len(text) for at in bounds), f"its spans must lie in the text: {spans}")
    _require(bounds == sorted(bounds), f"its spans must be in order, and not overlap: {spans}")


def _with_conditions(sets: Sequence[Sequence[str]]) -> str:
    objects = [{"precursors": each, "temperature_c": 950, "atmosphere": "air"} for each in sets]
    return f"```json\n{json.dumps(objects)}\n```"


def _choice(component: Component) -> dict[str, Any]:
    if not isinstance(component, Component):
        raise TypeError(f"pass an instance, such as MyReward(), not {component!r}")
    _require(hasattr(component, "name"), "it must have a name")
    options = {field: getattr(component, field) for field in component.model_fields_set}
    return {"name": component.name, "options": options}


def _scorer(component: Component, **config: Any) -> Scorer:
    try:
        return Scorer(config, plugins=[type(component)])
    except SynreasonError as error:
        raise AssertionError(f"it must register and start from its options: {error}") from error


def _pickled(value: _T) -> _T:
    with _rule("it must pickle, since trainers send it to their workers"):
        copy: _T = pickle.loads(pickle.dumps(value))
    return copy


def _state(attempt: Attempt) -> object:
    read = attempt.completion, attempt.references, attempt.target, attempt.candidates
    return read, deepcopy(attempt.answer), attempt.rank, attempt.status, attempt.k


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _for_all(strategy: st.SearchStrategy[_T], rule: Callable[[_T], object], examples: int) -> None:
    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        phases=_PHASES,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def holds(example: _T) -> None:
        rule(example)

    holds()


def _require(is_kept: bool, rule: str) -> None:
    if not is_kept:
        raise AssertionError(rule)


def _require_same(results: Sequence[object]) -> None:
    is_same = all(result == results[0] for result in results)
    _require(is_same, f"the same input must give the same result, not {results}")


@contextmanager
def _rule(rule: str) -> Iterator[None]:
    try:
        yield
    except AssertionError:
        raise
    except Exception as error:
        raise AssertionError(f"{rule}: {error!r}") from error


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
