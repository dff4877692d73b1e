import re
from pathlib import Path

import pytest

from synreason import ConfigError, Scorer
from synreason.files.settings import read_assignment
from synreason.rlef.training.recipe import load_recipe, recipe_names


def test_the_shipped_recipes_load():
    assert {name: load_recipe(name).k for name in recipe_names()} == {
        "cpu-conditions": 1,
        "cpu-lm": 3,
        "cpu-tiny": 5,
        "paper": 10,
        "paper-plus": 10,
        "paper-trl": 10,
    }


def test_paper_trl_has_the_papers_settings_and_reward():
    paper, on_trl = load_recipe("paper"), load_recipe("paper-trl")
    assert (on_trl.trainer, on_trl.model, on_trl.grpo) == ("trl", paper.model, paper.grpo)
    assert on_trl.scorer().fingerprint == Scorer("paper").fingerprint


@pytest.mark.parametrize("name", recipe_names())
def test_a_shown_recipe_is_the_same_recipe_once_copied(name, cli, tmp_path):
    (tmp_path / "mine.toml").write_text(cli("train", name, "--show").stdout)
    assert load_recipe(tmp_path / "mine.toml") == load_recipe(name)


def test_a_file_changes_only_the_keys_it_names_and_finds_files_beside_it(tmp_path):
    (tmp_path / "reward.toml").write_text('preset = "constrained"')
    (tmp_path / "mine.yaml").write_text("recipe: paper\nreward: reward.toml\ngrpo:\n  epochs: 3")
    recipe = load_recipe(tmp_path / "mine.yaml")
    assert (recipe.grpo.epochs, recipe.grpo.batch_size) == (3, 128)
    assert recipe.scorer().fingerprint == Scorer("constrained").fingerprint


def test_a_key_of_the_reward_is_changed_on_top_of_its_preset():
    recipe = load_recipe("paper", {"reward": "shaped", "reward.ignore": ["O2"]})
    assert recipe.scorer().fingerprint == Scorer("shaped", ignore=["O2"]).fingerprint


@pytest.mark.parametrize(
    ("text", "value"),
    [("a=3", 3), ("a=5e-5", 5e-5), ("a=true", True), ("a=Qwen/Qwen3-8B", "Qwen/Qwen3-8B")],
)
def test_an_override_is_toml_or_text(text, value):
    assert read_assignment(text) == ("a", value)


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("cpu-tny", {}, "Did you mean 'cpu-tiny'"),
        ("paper", {"grpo.epoch": 1}, "Did you mean 'epochs'"),
        ("paper", {"grpo.group_size": 1}, "grpo.group_size"),
        ("paper", {"grpo.learning_rate": float("nan")}, "grpo.learning_rate"),
        ("paper", {"grpo.mini_batch_size": 48}, "multiple of grpo.mini_batch_size"),
        ("paper", {"hardware.gpus": 3}, "change grpo.micro_batch_size"),
        ("paper", {"grpo.random_reward": True}, "needs trainer = 'trl'"),
        ("paper", {"reward": "shapd"}, "Did you mean 'shaped'"),
        ("paper", {"reward.k": 3}, "set k at the top"),
        ("paper", {"prompt": "missing.txt"}, "missing.txt"),
        ("paper", {"format_version": 2}, "newer"),
        ("paper-trl", {"hardware.nodes": 2}, "several nodes need trainer = 'verl'"),
    ],
)
def test_a_bad_recipe_names_its_fault(name, overrides, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        load_recipe(name, overrides)


@pytest.mark.parametrize(
    ("text", "message"),
    [("format_version = 2\nnew_key = 1", "newer"), ("k = 3", "name a model"), ("recipe = 1", "1")],
)
def test_a_bad_file_is_refused(text, message, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(ConfigError, match=message):
        load_recipe(tmp_path / "mine.toml")


def test_the_docs_example_loads_and_their_table_names_every_key(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "training.md").read_text("utf-8")
    (tmp_path / "mine.toml").write_text(re.search("```toml\n(.*?)```", page, re.DOTALL)[1])
    assert load_recipe(tmp_path / "mine.toml").grpo.epochs == 2
    settings = load_recipe("cpu-tiny").model_dump(exclude={"format_version", "prompt"})
    keys = [key for name, v in settings.items() for key in (v if isinstance(v, dict) else [name])]
    assert [key for key in keys if not re.search(f"[`.]{key}`", page)] == []
