import pytest

from synreason import Config, ConfigError, Scorer

SETTINGS = {
    "preset": "lenient",
    "k": 5,
    "ignore": ["O2", "NO"],
    "terms": ["reciprocal_rank", {"name": "coverage", "weight": 0.1, "options": {"exempt": ["O"]}}],
}
# Format version 1, which every later release must open.
TOML = """
format_version = 1
preset = "lenient"
k = 5
ignore = ["O2", "NO"]
terms = ["reciprocal_rank", { name = "coverage", weight = 0.1, options = { exempt = ["O"] } }]
"""
YAML = """
preset: lenient
k: 5
ignore: [NO, O2]
require_reasoning_end: no
terms:
  - reciprocal_rank
  - {name: coverage, weight: 1e-1, options: {exempt: [O]}}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("name", "text"), [("a.toml", TOML), ("a.yaml", YAML)])
def test_files_and_mappings_agree(tmp_path, name, text, encoding):
    path = tmp_path / name
    path.write_text(text, encoding=encoding, newline="\r\n")
    expected = Scorer(SETTINGS)
    assert Scorer(path).fingerprint == Scorer(str(path)).fingerprint == expected.fingerprint
    assert (expected.config.parser.name, expected.weights["coverage"]) == ("lenient", 0.1)


def test_every_way_to_ask_for_paper_is_the_same_reward():
    spelled_out = {"terms": [{"name": "reciprocal_rank", "weight": 1}], "k": 10}
    scorers = [Scorer(), Scorer(preset="paper"), Scorer({}), Scorer(Config()), Scorer(spelled_out)]
    assert len({scorer.fingerprint for scorer in scorers}) == 1


def test_any_change_shows_in_the_fingerprint():
    changes = [
        {},
        {"k": 5},
        {"ignore": ["O2"]},
        {"parser": "lenient"},
        {"require_reasoning_end": True},
        {"normalizers": ["verbatim"]},
        {"constraints": ["coverage"]},
        {"tie_breakers": ["coverage"]},
        {"tie_breakers": [{"name": "coverage", "options": {"exempt": []}}]},
        {"terms": [{"name": "reciprocal_rank", "weight": 2}]},
    ]
    assert len({Scorer(change).fingerprint for change in changes}) == len(changes)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("papr", "unknown preset 'papr'. Did you mean 'paper'"),
        ({"presset": "paper"}, "Did you mean 'preset'"),
        ({"term": []}, "unknown key 'term'. Did you mean 'terms'"),
        ({"terms": ["coverge"]}, "unknown reward 'coverge'. Did you mean 'coverage'"),
        ({"parser": "fence"}, "Did you mean 'fenced'"),
        ({"normalizers": ["zzz"]}, "Choose from: abbreviations"),
        ({"terms": [{"name": "coverage", "wieght": 1}]}, "'terms.0.wieght'. Did you mean 'weight'"),
        ({"terms": [{"name": "coverage", "options": {"exemt": []}}]}, "Did you mean 'exempt'"),
        ({"terms": [{"name": "coverage", "options": {"exempt": ["Q"]}}]}, "'Q' is not an element"),
        ({"terms": [{"name": "coverage", "weight": float("nan")}]}, "terms.0.weight"),
        ({"terms": []}, "at least one"),
        ({"terms": ["coverage", "coverage"]}, "used twice"),
        ({"tie_breakers": [{"name": "coverage", "weight": -1}]}, "positive"),
        ({"constraints": ["reciprocal_rank"]}, "judges no single set"),
        ({"ignore": ["02"]}, "ignore: can't read '02'"),
        ({"ignore": "O2"}, "ignore: "),
        ({"k": 0}, "k: "),
        ({"format_version": 2, "new_key": 1}, "newer"),
        ("missing.toml", "missing.toml"),
        (3, "preset's name, a mapping or a file"),
    ],
)
def test_mistakes_are_named(config, message):
    with pytest.raises(ConfigError, match=message):
        Scorer(config)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.toml", "k = = 5", "line 1"),
        ("a.yaml", "k: 5\nk: 6", "'k' is given twice"),
        ("a.yaml", "k: !!python/name:os.system", "constructor"),
        ("a.json", "[1]", "expected keys"),
        ("a.ini", "", "must end in"),
    ],
)
def test_bad_files_are_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ConfigError, match=f"{name}: .*{message}"):
        Scorer(tmp_path / name)


def test_two_presets_are_an_error_rather_than_a_silent_choice():
    assert Scorer("lenient", preset="lenient").name == "lenient"
    with pytest.raises(ConfigError, match="two presets are named, 'shaped' and 'lenient'"):
        Scorer("shaped", preset="lenient")


@pytest.mark.parametrize("keys", [{}, {"k": 10}, {"require_reasoning_end": False}])
def test_a_saved_config_scores_as_its_scorer(keys, tmp_path):
    scorer = Scorer(**keys)
    (path := tmp_path / "saved.json").write_text(scorer.config.model_dump_json())
    reply = '```\n[["BaO"], ["BaCO3", "TiO2"]]\n```\nBut wait, maybe'
    for asked, truncated in [(1, False), (2, True)]:
        row = {"references": [["BaCO3", "TiO2"]], "sets_asked": asked}
        saved = Scorer(path).score(reply, row, truncated=truncated)
        assert saved == scorer.score(reply, row, truncated=truncated)
