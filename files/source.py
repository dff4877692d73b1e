"""The bytes of a file or of standard input, decompressed, with their start in view."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ..errors import InputError

PathLike = str | os.PathLike[str]

STANDARD_STREAM = "-"
HEAD_BYTES = 1 << 16

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
}


@dataclass(frozen=True)
class Source:
    """An open input. `head` is its start, which `stream` still yields: a pipe can't rewind."""

    name: str
    head: bytes
    stream: IO[bytes]
    # Closed with the input.
    resources: ExitStack

    def seekable(self) -> IO[bytes]:
        """The same bytes with random access, through a temporary file if need be."""
        if self.stream.seekable():
            return self.stream
        copy = self.resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(self.stream, copy)
        copy.seek(0)
        return copy


def source_name(path: PathLike) -> str:
    """What messages call an input."""
    return "standard input" if os.fspath(path) == STANDARD_STREAM else os.fspath(path)


@contextmanager
def open_source(path: PathLike) -> Iterator[Source]:
    """Open a file, or standard input for "-", and undo gzip, xz or bzip2 compression."""
    name = source_name(path)
    with ExitStack() as stack:
        is_file = os.fspath(path) != STANDARD_STREAM
        try:
            stream = stack.enter_context(Path(path).open("rb")) if is_file else sys.stdin.buffer
        except FileNotFoundError:
            raise InputError(f"{name}: no such file") from None
        except IsADirectoryError:
            raise InputError(f"{name}: is a folder, not a file") from None
        except OSError as error:
            raise InputError(f"{name}: can't be read ({error.strerror})") from None
        head = stream.read(HEAD_BYTES)
        if is_file and stream.seekable():
            stream.seek(0)
        else:
            stream = io.BufferedReader(_Replay(name, head, stream), HEAD_BYTES)
        for magic, decompress in _DECOMPRESSORS.items():
            if re.match(magic, head):
                plain = io.BufferedReader(_Replay(name, b"", decompress(stream)), HEAD_BYTES)
                head = plain.read(HEAD_BYTES)
                stream = io.BufferedReader(_Replay(name, head, plain), HEAD_BYTES)
                break
        yield Source(name, head, stream, stack)


class _Replay(io.RawIOBase):
    """Bytes already taken from a stream, then the rest of it."""

    def __init__(self, name: str, taken: bytes, rest: IO[bytes]) -> None:
        self.name = name
        self._taken = io.BytesIO(taken)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._taken.read(len(buffer)) or self._rest.read(len(buffer))
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{self.name}: the file is damaged or cut short ({error})") from None
        buffer[: len(data)] = data
        return len(data)
