"""Published files, pinned by checksum: where they are looked for, and their download."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import platformdirs

from ..errors import InputError
from .text import one_line

RETRIES = 3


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


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
    cached = _cache() / pinned.file_name
    return cached if cached.is_file() and file_checksum(cached) == pinned.sha256 else None


def download_pinned(pinned: PinnedFile, advance: Callable[[int], None] = lambda _: None) -> Path:
    """Fetch the file into the user's cache, telling `advance` of the bytes that arrive."""
    import pooch
    import requests

    name, path = pinned.file_name, _cache() / pinned.file_name
    store = pooch.Pooch(_cache(), "", {name: pinned.sha256}, {name: pinned.url}, RETRIES)
    fetch = pooch.HTTPDownloader(timeout=20, chunk_size=1 << 16)
    arrived = 0

    def downloader(url: str, draft: str, store: object) -> None:
        nonlocal arrived
        advance(-arrived)
        arrived = 0

        def write(chunk: bytes) -> None:
            nonlocal arrived
            arrived += file.write(chunk)
            advance(len(chunk))
            if arrived > pinned.size:  # pooch would take any number of bytes
                raise ValueError("too long")

        with Path(draft).open("wb") as file:
            fetch(url, SimpleNamespace(write=write, flush=file.flush), store)

    # Our callers say what is being downloaded.
    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True
    try:
        store.fetch(name, downloader=downloader)
    except (ValueError, requests.RequestException) as error:
        raise InputError(
            f"could not download {pinned.url} ({_cause(error)}). "
            f"Fetch it another way and put it in {path.parent} as {path.name}, "
            f"or as {name} in a folder that SYNREASON_DATA_DIR names."
        ) from error
    finally:
        logger.disabled = was_disabled
    return path


def _cache() -> Path:
    return platformdirs.user_cache_path("synreason")


def _cause(error: BaseException) -> str:
    from requests.exceptions import HTTPError, InvalidSchema, InvalidURL, ProxyError

    if isinstance(error, HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code}"
    # A pinned address is valid, so an invalid one is the proxy's. It may hold a password.
    if isinstance(error, InvalidSchema | InvalidURL | ProxyError):
        return (
            "the proxy in HTTPS_PROXY or ALL_PROXY can't be used;"
            " a SOCKS proxy needs `pip install pysocks`"
        )
    if type(error) is ValueError:
        return "what arrived has the wrong checksum"
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return one_line(str(error)) or type(error).__name__
