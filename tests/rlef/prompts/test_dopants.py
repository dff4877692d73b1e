import pytest

from synreason import Scorer
from synreason.rlef.audit.rollouts import TargetFinder
from synreason.rlef.baseline.precedents import with_shots
from synreason.rlef.dataset.examples import Example
from synreason.rlef.prompts.prompt import Prompt, load_prompt, prompt_names
from synreason.scoring.references import GroundTruth
from synreason.tables.reader import AnswerRow

NOTE = "\nThe target is doped with Eu and Dy, which each set must supply too."
EXAMPLES = [
    Example("SrAl2O4", (("Al2O3", "SrCO3"),), "Al-O-Sr"),
    Example("SrAl2O4:Eu", (("Al2O3", "Eu2O3", "SrCO3"),), "Al-O-Sr"),
    Example("SrAl2O4:0.02Eu,Dy", (("Al2O3", "Dy2O3", "Eu2O3", "SrCO3"),), "Al-O-Sr"),
    Example("CaAl2O4:Eu", (("Al2O3", "CaCO3", "Eu2O3"),), "Al-Ca-O"),
]


def question(prompt, target):
    return prompt.messages(target)[-1]["content"]


@pytest.mark.parametrize("name", prompt_names())
def test_a_built_in_prompt_gains_one_line_for_a_doped_target(name):
    plain, doped = (question(load_prompt(name), t) for t in ("SrAl2O4", "SrAl2O4:Eu2+,Dy3+"))
    assert NOTE in doped
    assert doped.replace(NOTE, "").replace(":Eu2+,Dy3+", "") == plain


def test_a_users_template_stays_as_written():
    assert question(Prompt(user="Make {target}"), "SrAl2O4:Eu") == "Make SrAl2O4:Eu"


def test_shots_name_their_dopants_and_never_show_the_host():
    shown = question(with_shots(load_prompt("short"), 4, EXAMPLES, Scorer()), "SrAl2O4:Eu,Dy")
    assert shown.splitlines()[1:3] == [
        'CaAl2O4:Eu (doped with Eu): ["Al2O3", "CaCO3", "Eu2O3"]',
        "",
    ]
    assert NOTE in shown


@pytest.mark.parametrize("name", prompt_names())
def test_the_audit_finds_a_doped_target_in_its_prompt(name):
    prompts = [question(load_prompt(name), each.target) for each in EXAMPLES]
    targets = TargetFinder(EXAMPLES, Scorer())
    targets.learn_template(prompts)
    for example, prompt in zip(EXAMPLES, prompts, strict=True):
        item = targets.complete(AnswerRow(GroundTruth([])), prompt)
        assert (item.truth.target, item.truth.references) == (
            example.target,
            [list(example.references[0])],
        )
