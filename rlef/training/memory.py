"""What a run should need of each GPU, with every sequence at full length. Arithmetic, and rough."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from .recipe import TrainingRecipe
from .verl_grpo import STRATEGY, packs_sequences

GIB = 2**30
# CUDA's context, the adapter with its optimizer, and one layer's working memory.
_OVERHEAD = 3 * GIB
_ENGINE_OVERHEAD = GIB
# A 16-bit logit and its copies. verl's padded path also takes a 32-bit softmax of all of them.
_LOGIT_BYTES = 4
_PADDED_LOGIT_BYTES = 16
# The driver and the allocator's gaps take the rest of a card.
_USABLE_SHARE = 0.9


@dataclass(frozen=True)
class ModelSize:
    parameters: int
    vocabulary: int
    # For one token: its keys and values in 16 bits, and each layer's input, kept for the gradient.
    cache_bytes: int
    activation_bytes: int

    @classmethod
    def of(cls, config: Any) -> Self:
        """From a transformers config, without its weights."""
        import torch
        import transformers

        with torch.device("meta"):
            model = transformers.AutoModelForCausalLM.from_config(config)  # type: ignore[no-untyped-call]
        text = config.get_text_config()
        heads, layers = getattr(text, "num_attention_heads", 1), text.num_hidden_layers
        head_size = getattr(text, "head_dim", None) or text.hidden_size // heads
        cached_heads = getattr(text, "num_key_value_heads", None) or heads
        return cls(
            parameters=model.num_parameters(),
            vocabulary=text.vocab_size,
            cache_bytes=4 * layers * cached_heads * head_size,
            activation_bytes=4 * layers * text.hidden_size,
        )


class MemoryNeed(NamedTuple):
    """Bytes on each GPU."""

    trainer_weights: float
    # The least that the engine's share must hold: its weights, if it has its own, and one cache.
    engine: float
    # The smallest card that holds an update.
    update: float

    def smallest_card(self, share: float) -> float:
        return max(self.engine / share, self.trainer_weights / _rest(share), self.update)


def memory_need(recipe: TrainingRecipe, size: ModelSize) -> MemoryNeed:
    hardware, tokens = recipe.hardware, _tokens(recipe)
    # verl shards 32-bit weights over the GPUs. TRL keeps a 16-bit copy on each.
    gpus = hardware.gpus * hardware.nodes
    each = 4 / gpus if recipe.trainer == "verl" else 2
    if gpus > 1 and recipe.option(STRATEGY) == "fsdp":
        # The first FSDP also gathers them all on each.
        each += 4
    weights = each * size.parameters
    engine: float = tokens * size.cache_bytes
    if hardware.vllm:
        engine = (engine + 2 * size.parameters) / hardware.tensor_parallel + _ENGINE_OVERHEAD
    completion = _logit_bytes(recipe, size) + tokens * size.activation_bytes
    update = (weights + _OVERHEAD + recipe.grpo.micro_batch_size * completion) / _USABLE_SHARE
    # verl's engine sleeps through an update, and TRL's keeps its share.
    if recipe.trainer == "trl" and hardware.vllm:
        update /= _rest(hardware.gpu_memory_share)
    return MemoryNeed(weights, engine, update)


def room_for_logits(recipe: TrainingRecipe, size: ModelSize, card: int) -> int:
    """How many completions a pass without gradients can take."""
    free = _USABLE_SHARE * card - memory_need(recipe, size).trainer_weights - _OVERHEAD
    return int(free // _logit_bytes(recipe, size))


def room_for_caches(recipe: TrainingRecipe, size: ModelSize, card: int) -> int:
    """How many completions transformers can sample at once in the engine's share."""
    caches = card * recipe.hardware.gpu_memory_share // (_tokens(recipe) * size.cache_bytes)
    return max(1, int(caches))


def _tokens(recipe: TrainingRecipe) -> int:
    return recipe.grpo.prompt_tokens + recipe.grpo.response_tokens


def _logit_bytes(recipe: TrainingRecipe, size: ModelSize) -> int:
    is_padded = recipe.trainer == "verl" and not packs_sequences(recipe)
    return _tokens(recipe) * size.vocabulary * (_PADDED_LOGIT_BYTES if is_padded else _LOGIT_BYTES)


def _rest(share: float) -> float:
    return max(1 - share, 0.01)
