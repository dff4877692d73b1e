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
# Each imports only from those before it.
ROOMS = (
    "errors files chemistry parsers rewards scoring tables lab testing adapters rlef cli".split()
)
SOURCES = [path for room in ROOMS for path in (ROOT / room).rglob("*.py")]


def package_of(path):
    return ".".join(("synreason", *path.relative_to(ROOT).parent.parts))


def imports_of(path):
    """The project's modules that a file names, each with the names taken from it."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package_of(path))
            top, *parts = module.split(".")
            if top == "synreason":
                yield parts, [alias.name for alias in node.names]


@pytest.mark.parametrize("room", ROOMS[1:])
def test_import_directions(room):
    allowed = {*ROOMS[: ROOMS.index(room) + 1], "__version__", "component", "extras", "notices"} - (
        {"testing"} - {room}
    )
    paths = list((ROOT / room).rglob("*.py"))
    assert paths
    for path in paths:
        for parts, names in imports_of(path):
            assert set(parts[:1] or names) <= allowed, path


def test_every_import_resolves_on_disk():
    for path in [*ROOT.glob("*.py"), *SOURCES]:
        for parts, _ in imports_of(path):
            place = ROOT.joinpath(*parts)
            assert (place / "__init__.py").is_file() or place.with_suffix(".py").is_file(), path


def test_every_folder_is_listed_as_a_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    files = [path for room in ROOMS for path in (ROOT / room).rglob("*.*")]
    found = {package_of(path) for path in files if path.suffix != ".pyc"}
    assert found | {"synreason"} == set(listed)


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
