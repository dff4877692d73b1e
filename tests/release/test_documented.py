"""The programs, commands and configs in the release's docs keep working."""

import importlib
import json
import pkgutil
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from synreason import Scorer
from synreason.cli.main import main

PAGES = json.loads((Path(__file__).parent / "c0b1039" / "documented.json").read_text("utf-8"))
# The others' programs need a model, a server or a dataset, and only their imports are tested.
SELF_CONTAINED = ["formulas.md", "python.md", "scoring.md", "verification.md"]
SELF_CONTAINED += ["lab.md", "weighing.md", "thermodynamics.md"]
NAMED_IN_PROSE = [
    "adapters.templates:scorer_for",
    "adapters.tools:make_verify",
    "adapters.tools:verify",
    "adapters.verl:compute_score",
    "rlef.benchmarks.export:export_benchmark",
    "rlef.benchmarks.running:benchmark",
    "rlef:export_pairs",
    "rlef:filter_by_pass_rate",
]


def blocks(languages, pages=PAGES):
    return [code for page in pages for language, code in PAGES[page] if language in languages]


def commands():
    lines = "\n".join(blocks(["sh", "bash"])).replace("\\\n", " ")
    found = re.findall(r"(?:^|&& |\| )synreason ((?:(?! [|&>]).)*)", lines, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in found]


@pytest.mark.parametrize("page", [page for page in SELF_CONTAINED if blocks(["python"], [page])])
def test_a_program_runs(page, tmp_path, monkeypatch, request):
    if page == "thermodynamics.md":
        request.getfixturevalue("data_dir")
    monkeypatch.chdir(tmp_path)
    program = "\n".join(blocks(["python"], [page]))
    assert "assert " in program
    exec(program, {})


def test_the_readme_scores():
    [program] = [code for code in blocks(["python"], ["README.md"]) if "assert " in code]
    exec(program, {})


def test_the_plugin_tutorial_passes(tmp_path):
    (tmp_path / "test_ours.py").write_text("\n".join(blocks(["python"], ["plugins.md"])))
    result = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stdout.decode()


def test_every_documented_name_imports():
    imports = re.findall(
        r"^from (synreason[\w.]*) import ([\w, ]+)", "".join(blocks(["python"])), re.M
    )
    assert len(imports) > 10
    for module, names in imports:
        # verifiers has an environment of its own.
        if module != "synreason.adapters.verifiers":
            found = importlib.import_module(module)
            assert all(hasattr(found, name) for name in names.replace(",", " ").split()), module
    assert all(callable(pkgutil.resolve_name(f"synreason.{name}")) for name in NAMED_IN_PROSE)


@pytest.mark.parametrize("words", commands(), ids=" ".join)
def test_a_command_keeps_its_options(words):
    command = main
    while isinstance(command, click.Group):
        command, words = command.get_command(click.Context(command), words[0]), words[1:]
    flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags


def test_the_config_example_loads():
    [text] = blocks(["toml"], ["scoring.md"])
    assert Scorer(tomllib.loads(text)).weights == {"reciprocal_rank": 1, "coverage": 0.01}
