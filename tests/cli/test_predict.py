import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import synreason
from synreason.cli.main import main
from synreason.rlef.generation import Backend, Prompt, Reply, Sampling
from synreason.rlef.generation.model_folder import save_defaults
from synreason.rlef.preparing.options import PrepareOptions
from synreason.rlef.preparing.prepare import prepare

RECIPES = "BaTiO3,BaCO3 + TiO2\nSrZrO3,SrCO3 + ZrO2\nSrTiO3,SrCO3 + TiO2\nSr2TiO4,SrO + TiO2\n"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lab.csv").write_text(f"target,precursors\n{RECIPES}")
    prepare("data", PrepareOptions(sources=["lab.csv"]))


@pytest.fixture
def mirror_plugin(monkeypatch, tmp_path):
    """An installed plugin whose back end replies with what it was given."""

    class Mirror(Backend):
        name = "mirror"

        model: str = ""
        depth: int = 0
        extra: dict[str, int] | None = None

        def generate(self, targets, prompt, sampling):
            given = {**self.model_dump(), **prompt.model_dump(), **sampling.model_dump()}
            return enumerate(Reply(json.dumps(given), "length") for _ in targets)

    class Plugin:
        @synreason.hookimpl
        def register_backends(self, register):
            register(Mirror)

    monkeypatch.setitem(sys.modules, "mirror", SimpleNamespace(plugin=Plugin()))
    info = tmp_path / "site" / "mirror-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: mirror\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[synreason]\nmirror = mirror:plugin\n")
    monkeypatch.syspath_prepend(info.parent)


def predict(line):
    return CliRunner().invoke(main, ["predict", *line.split()])


def mirrored(line):
    row = json.loads(predict(f"ZnO --backend mirror --json {line}").stdout)
    return json.loads(row["completion"])


def test_the_baseline_answers_the_test_split(tmp_path):
    result = predict("--data data --out runs/baseline.jsonl --json")
    assert json.loads(result.stdout)["rows"] == 2
    rows = map(json.loads, (tmp_path / "runs" / "baseline.jsonl").read_bytes().splitlines())
    ranks = {r["target"]: synreason.score(r["completion"], r["references"]).rank for r in rows}
    assert ranks == {"SrTiO3": 1, "Sr2TiO4": None}


def test_the_baseline_refuses_to_resume_on_other_training_data(tmp_path):
    predict("ZnO --data data --out run.jsonl")
    (tmp_path / "more.csv").write_text("target,precursors\nZnO,ZnCO3\n")
    prepare("data", PrepareOptions(sources=["lab.csv", "more.csv"]))
    assert "train_checksum differs" in predict("ZnO --data data --out run.jsonl").stderr


def test_typed_formulas_and_samples():
    assert "1      BaCO3 + ZrO2" in predict("BaZrO3 --data data").stdout
    assert len(predict("--targets lab.csv --data data --sample 3 --json").stdout.splitlines()) == 3


def test_the_baseline_loads_no_torch():
    script = (
        "import sys; from synreason.cli.main import main;"
        "main('predict ZnO --data data'.split(), standalone_mode=False);"
        "assert not {'torch', 'transformers', 'pymatgen'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_plugins_back_end_and_its_options(mirror_plugin):
    given = mirrored('-o depth=3 -o extra={"a":1} --no-thinking --k 4 --temperature 0')
    assert (given["depth"], given["extra"]) == (3, {"a": 1})
    assert (given["thinking"], given["k"], given["temperature"]) == (False, 4, 0)
    assert "no answer in the reply (cut off" in predict("ZnO --backend mirror").stdout


def test_a_trained_models_folder_sets_the_defaults(mirror_plugin):
    save_defaults("model", Prompt(user="{target}=>", k=3), Sampling(temperature=0, max_tokens=96))
    given = mirrored("--model model --max-tokens 50")
    assert (given["user"], given["k"]) == ("{target}=>", 3)
    assert (given["temperature"], given["max_tokens"]) == (0, 50)
    assert mirrored("--model model --prompt short")["user"].startswith("List")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "Give formulas, --data FOLDER or --targets FILE"),
        ("ZnO", "synreason data prepare"),
        ("--data data", "Give --out"),
        ("ZnO --data data --split test", "only one of"),
        ("La1-xSrxMnO3 --data data", "La1-xSrxMnO3"),
        ("ZnO --data absent", "not a prepared dataset"),
        ("ZnO --data data --out run.csv", "must end in .jsonl"),
        ("--data data --out data/test.jsonl", "exists without"),
        ("ZnO --data data --temperature nan", "temperature"),
        ("ZnO --backend vlm", "Did you mean 'vllm'"),
        ("ZnO --backend vllm", "model: Field required"),
        ("ZnO --model m -o batchsize=2", "Did you mean 'batch_size'"),
        ("ZnO --model m -o batch_size", "KEY=VALUE"),
        ("ZnO --model m -o engine={", "not valid JSON"),
    ],
)
def test_mistakes_are_explained(line, cause):
    result = predict(line)
    assert isinstance(result.exception, SystemExit)
    assert cause in result.stderr


def test_evaluate_reads_a_table_of_targets_as_predict_does(tmp_path):
    table = "target,precursors\nSrTiO3/C,SrCO3 + TiO2\nSrTiO3:Eu3+,SrCO3 + TiO2\n"
    (tmp_path / "targets.csv").write_text(table)
    predict("--targets targets.csv --data data --out run.jsonl")
    (tmp_path / "targets.csv").write_text(table + "ZnO,Zn\n")
    result = CliRunner().invoke(main, ["evaluate", "run.jsonl", "--targets=targets.csv", "--json"])
    (run,) = json.loads(result.stdout)["runs"]
    # The doped row is a target of its own, which a recipe without its dopant doesn't answer.
    assert (run["matched"], run["misses"]["no_row"], sum(run["misses"].values())) == (1, 1, 2)
