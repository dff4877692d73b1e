"""A whole run, from data to report. Each stage leaves a file, and is skipped once that is there."""

import importlib.util
import multiprocessing
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from ...core.extras import require
from ...core.scorer import Scorer
from ...errors import ConfigError, InputError
from ...files.writing import write_json
from ..data.dataset import MANIFEST, Example, read_split, sample
from ..data.prepare import PrepareOptions, prepare
from ..data.releases import Release, download_release
from ..evaluation.comparison import compare_runs
from ..evaluation.report import write_report
from ..generation.backend import Backend
from ..generation.backends.baseline import BaselineBackend
from ..generation.backends.transformers import TransformersBackend
from ..generation.backends.vllm import VllmBackend
from ..generation.run import generate_file
from ..stages import Stage, unreported
from . import verl_grpo
from .processes import run_process
from .recipe import Recipe
from .run_folder import RunFolder


def train(
    recipe: Recipe,
    run: RunFolder,
    data: Path | None = None,
    *,
    overwrite: bool = False,
    stage: Stage = unreported,
    download: Callable[[Release], Path] = download_release,
) -> dict[str, Any]:
    """Run or resume `recipe`, and return the comparison. Without `data`, it prepares its own."""
    _check_machine(recipe)
    scorer = recipe.scorer()
    with run.claimed(overwrite):
        if data is None and not (run.data / MANIFEST).exists():
            with stage("Preparing the dataset", None):
                prepare(run.data, PrepareOptions(), recipe.template(), download, scorer=scorer)
        data = (data or run.data).resolve()
        examples = _training_examples(recipe, data)
        held_out = read_split(data, recipe.evaluation.split, scorer)
        held_out = sample(held_out, recipe.evaluation.targets or len(held_out), seed=0)
        with run.recorded(recipe, data, overwrite):
            if recipe.warm_start and not recipe.model and not run.start.exists():
                from .warm_start.fitting import warm_start

                warm_start(recipe, recipe.warm_start, examples, run, stage)
            baseline = BaselineBackend(data=str(data)).reading_with(scorer)
            _generate("baseline", baseline, recipe, held_out, run, stage)
            _generate(
                "before", _engine(recipe, run.base_model(recipe)), recipe, held_out, run, stage
            )
            if not run.model.exists():
                _reinforce(recipe, examples, data, run, stage)
            _generate("after", _engine(recipe, str(run.model)), recipe, held_out, run, stage)
            with stage("Comparing", None):
                return _compare(recipe, run)


def _check_machine(recipe: Recipe) -> None:
    """Stop before anything is written or downloaded, if the run could not finish here."""
    hardware = recipe.hardware
    gpus = require("torch", recipe.trainer).cuda.device_count()
    if not gpus and (hardware.vllm or hardware.gpus > 1):
        raise ConfigError(
            "this recipe needs a GPU, and none was found. --dry-run shows what it would run; "
            "the recipes cpu-tiny and cpu-best need no GPU"
        )
    if 0 < gpus < hardware.gpus:
        raise ConfigError(f"hardware.gpus is {hardware.gpus}, and this machine has {gpus}")
    for package in (recipe.trainer, *["vllm"] * hardware.vllm):
        if importlib.util.find_spec(package) is None:
            require(package, package)
    if recipe.trainer == "trl":
        require("peft", "trl")
        from .trl_grpo import check_options

        check_options(recipe)


def _training_examples(recipe: Recipe, data: Path) -> list[Example]:
    scorer = recipe.scorer()
    examples = read_split(data, "train", scorer)
    if len(examples) < recipe.grpo.batch_size:
        raise ConfigError(
            f"grpo.batch_size is {recipe.grpo.batch_size}, and {data} has only "
            f"{len(examples)} training targets"
        )
    for example in examples:
        try:
            scorer.check(example.references, example.target)
        except InputError as error:
            raise InputError(f"{data}, training target {example.target}: {error}") from error
    return examples


def _reinforce(
    recipe: Recipe, examples: Sequence[Example], data: Path, run: RunFolder, stage: Stage
) -> None:
    if recipe.trainer == "verl":
        verl_grpo.write_inputs(
            recipe, examples, read_split(data, "validation", recipe.scorer()), run
        )
        with stage("GRPO", None):
            verl_grpo.run_grpo(recipe, run)
    elif _has_gpu():
        with stage("GRPO", None):
            run_process("TRL", trl_command(recipe, run))
    else:
        from .trl_grpo import run_grpo

        with stage("GRPO", recipe.grpo.rollouts(len(examples))) as advance:
            run_grpo(recipe, examples, run, advance)


def trl_command(recipe: Recipe, run: RunFolder) -> list[str]:
    """One worker for each GPU."""
    launcher = ["torch.distributed.run", "--standalone", f"--nproc-per-node={recipe.hardware.gpus}"]
    return [sys.executable, "-m", *launcher, "-m", f"{__package__}.trl_grpo", str(run.path)]


def _has_gpu() -> bool:
    return bool(require("torch", "trl").cuda.device_count())


def _engine(recipe: Recipe, model: str) -> Backend:
    batch_size = recipe.evaluation.batch_size
    if not recipe.hardware.vllm:
        return TransformersBackend(model=model, batch_size=batch_size)
    return VllmBackend(
        model=model,
        batch_size=batch_size,
        prompt_tokens=recipe.grpo.prompt_tokens,
        engine={"tensor_parallel_size": recipe.hardware.tensor_parallel},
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
    if isinstance(backend, BaselineBackend) or not _has_gpu():
        with stage(title, len(examples)) as advance:
            generate_file(*job, advance)
        return
    # An engine keeps its share of the GPU until its process ends.
    spawn = multiprocessing.get_context("spawn")
    with stage(title, None), ProcessPoolExecutor(1, mp_context=spawn) as pool:
        pool.submit(generate_file, *job).result()


def _compare(recipe: Recipe, run: RunFolder) -> dict[str, Any]:
    comparison = compare_runs(run.generations, Scorer("lenient", k=recipe.k))
    results = comparison.results() | {"grpo_gain": comparison.difference("after", "before")}
    write_report(comparison, run.report)
    write_json(run.results, results)
    return results
