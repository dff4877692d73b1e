"""Separates a model's reasoning from its answer."""

import re
from collections.abc import Sequence

from .endings import has_bracketed_token
from .tool_calls import has_tool_call, without_tool_calls

OPENING_TAG = "<think>"
CLOSING_TAG = "</think>"

# What opens the reasoning, and what ends it.
Markers = Sequence[tuple[str, str]]

MARKERS: Markers = (
    (OPENING_TAG, CLOSING_TAG),
    ("<seed:think>", "</seed:think>"),  # Seed-OSS
    ("<mm:think>", "</mm:think>"),  # MiniMax M3
    ("[THINK]", "[/THINK]"),  # Mistral
    ("<|channel>thought", "<channel|>"),  # Gemma
    ("<|START_THINKING|>", "<|END_THINKING|>"),  # Cohere
    ("<|content_thinking|>", "<|content_text|>"),  # Inkling
    # Only the final channel of gpt-oss answers. Without special tokens, the names run together.
    ("<|channel|>analysis", "<|channel|>final"),
    ("<|channel|>commentary", "<|channel|>final"),
    ("assistantanalysis", "assistantfinal"),
    ("assistantcommentary", "assistantfinal"),
    # Muse addresses its reasoning to itself.
    ("to=self<|message|>", "to=user<|message|>"),
    ("assistant to=self", "assistant to=user"),
)

# Plain words are markers only at the very start, and in a form that prose doesn't have.
_RUNS_ON = r"(?![\s:;,./)'’–—]|-\w)"
_FIRST_WORDS = re.compile(
    rf"\s*+(?:(?P<channel>(?:analysis|commentary){_RUNS_ON}|(?:analysis |commentary )?to=(?!user))"
    r"|(?P<final>final(?![a-z_ :;,./)'’-])|to=user(?!<\|message))"
    r"|(?P<gemma>thought\n)|(?P<heading>analysis\n)"
    r"|(?P<granite>Here(?: is|'s) my thought process:))"
)
_GRANITE_ENDS = ("Here is my response:", "Here's my response:")
_FINISHED = ("```", ".", "!", "]")
# What may stand between a closing marker and the answer, and after the answer.
_HEADER = re.compile(r"(?:[ \w]|<\|constrain\|>){0,30}<\|message\|>|\s*+<response>")
_FOOTER = "</response>"
_EMPTY = OPENING_TAG + CLOSING_TAG
_START_LENGTH = 100


def split_reasoning(
    completion: str, require_end: bool = False, others: Markers = ()
) -> tuple[str, str | None]:
    """Return the reasoning, and the reply after it less tool calls: None if it never comes.

    A chat template may open the reasoning itself, and cut-off reasoning then shows no tag at all.
    `require_end` is for those templates. `others` are markers beside the known families'.
    """
    markers = (*MARKERS, *others)
    start = _reply_start(completion, markers)
    if start is None or (require_end and not start):
        return _unfinished(completion, completion)
    rest = completion[start:]
    if reopened := _end_of_last(rest, [opening for opening, _ in markers]):
        return _unfinished(completion, rest[reopened:])
    reasoning = completion[:start]
    for _, closing in markers:
        reasoning = reasoning.removesuffix(closing)
    if header := _HEADER.match(rest):
        rest = rest[header.end() :].rstrip().removesuffix(_FOOTER)
    return reasoning, without_tool_calls(rest)


def usual_reply(completion: str) -> str | None:
    """The reply, if the only markers and tokens are the tags around the reasoning.

    That is so for most completions, and much quicker to see than what else they might hold.
    """
    is_opened = completion.startswith(OPENING_TAG)
    end = completion.find("<", is_opened)
    if end <= len(OPENING_TAG) or not completion.startswith(CLOSING_TAG, end):
        return None
    if has_bracketed_token(completion) or (not is_opened and "assistant" in completion):
        return None
    reply = completion[end + len(CLOSING_TAG) :]
    return None if "<" in reply or "=" in reply or "assistant" in reply else reply


def open_marker(prompt: str, others: Markers = ()) -> str:
    """The marker with which a rendered prompt opens the reasoning for the model, if it does."""
    end = prompt.rstrip().removesuffix("<|message|>")
    openings = (opening for opening, _ in (*MARKERS, *others))
    return next(
        (each for each in openings if end.endswith(each.strip().removesuffix("<|message|>"))), ""
    )


def ends_in_code(text: str) -> bool:
    """Whether a closed code block is the last thing in the text."""
    return text.rstrip().endswith("```") and not text.count("```") % 2


def _unfinished(completion: str, thoughts: str) -> tuple[str, str | None]:
    """A model may call a tool from within its reasoning. It has not been cut off then."""
    return completion, "" if has_tool_call(thoughts) else None


def _reply_start(text: str, markers: Markers) -> int | None:
    """Where the last closing marker ends: 0 without one, None if the first opening has none."""
    first = text[:_START_LENGTH].lstrip()
    # Reasoning may quote another family's marker, which doesn't end it.
    if any(first.startswith(opening) and closing not in text for opening, closing in markers):
        return None
    start = _end_of_last(text, [closing for _, closing in markers])
    # A server may take an empty block of reasoning off a reply that has one of its own.
    is_first = not start or (start == len(_EMPTY) and text.startswith(_EMPTY))
    words = _FIRST_WORDS.match(text, start) if is_first else None
    return _after_words(text, words, start) if words else start


def _after_words(text: str, words: re.Match[str], otherwise: int) -> int | None:
    """Where the reply starts in a text whose first words are the only marker."""
    kind, stripped = words.lastgroup, text.rstrip()
    if kind == "final":
        return words.end()
    if kind == "gemma":
        # Nothing shows where this reasoning ends, so only a code block at the very end answers.
        return stripped.rfind("```", 0, -3) if ends_in_code(stripped) else None
    if kind == "granite" and (end := _end_of_last(text, _GRANITE_ENDS)):
        return end
    # Prose too may begin with these words, but it doesn't stop in mid-sentence.
    return otherwise if kind != "channel" and stripped.endswith(_FINISHED) else None


def _end_of_last(text: str, markers: Sequence[str]) -> int:
    """Where the last of the markers ends, or 0."""
    end = 0
    has_tags = "<" in text
    for marker in markers:
        if (has_tags or "<" not in marker) and (at := text.rfind(marker, end)) >= 0:
            end = at + len(marker)
    return end
