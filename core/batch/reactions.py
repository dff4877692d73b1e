"""The reactions of a text-mined release, which is too large to hold."""

from collections.abc import Iterator
from typing import Any

from ...errors import InputError
from ...files.json_rows import Document
from ...files.text import TextReader


class Reactions(Document):
    """Early releases are a bare list; later ones wrap it; people also save one reaction a line."""

    def __init__(self, text: TextReader) -> None:
        super().__init__(text)
        # Of the reaction that is being read, from 1.
        self.number = 1

    def __iter__(self) -> Iterator[Any]:
        is_wrapped = self._peek() == "{" and '"reactions"' in self._text.start
        for reaction in self._unwrapped() if is_wrapped else (each for _, each in self.values()):
            yield reaction
            self.number += 1

    def _unwrapped(self) -> Iterator[Any]:
        while self._peek():
            for _ in self._members("{", "}"):
                key = self._value()
                self._expect(":")
                if key == "reactions":
                    yield from (self._next() for _ in self._members("[", "]"))
                else:
                    self._next()

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        """Stops at the start of each member of a list or an object."""
        self._expect(opening)
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _next(self) -> Any:
        self._peek()
        return self._value()

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._error(f"{mark!r} is missing")
        self._advance(self._position + 1)

    def _advance(self, position: int) -> None:
        """Without counting lines, since errors name the reaction."""
        self._position = position

    def _error(self, message: str) -> InputError:
        return InputError(f"{self._text.name}, reaction {self.number}: damaged JSON ({message})")
