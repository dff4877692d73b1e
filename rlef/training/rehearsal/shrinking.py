"""The same trainer, objective and reward, at a size that takes minutes."""

import math

from ....errors import ConfigError
from ....notices import logger
from ..machine_checks import has_version
from ..memory import GIB, memory_need
from ..model_checks import check_prompts, read_size
from ..recipe import Recipe, WarmStart
from ..splits import Splits
from .vllm_engine import KNOWN_VLLM

_TINY_MODEL = WarmStart(hidden_size=64, layers=2, steps=900, learning_rate=0.01)
_STEPS = 20
_PROMPTS = 64
_TARGETS = 64
# A model this small needs it, to learn anything in so few steps.
_LEARNING_RATE = 3e-3


def rehearsal_of(recipe: Recipe) -> Recipe:
    grpo, evaluation = recipe.grpo, recipe.evaluation
    steps = min(grpo.steps or _STEPS, _STEPS)
    prompts = min(grpo.batch_size, _PROMPTS)
    mini_batch = prompts // math.gcd(prompts, grpo.batch_size // grpo.mini_batch_size)
    every = max(1, steps // 4)
    settings = recipe.model_dump()
    settings |= {
        "model": None,
        "supervised": None,
        "warm_start": (recipe.warm_start or _TINY_MODEL).model_dump(),
        # The tiny model's tokenizer reads formulas alone.
        "prompt": {"user": "{target}"},
        "hardware": {"rehearsal": True, "vllm": recipe.hardware.vllm and _can_rehearse_vllm()},
    }
    settings["grpo"] |= {
        "steps": steps,
        "batch_size": prompts,
        "mini_batch_size": mini_batch,
        "micro_batch_size": mini_batch * grpo.group_size,
        "learning_rate": _LEARNING_RATE,
        "prompt_tokens": 32,
        "response_tokens": 32,
        "checkpoint_every": every,
    }
    settings["evaluation"] |= {
        "targets": min(evaluation.targets or _TARGETS, _TARGETS),
        "every": 0 if evaluation.every == 0 else every,
    }
    return Recipe.model_validate(settings)


def check_real_run(recipe: Recipe, splits: Splits) -> None:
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
    logger.warning("By arithmetic, the real run needs %d GiB on each GPU.", math.ceil(card / GIB))


def _can_rehearse_vllm() -> bool:
    if has_version("vllm", KNOWN_VLLM):
        return True
    logger.warning(
        "Warning: vLLM is not rehearsed, and transformers stands in. That needs vllm%s, which "
        "comes with the 'verl' extra, and which a real run on verl needs too.",
        KNOWN_VLLM,
    )
    return False
