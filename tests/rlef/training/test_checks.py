"""What `train` refuses or warns of before it starts."""

from types import SimpleNamespace

import psutil
import pytest
import torch
import transformers

from synreason import ConfigError
from synreason.rlef.training import checks, pipeline
from synreason.rlef.training.checks import check_memory, check_prompts, warn_of_idle_settings
from synreason.rlef.training.data import read_splits
from synreason.rlef.training.hardware import card_bytes
from synreason.rlef.training.memory import GIB, ModelSize, memory_need, room_for_logits
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.rehearsal.settings import rehearsal_of
from synreason.rlef.training.run_folder import RunFolder
from synreason.rlef.training.verl_grpo import (
    ATTENTION,
    PACKING,
    RAY_CPUS,
    STRATEGY,
    log_prob_batch,
    verl_command,
)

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


def test_memory_that_is_only_estimated_warns(caplog):
    size, recipe = ModelSize.of(QWEN3_4B), load_recipe("paper")
    assert size.parameters == pytest.approx(4.02e9, rel=0.01)
    check_memory(recipe, size, 80 * GIB)
    assert not caplog.text
    check_memory(recipe, size, 16 * GIB)
    assert "smaller model or a larger GPU" in caplog.text


def test_the_first_fsdp_needs_the_whole_model_on_each_gpu():
    size, eight = ModelSize.of(QWEN3_4B), {"hardware.gpus": 8}
    first = load_recipe("paper", eight | {f"trainer_options.{STRATEGY}": "fsdp"})
    ours, theirs = (
        memory_need(r, size).trainer_weights for r in (load_recipe("paper", eight), first)
    )
    assert (ours, theirs - ours) == (size.parameters / 2, 4 * size.parameters)


def test_a_pass_without_gradients_leaves_room_for_verls_peak():
    size, recipe = ModelSize.of(QWEN3_4B), load_recipe("paper")
    peak = 16 * 3072 * size.vocabulary * room_for_logits(recipe, size, 80 * GIB)
    assert 40 * GIB < peak < 72 * GIB - 4 * size.parameters


def test_a_gpu_that_shares_the_hosts_memory_has_only_part_of_it(monkeypatch):
    host = psutil.virtual_memory().total
    card = SimpleNamespace(total_memory=host, is_integrated=1)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: card)
    assert 0 < card_bytes() <= 0.75 * host
    card.is_integrated = 0
    assert card_bytes() == host


def test_the_rehearsal_has_the_real_runs_strategy_and_validation(tmp_path):
    recipe = load_recipe("paper", {"hardware.gpus": 8})
    for each in (recipe, rehearsal_of(recipe)):
        command = verl_command(each, RunFolder(tmp_path))
        assert f"{STRATEGY}=fsdp2" in command
        assert "actor_rollout_ref.rollout.val_kwargs.temperature=0.7" in command
    other = rehearsal_of(load_recipe("paper", {f"trainer_options.{STRATEGY}": "fsdp"}))
    with pytest.raises(ConfigError, match="fsdp can't be rehearsed"):
        checks.check_machine(other)


def test_a_checkpoint_of_the_first_fsdp_is_resumed_by_it(tmp_path):
    run = RunFolder(tmp_path)
    (actor := run.checkpoints / "global_step_10/actor").mkdir(parents=True)
    (actor / "fsdp_config.json").write_text('{"FSDP_version": 1, "world_size": 1}')
    (run.checkpoints / "latest_checkpointed_iteration.txt").write_text("10")
    assert f"{STRATEGY}=fsdp" in verl_command(load_recipe("paper"), run)


def test_the_report_is_generated_within_the_recipes_share_of_the_gpu():
    recipe = load_recipe("paper", {"hardware.gpu_memory_share": 0.3})
    arguments = pipeline._engine(recipe, "some/model").engine_arguments(recipe.sampling())
    assert arguments["gpu_memory_utilization"] == 0.3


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
