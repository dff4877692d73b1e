"""Published files, pinned by checksum: where they are looked for, and their download."""

import hashlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import httpx
import platformdirs

from ...errors import InputError
from ...files.writing import atomic_write

CREDIT = (
    "Kononova et al., Text-mined dataset of inorganic materials synthesis recipes, "
    "Scientific Data 6, 203 (2019)"
)
_PINNED_FOLDER = (
    "https://raw.githubusercontent.com/CederGroupHub/text-mined-synthesis_public/"
    "fca0a994ddb36b37d39b803e8a21880aaecb1d71"
)
_PAUSES = (1.0, 2.0, 4.0)


@dataclass(frozen=True)
class Release:
    # Within SYNREASON_DATA_DIR and the cache; it may start with a sub-folder.
    file_name: str
    sha256: str
    size: int
    folder_url: str = _PINNED_FOLDER
    # Below `folder_url`, where that differs from `file_name`.
    source_path: str | None = None

    @property
    def url(self) -> str:
        return f"{self.folder_url}/{self.source_path or self.file_name}"


RELEASES = {
    "solid-state": Release(
        "solid-state_dataset_2019-12-03.json.xz",
        "7559aafabfbe6be5ceef5cfeb5cbf046ce95f10c1ae0b3536d4e5eb427777e94",
        3_391_040,
    ),
    "sol-gel": Release(
        "sol-gel_dataset_20200713.json.xz",
        "d7d092b7f1b35b609669eb3530b48429eb349cf68b0621ce605bee18db609df8",
        1_568_696,
    ),
}


class _BadDownloadError(Exception):
    """The server sent something other than the pinned file."""


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_path(release: Release) -> Path:
    return platformdirs.user_cache_path("synreason") / release.file_name


def find_release(release: Release) -> Path | None:
    """The file in SYNREASON_DATA_DIR or else in the user's cache; None if it must be downloaded."""
    if folder := os.environ.get("SYNREASON_DATA_DIR"):
        own = Path(folder).expanduser() / release.file_name
        if own.is_file():
            if file_checksum(own) != release.sha256:
                raise InputError(
                    f"{own} is not the published file: its SHA-256 should be {release.sha256}. "
                    "Replace it, or give its path as the source to use it as it is."
                )
            return own
    cached = cache_path(release)
    return cached if cached.is_file() and file_checksum(cached) == release.sha256 else None


def download_release(release: Release, advance: Callable[[int], None] = lambda _: None) -> Path:
    """Fetch the file into the user's cache, telling `advance` of the bytes that arrive."""
    # Not pooch, which takes any number of bytes, and leaves a folder behind when it fails.
    path = cache_path(release)
    pauses = iter(_PAUSES)
    while True:
        try:
            content = _fetch(release, advance)
            break
        except (httpx.HTTPError, _BadDownloadError) as error:
            pause = next(pauses, None)
            if pause is None:
                raise InputError(
                    f"could not download {release.url} ({str(error) or type(error).__name__}). "
                    f"Fetch it another way and put it in {path.parent} as {path.name}, "
                    f"or as {release.file_name} in a folder that SYNREASON_DATA_DIR names."
                ) from error
            time.sleep(pause)
    with atomic_write(path, binary=True) as file:
        file.write(content)
    return path


def _fetch(release: Release, advance: Callable[[int], None]) -> bytes:
    content = bytearray()
    try:
        with httpx.stream("GET", release.url, follow_redirects=True, timeout=20) as response:
            if not response.is_success:
                raise _BadDownloadError(f"HTTP {response.status_code}")
            for chunk in response.iter_bytes():
                content += chunk
                advance(len(chunk))
                if len(content) > release.size:
                    break
        if hashlib.sha256(content).hexdigest() != release.sha256:
            raise _BadDownloadError("what arrived has the wrong checksum")
    except (httpx.HTTPError, _BadDownloadError):
        advance(-len(content))
        raise
    return bytes(content)
