"""A renamed copy of any built-in term, loaded as a plugin, is audited and evaluated like it."""

import json

import pytest

from synreason import Conditions, Reference, Scorer
from synreason.rlef import evaluate
from synreason.rlef.audit.contest import audit_hacks
from synreason.rlef.audit.rollouts import audit_rollouts
from synreason.rlef.dataset.examples import Example

TERMS = Scorer().registry.rewards.classes
GOOD, FAILED = ("BaCO3", "TiO2"), ("BaO2", "TiO2")
EXPERIMENTS = (
    Reference(GOOD, "success", 0.8, Conditions(1100, "air")),
    Reference(FAILED, "failed"),
)
TITANATE = Example("BaTiO3", (GOOD,), "Ba-O-Ti", experiments=EXPERIMENTS)
OTHER = Example("SrTiO3", (("SrCO3", "TiO2"),), "O-Sr-Ti")
PREPARED = Example(
    "BaTiO3", (GOOD,), "Ba-O-Ti", experiments=EXPERIMENTS, precedents="BaO + TiO2: 0.8"
)
REPLIES = [
    "```json\n" + json.dumps([{"precursors": each, "temperature_c": degrees}]) + "\n```"
    for each, degrees in [(GOOD, 1100), (GOOD, 700), (FAILED, 900), (("BaO", "TiO2"), 900)]
]


@pytest.fixture(params=TERMS)
def assert_alike(request):
    name = request.param
    if name == "thermodynamics":
        request.getfixturevalue("data_dir")
    copy = type("Copy", (TERMS[name],), {"name": "copy"})

    def check(report_of):
        original, renamed = (
            report_of(Scorer(k=2, parser="conditions", terms=[term], plugins=[copy]))
            | {"fingerprint": None}
            for term in (name, {"name": "copy", "label": name})
        )
        assert renamed == original
        return original

    return check


def test_the_audit_of_a_config(assert_alike):
    assert_alike(lambda scorer: audit_hacks(scorer, [TITANATE, OTHER], [TITANATE], search=0))


def test_the_audit_of_a_dump(assert_alike, tmp_path):
    """verl dumps the successful sets alone, so a term that reads more needs the dataset."""
    row = {"input": "Make BaTiO3.", "gts": json.dumps([GOOD]), "step": 1, "score": 0}
    lines = (json.dumps(row | {"output": reply}) for reply in REPLIES)
    (tmp_path / "1.jsonl").write_text("\n".join(lines))
    report = assert_alike(lambda scorer: audit_rollouts([str(tmp_path)], scorer, [PREPARED]))
    assert report["rescored"]["groups"] == 1


def test_the_evaluation(assert_alike):
    rows = [TITANATE.row() | {"completion": reply} for reply in REPLIES]
    assert_alike(lambda scorer: evaluate(rows, scorer, resamples=10).results())
