"""A program written against the first release keeps working."""

import importlib
import pickle
from functools import partial
from pathlib import Path

import pytest

import synreason

REPLY, REFERENCES = '```\n[["BaO"], ["TiO2", "BaCO3"]]\n```', [["BaCO3", "TiO2"]]
# The release paid for invented compounds under these.
MENDED = ["constrained", "shaped"]


def test_every_module_and_class_imports(released):
    for path, names in released["classes"].items():
        module = importlib.import_module(path)
        for name in names:
            assert isinstance(getattr(module, name), type), f"{path}.{name}"


def test_public_calls_keep_their_arguments(released, today):
    signatures = today.signatures()
    for path, before in released["signatures"].items():
        now = signatures[path]
        positional = [each for each in before if each[1].startswith("POSITIONAL")]
        assert now[: len(positional)] == positional, path
        assert all(each in now for each in before), path
        added = [each for each in now if each not in before and not each[1].startswith("VAR")]
        assert all(default is not None for _, _, default in added), path


def test_flags(released, today):
    assert released["flags"].items() <= today.flags().items()


def test_routes(released, today):
    assert set(released["routes"]) <= set(today.routes())


def test_hooks_keys_and_options(released, today):
    assert set(released["settings"]) <= set(today.settings())


@pytest.mark.parametrize("preset", ["paper", "lenient"])
def test_fingerprints(released, preset):
    assert synreason.Scorer(preset).fingerprint == released["fingerprints"][preset]


@pytest.mark.parametrize("preset", MENDED)
def test_a_mended_preset_has_a_new_fingerprint_and_knows_its_old_one(released, preset):
    scorer, old = synreason.Scorer(preset), released["fingerprints"][preset]
    assert scorer.fingerprint != old
    assert scorer._had_fingerprint(old)


def test_pickles(released, stored):
    values = pickle.loads(Path("values.pickle").read_bytes())
    for name, fingerprint in released["fingerprints"].items():
        assert (values[name].fingerprint == fingerprint) == (name not in MENDED)
        assert values[name]._had_fingerprint(fingerprint)
        assert values[name].score(REPLY, REFERENCES, "BaTiO3").rank == 2
    invented, honest = [["BaC7", "TiC9"]], [["BaCl2", "TiO2"]]
    for name in MENDED:
        score = partial(values[name].score_sets, references=REFERENCES, target="BaTiO3")
        assert score(invented).reward < score(honest).reward
    assert values["formula"] == synreason.normalize("LiOH.H2O")
    assert values["score"] == synreason.score(REPLY, REFERENCES)
    assert synreason.Scorer(values["config"]).fingerprint == values["shaped"].fingerprint
    rewards = values["trl"](completions=[REPLY], references=[REFERENCES], target=["BaTiO3"])
    assert rewards == [pytest.approx(0.505)]
