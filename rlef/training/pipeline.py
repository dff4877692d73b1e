"""A whole run, from data to report. Each stage leaves a file, and is skipped once that is there."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ...extras import require
from ...files.writing import write_json
from ..dataset.examples import MANIFEST, Example
from ..evaluation.comparison import compare_runs
from ..evaluation.report import write_report
from ..generation.backend import Backend
from ..generation.backends.baseline import BaselineBackend
from ..generation.backends.transformers import TransformersBackend
from ..generation.backends.vllm import SAFE_BATCH_TOKENS, VllmBackend
from ..generation.run import generate_file
from ..preparing.options import PrepareOptions
from ..preparing.prepare import prepare
from ..preparing.releases import Release, download_release
from ..stages import Stage, unreported
from . import verl_grpo
from .machine_checks import check_machine, uses_cpu_bfloat16
from .memory import card_bytes, room_for_logits
from .model_checks import check_memory, check_prompts, read_size, warn_of_idle_settings
from .processes import call_in_process, run_process
from .recipe import Recipe
from .rehearsal.shrinking import check_real_run, rehearsal_of
from .rehearsal.vllm_engine import CPU_ENGINE, generate_on_a_cpu
from .run_folder import RunFolder
from .splits import Splits, read_splits


def train(
    recipe: Recipe,
    run: RunFolder,
    data: Path | None = None,
    *,
    overwrite: bool = False,
    rehearse: bool = False,
    stage: Stage = unreported,
    download: Callable[[Release], Path] = download_release,
) -> dict[str, Any]:
    """Run or resume `recipe`, and return the comparison. Without `data`, it prepares its own.

    With `rehearse`, it is shrunk to a tiny model and a few steps, and runs on the CPU.
    """
    warn_of_idle_settings(recipe, rehearse)
    asked, recipe = recipe, rehearsal_of(recipe) if rehearse else recipe
    check_machine(recipe)
    room = _check_card(recipe)
    scorer = recipe.scorer()
    with run.claimed(overwrite):
        if data is None and not (run.data / MANIFEST).exists():
            with stage("Preparing the dataset", None):
                options = PrepareOptions(precedents=scorer.needs_precedents)
                prepare(run.data, options, recipe.template(), download, scorer=scorer)
        data = (data or run.data).resolve()
        splits = read_splits(recipe, data)
        if rehearse:
            check_real_run(asked, read_splits(asked, data))
        elif recipe.model:
            check_prompts(recipe, recipe.model, splits)
        with run.recorded(recipe, data, overwrite):
            if recipe.warm_start and not recipe.model and not run.start.exists():
                from .warm_start.fitting import warm_start

                warm_start(recipe, recipe.warm_start, splits.train, run, stage)
            if recipe.supervised and not run.start.exists():
                _supervise(recipe, splits, run, stage)
            baseline = BaselineBackend(data=str(data)).reading_with(scorer)
            before = _engine(recipe, run.base_model(recipe))
            _generate("baseline", baseline, recipe, splits.reported, run, stage)
            _generate("before", before, recipe, splits.reported, run, stage)
            if not run.model.exists():
                _reinforce(recipe, splits, run, stage, room)
            after = _engine(recipe, str(run.model))
            _generate("after", after, recipe, splits.reported, run, stage)
            with stage("Comparing", None):
                return _compare(recipe, run)


def _check_card(recipe: Recipe) -> int | None:
    """How many completions' logits fit beside the model, if there is a card and the model fits."""
    if not (recipe.model and _has_gpu(recipe) and (card := card_bytes())):
        return None
    size = read_size(recipe.model)
    check_memory(recipe, size, card)
    return room_for_logits(recipe, size, card)


def _supervise(recipe: Recipe, splits: Splits, run: RunFolder, stage: Stage) -> None:
    from .warm_start.supervising import supervised_start

    if _has_gpu(recipe):
        with stage("Supervised start", None):
            call_in_process("The supervised start", supervised_start, recipe, splits.train, run)
    else:
        supervised_start(recipe, splits.train, run, stage)


def _reinforce(
    recipe: Recipe, splits: Splits, run: RunFolder, stage: Stage, room: int | None
) -> None:
    if recipe.trainer == "verl":
        verl_grpo.write_inputs(recipe, splits.train, splits.validation, run)
        with stage("GRPO", None):
            verl_grpo.run_grpo(recipe, run, room)
    elif _has_gpu(recipe):
        with stage("GRPO", None):
            run_process("TRL", trl_command(recipe, run))
    else:
        from .trl_grpo import run_grpo

        with stage("GRPO", recipe.grpo.rollouts(len(splits.train))) as advance:
            run_grpo(recipe, splits.train, run, advance, splits.validation)


def trl_command(recipe: Recipe, run: RunFolder) -> list[str]:
    """One worker for each GPU."""
    launcher = ["torch.distributed.run", "--standalone", f"--nproc-per-node={recipe.hardware.gpus}"]
    return [sys.executable, "-m", *launcher, "-m", f"{__package__}.trl_grpo", str(run.path)]


def _has_gpu(recipe: Recipe) -> bool:
    return not recipe.hardware.rehearsal and bool(require("torch", "trl").cuda.device_count())


def _engine(recipe: Recipe, model: str) -> Backend:
    batch_size = recipe.evaluation.batch_size
    if not recipe.hardware.vllm:
        dtype: Any = "bfloat16" if uses_cpu_bfloat16(recipe) else "auto"
        return TransformersBackend(model=model, batch_size=batch_size, dtype=dtype)
    engine = {"tensor_parallel_size": recipe.hardware.tensor_parallel}
    return VllmBackend(
        model=model,
        batch_size=batch_size,
        prompt_tokens=recipe.grpo.prompt_tokens,
        batch_tokens=SAFE_BATCH_TOKENS,
        engine=engine | CPU_ENGINE if recipe.hardware.rehearsal else engine,
    )


def _generate(
    name: str,
    backend: Backend,
    recipe: Recipe,
    examples: Sequence[Example],
    run: RunFolder,
    stage: Stage,
) -> None:
    job = (run.generations[name], examples, backend, recipe.template(), recipe.sampling())
    title = f"Generating {name}.jsonl"
    is_vllm = isinstance(backend, VllmBackend)
    if isinstance(backend, BaselineBackend) or not (is_vllm or _has_gpu(recipe)):
        with stage(title, len(examples)) as advance:
            generate_file(*job, advance)
        return
    # An engine keeps its share of the GPU until its process ends.
    generate = generate_on_a_cpu if recipe.hardware.rehearsal else generate_file
    with stage(title, None):
        call_in_process(backend.name, generate, *job)


def _compare(recipe: Recipe, run: RunFolder) -> dict[str, Any]:
    comparison = compare_runs(run.generations, recipe.scorer().for_evaluation())
    results = comparison.results() | {"grpo_gain": comparison.difference("after", "before")}
    write_report(comparison, run.report)
    write_json(run.results, results)
    return results
