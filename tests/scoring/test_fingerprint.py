import pytest

import synreason
from synreason import Scorer
from synreason.files.settings import changed_settings, read_assignment, read_option


class Before(synreason.Reward):
    name = "ours"

    def __call__(self, attempt):
        return 0.0


class After(Before):
    added: int = 3


def fingerprint(plugin, **options):
    return Scorer(terms=[{"name": "ours", "options": options}], plugins=[plugin]).fingerprint


def test_an_option_counts_by_its_value_whether_or_not_that_is_its_default():
    class Retuned(After):
        added: int = 4

    assert fingerprint(After) == fingerprint(After, added=3) != fingerprint(After, added=4)
    assert fingerprint(Retuned) == fingerprint(After, added=4)


def test_a_revision_counts():
    class Revised(Before):
        revision = 2

    assert fingerprint(Revised) != fingerprint(Before)


def test_the_published_reward_keeps_its_fingerprints():
    assert [Scorer(name).fingerprint for name in ("paper", "lenient")] == [
        "880697597eef",
        "f2a0f97fe079",
    ]


def test_a_setting_added_since_a_run_began_blocks_it_only_once_it_is_changed():
    defaults = {"sampling": {"top_p": 1.0}}
    assert changed_settings({"sampling": {}}, defaults, (), defaults) == []
    changes = changed_settings({"sampling": {}}, {"sampling": {"top_p": 0.9}}, (), defaults)
    assert changes == ["sampling.top_p was 1.0, is now 0.9"]


@pytest.mark.parametrize("read", [read_assignment, read_option])
@pytest.mark.parametrize("value", ['{"b": [1, true]}', "{b = [1, true]}"])
def test_a_value_is_json_or_toml_in_every_command(read, value):
    assert read(f"a={value}") == ("a", {"b": [1, True]})


def test_text_stays_text():
    assert read_assignment("a={target} next") == ("a", "{target} next")
    assert read_option("model-name=1.10") == ("model_name", "1.10")
