"""Takes tool calls and their results out of a reply. Their arguments are no answer."""

import json
import re
from collections.abc import Iterator

from .literal import read_group
from .rewriting import Edit

_DEEPSEEK = "｜tool[▁_]calls?[▁_]"
# What opens a call, and what closes it. Without a closing marker it runs to the end.
_CALLS = (
    (
        r"<(?:[a-z]{1,12}+[:_])?(?:tool|function)_calls?>",
        r"</(?:[a-z]{1,12}+[:_])?(?:tool|function)_calls?>",
    ),
    (r"<function[= ]", r"</function>"),
    (r"<\|tool_call>", r"<tool_call\|>"),
    (r"<\|tool_call(?:s_section)?_(?:start|begin)\|>", r"<\|tool_call(?:s_section)?_end\|>"),
    (rf"<{_DEEPSEEK}begin｜>", rf"<{_DEEPSEEK}end｜>"),
    (r"<｜DSML｜ ?\w{0,12}calls>", r"</｜DSML｜ ?\w{0,12}calls>"),
    (r"<\|(?:START_ACTION|action_start)\|>", r"<\|(?:END_ACTION|action_end)\|>"),
    (r"<\|(?:python_start|tools_prefix)\|>", r"<\|(?:python_end|tools_suffix)\|>"),
    (r"<start_function_call>", r"<end_function_call>"),
    (r"<\|content_invoke_tool_\w++\|>", r"<\|end_message\|>"),
    (r"<\|(?:python_tag|tool_call)\|>", r"\Z"),
)
_OPENING = re.compile(f"<(?:{'|'.join(f'({opening[1:]})' for opening, _ in _CALLS)})")
_CLOSINGS = [re.compile(closing) for _, closing in _CALLS]
_RESULT_ENDS = ("</tool_response>", "<tool_response|>", "<｜tool▁outputs▁end｜>", "[/TOOL_RESULTS]")
_RESULT_STARTS = (
    "<tool_response>",
    "<|tool_response>",
    "<｜tool▁output▁begin｜>",
    "[TOOL_RESULTS]",
)
_MISTRAL = "[TOOL_CALLS]"
# A message that gpt-oss addresses to a tool.
_ADDRESSED = re.compile(r" to=(?:functions\.|browser\.|python)")
_GEMMA = re.compile(r"call:[\w.-]{1,64}+\{")

# Calls that have no markers, or whose markers were special tokens: as JSON, as Python, and by
# Gemma and Mistral. Each match ends at the call's bracket.
_BARE = re.compile(
    r"""\{(?=\s*+(?:"(?:type|id|tool_call_id)": ?"[\w-]*+",\s*+){0,2}(?:"function": ?\{\s*+)?"""
    r"""["'](?:tool_)?name["']: ?["'][\w.-]++["'],\s*+["'](?:arguments|parameters|args)["'])"""
    r"""|\bcall:[\w.-]{1,64}+\{|\A\s*+\[?[a-z_][\w.]*+\((?=\w++=)"""
    r"""|\A\s*+(?!json|python|answer)[a-z_][\w.-]*+\{(?=")"""
)


def write_tool_call(call: object) -> str:
    """A call from a chat message as text, in which no argument can pass for a marker."""
    text = json.dumps(call, ensure_ascii=False, default=str)
    return "<tool_call>{}</tool_call>".format(text.replace("<", r"\u003c").replace("[/", r"[\/"))


def has_tool_call(text: str) -> bool:
    """Whether some marker opens a call."""
    return _MISTRAL in text or any(each.search(text) for each in (_OPENING, _ADDRESSED, _GEMMA))


def without_tool_calls(reply: str) -> str:
    """What the model wrote after the last tool's result, less its marked calls."""
    if "<" not in reply and "=" not in reply and "TOOL_" not in reply:
        return reply
    for marker in _RESULT_ENDS:
        reply = reply.rpartition(marker)[2]
    # A rollout may be cut off within a result.
    for marker in (_MISTRAL, *_RESULT_STARTS):
        reply = reply.partition(marker)[0]
    if addressed := _ADDRESSED.search(reply):
        reply = reply[: addressed.start()]
    kept = []
    position = 0
    while opening := _OPENING.search(reply, position):
        kept.append(reply[position : opening.start()])
        closing = _CLOSINGS[(opening.lastindex or 1) - 1].search(reply, opening.end())
        position = closing.end() if closing else len(reply)
    return "".join([*kept, reply[position:]])


def bare_calls(text: str) -> Iterator[Edit]:
    """Edits that take out the calls that only their shape gives away."""
    position = 0
    while opening := _BARE.search(text, position):
        _, position = read_group(text, opening.end() - 1, forgiving=True)
        yield opening.start(), position, ""
