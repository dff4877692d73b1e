import pytest

from synreason import ConfigError
from synreason.files.settings import read_settings


@pytest.fixture
def read_yaml(tmp_path):
    def read(text):
        (tmp_path / "a.yaml").write_text(text, "utf-8")
        return read_settings(tmp_path / "a.yaml")

    return read


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[yes, Yes, on, ON, true, TRUE]", [True] * 6),
        ("[no, No, off, OFF, false]", [False] * 5),
        ("[NO, Y, N, y, n, NO2, 'no']", ["NO", "Y", "N", "y", "n", "NO2", "no"]),
        ("{n: 8, y: 1}", {"n": 8, "y": 1}),
        ("[1e-3, 1.0e-3, 0.001, .001]", [0.001] * 4),
        ("[1_000, 010, 0x10, 1:30]", [1000, 8, 16, 90]),
        ("[~, null]", [None, None]),
        ("[my.terms:Cost, http://127.0.0.1:80/v1]", ["my.terms:Cost", "http://127.0.0.1:80/v1"]),
        ("[Ba(NO3)2, LiOH·H2O]", ["Ba(NO3)2", "LiOH·H2O"]),
    ],
)
def test_what_yaml_values_mean(read_yaml, text, value):
    assert repr(read_yaml(f"a: {text}")) == repr({"a": value})


def test_ordinary_aliases_work(read_yaml):
    assert read_yaml("a: &a {k: 1}\nb: {<<: *a, j: 2}\nc: *a\nd: {<<: *a, k: 2}") == {
        "a": {"k": 1},
        "b": {"k": 1, "j": 2},
        "c": {"k": 1},
        "d": {"k": 2},
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: {k: 1, k: 2}", "'k' is given twice"),
        ("a: &a {j: 1}\nb: {<<: *a, k: 1, k: 2}", "'k' is given twice"),
        ("a: 1\n\tb: 2", "line 2"),
        ("%YAML 1.9\n---\na: 1", "version"),
        ("a: 1\n---\na: 2", "single document"),
    ],
)
def test_bad_yaml_is_refused_in_one_line(read_yaml, text, cause):
    with pytest.raises(ConfigError, match=rf"a\.yaml: .*{cause}.*\Z"):
        read_yaml(text)
