"""A whole run, from data to report. Each stage leaves a file, and is skipped once that is there."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import ConfigError
from ...files.pinned import PinnedFile, download_pinned
from ...files.writing import write_json
from ...notices import logger
from ..dataset.examples import MANIFEST, Example
from ..evaluation.evaluating import evaluate
from ..generation.backend import Backend
from ..generation.backends.baseline import BaselineBackend
from ..generation.backends.transformers import TransformersBackend
from ..generation.backends.vllm import SAFE_BATCH_TOKENS, VllmBackend
from ..generation.run import generate_file
from ..preparing.options import PrepareOptions
from ..preparing.prepare import prepare
from ..stages import Stage, unreported
from . import verl_grpo
from .checks import check_card, check_machine, check_prompts, check_real_run, warn_of_idle_settings
from .data import Splits, read_splits
from .hardware import call_in_process, has_gpu, run_process, uses_cpu_bfloat16
from .recipe import TrainingRecipe, load_recipe
from .rehearsal.settings import CPU_ENGINE, generate_on_a_cpu, rehearsal_of
from .run_folder import RunFolder
from .trl_settings import trl_command


def recipe_for(
    run: RunFolder,
    source: str | Path,
    overrides: Mapping[str, Any] | None = None,
    plugins: Sequence[str] = (),
    *,
    rehearse: bool = False,
) -> TrainingRecipe:
    """`load_recipe`, but as release 0.1.0 shipped it if that is what resumes the folder's run."""
    for as_released in (False, True) if run.record.exists() else ():
        with suppress(ConfigError):
            recipe = load_recipe(source, overrides, plugins, as_released=as_released)
            if run.was_begun_with(rehearsal_of(recipe) if rehearse else recipe):
                if as_released:
                    logger.warning("The run resumes with its recipe as release 0.1.0 shipped it.")
                return recipe
    return load_recipe(source, overrides, plugins)


def train(
    recipe: TrainingRecipe,
    run: RunFolder,
    data: Path | None = None,
    *,
    overwrite: bool = False,
    rehearse: bool = False,
    stage: Stage = unreported,
    download: Callable[[PinnedFile], Path] = download_pinned,
) -> dict[str, Any]:
    """Run or resume `recipe`, and return the comparison. Without `data`, it prepares its own.

    With `rehearse`, it is shrunk to a tiny model and a few steps, and runs on the CPU.
    """
    warn_of_idle_settings(recipe, rehearse)
    asked, recipe = recipe, rehearsal_of(recipe) if rehearse else recipe
    check_machine(recipe)
    room = check_card(recipe)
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
                from .sft import train_tiny_model

                train_tiny_model(recipe, recipe.warm_start, splits.train, run, stage)
            if recipe.supervised and not run.start.exists():
                _fine_tune(recipe, splits, run, stage)
            baseline = BaselineBackend(data=str(data)).reading_with(scorer)
            before = _engine(recipe, run.base_model(recipe))
            _generate("baseline", baseline, recipe, splits.reported, run, stage)
            _generate("before", before, recipe, splits.reported, run, stage)
            if recipe.grpo.steps != 0:
                if not run.model.exists():
                    _reinforce(recipe, splits, run, stage, room)
                after = _engine(recipe, str(run.model))
                _generate("after", after, recipe, splits.reported, run, stage)
            with stage("Comparing", None):
                return _compare(recipe, run)


def _fine_tune(recipe: TrainingRecipe, splits: Splits, run: RunFolder, stage: Stage) -> None:
    from .sft import fine_tune

    if has_gpu(recipe):
        with stage("SFT", None):
            call_in_process("SFT", fine_tune, recipe, splits.train, run)
    else:
        fine_tune(recipe, splits.train, run, stage)


def _reinforce(
    recipe: TrainingRecipe, splits: Splits, run: RunFolder, stage: Stage, room: int | None
) -> None:
    if recipe.trainer == "verl":
        verl_grpo.write_inputs(recipe, splits.train, splits.validation, run)
        with stage("GRPO", None):
            verl_grpo.run_grpo(recipe, run, room)
    elif has_gpu(recipe):
        with stage("GRPO", None):
            run_process("TRL", trl_command(recipe, run))
    else:
        from .trl_grpo import run_grpo

        with stage("GRPO", recipe.grpo.rollouts(len(splits.train))) as advance:
            run_grpo(recipe, splits.train, run, advance, splits.validation)


def _engine(recipe: TrainingRecipe, model: str) -> Backend:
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
        gpu_memory_utilization=recipe.hardware.gpu_memory_share,
        engine=engine | CPU_ENGINE if recipe.hardware.rehearsal else engine,
    )


def _generate(
    name: str,
    backend: Backend,
    recipe: TrainingRecipe,
    examples: Sequence[Example],
    run: RunFolder,
    stage: Stage,
) -> None:
    job = (run.generations[name], examples, backend, recipe.template(), recipe.sampling())
    title = f"Generating {name}.jsonl"
    if not (backend.needs_own_process or (backend.needs_model and has_gpu(recipe))):
        with stage(title, len(examples)) as advance:
            generate_file(*job, advance)
        return
    # An engine keeps its share of the GPU until its process ends.
    generate = generate_on_a_cpu if recipe.hardware.rehearsal else generate_file
    with stage(title, None):
        call_in_process(backend.name, generate, *job)


def _compare(recipe: TrainingRecipe, run: RunFolder) -> dict[str, Any]:
    written = {name: path for name, path in run.generations.items() if path.exists()}
    evaluation = evaluate(written, recipe.scorer().for_evaluation())
    gain = evaluation.difference_results("after", "before") if "after" in written else None
    results = evaluation.results() | {"grpo_gain": gain}
    evaluation.write_report(run.report)
    write_json(run.results, results)
    return results
