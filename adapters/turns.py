"""The last assistant turn of a rollout that an environment continued, held as one text."""

import re

from ..parsers.answers.reasoning import open_marker
from ..parsers.answers.tags import until_end

# How chat templates open the assistant's turn, for where the model's own isn't known.
ANY_HEADER = re.compile(
    r"<[|｜]?\w{2,20}[|｜]?>(?:assistant|model)\b(?:<\|\w{2,20}\|>)?"
    r"|<[|｜]?(?i:assistant|chatbot_token)[|｜]?>|\[/INST\]|<\|message_model\|>"
    # In Mistral's and DeepSeek's, it goes straight on after the tools' results.
    r"|\[/TOOL_RESULTS\](?s:\[TOOL_RESULTS\].*?\[/TOOL_RESULTS\])*"
    r"|<｜tool▁output▁end｜>(?s:\s*<｜tool▁output▁begin｜>.*?<｜tool▁output▁end｜>)*"
)
# The same, decoded without special tokens.
_BARE_HEADER = re.compile(rf"(?:assistant|(?<=\n)model)\n|{ANY_HEADER.pattern}")
_BARE_FEEDBACK = re.compile(r"(?<![ \w])(?:user|tool|ipython)\n")


def last_turn(text: str, header: re.Pattern[str] = ANY_HEADER, end_token: str | None = None) -> str:
    """A header opens a turn only after an end-of-turn token, which a model can't write and go on.

    With an empty `end_token`, such tokens were dropped, and every header counts.
    """
    starts, position = [0], 0
    for found in header.finditer(text):
        before = text[position : found.start()]
        has_ended = end_token is not None and end_token in before
        if has_ended or len(until_end(before + found[0]) or "") < len(before):
            starts.append(found.end())
        position = found.end()
    # A rollout may run out of turns or tokens with the next turn opened, and nothing written in it.
    rest = text[starts[-1] :].strip()
    if len(starts) > 1 and rest == open_marker(rest):
        starts.pop()
    return text[starts[-1] :]


def last_bare_turn(text: str) -> tuple[str, int]:
    """The same without special tokens, up to any feedback that follows; and where it starts."""
    turn = last_turn(text, _BARE_HEADER, end_token="")
    return _BARE_FEEDBACK.split(turn, maxsplit=1)[0], len(text) - len(turn)
