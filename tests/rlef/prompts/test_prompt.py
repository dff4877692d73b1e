import re

import pytest

import synreason
from synreason import ConfigError
from synreason.rlef.prompts.prompt import load_prompt, prompt_names


def test_the_papers_prompt():
    system, user = load_prompt().messages("Li7La3Zr2O12")
    assert (system["role"], user["role"]) == ("system", "user")
    assert "exactly 10 " in system["content"]
    assert user["content"].startswith("Target material: Li7La3Zr2O12\n")
    assert user["content"].endswith(" /think")


@pytest.mark.parametrize(("k", "shown"), [(3, 3), (10, 10), (20, 10)])
def test_the_example_is_an_answer_of_distinct_sets_that_make_its_target(k, shown):
    text = load_prompt(k=k).messages("ZnO")[-1]["content"]
    example = text[text.rindex("```python") :]
    attempt = synreason.Scorer(terms=["coverage"]).attempt(example, [], "BaTiO3")
    assert len({candidate.formulas for candidate in attempt.candidates} - {None}) == shown
    assert synreason.Scorer(terms=["coverage"]).score(example, [], "BaTiO3").reward == 1


def test_thinking_off():
    assert load_prompt(thinking=False).messages("ZnO")[-1]["content"].endswith(" /no_think")


@pytest.mark.parametrize("name", prompt_names())
def test_built_in_prompts_are_filled(name):
    text = "".join(message["content"] for message in load_prompt(name, k=7).messages("ZnO"))
    assert "ZnO" in text
    assert " 7 " in text
    assert not re.search(r"\{\w+\}", text)


def test_a_text_template_keeps_other_braces_and_is_filled_once(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_bytes('{k} for {target} → {"sets": {}}\r\n'.encode("utf-16"))
    assert load_prompt(path, k=2).messages("{k}") == [
        {"role": "user", "content": '2 for {k} → {"sets": {}}'}
    ]


def test_a_settings_template_gives_way_to_options(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('system = "Be brief."\nuser = "{target}"\nk = 3\nthinking = false')
    prompt = load_prompt(path, k=5)
    assert (prompt.system, prompt.k, prompt.thinking) == ("Be brief.", 5, False)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("mine.txt", "Make {formula}", r"must hold \{target\}"),
        ("mine.toml", 'user = "{target}"\nsytem = "x"', "Did you mean 'system'"),
    ],
)
def test_a_bad_template(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(ConfigError, match=cause):
        load_prompt(tmp_path / name)


def test_an_unknown_name():
    with pytest.raises(ConfigError, match="Did you mean 'short'"):
        load_prompt("shrot")
