import json
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from omegaconf import OmegaConf

from synreason import ConfigError, InputError, PluginError, Scorer
from synreason.adapters.verl import compute_score

from .kit import HIT, MISS, REFERENCES, SECOND

INFO = {"index": 17, "target": "BaTiO3", "num_turns": None}


def pay(response, truth=REFERENCES, source="synreason", info=INFO, **options):
    return compute_score(
        data_source=source, solution_str=response, ground_truth=truth, extra_info=info, **options
    )


def test_pays_as_the_library_with_the_same_finite_keys(suite):
    def call(row):
        truth, info = json.dumps(row["references"]), {"target": row["target"]}
        return compute_score("synreason", row["completion"], truth, info, **suite.config)

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(call, suite.rows))
    assert [result["score"] for result in results] == suite.where_drafts_are_possible()
    assert len({tuple(result) for result in results}) == 1
    assert all(type(v) is float and math.isfinite(v) for r in results for v in r.values())


@pytest.mark.parametrize(
    "truth",
    [
        json.dumps(REFERENCES),
        np.array(REFERENCES),
        np.array([np.array(["BaCO3", "TiO2"], dtype=object), np.array(["Ba"])], dtype=object),
        OmegaConf.create(REFERENCES),
    ],
)
def test_ground_truth_in_any_container(truth):
    result = compute_score("any", SECOND, truth)
    assert (result["score"], result["acc"], result["top_3"]) == (0.5, 0.0, 1.0)


def test_options_in_hydras_containers():
    with_oxygen = '```python\n[["BaCO3", "TiO2", "O2"]]\n```'
    options = OmegaConf.create(
        {"ignore": ["O2"], "config": {"terms": [{"name": "reciprocal_rank", "weight": 2}]}}
    )
    assert pay(with_oxygen, **dict(options))["score"] == 2.0
    assert pay(with_oxygen, reward_router_address="x", reward_model_tokenizer=object())["acc"] == 0


def test_config_from_a_file_is_announced_once(tmp_path, capsys):
    path = tmp_path / "reward.toml"
    path.write_text("k = 1")
    assert [pay(text, config=path)["score"] for text in (HIT, SECOND)] == [1.0, 0.0]
    line = f"synreason: reward reward.toml, fingerprint {Scorer(k=1).fingerprint}\n"
    assert capsys.readouterr().err == line


@pytest.mark.parametrize("label", ["score", "acc", "reward", "pred"])
def test_a_terms_label_cannot_take_one_of_verls_keys(label):
    result = pay(SECOND, terms=[{"name": "reciprocal_rank", "label": label, "weight": 4}])
    assert (result["score"], result["acc"], result[f"term_{label}"]) == (2.0, 0.0, 0.5)
    assert not {"reward", "pred"} & set(result)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"truth": '[["Xx2O3"]]'}, InputError, "synreason row 17.*Xx2O3.*synreason preflight"),
        ({"truth": None}, InputError, "row 17.*no references"),
        ({"info": "BaTiO3"}, InputError, "extra_info must be a mapping"),
        ({"presett": "shaped"}, ConfigError, "Did you mean 'preset'"),
        ({"fallback": {"pth": "x.py"}}, ConfigError, "Did you mean 'path'"),
        ({"data_sources": ["a"]}, ConfigError, "data_sources needs a fallback"),
    ],
)
def test_a_failure_is_also_logged_once(arguments, error, message, caplog):
    for _ in range(3):
        with pytest.raises(error, match=message) as raised:
            pay(HIT, **arguments)
    [record] = caplog.records
    assert record.levelname == "WARNING"
    assert "verl will drop" in record.message and str(raised.value) in record.message


@pytest.fixture
def theirs(tmp_path):
    path = tmp_path / "theirs.py"
    path.write_text(
        "def compute_score(solution_str, ground_truth, bonus=0, **_):\n"
        "    return (solution_str == ground_truth) + bonus\n"
        "async def detailed(**_): return {'score': -1, 'acc': False, 'pred': 'text'}\n"
        "def nothing(**_): return None\n"
        "def undefined(**_): return float('nan')\n"
    )
    return {"path": str(path)}


def test_other_tasks_go_to_the_fallback_and_get_our_keys(theirs):
    options = {"fallback": theirs | {"reward_kwargs": {"bonus": 2}}, "data_sources": ["a", "b"]}
    options = dict(OmegaConf.create(options))
    ours, other = pay(MISS, source="b", **options), pay("42", "42", source="math", **options)
    assert (ours["score"], ours["status_no_match"]) == (0.0, 1.0)
    assert (other["score"], other["acc"], other["top_1"]) == (3.0, 3.0, 0.0)
    detailed = pay("42", "42", source="syn", fallback=theirs | {"name": "detailed"})
    assert (detailed["score"], detailed["acc"]) == (-1.0, 0.0)
    assert list(ours) == list(other) == list(detailed)


@pytest.mark.parametrize("name", ["nothing", "undefined"])
def test_a_fallback_must_return_a_finite_score(theirs, name):
    with pytest.raises(PluginError, match="math row 17: the fallback returned"):
        pay("42", "42", source="math", fallback=theirs | {"name": name})
