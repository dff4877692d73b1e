"""Published files, pinned by checksum: where they are looked for, and their download."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from ..errors import InputError
from .writing import atomic_write

RETRIES = 3
PAUSES = (1.0, 2.0, 4.0)


@dataclass(frozen=True)
class PinnedFile:
    # Within SYNREASON_DATA_DIR and the cache; it may start with a sub-folder.
    file_name: str
    sha256: str
    size: int
    folder_url: str
    # Below `folder_url`, where that differs from `file_name`.
    source_path: str | None = None

    @property
    def url(self) -> str:
        return f"{self.folder_url}/{self.source_path or self.file_name}"


class _BadDownloadError(Exception):
    """The server sent something other than the pinned file."""


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_path(pinned: PinnedFile) -> Path:
    return platformdirs.user_cache_path("synreason") / pinned.file_name


def find_pinned(pinned: PinnedFile) -> Path | None:
    """The file in SYNREASON_DATA_DIR or else in the user's cache; None if it must be downloaded."""
    if folder := os.environ.get("SYNREASON_DATA_DIR"):
        own = Path(folder).expanduser() / pinned.file_name
        if own.is_file():
            if file_checksum(own) != pinned.sha256:
                raise InputError(
                    f"{own} is not the published file: its SHA-256 should be {pinned.sha256}. "
                    "Replace it, or give its path as the source to use it as it is."
                )
            return own
    cached = cache_path(pinned)
    return cached if cached.is_file() and file_checksum(cached) == pinned.sha256 else None


def download_pinned(
    pinned: PinnedFile,
    advance: Callable[[int], None] = lambda _: None,
    pauses: Iterable[float] = PAUSES,
) -> Path:
    """Fetch the file into the user's cache, telling `advance` of the bytes that arrive."""
    import httpx

    # Not pooch, which takes any number of bytes, and leaves a folder behind when it fails.
    path = cache_path(pinned)
    pauses = iter(pauses)
    while True:
        try:
            content = _fetch(pinned, advance)
            break
        except (httpx.HTTPError, _BadDownloadError) as error:
            pause = next(pauses, None)
            if pause is None:
                raise InputError(
                    f"could not download {pinned.url} ({str(error) or type(error).__name__}). "
                    f"Fetch it another way and put it in {path.parent} as {path.name}, "
                    f"or as {pinned.file_name} in a folder that SYNREASON_DATA_DIR names."
                ) from error
            time.sleep(pause)
    with atomic_write(path, binary=True) as file:
        file.write(content)
    return path


def _fetch(pinned: PinnedFile, advance: Callable[[int], None]) -> bytes:
    import httpx

    content = bytearray()
    try:
        with httpx.stream("GET", pinned.url, follow_redirects=True, timeout=20) as response:
            if not response.is_success:
                raise _BadDownloadError(f"HTTP {response.status_code}")
            for chunk in response.iter_bytes():
                content += chunk
                advance(len(chunk))
                if len(content) > pinned.size:
                    break
        if hashlib.sha256(content).hexdigest() != pinned.sha256:
            raise _BadDownloadError("what arrived has the wrong checksum")
    except (httpx.HTTPError, _BadDownloadError):
        advance(-len(content))
        raise
    return bytes(content)
