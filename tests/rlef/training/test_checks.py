"""What `train` refuses or warns of before it starts."""

import pytest
import transformers

from synreason import ConfigError
from synreason.rlef.training import checks
from synreason.rlef.training.checks import check_memory, check_prompts, warn_of_idle_settings
from synreason.rlef.training.data import read_splits
from synreason.rlef.training.memory import GIB, ModelSize
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.verl_grpo import ATTENTION, PACKING, RAY_CPUS, log_prob_batch

QWEN3_4B = transformers.Qwen3Config(
    hidden_size=2560,
    intermediate_size=9728,
    num_hidden_layers=36,
    num_attention_heads=32,
    num_key_value_heads=8,
    head_dim=128,
    vocab_size=151936,
    tie_word_embeddings=True,
)


@pytest.mark.parametrize(
    ("key", "value", "fix"),
    [
        (ATTENTION, "flash_attention_2", "attn_implementation=sdpa"),
        (PACKING, True, "Install flash-attn"),
        (RAY_CPUS, 2, "would wait for ever"),
    ],
)
def test_a_setting_that_would_crash_or_hang_verl_names_its_fix(key, value, fix, monkeypatch):
    # As on a machine with a card and vLLM.
    monkeypatch.setattr(checks, "_check_gpus", lambda recipe: None)
    monkeypatch.setattr(checks, "_check_libraries", lambda recipe: None)
    options = {key: value, "actor_rollout_ref.rollout.name": "sglang"}
    recipe = load_recipe("paper", {f"trainer_options.{k}": v for k, v in options.items()})
    with pytest.raises(ConfigError, match=fix):
        checks.check_machine(recipe)


def test_a_model_that_cannot_fit_is_refused(caplog):
    size, recipe = ModelSize.of(QWEN3_4B), load_recipe("paper")
    assert size.parameters == pytest.approx(4.02e9, rel=0.01)
    check_memory(recipe, size, 80 * GIB)
    assert not caplog.text
    with pytest.raises(ConfigError, match="smaller model or a larger GPU"):
        check_memory(recipe, size, 16 * GIB)


@pytest.mark.parametrize(("gpus", "room", "size"), [(1, None, 32), (16, None, 16), (1, 13, 8)])
def test_the_log_prob_batch_divides_each_share_and_fits(gpus, room, size):
    assert log_prob_batch(load_recipe("paper", {"hardware.gpus": gpus}), room) == size


def test_a_prompt_that_verl_would_cut_is_refused(finished, lab_data):
    changes = {"prompt": {"user": "{target}"}, "grpo.prompt_tokens": 2, "grpo.batch_size": 32}
    recipe = load_recipe("paper", changes)
    with pytest.raises(ConfigError, match=r"--set grpo\.prompt_tokens=\d+"):
        check_prompts(recipe, str(finished / "start"), read_splits(recipe, lab_data))


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"model": "some/model"}, "warm_start settings are not used"),
        (
            {"reward": "shaped", "trainer_options.scale_rewards": "none"},
            "tie-breakers have almost no effect",
        ),
    ],
)
def test_settings_that_would_do_nothing_are_named(changes, warning, caplog):
    warn_of_idle_settings(load_recipe("cpu-tiny", changes), rehearse=False)
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("prompt", "is_warned"),
    [
        ("paper", True),
        ("conditions", False),
        ({"user": "List precursors of {target}, a high-temperature superconductor."}, True),
    ],
)
def test_conditions_that_are_rewarded_must_be_asked_for(prompt, is_warned, caplog):
    warn_of_idle_settings(load_recipe("paper", {"reward": "conditions", "prompt": prompt}), False)
    assert ("prompt=conditions" in caplog.text) == is_warned
