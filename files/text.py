"""Text in whichever encoding it was saved."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .encodings import utf8_blocks
from .source import PathLike, Source, joined, open_source, source_name

# A 128,000-token trace is about half a million characters, and up to six times that as JSON.
MAX_ROW_CHARACTERS = 16_000_000
ROW_TOO_LARGE = f"the row is longer than the cap of {MAX_ROW_CHARACTERS:,} characters"
# A trainer's state holds the log of every step.
MAX_JSON_CHARACTERS = 128_000_000


class TextReader:
    """Decodes as it goes; every line end becomes LF. `start` is the beginning of the text."""

    def __init__(self, source: Source, encoding: str | None = None) -> None:
        self.name = source.name
        stream = joined(utf8_blocks(source, encoding and checked_encoding(encoding)))
        self.start = stream.peek().decode("utf-8-sig", "replace")
        self._text = io.TextIOWrapper(stream, "utf-8-sig")

    def lines(self) -> Iterator[str | None]:
        """Each line with its line end, or None for one past the cap, which is never held whole."""
        while line := self._text.readline(MAX_ROW_CHARACTERS + 1):
            if len(line) <= MAX_ROW_CHARACTERS or line.endswith("\n"):
                yield line
                continue
            yield None
            while line and not line.endswith("\n"):
                line = self._text.readline(1 << 20)

    def read(self, size: int) -> str:
        return self._text.read(size)


def checked_encoding(name: str) -> str:
    """`name`, if it is that of a text encoding."""
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise InputError(
            f"there is no encoding named {excerpt(name)}. Use one of Python's names,"
            " such as utf-8, cp1252, cp1253, gbk or shift_jis"
        ) from None
    return name


def read_text(
    path: PathLike, *, encoding: str | None = None, limit: int = MAX_ROW_CHARACTERS
) -> str:
    """The whole text of a file, or of standard input for "-", if within `limit` characters."""
    parts, size = [], 0
    with open_source(path) as source:
        text = TextReader(source, encoding)
        while part := text.read(1 << 20):
            parts.append(part)
            if (size := size + len(part)) > limit:
                raise InputError(f"{source.name}: longer than the cap of {limit:,} characters")
    return "".join(parts)


def read_json(path: PathLike) -> Any:
    """The one JSON value in a file."""
    text = read_text(path, limit=MAX_JSON_CHARACTERS)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{source_name(path)}{line}: {json_problem(error)}") from None


def json_problem(error: ValueError | RecursionError) -> str:
    """Why some JSON could not be read, with the text at fault."""
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    if not isinstance(error, json.JSONDecodeError):
        return "the JSON holds a number that is too long"
    rest = error.doc[error.pos : error.pos + 200].strip()
    if not error.doc.strip():
        return "there is no JSON: the file is empty"
    if not rest or error.msg.startswith("Unterminated string"):
        return "the JSON stops before it is complete"
    # Python 3.13 points at a trailing comma, and earlier releases just past it.
    before = error.doc[: error.pos].rstrip()[-1:]
    if comma := re.match(r".??,\s*([\]}])", before + rest):
        return f"not valid JSON: a comma before the closing {comma[1]}"
    return f"not valid JSON: {error.msg.removesuffix(' at').lower()} at {excerpt(rest)}"


def excerpt(value: object, length: int = 60) -> str:
    """A value as an error message quotes it: short, on one line, with no control characters."""
    if isinstance(value, str):
        return repr(value if len(value) <= length else value[:length] + "...")
    shown = repr(value)
    return shown if len(shown) <= length else shown[:length] + "..."


def one_line(text: str) -> str:
    """Text that is safe in a log: control codes and line ends are spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
