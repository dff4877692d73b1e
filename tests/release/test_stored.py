"""What users stored with a release opens, whole, and resumes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from synreason.cli.main import main

HERE = Path(__file__).parent
FIRST, LATEST = "3a42cd4", "c0b1039"
PRESETS = json.loads((HERE / LATEST / "scores.json").read_text())
# For the first release, which gets Ctrl-C after two steps of GRPO.
HALFWAY = """
from contextlib import contextmanager, suppress
from pathlib import Path
from synreason.rlef.training.pipeline import train
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.run_folder import RunFolder

@contextmanager
def stage(title, total):
    steps = []

    def advance(n):
        steps.append(n)
        if title == "GRPO" and sum(steps) >= 2:
            raise KeyboardInterrupt

    yield advance

with suppress(KeyboardInterrupt):
    train(load_recipe("recipe.toml"), RunFolder("halfway"), Path("dataset"), stage=stage)
"""
pytestmark = pytest.mark.usefixtures("stored")


@pytest.fixture(params=[FIRST, LATEST])
def release(request):
    return request.param


def only(release):
    return pytest.mark.parametrize("release", [release])


def cli(command):
    result = CliRunner().invoke(main, command.split())
    assert result.exit_code == 0, (result.output, result.exception)
    return result


def rows(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.mark.parametrize("split", ["train", "validation", "test"])
def test_the_dataset_opens_whole(split):
    cli(f"predict --data dataset --split {split} --out new.jsonl")
    kept = ("target", "references", "system")
    for new, old in zip(rows("new.jsonl"), rows(f"dataset/{split}.jsonl"), strict=True):
        assert [new[key] for key in kept] == [old[key] for key in kept]
    cli(f"preflight dataset/trl/{split}.parquet dataset/verl/{split}.parquet --preset shaped")


@only(FIRST)
def test_the_same_recipes_keep_their_splits():
    cli("data prepare --source recipes.csv --out again")
    for split in ("train", "validation", "test"):
        old = [row for row in rows(f"dataset/{split}.jsonl") if row["target"].endswith("O3")]
        old = [row for row in old if row["target"] != "NaTaO3"]
        new = [{key: row[key] for key in old[0]} for row in rows(f"again/{split}.jsonl")]
        assert all(row in new for row in old)


@only(LATEST)
@pytest.mark.parametrize("suffix", ["toml", "json"])
@pytest.mark.parametrize("preset", PRESETS)
def test_a_config_scores_as_it_did(preset, suffix):
    replies = "conditions.jsonl" if preset == "conditions" else "whole.jsonl"
    now = json.loads(cli(f"score {replies} --config configs/{preset}.{suffix} --json").stdout)
    before = PRESETS[preset]
    assert (now["hits"], now["statuses"]) == (before["hits"], before["statuses"])
    assert now["components"].keys() >= before["components"].keys()
    # The others were revised since, as their fingerprints show.
    is_unchanged = preset in ("paper", "lenient", "lab")
    assert (now["fingerprint"] == before["fingerprint"]) == is_unchanged
    if is_unchanged or preset == "conditions":
        assert now["mean_reward"] == pytest.approx(before["mean_reward"])


@only(LATEST)
def test_a_finished_run_is_evaluated_as_it_was():
    runs = " ".join(f"finished/{name}.jsonl" for name in ("baseline", "before", "after"))
    now = json.loads(cli(f"evaluate {runs} --k 2 --json").stdout)
    before = json.loads(Path("finished/results.json").read_text())
    for new, old in zip(now["runs"], before["runs"], strict=True):
        assert (new["name"], new["accuracy"]) == (old["name"], old["accuracy"])
    refusal = CliRunner().invoke(main, "train recipe.toml --data dataset --out finished")
    assert "holds a finished run" in refusal.stderr


@only(LATEST)
@pytest.mark.parametrize("recipe", ["cpu-best", "cpu-credit"])
def test_a_run_from_a_recipe_that_no_longer_ships_resumes(recipe):
    cli(f"train {recipe}.toml --data dataset --out from-{recipe}")
    assert json.loads(Path(f"from-{recipe}/run.json").read_text())["finished"]


def test_a_generation_file_is_scored_and_evaluated():
    scored = json.loads(cli("score whole.jsonl --preset shaped --json").stdout)
    assert scored["n"] == len(rows("whole.jsonl"))
    assert json.loads(cli("evaluate whole.jsonl --json").stdout)["targets"] == scored["n"]


def test_an_unfinished_generation_file_resumes(release):
    command = "predict --data dataset --split train --k 3 --out"
    said = cli(f"{command} unfinished.jsonl").stderr
    # The first release had another baseline, whose rows must not be mixed with today's.
    assert ("redone from the start" in said) == (release == FIRST)
    if release == FIRST:
        cli(f"{command} new.jsonl")
    assert rows("unfinished.jsonl") == rows("new.jsonl" if release == FIRST else "whole.jsonl")
    finished = Path("whole.jsonl").read_bytes()
    assert ("left as it is" in cli(f"{command} whole.jsonl").stderr) == (release == FIRST)
    assert Path("whole.jsonl").read_bytes() == finished


def test_an_unfinished_training_run_resumes():
    before = json.loads(Path("run/run.json").read_text())
    cli("train recipe.toml --data dataset --out run")
    after = json.loads(Path("run/run.json").read_text())
    assert (before["finished"], after["finished"]) == (False, True)
    assert after["seconds"] > before["seconds"]


@only(FIRST)
def test_a_run_resumes_from_the_checkpoint_that_the_release_wrote(tmp_path):
    """No weights are committed, so the release itself is taken from git and run."""
    archive = ["git", "-C", HERE.parents[1], "archive", "-o", tmp_path / "old.tar", FIRST]
    if subprocess.run(archive, capture_output=True).returncode:
        pytest.skip("this checkout has no git history")
    package = tmp_path / "old" / "synreason"
    package.mkdir(parents=True)
    subprocess.run(["tar", "-xf", tmp_path / "old.tar", "-C", package], check=True)
    for entry in (package / "core").iterdir():
        entry.rename(package / entry.name)
    program = f"import synreason; assert synreason.__file__.startswith({str(package)!r})\n{HALFWAY}"
    path = str(package.parent)
    subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"PYTHONPATH": path}, check=True
    )
    state = json.loads(Path("halfway/checkpoints/checkpoint-1/trainer_state.json").read_text())
    begun = Path("halfway/before.jsonl").read_bytes()

    assert "SFT" not in cli("train recipe.toml --data dataset --out halfway").stderr
    curves = rows("halfway/curves.jsonl")
    assert [row["step"] for row in curves] == [1, 2, 3]
    assert curves[0]["reward"] == state["log_history"][0]["rewards/synreason/mean"]
    assert Path("halfway/before.jsonl").read_bytes() == begun


def begun_with(**changes):
    record = json.loads(Path("run/run.json").read_text())
    recipe = record["recipe"] | changes.pop("recipe", {})
    Path("run/run.json").write_text(json.dumps(record | changes | {"recipe": recipe}))


@only(FIRST)
def test_a_run_whose_preset_was_mended_since_resumes_with_a_warning():
    begun_with(reward_fingerprint="0123456789ab")
    assert (
        "fingerprint was 0123456789ab" in cli("train recipe.toml --data dataset --out run").stderr
    )


SHAPED, CONSTRAINED = {"preset": "shaped"}, {"preset": "constrained"}
DISTINCT = {"name": "distinct", "weight": 0.1, "options": {"miss_factor": 0.3}}
# By the fingerprint that the first release gave each, with K=2.
REWARD_FILES = {
    "02a29fe24dbf": SHAPED,
    "7901ee8e19a8": CONSTRAINED,
    "af7c069640ba": SHAPED | {"ignore": ["O2"]},
    "03437d583a18": SHAPED | {"tie_breakers": ["distinct", "balanced"]},
    "bc70c9dcc93c": {"terms": ["reciprocal_rank", DISTINCT]},
}


def resume_with_reward_file(holds, **record):
    Path("reward.json").write_text(json.dumps(holds))
    begun_with(recipe={"reward": str(Path("reward.json").resolve())}, **record)
    command = "train recipe.toml --data dataset --out run --reward reward.json"
    return CliRunner().invoke(main, command.split())


@only(FIRST)
@pytest.mark.parametrize("fingerprint", REWARD_FILES)
def test_a_run_whose_reward_file_is_unchanged_resumes(fingerprint):
    result = resume_with_reward_file(REWARD_FILES[fingerprint], reward_fingerprint=fingerprint)
    assert result.exit_code == 0, (result.output, result.exception)
    assert f"fingerprint was {fingerprint}" in result.stderr


@pytest.mark.parametrize(
    "edited",
    [CONSTRAINED, SHAPED | {"ignore": ["O2"]}, SHAPED | {"reasoning_markers": [["<a>", "<b>"]]}],
)
def test_a_run_whose_reward_file_was_edited_does_not_resume(edited, release):
    kept = {"reward_file": SHAPED} if release == LATEST else {}
    assert "reward.json was changed" in resume_with_reward_file(edited, **kept).stderr
