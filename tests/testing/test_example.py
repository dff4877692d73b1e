"""The example plugin, installed into a folder of its own, and the tutorial's code."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import synreason

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "reaction-energy"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs a module in a copy of the example's folder, with the example installed."""
    folder = tmp_path_factory.mktemp("example")
    source = shutil.copytree(EXAMPLE, folder / "source", ignore=shutil.ignore_patterns("build"))
    path = os.pathsep.join(filter(None, [str(folder / "site"), os.environ.get("PYTHONPATH")]))

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", *map(str, arguments)],
            cwd=source,
            env=os.environ | {"PYTHONPATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check")
    run("pip", "install", *offline, "--target", folder / "site", ".")
    # Only the installed copy is left to import.
    (source / "synreason_reaction_energy.py").unlink()
    return run


def test_the_entry_point_is_found(python):
    assert "reaction_energy" in python("synreason", "plugins")
    command = ("synreason", "score", "--example", "--json")
    plain, ours = (json.loads(python(*command, *more)) for more in ([], ["--config=config.toml"]))
    assert ours["mrr"] == plain["mrr"]
    assert 0 < ours["mean_reward"] - plain["mean_reward"] < 0.01


def test_its_own_tests_and_the_tutorials_pass(python, tmp_path):
    page = (ROOT / "docs" / "plugins.md").read_text("utf-8")
    code = "\n\n".join(re.findall(r"(?ms)^```python\n(.*?)^```$", page))
    assert code.count("def test_") == 5
    tutorial = tmp_path / "test_tutorial.py"
    tutorial.write_text(code, "utf-8")
    output = python("pytest", "-q", "-p", "no:cacheprovider", "test_reaction_energy.py", tutorial)
    assert "19 passed" in output


def test_it_uses_public_names_only():
    nodes = list(ast.walk(ast.parse((EXAMPLE / "synreason_reaction_energy.py").read_text())))
    used = {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "synreason"
    }
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("synreason"):
            assert node.module == "synreason"
            used.update(alias.name for alias in node.names)
    assert {"balance", "Formula"} <= used <= set(synreason.__all__)
