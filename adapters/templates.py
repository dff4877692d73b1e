"""What a model's tokenizer and chat template mean for its reward."""

import functools
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from os import PathLike, fspath
from typing import Any, NamedTuple

from ..errors import ConfigError
from ..extras import require
from ..files.text import excerpt
from ..parsers.answers.reasoning import MARKERS, ends_in_code, open_marker, split_reasoning
from ..scoring.config import Config
from ..scoring.scorer import Scorer
from .turns import ANY_HEADER, last_turn

__all__ = ["scorer_for"]

# A tokenizer or a processor; or a model, its name on the hub, or its folder.
TokenizerSource = Any
TemplateOptions = Mapping[str, Any] | None

HIDDEN_MARKER = (
    "verl drops this model's reasoning marker {}, which is a special token. A draft can't then be "
    "told from an answer, so a code block counts only at the very end of a reply"
)

_QUESTION = ({"role": "user", "content": "How is BaTiO3 made?"},)


def scorer_for(
    scorer: Scorer, tokenizer: TokenizerSource, chat_template_kwargs: TemplateOptions = None
) -> Scorer:
    """The scorer to use for a model, given as its tokenizer, its name or its folder.

    Its `require_reasoning_end` says whether the chat template opens the reasoning itself. That may
    depend on the `chat_template_kwargs` that the trainer uses, such as `enable_thinking`.
    """
    return ChatFormat(tokenizer, chat_template_kwargs).scorer_for_text(scorer)


def scorer_after(scorer: Scorer, prompt: object) -> Scorer:
    """The scorer for replies to a prompt. Only text shows what the model saw."""
    config = scorer.config
    if config.require_reasoning_end or not (isinstance(prompt, str) and prompt):
        return scorer
    return _knowing(scorer, bool(open_marker(prompt, config.reasoning_markers)))


@functools.lru_cache(maxsize=32)
def _knowing(scorer: Scorer, opens_reasoning: bool) -> Scorer:
    return scorer.with_options(require_reasoning_end=opens_reasoning)


class DecodedRollout(NamedTuple):
    """All up to the model's last token, and its last turn with where that starts in the text."""

    ids: Sequence[int]
    text: str
    start: int
    reply: str


class ChatFormat:
    """How one model's prompts are written and its replies decoded."""

    def __init__(self, tokenizer: TokenizerSource, options: TemplateOptions = None) -> None:
        if not isinstance(options, Mapping | None):
            raise ConfigError(f"chat_template_kwargs is a mapping, not {excerpt(options)}")
        self._options = dict(options or {})
        self._template_owner = _load(tokenizer)
        # A processor holds its template itself, and its tokenizer inside.
        self.tokenizer = getattr(self._template_owner, "tokenizer", self._template_owner)

    @classmethod
    def if_given(cls, tokenizer: TokenizerSource, options: TemplateOptions) -> "ChatFormat | None":
        if tokenizer is None and options:
            raise ConfigError("chat_template_kwargs needs the tokenizer, or the model's name")
        return None if tokenizer is None else cls(tokenizer, options)

    def render(self, messages: Sequence[Mapping[str, Any]] = _QUESTION, **options: Any) -> str:
        """The text after which the model writes. A base model has no template, and so none."""
        if not (self._template or self._options.get("chat_template")):
            return ""
        arguments = {"add_generation_prompt": True, **self._options, **options, "tokenize": False}
        try:
            return str(self._template_owner.apply_chat_template(list(messages), **arguments))
        except Exception as error:
            raise ConfigError(f"the model's chat template failed: {error!r}") from error

    def scorer_for_text(self, scorer: Scorer) -> Scorer:
        """For replies that come as text. If they may have lost a marker, a draft stays possible."""
        informed = scorer_after(scorer, self.render())
        return (
            informed if informed.config.require_reasoning_end or not self.hidden_marker else scorer
        )

    def decode(self, ids: Sequence[int]) -> str:
        """A rollout with its special tokens, among which are some families' reasoning markers."""
        return decode(self.tokenizer, ids, special_tokens=True)

    def read(self, ids: Sequence[int], mask: Sequence[int] | None = None) -> DecodedRollout:
        """`mask` is 1 for the model's tokens, and 0 for those of a tool or an environment."""
        own = [index for index, is_own in enumerate(mask or ()) if is_own]
        ids = ids[: own[-1] + 1] if own else ids
        text, end = self.decode(ids), self.tokenizer.eos_token
        start = len(text) - len(last_turn(text, self._header, end))
        if resumed := [now for before, now in pairwise([-1, *own]) if now > before + 1]:
            after_feedback = len(self.decode(ids[: resumed[-1]]))
            # Feedback may come in the middle of the reasoning, which then goes on.
            if (
                start < after_feedback
                and split_reasoning(text[start:after_feedback])[1] is not None
            ):
                start = after_feedback
        return DecodedRollout(
            ids, text, start, text[start:].partition(end)[0] if end else text[start:]
        )

    @functools.cached_property
    def _header(self) -> re.Pattern[str]:
        """What the template writes before the assistant's turn, less any reasoning it opens."""
        written = self.render().removeprefix(self.render(add_generation_prompt=False))
        for opening, closing in MARKERS:
            written = written.partition(opening)[0].partition(closing)[0]
        own = written.strip().removesuffix(open_marker(written)).strip()
        return re.compile(f"{re.escape(own)}|{ANY_HEADER.pattern}") if own else ANY_HEADER

    @functools.cached_property
    def hidden_marker(self) -> str | None:
        """An opening marker of which decoding without special tokens leaves no trace."""
        unlisted = filter(open_marker, self.tokenizer.get_added_vocab())
        for opening in (*(opening for opening, _ in MARKERS), *unlisted):
            if opening in str(self._template):
                ids = self.tokenizer.encode(opening, add_special_tokens=False)
                if not self.tokenizer.decode(ids, skip_special_tokens=True).strip():
                    return opening
        return None

    @property
    def _template(self) -> object:
        return getattr(self._template_owner, "chat_template", None)


def decode(tokenizer: Any, ids: Sequence[int], *, special_tokens: bool) -> str:
    options = {"skip_special_tokens": not special_tokens, "clean_up_tokenization_spaces": False}
    return str(tokenizer.decode(list(ids), **options))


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


_CURE = "Give the adapter the model's tokenizer, and the trainer's chat_template_kwargs"
_OPENED_BY_TEMPLATE = (
    "a reply ends its reasoning with {} but never opens it. The chat template probably does, and "
    "then reasoning that is cut off right after a draft passes for an answer. "
    f"{_CURE}, or set require_reasoning_end = true"
)
_NEVER_OPENED = (
    "a reply ends in a code block but never ends its reasoning, and so gets 0. If thinking is "
    "turned off, give the adapter the trainer's chat_template_kwargs"
)
_MARKERS_DROPPED = (
    "a reply's reasoning has lost its markers, which are special tokens, so only a code block at "
    "its very end counts. With TRL, give the adapter the model's tokenizer"
)
# A channel of gpt-oss or Muse, and Inkling's text, may answer without any reasoning.
_TAGS = [(opening, closing) for opening, closing in MARKERS if "think" in closing.lower()]


def sign_in(reply: str, config: Config, *, knows_template: bool) -> str | None:
    """A warning, if the reply shows that the reasoning isn't read as it should be."""
    if reply.startswith("thought\n"):
        return _MARKERS_DROPPED
    markers = (*_TAGS, *config.reasoning_markers)
    if not config.require_reasoning_end:
        unopened = (end for opening, end in markers if end in reply and opening not in reply)
        return next(map(_OPENED_BY_TEMPLATE.format, unopened), None)
    is_unmarked = (
        knows_template and ends_in_code(reply) and not split_reasoning(reply, False, markers)[0]
    )
    return _NEVER_OPENED if is_unmarked else None
