"""Text in whichever encoding it was saved."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .source import PathLike, Source, open_source, source_name

# A 128,000-token trace is about half a million characters, and up to six times that as JSON.
MAX_ROW_CHARACTERS = 16_000_000
ROW_TOO_LARGE = f"the row is longer than the cap of {MAX_ROW_CHARACTERS:,} characters"

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_UTF8 = re.compile("[\udc80-\udcff]+")
# Western text has its accents singly or in short runs. Long runs, the bytes that Windows-1252
# leaves unassigned, and 0xA1 leading a pair mark Cyrillic, Chinese, Japanese or Korean code pages.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]|\xa1[\xa1-\xff]")


class TextReader:
    """Decodes UTF-8, UTF-16, UTF-32 or Windows-1252 as it goes; every line end becomes LF."""

    def __init__(self, source: Source, encoding: str | None = None) -> None:
        self.name = source.name
        self._encoding = checked_encoding(encoding) if encoding else _encoding(source.head)
        errors = "surrogateescape" if self._encoding == "utf-8-sig" else "strict"
        self._text = io.TextIOWrapper(source.stream, self._encoding, errors)
        source.resources.enter_context(self._text)
        self._line = 1
        self.start = source.head.decode(self._encoding, "replace")

    def lines(self) -> Iterator[str | None]:
        """Each line with its line end, or None for one past the cap, which is never held whole."""
        while line := self._take(MAX_ROW_CHARACTERS + 1, line=True):
            if len(line) <= MAX_ROW_CHARACTERS or line.endswith("\n"):
                yield line
                continue
            yield None
            while line and not line.endswith("\n"):
                line = self._take(1 << 20, line=True)

    def read(self, size: int = -1) -> str:
        """Up to `size` characters; all that are left by default."""
        return self._take(size, line=False)

    def _take(self, size: int, *, line: bool) -> str:
        try:
            text = self._text.readline(size) if line else self._text.read(size)
        except UnicodeError:
            raise InputError(
                f"{self.name}: the {self._encoding.upper()} text is damaged or cut short"
            ) from None
        try:
            text.encode()  # the quickest test for bytes that were not UTF-8
        except UnicodeEncodeError:
            text = _NOT_UTF8.sub(self._as_western, text)
        self._line += text.endswith("\n") if line else text.count("\n")
        return text

    def _as_western(self, match: re.Match[str]) -> str:
        data = match[0].encode("utf-8", "surrogateescape")
        if _NOT_WESTERN.search(data):
            line = self._line + match.string.count("\n", 0, match.start())
            raise InputError(
                f"{self.name}, line {line}: the encoding is not UTF-8, UTF-16 or Western European"
                ' Windows. Save the file as UTF-8 (in Excel, "CSV UTF-8")'
            )
        return data.decode("cp1252")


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


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero byte beside each ASCII character.
    even, odd = head[0:200:2], head[1:200:2]
    if odd.count(0) * 2 > len(odd) and even.count(0) * 4 < len(even):
        return "utf-16-le"
    if even.count(0) * 2 > len(even) and odd.count(0) * 4 < len(odd):
        return "utf-16-be"
    return "utf-8-sig"


def read_text(path: PathLike, *, encoding: str | None = None) -> str:
    """The whole text of a file, or of standard input for "-"."""
    with open_source(path) as source:
        return TextReader(source, encoding).read()


def read_json(path: PathLike) -> Any:
    """The one JSON value in a file."""
    text = read_text(path)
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
