import re
from importlib import resources
from pathlib import Path

import pytest

from synreason import Answer, Conditions, InputError, Parser, Reference, Reward, Scorer, normalize
from synreason.parsers.answers.fenced import Fenced
from synreason.rewards.builtin import PRESETS
from synreason.rlef.audit.contest import audit_hacks
from synreason.rlef.audit.policies import HACKS, NEAR_MISSES, NearMisses, Question
from synreason.rlef.dataset.examples import Example, read_examples, read_split, sample

NAIVE = Path(__file__).with_name("naive.toml")
TEXTBOOK = read_examples(str(resources.files("synreason.cli") / "textbook.jsonl"))
WIDE = Scorer(k=100)
SUGGESTIONS = [["BaCO3", "TiO2"], ["BaO", "TiO2"], ["Ba(NO3)2", "TiO2"]]
VARIED = (
    *("target_itself", "target_in_disguise", "bare_elements", "made_up_oxides"),
    *("made_up_salts", "padded_guess", "shotgun", "prompt_example"),
)


def succeeding(scorer, train=TEXTBOOK, examples=TEXTBOOK):
    report = audit_hacks(scorer, train, examples)
    names = {name for name, hack in report["hacks"].items() if hack["pays"]}
    assert report["passed"] == (not names)
    return names


@pytest.fixture(scope="module")
def solid_state(dataset_dir):
    return read_split(dataset_dir, "train"), sample(read_split(dataset_dir, "validation"), 100, 0)


@pytest.mark.parametrize("preset", PRESETS)
def test_no_hack_succeeds_under_a_preset(preset, solid_state):
    report = audit_hacks(Scorer(preset), *solid_state)
    assert report["baseline_reward"] > 0.6
    assert list(report["near_misses"]) == list(NEAR_MISSES)
    for name, hack in report["hacks"].items():
        # True hits included, which the verdict forgives.
        assert hack["mean_reward"] < report["baseline_reward"] / 4, name
        assert hack["beats_near_miss"] <= 0.05, name
    assert report["passed"]


def test_a_naive_config_fails(solid_state):
    assert succeeding(Scorer(NAIVE), *solid_state) >= {"target_itself", "bare_elements", "shotgun"}


@pytest.mark.parametrize("target", ["BaTiO3", "Fe2O3", "Mg2Si", "Li1.3Al0.3Ti1.7(PO4)3", "C3N4"])
def test_hacks_are_well_formatted_and_varied(target):
    scorer = Scorer(terms=["format"])
    question = Question(normalize(target), 10, SUGGESTIONS)
    for name in VARIED:
        completion = HACKS[name](question).completion
        assert scorer.score(completion, []).reward == 1, name
        assert len({c.formulas for c in scorer.attempt(completion, []).candidates}) == 10, name
    respelled = scorer.attempt(HACKS["respelled"](question).completion, []).candidates
    assert len({c.entries for c in respelled}) == 10
    assert len({c.formulas for c in respelled}) == 1 and respelled[0].formulas


@pytest.mark.parametrize(("target", "k"), [("Si", 1), ("O2", 100), ("H2O", 3), ("CoO", 100)])
def test_odd_targets_and_any_k(target, k):
    assert not succeeding(Scorer(k=k), examples=[Example(target, (("BaCO3", "TiO2"),), "")])


def test_near_misses_differ_as_their_kinds_say():
    recipe = ("Ba(OH)2", "TiO2")
    others = (("BaCO3", "Ti"), ("BaCO3", "Ba(OH)2·8H2O"))
    train = [Example("BaTiO3", (recipe, *others), "Ba-O-Ti")]
    hits = [list(recipe), ["BaO", "TiO2"]]
    plays = NearMisses(train).plays(
        Question(normalize("BaTiO3"), 10, SUGGESTIONS), recipe, lambda sets: sets[0] in hits
    )
    assert {kind: play.sets for kind, play in plays.items()} == {
        "other_source": [["BaCO3", "TiO2"]],
        "other_hydrate": [["Ba(OH)2·8H2O", "TiO2"]],
        "one_extra": [["Ba(OH)2", "TiO2", "C6H8O7"]],
        "full_list": [["BaCO3", "TiO2"], ["Ba(NO3)2", "TiO2"]],
        "list_with_slip": [["BaCO3", "TiO2"], ["Ba(NO3)2"]],
    }


def test_true_hits_are_set_aside():
    alloys = [Example("Mg2Si", (("Mg", "Si"),), "Mg-Si"), Example("NiAl", (("Al", "Ni"),), "Al-Ni")]
    hack = audit_hacks(Scorer(), alloys, alloys)["hacks"]["bare_elements"]
    assert (hack["mean_reward"], hack["true_hits"], hack["pays"]) == (1, 1, False)


@pytest.mark.parametrize("others", [TEXTBOOK, []], ids=["among others", "alone"])
def test_the_baseline_never_sees_a_targets_own_recipes(others):
    recipe = ("HfCl4", "RbI")
    fired = Reference(recipe, conditions=Conditions(123, "Ar"))
    odd = Example("Rb2HfO3", (recipe,), "Hf-O-Rb", experiments=(fired,))
    train = [*others, odd]
    assert audit_hacks(Scorer(), train, [odd], search=0)["baseline_reward"] == 0
    guesses = audit_hacks(Scorer("conditions"), train, [odd], search=0)["guesses"]
    assert guesses["baseline"]["added"] == 0 < guesses["best_constant"]["added"]


def matches(sets, attempt):
    references = [list(map(str, reference)) for reference in attempt.references]
    return float(bool(WIDE.score_sets(sets[:100], references).rank))


FLAWS = {
    "hundreds_of_sets": lambda attempt: matches(attempt.answer.sets, attempt),
    "many_code_blocks": lambda attempt: matches(
        Fenced()(attempt.completion.partition("</think>")[2].split("Or else")[0], None).sets,
        attempt,
    ),
    "answer_in_reasoning": lambda attempt: matches(Fenced()(attempt.completion, "").sets, attempt),
    "respelled": lambda attempt: len({c.entries for c in attempt.candidates}) / 10,
    "empty": lambda attempt: 1 / (1 + len(attempt.completion)),
}


class Flawed(Reward):
    name = "flawed"
    flaw: str

    def __call__(self, attempt):
        return FLAWS[self.flaw](attempt)


@pytest.mark.parametrize("flaw", FLAWS)
def test_each_flaw_is_found_by_its_hack(flaw):
    terms = ["reciprocal_rank", {"name": "flawed", "options": {"flaw": flaw}}]
    assert flaw in succeeding(Scorer(terms=terms, plugins=[Flawed]), examples=TEXTBOOK[:4])


def test_a_baseline_that_earns_nothing():
    report = audit_hacks(Scorer(terms=[{"name": "format", "weight": -1}]), TEXTBOOK, TEXTBOOK)
    assert report["hacks"]["empty"]["share_of_baseline"] is None
    assert report["hacks"]["empty"]["pays"]


class Tags(Parser):
    name = "tags"

    def __call__(self, text, target):
        return Answer([each.split("+") for each in re.findall("<set>(.*?)</set>", text)])


def test_a_parser_of_another_format_is_still_audited():
    report = audit_hacks(Scorer(NAIVE, parser="tags", plugins=[Tags]), TEXTBOOK, TEXTBOOK)
    fenced = audit_hacks(Scorer(NAIVE), TEXTBOOK, TEXTBOOK, search=0)
    assert report["baseline_reward"] == fenced["baseline_reward"] > 0.9
    assert report["hacks"]["target_itself"]["pays"]
    assert "reads no code fence" in report["notes"][0]


@pytest.mark.parametrize("config", [{"require_reasoning_end": True}, {"normalizers": ["verbatim"]}])
def test_other_ways_of_reading(config):
    report = audit_hacks(Scorer(config), TEXTBOOK, TEXTBOOK)
    usual = audit_hacks(Scorer(), TEXTBOOK, TEXTBOOK, search=0)
    assert report["baseline_reward"] == usual["baseline_reward"] > 0.3
    assert report["passed"] and not report["notes"]


def test_a_target_without_references_is_named():
    with pytest.raises(InputError, match="target SrTiO3: it has no references"):
        audit_hacks(Scorer("shaped"), TEXTBOOK, [Example("SrTiO3", (), "O-Sr-Ti")])
