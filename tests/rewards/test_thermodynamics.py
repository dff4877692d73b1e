import csv
import json
import pickle
import subprocess
import sys

import pytest
from click.testing import CliRunner
from pymatgen.core.composition import Composition

import synreason
from synreason import ConfigError, EnergySource, PluginError, Scorer, verify
from synreason.chemistry import materials_project as energies
from synreason.chemistry.energetics import TEMPERATURES, solid_curve, volume_per_atom
from synreason.chemistry.phases import Phase, PhaseTable, atoms_of, shares_of
from synreason.cli.main import main
from synreason.files.pinned import find_pinned

# Model-written, rounded enthalpies.
TABLE = "formula,kj_per_mol\nCaO,-635\nCaCO3,-1207\nMgO,-602\nMg3Sb2,-300\nCaMgO2,-1240\n"


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "ours.csv"
    path.write_text(TABLE)
    return path


def run(*arguments):
    return CliRunner().invoke(main, ["verify", *map(str, arguments)])


def constrained(sources, **more):
    check = {"name": "thermodynamics", "options": {"energies": sources}}
    return Scorer(terms=["coverage"], constraints=[check], **more)


def test_default_energies_that_fail_to_load_give_a_plain_error(tmp_path, monkeypatch):
    (tmp_path / "energies").mkdir()
    for pinned in energies.PINNED_ENERGIES.values():
        (tmp_path / pinned.file_name).write_text("cut short")
    monkeypatch.setenv("SYNREASON_DATA_DIR", str(tmp_path))
    # Its own process, since this one may have the energies loaded.
    command = [sys.executable, "-m", "synreason", "verify", "CaO", "CaCO3", "--thermo"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: ")
    assert "is not the published file" in done.stderr


def test_limestone_decomposes_where_it_should(table):
    energy = verify("CaO", ["CaCO3"], energies=table).energy
    # In air's 400 ppm of CO2, at about 800 K.
    assert 700 <= energy.onset_k <= 950
    assert energy.free_energy[300] > 0 > energy.free_energy[1200]
    assert energy.origins == {"CaCO3": "exact", "CaO": "exact", "CO2": "gas"}


def test_the_descriptor_is_pymatgens():
    from pymatgen.analysis.compatibility.computed_entries import GibbsComputedStructureEntry
    from pymatgen.core import Lattice, Structure

    side = (5 * volume_per_atom(shares_of("Ba1O3Ti1"))) ** (1 / 3)
    sites = [[n / 5] * 3 for n in range(5)]
    structure = Structure(Lattice.cubic(side), ["Ba", "Ti", "O", "O", "O"], sites)
    theirs = GibbsComputedStructureEntry(structure, -3.5, 1200).energy_per_atom
    assert solid_curve(Phase("Ba1O3Ti1", -3.5))[TEMPERATURES.index(1200)] == pytest.approx(theirs)


@pytest.mark.parametrize("name", ["Ba1O3Ti1", "Ba3O7Ti2", "Ba1O9Ti1", "Ba5O1Ti2", "Ba1O5Ti2"])
def test_the_hull_is_pymatgens(name):
    from pymatgen.analysis.phase_diagram import PDEntry, PhaseDiagram

    known = {"Ba1O1": -2.8, "Ba1O2": -2.2, "O2Ti1": -3.5, "O1Ti1": -2.9, "Ba1O3Ti1": -3.5}
    known |= {"Ba2O4Ti1": -3.4, "Ba1O9Ti4": -3.0, "Ba1": 0, "O1": 0, "Ti1": 0}
    table = PhaseTable({n: Phase(n, energy) for n, energy in known.items()}, known)
    diagram = PhaseDiagram([PDEntry(n, e * sum(atoms_of(n).values())) for n, e in known.items()])
    ours = sum(phase.energy * share for phase, share in table.hull(name))
    assert ours == pytest.approx(diagram.get_hull_energy_per_atom(Composition(name)))


def test_as_a_constraint_only_a_failure_blanks_a_set(table):
    sets = [["MgO", "Sb"], ["Mg", "Sb"], ["MgH2", "Sb"], ["Mg"]]
    scorer = pickle.loads(pickle.dumps(constrained(str(table))))
    problems = [c.problem for c in scorer.attempt_sets(sets, [], "Mg3Sb2").candidates]
    assert problems[0].startswith("fails thermodynamics: uphill by")
    assert problems[1:] == [None, None, None]


def test_unknown_is_printed_and_fails_nothing(table):
    result = run("BaO", "BaCO3", "--energies", table)
    assert result.exit_code == 0
    assert ["thermodynamics", "unknown", "no"] in [x.split()[:3] for x in result.stdout.split("\n")]


def test_a_flux_and_a_hydrates_water_need_no_entry(table):
    plain = verify("CaMgO2", "CaO + MgO", energies=table).energy
    assert verify("CaMgO2", "CaO + MgO", flux="NaCl", energies=table).energy == plain
    assert verify("CaMgO2", "CaO + MgO·H2O", energies=table).energy.verdict == "pass"
    assert verify("CaO", ["CaO"], energies=table).energy.least == 0


def test_a_files_uphill_rows_are_flagged(table, tmp_path):
    recipes, out = tmp_path / "recipes.csv", tmp_path / "out.csv"
    recipes.write_text("target,precursors\nCaO,CaCO3\nMg3Sb2,MgO + Sb\nBaO,BaCO3\nXx,CaO\n")
    report = json.loads(run(recipes, "--energies", table, "--json", "--out", out).stdout)
    assert (report["failed_by_check"]["thermodynamics"], report["unknown_energy"]) == (1, 1)
    assert "uphill" in report["failures"][0]["faults"]["thermodynamics"]
    with out.open(encoding="utf-8-sig", newline="") as file:
        verdicts = [row["thermodynamics"] for row in csv.DictReader(file)]
    assert verdicts == ["pass", "fail", "unknown", "unknown"]
    assert "already uses the file" in run(recipes, "--energies", table, "--out", table).stderr


def test_the_fingerprint_follows_the_numbers(table, tmp_path):
    copy = tmp_path / "copy.csv"
    copy.write_text(TABLE.replace(",", ";").replace("-635", "−635,0"), "utf-16")
    assert constrained(str(copy)).fingerprint == constrained(str(table)).fingerprint
    copy.write_text(TABLE.replace("-635", "-636"))
    assert constrained(str(copy)).fingerprint != constrained(str(table)).fingerprint


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("formula,energy\nCaO,-3.3", "ev_per_atom"),
        ("formula,ev_per_atom\nCaO,low", "line 2: 'low' is not a number"),
        ("formula,ev_per_atom\nCaO,-635", "line 2: .* no formation energy in eV/atom"),
        ("formula,ev_per_atom\nCaO,nan", "no formation energy"),
        ("formula,ev_per_atom\nTi02,-3", "line 2: can't read 'Ti02'"),
        ('formula,kj_per_mol\nCaCO3,"-1,207"', "decimals or thousands"),
        ("formula,kj_per_mol\nLiOH·H2O,-788", "list the dry salt"),
    ],
)
def test_a_bad_table_names_its_fault(table, text, cause):
    table.write_text(text, "utf-8")
    with pytest.raises(ConfigError, match=cause):
        constrained(str(table))


class Ours(EnergySource):
    name = "ours"

    lime: float | str = -3.3

    def __call__(self):
        return {"CaO": self.lime}


class Hooks:
    @synreason.hookimpl
    def register_energies(self, register):
        register(Ours)


@pytest.mark.parametrize("plugin", [Ours, Hooks()])
def test_a_plugin_offers_energies(plugin):
    scorer = constrained("ours", plugins=[plugin])
    assert scorer.score_sets([["CaO"], ["CaH2"]], [], "Ca").reward == 0.5
    with pytest.raises(PluginError, match="the energies 'ours' failed"):
        constrained({"name": "ours", "options": {"lime": "low"}}, plugins=[plugin])
    with pytest.raises(ConfigError, match="Did you mean 'ours'"):
        constrained("our", plugins=[plugin])


@pytest.mark.usefixtures("data_dir")
class TestMaterialsProject:
    def test_the_pins_are_those_of_the_published_files(self):
        for pinned in energies.PINNED_ENERGIES.values():
            assert find_pinned(pinned).stat().st_size == pinned.size

    @pytest.mark.parametrize(
        ("text", "verdict"),
        [
            ("BaTiO3 BaCO3 TiO2", "pass"),
            ("La0.7Sr0.3MnO3 La2O3 Sr(NO3)2 Mn(CH3COO)2·4H2O", "pass"),
            ("YMnO3 Mn2O3 YCl3 Li2CO3", "pass"),
            ("SiC SiO2 C", "pass"),
            ("Mg3Sb2 MgO Sb", "fail"),
            ("Mg3Sb2 MgO Sb H2", "fail"),
            ("LiNbO2 Li2O Nb2O5", "fail"),
            ("Am2Zr2O7 AmO2 ZrO2", "unknown"),
            ("BaTiO3 BaCO3", "unknown"),
        ],
    )
    def test_verdicts(self, text, verdict):
        target, *precursors = text.split()
        result = verify(target, precursors, thermo=True)
        assert result.results()["thermodynamics"]["verdict"] == verdict
        assert result.checks["thermodynamics"].passed == (verdict != "fail")

    def test_the_command_prints_the_curve_the_onset_and_the_origins(self):
        printed = run("Ba0.63Sr0.37TiO3", "BaCO3", "SrCO3", "TiO2", "--thermo").stdout
        assert all(part in printed for part in ("eV/atom", "1900", "Onset: roughly"))
        assert "Exact energies: BaCO3, SrCO3, TiO2.\nFrom the hull: Ba0.63Sr0.37TiO3." in printed

    def test_own_energies_can_lie_over_it(self, table):
        table.write_text("formula,ev_per_atom\nBaTiO3,-2\n")
        both = ["materials_project", table]
        assert verify("BaTiO3", "BaO + TiO2", energies=both).energy.verdict == "fail"
        assert verify("BaTiO3", "BaO + TiO2", energies=both[::-1]).energy.verdict == "pass"
