"""Whether a recipe suits its model, known from the config and tokenizer without the weights."""

from typing import Any

from ...adapters.templates import ChatFormat
from ...errors import ConfigError
from ...extras import require
from ...notices import logger
from .memory import GIB, MemoryNeed, ModelSize, memory_need
from .recipe import Recipe
from .splits import Splits
from .verl_settings import option

# Options with which a trainer holds its weights in less memory than we reckon.
_SAVINGS = ("offload", "dtype", "quantiz", "load_in")


def warn_of_idle_settings(recipe: Recipe, rehearse: bool) -> None:
    if recipe.model and recipe.warm_start and not rehearse:
        logger.warning(
            "Warning: the warm_start settings are not used. They build a model from nothing, "
            "and this run starts from %s.",
            recipe.model,
        )
    is_taught = recipe.supervised or not recipe.model
    is_asked = "temperature" in str(recipe.template().messages("")).lower()
    if recipe.scorer().needs_conditions and not (is_taught or is_asked):
        logger.warning(
            "Warning: the reward pays for conditions, and the prompt asks for no temperature. "
            "Add --set prompt=conditions."
        )
    key = "scale_rewards" if recipe.trainer == "trl" else "algorithm.norm_adv_by_std_in_grpo"
    scaling = option(recipe, key, True)
    if recipe.scorer().config.tie_breakers and scaling not in (True, "group"):
        logger.warning(
            "Warning: with %s=%s, the reward's tie-breakers teach next to nothing: they are tiny, "
            "and count only once divided by their own group's spread. Leave that option out, or "
            "give them real weights under `terms`.",
            key,
            scaling,
        )


def template_options(recipe: Recipe) -> dict[str, Any]:
    """What the trainer passes to the chat template."""
    options: dict[str, Any] = {"enable_thinking": recipe.thinking}
    if recipe.trainer == "trl":
        return dict(recipe.trainer_options.get("chat_template_kwargs", options) or {})
    if template := option(recipe, "actor_rollout_ref.model.custom_chat_template"):
        options["chat_template"] = template
    return {**options, **option(recipe, "data.apply_chat_template_kwargs", {})}


def tokenizer_of(recipe: Recipe, model: str) -> str:
    return str(option(recipe, "actor_rollout_ref.model.tokenizer_path") or model)


def read_size(model: str) -> ModelSize:
    return ModelSize.of(_load("AutoConfig", model))


def check_prompts(recipe: Recipe, model: str, splits: Splits) -> None:
    """verl would cut the start off a long prompt, and vLLM the end off its reply."""
    tokenizer = _load("AutoTokenizer", tokenizer_of(recipe, model))
    chat, prompt = ChatFormat(tokenizer, template_options(recipe)), recipe.template()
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


def check_memory(recipe: Recipe, size: ModelSize, card: int) -> None:
    """Refuse weights that can't fit. The rest depends on the replies' lengths, and only warns."""
    need = memory_need(recipe, size)
    has = f"A card has {card / GIB:.0f} GiB, and by arithmetic"
    if problems := _weight_problem(recipe, need, card):
        if not any(word in str(recipe.trainer_options) for word in _SAVINGS):
            raise ConfigError(f"{has} {problems}")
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


def _weight_problem(recipe: Recipe, need: MemoryNeed, card: int) -> str | None:
    share, weights, engine = recipe.hardware.gpu_memory_share, need.trainer_weights, need.engine
    sizes = f"the trainer's weights need {weights / GIB:.0f} GiB and the engine {engine / GIB:.0f}"
    if weights + engine > card:
        spread = ", or spread it with --gpus and hardware.tensor_parallel"
        return (
            f"{sizes}. Take a smaller model or a larger card{spread * (recipe.trainer == 'verl')}."
        )
    if recipe.hardware.vllm and not engine <= share * card <= card - weights:
        between = (engine + card - weights) / 2 / card
        return f"{sizes}. To give each room, --set hardware.gpu_memory_share={between:.2f}"
    return None


def _load(kind: str, model: str) -> Any:
    try:
        return getattr(require("transformers", "transformers"), kind).from_pretrained(model)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise ConfigError(f"could not load {model}: {reason}") from error
