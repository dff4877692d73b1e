"""GRPO by verl: what it reads, and the adapter and curves out of what it leaves."""

import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ...files.writing import atomic_folder, write_json
from ..dataset.examples import Example
from ..dataset.trainer_files import write_trainer_files
from .adapter import describe_adapter
from .curves import write_curves
from .model_checks import template_options, tokenizer_of
from .processes import run_process
from .recipe import Recipe
from .rehearsal.verl_setup import cpu_environment
from .run_folder import RunFolder
from .verl_settings import LOG, verl_command

__all__ = ["collect_results", "run_grpo", "verl_command", "write_inputs"]

_CURVES = {
    "reward": "critic/rewards/mean",
    "kl": "actor/kl_loss",
    "length": "response_length/mean",
    "validation_mrr": "val-aux/synreason/mrr/mean@1",
}


def write_inputs(
    recipe: Recipe, train: Sequence[Example], validation: Sequence[Example], run: RunFolder
) -> None:
    """Write the files that the command names: the recipe's own prompts, and its reward."""
    reward = recipe.scorer().config.model_dump(mode="json", exclude_unset=True)
    write_json(run.checkpoints / "reward.json", reward)
    for split, examples in (("train", train), ("validation", validation)):
        write_trainer_files(run.checkpoints, split, examples, recipe.template())


def run_grpo(recipe: Recipe, run: RunFolder, room: int | None = None) -> None:
    """Leave an adapter in `run.model`. verl finds its own last checkpoint."""
    # verl empties its log when it starts, so an earlier start's is put aside.
    log = run.checkpoints / LOG
    if log.exists():
        log.rename(log.with_name(f"log-{len(_log_files(run)):04}.jsonl"))
    # It prunes only the checkpoints that it has written since it started.
    last = _last_checkpoint(run)
    for folder in run.checkpoints.glob("global_step_*"):
        if folder != last:
            shutil.rmtree(folder)
    # From these the reward learns whether the template opens the reasoning.
    chat = {
        "tokenizer": tokenizer_of(recipe, run.base_model(recipe)),
        "chat_template_kwargs": template_options(recipe),
    }
    with cpu_environment() if recipe.hardware.rehearsal else nullcontext() as environment:
        run_process("verl", verl_command(recipe, run, room, chat), environment)
    collect_results(recipe, run)


def collect_results(recipe: Recipe, run: RunFolder) -> None:
    write_curves(run, _logs(run), _CURVES)
    actor, merged = _last_checkpoint(run) / "actor", run.checkpoints / "merged"
    merge = ["merge", "--backend=fsdp", f"--local_dir={actor}", f"--target_dir={merged}"]
    run_process("verl's merger", [sys.executable, "-m", f"{__package__}.verl_merging", *merge])
    with atomic_folder(run.model) as draft:
        shutil.copytree(merged / "lora_adapter", draft, dirs_exist_ok=True)
        describe_adapter(draft, recipe, run)


def _last_checkpoint(run: RunFolder) -> Path:
    """The newest whole one, which doesn't exist before the first is written."""
    marker = run.checkpoints / "latest_checkpointed_iteration.txt"
    step = marker.read_text().strip() if marker.exists() else "0"
    return run.checkpoints / f"global_step_{step}"


def _log_files(run: RunFolder) -> list[Path]:
    return sorted(run.checkpoints.glob("log-*.jsonl"))


def _logs(run: RunFolder) -> Iterator[dict[str, Any]]:
    for path in _log_files(run):
        # A kill may have left the last line without its end.
        for line in path.read_bytes().split(b"\n")[:-1]:
            entry = json.loads(line)
            yield entry["data"] | {"step": entry["step"]}
