"""Which part may import which, and what scoring may load."""

import ast
import subprocess
import sys
import tomllib
from importlib.util import resolve_name
from pathlib import Path

import pytest

import synreason
from synreason.extras import require

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "parsers": set(),
    "rewards": {"parsers"},
    "core": {"parsers", "rewards"},
    "testing": {"parsers", "rewards", "core"},
    "adapters": {"parsers", "rewards", "core"},
    "rlef": {"parsers", "rewards", "core", "adapters"},
    "cli": {"parsers", "rewards", "core", "adapters", "rlef"},
}


def package_of(path):
    parts = path.relative_to(ROOT).parent.parts
    return ".".join(("synreason", *(parts[1:] if parts[0] == "core" else parts)))


def imported_folders(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package_of(path))
            names = [f"{module}.{alias.name}" for alias in node.names]
        for top, second, *_ in (f"{name}.".split(".") for name in names):
            if top == "synreason":
                yield second if second in MAY_IMPORT else "core"


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_import_directions(folder):
    # __main__ is the command line's entry point, not part of the core.
    paths = [path for path in (ROOT / folder).rglob("*.py") if path.name != "__main__.py"]
    assert paths
    for path in paths:
        assert set(imported_folders(path)) <= MAY_IMPORT[folder] | {folder}, path


def test_every_folder_is_listed_as_a_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    files = [path for folder in MAY_IMPORT for path in (ROOT / folder).rglob("*.*")]
    assert {package_of(path) for path in files if path.suffix != ".pyc"} == set(listed)


@pytest.mark.parametrize("preset", ["paper", "lenient", "constrained"])
def test_scoring_loads_nothing_heavy(preset):
    program = f"""
import sys, synreason, synreason.adapters.trl, synreason.adapters.verl
answer = '```\\n[["BaO"], ["BaCO3", "TiO2"]]\\n```'
assert synreason.score(answer, [["BaCO3", "TiO2"]], "BaTiO3", "{preset}").rank == 2
print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    heavy = {"pymatgen", "smact", "scipy", "numpy", "pandas", "torch", "trl", "verl", "vllm"}
    assert not loaded & heavy


def test_a_missing_extra_says_what_to_install():
    with pytest.raises(synreason.MissingExtraError, match=r"pip install '\.\[vllm\]'"):
        require("no_such_module", "vllm")
