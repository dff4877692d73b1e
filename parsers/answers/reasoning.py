"""Separates a model's reasoning from its answer."""

import re
from collections.abc import Sequence

from .endings import has_bracketed_token
from .mentions import end_of_last, is_mention, stays_open
from .tags import TAG, read_tag
from .tool_calls import has_tool_call, without_tool_calls
from .unlisted import closing_pair, last_opening, opening_pair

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
# Blocks of reasoning in a row, each under a marker of its own.
_MOST_BLOCKS = 4


def split_reasoning(
    completion: str, require_end: bool = False, others: Markers = ()
) -> tuple[str, str | None]:
    """Return the reasoning, and the reply after it less tool calls: None if it never comes.

    A chat template may open the reasoning itself, and cut-off reasoning then shows no tag at all.
    `require_end` is for those templates. `others` are markers beside the known families'.
    """
    markers = [*MARKERS, *others]
    start = _reply_start(completion, markers, require_end)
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
    if not is_opened and opening_pair(completion):
        return None
    reply = completion[end + len(CLOSING_TAG) :]
    if reply[:1] != "\n" and is_mention(completion, end, end + len(CLOSING_TAG)):
        return None
    return None if "<" in reply or "=" in reply or "assistant" in reply else reply


def open_marker(prompt: str, others: Markers = ()) -> str:
    """The marker with which a rendered prompt opens the reasoning for the model, if it does."""
    end = prompt.rstrip().removesuffix("<|message|>")
    openings = (opening for opening, _ in (*MARKERS, *others))
    listed = (each for each in openings if end.endswith(each.strip().removesuffix("<|message|>")))
    return next(listed, "") or last_opening(end)


def ends_in_code(text: str) -> bool:
    """Whether a closed code block is the last thing in the text."""
    return text.rstrip().endswith("```") and not text.count("```") % 2


def _unfinished(completion: str, thoughts: str) -> tuple[str, str | None]:
    """A model may call a tool from within its reasoning. It has not been cut off then."""
    return completion, "" if has_tool_call(thoughts) else None


def _reply_start(text: str, markers: list[tuple[str, str]], is_opened: bool) -> int | None:
    """Where the reasoning ends: 0 if there is none, None if it never does.

    The markers of an unlisted family that the text uses are added to `markers`.
    """
    start = 0
    for _ in range(_MOST_BLOCKS):
        first = text[start : start + _START_LENGTH].lstrip()
        listed = [pair for pair in markers if first.startswith(pair[0])]
        # After the reasoning, a word in square brackets is just a heading.
        may_open = start <= len(_EMPTY) or first.startswith("<")
        pair = opening_pair(text, start) if may_open and not listed else None
        if pair and pair[0] not in dict(markers):
            opening, closing = pair
            if closing is None:
                return None
            listed = [(opening, closing)]
            markers += listed
        # Reasoning may quote another family's marker, which doesn't end it.
        if not all(end_of_last(text, closing, start) for _, closing in listed):
            return None
        if start and not listed:
            break
        start = _end_of_last(text, [closing for _, closing in markers])
        if not start and (unopened := closing_pair(text)):
            markers.append(unopened)
            start = end_of_last(text, unopened[1])
        if not start:
            break
        # An opening marker too many may be a slip, if the reply then ends with its answer.
        if _ends_inner_block(text[:start], markers, is_opened) and not ends_in_code(text[start:]):
            return None
    else:
        return None
    # A server may take an empty block of reasoning off a reply that has one of its own.
    is_first = not start or (start == len(_EMPTY) and text.startswith(_EMPTY))
    words = _FIRST_WORDS.match(text, start) if is_first else None
    return _after_words(text, words, start) if words else start


def _ends_inner_block(reasoning: str, markers: Markers, is_opened: bool) -> bool:
    last = (pair for pair in markers if reasoning.endswith(pair[1]) and _nests(*pair))
    return any(stays_open(reasoning, *pair, is_opened) for pair in last)


def _nests(opening: str, closing: str) -> bool:
    """Whether each opening marker has a closing one, unlike channels that lead to one answer."""
    is_paired = TAG.fullmatch(opening) and TAG.fullmatch(closing) and read_tag(closing).closes
    return bool(is_paired)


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
    # One search for what many markers share saves one for each of them.
    has_tags, has_role = "<" in text, "assistant" in text
    for marker in markers:
        may_occur = (has_tags or "<" not in marker) and (has_role or "assistant" not in marker)
        if may_occur:
            end = end_of_last(text, marker, end) or end
    return end
