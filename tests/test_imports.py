"""Which part may import which, and what scoring may load."""

import ast
import subprocess
import sys
import tomllib
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import synreason
from synreason.extras import require

ROOT = Path(__file__).parents[1]
# Each imports only from those before it. The root's own modules come first.
ROOMS = "files chemistry parsers rewards scoring tables lab testing adapters rlef cli".split()
RLEF = "prompts dataset baseline generation evaluation benchmarks preparing audit".split()
RLEF += ["training", "study"]
ORDER = [*ROOMS[:-1], *(f"rlef/{room}" for room in RLEF), ROOMS[-1]]
# The environment searches a dataset, and the audit plays in it.
ORDER.insert(ORDER.index("rlef/audit"), "adapters/environment")
SOURCES = [path for room in ROOMS for path in (ROOT / room).rglob("*.py")]
MODULES = [*ROOT.glob("[a-z]*.py"), *SOURCES]


def package_of(path):
    return ".".join(("synreason", *path.relative_to(ROOT).parent.parts))


def imports_of(path):
    """The project's files that a file imports, inside its functions too."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package_of(path))
            top, *parts = module.split(".")
            for alias in node.names if top == "synreason" and not is_version(node) else ():
                place = ROOT.joinpath(*parts)
                found = [
                    place / f"{alias.name}.py",
                    place.with_suffix(".py"),
                    place / "__init__.py",
                ]
                yield next(each for each in found if each.is_file())


def is_version(node):
    return [alias.name for alias in node.names] == ["__version__"]


def floor_of(path):
    rooms = (floor for floor, room in enumerate(ORDER) if path.is_relative_to(ROOT / room))
    return max(rooms, default=-1)


def test_each_room_imports_only_from_those_before_it():
    assert {path.parent.name for path in ROOT.glob("rlef/*/__init__.py")} == set(RLEF)
    against = [
        f"{path.relative_to(ROOT)} imports {other.relative_to(ROOT)}"
        for path in MODULES
        # It gathers the public names of its rooms.
        if path != ROOT / "rlef" / "__init__.py"
        for other in imports_of(path)
        if floor_of(other) > floor_of(path)
        or (other.is_relative_to(ROOT / "testing") and floor_of(other) != floor_of(path))
    ]
    assert against == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {path: set(imports_of(path)) for path in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) >= len(MODULES)


def test_a_class_name_means_one_thing():
    names = Counter(
        node.name.lstrip("_")
        for path in MODULES
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef)
    )
    # Each trainer's adapter has its own.
    assert [name for name, count in names.items() if count > 1] == ["CreditTrainer"]


def test_every_folder_is_listed_as_a_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    files = [path for room in ROOMS for path in (ROOT / room).rglob("*.*")]
    found = {package_of(path) for path in files if path.suffix != ".pyc"}
    assert found | {"synreason", "synreason_tasks"} == set(listed)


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
