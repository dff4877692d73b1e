"""The spans that built-in parsers give, which know what text and sets they are for."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import overload

from .answer import Answer, Span

# A bracket inside a string, as in "K3[Fe(CN)6]", closes no set.
_SET = re.compile(r"""\[(?>[^"'\]]++|"[^"]*+"|'[^']*+')*+\]""")


class Spans(Sequence[Span]):
    """`found` is the spans, or where a list of lists of plain strings starts, to be read on use."""

    __slots__ = ("_found", "sets", "text")

    def __init__(self, text: str, sets: Sequence[Sequence[str]], found: list[Span] | int) -> None:
        self.text, self.sets, self._found = text, sets, found

    def _spans(self) -> list[Span]:
        found = self._found
        if isinstance(found, int):
            written = islice(_SET.finditer(self.text, found + 1), len(self.sets))
            self._found = found = [each.span() for each in written]
        return found

    @overload
    def __getitem__(self, index: int) -> Span: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Span]: ...
    def __getitem__(self, index: int | slice) -> Span | Sequence[Span]:
        return self._spans()[index]

    def __iter__(self) -> Iterator[Span]:
        return iter(self._spans())

    def __len__(self) -> int:
        return len(self._spans())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._spans() == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self._spans()))

    def __repr__(self) -> str:
        return repr(self._spans())


def spans_for(answer: Answer, text: str) -> Sequence[Span]:
    """The answer's spans in the text that its parser was given.

    A plugin may hand a built-in parser another text, or change its sets. Those spans are stale.
    """
    spans = answer.spans
    if isinstance(spans, Spans) and not (spans.sets is answer.sets and text.startswith(spans.text)):
        return ()
    return spans
