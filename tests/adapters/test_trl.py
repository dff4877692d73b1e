import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from synreason import ConfigError, InputError, Scorer
from synreason.adapters.trl import make_reward, make_term_rewards

from .kit import HIT, MISS, PROMPT, REFERENCES, SECOND


def pay(reward, *completions, **columns):
    count = len(completions)
    columns = {"references": [REFERENCES] * count, "target": ["BaTiO3"] * count} | columns
    return reward(prompts=[PROMPT] * count, completions=list(completions), **columns)


@pytest.mark.parametrize("conversational", [False, True])
def test_pays_as_the_library(suite, conversational):
    completions = [
        [{"role": "assistant", "content": text}] if conversational else text
        for text in suite.column("completion")
    ]
    columns = {name: suite.column(name) for name in ("references", "target")}
    assert pay(make_reward(suite.config), *completions, **columns) == suite.rewards


def test_terms_add_up_to_the_reward(suite):
    functions, weights = make_term_rewards(suite.config)
    columns = {name: suite.column(name)[:100] for name in ("references", "target")}
    values = [pay(term, *suite.column("completion")[:100], **columns) for term in functions]
    assert np.dot(weights, values) == pytest.approx(suite.rewards[:100], abs=1e-12)


@pytest.mark.parametrize(
    "completion", ["", None, [], [{"role": "assistant", "content": None}], "\ud800", "[" * 99]
)
def test_unreadable_output_gets_zero_and_never_none(completion):
    assert pay(make_reward(), completion) == [0.0]


@pytest.mark.parametrize(
    "references",
    [
        json.dumps(REFERENCES),
        (("BaCO3", "TiO2"),),
        np.array(REFERENCES),
        np.array([np.array(["BaCO3", "TiO2"]), np.array(["BaTiO3"])], dtype=object),
        ["BaCO3", "TiO2"],
        "BaCO3 + TiO2",
        {"references": REFERENCES},
    ],
)
def test_references_in_any_container(references):
    assert pay(make_reward(), SECOND, references=[references]) == [0.5]


def test_survives_pickling_with_its_name():
    reward = pickle.loads(pickle.dumps(make_reward(Scorer(k=1), name="recipes")))
    assert reward.__name__ == "recipes"
    assert pay(reward, HIT, SECOND) == [1.0, 0.0]


def test_columns_can_be_renamed():
    reward = make_reward(references_column="truth", target_column="goal")
    assert reward(completions=[HIT], truth=[REFERENCES], goal=["BaTiO3"], other=[1]) == [1.0]
    with pytest.raises(InputError, match=r"no column 'goal'.*Did you mean 'gaol'.*target_column="):
        reward(completions=[HIT], truth=[REFERENCES], gaol=["BaTiO3"])


def test_column_names_match_as_in_files():
    assert make_reward()(completions=[HIT], References=[REFERENCES]) == [1.0]


@pytest.mark.parametrize(("k", "cutoffs"), [(1, [1]), (2, [1, 2]), (20, [1, 3, 5, 10, 20])])
def test_top_k_is_logged_at_the_configs_own_k(k, cutoffs):
    logged = {}
    pay(make_reward(k=k), SECOND, log_metric=logged.__setitem__)
    tops = {key: value for key, value in logged.items() if "/top_" in key}
    assert tops == {f"synreason/top_{n}": float(n >= 2) for n in cutoffs}


def test_logs_once_for_all_terms(capsys):
    functions, _ = make_term_rewards("shaped", k=3)
    logged, extra = [], {}
    cut_off = [{"role": "assistant", "reasoning_content": HIT, "content": ""}]
    for term in functions:
        hooks = {"log_metric": lambda *pair: logged.append(pair), "log_extra": extra.__setitem__}
        pay(term, HIT, SECOND, MISS, cut_off, **hooks)
    means = dict(logged)
    assert len(means) == len(logged)
    assert [means[f"synreason/{key}"] for key in ("top_1", "top_3", "mrr")] == [0.25, 0.5, 0.375]
    assert "synreason/top_5" not in means
    assert means["synreason/status_truncated"] == 0.25
    assert means["synreason/term_reciprocal_rank"] == 0.375
    assert extra["synreason_status"] == ["matched", "matched", "no_match", "truncated"]
    fingerprint = Scorer("shaped", k=3).fingerprint
    assert extra["synreason_fingerprint"] == [fingerprint] * 4
    assert capsys.readouterr().err.count(fingerprint) == 1


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"reference": [REFERENCES]}, r"no column 'references'.*'reference'.*references_column="),
        ({"references": [None]}, "sample 0 of the batch.*no references"),
        ({"references": [[["Xx2O3"]]]}, "sample 0 of the batch.*Xx2O3.*synreason preflight"),
        ({"references": [REFERENCES] * 2}, "one value for each of 1 completions"),
        ({"references": [REFERENCES], "target": [7]}, "target must be a formula as text, not 7"),
        ({"references": [REFERENCES]}, "target is missing"),
    ],
)
def test_bad_data_is_an_error_with_its_cure(columns, message):
    with pytest.raises(InputError, match=message):
        make_reward("constrained")(completions=[HIT], **columns)


def test_a_config_that_needs_no_references_takes_an_empty_list():
    assert pay(make_reward(terms=["coverage"]), HIT, references=[[]]) == [1.0]
    with pytest.raises(InputError, match="no references"):
        pay(make_reward(), HIT, references=[[]])


def test_wrong_options_fail_at_once():
    with pytest.raises(ConfigError, match="Did you mean 'shaped'"):
        make_reward("shape")
    with pytest.raises(ConfigError, match="Did you mean 'ignore'"):
        make_reward(ignored=["O2"])
    with pytest.raises(ConfigError, match=r"give \['k'\] to Scorer"):
        make_reward(Scorer(), k=3)


def test_warns_once_when_the_prompt_opens_the_reasoning(caplog):
    batch = {"prompts": ["BaTiO3?<think>\n"], "completions": [HIT], "references": [REFERENCES]}
    assert make_reward(require_reasoning_end=True)(**batch) == [0.0]
    assert not caplog.messages
    for _ in range(2):
        make_reward()(**batch)
    assert caplog.text.count("set require_reasoning_end") == 1


def test_no_trainer_is_imported():
    code = (
        "import sys; from synreason.adapters import openrlhf, swift, trl, verl;"
        "trl.make_reward(); verl.compute_score('a', '', 'BaO');"
        "assert not {'torch', 'trl', 'verl', 'swift', 'fastapi'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
