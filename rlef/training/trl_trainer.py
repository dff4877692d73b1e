"""TRL's trainer, kept within the card's memory, with a validation that doesn't disturb it."""

import copy
from contextlib import nullcontext
from typing import Any

import psutil
import torch
from trl.trainer.grpo_trainer import GRPOTrainer

from ...adapters.trl_credit import CreditTrainer
from ..generation.output_layer import share_output_layer
from .memory import ModelSize, card_bytes, room_for_caches
from .precision import in_own_precision
from .recipe import Recipe


class RecipeTrainer(GRPOTrainer):
    def __init__(self, recipe: Recipe, **arguments: Any) -> None:
        super().__init__(**arguments)
        memory = (not self.args.use_cpu and card_bytes()) or psutil.virtual_memory().total
        model: Any = self.model
        share_output_layer(model)
        self._sampled_at_once = room_for_caches(recipe, ModelSize.of(model.config), memory)

    def compute_loss(self, *arguments: Any, **options: Any) -> Any:
        is_on_a_cpu = self.args.use_cpu and self.args.bf16
        with in_own_precision(self.model) if is_on_a_cpu else nullcontext():
            return super().compute_loss(*arguments, **options)

    def evaluate(self, *arguments: Any, **options: Any) -> dict[str, float]:
        """Leave the random numbers as they were, and the log of completions to training's own."""
        kept = copy.deepcopy(self._logs), self.log_completions
        self.log_completions = False
        cards = [] if self.args.use_cpu else [self.accelerator.device]
        with torch.random.fork_rng(cards):
            metrics = super().evaluate(*arguments, **options)
        self._logs, self.log_completions = kept
        return metrics

    def prediction_step(
        self, model: Any, inputs: Any, *arguments: Any, **options: Any
    ) -> tuple[None, None, None]:
        """Sample and score. The loss would need memory for a whole batch, and tells nothing."""
        self._prepare_inputs(inputs)
        return None, None, None

    def _generate_single_turn(self, prompt_ids: Any, *arguments: Any, **options: Any) -> Any:
        """Without vLLM, TRL samples a whole rollout in one call: 90 GB of cache for the paper's."""
        generate: Any = super()._generate_single_turn
        size = self._sampled_at_once
        if self.use_vllm or len(prompt_ids) <= size:
            return generate(prompt_ids, *arguments, **options)
        parts = [
            generate(prompt_ids[start : start + size], *arguments, **options)
            for start in range(0, len(prompt_ids), size)
        ]
        return tuple(
            None if column[0] is None else [row for part in column for row in part]
            for column in zip(*parts, strict=True)
        )


class CreditRecipeTrainer(RecipeTrainer, CreditTrainer):
    """The same, with an advantage for each set."""
