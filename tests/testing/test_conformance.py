"""The built-ins pass the kit, and the kit catches faulty plugins."""

import itertools
import json
import math
import threading
from dataclasses import replace

import pytest
from hypothesis import Phase, find, settings
from pydantic import PrivateAttr

from synreason import Answer, Check, FormulaError, Normalizer, Parser, Reward, Verdict
from synreason.parsers.answers.fenced import Fenced
from synreason.parsers.answers.lenient import Lenient
from synreason.scoring.plugins import BUILT_IN, Registry
from synreason.testing import check_normalizer, check_parser, check_reward, completions, conformance

REGISTRY = Registry()
CALLS = itertools.count()


def built_in(catalog):
    return [cls for name, cls in catalog.classes.items() if catalog.origins[name] == BUILT_IN]


@pytest.mark.parametrize("normalizer", built_in(REGISTRY.normalizers))
def test_built_in_normalizers(normalizer):
    check_normalizer(normalizer(), examples=50)


@pytest.mark.parametrize("parser", built_in(REGISTRY.parsers))
def test_built_in_parsers(parser):
    check_parser(parser(), examples=50)


@pytest.mark.parametrize(
    "write",
    [json.dumps, lambda sets: "\n".join(f"{n}. {' + '.join(s)}" for n, s in enumerate(sets, 1))],
    ids=["bare", "numbered"],
)
def test_the_lenient_parser_in_other_shapes(write):
    check_parser(Lenient(), write, examples=50)


@pytest.mark.parametrize("reward", built_in(REGISTRY.rewards))
def test_built_in_rewards(reward, request):
    if reward.name == "thermodynamics":
        request.getfixturevalue("data_dir")
    check_reward(reward(), examples=25)


def unfenced(text):
    return Fenced()(text, None).sets


def refuse_water(text):
    if "H" in text:
        raise FormulaError("wet")
    return text


def evaluate(text):
    # Stands in for eval().
    return Answer(unfenced(text.replace("'BaO'.replace('O', 'CO3')", '"BaCO3"')))


def respanned(change):
    def parse(text):
        answer = Fenced()(text, None)
        return replace(answer, spans=change(list(answer.spans)))

    return parse


def without(is_dropped):
    return lambda text: Answer([each for each in unfenced(text) if not is_dropped(each)])


def holds_a_reference(attempt, text):
    return float(any(all(str(each) in text for each in refs) for refs in attempt.references))


def first_entry(attempt):
    return float(any(c.entries[:1] < c.entries[-1:] for c in attempt.candidates[:1]))


def promote(attempt):
    attempt.rank = 1
    return 0.0


NORMALIZER_FAULTS = {
    "may raise FormulaError only": lambda text: text[0] + text[1:],
    "must return a string or a Formula": lambda text: text or None,
    "same input must give the same result": lambda text: text + " " * (next(CALLS) % 2),
    "must not turn": lambda text: text.replace("2", ""),
    "must pass on a plain formula": refuse_water,
}
PARSER_FAULTS = {
    "must not raise": lambda text: Answer(unfenced(text.encode("ascii").decode())),
    "must return an Answer": unfenced,
    "must be lists of strings": lambda text: Answer([list(enumerate(s)) for s in unfenced(text)]),
    "repeats too": lambda text: Answer(list(dict.fromkeys(map(tuple, unfenced(text))))),
    "every set in its place": lambda text: Answer(sorted(unfenced(text))),
    "no set in empty text": lambda text: Answer(unfenced(text) or [["TiO2"]]),
    "must not evaluate": evaluate,
    "in its place, empty": without(lambda entries: not entries),
    "in its place, empty and unreadable": without(lambda entries: entries == ["M2O3", "Ti02"]),
    "one span for each set": respanned(lambda spans: spans[:1]),
    "spans must be in order": respanned(lambda spans: spans[::-1]),
    "and not overlap": respanned(lambda spans: [(0, end) for _, end in spans]),
    "spans must lie in the text": respanned(lambda spans: [(a, b + 10_000) for a, b in spans]),
    "spans must be pairs": respanned(lambda spans: [start for start, _ in spans]),
    "span must hold its set": respanned(lambda spans: [(a - 5, b - 5) for a, b in spans]),
}
REWARD_FAULTS = {
    "ZeroDivisionError": lambda attempt: 1 / len(attempt.candidates),
    "not a finite number": lambda attempt: 1.0 if attempt.rank else math.nan,
    "needs_target.*AttributeError": lambda attempt: 1 / len(attempt.target.elements),
    "set needs_references": lambda attempt: 1 / len(attempt.references),
    "must lie in 0 to 1": lambda attempt: len(attempt.candidates),
    "order within a set": first_entry,
    "must not change the attempt": promote,
    "same input must give the same result": lambda attempt: next(CALLS) % 2,
    "must not reward a draft": lambda attempt: holds_a_reference(attempt, attempt.completion),
    "not reward a draft": lambda attempt: min(1, attempt.completion.count("```") / 4),
    "reward a draft": lambda attempt: (
        attempt.status == "truncated" and holds_a_reference(attempt, attempt.completion)
    ),
    "must not reward sets past K": lambda attempt: holds_a_reference(
        attempt, str(attempt.answer.sets)
    ),
    "not reward sets past K": lambda attempt: min(1, len(attempt.answer.sets) / 100),
}


class FaultyNormalizer(Normalizer):
    name = "faulty"
    fault: str

    def __call__(self, text):
        return NORMALIZER_FAULTS[self.fault](text)


class FaultyParser(Parser):
    name = "faulty"
    fault: str

    def __call__(self, text, target):
        return PARSER_FAULTS[self.fault](text)


class FaultyReward(Reward):
    name = "faulty"
    fault: str

    def __call__(self, attempt):
        return REWARD_FAULTS[self.fault](attempt)


class Silent(Check):
    name = "silent"

    def verdict(self, precursors, target):
        return Verdict(True, "")


class Impostor(Silent):
    name = "coverage"


class Locked(FaultyNormalizer):
    _lock = PrivateAttr(default_factory=threading.Lock)


@pytest.fixture
def unshrunk(monkeypatch):
    """Shrinking an example takes seconds, and changes no verdict."""
    monkeypatch.setattr(conformance, "_PHASES", conformance._PHASES[:1])


@pytest.mark.parametrize(
    ("check", "plugin", "rule"),
    [
        *((check_normalizer, FaultyNormalizer(fault=rule), rule) for rule in NORMALIZER_FAULTS),
        *((check_parser, FaultyParser(fault=rule), rule) for rule in PARSER_FAULTS),
        *((check_reward, FaultyReward(fault=rule), rule) for rule in REWARD_FAULTS),
        (check_reward, Silent(), "must give a reason"),
        (check_reward, Impostor(), "duplicate name"),
        (check_normalizer, Locked(fault="must not turn"), "must pickle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_caught_and_named(check, plugin, rule, unshrunk):
    with pytest.raises(AssertionError, match=rule):
        check(plugin, examples=30)


def test_a_failure_shows_a_small_example():
    with pytest.raises(AssertionError) as failure:
        check_normalizer(FaultyNormalizer(fault="may raise FormulaError only"))
    assert "example=''" in "".join(failure.value.__notes__)


def test_rules_can_be_waived_on_purpose():
    check_normalizer(FaultyNormalizer(fault="must not turn"), exact=False, examples=10)
    check_reward(FaultyReward(fault="must lie in 0 to 1"), bounded=False, examples=10)


class Lines(Parser):
    name = "lines"

    def __call__(self, text, target):
        return Answer([line.split(" + ") for line in text.splitlines() if line])


def test_a_format_that_has_no_empty_set_need_not_keep_one():
    check_parser(Lines(), lambda sets: "\n".join(map(" + ".join, sets)), examples=10)


class AddsFence(Fenced):
    name = "adds_fence"

    def __call__(self, text, target):
        return super().__call__(f"```python\n{text}\n```", target)


def test_a_plugin_may_hand_a_built_in_parser_another_text():
    check_parser(AddsFence(), json.dumps, examples=10)


def test_a_class_in_place_of_an_instance():
    with pytest.raises(TypeError, match="pass an instance"):
        check_reward(Silent)


def test_completions_hide_a_right_answer_in_the_reasoning_of_a_miss():
    case = find(
        completions(),
        lambda case: not case.rank and "```" in (case.reasoning or ""),
        settings=settings(phases=[Phase.generate]),
    )
    assert unfenced(case.reasoning) == case.references
