"""vLLM's own engine on a CPU. Its wheel has kernels only for a GPU, so torch stands in for four."""

import os
import sys
from typing import Any

from ...generation.run import generate_file
from .verl_setup import ON_A_CPU

# Of vLLM's insides, which change from one minor version to the next.
KNOWN_VLLM = "==0.24.*"
CPU_ENGINE = {"enforce_eager": True, "kv_cache_memory_bytes": 2**26, "dtype": "float32"}


def generate_on_a_cpu(*job: Any) -> None:
    """`generate_file`, in a process of its own that has not yet imported vLLM."""
    os.environ |= ON_A_CPU | {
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
