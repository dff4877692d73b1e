"""vLLM's CPU platform, with its compiled kernels written in torch."""

import math
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from vllm.platforms.cpu import CpuPlatform  # pyright: ignore


class TorchCpuPlatform(CpuPlatform):  # type: ignore[misc]
    @classmethod
    def import_kernels(cls) -> None:
        kernels: Any = torch.ops._C
        kernels.init_cpu_memory_env = lambda *_: None
        kernels.compute_slot_mapping_kernel_impl = _assign_slots

    @classmethod
    def check_and_update_config(cls, vllm_config: Any) -> None:
        super().check_and_update_config(vllm_config)
        vllm_config.compilation_config.custom_ops = ["none"]
        vllm_config.parallel_config.distributed_executor_backend = "uni"


def replace_attention() -> None:
    from vllm import _custom_ops  # pyright: ignore

    _custom_ops.cpu_attn_get_scheduler_metadata = lambda *_, **__: None
    _custom_ops.cpu_attn_reshape_and_cache = _fill_cache
    _custom_ops.cpu_attention_with_kv_cache = _attend


def _assign_slots(
    starts: Tensor, positions: Tensor, block_table: Tensor, slots: Tensor, block_size: int
) -> None:
    """Give each new token its place in the cache. `starts` has each request's first token."""
    for request, (start, end) in enumerate(pairwise(starts.tolist())):
        own = positions[start:end]
        slots[start:end] = block_table[request, own // block_size] * block_size + own % block_size


def _fill_cache(
    key: Tensor, value: Tensor, keys: Tensor, values: Tensor, slots: Tensor, *_: Any, **__: Any
) -> None:
    """The caches are indexed by block, head, place in the block, and channel."""
    for new, cache in ((key, keys), (value, values)):
        block_size = cache.shape[2]
        cache[slots // block_size, :, slots % block_size] = new[: len(slots)]


def _attend(
    *,
    query: Tensor,
    key_cache: Tensor,
    value_cache: Tensor,
    output: Tensor,
    query_start_loc: Tensor,
    seq_lens: Tensor,
    scale: float,
    block_table: Tensor,
    **_: Any,
) -> None:
    """Causal attention of each request's new tokens to all of its tokens."""
    for request, (start, end) in enumerate(pairwise(query_start_loc.tolist())):
        length, new = int(seq_lens[request]), end - start
        blocks = block_table[request, : math.ceil(length / key_cache.shape[2])]
        keys, values = (
            cache[blocks].transpose(0, 1).flatten(1, 2)[:, :length]
            for cache in (key_cache, value_cache)
        )
        visible = torch.ones(new, length, dtype=torch.bool).tril(length - new)
        attended = torch.nn.functional.scaled_dot_product_attention(
            query[start:end].transpose(0, 1), keys, values, visible, scale=scale, enable_gqa=True
        )
        output[start:end] = attended.transpose(0, 1).reshape_as(output[start:end])
