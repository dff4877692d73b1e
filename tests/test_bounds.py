"""The version bounds in pyproject.toml, against what the installed libraries ask for."""

import tomllib
from importlib.metadata import requires, version
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from synreason.rlef.training.checks import _TRAINER_VERSIONS

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
LISTS = [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]
OURS = {each.name: each.specifier for lines in LISTS for each in map(Requirement, lines)}


def asked_by(library, name):
    return next(each.specifier for each in map(Requirement, requires(library)) if each.name == name)


def test_an_installed_pymatgen_from_before_its_split_is_left_alone():
    assert "pymatgen-core" not in OURS
    assert "2025.10.7" in OURS["pymatgen"]


def test_only_the_tried_releases_of_trl_are_allowed():
    assert [minor for minor in range(100) if f"1.{minor}.3" in OURS["trl"]] == [20, 21]
    assert "2.0" not in OURS["trl"]


@pytest.mark.parametrize("trainer", ["trl", "verl"])
def test_train_asks_for_what_the_extra_installs(trainer):
    assert OURS[trainer] == _TRAINER_VERSIONS[trainer]
    assert version(trainer) in OURS[trainer]


@pytest.mark.parametrize("name", ["peft", "vllm"])
def test_trl_takes_every_release_that_we_allow(name):
    allowed = list(OURS[name].filter(f"0.{minor}.0" for minor in range(100)))
    assert allowed
    assert list(asked_by("trl", name).filter(allowed)) == allowed


@pytest.mark.parametrize("name", ["torch", "transformers", "vllm"])
def test_we_allow_what_verl_pins(name):
    [pin] = {
        bound.version
        for each in map(Requirement, requires("verl"))
        if each.name == name and each.marker and each.marker.evaluate({"extra": "vllm"})
        for bound in each.specifier
    }
    assert pin in OURS[name]
