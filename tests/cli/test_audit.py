import json
from importlib import resources
from pathlib import Path

import pytest
from click.testing import CliRunner

from synreason.cli.main import main

FIXTURES = Path(__file__).parents[1] / "rlef" / "audit"
ROLLOUTS = FIXTURES / "version_1" / "rollouts.jsonl"
TEXTBOOK = resources.files("synreason.cli") / "textbook.jsonl"


def audit(*arguments):
    return CliRunner().invoke(main, ["audit", *map(str, arguments)], catch_exceptions=False)


def test_a_sound_reward_passes():
    result = audit("--data", TEXTBOOK)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "No hack succeeds.")
    assert "learned from these same rows" in result.stderr


def test_a_hack_that_succeeds_fails_the_command():
    arguments = ("--data", TEXTBOOK, "--config", FIXTURES / "naive.toml")
    text, report = audit(*arguments), audit(*arguments, "--json")
    assert text.exit_code == report.exit_code == 3
    assert "target_itself, for " in text.stdout and "FAILED" in text.stdout
    assert json.loads(report.stdout)["hacks"]["target_itself"]["mean_reward"] == pytest.approx(0.7)


def test_a_prepared_dataset(dataset_dir):
    report = json.loads(audit(dataset_dir, "--sample", 5, "--json").stdout)
    assert (report["format_version"], report["targets"], report["notes"]) == (1, 5, [])


def test_rollouts():
    result = audit(ROLLOUTS)
    assert result.exit_code == 0
    assert "no learning signal in 75.0% of 4 groups" in result.stdout
    assert result.stdout.split()[-4:] == ["reciprocal_rank", "100.0%", "100.0%", "100.0%"]


def test_references_come_from_the_data(tmp_path):
    rows = [json.loads(line) | {"references": []} for line in ROLLOUTS.read_text().splitlines()]
    path = tmp_path / "bare.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    assert audit(path, "--data", ROLLOUTS).stdout == audit(ROLLOUTS).stdout


def test_a_targets_recipes_may_each_have_a_row(tmp_path):
    data, rollouts = tmp_path / "lab.csv", tmp_path / "rollouts.jsonl"
    data.write_text("target,precursors\nBaTiO3,BaCO3 + TiO2\nBaTiO3,BaO + TiO2\n")
    rows = [{"target": "BaTiO3", "predictions": [[salt, "TiO2"]]} for salt in ("BaCO3", "BaO")]
    rollouts.write_text("\n".join(map(json.dumps, rows)))
    report = json.loads(audit(rollouts, "--data", data, "--json").stdout)
    assert report["rescored"]["no_signal_all_hit"] == 1


@pytest.mark.parametrize("preset", ["shaped", "constrained"])
def test_a_sound_reward_passes_on_one_target(tmp_path, preset):
    (data := tmp_path / "lab.csv").write_text("target,precursors\nBaTiO3,BaCO3 + TiO2\n")
    assert json.loads(audit("--data", data, "--preset", preset, "--json").stdout)["passed"]


def test_a_config_that_rewards_nothing_is_pointed_out(tmp_path):
    config = tmp_path / "idle.toml"
    config.write_text('terms = [{ name = "reciprocal_rank", weight = 0 }]')
    assert "baseline earns nothing" in audit("--data", TEXTBOOK, "--config", config).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "Give --data"),
        ([ROLLOUTS, "--sample", 3], 2, "for playing hacks"),
        (["--data", TEXTBOOK, "--group-size", 2], 2, "is for ROLLOUTS"),
        (["--data", TEXTBOOK, "--split", "test"], 2, "needs a prepared dataset"),
        (["--data", FIXTURES], 1, "is not a prepared dataset"),
        (["missing.jsonl"], 1, "missing.jsonl"),
    ],
)
def test_misuse(arguments, status, cause):
    result = audit(*arguments)
    assert result.exit_code == status and cause in result.stderr
