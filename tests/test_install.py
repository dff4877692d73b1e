"""The package as users get it: in a fresh environment outside the checkout, without extras."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = "files chemistry parsers rewards scoring tables lab testing adapters rlef cli".split()


def run(*command, cwd, check=True):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # Built by way of the source archive, which is thereby tested too.
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def home(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    run("env/bin/pip", "install", "--no-compile", wheel, cwd=folder)
    return folder


def test_every_file_reaches_the_wheel(wheel):
    files = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*.*")]
    files += [*ROOT.glob("*.py"), ROOT / "py.typed"]
    expected = {f"synreason/{path.relative_to(ROOT)}" for path in files if path.suffix != ".pyc"}
    expected.add("synreason_tasks/__init__.py")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
    assert "synreason/py.typed" in expected


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_finds_its_files(home, wheel, source):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    package = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    run("env/bin/pip", "install", "--force-reinstall", "--no-deps", package, cwd=home)

    def synreason(*arguments):
        return run("env/bin/synreason", *arguments, cwd=home).stdout

    for preset in ("paper", "lenient", "constrained", "shaped"):
        results = json.loads(synreason("score", "--example", "--preset", preset, "--json"))
        assert results["top_k"]["10"] > results["top_k"]["1"] > 0
    assert "preflight" in synreason("--help")
    assert "-> BaTiO3" in synreason("verify", "BaTiO3", "BaCO3", "TiO2")
    assert "verl.trainer.main_ppo" in synreason("train", "paper", "--out", "run", "--dry-run")
    program = "from synreason.rlef.prompts.prompt import *; print(load_prompt().messages('LiF'))"
    assert "LiF" in run("env/bin/python", "-c", program, cwd=home).stdout


@pytest.mark.parametrize(
    ("arguments", "extra"), [(["serve"], "serve"), (["train", "cpu-tiny", "--out", "t"], "trl")]
)
def test_a_missing_extra_is_named(home, arguments, extra):
    result = run("env/bin/synreason", *arguments, cwd=home, check=False)
    assert f"[{extra}]" in result.stderr
    assert "Traceback" not in result.stderr
