"""What a model's chat template means for its reward."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import Any

from ..core.extras import require
from ..core.scorer import Scorer
from ..errors import ConfigError
from ..files.text import excerpt
from ..parsers.answers.reasoning import open_marker

_QUESTION = ({"role": "user", "content": "How is BaTiO3 made?"},)


def scorer_for(
    scorer: Scorer, tokenizer: Any, chat_template_kwargs: Mapping[str, Any] | None = None
) -> Scorer:
    """The scorer to use for a model, given as its tokenizer, its name or its folder.

    It has `require_reasoning_end` if the chat template opens the reasoning itself. That may depend
    on the `chat_template_kwargs` that the trainer uses, such as `enable_thinking`.
    """
    prompt = render(load_tokenizer(tokenizer), _QUESTION, chat_template_kwargs)
    return requiring_end(scorer) if open_marker(prompt) else scorer


def requiring_end(scorer: Scorer) -> Scorer:
    restore, (config, *rest) = scorer.__reduce__()
    changed: Scorer = restore(config | {"require_reasoning_end": True}, *rest)
    return changed


def load_tokenizer(source: Any) -> Any:
    """A tokenizer or a processor as it is; otherwise that of a model, its name or its folder."""
    if hasattr(source, "apply_chat_template"):
        return source
    name = getattr(source, "name_or_path", source)
    if not (name and isinstance(name, str | PathLike)):
        raise ConfigError(f"tokenizer: give a tokenizer or a model's name, not {excerpt(source)}")
    transformers = require("transformers", "transformers")
    try:
        return transformers.AutoTokenizer.from_pretrained(fspath(name))
    except (OSError, ValueError) as error:
        raise ConfigError(f"the tokenizer of {fspath(name)!r} can't be loaded: {error}") from None


def render(
    tokenizer: Any, messages: Sequence[Mapping[str, Any]], options: Mapping[str, Any] | None
) -> str:
    """The text after which the model writes. A base model has no template, and so none."""
    if not tokenizer.chat_template:
        return ""
    arguments = {"add_generation_prompt": True, **(options or {}), "tokenize": False}
    try:
        return str(tokenizer.apply_chat_template(list(messages), **arguments))
    except Exception as error:
        raise ConfigError(f"the model's chat template failed: {error!r}") from error
