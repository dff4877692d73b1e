"""The card that each Qwen3 size should need under the paper's settings. Arithmetic, not a run."""

import math

from transformers import Qwen3Config

from synreason.rlef.training.memory import GIB, ModelSize, memory_need
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.verl_grpo import ATTENTION

# Width, the MLP's width, layers and heads, so that nothing is downloaded.
SHAPES = {
    "0.6B": (1024, 3072, 28, 16),
    "1.7B": (2048, 6144, 28, 16),
    "4B": (2560, 9728, 36, 32),
    "8B": (4096, 12288, 36, 32),
    "14B": (5120, 17408, 40, 40),
    "32B": (5120, 25600, 64, 64),
}
FLASH = {f"trainer_options.{ATTENTION}": "flash_attention_2"}
RECIPES = {
    "`paper` with flash-attn": load_recipe("paper", FLASH),
    "`paper` without it": load_recipe("paper", {f"trainer_options.{ATTENTION}": "sdpa"}),
    "`paper` with flash-attn, 8 GPUs, tensor parallel 4": load_recipe(
        "paper", FLASH | {"hardware.gpus": 8, "hardware.tensor_parallel": 4}
    ),
    "`paper-trl`": load_recipe("paper-trl"),
}


def size_of(width, mlp, layers, heads):
    config = Qwen3Config(
        hidden_size=width,
        intermediate_size=mlp,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        num_key_value_heads=8,
        head_dim=128,
        vocab_size=151_936,
        tie_word_embeddings=width < 4096,
    )
    return ModelSize.of(config)


if __name__ == "__main__":
    sizes = [size_of(*shape) for shape in SHAPES.values()]
    print("| GiB on each GPU |", " | ".join(SHAPES), "|")
    print("|---" * (len(SHAPES) + 1) + "|")
    for name, recipe in RECIPES.items():
        share = recipe.hardware.gpu_memory_share
        cards = (memory_need(recipe, size).smallest_card(share) / GIB for size in sizes)
        print(f"| {name} |", " | ".join(str(math.ceil(card)) for card in cards), "|")
