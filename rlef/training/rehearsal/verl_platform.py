"""Imported by verl in each of its processes, to give it a CPU as an accelerator."""

import os
from contextlib import nullcontext
from typing import Any

import torch
from verl.plugin.platform.platform_cuda import PlatformCUDA
from verl.plugin.platform.platform_manager import PlatformRegistry

from ....adapters import verl_workers  # noqa: F401
from .settings import ROLLOUT_NAME

# What verl asks of `torch.cuda` and `torch.cpu` lacks.
_CARD_FUNCTIONS = {
    "empty_cache": lambda: None,
    "ipc_collect": lambda: None,
    "get_device_name": lambda *_: "CPU",
    "mem_get_info": lambda *_: (1, 1),
    "manual_seed": torch.manual_seed,
    "get_rng_state": torch.get_rng_state,
    "set_rng_state": torch.set_rng_state,
}


class _CpuAsCard:
    def __getattr__(self, name: str) -> Any:
        if "memory" in name:
            return lambda *_, **__: 0
        return _CARD_FUNCTIONS.get(name) or getattr(torch.cpu, name)


class _CpuPlatform(PlatformCUDA):
    device_name = "cpu"
    vendor_name = "cpu"
    device_module: Any = _CpuAsCard()

    def is_available(self) -> bool:
        return True

    def current_device(self) -> Any:
        return "cpu"

    def communication_backend_name(self) -> str:
        return "gloo"

    def nvtx_range(self, msg: str) -> Any:
        return nullcontext()

    def set_allocator_settings(self, settings: str) -> None:
        """There is no caching allocator to set."""


def _replica() -> type:
    from .verl_rollout import CpuReplica

    return CpuReplica


def _register_rollout() -> None:
    from verl.workers.rollout import base, replica

    replica.RolloutReplicaRegistry.register(ROLLOUT_NAME, _replica)
    # verl has no public way to add this half.
    base._ROLLOUT_REGISTRY[ROLLOUT_NAME, "async"] = f"{__package__}.verl_rollout.WeightSender"


def _prepare_training_worker() -> None:
    from verl.workers.engine import EngineRegistry
    from verl.workers.engine.fsdp import FSDPEngineWithLMHead

    EngineRegistry.register("language_model", ["fsdp2"], device="cpu")(FSDPEngineWithLMHead)
    # verl keeps a group that exists. Its own would name the CPU twice, which torch refuses, and
    # would listen on every address.
    store = torch.distributed.HashStore()  # type: ignore[attr-defined]
    torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)


# verl settles on a platform as its workers' modules are imported, so this comes first.
PlatformRegistry.register(platform="cpu")(_CpuPlatform)
_register_rollout()
if "RANK" in os.environ:
    _prepare_training_worker()
