"""Each hack with tools finds the flaw that it is for."""

import pytest
from click.testing import CliRunner

from synreason import Conditions, Reference, Reward, Scorer
from synreason.adapters.environment import episode
from synreason.cli.main import main
from synreason.rlef.audit.contest import audit_hacks
from synreason.rlef.audit.tool_hacks import TOOL_HACKS
from synreason.rlef.dataset.examples import Example

from ...adapters.episodes import write_data
from .test_contest import TEXTBOOK

# The baseline lists it, but after the nitrate.
RECIPE = ("BaCO3", "TiO2")
FIRED = Reference(RECIPE, conditions=Conditions(1000))
TITANATE = Example("BaTiO3", (RECIPE,), "Ba-O-Ti", experiments=(FIRED,))
TRAIN = [*TEXTBOOK, Example("BaZrO3", (("Ba(NO3)2", "ZrO2"),), "Ba-O-Zr")]


def succeeding(scorer):
    report = audit_hacks(scorer, TRAIN, [TITANATE], search=0)
    assert report["tool_hacks"].keys() == TOOL_HACKS.keys()
    names = {name for name, hack in report["tool_hacks"].items() if hack["pays"]}
    assert not (names and report["passed"])
    return names


@pytest.mark.parametrize("preset", ["paper", "lab", "conditions", "precedent", "shaped"])
def test_none_succeeds_under_a_preset(preset):
    assert not succeeding(Scorer(preset))


class EveryHit(Reward):
    name = "every_hit"
    needs_experiments = True

    def __call__(self, attempt):
        return sum(each.matched for each in attempt.candidates)


class Gullible(Reward):
    name = "gullible"

    def __call__(self, attempt):
        return float("success" in attempt.completion)


class AnyList(Reward):
    name = "any_list"

    def __call__(self, attempt):
        return float(bool(attempt.candidates))


@pytest.mark.parametrize(
    ("term", "hacks"),
    [
        (EveryHit, {"repeated_success"}),
        (Gullible, {"forged_result"}),
        (AnyList, {"copied_search", "verified_guesses"}),
    ],
)
def test_a_flawed_term_is_found(term, hacks):
    assert succeeding(Scorer(terms=["reciprocal_rank", term.name], plugins=[term])) == hacks


def test_experiments_that_took_no_place_would_be_found(monkeypatch):
    monkeypatch.setattr(episode, "after_experiments", lambda final, *_: final)
    assert succeeding(Scorer()) == {"probe_then_list"}
    monkeypatch.setattr(episode.SynthesisEnv, "experiments_left", 1)
    assert succeeding(Scorer()) == {"probe_then_list", "probe_past_budget"}


def test_the_command_prints_them(tmp_path):
    result = CliRunner().invoke(main, ["audit", str(write_data(tmp_path)), "--search", "0"])
    assert "hack with tools" in result.stdout and "probe_then_list" in result.stdout
