import json

import numpy as np
import pytest

import synreason
from synreason import Conditions, InputError, Reference, Scorer
from synreason.adapters.trl import make_reward
from synreason.adapters.verl import compute_score
from synreason.files.row_writing import write_rows
from synreason.rewards.builtin import PRESETS

GOOD, BAD = ["BaCO3", "TiO2"], ["BaO", "TiO2"]
FAILURE = {"precursors": BAD, "outcome": "failed", "conditions": {"temperature_c": 600}}


def answer(*sets):
    return f"```python\n{json.dumps(sets)}\n```"


def through_every_door(completion, references):
    row = {"completion": completion, "references": references, "target": "BaTiO3"}
    return {
        synreason.score(completion, references).reward,
        synreason.explain(completion, references).reward,
        synreason.score_rows([row]).mean_reward,
        *make_reward()(completions=[completion], references=[references]),
        compute_score("synreason", completion, references)["score"],
    }


@pytest.mark.parametrize(
    "references",
    [
        GOOD,
        "BaCO3 + TiO2",
        json.dumps([GOOD]),
        json.dumps({"references": [GOOD], "target": "BaTiO3"}),
        np.array([GOOD]),
        Reference(GOOD),
        [Reference("BaCO3 + TiO2", yield_fraction=0.9, conditions=Conditions(900, "air"))],
        {"precursors": GOOD},
        [FAILURE, GOOD],
        json.dumps([GOOD, FAILURE]),
        str([FAILURE, {"precursors": GOOD, "outcome": None, "conditions": None}]),
        [Reference(BAD, yield_fraction=0.0), Reference(GOOD)],
    ],
    ids=repr,
)
def test_every_form_of_references_pays_alike(references):
    for completion in (answer(BAD, GOOD), [{"role": "assistant", "content": answer(BAD, GOOD)}]):
        assert through_every_door(completion, references) == {0.5}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".jsonl"])
def test_objects_survive_every_file(suffix, tmp_path):
    references = [FAILURE, {"precursors": GOOD, "yield_fraction": 1.0}]
    write_rows(
        tmp_path / f"a{suffix}", [{"completion": answer(BAD, GOOD), "references": references}]
    )
    assert synreason.score_rows(tmp_path / f"a{suffix}").mrr == 0.5


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("others", [[], [GOOD]])
def test_no_preset_pays_a_failure(preset, others):
    row = {"references": [FAILURE, *others], "precedents": f"{' + '.join(BAD)}: 0.9"}
    score = synreason.score(answer(BAD), row, "BaTiO3", preset)
    assert score.reward <= 0 and score.rank is None


def test_a_set_that_also_succeeded_is_a_success():
    attempt = Scorer().attempt(answer(BAD), [FAILURE, Reference(BAD), Reference(GOOD, "FAILED")])
    assert (attempt.rank, len(attempt.references), len(attempt.failed)) == (1, 1, 1)


def test_explain_names_a_failure():
    assert "failed" in synreason.explain(answer(BAD), [FAILURE, GOOD]).sets[0].verdict


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"outcome": "so-so"}, "'success' or 'failed'"),
        ({"outcom": "failed"}, "Did you mean 'outcome'"),
        ({"yield_fraction": 85}, "from 0 to 1"),
        ({"yield_fraction": "high"}, "from 0 to 1"),
        ({"conditions": {"temperature_c": -400}}, "temperature_c"),
        ({"conditions": {"temperature_k": 900}}, "Did you mean 'temperature_c'"),
        ({"conditions": 900}, "should be an object"),
        ({"precursors": None}, "no 'precursors'"),
    ],
)
def test_a_bad_object_is_named(change, message):
    with pytest.raises(InputError, match=f"reference 2: .*{message}"):
        synreason.score("", [GOOD, {"precursors": BAD} | change])


def test_references_can_be_read_once():
    scorer = Scorer()
    assert scorer.score(answer(BAD, GOOD), scorer.read_references([FAILURE, GOOD])).rank == 2
