"""Outcomes, conditions and precedents go from `data prepare` through every adapter unchanged."""

import json
import math

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from fastapi.testclient import TestClient

from synreason import Scorer
from synreason.adapters.service.app import create_app
from synreason.adapters.service.settings import ServiceSettings
from synreason.adapters.trl import make_reward
from synreason.adapters.verl import compute_score
from synreason.cli.main import main
from synreason.rlef import prepare

SHEET = """target,precursors,result,yield (%),temperature (K),atmosphere,split
BaTiO3,BaCO3 + TiO2,FAILED,0,873.15,air,test
BaTiO3,BaCO3 + TiO2,ok,80,1173.15,O2,test
BaTiO3,Ba(NO3)2 + TiO2,FAILED,,,,test
BaZrO3,BaO + ZrO2,ok,100,,,train
SrTiO3,SrCO3 + TiO2,ok,100,,,train
"""
CARBONATE, NITRATE, OXIDE = (["BaCO3", "TiO2"], ["Ba(NO3)2", "TiO2"], ["BaO", "TiO2"])
FIRST_PLACE = 1 / sum(1 / place for place in range(1, 11))


def fired(degrees):
    return {"precursors": CARBONATE, "temperature_c": degrees, "atmosphere": "oxygen"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sheet")
    (folder / "sheet.csv").write_text(SHEET)
    prepare(folder / "data", sources=[folder / "sheet.csv"])
    return folder / "data"


def rewards_everywhere(data, preset, items):
    text = f"```python\n{json.dumps(items)}\n```"
    [trl], [verl] = (pq.read_table(data / f"{n}/test.parquet").to_pylist() for n in ("trl", "verl"))
    row = json.loads((data / "test.jsonl").read_text())
    columns = {key: [value] for key, value in trl.items() if key != "prompt"}
    truth, info = verl["reward_model"]["ground_truth"], verl["extra_info"]
    sample = {key: row[key] for key in ("references", "target", "experiments", "precedents")}
    query = {"query": [text], "prompts": [""], "labels": [trl["label"]]}
    with TestClient(create_app(Scorer(preset), ServiceSettings())) as client:
        served = client.post("/score", json=sample | {"completion": text}).json()["reward"]
        [openrlhf] = client.post("/openrlhf", json=query).json()["rewards"]
    stdin = json.dumps(row | {"completion": text})
    scored = CliRunner().invoke(main, ["score", "-", "--preset", preset, "--json"], input=stdin)
    return [
        Scorer(preset).score(text, row).reward,
        *make_reward(preset)(prompts=[trl["prompt"]], completions=[text], **columns),
        compute_score("synreason", text, truth, info, preset=preset)["score"],
        served,
        openrlhf,
        json.loads(scored.stdout)["mean_reward"],
    ]


@pytest.mark.parametrize(
    ("preset", "items", "reward"),
    [
        ("paper", [NITRATE, CARBONATE], 0.5),
        ("lab", [CARBONATE], 0.8),
        ("lab", [NITRATE, CARBONATE], 0.4 - 0.05 * FIRST_PLACE),
        ("conditions", [fired(900)], 2.5),
        ("conditions", [fired(1000)], 1.5 + math.exp(-0.5)),
    ],
)
def test_the_same_reward_everywhere(data, preset, items, reward):
    assert rewards_everywhere(data, preset, items) == pytest.approx([reward] * 6)


def test_the_same_precedent_everywhere(data):
    first, *others = rewards_everywhere(data, "precedent", [OXIDE])
    assert 0 < first < 1
    assert others == pytest.approx([first] * 5)
