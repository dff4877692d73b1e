import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch

from synreason import InputError
from synreason.files.pinned import file_checksum
from synreason.rlef.training.pipeline import train
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.run_folder import RunFolder


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def interrupting(name, after, seen=None):
    """Stages that press Ctrl-C so far into the one named, and note each advance in `seen`."""

    @contextmanager
    def stage(title, total):
        steps = [] if seen is None else seen.setdefault(title, [])

        def advance(n):
            steps.append(n)
            if title == name and sum(steps) >= after:
                raise KeyboardInterrupt

        yield advance

    return stage


def test_grpo_raises_the_mrr_on_held_out_targets(finished, cli):
    before, after, baseline = (
        json.loads(cli("score", finished / f"{name}.jsonl", "--json").stdout)
        for name in ("before", "after", "baseline")
    )
    assert before["mrr"] < after["mrr"] <= baseline["mrr"]
    gain = json.loads((finished / "results.json").read_text())["grpo_gain"]
    assert gain["any_recipe"]["mrr"]["value"] == pytest.approx(after["mrr"] - before["mrr"])


def test_the_folder_records_the_run(finished, seconds, lab_data):
    record, recipe = RunFolder(finished).read_record(), load_recipe(seconds)
    assert record.finished
    assert record.recipe == recipe
    assert record.reward_fingerprint == recipe.scorer().fingerprint
    assert record.data_checksums["train"] == file_checksum(lab_data / "train.jsonl")
    assert record.versions["torch"] == torch.__version__
    curves = rows(finished / "curves.jsonl")
    assert [row["step"] for row in curves] == list(range(1, recipe.grpo.steps + 1))
    assert all(row.keys() >= {"reward", "kl", "length", "no_signal"} for row in curves)
    assert (finished / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert "<html" in (finished / "report.html").read_text()


def test_predict_loads_the_model_from_a_moved_folder(finished, cli, tmp_path):
    moved = shutil.copytree(finished, tmp_path / "moved")
    row = rows(finished / "after.jsonl")[0]
    result = cli("predict", row["target"], "--model", moved / "model", "--json")
    assert json.dumps(row["completion"]) in result.stdout


def test_an_interrupted_run_resumes_to_the_same_model(finished, seconds, lab_data, tmp_path):
    recipe, run = load_recipe(seconds), RunFolder(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        train(recipe, run, lab_data, stage=interrupting("SFT", 110))
    seen = {}
    with pytest.raises(KeyboardInterrupt):
        train(recipe, run, lab_data, stage=interrupting("GRPO", 10, seen))
    assert seen["SFT"][0] == 100
    half_written = run.checkpoints / "checkpoint-24"
    half_written.mkdir()
    (half_written / "trainer_state.json").write_text('{"global_st')
    seen = {}
    # A requeued job repeats its --overwrite, which must not cost it its checkpoints.
    train(recipe, run, lab_data, overwrite=True, stage=interrupting(None, 0, seen))
    assert "SFT" not in seen
    assert seen["GRPO"][0] == 8
    for name in ("model/adapter_model.safetensors", "after.jsonl", "curves.jsonl"):
        assert (tmp_path / name).read_bytes() == (finished / name).read_bytes()
    assert not run.checkpoints.exists()


def test_a_finished_run_is_overwritten_only_on_request(finished, cli, seconds, lab_data, tmp_path):
    out = shutil.copytree(finished, tmp_path / "run")
    (out / "notes.txt").write_text("mine")
    command = ("train", seconds, "--data", lab_data, "--out", out, "--set", "grpo.steps=1")
    assert "holds a finished run" in cli(*command).stderr
    assert "would delete the model" in cli(*command, "--overwrite", "--model", out / "start").stderr
    assert (out / "curves.jsonl").read_bytes() == (finished / "curves.jsonl").read_bytes()
    assert cli(*command, "--overwrite", "--model", finished / "start").exit_code == 0
    assert len(rows(out / "curves.jsonl")) == 1
    assert (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("was_finished", [True, False])
@pytest.mark.parametrize("seed", [0, 1])
def test_nothing_is_resumed_from_a_run_that_was_half_overwritten(
    was_finished, seed, finished, seconds, lab_data, tmp_path, monkeypatch
):
    run = RunFolder(shutil.copytree(finished, tmp_path / "run"))
    run.record.write_text(json.dumps(run.read_record().model_dump() | {"finished": was_finished}))
    (run.path / "notes.txt").write_text("mine")

    def killed(folder):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "rmtree", killed)
        train(load_recipe(seconds, {"seed": 1}), run, lab_data, overwrite=True)
    assert run.model.exists() and not run.curves.exists()
    with pytest.raises(KeyboardInterrupt):
        stage = interrupting("Writing SFT data", 1)
        train(load_recipe(seconds, {"seed": seed}), run, lab_data, stage=stage)
    assert {entry.name for entry in run.path.iterdir()} == {"run.json", "notes.txt"}
    assert run.read_record().recipe.seed == seed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("seed=1", "seed was 0, is now 1"),
        ("grpo.batch_size=800", "training targets"),
        ("trainer_options.bta=1", "Did you mean 'beta'"),
    ],
)
def test_a_run_is_not_resumed_under_other_settings(
    change, message, cli, seconds, lab_data, tmp_path
):
    with pytest.raises(KeyboardInterrupt):
        stage = interrupting("Writing SFT data", 1)
        train(load_recipe(seconds), RunFolder(tmp_path), lab_data, stage=stage)
    result = cli("train", seconds, "--data", lab_data, "--out", tmp_path, "--set", change)
    assert message in result.stderr


def test_a_folder_of_other_files_is_left_alone(cli, seconds, lab_data, tmp_path):
    (tmp_path / "model").mkdir()
    result = cli("train", seconds, "--data", lab_data, "--out", tmp_path, "--overwrite")
    assert "holds other files" in result.stderr
    assert [entry.name for entry in tmp_path.iterdir()] == ["model"]


def test_two_runs_cannot_share_a_folder(tmp_path):
    second = RunFolder(tmp_path).claimed(False)
    with RunFolder(tmp_path).claimed(False), pytest.raises(InputError, match="another run"):
        second.__enter__()


def test_without_data_a_run_prepares_its_own(data_dir, seconds, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(load_recipe(seconds), RunFolder(tmp_path), stage=interrupting("Writing SFT data", 1))
    assert len(rows(tmp_path / "data" / "train.jsonl")) > 4000


def test_the_paper_recipe_stops_at_once_without_a_gpu(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    result = cli("train", "paper", "--out", tmp_path / "run")
    assert (result.exit_code, "needs a GPU" in result.stderr) == (1, True)
    assert not (tmp_path / "run").exists()


def test_a_version_1_record_opens_and_a_newer_one_is_refused(tmp_path):
    folder = Path(__file__).parent / "version_1"
    assert RunFolder(folder).read_record().recipe.grpo.steps == 12
    (tmp_path / "run.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="newer"):
        RunFolder(tmp_path).read_record()
