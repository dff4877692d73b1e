"""A rehearsal's training recipe, and the settings under which verl and vLLM run on a CPU."""

import math
import os
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..hardware import has_version
from ..recipe import Grpo, TrainingRecipe, WarmStart

_TINY_MODEL = WarmStart(hidden_size=64, layers=2, steps=900, learning_rate=0.01)
# Its rehearsal makes the tiny model that answers in place of an untrained one.
STAND_IN = TrainingRecipe(
    warm_start=_TINY_MODEL, grpo=Grpo(steps=0, batch_size=2, mini_batch_size=2)
)
_STEPS = 20
_PROMPTS = 64
_TARGETS = 64
# A model this small needs it, to learn anything in so few steps.
_LEARNING_RATE = 3e-3

ROLLOUT_NAME = "synreason_cpu"
# verl imports it by this name in each of its processes.
_PLATFORM = f"{__package__}.verl_platform"
VERL_ON_A_CPU = {
    "trainer.device": "cpu",
    "actor_rollout_ref.rollout.name": ROLLOUT_NAME,
    "+actor_rollout_ref.model.override_config.attn_implementation": "sdpa",
    "actor_rollout_ref.model.use_remove_padding": False,
    # Each worker spends seconds on its imports.
    "actor_rollout_ref.rollout.agent.num_workers": 1,
    "reward.num_workers": 1,
    "data.dataloader_num_workers": 0,
    "transfer_queue.backend.SimpleStorage.num_data_storage_units": 1,
    # Only a count: verl places its worker by it.
    "+ray_kwargs.ray_init.num_gpus": 1,
    "+ray_kwargs.ray_init.address": "local",
    "+ray_kwargs.ray_init._node_ip_address": "127.0.0.1",
    "+ray_kwargs.ray_init.include_dashboard": False,
    "+ray_kwargs.ray_init.object_store_memory": 200_000_000,
    "+ray_kwargs.ray_init.runtime_env.env_vars.VERL_USE_EXTERNAL_MODULES": _PLATFORM,
}

_ON_A_CPU = {
    # It hides any card, and Ray counts it as the one that it is told of.
    "CUDA_VISIBLE_DEVICES": "-1",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    "TORCHDYNAMO_DISABLE": "1",
}

# We replace internals of vLLM, which change from one minor version to the next.
KNOWN_VLLM = "==0.24.*"
CPU_ENGINE = {"enforce_eager": True, "kv_cache_memory_bytes": 2**26, "dtype": "float32"}


def rehearsal_of(recipe: TrainingRecipe) -> TrainingRecipe:
    """The same trainer, objective and reward, at a size that takes minutes."""
    grpo, evaluation = recipe.grpo, recipe.evaluation
    steps = _STEPS if grpo.steps is None else min(grpo.steps, _STEPS)
    prompts = min(grpo.batch_size, _PROMPTS)
    mini_batch = prompts // math.gcd(prompts, grpo.batch_size // grpo.mini_batch_size)
    every = max(1, steps // 4)
    settings = recipe.model_dump()
    settings |= {
        "model": None,
        "supervised": None,
        "warm_start": (recipe.warm_start or _TINY_MODEL).model_dump(),
        # The tiny model's tokenizer reads formulas alone.
        "prompt": {"user": "{target}"},
        "hardware": {"rehearsal": True, "vllm": recipe.hardware.vllm and can_rehearse_vllm()},
    }
    settings["grpo"] |= {
        "steps": steps,
        "batch_size": prompts,
        "mini_batch_size": mini_batch,
        "micro_batch_size": mini_batch * grpo.group_size,
        "learning_rate": _LEARNING_RATE,
        "prompt_tokens": 32,
        "response_tokens": 32,
        "checkpoint_every": every,
    }
    settings["evaluation"] |= {
        "targets": min(evaluation.targets or _TARGETS, _TARGETS),
        "every": 0 if evaluation.every == 0 else every,
    }
    return TrainingRecipe.model_validate(settings)


def can_rehearse_vllm() -> bool:
    return has_version("vllm", KNOWN_VLLM)


@contextmanager
def cpu_environment() -> Iterator[dict[str, str]]:
    """The variables under which verl trains on a CPU, with Ray on loopback."""
    from huggingface_hub.constants import HF_HOME

    # Not under TMPDIR, which may be too long for the paths of Ray's sockets.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        # Without this file Ray asks cloud metadata addresses, even with its usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        yield {
            **os.environ,
            **_ON_A_CPU,
            "HOME": home,
            # Both would move with HOME.
            "HF_HOME": HF_HOME,
            "PYTHONUSERBASE": site.getuserbase(),
            "HF_DATASETS_CACHE": home,
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "WANDB_MODE": "disabled",
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            # On Linux too, this makes 127.0.0.1 the node's address.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "VERL_PLATFORM": "cpu",
            "VERL_USE_EXTERNAL_MODULES": _PLATFORM,
        }


def generate_on_a_cpu(*job: Any) -> None:
    """`generate_file` on vLLM's own engine, in a new process that has not yet imported vLLM.

    Its wheel has kernels only for a GPU, so torch stands in for four.
    """
    from ...generation.run import generate_file

    os.environ |= _ON_A_CPU | {
        "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
        "VLLM_HOST_IP": "127.0.0.1",
        "VLLM_LOGGING_LEVEL": os.environ.get("VLLM_LOGGING_LEVEL", "ERROR"),
        "VLLM_LOGGING_STREAM": "ext://sys.stderr",
        "VLLM_NO_USAGE_STATS": "1",
    }
    # Where it finds Triton, vLLM calls kernels that need a GPU's driver.
    sys.modules["triton"] = None  # type: ignore[assignment]
    import torch
    import vllm.platforms  # pyright: ignore
    from vllm.utils import platform_utils, torch_utils  # pyright: ignore

    # Importing vLLM has already asked the platform that it found by itself.
    torch_utils.PIN_MEMORY = False
    platform_utils.is_pin_memory_available = lambda: False
    from .vllm_platform import TorchCpuPlatform, replace_attention

    # An entry point would have every vLLM on the machine import this package.
    vllm.platforms._current_platform = TorchCpuPlatform()
    replace_attention()
    # vLLM keeps a group that exists. Its own would listen on every address.
    store = torch.distributed.HashStore()  # type: ignore[attr-defined]
    torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    generate_file(*job)
