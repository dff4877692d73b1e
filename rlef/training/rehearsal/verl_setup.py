"""The settings and environment under which verl trains on a CPU, with Ray on loopback."""

import os
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROLLOUT_NAME = "synreason_cpu"
_PLATFORM = f"{__package__}.verl_platform"

VERL_ON_A_CPU = {
    "trainer.device": "cpu",
    "actor_rollout_ref.rollout.name": ROLLOUT_NAME,
    # The first FSDP refuses a CPU.
    "actor_rollout_ref.actor.strategy": "fsdp2",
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

ON_A_CPU = {
    # It hides any card, and Ray counts it as the one that it is told of.
    "CUDA_VISIBLE_DEVICES": "-1",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    "TORCHDYNAMO_DISABLE": "1",
}


@contextmanager
def cpu_environment() -> Iterator[dict[str, str]]:
    from huggingface_hub.constants import HF_HOME

    # Not under TMPDIR, which may be too long for the paths of Ray's sockets.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        # Without this file Ray asks cloud metadata addresses, even with its usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        yield {
            **os.environ,
            **ON_A_CPU,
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
