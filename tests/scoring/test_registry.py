import pickle

import pytest

import synreason
from synreason import Answer, ConfigError, PluginError, Scorer

REFERENCES = [["BaCO3", "TiO2"]]
ANSWER = '```\n[["BaO", "TiO2"], ["BaCO3", "TiO2"]]\n```'


class Nicknames(synreason.Normalizer):
    name = "nicknames"
    table: dict[str, str]

    def __call__(self, text):
        return self.table.get(text, text)


class Words(synreason.Parser):
    name = "words"

    def __call__(self, text, target):
        return Answer([line.split() for line in text.splitlines()])


class Constant(synreason.Reward):
    name = "constant"
    value: float | str = 1.0

    def __call__(self, attempt):
        return float("nan") if self.value == "nan" else self.value


class Plugin:
    @synreason.hookimpl
    def register_normalizers(self, register):
        register(Nicknames)

    @synreason.hookimpl
    def register_parsers(self, register):
        register(Words)

    @synreason.hookimpl
    def register_rewards(self, register):
        register(Constant)


CONFIG = {
    "normalizers": [{"name": "nicknames", "options": {"table": {"witherite": "BaCO3"}}}],
    "parser": "words",
    "terms": ["reciprocal_rank", {"name": "constant", "weight": 0.25}],
}


@pytest.mark.parametrize("plugins", [[Plugin()], [Nicknames, Words, Constant]])
def test_plugins_of_each_kind_work_and_pickle(plugins):
    scorer = pickle.loads(pickle.dumps(Scorer(CONFIG, plugins=plugins)))
    assert scorer.score("BaO\nwitherite TiO2", REFERENCES).reward == 0.75


def test_one_scorers_plugins_never_reach_another():
    Scorer(CONFIG, plugins=[Plugin()])
    with pytest.raises(ConfigError, match="unknown normalizer"):
        Scorer(CONFIG)


def test_a_duplicate_name_is_an_error():
    class Impostor(Constant):
        name = "coverage"

    with pytest.raises(PluginError, match=r"duplicate name.*'built-in' and 'Impostor'"):
        Scorer(plugins=[Impostor])


def plugin(**hooks):
    return type("Faulty", (), {name: synreason.hookimpl(hook) for name, hook in hooks.items()})()


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (plugin(register_rewards=lambda self, register: 1 / 0), "ZeroDivisionError"),
        (plugin(register_rewards=lambda self, register: register(Words)), "not a subclass"),
        (plugin(register_rewards=lambda self, add: None), "broken"),
        (plugin(register_reward=lambda self, register: None), "unknown hook.*register_rewards"),
        (plugin(), "hookimpl"),
        (type("Faulty", (synreason.Reward,), {"__module__": __name__}), "needs a `name`"),
    ],
)
def test_a_broken_plugin_is_named(faulty, message):
    with pytest.raises(PluginError, match=f"'Faulty'.*{message}"):
        Scorer(plugins=[faulty])


def install(tmp_path, monkeypatch, module):
    info = tmp_path / "lab-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: lab\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[synreason]\nlab = {module}\n")
    monkeypatch.syspath_prepend(tmp_path)


class Avoids(synreason.Check):
    name = "avoids"
    symbol: str = "Hg"

    def verdict(self, precursors, target):
        return synreason.Verdict(
            all(self.symbol not in p.elements for p in precursors), self.symbol
        )

    def notes(self, synthesis):
        return {"Hg": "wear gloves", "Pb": None, "Cd": ["a", "b"]}[self.symbol]


@pytest.mark.parametrize("symbols", [("Pb", "Cd"), ("Cd", "Pb")])
def test_a_check_that_is_named_twice_runs_twice_in_verify(symbols):
    twice = [{"name": "avoids", "options": {"symbol": each}} for each in symbols]
    scorer = Scorer(plugins=[Avoids], constraints=twice)
    assert synreason.verify("PbTiO3", ["PbO", "TiO2"], scorer=scorer).faults == {"avoids": "Pb"}


def test_a_checks_notes_reach_verify_or_its_fault_is_named():
    scorer = Scorer(plugins=[Avoids])
    assert synreason.verify("BaTiO3", REFERENCES[0], scorer=scorer).warning == "wear gloves"
    broken = scorer.with_options(constraints=[{"name": "avoids", "options": {"symbol": "Tl"}}])
    with pytest.raises(PluginError, match="'avoids' failed: KeyError"):
        synreason.verify("BaTiO3", REFERENCES[0], scorer=broken)
    with pytest.raises(PluginError, match="give the class"):
        Scorer(plugins=[Avoids()])


def test_pluggy_calls_the_hooks():
    class Wrapping:
        @synreason.hookimpl(wrapper=True, specname="register_rewards")
        def around(self, register):
            register(Constant)
            return (yield)

        @synreason.hookimpl(optionalhook=True)
        def register_something_later(self): ...

    scorer = Scorer(terms=["constant"], plugins=[Wrapping()])
    assert scorer.score(ANSWER, REFERENCES).reward == 1


def test_an_installed_check_waits_to_be_named_in_verify(tmp_path, monkeypatch):
    (tmp_path / "lab_never.py").write_text(
        "import synreason\n"
        "class Never(synreason.Check):\n"
        "    name = 'never'\n"
        "    def verdict(self, precursors, target): return synreason.Verdict(False, 'no')\n"
    )
    install(tmp_path, monkeypatch, "lab_never")
    synthesis = "BaTiO3", REFERENCES[0]
    assert synreason.verify(*synthesis, scorer=Scorer()).passed
    for scorer in (Scorer(constraints=["never"]), Scorer(plugins=["lab_never"])):
        assert synreason.verify(*synthesis, scorer=scorer).faults == {"never": "no"}


@pytest.mark.parametrize(
    ("preset", "error", "message"),
    [
        (("paper", {}), PluginError, "duplicate name: the preset 'paper'"),
        (("ours", "paper"), PluginError, "a mapping or a Path"),
        (("ours", {"preset": "ours"}), ConfigError, "unknown preset 'ours'"),
        (("ours", {"plugins": ["os"]}), PluginError, "names plugins"),
    ],
)
def test_a_broken_preset_is_named(preset, error, message):
    with pytest.raises(error, match=message):
        Scorer("ours", plugins=[plugin(register_presets=lambda self, register: register(*preset))])


def test_a_broken_entry_point_is_named(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, "no_such_module")
    with pytest.raises(PluginError, match=r"'lab' \(no_such_module\) failed to load"):
        Scorer()


@pytest.mark.parametrize(
    ("base", "config"),
    [
        (synreason.Normalizer, {"normalizers": ["crash"]}),
        (synreason.Parser, {"parser": "crash"}),
        (synreason.Reward, {"terms": ["crash"]}),
        (synreason.Check, {"terms": ["coverage"], "constraints": ["crash"]}),
    ],
)
@pytest.mark.parametrize("result", [lambda: 1 / 0, lambda: None])
def test_a_fault_is_raised_with_its_name_and_never_becomes_a_zero(base, config, result):
    class Crash(base):
        name = "crash"

        def __call__(self, *arguments):
            return result()

        verdict = __call__

    with pytest.raises(PluginError, match="'crash'"):
        Scorer(config, plugins=[Crash]).score(ANSWER, REFERENCES, "BaTiO3")


@pytest.mark.parametrize(("key", "value"), [("terms", "nan"), ("terms", "a"), ("tie_breakers", 2)])
def test_a_value_that_would_poison_a_group_is_a_fault(key, value):
    scorer = Scorer({key: [{"name": "constant", "options": {"value": value}}]}, plugins=[Constant])
    with pytest.raises(PluginError, match="'constant' returned"):
        scorer.score(ANSWER, REFERENCES)


def test_a_parser_that_returns_strings_for_sets_is_a_fault():
    class Flat(synreason.Parser):
        name = "flat"

        def __call__(self, text, target):
            return Answer(text.split())

    with pytest.raises(PluginError, match="'flat'"):
        Scorer(parser="flat", plugins=[Flat]).score("CO", [["C", "O"]])
