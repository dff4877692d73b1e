"""The version that every stored format carries."""

from collections.abc import Mapping

from ..errors import InputError

FORMAT_VERSION = 1


def check_version(stored: object, where: object) -> None:
    """Refuse what a later release wrote. A record without a version is taken as the first."""
    if not isinstance(stored, Mapping):
        raise InputError(f"{where}: should hold a JSON object")
    version = stored.get("format_version", 1)
    if type(version) is not int or version < 1:
        raise InputError(f"{where}: format_version should be a whole number, not {version!r}")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{where}: format_version {version} is newer than this release reads"
            f" ({FORMAT_VERSION}). Upgrade synreason"
        )
