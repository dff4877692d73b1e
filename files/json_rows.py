"""Rows from JSON Lines, a JSON array, or indented objects one after another."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .row import Required, Row, column_keys, missing_columns
from .text import MAX_ROW_CHARACTERS, ROW_TOO_LARGE, TextReader, excerpt, json_problem

_CHUNK = 1 << 18
_DECODER = json.JSONDecoder(strict=False)
_JSON_START = re.compile(r"\s*(\{|\[\s*([\[\]{]|$))")
_SPANS_LINES = re.compile(r"\s*(\[|\{[^\r\n]*(?<![}\s])[ \t]*+[\r\n]++[ \t\"])")
_SPACE = re.compile(r"\s*")


def looks_like_json(text: TextReader) -> bool:
    return bool(_JSON_START.match(text.start)) or text.name.lower().endswith((".json", ".jsonl"))


def json_rows(text: TextReader, required: Required) -> Iterator[Row | InputError]:
    values = Document(text).values() if _SPANS_LINES.match(text.start) else _line_values(text)
    lines, items = f"{text.name}, line", f"{text.name}, item"
    for count, (number, value) in enumerate(values):
        if isinstance(value, InputError):
            yield value
        elif number is None:
            yield _row(value, items, count + 1)
        elif count == 0 and (wrapped := _wrapped_rows(value, required)):
            yield from (_row(item, items, index) for index, item in enumerate(wrapped, 1))
        else:
            yield _row(value, lines, number)


def _row(value: Any, counted_in: str, number: int) -> Row | InputError:
    if not isinstance(value, dict):
        return InputError(f"{counted_in} {number}: a row is a JSON object, not {excerpt(value)}")
    keys, doubled = column_keys(tuple(value))
    return Row(dict(zip(keys, value.values(), strict=True)), counted_in, number, doubled)


def _wrapped_rows(value: Any, required: Required) -> list[Any] | None:
    """The rows of {"data": [{...}, ...]}, or of pandas' {"column": {"0": ..., "1": ...}}."""

    def is_row(item: Any) -> bool:
        return isinstance(item, dict) and not missing_columns(column_keys(tuple(item))[0], required)

    if not isinstance(value, dict):
        return None
    if is_row(value):
        if not all(isinstance(cells, dict) for cells in value.values()):
            return None
        labels = dict.fromkeys(label for cells in value.values() for label in cells)
        if not all(label.isdigit() for label in labels):
            return None
        return [{name: cells.get(label) for name, cells in value.items()} for label in labels]
    lists = [item for item in value.values() if isinstance(item, list) and item and is_row(item[0])]
    return lists[0] if len(lists) == 1 else None


def _line_values(text: TextReader) -> Iterator[tuple[int | None, Any]]:
    for number, line in enumerate(text.lines(), 1):
        if line is None:
            yield number, InputError(f"{text.name}, line {number}: {ROW_TOO_LARGE}")
            continue
        # Files joined by `cat` keep their byte-order marks.
        line = line.lstrip("\ufeff")
        if not line or line.isspace():
            continue
        try:
            value = _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            value = InputError(f"{text.name}, line {number}: {json_problem(error)}")
        yield number, value


class Document:
    """JSON whose values don't keep to lines, decoded one row at a time.

    A syntax error ends the reading, since nothing marks where the next row starts. Not ijson,
    which tells no row's line, has no cap on a row, and refuses the NaN that Python writes.
    """

    def __init__(self, text: TextReader) -> None:
        self._text = text
        self._buffer = ""
        self._position = 0
        self._line = 1

    def values(self) -> Iterator[tuple[int | None, Any]]:
        """Each row with its line, or with None in an array that is all on one line."""
        while character := self._peek():
            if character != "[":
                yield self._line, self._value()
                continue
            opening_line = self._line
            self._advance(self._position + 1)
            while self._peek() != "]":
                yield (None if self._line == opening_line else self._line), self._value()
                if self._peek() == ",":
                    self._advance(self._position + 1)
                elif self._peek() not in ("]", ""):
                    raise self._error("not valid JSON: a comma is missing between two rows")
            self._advance(self._position + 1)

    def _peek(self) -> str:
        """The next character that is not a space; empty at the end of the file."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            self._advance(space.end() if space else self._position)
            if self._position < len(self._buffer) or not self._refill():
                return self._buffer[self._position : self._position + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._buffer) - 16
                if near_end or error.msg.startswith("Unterminated string"):
                    if len(self._buffer) - self._position > MAX_ROW_CHARACTERS:
                        raise self._error(ROW_TOO_LARGE) from None
                    if self._refill():
                        continue
                self._advance(error.pos)
                raise self._error(json_problem(error)) from None
            except (ValueError, RecursionError) as error:
                raise self._error(json_problem(error)) from None
            self._advance(end)
            return value

    def _refill(self) -> bool:
        # Doubling keeps the repeated decoding of one long row linear.
        held = len(self._buffer) - self._position
        more = self._text.read(min(max(_CHUNK, held), max(1, MAX_ROW_CHARACTERS + 1 - held)))
        if more:
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)

    def _advance(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _error(self, message: str) -> InputError:
        return InputError(f"{self._text.name}, line {self._line}: {message}")
