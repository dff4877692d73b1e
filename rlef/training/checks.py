"""What a run refuses, or warns of, before it uses a GPU. Each message names its fix.

A model is judged by its config and its tokenizer, so no weights are downloaded.
"""

import importlib
import importlib.metadata
import importlib.util
import math
import sys
from collections.abc import Iterator
from typing import Any

from packaging.requirements import Requirement

from ...adapters.templates import ChatFormat
from ...errors import ConfigError
from ...extras import require
from ...notices import logger
from . import verl_grpo
from .data import Splits
from .hardware import card_bytes, has_gpu, has_version
from .memory import GIB, MemoryNeed, ModelSize, memory_need, room_for_logits
from .recipe import TrainingRecipe
from .rehearsal.settings import KNOWN_VLLM, can_rehearse_vllm

_TRAINER_VERSIONS = {"trl": ">=1.20,<1.22", "verl": "==0.9.1"}
_LAST_PYTHON_FOR_VERL = (3, 12)
_VERL_ALSO_IMPORTS = ("ray", "transfer_queue")


def warn_of_idle_settings(recipe: TrainingRecipe, rehearse: bool) -> None:
    if recipe.model and recipe.warm_start and not rehearse:
        logger.warning(
            "Warning: the warm_start settings are not used. They build a model from scratch, "
            "and this run starts from %s.",
            recipe.model,
        )
    if rehearse and recipe.hardware.vllm and not can_rehearse_vllm():
        logger.warning(
            "Warning: vLLM is not rehearsed, and transformers stands in. That needs vllm%s, which "
            "comes with the 'verl' extra, and which a real run on verl needs too.",
            KNOWN_VLLM,
        )
    scorer = recipe.scorer()
    # SFT data shows the format that the reward reads, whatever the prompt says.
    is_asked = recipe.template().asked.answer_format == "conditions"
    if scorer.needs_conditions and not (recipe.has_sft or is_asked):
        logger.warning(
            "Warning: the reward scores conditions, and the prompt doesn't ask for them in the "
            "format that is read. Add --set prompt=conditions."
        )
    key = "scale_rewards" if recipe.trainer == "trl" else "algorithm.norm_adv_by_std_in_grpo"
    scaling = recipe.option(key, True)
    if scorer.config.tie_breakers and scaling not in (True, "group"):
        logger.warning(
            "Warning: with %s=%s, the reward's tie-breakers have almost no effect: they are tiny, "
            "and count only once divided by their own group's spread. Leave that option out, or "
            "give them real weights under `terms`.",
            key,
            scaling,
        )


def check_machine(recipe: TrainingRecipe) -> None:
    """Whether the recipe can run here, known before anything is written or downloaded."""
    _check_gpus(recipe)
    _check_libraries(recipe)
    if recipe.grpo.steps == 0:
        return
    problems = [*_version_problems(recipe)]
    if recipe.trainer == "verl":
        problems += [*_strategy_problems(recipe), *_attention_problems(recipe)]
        problems += _ray_problems(recipe)
    if problems:
        raise ConfigError("\n".join(problems))
    if recipe.trainer == "trl":
        from .trl_grpo import check_options

        check_options(recipe)


def check_card(recipe: TrainingRecipe) -> int | None:
    """Warn of a model that may not fit. On a GPU, return how many completions' logits fit too."""
    if not (recipe.model and has_gpu(recipe) and (card := card_bytes())):
        return None
    size = read_size(recipe.model)
    check_memory(recipe, size, card)
    return room_for_logits(recipe, size, card)


def check_memory(recipe: TrainingRecipe, size: ModelSize, card: int) -> None:
    """Only warn, because the need is an estimate that was never measured."""
    need = memory_need(recipe, size)
    has = f"A GPU here has {card / GIB:.0f} GiB, and by estimate"
    if problems := _weight_problem(recipe, need, card):
        logger.warning("Warning: %s %s", has, problems)
    elif need.update > card:
        fix = (
            "grpo.micro_batch_size" if recipe.grpo.micro_batch_size > 1 else "grpo.response_tokens"
        )
        logger.warning(
            "Warning: %s an update needs %.0f GiB if replies reach their full length. Lower %s.",
            has,
            need.update / GIB,
            fix,
        )


def check_prompts(recipe: TrainingRecipe, model: str, splits: Splits) -> None:
    """verl would cut the start off a long prompt, and vLLM the end off its reply."""
    tokenizer = _load("AutoTokenizer", recipe.tokenizer_of(model))
    chat, prompt = ChatFormat(tokenizer, recipe.template_options()), recipe.template()
    if not chat.render():
        raise ConfigError(f"{model} has no chat template. Name its instruction-tuned version")
    examples = [example for split in splits for example in split]
    texts = [chat.render(prompt.messages(example.target)) for example in examples]
    limit = recipe.grpo.prompt_tokens
    lengths = list(map(len, tokenizer(texts, add_special_tokens=False)["input_ids"]))
    longest = max(lengths)
    if longest <= limit:
        return
    problem = (
        f"{sum(length > limit for length in lengths):,} prompts are longer than "
        f"grpo.prompt_tokens, {limit}; that for {examples[lengths.index(longest)].target} has "
        f"{longest} tokens. Shorten the prompt, or --set grpo.prompt_tokens={longest}"
    )
    if recipe.trainer == "verl":
        raise ConfigError(problem)
    if recipe.hardware.vllm:
        logger.warning("Warning: %s. Until then their replies have less room.", problem)


def check_real_run(recipe: TrainingRecipe, splits: Splits) -> None:
    """Check the prompts with the real model's tokenizer, and say what card it should need."""
    if not recipe.model:
        return
    try:
        size = read_size(recipe.model)
    except ConfigError as error:
        logger.warning("Warning: the real run's prompts and memory are not checked: %s", error)
        return
    check_prompts(recipe, recipe.model, splits)
    card = memory_need(recipe, size).smallest_card(recipe.hardware.gpu_memory_share)
    logger.warning("By estimate, the real run needs %d GiB on each GPU.", math.ceil(card / GIB))


def _check_gpus(recipe: TrainingRecipe) -> None:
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
            "--dry-run shows what it would run, and the recipe cpu-tiny needs no GPU"
        )
    if 0 < gpus < hardware.gpus:
        raise ConfigError(
            f"hardware.gpus is {hardware.gpus}, and this machine has {gpus}. Pass --gpus {gpus}"
        )


def _check_libraries(recipe: TrainingRecipe) -> None:
    trainer: str = recipe.trainer
    for_grpo = (trainer, *_VERL_ALSO_IMPORTS * (trainer == "verl")) * (recipe.grpo.steps != 0)
    extras = dict.fromkeys((*for_grpo, "peft"), trainer)
    if recipe.hardware.vllm:
        extras["vllm"] = "verl" if trainer == "verl" else "vllm"
    for package, extra in extras.items():
        if importlib.util.find_spec(package) is None:
            require(package, extra)


def _version_problems(recipe: TrainingRecipe) -> Iterator[str]:
    """The trainer's version must be ours, and its libraries' what its own metadata asks for."""
    trainer: str = recipe.trainer
    wanted = [("synreason", trainer, _TRAINER_VERSIONS[trainer])]
    rollout = recipe.option("actor_rollout_ref.rollout.name", "vllm")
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


def _strategy_problems(recipe: TrainingRecipe) -> Iterator[str]:
    strategy = recipe.option(verl_grpo.STRATEGY, "fsdp2")
    if recipe.hardware.rehearsal and strategy != "fsdp2":
        yield (
            f"the strategy {strategy} can't be rehearsed, since only fsdp2 runs on a CPU. Take "
            f"{verl_grpo.STRATEGY} out of trainer_options, for the real run too"
        )


def _attention_problems(recipe: TrainingRecipe) -> Iterator[str]:
    if recipe.hardware.rehearsal:
        return
    kernel = verl_grpo.attention_kernel(recipe)
    if kernel == "flash_attention_2":
        try:
            importlib.import_module("flash_attn")
        except ImportError as error:
            yield (
                f"flash-attn can't be imported: {error}. Install a build for this torch, or "
                f"--set trainer_options.{verl_grpo.ATTENTION}=sdpa"
            )
    elif "flash" not in kernel and verl_grpo.packs_sequences(recipe):
        yield (
            f"verl removes padding safely only with flash-attn, and the kernel is {kernel}. "
            f"Install flash-attn, or take {verl_grpo.PACKING} out of trainer_options"
        )


def _ray_problems(recipe: TrainingRecipe) -> Iterator[str]:
    cpus = verl_grpo.ray_cpus_needed(recipe)
    address = verl_grpo.ray_cluster(recipe)
    if address is None:
        given = recipe.option(verl_grpo.RAY_CPUS, cpus)
        if given is not None and int(given) < cpus:
            yield (
                f"verl would wait for ever: Ray has {given} CPUs, and it reserves {cpus}. Take "
                f"{verl_grpo.RAY_CPUS} out of trainer_options; the count may exceed the cores"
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


def _weight_problem(recipe: TrainingRecipe, need: MemoryNeed, card: int) -> str | None:
    share, weights, engine = recipe.hardware.gpu_memory_share, need.trainer_weights, need.engine
    sizes = f"the trainer's weights need {weights / GIB:.0f} GiB and the engine {engine / GIB:.0f}"
    if weights + engine > card:
        spread = ", or spread it with --gpus and hardware.tensor_parallel"
        return (
            f"{sizes}. Take a smaller model or a larger GPU{spread * (recipe.trainer == 'verl')}."
        )
    if recipe.hardware.vllm and not engine <= share * card <= card - weights:
        between = (engine + card - weights) / 2 / card
        return f"{sizes}. To give each room, --set hardware.gpu_memory_share={between:.2f}"
    return None


def read_size(model: str) -> ModelSize:
    return ModelSize.of(_load("AutoConfig", model))


def _load(kind: str, model: str) -> Any:
    try:
        return getattr(require("transformers", "transformers"), kind).from_pretrained(model)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise ConfigError(f"could not load {model}: {reason}") from error
