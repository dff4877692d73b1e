"""Batched generation with Hugging Face Transformers."""

import random
import sys
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

from jinja2 import TemplateError
from pydantic import Field

from ....errors import ConfigError
from ....extras import require
from ....parsers.answers.reasoning import open_marker
from ...prompts.prompt import Prompt
from ..backend import Reply, Sampling
from ..model_folder import LocalBackend, Weights


class TransformersBackend(LocalBackend):
    """Run a model with Transformers, on a CPU or a GPU."""

    name: ClassVar[str] = "transformers"
    free_on_resume: ClassVar[frozenset[str]] = frozenset({"batch_size"})

    batch_size: int = Field(default=16, ge=1, description="prompts generated together")
    device: str = Field(default="auto", description="cpu, cuda, cuda:1, mps; auto prefers CUDA")
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = Field(
        default="auto", description="auto is float32 on a CPU, otherwise the checkpoint's own"
    )

    def generate(
        self,
        targets: Sequence[str],
        prompt: Prompt,
        sampling: Sampling,
        seeds: Sequence[int] | None = None,
    ) -> Iterator[tuple[int, Reply]]:
        """Replies are also cut off where the model's context ends."""
        tokenizer, model = self._load()
        try:
            texts = [_render(tokenizer, prompt, target) for target in targets]
        except TemplateError as error:
            raise ConfigError(f"the model's chat template refuses the prompt: {error}") from error
        return self._batches(tokenizer, model, texts, sampling, seeds)

    def peak_memory_bytes(self) -> int | None:
        device = self._device()
        if device.type == "cuda":
            return int(require("torch", "transformers").cuda.max_memory_allocated(device))
        return super().peak_memory_bytes()

    def _device(self) -> Any:
        torch = require("torch", "transformers")
        if self.device == "auto":
            return torch.device("cuda" if torch.cuda.is_available() else "cpu")
        try:
            return torch.empty(0, device=self.device).device
        except (RuntimeError, AssertionError) as error:
            raise ConfigError(f"device {self.device!r} can't be used: {error}") from error

    def _load(self) -> tuple[Any, Any]:
        device = self._device()
        dtype = "float32" if self.dtype == "auto" and device.type == "cpu" else self.dtype
        tokenizer, model = load_merged(self.weights(), dtype)
        share_output_layer(model)
        return tokenizer, model.to(device).eval()

    def _batches(
        self,
        tokenizer: Any,
        model: Any,
        texts: Sequence[str],
        sampling: Sampling,
        seeds: Sequence[int] | None,
    ) -> Iterator[tuple[int, Reply]]:
        torch = require("torch", "transformers")
        ends = set(model.generation_config.eos_token_id)
        # A chat template writes its own special tokens.
        prompts = tokenizer(texts, add_special_tokens=not tokenizer.chat_template)["input_ids"]
        longest_first = sorted(range(len(texts)), key=lambda index: -len(prompts[index]))
        context = getattr(model.config, "max_position_embeddings", None) or sys.maxsize
        room = min(sampling.max_tokens, context - max(map(len, prompts)))
        if room < 1:
            raise ConfigError(f"the prompt fills the model's {context} tokens; try --prompt short")
        torch.manual_seed(sampling.seed)
        for start in range(0, len(texts), self.batch_size):
            batch = longest_first[start : start + self.batch_size]
            inputs = tokenizer.pad(
                {"input_ids": [prompts[index] for index in batch]},
                padding_side="left",
                return_attention_mask=True,
                return_tensors="pt",
            ).to(model.device)
            streams = [random.Random(f"{seeds[i]}:{prompts[i]}") for i in batch] if seeds else []
            try:
                outputs = model.generate(
                    **inputs, max_new_tokens=room, **_drawing(sampling, streams)
                )
            except torch.OutOfMemoryError as error:
                raise ConfigError(
                    f"out of memory with batch_size={self.batch_size}; resume with a smaller one"
                ) from error
            written = outputs[:, inputs["input_ids"].shape[1] :].tolist()
            for index, tokens in zip(batch, written, strict=True):
                end = next((place for place, token in enumerate(tokens) if token in ends), None)
                # Some families' reasoning markers are special tokens.
                text = tokenizer.decode(tokens[:end], skip_special_tokens=False)
                reply = Reply(
                    # Without the tag that the template opened, cut-off reasoning would score.
                    open_marker(texts[index]) + text,
                    "length" if end is None else "stop",
                    len(prompts[index]),
                    len(tokens) if end is None else end + 1,
                )
                yield index, reply


def load_merged(weights: Weights, dtype: str) -> tuple[Any, Any]:
    """The tokenizer, and the model with any adapter merged into it."""
    transformers = require("transformers", "transformers")
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    peft: Any = weights.adapter and require("peft", "transformers")
    if weights.is_compressed():
        require("compressed_tensors", "quantize")
    try:
        model = transformers.AutoModelForCausalLM.from_pretrained(weights.base, dtype=dtype)
        tokenizer = transformers.AutoTokenizer.from_pretrained(weights.tokenizer)
        if weights.adapter:
            model = peft.PeftModel.from_pretrained(model, weights.adapter).merge_and_unload()
    except Exception as error:  # The hub, safetensors and PEFT each have their own types.
        raise ConfigError(f"could not load {weights.adapter or weights.base}: {error}") from error
    # Only the end tokens are kept: a checkpoint's own top-k or repetition penalty would make one
    # temperature mean different things for different models.
    ends = model.generation_config.eos_token_id
    ends = [*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id]
    ends = [token for token in dict.fromkeys(ends) if token is not None]
    padding = tokenizer.pad_token_id if tokenizer.pad_token_id is not None else ends[0]
    model.generation_config = transformers.GenerationConfig(eos_token_id=ends, pad_token_id=padding)
    tokenizer.pad_token_id = padding
    return tokenizer, model


def share_output_layer(model: Any) -> None:
    """Make the output layer's input contiguous, so that torch multiplies a batch as one matrix.

    Transformers hands it a slice. With frozen weights, as under LoRA, torch then repeats the layer
    for each row, and in bfloat16 on a CPU it writes those copies out: 57 MB each for a 135M model.
    """
    model.get_output_embeddings().register_forward_pre_hook(_contiguous)


def _contiguous(_: Any, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(each.contiguous() for each in inputs)


def _drawing(sampling: Sampling, streams: Sequence[random.Random]) -> dict[str, Any]:
    """How `generate` draws tokens. It has one generator for a batch; `streams` has one a row."""
    if not sampling.temperature:
        return {"do_sample": False}
    top_p = sampling.top_p or 1.0
    if not streams:
        return {"do_sample": True, "temperature": sampling.temperature, "top_k": 0, "top_p": top_p}
    torch, transformers = require("torch", "transformers"), require("transformers", "transformers")

    def drawn(_: Any, scores: Any) -> Any:
        """Scores under which the greedy choice is each row's own draw."""
        totals = scores.softmax(-1).cumsum(-1)
        shares = totals.new_tensor([[1 - stream.random()] for stream in streams])
        tokens = torch.searchsorted(totals, shares * totals[:, -1:])
        return torch.zeros_like(scores).scatter_(-1, tokens, 1.0)

    steps = [transformers.TemperatureLogitsWarper(sampling.temperature)]
    steps += [transformers.TopPLogitsWarper(top_p)] if top_p < 1 else []
    return {"do_sample": False, "logits_processor": [*steps, drawn]}


def _render(tokenizer: Any, prompt: Prompt, target: str) -> str:
    messages = prompt.messages(target)
    if not tokenizer.chat_template:
        return "\n\n".join(message["content"] for message in messages)
    return str(
        tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=prompt.thinking
        )
    )
