"""The example for verl, as far as it goes without Ray. tests/integrations/verl takes real steps."""

import importlib
import os
import subprocess
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf
from verl.models.transformers.monkey_patch import apply_monkey_patch
from verl.trainer.ppo.reward import get_custom_reward_fn
from verl.trainer.ppo.utils import need_critic, need_reference_policy
from verl.trainer.ppo.v1 import get_trainer_cls
from verl.utils.config import validate_config
from verl.utils.import_utils import import_external_libs, is_trl_available

from synreason import Scorer
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.verl_grpo import ray_cpus_needed

from ..adapters.kit import CHAT_TEMPLATE, make_tokenizer, tiny_model
from .kit import EXAMPLES, prepare_as_told

SCRIPT = EXAMPLES / "train_verl.sh"


@pytest.fixture
def composed(tmp_path, monkeypatch):
    """verl's own config, from what the script passes to a `python` that only prints it."""
    monkeypatch.chdir(tmp_path)
    Path("python").write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    Path("python").chmod(0o755)
    variables = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}

    def compose_from(*arguments):
        printed = subprocess.check_output([SCRIPT, *arguments], env=variables, text=True)
        flag, module, *overrides = printed.splitlines()
        assert (flag, module) == ("-m", "verl.trainer.main_ppo")
        with initialize_config_module("verl.trainer.config", version_base=None):
            config = compose("ppo_trainer", overrides)
        OmegaConf.resolve(config)
        return config

    return compose_from


def modules_of(config):
    return config.ray_kwargs.ray_init.runtime_env.env_vars.VERL_USE_EXTERNAL_MODULES.split(",")


# With vLLM and LoRA together, the check would import vLLM.
@pytest.mark.parametrize("change", ["rollout.name=sglang", "model.lora_rank=0"])
def test_verl_accepts_the_settings(composed, change):
    config = composed(f"actor_rollout_ref.{change}")
    validate_config(config, need_reference_policy(config), need_critic(config))
    assert not need_critic(config)
    data, rollout = config.data, config.actor_rollout_ref.rollout
    assert rollout.max_model_len == data.max_prompt_length + data.max_response_length
    assert config.ray_kwargs.ray_init.num_cpus == ray_cpus_needed(load_recipe("paper"))


def test_the_trainer_and_the_reward_load_from_the_config(composed):
    prepare_as_told(SCRIPT)
    opening = "{% if add_generation_prompt and enable_thinking is true %}<think>\n{% endif %}"
    make_tokenizer(chat_template=CHAT_TEMPLATE + opening).save_pretrained("model")
    config = composed(f"actor_rollout_ref.model.path={Path('model').resolve()}")

    import_external_libs(modules_of(config))
    trainer = get_trainer_cls(config.trainer.v1.trainer_mode)(config=config)
    assert type(trainer).__module__ in modules_of(config)

    assert pq.read_table(config.data.val_files).num_rows
    row = pq.read_table(config.data.train_files).to_pylist()[0]
    references, info = row["reward_model"]["ground_truth"], row["extra_info"]
    answer, reward = f"```python\n{references}\n```", get_custom_reward_fn(config)
    paid, draft = (
        reward(data_source="synreason", solution_str=text, ground_truth=references, extra_info=info)
        for text in (f"Carbonates.</think>{answer}", answer)
    )
    weights = Scorer("precedent").weights
    assert paid["score"] == pytest.approx(sum(weights[n] * paid[f"term_{n}"] for n in weights))
    assert (paid["acc"], draft["score"]) == (1, 0)


def test_a_worker_sets_up_its_model_beside_trl_and_without_flash_attention(composed):
    config = composed()
    settings = config.actor_rollout_ref.model
    assert settings.override_config.attn_implementation == "sdpa"
    assert not settings.use_remove_padding
    model = tiny_model(make_tokenizer())
    workers = importlib.import_module(modules_of(config)[0])

    is_trl_available.cache_clear()
    with pytest.raises(ImportError, match="AutoModelForCausalLMWithValueHead"):
        apply_monkey_patch(model, use_remove_padding=False)
    importlib.reload(workers)
    apply_monkey_patch(model, use_remove_padding=False)
    assert importlib.import_module("trl").GRPOConfig
