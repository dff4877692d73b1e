"""Offline batches with vLLM. The defaults are the paper's inference settings."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

from pydantic import Field, PrivateAttr

from ....errors import ConfigError, SynreasonError
from ....extras import require
from ....parsers.answers.reasoning import open_marker
from ...prompts.prompt import Prompt
from ..backend import Reply, Sampling
from ..model_folder import LocalBackend

# With an adapter, the paper's 262,144 overflow a 32-bit index in vLLM 0.24's kernels.
SAFE_BATCH_TOKENS = 16_384
_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
_PRECISIONS: dict[str, dict[str, str]] = {
    "auto": {},
    "bf16": {"dtype": "bfloat16"},
    "fp8": {"quantization": "fp8_per_tensor"},
    "awq": {"quantization": "awq"},
}


class MemoryProbe:
    """Mixed into vLLM's workers, which run in processes of their own."""

    def synreason_memory(self: Any) -> int:
        """Weights and peak activations. The cache is left out: it fills whatever share it gets."""
        weights = getattr(self.model_runner, "model_memory_usage", 0)
        return int(weights + getattr(self, "peak_activation_memory", 0))


class VllmBackend(LocalBackend):
    """Run a model with vLLM's offline engine, on a GPU."""

    name: ClassVar[str] = "vllm"
    needs_own_process: ClassVar[bool] = True
    free_on_resume: ClassVar[frozenset[str]] = frozenset(
        {"batch_size", "batch_tokens", "gpu_memory_utilization"}
    )

    precision: Literal["auto", "bf16", "fp8", "awq"] = Field(
        default="auto",
        description="auto is as stored; fp8 quantizes a 16-bit checkpoint on loading",
    )
    batch_size: int = Field(default=128, ge=1, description="prompts generated together")
    batch_tokens: int = Field(
        default=262_144,
        ge=1,
        description=f"most tokens in one engine step; {SAFE_BATCH_TOKENS} with an adapter",
    )
    gpu_memory_utilization: float = Field(default=0.85, gt=0, le=1, description="share of the GPU")
    prompt_tokens: int = Field(default=1024, ge=1, description="room for the prompt")
    engine: dict[str, Any] = Field(
        default_factory=dict, description="further arguments of vllm.LLM, which override ours"
    )

    _memory: int = PrivateAttr(default=0)

    def generate(
        self,
        targets: Sequence[str],
        prompt: Prompt,
        sampling: Sampling,
        seeds: Sequence[int] | None = None,
    ) -> Iterator[tuple[int, Reply]]:
        # It logs to standard output by default, where our results go.
        os.environ.setdefault("VLLM_LOGGING_STREAM", "ext://sys.stderr")
        vllm = require("vllm", "vllm")
        arguments = self.engine_arguments(sampling)
        try:
            llm = vllm.LLM(**arguments)
        except Exception as error:  # Its errors share no base class.
            raise ConfigError(f"vLLM could not start {self.model}: {error}") from error
        if "worker_extension_cls" not in self.engine:
            self._memory = sum(llm.collective_rpc(MemoryProbe.synreason_memory.__name__))
        return self._batches(llm, targets, prompt, sampling, seeds)

    def peak_memory_bytes(self) -> int | None:
        return self._memory or None

    def engine_arguments(self, sampling: Sampling) -> dict[str, Any]:
        weights = self.weights()
        arguments = {
            "model": weights.base,
            "tokenizer": weights.tokenizer,
            "seed": sampling.seed % 2**32,
            "max_model_len": self.prompt_tokens + sampling.max_tokens,
            "max_num_seqs": self.batch_size,
            "max_num_batched_tokens": self.batch_tokens,
            "gpu_memory_utilization": self.gpu_memory_utilization,
            "worker_extension_cls": f"{__name__}.{MemoryProbe.__name__}",
            **_PRECISIONS[self.precision],
        }
        if weights.adapter:
            config = weights.adapter_config()
            rank = max([config.get("r", 8), *(config.get("rank_pattern") or {}).values()])
            room = next((allowed for allowed in _LORA_RANKS if allowed >= rank), rank)
            arguments |= {"enable_lora": True, "max_lora_rank": room}
            if "batch_tokens" not in self.model_fields_set:
                arguments["max_num_batched_tokens"] = SAFE_BATCH_TOKENS
        return arguments | self.engine

    def chat_arguments(self, prompt: Prompt, sampling: Sampling) -> dict[str, Any]:
        adapter = self.weights().adapter
        lora = require("vllm.lora.request", "vllm")
        return {
            "sampling_params": _sampling_params(sampling, sampling.seed),
            "lora_request": lora.LoRARequest("adapter", 1, adapter) if adapter else None,
            "chat_template_kwargs": {"enable_thinking": prompt.thinking},
            "use_tqdm": False,
        }

    def _batches(
        self,
        llm: Any,
        targets: Sequence[str],
        prompt: Prompt,
        sampling: Sampling,
        seeds: Sequence[int] | None,
    ) -> Iterator[tuple[int, Reply]]:
        arguments = self.chat_arguments(prompt, sampling)
        for start in range(0, len(targets), self.batch_size):
            batch = targets[start : start + self.batch_size]
            if seeds:
                own = seeds[start : start + self.batch_size]
                arguments["sampling_params"] = [_sampling_params(sampling, seed) for seed in own]
            try:
                results = llm.chat(messages=[prompt.messages(each) for each in batch], **arguments)
            except Exception as error:
                raise SynreasonError(
                    f"vLLM failed in the batch from {batch[0]}: {error}"
                ) from error
            for index, result in enumerate(results, start):
                output = result.outputs[0]
                reply = Reply(
                    # Without the tag that the template opened, cut-off reasoning would score.
                    open_marker(result.prompt or "") + output.text,
                    output.finish_reason,
                    len(result.prompt_token_ids),
                    len(output.token_ids),
                )
                yield index, reply


def _sampling_params(sampling: Sampling, seed: int) -> Any:
    # Some families' reasoning markers are special tokens. Without them a draft reads as an answer.
    return require("vllm", "vllm").SamplingParams(
        **sampling.model_dump() | {"seed": seed},
        skip_special_tokens=False,
        spaces_between_special_tokens=False,
    )
