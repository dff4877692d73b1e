"""Whole runs with credit for each set, conditions, a plugin's reward, and a pretrained model."""

import json

import pytest

from synreason.adapters.verl import compute_score
from synreason.rlef import read_split
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.run_folder import RunFolder
from synreason.rlef.training.verl_grpo import write_inputs

from ...adapters.kit import make_tokenizer, tiny_model


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def run(cli, seconds, tmp_path):
    def results_of(data, *settings):
        options = [word for each in settings for word in ("--set", each)]
        result = cli("train", seconds, "--data", data, "--out", tmp_path / "run", *options)
        assert result.exit_code == 0, (result.output, result.exception)
        return json.loads((tmp_path / "run/results.json").read_text())

    return results_of


def test_one_key_switches_credit_on_and_the_model_learns(run, lab_data, finished):
    start = f"model={finished / 'start'}"
    results = run(lab_data, start, "reward=precedent", "grpo.credit_each_set=true")
    assert results["grpo_gain"]["any_recipe"]["mrr"]["value"] > 0


def test_sft_teaches_reasoning_and_the_format(run, lab_data, tmp_path):
    tokenizer = make_tokenizer(['```python\n[["', '"]]\n```', "Need "])
    for part in (tokenizer, tiny_model(tokenizer)):
        part.save_pretrained(tmp_path / "pretrained")
    sft = ("supervised.steps=150", "supervised.learning_rate=0.02", "thinking=true", "k=1")
    run(lab_data, f"model={tmp_path / 'pretrained'}", *sft, "grpo.steps=1")
    replies = [row["completion"] for row in rows(tmp_path / "run/before.jsonl")]
    assert all(each.startswith("<think>Need ") for each in replies)


def test_a_run_under_conditions_reports_them(run, cli, lab_data, tmp_path):
    sheet = tmp_path / "sheet.jsonl"
    fired = (row | {"temperature_c": 900} for row in rows(lab_data.parent / "recipes.jsonl"))
    sheet.write_text("\n".join(map(json.dumps, fired)))
    assert cli("data", "prepare", "--source", sheet, "--out", tmp_path / "data").exit_code == 0
    settings = ("reward=conditions", "k=1", "grpo.steps=1", "grpo.response_tokens=16")
    baseline, before, _ = run(tmp_path / "data", *settings)["runs"]
    assert baseline["temperature"]["error"] == 0 < before["temperature"]["error"]


def test_paper_plus_is_the_papers_recipe_with_another_reward():
    changes = {"reward": "precedent", "grpo.credit_each_set": True}
    assert load_recipe("paper-plus") == load_recipe("paper", changes)


PLUGIN = """
import synreason

class Half(synreason.Reward):
    name = "half"
    def __call__(self, attempt):
        return 0.5

@synreason.hookimpl
def register_rewards(register):
    register(Half)

@synreason.hookimpl
def register_presets(register):
    register("ours-1.2", {"terms": ["half"]})
"""


def test_a_plugins_preset_is_trained_on(run, lab_data, finished, tmp_path):
    (tmp_path / "ours.py").write_text(PLUGIN)
    start, plugin = f"model={finished / 'start'}", f"plugins={tmp_path / 'ours.py'}"
    run(lab_data, start, plugin, "reward=ours-1.2", "grpo.steps=1")
    assert [row["reward"] for row in rows(tmp_path / "run/curves.jsonl")] == [0.5]


@pytest.mark.parametrize(
    "changes", [{"reward": "ours-1.2", "reward.ignore": ["O2"]}, {"reward": {"terms": ["half"]}}]
)
def test_a_plugins_reward_reaches_verl(changes, lab_data, tmp_path):
    (tmp_path / "ours.py").write_text(PLUGIN)
    recipe = load_recipe("paper", changes, [str(tmp_path / "ours.py")])
    examples, run = read_split(lab_data, "train")[:1], RunFolder(tmp_path)
    write_inputs(recipe, examples, examples, run)
    config = str(run.checkpoints / "reward.json")
    assert compute_score("synreason", "", [["ZnO"]], config=config)["score"] == 0.5
