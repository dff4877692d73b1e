"""What a model's tokenizer and chat template mean for its reward."""

import functools
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import Any

from ..core.extras import require
from ..core.scorer import Scorer
from ..errors import ConfigError
from ..files.text import excerpt
from ..parsers.answers.reasoning import MARKERS, open_marker

__all__ = ["scorer_for"]

# A tokenizer or a processor; or a model, its name on the hub, or its folder.
TokenizerSource = Any
TemplateOptions = Mapping[str, Any] | None

HIDDEN_MARKER = (
    "verl drops this model's reasoning marker {}, which is a special token. A draft can't then be "
    "told from an answer, so a code block is paid only at the very end of a reply"
)

_QUESTION = ({"role": "user", "content": "How is BaTiO3 made?"},)


def scorer_for(
    scorer: Scorer, tokenizer: TokenizerSource, chat_template_kwargs: TemplateOptions = None
) -> Scorer:
    """The scorer to use for a model, given as its tokenizer, its name or its folder.

    It has `require_reasoning_end` if the chat template opens the reasoning itself. That may depend
    on the `chat_template_kwargs` that the trainer uses, such as `enable_thinking`.
    """
    return scorer_after(scorer, ChatFormat(tokenizer, chat_template_kwargs).render())


def scorer_after(scorer: Scorer, prompt: str) -> Scorer:
    """The scorer for replies to a prompt, as the model saw it."""
    config = scorer.config
    if config.require_reasoning_end or not open_marker(prompt, config.reasoning_markers):
        return scorer
    return _requiring_end(scorer)


@functools.lru_cache(maxsize=16)
def _requiring_end(scorer: Scorer) -> Scorer:
    return scorer.with_options(require_reasoning_end=True)


class ChatFormat:
    """How one model's prompts are written and its replies decoded."""

    def __init__(self, tokenizer: TokenizerSource, options: TemplateOptions = None) -> None:
        if not isinstance(options, Mapping | None):
            raise ConfigError(f"chat_template_kwargs is a mapping, not {excerpt(options)}")
        self._options = dict(options or {})
        self._template_owner = _load(tokenizer)
        # A processor holds its template itself, and its tokenizer inside.
        self._tokenizer = getattr(self._template_owner, "tokenizer", self._template_owner)

    @classmethod
    def if_given(cls, tokenizer: TokenizerSource, options: TemplateOptions) -> "ChatFormat | None":
        if tokenizer is None and options:
            raise ConfigError("chat_template_kwargs needs the tokenizer, or the model's name")
        return None if tokenizer is None else cls(tokenizer, options)

    def render(self, messages: Sequence[Mapping[str, Any]] = _QUESTION) -> str:
        """The text after which the model writes. A base model has no template, and so none."""
        if not (self._template or self._options.get("chat_template")):
            return ""
        arguments = {"add_generation_prompt": True, **self._options, "tokenize": False}
        try:
            return str(self._template_owner.apply_chat_template(list(messages), **arguments))
        except Exception as error:
            raise ConfigError(f"the model's chat template failed: {error!r}") from error

    def decode(self, ids: Sequence[int]) -> str:
        """A reply with its special tokens, among which are some families' reasoning markers."""
        end, pad = self._tokenizer.eos_token_id, self._tokenizer.pad_token_id
        kept = list(ids)
        while kept and kept[-1] in (end, pad):
            kept.pop()
        return str(self._tokenizer.decode(kept, skip_special_tokens=False))

    @functools.cached_property
    def hidden_marker(self) -> str | None:
        """An opening marker of which decoding without special tokens leaves no trace."""
        for opening, _ in MARKERS:
            if opening in str(self._template):
                ids = self._tokenizer.encode(opening, add_special_tokens=False)
                if not self._tokenizer.decode(ids, skip_special_tokens=True).strip():
                    return opening
        return None

    @property
    def _template(self) -> object:
        return getattr(self._template_owner, "chat_template", None)


def _load(source: TokenizerSource) -> Any:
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
