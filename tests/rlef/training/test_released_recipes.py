"""Runs that release 0.1.0 began. version_1/recipes.jsonl has the recipe that each command kept."""

import json
from pathlib import Path

import pytest

from synreason.rlef.training.pipeline import recipe_for
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.rehearsal.settings import rehearsal_of
from synreason.rlef.training.run_folder import RunFolder

STORED = Path(__file__).parent / "version_1"
LINES = map(json.loads, (STORED / "recipes.jsonl").read_text().splitlines())
RECIPES = {line["command"]: line["recipe"] for line in LINES}
WITHDRAWN = ["cpu-best", "cpu-credit"]


def begun(folder, command, finished=False):
    record = json.loads((STORED / "run.json").read_text())
    record |= {"recipe": RECIPES[command], "finished": finished}
    (folder / "run.json").write_text(json.dumps(record))
    return RunFolder(folder)


@pytest.mark.parametrize("command", RECIPES)
def test_the_same_command_resumes_an_unfinished_run(command, cli, tmp_path):
    run, (name, *rehearse) = begun(tmp_path, command), command.split()
    assert cli("train", name, *rehearse, "--out", tmp_path, "--dry-run").exit_code == 0
    recipe = recipe_for(run, name, rehearse=bool(rehearse))
    assert run.was_begun_with(rehearsal_of(recipe) if rehearse else recipe)


def test_a_finished_run_is_overwritten_by_todays_recipe(tmp_path):
    run = begun(tmp_path, "cpu-tiny", finished=True)
    assert recipe_for(run, "cpu-tiny") == load_recipe("cpu-tiny") != run.read_record().recipe


@pytest.mark.parametrize("name", WITHDRAWN)
def test_a_recipe_that_no_longer_ships_begins_no_run(name, cli, tmp_path):
    begun(tmp_path, name, finished=True)
    for options in (["--out", tmp_path / "new"], ["--out", tmp_path, "--overwrite"], ["--show"]):
        result = cli("train", name, *options)
        assert (result.exit_code, "Use cpu-tiny" in result.stderr) == (1, True)
    assert [entry.name for entry in tmp_path.iterdir()] == ["run.json"]
    assert name not in cli("train", "--help").stdout + cli("train", "unknown").stderr


@pytest.mark.parametrize("name", WITHDRAWN)
def test_a_users_file_still_inherits_from_it(name, tmp_path):
    (tmp_path / "mine.toml").write_text(f'recipe = "{name}"')
    assert begun(tmp_path, name).was_begun_with(load_recipe(tmp_path / "mine.toml"))
