"""What a reply gives away about a chat template that the reward has wrong."""

from ..core.config import Config
from ..parsers.answers.reasoning import MARKERS, ends_in_code, split_reasoning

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
    "its very end is paid. With TRL, give the adapter the model's tokenizer"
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
