"""The bytes of a file or of standard input, decompressed, with their start in view."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ..errors import InputError

PathLike = str | os.PathLike[str]

STANDARD_STREAM = "-"
HEAD_BYTES = 1 << 16
# Real tables pack 5 to 50 times. What is small when unpacked may pack as well as it likes.
MAX_PACKING = 200
SMALL_UNPACKED_BYTES = 32_000_000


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
    """Open a file, or standard input for "-", and undo gzip, xz, bzip2 or Zstandard compression."""
    from xopen import xopen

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
        # Given a stream without a name, xopen goes by the content and not by the suffix.
        packed = joined(_blocks(name, stream))
        plain = xopen(packed, "rb", threads=0)
        blocks = _blocks(name, plain)
        head = next(blocks, b"")
        if plain is packed and is_file and stream.seekable():
            stream.seek(0)
        else:
            stream = joined(chain([head], blocks))
        yield Source(name, head, stream, stack)


def check_packing(place: str, packed: int, unpacked: int) -> None:
    """Refuse a small part of a file that would fill the memory."""
    if unpacked > max(SMALL_UNPACKED_BYTES, MAX_PACKING * packed):
        raise InputError(
            f"{place}: {packed:,} bytes unpack to {unpacked:,}, past the cap of {MAX_PACKING}"
            " times their size. Save the rows as JSON Lines"
        )


@contextmanager
def damage_named(source: Source, kind: str) -> Iterator[None]:
    """Turn a library's failure to read a file into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{source.name}: the {kind} does not fit in memory") from None
    except Exception as error:  # zip, XML and Thrift readers each fail in many ways of their own
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{source.name}: not a readable {kind} ({cause})") from error


def joined(blocks: Iterable[bytes]) -> io.BufferedReader:
    """A stream of these bytes."""
    return io.BufferedReader(_Joined(blocks), HEAD_BYTES)


def _blocks(name: str, stream: IO[bytes]) -> Iterator[bytes]:
    try:
        while block := stream.read(HEAD_BYTES):
            yield block
    except InputError:
        raise
    except Exception as error:  # each decompressor has an error class of its own
        raise InputError(f"{name}: the file is damaged or cut short ({error})") from None


class _Joined(io.RawIOBase):
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = map(io.BytesIO, blocks)
        self._block = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._block.readinto(buffer)) and (block := next(self._blocks, None)):
            self._block = block
        return size
