"""Where the sets of a plain JSON list stand, worked out only if someone asks."""

import re
from collections.abc import Iterator, Sequence
from typing import overload

from .answer import Span

# A bracket inside a string, as in "K3[Fe(CN)6]", closes no set.
_SET = re.compile(r'\[(?>[^"\]]++|"[^"]*+")*+\]')


class JsonSpans(Sequence[Span]):
    """The spans in `code`, a list of lists of strings without escapes that stands at `offset`."""

    __slots__ = ("_code", "_offset", "_spans")

    def __init__(self, code: str, offset: int) -> None:
        self._code, self._offset = code, offset

    def _found(self) -> list[Span]:
        if not hasattr(self, "_spans"):
            at = self._offset
            self._spans = [(at + m.start(), at + m.end()) for m in _SET.finditer(self._code, 1)]
        return self._spans

    @overload
    def __getitem__(self, index: int) -> Span: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Span]: ...
    def __getitem__(self, index: int | slice) -> Span | Sequence[Span]:
        return self._found()[index]

    def __iter__(self) -> Iterator[Span]:
        return iter(self._found())

    def __len__(self) -> int:
        return len(self._found())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._found() == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self._found()))

    def __repr__(self) -> str:
        return repr(self._found())
