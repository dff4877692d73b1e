"""A renamed copy of any built-in, loaded as a plugin, behaves exactly like it."""

import json
import pickle

import pytest
from click.testing import CliRunner

import synreason
from synreason import Check, ConfigError, Scorer
from synreason.cli.main import main

REGISTRY = Scorer().registry
CATALOGS = (REGISTRY.normalizers, REGISTRY.parsers, REGISTRY.rewards, REGISTRY.energies)
COPIES = {
    name: type(f"copy_{name}", (kind,), {"name": f"copy_{name}", "__module__": __name__})
    for catalog in CATALOGS
    for name, kind in catalog.classes.items()
}
# Where pickle looks for them.
globals().update({copy.name: copy for copy in COPIES.values()})
CHECKS = [name for name, kind in REGISTRY.rewards.classes.items() if issubclass(kind, Check)]

FIRED = {"temperature_c": 1100, "atmosphere": "air"}
ROW = {
    "target": "BaTiO3",
    "references": [
        {"precursors": ["BaCO3", "TiO2"], "yield_fraction": 0.8, "conditions": FIRED},
        {"precursors": ["BaO2", "TiO2"], "outcome": "failed"},
    ],
    "precedents": "BaCO3 + TiO2: 0.8; BaO + TiO2: 0.1",
}
SETS = [["BaO", "TiO₂"], ["BaO2", "TiO2"], ["BaC7"], ["barium carbonate", "TiO2"], ["Ba(OAc)2"]]
REPLIES = [
    f"<think>So.</think>```python\n{json.dumps(SETS)}\n```",
    f"```json\n{json.dumps([{'precursors': each, **FIRED} for each in SETS])}\n```",
    "1. BaO + TiO2\n2. BaCO3 + TiO2",
    "```\n[['BaCl2', 'TiO2'], ['BaTiO3']]\n```",
]
SYNTHESES = [
    ("BaTiO3", ["BaCO3", "TiO2"]),
    ("BaTiO3", ["BaCO3", "LiCO3"]),
    ("BaTiO3", ["BaCO3", "TiO2", "NaCl (flux)"]),
    ("Y2O3:Eu", ["Y2O3"]),
    ("Y2O3:Eu", ["Y2O3", "Eu2O3"]),
    ("TiO2-x", ["TiO2"]),
    ("(Mg,Ni)O", ["MgO", "NiO"]),
    ("BaSO4", ["BaCl2", "Na2SO4"]),
    ("CoO", ["CoCl2", "NaOH"]),
]


def behaviour(name, config):
    """All that scorers made by `config(name)` show, with the name taken out."""
    try:
        first = Scorer(config(name), plugins=list(COPIES.values()))
    except ConfigError as error:
        return str(error).replace("copy_", "")
    shown = []
    for scorer in (first, pickle.loads(pickle.dumps(first)), first.for_evaluation()):
        needs = [getattr(scorer, each) for each in dir(Scorer) if each.startswith("needs_")]
        shown += [dict(scorer.weights), needs]
        for reply in REPLIES:
            explained = synreason.explain(reply, ROW, preset=scorer)
            shown += [scorer.credit(reply, ROW), explained.sets]
    return repr(shown).replace("copy_", "")


def assert_alike(name, config):
    assert behaviour(f"copy_{name}", config) == behaviour(name, config)


@pytest.fixture
def name(request):
    if request.param in ("thermodynamics", "materials_project"):
        request.getfixturevalue("data_dir")
    return request.param


@pytest.mark.parametrize("name", REGISTRY.normalizers.classes, indirect=True)
def test_a_normalizer(name):
    assert_alike(name, lambda own: {"normalizers": [own]})
    assert_alike(name, lambda own: {"preset": "lenient", "normalizers": ["spelling", own]})


@pytest.mark.parametrize("preset", REGISTRY.presets)
@pytest.mark.parametrize("name", REGISTRY.parsers.classes, indirect=True)
def test_a_parser(name, preset):
    assert_alike(name, lambda own: {"preset": preset, "parser": own})


@pytest.mark.parametrize("parser", ["fenced", "conditions"])
@pytest.mark.parametrize("name", REGISTRY.rewards.classes, indirect=True)
def test_a_reward(name, parser):
    def term(own):
        breakers = [{"name": "format", "label": "form"}]
        return {"parser": parser, "terms": [{"name": own, "weight": 0.1}], "tie_breakers": breakers}

    assert_alike(name, term)
    assert_alike(name, lambda own: {"preset": "shaped", "parser": parser, "constraints": [own]})


@pytest.mark.parametrize("name", CHECKS, indirect=True)
def test_a_check_in_verify(name):
    scorer = Scorer(plugins=[COPIES[name]])
    checks = synreason.verify(*SYNTHESES[0], scorer=scorer).checks
    assert (name in checks) == (f"copy_{name}" in checks)
    named = scorer.with_options(constraints=[name, f"copy_{name}"])
    for synthesis in SYNTHESES:
        checks = synreason.verify(*synthesis, scorer=named, volatile="S").checks
        assert checks[f"copy_{name}"] == checks[name]


@pytest.mark.parametrize("name", REGISTRY.energies.classes, indirect=True)
def test_a_source_of_energies(name, tmp_path):
    path = tmp_path / "ours.csv"
    path.write_text("formula,ev_per_atom\nBaTiO3,-3.4\nBaCO3,-2.5\nTiO2,-3.3\n")
    options = {"path": str(path)} if "path" in COPIES[name].model_fields else {}
    scorer = Scorer(plugins=[COPIES[name]])
    for synthesis in [SYNTHESES[0], ("Ba7Ti9O25", ["BaCO3", "TiO2"])]:
        original, copy = (
            synreason.verify(*synthesis, scorer=scorer, energies={"name": own, "options": options})
            for own in (name, f"copy_{name}")
        )
        assert copy.results() == original.results()


@pytest.mark.parametrize("preset", REGISTRY.presets)
def test_a_preset(preset):
    class Presets:
        @synreason.hookimpl
        def register_presets(self, register):
            register("ours", REGISTRY.presets[preset])

    assert Scorer("ours", plugins=[Presets()]).fingerprint == Scorer(preset).fingerprint


def test_a_plugin_file_brings_its_preset_and_its_check_to_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ours.py").write_text(
        """
import synreason

class LeadFree(synreason.Check):
    name = "lead_free"

    def verdict(self, precursors, target):
        return synreason.Verdict(all("Pb" not in each.elements for each in precursors), "lead")

@synreason.hookimpl
def register_rewards(register):
    register(LeadFree)

@synreason.hookimpl
def register_presets(register):
    register("ours", {"preset": "shaped", "k": 3, "constraints": ["lead_free"]})
"""
    )

    def run(command):
        return json.loads(CliRunner().invoke(main, f"{command} --plugin ours.py --json").stdout)

    scored = run("score --example --preset ours")
    assert (scored["config"], scored["k"], len(scored["components"])) == ("ours", 3, 7)
    assert run("verify PbTiO3 PbO TiO2")["checks"]["lead_free"]["passed"] is False
    assert {"kind": "preset", "name": "ours"}.items() <= run("plugins")[-1].items()
