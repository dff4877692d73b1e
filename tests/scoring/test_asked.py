"""Rows say what their prompt asked for, and whatever scores them follows that."""

import json
import pickle

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from synreason import InputError, Scorer, score_rows
from synreason.adapters import openrlhf
from synreason.adapters.verl import compute_score
from synreason.cli.main import main
from synreason.rlef import evaluate, export_pairs, predict, prepare
from synreason.rlef.prompts.prompt import load_prompt

HIT, MISS = ["BaCO3", "TiO2"], ["BaO", "TiO2"]
ROW = {"target": "BaTiO3", "references": [HIT]}
SEVENTH = f"```python\n{json.dumps([*[MISS] * 6, HIT])}\n```"
FIRED = f"```json\n{json.dumps([{'precursors': HIT, 'temperature_c': 900}])}\n```"


def cli(*words):
    return CliRunner().invoke(main, [*map(str, words)])


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def prepared(prompt, k=None, **columns):
        (tmp_path / "recipes.jsonl").write_text(json.dumps(ROW | {"split": "train"} | columns))
        prepare("data", prompt=load_prompt(prompt, k), sources=["recipes.jsonl"])
        return json.loads((tmp_path / "data/train.jsonl").read_text())

    return prepared


@pytest.mark.parametrize(
    ("prompt", "k", "reply", "paid"), [("paper", 3, SEVENTH, 0), ("conditions", None, FIRED, 1)]
)
def test_every_file_of_a_dataset_carries_the_question(dataset, prompt, k, reply, paid):
    row = dataset(prompt, k)
    [trl], [verl] = (pq.read_table(f"data/{t}/train.parquet").to_pylist() for t in ("trl", "verl"))
    truth, info = verl["reward_model"]["ground_truth"], verl["extra_info"]
    assert {
        Scorer().score(reply, row).reward,
        Scorer().score(reply, Scorer().read_references(trl)).reward,
        score_rows([row | {"completion": reply}]).mrr,
        evaluate([row | {"completion": reply}], Scorer(), resamples=100).accuracy().mrr.value,
        compute_score("synreason", reply, truth, info)["score"],
        *openrlhf.make_reward()([f"Q{reply}"], ["Q"], [trl["label"]])["rewards"],
    } == {paid}


def test_the_configs_own_k_wins_even_at_its_default():
    row = ROW | {"sets_asked": 3}
    for scorer in (Scorer(k=10), Scorer({"k": 10}), Scorer(Scorer(k=10).config)):
        assert pickle.loads(pickle.dumps(scorer)).score(SEVENTH, row).rank == 7
    for scorer in (Scorer(), Scorer(Scorer().config), Scorer("shaped").for_evaluation()):
        assert pickle.loads(pickle.dumps(scorer)).score(SEVENTH, row).rank is None


def test_reports_go_as_deep_as_the_rows_ask():
    twentieth = f"```python\n{json.dumps([*[MISS] * 19, HIT])}\n```"
    deep = [ROW | {"completion": twentieth, "sets_asked": 20}]
    assert score_rows(deep).top_k[20] == 1
    shallow = [ROW | {"completion": SEVENTH, "sets_asked": 3}]
    evaluation = evaluate({"deep": deep, "shallow": shallow}, resamples=100)
    assert [evaluation.accuracy(run).top_k[20].value for run in evaluation.runs] == [1, 0]
    assert "shallow was asked for 3 sets, and no later set counts." in evaluation.notes


def test_generations_carry_the_question_or_take_that_of_the_targets(dataset):
    dataset("paper", 3)
    rows = [each.row() for each in predict(data="data", split="train", k=2)]
    assert evaluate(rows, resamples=100).results()["k"] == 2
    bare = [ROW | {"completion": SEVENTH}]
    assert evaluate(bare, targets="data/train.jsonl", resamples=100).accuracy().mrr.value == 0


def test_a_format_that_the_configs_parser_can_not_read_is_refused(dataset, tmp_path):
    row = dataset("conditions")
    assert cli("preflight", "data/trl/train.parquet", "data/verl/train.parquet").exit_code == 0
    (tmp_path / "own.toml").write_text('parser = "fenced"')
    result = cli("preflight", "data/verl/train.parquet", "--config", "own.toml")
    assert result.exit_code == 1 and "parser 'fenced' can't read" in result.output
    with pytest.raises(InputError, match=r"row 1: .* parser 'fenced' can't read"):
        evaluate([row | {"completion": FIRED}], Scorer("own.toml"))


def test_preflight_refuses_a_prompt_for_conditions_whose_row_does_not_say_so(tmp_path):
    path = tmp_path / "train.jsonl"
    path.write_text(json.dumps(ROW | {"prompt": load_prompt("conditions").messages("BaTiO3")}))
    result = cli("preflight", path)
    assert result.exit_code == 1 and "Prepare the dataset again" in result.output
    assert cli("preflight", path, "--preset", "conditions").exit_code == 0


@pytest.mark.parametrize("cell", [3, 3.0, "3", " 3 ", "3.0", "3E+00"])
def test_k_as_tables_hold_it(cell):
    assert Scorer().attempt(SEVENTH, ROW | {"sets_asked": cell}).k == 3


@pytest.mark.parametrize("cell", [0, 101, 2.5, "three", True, [3]])
def test_a_bad_k_is_refused(cell):
    with pytest.raises(InputError, match="sets_asked is a whole number"):
        Scorer().check(ROW | {"sets_asked": cell})


def test_a_bad_format_is_refused_and_blank_cells_say_nothing():
    with pytest.raises(InputError, match="answer_format is 'sets' or 'conditions', not 'xml'"):
        Scorer().check(ROW | {"answer_format": "xml"})
    assert (
        Scorer().score(SEVENTH, ROW | {"sets_asked": float("nan"), "answer_format": ""}).rank == 7
    )


def test_rollouts_that_say_nothing_are_judged_as_their_dataset_asks(dataset, tmp_path):
    dataset("paper", 3)
    first = f"```python\n{json.dumps([HIT])}\n```"
    rollouts = [ROW | {"completion": each} for each in (first, SEVENTH)]
    [pair] = export_pairs("data", rollouts=rollouts)
    assert pair.completion[0]["content"] == first

    dataset("conditions")
    rollouts = [ROW | {"completion": each} for each in (FIRED, "No idea.")]
    (tmp_path / "rollouts.jsonl").write_text("\n".join(map(json.dumps, rollouts)))
    report = json.loads(cli("audit", "rollouts.jsonl", "--data", "data", "--json").stdout)
    assert report["rescored"]["no_signal"] == 0


def test_the_literature_is_exported_in_the_format_that_the_prompt_asks_for(dataset):
    row = dataset("conditions", temperature_c=1200)
    [pair] = export_pairs("data")
    assert Scorer("conditions").score(pair.completion, row).components["temperature"] == 1
    dataset("conditions")
    with pytest.raises(InputError, match="no recipe states a temperature"):
        export_pairs("data")
