from pathlib import Path

import pytest
from synreason_reaction_energy import ReactionEnergy

from synreason import ConfigError, Scorer, normalize
from synreason.testing import check_reward

TABLE = Path(__file__).with_name("energies.csv")


def scorer(energies=TABLE):
    return Scorer(terms=[{"name": "reaction_energy", "options": {"energies": energies}}])


def reward(*sets):
    return scorer().score_sets(sets, [], "BaTiO3").reward


def test_keeps_the_rules_of_a_reward():
    check_reward(ReactionEnergy(energies=TABLE), examples=30)


@pytest.mark.parametrize(
    ("source", "kj_per_mol"),
    [("BaO", -1660 + 548 + 944), ("BaCO3", -1660 - 394 + 1213 + 944), ("BaO2", -1660 + 634 + 944)],
)
def test_energy_follows_the_balanced_equation(source, kj_per_mol):
    precursors = frozenset(map(normalize, [source, "TiO2"]))
    energy = ReactionEnergy(energies=TABLE).reaction_energy(precursors, normalize("BaTiO3"))
    assert energy == pytest.approx(kj_per_mol / 5)


def test_downhill_pays_more_and_repeats_earn_nothing():
    assert reward(["BaO", "TiO2"]) > 0.5 > reward(["BaCO3", "TiO2"]) > 0
    assert reward(["BaO", "TiO2"], ["TiO2", "barium oxide"]) == reward(["BaO", "TiO2"]) / 2


@pytest.mark.parametrize("entries", [["BaTiO3"], ["Ba", "Ti", "O2"], ["BaO"], ["Xx"]])
def test_shortcuts_earn_nothing(entries):
    assert reward(entries) == 0


def test_the_fingerprint_follows_the_numbers(tmp_path):
    path = tmp_path / "energies.csv"
    path.write_text(TABLE.read_text())
    assert scorer(path).fingerprint == scorer().fingerprint
    path.write_text(TABLE.read_text().replace("-548", "-550"))
    assert scorer(path).fingerprint != scorer().fingerprint


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("BaO,low", "BaO"), ("Ti02,-1", "Ti02"), ("BaO,-5,4", "line 2"), ("BaO,1\nOBa,2", "twice")],
)
def test_a_bad_table_names_its_fault(rows, cause, tmp_path):
    path = tmp_path / "energies.csv"
    path.write_text(f"formula,kj_per_mol\n{rows}\n")
    with pytest.raises(ConfigError, match=cause):
        scorer(path)
