"""The releases of Kononova et al.'s recipes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from ...files.pinned import PAUSES as _PAUSES
from ...files.pinned import PinnedFile, cache_path, download_pinned, file_checksum
from ...files.pinned import find_pinned as find_release

__all__ = [
    "CREDIT",
    "RELEASES",
    "Release",
    "cache_path",
    "download_release",
    "file_checksum",
    "find_release",
    "platformdirs",
]

CREDIT = (
    "Kononova et al., Text-mined dataset of inorganic materials synthesis recipes, "
    "Scientific Data 6, 203 (2019)"
)
_PINNED_FOLDER = (
    "https://raw.githubusercontent.com/CederGroupHub/text-mined-synthesis_public/"
    "fca0a994ddb36b37d39b803e8a21880aaecb1d71"
)


@dataclass(frozen=True)
class Release(PinnedFile):
    folder_url: str = _PINNED_FOLDER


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


def download_release(release: PinnedFile, advance: Callable[[int], None] = lambda _: None) -> Path:
    """Fetch the file into the user's cache, telling `advance` of the bytes that arrive."""
    return download_pinned(release, advance, _PAUSES)
