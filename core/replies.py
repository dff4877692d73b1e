"""The model's own words, out of the chat messages in which trainers and logs hold them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .errors import InputError
from .files.text import excerpt
from .parsers.reasoning import CLOSING_TAG, OPENING_TAG

_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")


class Reply(NamedTuple):
    text: str
    truncated: bool = False


def read_reply(completion: object) -> Reply:
    """Read text, one chat message, or a conversation, of which the last assistant turn counts."""
    if completion is None or isinstance(completion, str):
        return Reply(completion or "")
    for message in reversed(_items(completion)):
        if not isinstance(message, Mapping) or not ("role" in message or "content" in message):
            raise InputError(f"a completion is text or chat messages, not {excerpt(message)}")
        if message.get("role", "assistant") == "assistant":
            return _read_message(message)
    return Reply("")


def _read_message(message: Mapping[str, Any]) -> Reply:
    thoughts = [message[key] for key in _REASONING_KEYS if isinstance(message.get(key), str)][:1]
    texts: list[str] = []
    for part in _items(message.get("content")):
        kind = part.get("type") if isinstance(part, Mapping) else None
        is_thought = kind in _REASONING_KEYS
        if isinstance(part, Mapping):
            part = (part.get(kind) if is_thought else None) or part.get("text")
        if not isinstance(part, str | None):
            raise InputError(f"a message's content is text or parts of text, not {excerpt(part)}")
        (thoughts if is_thought else texts).append(part or "")
    answer = "".join(texts)
    if not thoughts:
        return Reply(answer)
    reasoning = "".join(thoughts)
    # The tag is closed even after a cut, so that no draft in the reasoning can pass for the answer.
    return Reply(f"{OPENING_TAG}{reasoning}{CLOSING_TAG}{answer}", bool(reasoning) and not answer)


def _items(value: object) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return list(value)
    return [value]
