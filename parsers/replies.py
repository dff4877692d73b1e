"""The model's own words, out of the chat messages in which trainers and logs hold them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..errors import InputError
from ..files.text import excerpt
from .answers.reasoning import CLOSING_TAG, OPENING_TAG
from .answers.tool_calls import write_tool_call

_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
_CALL_PARTS = ("tool_use", "tool_call", "function_call")
_MODEL_ROLES = ("assistant", "model")
_OTHER_ROLES = ("system", "developer", "user", "tool")
# Finish reasons, as OpenAI, vLLM, Anthropic, Google and text-generation-inference word them.
_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "abort", "content_filter")
_FINISHED = ("stop", "end_turn", "stop_sequence", "eos", "eos_token", "tool_calls", "tool_use")


class Turn(NamedTuple):
    text: str
    truncated: bool = False


def was_cut_off(finish_reason: str | None) -> bool | None:
    """None if the reason doesn't tell."""
    reason = (finish_reason or "").strip().lower()
    return reason in _CUT_OFF if reason in (*_CUT_OFF, *_FINISHED) else None


def read_reply(completion: object) -> Turn:
    """Read text, one chat message, or a conversation, of which the last assistant turn counts."""
    if completion is None or isinstance(completion, str):
        return Turn(completion or "")
    roles = []
    for message in reversed(_items(completion)):
        if not isinstance(message, Mapping) or not ("role" in message or "content" in message):
            raise InputError(f"a completion is text or chat messages, not {excerpt(message)}")
        roles.append(str(message.get("role") or "assistant").casefold())
        if roles[-1] in _MODEL_ROLES:
            return _read_message(message)
    # The model's turn under a name that we don't know must not pass for an empty reply.
    if unknown := [role for role in roles if role not in _OTHER_ROLES]:
        raise InputError(
            f"no message has the role 'assistant', and {excerpt(unknown[0])} is not a known role"
        )
    return Turn("")


def _read_message(message: Mapping[str, Any]) -> Turn:
    thoughts = [message[key] for key in _REASONING_KEYS if isinstance(message.get(key), str)][:1]
    texts: list[str] = []
    calls = [*_items(message.get("tool_calls")), message.get("function_call")]
    for part in _items(message.get("content")):
        kind = part.get("type") if isinstance(part, Mapping) else None
        if kind in _CALL_PARTS:
            calls.append(part)
            continue
        is_thought = kind in _REASONING_KEYS
        if isinstance(part, Mapping):
            part = (part.get(kind) if is_thought else None) or part.get("text")
        if is_thought and isinstance(part, list):
            part = _read_message({"content": part}).text
        if not isinstance(part, str | None):
            raise InputError(f"a message's content is text or parts of text, not {excerpt(part)}")
        (thoughts if is_thought else texts).append(part or "")
    answer = "".join([*texts, *(write_tool_call(call) for call in calls if call)])
    if not thoughts:
        return Turn(answer)
    reasoning = "".join(thoughts)
    # The tag is closed even after a cut, so that no draft in the reasoning can pass for the answer.
    return Turn(f"{OPENING_TAG}{reasoning}{CLOSING_TAG}{answer}", bool(reasoning) and not answer)


def _items(value: object) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return list(value)
    return [value]
