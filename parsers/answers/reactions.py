"""Splits a line that holds several reactions."""

import re
from itertools import pairwise

from .answer import Span
from .phrases import ARROW

# What may part one reaction's products from the next one's sources, the surest first.
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"[;,.]? (?=\(?\d\d?[.)] )",
        r"[;；] ?|\\\\",
        r"(?<=[\w)$*`])\. ",
        r",? (?:or|and) ",
        r"[,，] ",
    )
]
_BRACKETED = re.compile(r"\([^()]{3,}\)")
_LINK = re.compile(r"(?i) *+(?:or|and|alternatively|also),? ")
_NEXT_STEP = re.compile(r"(?i)\bthen\b|followed by")
_LONGEST_BETWEEN = 300


def split_reactions(line: str) -> list[Span]:
    """One part for each reaction. A chain of arrows, or a later step, stays with its start."""
    if line.lstrip().startswith("|"):
        return [(0, len(line))]
    parts = []
    start = 0
    for first, second in pairwise(ARROW.finditer(line)):
        between = line[first.end() : second.start()]
        if 6 < len(between) < _LONGEST_BETWEEN and (cut := _last_break(between)):
            parts.append((start, first.end() + cut.start()))
            start = first.end() + cut.end()
            start = link.end() if (link := _LINK.match(line, start)) else start
    return [*parts, (start, len(line))]


def _last_break(between: str) -> re.Match[str] | None:
    if _NEXT_STEP.search(between):
        return None
    outside = _BRACKETED.sub(lambda note: "x" * len(note[0]), between)
    return next((found[-1] for each in _BREAKS if (found := list(each.finditer(outside)))), None)
