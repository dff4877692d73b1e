"""A text that is tidied for reading, and still knows where each part of it was written."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .answer import Span

# From where to where the text is replaced, and by what.
Edit = tuple[int, int, str]


class _Pass(NamedTuple):
    """The bounds of one round's edits, each start followed by its end, before it and after it."""

    old: list[int]
    new: list[int]


class Rewritten:
    """`text` is the part of a longer one from `offset`, after each round of edits."""

    def __init__(self, text: str, offset: int = 0) -> None:
        self.text = text
        self._offset = offset
        self._passes: list[_Pass] = []

    def apply(self, edits: Iterable[Edit]) -> None:
        """Make the edits, which are in order and don't overlap."""
        kept: list[str] = []
        bounds = _Pass([], [])
        position = shift = 0
        for start, end, replacement in edits:
            kept += (self.text[position:start], replacement)
            bounds.old.extend((start, end))
            bounds.new.extend((start + shift, start + shift + len(replacement)))
            position, shift = end, shift + len(replacement) - (end - start)
        if kept:
            self.text = "".join([*kept, self.text[position:]])
            self._passes.append(bounds)

    def replace(self, pattern: re.Pattern[str], replacement: str) -> None:
        self.apply((*match.span(), replacement) for match in pattern.finditer(self.text))

    def written_end(self, end: int) -> int:
        """Where what ends there ended as written. Within an edit, that is the edit's end."""
        return self._written(end, is_end=True)[0]

    def written_spans(self, spans: Sequence[Span]) -> list[Span]:
        """The spans as written, or none if one starts or ends within an edit."""
        written = []
        for start, end in spans:
            (start, is_exact), (end, is_exact_too) = self._written(start), self._written(end, True)
            if not (is_exact and is_exact_too):
                return []
            written.append((start, end))
        return written

    def _written(self, at: int, is_end: bool = False) -> tuple[int, bool]:
        is_exact = True
        for old, new in reversed(self._passes):
            # What was deleted at either edge stays outside the span.
            index = bisect_left(new, at) if is_end else bisect_right(new, at)
            if index % 2:
                index -= not is_end
                is_exact &= at == new[index]
                at = old[index]
            elif index:
                at += old[index - 1] - new[index - 1]
        return self._offset + at, is_exact
