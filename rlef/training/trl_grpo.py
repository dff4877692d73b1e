"""GRPO by TRL. Run as a module, it is one worker of the run in the folder that it is given."""

import copy
import dataclasses
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import Any

import datasets
import peft
import psutil
import torch
import transformers
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

from ...adapters.trl import make_reward
from ...adapters.trl_credit import CreditTrainer
from ...errors import ConfigError, InputError
from ...files.settings import nearest
from ...files.text import read_json
from ...files.writing import atomic_folder
from ..dataset.examples import Example
from ..dataset.writing import further_columns, trl_table
from ..generation.backends.transformers import share_output_layer
from ..stages import Advance
from .data import endless_batches, read_splits
from .hardware import card_bytes, in_own_precision, uses_cpu_bfloat16
from .memory import ModelSize, room_for_caches
from .recipe import TrainingRecipe
from .run_folder import RunFolder, describe_adapter, write_curves
from .trl_settings import grpo_arguments, lora_arguments

_CURVES = {
    "reward": "rewards/synreason/mean",
    "kl": "kl",
    "length": "completions/mean_length",
    "no_signal": "frac_reward_zero_std",
    "top_1": "synreason/top_1",
    "mrr": "synreason/mrr",
    "validation_mrr": "eval_synreason/mrr",
}
_OPTIONS = [field.name for field in dataclasses.fields(GRPOConfig)]
# Transformers 5.23 renamed this option.
_CHECKPOINTING = "activation" if "activation_checkpointing" in _OPTIONS else "gradient"
_ON_A_CPU: dict[str, Any] = {
    "use_cpu": True,
    "bf16": False,
    f"{_CHECKPOINTING}_checkpointing": False,
    # By default TRL pads to a multiple of 128 tokens, which only a GPU gains from.
    "pad_to_multiple_of": None,
}


def check_options(recipe: TrainingRecipe) -> None:
    for key in recipe.trainer_options:
        if key not in _OPTIONS:
            raise ConfigError(f"trainer_options: TRL has no {key!r}.{nearest(key, _OPTIONS)}")


def run_grpo(
    recipe: TrainingRecipe,
    train: Sequence[Example],
    run: RunFolder,
    advance: Advance | None = None,
    validation: Sequence[Example] = (),
) -> None:
    """Leave an adapter in `run.model`. Without `advance`, TRL shows its own progress."""
    trainer = build_trainer(recipe, train, run, validation)
    if advance:
        trainer.remove_callback(transformers.ProgressCallback)
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.add_callback(_Progress(advance, _updates(recipe)))
    trainer.train(resume_from_checkpoint=_last_checkpoint(run.checkpoints))
    if trainer.is_world_process_zero():
        logs = (
            log | {"step": log["step"] // _updates(recipe)} for log in trainer.state.log_history
        )
        write_curves(run, logs, _CURVES)
        with atomic_folder(run.model) as draft:
            trainer.model.save_pretrained(draft)
            (draft / "README.md").unlink(missing_ok=True)
            describe_adapter(draft, recipe, run)


def build_trainer(
    recipe: TrainingRecipe,
    train: Sequence[Example],
    run: RunFolder,
    validation: Sequence[Example] = (),
) -> Any:
    grpo, prompt = recipe.grpo, recipe.template()
    beside = further_columns([*train, *validation])
    rows, held_out = (trl_table(each, prompt, beside) for each in (train, validation))
    sizes = [len(each.references[0]) if each.references else 0 for each in train]
    length = sizes.__getitem__ if grpo.batch_by_size else None
    batches = endless_batches(range(len(rows)), grpo.batch_size, recipe.seed, length)
    order = [index for batch in islice(batches, grpo.rollouts(len(rows))) for index in batch]
    on_gpu = torch.cuda.is_available() and not recipe.hardware.rehearsal
    arguments = grpo_arguments(recipe, run, len(rows), on_gpu=on_gpu)
    arguments = arguments if on_gpu else _ON_A_CPU | arguments
    if uses_cpu_bfloat16(recipe):
        loading = {"dtype": "bfloat16", "attn_implementation": "eager"}
        arguments = {"model_init_kwargs": loading} | arguments | {"bf16": True}
    elif not (on_gpu or recipe.model):
        # For a model this small, plain attention is the quicker on a CPU.
        arguments = {"model_init_kwargs": {"attn_implementation": "eager"}} | arguments
    if not validation:
        arguments["eval_strategy"] = "no"
    base = run.base_model(recipe)
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(base, padding_side="left")
        reward = make_reward(
            recipe.scorer(), tokenizer=tokenizer, chat_template_kwargs=recipe.template_options()
        )
        return (_CreditRecipeTrainer if grpo.credit_each_set else _RecipeTrainer)(
            recipe,
            model=base,
            reward_funcs=[reward, *[_random_reward] * grpo.random_reward],
            args=GRPOConfig(**arguments),
            train_dataset=datasets.Dataset(rows).select(order),
            eval_dataset=datasets.Dataset(held_out) if validation else None,
            processing_class=tokenizer,
            peft_config=peft.LoraConfig(**lora_arguments(recipe)),
        )
    except (OSError, ValueError) as error:
        raise ConfigError(f"TRL could not start with {base}: {error}") from error


class _RecipeTrainer(GRPOTrainer):
    """TRL's trainer, kept within the GPU's memory, with a validation that doesn't disturb it."""

    def __init__(self, recipe: TrainingRecipe, **arguments: Any) -> None:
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


class _CreditRecipeTrainer(_RecipeTrainer, CreditTrainer):
    """The same, with an advantage for each set."""


class _Progress(transformers.TrainerCallback):
    def __init__(self, advance: Advance, updates: int) -> None:
        self._advance, self._updates, self._shown = advance, updates, 0

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        done = state.global_step // self._updates
        self._advance(done - self._shown)
        self._shown = done


def _last_checkpoint(folder: Path) -> str | None:
    """The newest whole checkpoint. The trainer's state is the last file that it writes."""
    steps = {}
    for state in folder.glob("checkpoint-*/trainer_state.json"):
        try:
            steps[read_json(state)["global_step"]] = str(state.parent)
        except InputError:
            continue
    return steps[max(steps)] if steps else None


def _updates(recipe: TrainingRecipe) -> int:
    return recipe.grpo.batch_size // recipe.grpo.mini_batch_size


def _random_reward(completions: Sequence[Any], **_: Any) -> list[float]:
    # Torch's generator is the one that checkpoints restore.
    return torch.rand(len(completions)).tolist()


if __name__ == "__main__":
    folder = RunFolder(sys.argv[1])
    record = folder.read_record()
    splits = read_splits(record.recipe, Path(record.data))
    run_grpo(record.recipe, splits.train, folder, validation=splits.validation)
