"""Whether a recipe can run on this machine, known before anything is written or downloaded."""

import importlib
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterator

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from ...errors import ConfigError
from ...extras import require
from ...notices import logger
from . import verl_settings
from .recipe import Recipe

_TRAINER_VERSIONS = {"trl": ">=1.20,<1.22", "verl": "==0.9.1"}
_LAST_PYTHON_FOR_VERL = (3, 12)
_VERL_ALSO_IMPORTS = ("ray", "transfer_queue")


def check_machine(recipe: Recipe) -> None:
    _check_gpus(recipe)
    _check_libraries(recipe)
    problems = [*_version_problems(recipe)]
    if recipe.trainer == "verl":
        problems += [*_attention_problems(recipe), *_ray_problems(recipe)]
    if problems:
        raise ConfigError("\n".join(problems))
    if recipe.trainer == "trl":
        from .trl_grpo import check_options

        check_options(recipe)


def uses_cpu_bfloat16(recipe: Recipe) -> bool:
    """Only where the processor has instructions for it: without them it is many times slower."""
    torch = require("torch", recipe.trainer)
    is_asked = recipe.hardware.cpu_bfloat16 and not torch.cuda.device_count()
    return bool(is_asked and torch.cpu._is_avx512_bf16_supported())


def has_version(package: str, versions: str) -> bool:
    try:
        return SpecifierSet(versions).contains(importlib.metadata.version(package), True)
    except importlib.metadata.PackageNotFoundError:
        return False


def _check_gpus(recipe: Recipe) -> None:
    hardware = recipe.hardware
    if recipe.trainer == "verl" and sys.version_info[:2] > _LAST_PYTHON_FOR_VERL:
        raise ConfigError(
            "verl needs Python 3.11 or 3.12. Make an environment with one, or use paper-trl"
        )
    gpus = require("torch", recipe.trainer).cuda.device_count()
    if hardware.rehearsal:
        return
    if not gpus and (hardware.vllm or hardware.gpus > 1):
        raise ConfigError(
            "this recipe needs a GPU, and none was found. --rehearse tries it on a tiny model, "
            "--dry-run shows what it would run, and the recipes cpu-tiny and cpu-best need no GPU"
        )
    if 0 < gpus < hardware.gpus:
        raise ConfigError(
            f"hardware.gpus is {hardware.gpus}, and this machine has {gpus}. Pass --gpus {gpus}"
        )


def _check_libraries(recipe: Recipe) -> None:
    trainer: str = recipe.trainer
    extras = dict.fromkeys((trainer, "peft", *_VERL_ALSO_IMPORTS * (trainer == "verl")), trainer)
    if recipe.hardware.vllm:
        extras["vllm"] = "verl" if trainer == "verl" else "vllm"
    for package, extra in extras.items():
        if importlib.util.find_spec(package) is None:
            require(package, extra)


def _version_problems(recipe: Recipe) -> Iterator[str]:
    """The trainer's version must be ours, and its libraries' what its own metadata asks for."""
    trainer: str = recipe.trainer
    wanted = [("synreason", trainer, _TRAINER_VERSIONS[trainer])]
    rollout = verl_settings.option(recipe, "actor_rollout_ref.rollout.name", "vllm")
    for needed in map(Requirement, importlib.metadata.requires(trainer) or ()):
        is_engine = needed.name == "vllm" == rollout and recipe.hardware.vllm
        if is_engine or (needed.name in ("peft", "transformers") and not needed.marker):
            wanted.append((trainer, needed.name, str(needed.specifier)))
    for user, package, versions in wanted:
        if not has_version(package, versions):
            found = importlib.metadata.version(package)
            problem = f"{user} needs {package}{versions}, and {found} is installed"
            fix = f"In a clone of synreason, run pip install '.[{trainer}]' '{package}{versions}'"
            if package == "verl" and has_version("verl", ">0.9.1"):
                logger.warning("Warning: only verl 0.9.1 has been tried, not %s. %s", found, fix)
            else:
                yield f"{problem}. {fix}"


def _attention_problems(recipe: Recipe) -> Iterator[str]:
    if recipe.hardware.rehearsal:
        return
    kernel = verl_settings.attention_kernel(recipe)
    if kernel == "flash_attention_2":
        try:
            importlib.import_module("flash_attn")
        except ImportError as error:
            yield (
                f"flash-attn can't be imported: {error}. Install a build for this torch, or "
                f"--set trainer_options.{verl_settings.ATTENTION}=sdpa"
            )
    elif "flash" not in kernel and verl_settings.packs_sequences(recipe):
        yield (
            f"verl removes padding safely only with flash-attn, and the kernel is {kernel}. "
            f"Install flash-attn, or take {verl_settings.PACKING} out of trainer_options"
        )


def _ray_problems(recipe: Recipe) -> Iterator[str]:
    cpus = verl_settings.ray_cpus_needed(recipe)
    address = verl_settings.ray_cluster(recipe)
    if address is None:
        given = verl_settings.option(recipe, verl_settings.RAY_CPUS, cpus)
        if given is not None and int(given) < cpus:
            yield (
                f"verl would wait for ever: Ray has {given} CPUs, and it reserves {cpus}. Take "
                f"{verl_settings.RAY_CPUS} out of trainer_options; the count may exceed the cores"
            )
        return
    ray = require("ray", "verl")
    try:
        with ray.init(address, logging_level="ERROR"):
            resources = ray.cluster_resources()
    except ConnectionError:
        yield f"no Ray cluster answers at {address!r}. Start one with `ray start` on each node"
        return
    for name, needed in (("CPU", cpus), ("GPU", recipe.hardware.gpus * recipe.hardware.nodes)):
        if resources.get(name, 0) < needed:
            yield (
                f"verl would wait for ever: the Ray cluster has {resources.get(name, 0):.0f} "
                f"{name}s, and it reserves {needed}. Add nodes, or raise --num-{name.lower()}s "
                "in `ray start`"
            )
