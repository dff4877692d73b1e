"""Imports optional dependencies, and says what to install when one is missing."""

import importlib
from types import ModuleType

from .errors import MissingExtraError


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, which comes with the package's `extra`."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name or module} is not installed. It comes with the '{extra}' extra: "
            f"in a clone of synreason, run pip install '.[{extra}]'"
        ) from error
