"""Text in whichever encoding it was saved."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .source import HEAD_BYTES, PathLike, Source, joined, open_source, source_name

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


def utf8_blocks(source: Source, encoding: str | None) -> Iterator[bytes]:
    """Unless it is named, the encoding is that of the first block that is not plain ASCII."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    line, block = 1, b"-"
    while block:
        block = source.stream.read(HEAD_BYTES)
        if decoder is None and (_is_wide(block) or not block.isascii()):
            block += source.stream.read(4)  # the rest of a character that the block cuts
            decoder = codecs.getincrementaldecoder(_found(block))()
        try:
            plain = decoder.decode(block, final=not block).encode() if decoder else block
        except UnicodeError as error:
            line += block.count(b"\n", 0, getattr(error, "start", 0))
            cause = f"not {encoding}" if encoding else "unknown, or UTF-8 or UTF-16 text is damaged"
            raise InputError(
                f"{source.name}, line {line}: the encoding is {cause}. Save the file as UTF-8"
                ' (in Excel, "CSV UTF-8"), or name its encoding with --encoding'
            ) from None
        line += plain.count(b"\n")
        yield plain


def _found(block: bytes) -> str:
    from charset_normalizer import from_bytes

    # Offered all at once, it takes Li₂CO₃ in UTF-8 for Windows-1252, and short files for UTF-16.
    narrow = "cp1252" if block.decode(errors="ignore").isascii() else "utf_8"
    unmarked = ["utf_16_le", "utf_16_be"] if _is_wide(block) else [narrow]
    best = from_bytes(block, cp_isolation=["utf_16", "utf_32", *unmarked]).best()
    return best.encoding if best else "utf_8"


def _is_wide(block: bytes) -> bool:
    return block.count(0) * 4 > len(block)
