"""Tells a marker that opens or ends the reasoning from one that is quoted or nested in it."""

import re
from itertools import islice

# Past this many of one marker, the rest are taken at their word.
MOST_MARKERS = 200

_QUOTES = frozenset({"``", '""', "''", "“”", "‘’", "「」", "«»", "()", "**"})
# Not the end of a code block, a quotation or bold text, with another right after the marker.
_OPENS_A_QUOTE = re.compile(r"""(?:(?:\A|[\s(\[:,>\x80-\uffff])(?:[`*]{1,2}|["'])|[“‘「«(])\Z""")
_SENTENCE_BEFORE = re.compile(r"[a-z] ")
_SENTENCE_AFTER = re.compile(r"[,.;:)\"'`](?:\s|$)| [a-z]")
_TURN_STARTS = (">", "assistant")


def is_mention(text: str, start: int, end: int) -> bool:
    """Whether the marker there stands in quotes, or in the middle of a sentence."""
    if not start:
        return False
    if text[start - 1] + text[end : end + 1] in _QUOTES:
        return _OPENS_A_QUOTE.search(text, max(0, start - 3), start) is not None
    return bool(_SENTENCE_BEFORE.match(text, start - 2) and _SENTENCE_AFTER.match(text, end))


def end_of_last(text: str, marker: str, start: int = 0) -> int:
    """Where the last use of the marker ends, or 0."""
    # One character is found far more quickly than several.
    start = text.find(marker[0], start)
    at = text.rfind(marker, start) if start >= 0 else -1
    for _ in range(MOST_MARKERS):
        if at < 0 or not is_mention(text, at, at + len(marker)):
            break
        at = text.rfind(marker, start, at)
    return at + len(marker) if at >= 0 else 0


def stays_open(text: str, opening: str, closing: str, is_opened: bool) -> bool:
    """Whether the last closing marker ends only an inner block. `is_opened`: by the template."""
    first = text.find(opening)
    if first < 0:
        return False
    # Reasoning of the reply's own would begin on a new line, or after a header.
    before = text[max(0, first - 100) : first].rpartition("\n")[2].strip()
    depth = int(is_opened and bool(before) and not before.endswith(_TURN_STARTS))
    if not depth and text.find(opening, first + 1) < 0:
        return False
    both = re.finditer(f"({re.escape(closing)})|{re.escape(opening)}", text)
    markers = list(islice(both, MOST_MARKERS))
    for marker in markers:
        mentioned = is_mention(text, *marker.span())
        if marker[1]:
            depth -= depth > mentioned
        elif not mentioned:
            before = text[max(0, marker.start() - 100) : marker.start()].rstrip()
            # A doubled marker opens nothing new, nor does the turn after a call from the reasoning.
            depth = max(depth, 1) if before.endswith((*_TURN_STARTS, opening)) else depth + 1
    return depth > 0 and len(markers) < MOST_MARKERS
