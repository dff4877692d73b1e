from collections import Counter

import pytest

from synreason import normalize
from synreason.rlef.dataset.splits import assign, composition_key, system_of


def test_splits_never_change():
    splits = {"Ba-O-Ti": "train", "La-Li-O-Zr": "validation", "O-Sr-Ti": "test"}
    assert {system: assign(system, 0) for system in splits} == splits


def test_shares():
    splits = Counter(assign(str(number), 0) for number in range(10_000))
    assert splits == pytest.approx({"train": 7500, "validation": 1000, "test": 1500}, abs=100)


def test_keys_ignore_spelling():
    assert system_of(normalize("TiBaO3")) == "Ba-O-Ti"
    assert composition_key(normalize("TiBaO3")) == composition_key(normalize("Ba2Ti2O6"))
    assert composition_key(normalize("BaTiO3")) != composition_key(normalize("Ba2TiO4"))
