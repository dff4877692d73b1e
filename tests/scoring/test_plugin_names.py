import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from synreason import ConfigError, PluginError, Scorer
from synreason.adapters.verl import compute_score
from synreason.cli.main import main
from synreason.rlef.training.recipe import load_recipe

PLUGIN = """
import synreason
from synreason.parsers import Lenient

class Shelf(synreason.Normalizer):
    name = "shelf"
    def __call__(self, text):
        return {"#17": "BaCO3", "#3": "BaTiO3"}.get(text, text)

class AfterFinal(Lenient):
    name = "after_final"
    def __call__(self, text, target):
        return super().__call__(text.partition("NOTES")[0], target)
"""
KEYS = 'normalizers = ["shelf", "spelling"]\nparser = "after_final"\n'
REPLY, REFERENCES = '[["BaO"], ["#17", "TiO2"]] NOTES [["BaO"]]', [["BaCO3", "TiO2"]]


@pytest.fixture(autouse=True)
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lab").mkdir()
    Path("lab/shelf_plugin.py").write_text(PLUGIN)
    Path("lab/reward.toml").write_text(f'plugins = ["shelf_plugin.py"]\n{KEYS}')
    Path("bare.toml").write_text(KEYS)


def cli(line):
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == 0, (result.output, result.exception)
    return result.stdout


def test_every_way_to_name_a_plugin_gives_one_reward(monkeypatch):
    monkeypatch.syspath_prepend("lab")
    Path("lab/a.toml").write_text('recipe = "paper"\nreward = "reward.toml"')
    Path("lab/b.toml").write_text(
        f'recipe = "paper"\nplugins = ["shelf_plugin.py"]\n[reward]\n{KEYS}'
    )
    Path("lab/c.toml").write_text(
        f'recipe = "paper"\n[reward]\nplugins = ["shelf_plugin.py"]\n{KEYS}'
    )
    scorers = [
        Scorer("lab/reward.toml"),
        Scorer("lab/reward.toml", plugins=["lab/shelf_plugin.py"]),
        Scorer("bare.toml", plugins=[Path("lab/shelf_plugin.py")]),
        Scorer("bare.toml", plugins="shelf_plugin"),
        *(load_recipe(f"lab/{name}.toml").scorer() for name in "abc"),
        load_recipe("lab/a.toml", {"reward.ignore": []}).scorer(),
        load_recipe("paper", {"reward": "bare.toml"}, ["lab/shelf_plugin.py"]).scorer(),
    ]
    assert {scorer.score(REPLY, REFERENCES).rank for scorer in scorers} == {2}
    assert len({scorer.fingerprint for scorer in scorers}) == 1
    assert compute_score("synreason", REPLY, REFERENCES, config="lab/reward.toml")["score"] == 0.5


def test_a_scorer_with_a_plugin_file_reaches_a_process_in_another_folder():
    call = f"score({REPLY!r}, {REFERENCES})"
    program = f"import pickle, sys; print(pickle.load(sys.stdin.buffer).{call}.rank)"
    scorer = pickle.dumps(Scorer("lab/reward.toml"))
    assert subprocess.check_output([sys.executable, "-c", program], input=scorer, cwd="/") == b"2\n"


def test_every_command_reads_with_the_users_normalizers():
    rows = "#3,#17 + TiO2\nBaZrO3,#17 + ZrO2\nSrZrO3,SrCO3 + ZrO2\n"
    Path("lab.csv").write_text(f"target,precursors\n{rows}")
    ours = "--config bare.toml --plugin lab/shelf_plugin.py"
    assert "BaCO3" in cli(f"normalize #17 {ours}")
    assert "3 of 3 recipes pass" in cli(f"verify lab.csv {ours}")
    assert json.loads(cli(f"data prepare --source lab.csv --out d --json {ours}"))["rows_kept"] == 3
    cli(f"predict --targets lab.csv --data d --out run.jsonl {ours}")
    assert json.loads(cli(f"evaluate run.jsonl --targets lab.csv --json {ours}"))["systems"] == 3
    # Each barium target learns from the other, and no other row holds strontium.
    assert json.loads(cli(f"audit --data lab.csv --json {ours}"))["baseline_reward"] == 2 / 3
    assert "after_final" in cli("plugins --plugin lab/shelf_plugin.py")


@pytest.mark.parametrize(
    ("name", "text", "error", "message"),
    [
        ("absent.py", None, ConfigError, "no file"),
        ("absent", None, ConfigError, "no module 'absent'"),
        ("needy.py", "import absent", PluginError, "needy.py' failed to load.*absent"),
        ("broken.py", "def (", PluginError, "SyntaxError"),
        ("empty.py", "from synreason import Reward", PluginError, "defines no component"),
    ],
)
def test_a_bad_name_is_explained(name, text, error, message):
    if text:
        Path(name).write_text(text)
    with pytest.raises(error, match=message):
        Scorer(plugins=[name])
